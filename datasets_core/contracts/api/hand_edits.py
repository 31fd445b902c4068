"""Finding the edits in a contract's file, and making them again in the file of a later recording.

It works on the file's JSON, not on a loaded contract, so that one bad edit does not cost the others.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeGuard

import msgspec
import numpy as np

from ..base.kind import Kind, kinds
from ..base.rule import rules
from .edits import Unedited, fingerprint, type_name
from .storing import rule_ids_by_line

#: The JSON of one profile (the top of a file, or a split's "own"), or of its model.
Document = dict[str, Any]
#: What came of an edit: it was made, the recording says the same, accepts even more, or has no place for it.
Result = Literal["made", "same", "outgrown", "impossible"]

_KEYS_OF_ANY_KIND = ("kind", "dtype", "missing", "tolerance")
_REMARKS = ("warnings", "notes")
_RANGES = ("allowed", "usual")
_REPEATS = ("never", "seldom", "freely")
#: What a key means that a line leaves out, where that is not null.
_DEFAULTS = {"missing": 0, "tolerance": 0, "whole": False, "moves_on": False}
#: In place of a recorded value that the file does not tell.
_UNKNOWN = object()


@dataclass(frozen=True)
class KeyEdit:
    """A key of a column's line."""

    column: str
    key: str
    #: For a list that may be added to, the values that were added.
    value: Any
    recorded: Any = None
    #: Of a range: 0 for its lower end and 1 for its upper, since the other end follows the data.
    end: int | None = None

    @property
    def certain(self) -> bool:
        """False if the file does not tell whether this is an edit, or what was recorded."""
        return self.recorded is not _UNKNOWN

    def __str__(self) -> str:
        if self.end is not None:
            limit = json.dumps(self.value[self.end])
            return f'{limit} as the {("lower", "upper")[self.end]} end of "{self.key}" in column {self.column!r}'
        return f'"{self.key}": {json.dumps(self.value, ensure_ascii=False)} in column {self.column!r}'

    def make(self, document: Document, model: Document) -> Result:
        line = next((each for each in document["columns"] if each["name"] == self.column), None)
        if line is None:
            return "impossible"
        fitted = model["fields"][self.column]["kind"]
        kind = kinds.class_in(fitted)
        value, now = self.value, line.get(self.key, _DEFAULTS.get(self.key))
        if self.key in _extendable_keys(kind):
            # Where a recording stores no values, the added ones would be taken for the names of its own.
            if not now and fitted.get("counts"):
                return "impossible"
            value = [*(now or ()), *(each for each in value if each not in (now or ()))]
        elif self.key not in _editable_keys(kind):
            return "impossible"
        elif self.end is not None and now is not None:
            value = [value[0], now[1]] if self.end == 0 else [now[0], value[1]]
        if value == now:
            return "same"
        if self._is_outgrown_by(now):
            return "outgrown"
        line[self.key] = value
        return "made"

    def _is_outgrown_by(self, now: Any) -> bool:
        """Whether it was made to accept more, and would now accept less. A limit is not: it stands while it is met."""
        try:
            edited = self._leniency(self.value)
            return (not self.certain or self._leniency(self.recorded) < edited) and edited < self._leniency(now)
        except (TypeError, ValueError):
            return False

    def _leniency(self, value: Any) -> float:
        """Higher for a value with which a check accepts more. The same for all values of a key that has no order."""
        if self.key == "usual" and self.end is not None:
            return float(value[1] if self.end else -value[0])
        if self.key == "repeats":
            return _REPEATS.index(value)
        return float(value) if self.key in ("missing", "moves_on") else 0


@dataclass(frozen=True)
class DeletedRule:
    id: str
    #: For messages.
    sentence: str
    certain: bool = True

    def __str__(self) -> str:
        return f'the deletion of the rule "{self.sentence.rstrip(".")}"'

    def make(self, document: Document, model: Document) -> Result:
        ids = model.get("rule_lines", {})
        others = [sentence for sentence in document["rules"] if ids[sentence] != self.id]
        if others == document["rules"]:
            return "same"
        document["rules"] = others
        return "made"


