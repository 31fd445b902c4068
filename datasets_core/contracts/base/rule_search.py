"""`RuleSearch`: what a rule sees while it is looked for. It keeps rules from depending on each other in a circle."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from ...schema.blocks import Array
from .column_model import QuantityModel, ScalarModel
from .recording import Recording
from .row_hashing import are_repeats, hash_rows, identities_of

#: Chance must be this unlikely, as a natural logarithm, to give a rule: once in 160,000 tries.
EVIDENCE = 12
_LEAST_ROWS, _COMMON_ROW = 20, 10
# Beyond this many fields, only those that stand near each other are compared.
_FIELDS_COMPARED_IN_FULL, _WINDOW = 120, 32


class Dependency(Protocol):
    """What the search needs to know of a `Rule`."""

    @property
    def inputs(self) -> list[str]: ...
    @property
    def outputs(self) -> list[str]: ...
    @property
    def replaces(self) -> bool: ...
    @property
    def keyed_by(self) -> str | None: ...


class RuleSearch:
    def __init__(self, recording: Recording, names: list[str]) -> None:
        self.recording = recording
        #: The rules that have been added so far.
        self.rules: list[Dependency] = []
        #: Rules that hold, of a field that another rule decides already. Most follow from the others.
        self.passed_over: list[Dependency] = []
        #: The columns and their parts, those that are single values, and those that are also quantities.
        self.names = names
        self.scalars = [name for name in names if isinstance(recording.kinds[name], ScalarModel)]
        self.quantities = [name for name in names if isinstance(recording.kinds[name], QuantityModel)]
        #: For each field that lacks a value in some rows but not in all, the field that tells where.
        self.flags = {name: flag for name, flag in recording.flags.items() if recording.table.field(flag).distinct > 1}
        #: Without repeated rows, which would bear out any rule.
        self.table = recording.table.take(_without_duplicates(recording))
        #: Whether there are rows enough to tell a rule from chance.
        self.has_evidence = len(self.table) >= max(_LEAST_ROWS, recording.min_rows)
        self._decided = {parent.key for parent in recording.parents if parent.key} | recording.given
        self._decided.update(recording.hierarchy.panel.keys if recording.hierarchy.panel else ())
        self._corrected: set[str] = set()
        self._links: set[frozenset[str]] = set()

    def is_free(self, name: str) -> bool:
        """Whether no rule decides the field yet."""
        return name not in self._decided

    def allows(self, rule: Dependency) -> bool:
        """Whether a twin could keep the rule beside those that have been added."""
        decides = rule.replaces or rule.keyed_by is not None
        if any(name in self._decided or (decides and name in self._corrected) for name in rule.outputs):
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

    def add(self, rule: Dependency) -> None:
        """Take up a rule that the search `allows`."""
        self.rules.append(rule)
        if rule.replaces:
            self._links.update(frozenset((output, each)) for output in rule.outputs for each in rule.inputs)
        for name in rule.outputs:
            self.recording.needs[name] += rule.inputs
        (self._decided if rule.replaces or rule.keyed_by else self._corrected).update(rule.outputs)


def _without_duplicates(recording: Recording) -> Array | slice:
    """The sampled rows that are no copy of an earlier one. All rows are a slice, so that taking them copies nothing."""
    hashes = hash_rows(map(identities_of, recording.sample.fields.values()))
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    # A row that very many share is no slip of copying: its columns have few values, and each time is evidence.
    kept = ~are_repeats(hashes) | (counts[places] >= _COMMON_ROW)
    return slice(None) if kept.all() else np.flatnonzero(kept)
