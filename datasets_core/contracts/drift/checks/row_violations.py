"""`RowViolations`: the tests that one row can fail, applied to every row as it is read and not only to the sample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ....forms.intake import Intake
from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array, Block
from ....schema.spec import Column
from ...base.baseline import HAS_NO_VALUE, IS_UNLISTED, key_of
from ...base.field import Field, flag_of
from ...base.profile import DatasetProfile
from ...base.row_hashing import row_hashes
from ...base.rule import Rule
from ...base.table import Table
from ...tabular.kinds.category import Category
from ...tabular.kinds.identifier import REPEATS_A_KEY, Identifier
from ...tabular.kinds.number import Number
from ...tabular.kinds.vector import Vector
from . import categories, excuses, schema
from .batch import Batch, OffendingRows
from .significance import Share

#: Keys are compared in this many rows, which take 16 bytes each.
MOST_KEYS = 5_000_000


class RowViolations:
    """Counts gaps, values beyond their limits, new categories, repeated keys, and the rows that break a rule."""

    def __init__(self, profile: DatasetProfile, intake: Intake) -> None:
        self.profile, self._intake = profile, intake
        #: The rows that were tested, with each sample of a packed row counted as one.
        self.rows = 0
        self._tallies: dict[str, dict[str, OffendingRows]] = defaultdict(dict)
        self._broken: dict[str, OffendingRows] = {}
        self._keys: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        self._names = [name for name in profile.spec if not is_heavy(profile, name)]
        self._rules = [rule for rule in checked_rules(profile) if self._can_test(rule)]
        # Parts are dear, and only rules need them.
        self._with_parts = {profile.column_of(name) for rule in self._rules for name in fields_of(profile, rule)}

    def add(self, block: Block, row_numbers: Array) -> None:
        if packing := self.profile.packing:
            block, row_numbers = packing.unpacked(block), np.repeat(row_numbers, packing.samples)
        with np.errstate(all="ignore"):
            batch = Batch(self.profile, self._table(block, len(row_numbers)), row_numbers, False, 0.0)
            offending = {name: self._add_column(batch, name) for name in self._names if name in batch.table.fields}
            self._add_rules(batch, offending)
        self.rows += len(row_numbers)

    def of_field(self, name: str) -> dict[str, OffendingRows]:
        """As `Kind.violations`, and with the gaps and the unlisted values."""
        found = dict(self._tallies.get(name, {}))
        if name in self._keys:
            hashes, row_numbers = map(np.concatenate, zip(*self._keys[name], strict=True))
            repeated = np.ones(len(hashes), bool)
            repeated[np.unique(hashes, return_index=True)[1]] = False
            found[REPEATS_A_KEY] = OffendingRows.where(repeated, row_numbers)
        return found

    def of_rule(self, rule: Rule) -> OffendingRows | None:
        """None for a rule that a part of the rows cannot be tested by."""
        return self._broken.get(rule.id)

    def counts(self) -> Iterator[tuple[str, int]]:
        """The rows that failed each test but that of gaps, under the keys of `Baseline.exceptions`."""
        for name in self._names:
            found = self.of_field(name).items()
            yield from ((key_of(name, words), rows.total) for words, rows in found if words != HAS_NO_VALUE)
        yield from ((sentence, rows.total) for sentence, rows in self._broken.items())

    def _can_test(self, rule: Rule) -> bool:
        columns = {self.profile.column_of(name) for name in fields_of(self.profile, rule)}
        return rule.by_row and columns <= set(self._names) and not self._lacks_names(rule.fixed_to or "")

    def _lacks_names(self, name: str) -> bool:
        """Whether a category is known by its ranks or by stand-ins, which one block cannot pair with its values."""
        kind = self.profile.kinds.get(name)
        return isinstance(kind, Category) and (kind.nameless or name in self.profile.renamed_classes)

    def _table(self, block: Block, rows: int) -> Table:
        table = Table({}, self.profile.kinds, rows)
        # A stream knows what it declares only once a block has been read, and a later block may add to that.
        declared = self._intake.declared
        for name in filter(block.__contains__, self._names):
            found = Field.of(name, _column_of(block[name], declared.get(name)), block[name])
            if (field := schema.comparable(self.profile.entries[name], found)) is not None:
                table.fields[name] = field
                if name in self._with_parts:
                    table.add(field)
        return table

    def _add_column(self, batch: Batch, name: str) -> Array:
        """Returns the rows that are beyond the limits of a number."""
        field, entry = batch.table.field(name), self.profile.entries[name]
        kind = entry.kind
        found = {} if isinstance(kind, Identifier) else kind.violations(field)
        beyond: Array = np.any([np.zeros(len(batch), bool), *(found.values() if isinstance(kind, Number) else ())], 0)
        if field.single:
            found[HAS_NO_VALUE] = field.missing
        if isinstance(kind, Category) and not self._lacks_names(name) and categories.is_closed(kind):
            found[IS_UNLISTED] = categories.unlisted_rows(field, entry, kind)
        if isinstance(kind, Identifier) and kind.repeats == "never" and self.rows < MOST_KEYS:
            self._keys[name].append((_hashes(field), batch.row_numbers[~field.missing]))
        for words, rows in found.items():
            _count(self._tallies[name], words, batch.rows(rows))
        return beyond

    def _add_rules(self, batch: Batch, offending: dict[str, Array]) -> None:
        for rule in self._rules:
            names = fields_of(self.profile, rule)
            if all(name in batch.table.fields for name in names):
                broken = rule.violations(batch.table)
                # A row with a fault of its own, or one that an edit lets pass, is not held to the rules.
                for name in names if broken.any() else ():
                    broken = broken & ~excuses.excused(batch, name) & ~offending.get(name, np.False_)
                _count(self._broken, rule.id, batch.rows(broken))


def is_a_finding(batch: Batch, key: str, rows: OffendingRows, is_firm: bool) -> bool:
    """Whether the rows that failed a ledger's test are more than the recording leads one to expect.

    Args:
        key: The test's key in `Baseline.exceptions`.
        is_firm: Whether one row is enough, unless a recorded row failed the test too.
    """
    baseline = batch.profile.baseline
    known, recorded = baseline.exceptions.get(key, 0), baseline.tested_rows or batch.profile.sampled
    if not rows.total or (is_firm and not known):
        return bool(rows.total)
    return Share(known / recorded, recorded).rise(rows.total / rows.among, rows.among) > batch.needed


def was_tested_in_full(profile: DatasetProfile) -> bool:
    """Whether every recorded row is known to pass a check. Rows beyond the recording's sample need not."""
    samples = profile.rows * (profile.packing.samples if profile.packing else 1)
    return max(profile.baseline.tested_rows, profile.sampled) >= samples