@dataclass(frozen=True)
class RemarkEdit:
    """A warning or a note that was put aside, or one that was written by hand."""

    key: str
    text: str
    deleted: bool
    certain: bool = True

    def __str__(self) -> str:
        return f'the {"deletion" if self.deleted else "addition"} of the {self.key[:-1]} "{self.text.rstrip(".")}"'

    def make(self, document: Document, model: Document) -> Result:
        remarks = document.pop(self.key, [])
        others = [each for each in remarks if each != self.text]
        if edited := others if self.deleted else [*others, self.text]:
            document[self.key] = edited
        return "same" if edited == remarks else "made"


Edit = KeyEdit | DeletedRule | RemarkEdit


def edits_in(old: Document, new: Document) -> list[Edit]:
    """The edits of `old`. Of the warnings and notes that were put aside, only those that `new` has again."""
    model = old["model"]
    unedited = _unedited(model)
    found: list[Edit] = []
    for line in old["columns"]:
        if (name := line["name"]) in model["fields"]:
            recorded = unedited.columns.get(name, {}) | dict.fromkeys(unedited.doubtful_keys.get(name, ()), _UNKNOWN)
            found += _of_line(line, model["fields"][name], recorded)
    old_rules = list(map(rules.parse, model.get("rules", ())))
    ids = rule_ids_by_line(old_rules, model.get("rule_lines", {}))
    not_deleted = {*map(ids.get, old["rules"]), *unedited.unchecked}
    for rule in old_rules:
        if rule.kept and rule.id not in not_deleted:
            found.append(DeletedRule(rule.id, rule.sentence, certain=rule.id not in unedited.doubtful_rules))
    if unedited.remarks is not None:
        found += _of_remarks(old, new, set(unedited.remarks))
    return found


def remarks_in_doubt(old: Document, new: Document) -> list[str]:
    """The new warnings and notes that may have been put aside in a migrated file that keeps no trace of that."""
    if _unedited(old["model"]).remarks is not None:
        return []
    present = {fingerprint(each) for key in _REMARKS for each in old.get(key, ())}
    return [each for key in _REMARKS for each in new.get(key, ()) if fingerprint(each) not in present]


def _unedited(model: Document) -> Unedited:
    return msgspec.convert(model.get("unedited", {}), Unedited)


def _of_line(line: Document, fitted: Document, recorded: Document) -> Iterator[KeyEdit]:
    name, kind = line["name"], kinds.class_in(fitted["kind"])
    recorded = {"kind": fitted["kind"]["kind"], "dtype": type_name(np.dtype(fitted["schema"]["dtype"])), **recorded}
    for key in _editable_keys(kind):
        value, was = (each.get(key, _DEFAULTS.get(key)) for each in (line, recorded))
        if key in _RANGES and _is_a_range(value) and _is_a_range(was):
            yield from (KeyEdit(name, key, value, was, end) for end in (0, 1) if value[end] != was[end])
        elif value != was:
            yield KeyEdit(name, key, value, was)
    for key in _extendable_keys(kind):
        if added := [each for each in line.get(key, ()) if each not in fitted["kind"].get(key, ())]:
            yield KeyEdit(name, key, added)


def _editable_keys(kind: type[Kind]) -> list[str]:
    return [*_KEYS_OF_ANY_KIND, *(key for key in kind.editable if key in kind.reviewed)]


def _extendable_keys(kind: type[Kind]) -> list[str]:
    return [key for key in kind.extendable if key in kind.reviewed]


def _is_a_range(value: object) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and len(value) == 2


def _of_remarks(old: Document, new: Document, recorded: set[str]) -> Iterator[RemarkEdit]:
    deleted = recorded - {fingerprint(each) for key in _REMARKS for each in old.get(key, ())}
    for key in _REMARKS:
        yield from (RemarkEdit(key, each, deleted=True) for each in new.get(key, ()) if fingerprint(each) in deleted)
        yield from (
            RemarkEdit(key, each, deleted=False) for each in old.get(key, ()) if fingerprint(each) not in recorded
        )
