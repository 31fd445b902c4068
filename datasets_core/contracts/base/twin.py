"""`Twin`: the rows of a contract's twin. Each is a pure function of the seed, the split and its number."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array, Block
from ...schema.spec import Spec
from .distinct_rows import DistinctRows
from .draw import Draw
from .field import Field
from .file_errors import wrap_errors
from .memory_limits import check_memory
from .parent import Parent
from .planting import MOST_TRIES, Planting
from .profile import DatasetProfile
from .row_hashing import key_hashes

# A row's single values are drawn again until it keeps the rules, and has the label that it was told to have.
# These are the tries of each round, for a row with any label and for a row with a given one.
_TRIES = ((1, 24), (6, 96), (24, 512), (64, 1))
_TRIES_PER_VARIANT = sum(map(max, _TRIES)) + MOST_TRIES
_MOST_ROWS_OF_A_BLOCK = 2**17


class _Round(NamedTuple):
    #: The rows that were settled, all attempts of the round, and for each of those rows the attempt that it keeps.
    rows: Array
    draw: Draw
    kept: Array


class Twin:
    def __init__(self, profile: DatasetProfile, seed: int, split: str, size: int, spec: Spec | None = None) -> None:
        self.profile, self._seed, self._split = profile, seed, split
        self.spec = spec or Spec({name: profile.twin_column(name, size) for name in profile.spec})
        self._distinct = DistinctRows(keeps_all=profile.is_linked)

    def read(self, indices: Array, labels: Array | None = None) -> Block:
        draw = self.draw(indices, labels)
        return {name: self.column(draw, name) for name in self.spec}

    def column(self, draw: Draw, name: str) -> Array:
        with wrap_errors(self.profile.file, f"making the twin's column {name!r}"):
            check_memory(name, len(draw), self.spec[name].dtype.itemsize)
            field = draw.field(name)
            stored = Field(name, self.spec[name], field.values, field.missing).stored()
            return self._planting.edited(name, stored, draw.places)

    def draw(self, indices: Array, labels: Array | None = None) -> Draw:
        """Rows whose single values are settled. With `labels`, a column of the label, the others follow that."""
        with wrap_errors(self.profile.file, "making its twin"):
            if not self.profile.distinct:
                return self._settled(indices, np.zeros(len(indices), np.int64), labels)
            rows = indices.astype(np.int64)
            draw = self._settled(*self._distinct_rows(int(rows.max(initial=-1)) + 1).draws_of(rows), labels)
            draw.positions = indices
            return draw

    def entities_of(self, parent: Parent, indices: Array) -> tuple[Array, Array]:
        """For each row: its entity's number, and how many rows of that entity come before it."""
        if self.profile.distinct or parent.child:
            # Only the draw knows the entity of an entity, or of a row that found its key taken.
            return self.draw(indices).entity_numbers[parent.name], np.zeros(len(indices), np.int64)
        members, steps = parent.members_at(parent.slots(indices, hashing.key(self._seed, self._split, parent.name, "")))
        return indices // parent.children * parent.count + members, steps

    def are_first_of_their_class(self, indices: Array) -> Array:
        firsts: Array = ~np.isnan(self._planting.classes(indices))
        return firsts

    def distinct_among(self, rows: int) -> int:
        """How many of the first rows come before any that may repeat a composite key, for want of other values."""
        return min(len(self._distinct_rows(rows).numbers), rows) if self.profile.distinct else rows

    def _distinct_rows(self, rows: int) -> DistinctRows:
        def keys_of(numbers: Array, variants: Array) -> Array:
            return key_hashes(map(self._settled(numbers, variants, None).field, self.profile.distinct))

        # Threads may do the same work twice, but each sees a whole result.
        found = self._distinct = self._distinct.reaching(rows, keys_of)
        return found

    def _sample(self, indices: Array) -> Draw:
        return self.profile.row_model.sample(self.profile, self._seed, self._split, indices)

    def _settled(self, indices: Array, variants: Array, labels: Array | None) -> Draw:
        """Rejection sampling: each round draws several attempts at every pending row, and keeps the first best one."""
        if not self.profile.row_model.order:
            return self._sample(indices)
        planting = self._planting
        wanted = planting.classes(indices) if labels is None else self._codes_of(labels)
        pending, tried, rounds = np.arange(len(indices)), variants * _TRIES_PER_VARIANT, []
        for number, (few, many) in enumerate(_TRIES):
            is_last = number == len(_TRIES) - 1
            sets_label = self.profile.can_set_label or is_last
            tries = np.where(np.isnan(wanted[pending]) | sets_label, few, many)
            if number == 0:
                tries = np.maximum(tries, np.where(variants, 1, planting.tries(indices)))
            # A row's attempts stand together in the draw, from its entry in `starts` on.
            owners, starts = np.repeat(pending, tries), tries.cumsum() - tries
            attempts = tried[owners] + np.arange(len(owners)) - np.repeat(starts, tries)
            draw = self._sample(_attempt_indices(indices[owners], attempts))
            draw.places, draw.plant = indices[owners], planting.codes
            draw.forced = wanted[owners] if sets_label else None
            # A corner gives way to a rule that it keeps breaking, and to a key that is taken.
            draw.plain = (variants[owners] > 0) | (is_last & (attempts % 2 == 1))
            costs = self._costs(draw, wanted[owners])
            best = np.lexsort((costs, owners))[starts] if len(owners) > len(starts) else starts
            done = (costs[best] < 1) | is_last
            rounds.append(_Round(pending[done], draw, best[done]))
            tried[pending] += tries
            pending = pending[~done]
            if not len(pending):
                break
        return self._merged(indices, rounds)

    @cached_property
    def _planting(self) -> Planting:
        return Planting(self.profile, self._seed, self._split, self._first_rows)

    def _first_rows(self, count: int) -> Array:
        """The rows that the smallest datasets have: of rows in groups, those of the first groups."""
        profile, parent = self.profile, self.profile.row_model.main_parent
        if profile.first_rows is not None or parent is None:
            return np.arange(count) if profile.first_rows is None else profile.first_rows[:count]
        block = np.arange(min(profile.row_model.block_rows, _MOST_ROWS_OF_A_BLOCK))
        if parent.child:
            (draw := self._sample(block)).field(parent.fields[0])
            return np.argsort(draw.entity_numbers[parent.name], kind="stable")[:count]
        return np.argsort(parent.slots(block, hashing.key(self._seed, self._split, parent.name, "")))[:count]

    def _merged(self, indices: Array, rounds: list[_Round]) -> Draw:
        """A draw of the rows `indices` that has the single values of the attempts that were kept."""
        merged, order = self._sample(indices), np.argsort(np.concatenate([each.rows for each in rounds]))
        for name in self.profile.row_model.order:
            fields = [each.draw.field(name).take(each.kept) for each in rounds]
            merged.fields[name] = fields[0] if len(fields) == 1 else Field.joined(fields).take(order)
        for parent in rounds[0].draw.entity_numbers:
            numbers = [each.draw.entity_numbers[parent][each.kept] for each in rounds]
            merged.entity_numbers[parent] = np.concatenate(numbers)[order]
        return merged

    def _costs(self, draw: Draw, wanted: Array) -> Array:
        """Below 1 for a sound row. A broken rule is worst, then another class, then a corner that the split lacks."""
        for name in self.profile.row_model.order:
            draw.field(name)
        costs: Array = 4 * self.profile.faults(draw) + self._planting.strays(draw) + self._planting.misfit(draw)
        if self.profile.outcome and not np.isnan(wanted).all():
            costs += 2 * (~np.isnan(wanted) & (draw.codes(self.profile.outcome) != wanted))
        return costs

    def _codes_of(self, labels: Array) -> Array:
        """NaN for a label that is no recorded class."""
        outcome = self.profile.outcome
        assert outcome is not None
        column, kind = self.profile.entries[outcome].column, self.profile.scalar(outcome)
        labels = labels.argmax(axis=1) if labels.ndim == 2 and outcome != self.profile.label else labels
        if labels.ndim != 1 or (labels.dtype.kind in "SU") != (column.dtype.kind in "SU"):
            return np.full(len(labels), np.nan)
        return kind.encode(Field.of(outcome, column, labels))


def _attempt_indices(indices: Array, attempts: Array) -> Array:
    """A row's own number for its first try, and for later ones a number that no row has."""
    later = hashing.mix(hashing.mix(indices) + attempts.astype(np.uint64)) | np.uint64(2**63)
    return np.where(attempts == 0, indices.astype(np.uint64), later)
