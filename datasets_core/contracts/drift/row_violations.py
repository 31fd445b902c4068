"""`RowViolations`: the tests that one row can fail, applied to every row as it is read and not only to the sample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from ...forms.row_reader import RowReader
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column
from ..base.categorical import Categorical
from ..base.field import Field
from ..base.kind import Key, Quantity, is_number
from ..base.profile import DatasetProfile
from ..base.row_hashing import are_repeats, key_hashes
from ..base.rule import AcrossRows, Rule
from ..base.table import Table
from ..base.violations import NO_VALUE, REPEATED_KEY, UNLISTED, Violation, any_of
from . import category_drift, missing_values, schema
from .comparison import RowCount, checked_rules, fields_of

K = TypeVar("K")

#: Keys are compared in this many rows, which take 16 bytes each.
MOST_KEYS = 5_000_000


class RowViolations:
    """Counts missing values, values beyond their limits, new categories, repeated keys, and rows that break a rule."""

    def __init__(self, profile: DatasetProfile, reader: RowReader) -> None:
        self.profile, self._reader = profile, reader
        #: The rows that were tested, with each sample of a packed row counted as one.
        self.rows = 0
        self._of_fields: dict[str, dict[Violation, RowCount]] = defaultdict(dict)
        self._of_rules: dict[str, RowCount] = {}
        self._keys: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        self._marks: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        self._names = [name for name in profile.spec if not is_heavy(profile, name)]
        self._rules = [rule for rule in checked_rules(profile) if self._can_test(rule)]
        # Parts are slow to compute, and only rules need them.
        self._with_parts = {profile.column_of(name) for rule in self._rules for name in fields_of(profile, rule)}

    def add(self, block: Block, row_numbers: Array) -> None:
        if packing := self.profile.packing:
            block, row_numbers = packing.unpacked(block), np.repeat(row_numbers, packing.samples)
        with np.errstate(all="ignore"):
            table = self._table(block, len(row_numbers))
            fields = [table.field(name) for name in self._names if name in table.fields]
            beyond_limits = {field.name: self._add_column(field, row_numbers) for field in fields}
            self._add_rules(table, row_numbers, beyond_limits)
        self.rows += len(row_numbers)

    def of_field(self, name: str) -> dict[Violation, RowCount]:
        """Under the keys of `Kind.violations`, and under `NO_VALUE` and `UNLISTED`."""
        found = dict(self._of_fields.get(name, {}))
        if name in self._keys:
            hashes, row_numbers = map(np.concatenate, zip(*self._keys[name], strict=True))
            found[REPEATED_KEY] = RowCount.where(are_repeats(hashes), row_numbers)
        return found

    def of_rule(self, rule: Rule) -> RowCount | None:
        """None for a rule that cannot be tested block by block."""
        if isinstance(rule, AcrossRows) and rule.id in self._marks:
            if rule.needs_all_rows and (self.rows > MOST_KEYS or self.rows < (self._reader.length or 0)):
                return None
            marks, row_numbers = map(np.concatenate, zip(*self._marks[rule.id], strict=True))
            return RowCount.where(rule.violations_among(marks), row_numbers)
        return self._of_rules.get(rule.id)

    def counts(self) -> Iterator[tuple[str, int]]:
        """The rows that failed each test but that of missing values, under the keys of `Baseline.exceptions`."""
        for name in self._names:
            for violation, rows in self.of_field(name).items():
                if violation != NO_VALUE:
                    yield violation.id_in(name), rows.total
        yield from ((rule.id, broken.total) for rule in self._rules if (broken := self.of_rule(rule)))

    def _can_test(self, rule: Rule) -> bool:
        columns = {self.profile.column_of(name) for name in fields_of(self.profile, rule)}
        is_testable = rule.by_row or isinstance(rule, AcrossRows)
        return is_testable and columns <= set(self._names) and not self._lacks_names(rule.fixed_to or "")

    def _lacks_names(self, name: str) -> bool:
        """Whether a category is known by its ranks or by stand-ins, which one block cannot pair with its values."""
        kind = self.profile.kinds.get(name)
        return isinstance(kind, Categorical) and (kind.nameless or name in self.profile.renamed_classes)

    def _table(self, block: Block, rows: int) -> Table:
        table = Table({}, self.profile.kinds, rows)
        # A stream knows what it declares only once a block has been read, and a later block may add to that.
        declared = self._reader.declared
        for name in filter(block.__contains__, self._names):
            found = Field.of(name, _column_of(block[name], declared.get(name)), block[name])
            if (field := schema.comparable(self.profile.entries[name], found)) is not None:
                table.fields[name] = field
                if name in self._with_parts:
                    table.add(field)
        return table

    def _add_column(self, field: Field, row_numbers: Array) -> Array:
        """Returns the rows that are beyond the limits of a number."""
        name, entry = field.name, self.profile.entries[field.name]
        kind = entry.kind
        found = {} if isinstance(kind, Key) else kind.violations(field)
        beyond = any_of(found if is_number(kind) else {}, len(field))
        if field.single:
            found[NO_VALUE] = field.missing
        if isinstance(kind, Categorical) and not self._lacks_names(name) and category_drift.is_closed(kind.frequencies):
            listed = {*kind.frequencies.names, *kind.added_values(entry.column)}
            found[UNLISTED] = np.zeros(len(field), bool)
            if not listed.issuperset(names := kind.names(field)):
                found[UNLISTED][~field.missing] = [value not in listed for value in names]
        if isinstance(kind, Key) and kind.is_unique and self.rows < MOST_KEYS:
            self._keys[name].append((key_hashes([field])[~field.missing], row_numbers[~field.missing]))
        for violation, rows in found.items():
            _count(self._of_fields[name], violation, RowCount.where(rows, row_numbers))
        return beyond

    def _add_rules(self, table: Table, row_numbers: Array, beyond_limits: dict[str, Array]) -> None:
        for rule in self._rules:
            names = fields_of(self.profile, rule)
            if not all(name in table.fields for name in names):
                continue
            if isinstance(rule, AcrossRows):
                if self.rows < MOST_KEYS:
                    self._marks[rule.id].append((rule.marks(table), row_numbers))
            else:
                broken = rule.violations(table)
                # A row with a fault of its own, or one that an edit lets pass, is not held to the rules.
                for name in names if broken.any() else ():
                    broken = broken & ~excused_rows(self.profile, table, name) & ~beyond_limits.get(name, np.False_)
                _count(self._of_rules, rule.id, RowCount.where(broken, row_numbers))


def excused_rows(profile: DatasetProfile, table: Table, name: str) -> Array:
    """The rows whose value of a field only an edit of the contract's file lets pass, shape (rows,)."""
    field, entry, baseline = table.field(name), profile.entries[name], profile.baseline.of_field(name)
    rows: Array = field.missing & (field.own_missing and not missing_values.recorded_share(profile, entry))
    if isinstance(entry.kind, Quantity) and baseline.extent:
        amounts, (low, high) = table.amounts(name), entry.kind.usual_range(baseline)
        rows |= (low <= amounts) & (amounts < baseline.extent.low)
        rows |= (baseline.extent.high < amounts) & (amounts <= high)
    if isinstance(entry.kind, Categorical) and (added := entry.kind.added_values(entry.column)):
        rows[~field.missing] = [value in added for value in entry.kind.names(field)]
    return rows


def was_tested_in_full(profile: DatasetProfile) -> bool:
    """Whether every recorded row is known to pass a check. Rows beyond the recording's sample need not."""
    samples = profile.rows * (profile.packing.samples if profile.packing else 1)
    return max(profile.baseline.tested_rows, profile.sampled) >= samples


def is_heavy(profile: DatasetProfile, name: str) -> bool:
    """Whether a column holds images, encoded files or other arrays that cost far more than a table's cells."""
    column = profile.spec[name]
    if len(column.shape) > 1:
        return not profile.kinds[name].made_of_parts
    return column.variable and column.dtype == np.uint8


def _column_of(values: Array, declared: Column | None) -> Column:
    shape = (None,) * np.ndim(values[0]) if blocks.is_ragged(values) else values.shape[1:]
    dtype = blocks.dtype_of(values)
    classes = declared.classes if declared and dtype.kind in "iu" else None
    return Column(shape, dtype, classes, missing=declared.missing if declared else None)


def _count(counts: dict[K, RowCount], key: K, rows: RowCount) -> None:
    counts[key] = counts[key].joined(rows) if key in counts else rows
