"""`Twin`: the rows of a contract's twin. Each is a pure function of the seed, the split and its number."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...randomness.permutation import permute
from ...schema.blocks import Array, Block
from ...schema.spec import Spec
from .distinct_rows import DistinctRows
from .draw import Draw
from .field import Field
from .file_errors import wrap_errors
from .memory_limits import check_memory
from .parent import Parent
from .profile import DatasetProfile
from .row_hashing import key_hashes

# A row's single values are drawn again until it keeps the rules, and has the label that it was told to have.
# These are the tries of each round, for a row with any label and for a row with a given one.
_TRIES = ((1, 24), (6, 96), (24, 512), (64, 1))
_TRIES_PER_VARIANT = sum(map(max, _TRIES))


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
            return Field(name, self.spec[name], field.values, field.missing).stored()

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
        firsts: Array = ~np.isnan(self._first_classes(indices))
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
        """Rejection sampling: each round draws several attempts at every pending row, and keeps the first sound one."""
        wanted = self._first_classes(indices) if labels is None else self._codes_of(labels)
        if not self.profile.row_model.order:
            return self._sample(indices)
        pending, tried, rounds = np.arange(len(indices)), variants * _TRIES_PER_VARIANT, []
        can_set_label = self._can_set_label()
        for number, (few, many) in enumerate(_TRIES):
            is_last = number == len(_TRIES) - 1
            sets_label = can_set_label or is_last
            tries = np.where(np.isnan(wanted[pending]) | sets_label, few, many)
            # A row's attempts stand together in the draw, from its entry in `starts` on.
            owners, starts = np.repeat(pending, tries), tries.cumsum() - tries
            attempts = tried[owners] + np.arange(len(owners)) - np.repeat(starts, tries)
            draw = self._sample(_attempt_indices(indices[owners], attempts))
            draw.places = indices[owners]
            draw.forced = wanted[owners] if sets_label else None
            sound = self._sound(draw, wanted[owners])
            first_sound = np.minimum.reduceat(np.where(sound, np.arange(len(owners)), len(owners)), starts)
            found = first_sound < len(owners)
            done = found | is_last
            rounds.append(_Round(pending[done], draw, np.where(found, first_sound, starts)[done]))
            tried[pending] += tries
            pending = pending[~done]
            if not len(pending):
                break
        return self._merged(indices, rounds)

    def _can_set_label(self) -> bool:
        """Not where it follows from the features or from a rule, nor for one row of an entity that has the label."""
        profile, outcome = self.profile, self.profile.outcome or ""
        step = profile.row_model.steps.get(outcome)
        return not ((step and step.follows_features) or profile.rules_of(outcome) or outcome in profile.parent_of)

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

    def _sound(self, draw: Draw, wanted: Array) -> Array:
        for name in self.profile.row_model.order:
            draw.field(name)
        sound = ~self.profile.faults(draw)
        if self.profile.outcome and not np.isnan(wanted).all():
            sound &= np.isnan(wanted) | (draw.codes(self.profile.outcome) == wanted)
        return sound

    def _first_classes(self, indices: Array) -> Array:
        """The first rows hold each class once, so that even a small twin has them all. NaN for the other rows."""
        wanted, outcome = np.full(len(indices), np.nan), self.profile.outcome
        if outcome is not None and self.profile.target is None and self.profile.row_model.are_rows_free:
            histogram = self.profile.scalar(outcome).scale.histogram
            classes = histogram.values[histogram.masses > 0]
            if (early := indices < len(classes)).any():
                wanted[early] = classes[permute(indices[early], len(classes), hashing.key(self._seed, self._split))]
        return wanted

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
