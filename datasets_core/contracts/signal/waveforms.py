"""`Waveforms`: signals as arrays of rows, channels and time, and the ways to bring them to one size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schema.blocks import Array
from ..stats.values import round_step


@dataclass
class Waveforms:
    """Rows of one length are stacked, so that they are worked on together. Rows without values are in no stack."""

    count: int
    #: The numbers of some rows, and their values, shape (rows, channels, time).
    stacks: list[tuple[Array, Array]]

    @staticmethod
    def of(rows: list[Array]) -> Waveforms:
        """From an array of shape (channels, time) for each row."""
        lengths = np.array([row.shape[1] for row in rows], np.int64)
        stacks = [(which, np.array([rows[each] for each in which], np.float64)) for _, which in by_length(lengths)]
        return Waveforms(len(rows), stacks)

    @property
    def channels(self) -> int:
        return int(self.stacks[0][1].shape[1])

    @cached_property
    def lengths(self) -> Array:
        """Shape (rows,)."""
        return self.per_row(lambda stack: np.array(stack.shape[-1])).astype(np.int64)

    def map(self, change: Callable[[Array], Array]) -> Waveforms:
        return Waveforms(self.count, [(which, change(stack)) for which, stack in self.stacks])

    def per_row(self, measure: Callable[[Array], Array], *shape: int, empty: float = 0.0) -> Array:
        """`measure` of each stack, gathered in the order of the rows, shape (rows, *shape)."""
        found = np.full((self.count, *shape), empty)
        for which, stack in self.stacks:
            found[which] = measure(stack)
        return found

    def pooled(self) -> Array:
        """All values of each channel, shape (channels, values)."""
        return np.concatenate([stack.swapaxes(0, 1).reshape(stack.shape[1], -1) for _, stack in self.stacks], axis=1)

    def shared_values(self, channel: int, min_rows: int) -> Array:
        """All values of a channel. One that is frequent, but in fewer than `min_rows` rows, is rounded."""
        values: Array = np.concatenate([stack[:, channel].ravel() for _, stack in self.stacks])
        ordered = [np.sort(stack[:, channel], axis=-1) for _, stack in self.stacks]
        once_a_row = np.concatenate([each[np.diff(each, axis=-1, prepend=np.nan) != 0] for each in ordered])
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        holders = np.unique(once_a_row[np.isfinite(once_a_row)], return_counts=True)[1]
        lone = distinct[(counts >= min_rows) & (holders < min_rows)]
        if not len(lone):
            return values
        step = round_step(distinct[0], distinct[-1], whole=bool((distinct % 1 == 0).all()))
        return np.where(np.isin(values, lone), np.rint(values / step) * step, values)


def by_length(lengths: Array) -> Iterator[tuple[int, Array]]:
    """Each length but 0, with the rows that have it."""
    for length in np.unique(lengths[lengths > 0]).tolist():
        yield length, np.flatnonzero(lengths == length)


def resampled(values: Array, points: int) -> Array:
    """The last axis at another length: averaged if that is much shorter, and otherwise interpolated."""
    length = values.shape[-1]
    if length == points:
        return values
    if length >= 2 * points:
        edges = np.arange(points + 1) * length // points
        averages: Array = np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges)
        return averages
    places = ((np.arange(points) + 0.5) * (length / points) - 0.5).clip(0, length - 1)
    lower = places.astype(np.intp)
    below, above = values.take(lower, axis=-1), values.take(lower + 1, axis=-1, mode="clip")
    between: Array = below + (above - below) * (places - lower)
    return between


def interpolate_missing(values: Array) -> Array:
    """Missing values filled in by linear interpolation along the last axis. With no finite value there, 0."""
    known = np.isfinite(values)
    if known.all():
        return values
    filled, times = np.where(known, values, 0.0), np.arange(values.shape[-1])
    for place in map(tuple, np.argwhere(known.any(axis=-1) & ~known.all(axis=-1))):
        filled[place] = np.interp(times, times[known[place]], values[place][known[place]])
    return filled
