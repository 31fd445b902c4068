"""The search for rules, which keeps them from depending on each other in a circle."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .ignored import Ignored
from .kind import Quantity, Scalar
from .row_hashing import dense_parts, row_hashes
from .rule import Rule, rules

if TYPE_CHECKING:
    from .recording import Recording

#: Chance must be this unlikely, as a natural logarithm, to give a rule: once in 160,000 tries.
EVIDENCE = 12
_LEAST_ROWS, _COMMON_ROW = 20, 10
# Beyond this many fields, only those that stand near each other are compared.
_FIELDS_COMPARED_IN_FULL, _WINDOW = 120, 32


class RuleSearch:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.rules: list[Rule] = []
        #: Rules that hold, of a field that another rule decides already. Most follow from the others.
        self.passed_over: list[Rule] = []
        entries = [each for each in recording.entries.values() if not isinstance(each.kind, Ignored)]
        #: The columns and their parts, those that are single values, and those that are also quantities.
        self.names = [each.name for each in entries if each.place != "hidden"]
        self.scalars = [name for name in self.names if isinstance(recording.kinds[name], Scalar)]
        self.quantities = [name for name in self.names if isinstance(recording.kinds[name], Quantity)]
        #: For each field that lacks a value in some rows but not in all, the field that tells where.
        self.flags = {name: flag for name, flag in recording.flags.items() if recording.table.field(flag).distinct > 1}
        #: Without repeated rows, which would bear out any rule.
        self.table = recording.table.take(_first_copies(recording))
        #: Whether there are rows enough to tell a rule from chance.
        self.has_evidence = len(self.table) >= max(_LEAST_ROWS, recording.min_rows)
        self._owned = {parent.key for parent in recording.parents if parent.key}
        self._corrected: set[str] = set()
        self._sentences: set[str] = set()
        self._links: set[frozenset[str]] = set()

    def run(self) -> list[Rule]:
        for member in rules.by_tag().values():
            if self.has_evidence or not member.needs_evidence:
                for rule in member.discover(self):
                    if self.allows(rule):
                        self._take_up(rule)
        return self.rules

    def is_free(self, name: str) -> bool:
        """Whether no rule decides the field yet."""
        return name not in self._owned

    def allows(self, rule: Rule) -> bool:
        decides = rule.replaces or rule.keyed_by is not None
        if any(name in self._owned or (decides and name in self._corrected) for name in rule.outputs):
            return False
        entered = [name for name in rule.inputs + rule.outputs if name in self.recording.kinds]
        if not all(self.recording.may_depend(name, each) for name in rule.outputs for each in entered):
            return False
        return not set(rule.outputs) & self.recording.needed_for(rule.inputs)

    def linked(self, first: str, second: str) -> bool:
        """Whether one of two fields is computed from the other."""
        return frozenset((first, second)) in self._links

    def windows(self, names: list[str]) -> Iterator[list[str]]:
        """Lists of fields to compare with each other. Neighbouring lists overlap by half."""
        if len(names) > _FIELDS_COMPARED_IN_FULL:
            yield from (names[start : start + _WINDOW] for start in range(0, len(names) - 1, _WINDOW // 2))
        elif len(names) > 1:
            yield names

    def varying(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.table.field(name).distinct > 1]

    def _take_up(self, rule: Rule) -> None:
        if rule.sentence in self._sentences:
            return
        self._sentences.add(rule.sentence)
        if rule.replaces:
            self._links.update(frozenset((output, each)) for output in rule.outputs for each in rule.inputs)
        self.rules.append(rule)
        for part in rule.parts(self.recording.table):
            parent = self.recording.parent_of.get(rule.outputs[0])
            self.recording.enter(part, "hidden", rule.inputs + rule.outputs, parent)
        for name in rule.outputs:
            self.recording.needs[name] += rule.inputs
        (self._owned if rule.replaces or rule.keyed_by else self._corrected).update(rule.outputs)


def _first_copies(recording: Recording) -> Array:
    hashes = np.zeros(len(recording.table), np.uint64)
    for field in recording.sample.fields.values():
        own = field.identities if field.single else np.concatenate(list(map(row_hashes, dense_parts(field.values))))
        hashes = hashing.mix(hashes ^ own.astype(np.uint64))
    _, firsts, places, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    # A row that very many share is no slip of copying: its columns have few values, and each time is evidence.
    kept = counts[places] >= _COMMON_ROW
    kept[firsts] = True
    return np.flatnonzero(kept)
