"""Finding the edits in a contract's file, and making them again in the file of a later recording.

It works on the file's JSON, not on a loaded contract, so that one bad edit does not cost the others.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeGuard

import msgspec
import numpy as np

from ..base.field import flag_of
from ..base.kind import Kind, kinds
from ..base.rule import Rule, rules
from ..stats.knots import Knots
from .edits import Unedited, fingerprint, type_name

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
#: Version 2 took a number for one that moves on only if its name had one of these words.
_NAME_OF_A_TIME_OR_KEY = re.compile(
    r"(^|_)(year|yr|date|month|quarter|week|day|time|timestamp|ts|at|epoch|created|updated|id|key)(_|$)"
)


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
        kind = kinds.by_tag()[fitted["kind"]]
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
    sentence: str
    #: The sort of rule and its columns. More rows may reword it: "always less than" becomes "never more than".
    subject: tuple[type[Rule], frozenset[str]]
    certain: bool = True

    def __str__(self) -> str:
        return f'the deletion of the rule "{self.sentence.rstrip(".")}"'

    def make(self, document: Document, model: Document) -> Result:
        alike = {rule.sentence for rule in _rules_in(model) if _subject(rule) == self.subject}
        deleted = {self.sentence} if self.sentence in alike else alike
        if deleted.isdisjoint(document["rules"]):
            return "same"
        document["rules"] = [each for each in document["rules"] if each not in deleted]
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
    is_exact = "unedited" in model
    unedited = msgspec.convert(model["unedited"], Unedited) if is_exact else Unedited()
    found: list[Edit] = []
    for line in old["columns"]:
        if line["name"] in model["fields"]:
            recorded = unedited.columns.get(line["name"], {}) if is_exact else _recorded_in_version_2(line, model)
            found += _of_line(line, model["fields"][line["name"]], recorded)
    # In a series, recording leaves out rules that may not last. Version 2 does not say which.
    certain = is_exact or not old["recorded_with"].get("ordered")
    for rule in _rules_in(model):
        if rule.kept and rule.sentence not in (*old["rules"], *unedited.unchecked):
            found.append(DeletedRule(rule.sentence, _subject(rule), certain))
    if is_exact:
        found += _of_remarks(old, new, set(unedited.remarks))
    return found


def remarks_in_doubt(old: Document, new: Document) -> list[str]:
    """The new warnings and notes that may have been put aside in a file of version 2, which keeps no trace of that."""
    if "unedited" in old["model"]:
        return []
    present = {fingerprint(each) for key in _REMARKS for each in old.get(key, ())}
    return [each for key in _REMARKS for each in new.get(key, ()) if fingerprint(each) not in present]


def _rules_in(model: Document) -> list[Rule]:
    return [msgspec.convert(each, rules.by_tag()[each["rule"]], str_keys=True) for each in model.get("rules", ())]


def _subject(rule: Rule) -> tuple[type[Rule], frozenset[str]]:
    return type(rule), frozenset(rule.inputs + rule.outputs)


def _of_line(line: Document, fitted: Document, recorded: Document) -> Iterator[KeyEdit]:
    name, kind = line["name"], kinds.by_tag()[fitted["kind"]["kind"]]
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


def _recorded_in_version_2(line: Document, model: Document) -> Document:
    """The editable keys of a line as they were recorded, worked out from the model. `_UNKNOWN` where it cannot be."""
    name = line["name"]
    fitted, marks = model["fields"][name], model.get("baseline", {}).get("fields", {}).get(name, {})
    extent, is_boolean = marks.get("extent"), fitted["schema"]["dtype"] == "bool"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    recorded = {
        "allowed": marks.get("allowed", [None, None]),
        "usual": extent and extent[:2],
        "whole": fitted["kind"].get("decimals") == 0 and bool(extent) and not is_boolean,
        "moves_on": _UNKNOWN if _NAME_OF_A_TIME_OR_KEY.search(words) else False,
        "repeats": _UNKNOWN,
    }
    if flag := model["fields"].get(flag_of(name)):
        knots = msgspec.convert(flag["kind"]["knots"], Knots)
        share = knots.on[-1] / sum(knots.on) if knots.values[-1] else 0.0
        # The line has two digits of the share in all rows, and the histogram five decimals of that in the sampled rows.
        digits = float(f"{min(share, 1 - share):.2g}")
        is_as_recorded = math.isclose(line.get("missing", 0), digits if share <= 0.5 else 1 - digits)
        recorded["missing"] = line.get("missing", 0) if is_as_recorded else _UNKNOWN
    return recorded
