"""Remembering a few rows for each of several cases while the rows go by: those with the lowest tickets."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

import numpy as np

from ...schema.blocks import Array

#: The rows that are remembered of one case.
CANDIDATES = 16

_NO_LIMIT = np.uint64(2**64 - 1)
_ODD, _SLOT_BITS = np.uint64(0x9E3779B97F4A7C15), 12


class Candidates:
    """Of one case."""

    def __init__(self) -> None:
        self.rows, self.tickets = np.empty(0, np.int64), np.empty(0, np.uint64)

    def add(self, rows: Array, tickets: Array, which: Array) -> None:
        """`which` of the rows have the case."""
        places = np.flatnonzero(which & (tickets < self.tickets[-1]) if len(self.rows) == CANDIDATES else which)
        if len(places):
            rows, tickets = np.concatenate([self.rows, rows[places]]), np.concatenate([self.tickets, tickets[places]])
            # The elements of one list may each bring its row, and copies of a row add nothing to it.
            firsts = np.unique(tickets, return_index=True)[1][:CANDIDATES]
            self.rows, self.tickets = rows[firsts], tickets[firsts]


class CandidatesByValue:
    """Of each of at most `most` values. Once there are more, it holds none and `is_full`."""

    def __init__(self, most: int) -> None:
        self._most, self.is_full = most, False
        self._values: dict[int, Hashable] = {}
        self._keys, self._rows, self._tickets = np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.uint64)
        # A direct-mapped cache of the ticket to beat for each key, which turns most rows away without a sort.
        self._cached_keys = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._limits = np.full(1 << _SLOT_BITS, _NO_LIMIT)

    def __len__(self) -> int:
        return len(self._values)

    def add(self, keys: Array, rows: Array, tickets: Array, value_at: Callable[[int], Hashable]) -> Array | slice:
        """Returns the places of the entries that may be candidates. `value_at(place)` names the value of a new key."""
        slots = _slots(keys)
        places = np.flatnonzero((tickets <= self._limits.take(slots)) | (self._cached_keys.take(slots) != keys))
        if not len(places):
            return places
        distinct, firsts = np.unique(keys[places], return_index=True)
        if len(np.union1d(distinct, self._keys)) > self._most:
            self.is_full, self._values = True, {}
            return slice(None)
        for key, place in zip(distinct.tolist(), places[firsts].tolist(), strict=True):
            if key not in self._values:
                self._values[key] = value_at(place)
        self._merge(keys[places], rows[places], tickets[places])
        return places

    def items(self) -> Iterator[tuple[Hashable, Array]]:
        keys, starts = np.unique(self._keys[: 0 if self.is_full else None], return_index=True)
        return zip(map(self._values.__getitem__, keys.tolist()), np.split(self._rows, starts[1:]), strict=False)

    def _merge(self, keys: Array, rows: Array, tickets: Array) -> None:
        keys, tickets = np.concatenate([self._keys, keys]), np.concatenate([self._tickets, tickets])
        order = np.lexsort((tickets, keys))
        is_repeat = (np.diff(keys[order]) == 0) & (np.diff(tickets[order]) == 0)
        order = order[np.append(True, ~is_repeat)]
        ranks = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
        kept, last = order[ranks < CANDIDATES], order[ranks == CANDIDATES - 1]
        self._keys, self._tickets, self._rows = keys[kept], tickets[kept], np.concatenate([self._rows, rows])[kept]
        slots, firsts = np.unique(_slots(keys[last]), return_index=True)
        self._cached_keys[slots], self._limits[slots] = keys[last[firsts]], tickets[last[firsts]]


def _slots(keys: Array) -> Array:
    slots: Array = keys * _ODD
    slots >>= np.uint64(64 - _SLOT_BITS)
    return slots.view(np.int64)