def is_heavy(profile: DatasetProfile, name: str) -> bool:
    """Whether a column holds pictures, encoded files or other arrays that cost far more than a table's cells."""
    column = profile.spec[name]
    if len(column.shape) > 1:
        return not isinstance(profile.kinds[name], Vector)
    return column.variable and column.dtype == np.uint8


def checked_rules(profile: DatasetProfile) -> list[Rule]:
    return [rule for rule in profile.rules if rule.kept and rule.id not in profile.unchecked]


def fields_of(profile: DatasetProfile, rule: Rule) -> list[str]:
    """The columns and the parts that a rule speaks of, its outputs first."""
    names = (name.removesuffix(flag_of("")) for name in rule.outputs + rule.inputs)
    return [name for name in names if profile.entries[name].place != "hidden"]


def _column_of(values: Array, declared: Column | None) -> Column:
    shape = (None,) * np.ndim(values[0]) if blocks.is_ragged(values) else values.shape[1:]
    dtype = blocks.dtype_of(values)
    classes = declared.classes if declared and dtype.kind in "iu" else None
    return Column(shape, dtype, classes, missing=declared.missing if declared else None)


def _count(tallies: dict[str, OffendingRows], key: str, rows: OffendingRows) -> None:
    tallies[key] = tallies[key].joined(rows) if key in tallies else rows


def _hashes(field: Field) -> Array:
    if field.is_text:
        return np.array([hashing.key(text) for text in field.present], np.uint64)
    return row_hashes(field.present) if len(field.present) else np.empty(0, np.uint64)
