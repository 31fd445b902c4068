"""`Twin`: the rows of a version 2 contract's twin. Each is a pure function of the seed, the split and its number."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...randomness.permutation import permute
from ...schema.blocks import Array, Block
from ...schema.spec import Spec
from ..tabular.joint.outcome import Outcome
from .draw import Draw
from .field import Field
from .file_errors import wrap_errors
from .memory_limits import check_memory
from .profile import DatasetProfile

# A row's single values are drawn again until it keeps the rules, and has the label that it was told to have.
# These are the tries of each round, for a row with any label and for a row with a given one.
_TRIES = ((1, 24), (6, 96), (24, 512), (64, 1))


class Twin:
    def __init__(self, profile: DatasetProfile, seed: int, split: str, size: int, spec: Spec | None = None) -> None:
        self.profile, self._seed, self._split = profile, seed, split
        self.spec = spec or Spec({name: profile.twin_column(name, size) for name in profile.spec})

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
            return self._settled(indices, labels)

    def _settled(self, indices: Array, labels: Array | None) -> Draw:
        wanted = self._first_classes(indices) if labels is None else self._codes_of(labels)
        final = Draw(self.profile, self._seed, self._split, indices)
        if not self.profile.joint.order:
            return final
        pending, tried, rounds = np.arange(len(indices)), np.zeros(len(indices), np.int64), []
        # Where nothing comes before the label, it can simply be set.
        searches = isinstance(self.profile.joint.steps.get(self.profile.outcome or ""), Outcome)
        searches |= bool(self.profile.rules_of(self.profile.outcome or ""))
        # An entity's label cannot be set for one of its rows.
        searches |= self.profile.outcome in self.profile.parent_of
        for number, (few, many) in enumerate(_TRIES):
            last = number == len(_TRIES) - 1
            tries = np.where(np.isnan(wanted[pending]) | (not searches) | last, few, many)
            owners, starts = np.repeat(pending, tries), tries.cumsum() - tries
            attempts = tried[owners] + np.arange(len(owners)) - np.repeat(starts, tries)
            draw = Draw(self.profile, self._seed, self._split, _attempt_indices(indices[owners], attempts))
            draw.places = indices[owners]
            draw.forced = wanted[owners] if last or not searches else None
            sound = self._sound(draw, wanted[owners])
            firsts = np.minimum.reduceat(np.where(sound, np.arange(len(owners)), len(owners)), starts)
            done = (firsts < len(owners)) | last
            rounds.append((pending[done], draw, np.where(firsts < len(owners), firsts, starts)[done]))
            tried[pending] += tries
            pending = pending[~done]
            if not len(pending):
                break
        order = np.argsort(np.concatenate([rows for rows, _, _ in rounds]))
        for name in self.profile.joint.order:
            fields = [draw.field(name).take(picks) for _, draw, picks in rounds]
            if len(fields) > 1:
                values, gaps = (
                    np.concatenate(each)[order] for each in zip(*[(f.values, f.missing) for f in fields], strict=True)
                )
                fields = [Field(name, fields[0].column, values, gaps)]
            final.fields[name] = fields[0]
        for parent in self.profile.joint.parents:
            numbers = [draw.entities(parent)[picks] for _, draw, picks in rounds]
            final.entity_numbers[parent.name] = np.concatenate(numbers)[order]
        return final

    def _sound(self, draw: Draw, wanted: Array) -> Array:
        for name in self.profile.joint.order:
            draw.field(name)
        sound = ~self.profile.faults(draw)
        if self.profile.outcome and not np.isnan(wanted).all():
            sound &= np.isnan(wanted) | (draw.codes(self.profile.outcome) == wanted)
        return sound

    def _first_classes(self, indices: Array) -> Array:
        """The first rows hold each class once, so that even a small twin has them all. NaN for the other rows."""
        wanted, outcome = np.full(len(indices), np.nan), self.profile.outcome
        if outcome is not None and self.profile.target is None and not self.profile.options.ordered:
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
