"""`BigramSampler`: inverse transform sampling from a `BigramModel`, with one sorted table for all its distributions.

A symbol takes up to three choices. The first gives the second word of a stored bigram, or else backs off. Then the
second choice gives a word class to follow the previous word's, and the third a word of that class.

Each choice is made in a *state*: after a symbol or the start of a row, after a word class or the start, or within a
word class. States are numbered in that order, so an outcome is either a symbol or the state of the next choice.
"""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .ragged import Ragged, by_position
from .sparse_counts import SparseCounts
from .word_classes import WordClasses

# Probabilities are whole multiples of one over this, so that a draw is the same on every machine.
_RESOLUTION = 1 << 24
# A long row starts afresh after this many symbols, which bounds the number of sequential steps.
_RESTART_EVERY = 1024


class BigramSampler:
    def __init__(self, counts: Array, starts: int, bigrams: SparseCounts, classes: WordClasses, ratios: Array) -> None:
        """`counts` has the shape (symbols,), and `ratios`, each group's likelihood ratios, (groups, symbols)."""
        size = self._size = len(counts)
        after_class, within_class = size + 1, size + classes.count + 2
        self._states = within_class + classes.count
        as_first, as_second = classes.of_symbols(size)
        firsts, seconds, bigram_counts = bigrams.arrays()
        # How often each symbol was the second, and the first, of a bigram that is not stored.
        backoff_seconds = (counts - np.bincount(seconds, bigram_counts, size)).clip(0) + 1e-9 * (counts + 1e-9)
        backoff_firsts = (np.append(counts, starts) - np.bincount(firsts, bigram_counts, size + 1)).clip(0) + 1e-9
        class_sizes = np.bincount(as_second, backoff_seconds, classes.count)
        transitions = classes.transition_counts(class_sizes)
        # These include the ends of rows, which nothing follows. Left in, those would break bigrams that always hold.
        backoff_firsts *= transitions.sum(axis=1)[as_first] / np.bincount(as_first, backoff_firsts)[as_first]
        first_classes, second_classes = np.nonzero(transitions)
        choices = [
            (firsts, seconds, bigram_counts),
            (np.arange(size + 1), after_class + as_first, backoff_firsts),
            (after_class + first_classes, within_class + second_classes, transitions[first_classes, second_classes]),
            (within_class + as_second, np.arange(size), backoff_seconds),
        ]
        states, outcomes, weights = (np.concatenate(each) for each in zip(*choices, strict=True))
        order = np.argsort(states, kind="stable")
        states, outcomes, weights = states[order], outcomes[order], weights[order]
        # A state's probabilities add up to 1, so the running total is the state's number plus its own CDF, once the
        # states without any outcome are made up for.
        empty_states_before = states - np.unique(states, return_inverse=True)[1]
        cumulative = []
        for group, of_symbols in enumerate(ratios + 1e-9):
            # The ratio of an outcome that is a state is the mean ratio of the symbols that it leads to.
            within = np.bincount(as_second, backoff_seconds * of_symbols, classes.count) / class_sizes.clip(1e-30)
            after = (transitions * within).sum(axis=1) / transitions.sum(axis=1)
            scaled = weights * np.concatenate([of_symbols, [0], after, within])[outcomes]
            totals = (scaled / np.bincount(states, scaled)[states]).cumsum() + empty_states_before
            cumulative.append(np.rint(totals * _RESOLUTION).astype(np.int64) + group * self._states * _RESOLUTION)
        self._cumulative, self._outcomes = np.concatenate(cumulative), np.tile(outcomes, len(cumulative))

    def draw_rows(self, rows: Ragged, groups: Array, bits: Array) -> Array:
        """A symbol for each item of `rows`. The group indices and the random bits have the shape (items,)."""
        symbols, keys = np.zeros(len(bits), np.int64), self._keys(groups, bits)
        starts = np.flatnonzero(rows.positions % _RESTART_EVERY == 0)
        previous = np.full(len(starts), self._size)
        for at in by_position(starts, np.minimum(rows.remaining[starts] + 1, _RESTART_EVERY)):
            previous = symbols[at] = self._next(previous[: len(at)], keys[:, at])
        return symbols

    def draw_next(self, previous: Array, groups: Array, bits: Array) -> Array:
        """A symbol to follow each of `previous`. All arrays have the shape (items,)."""
        return self._next(previous, self._keys(groups, bits))

    def _keys(self, groups: Array, bits: Array) -> Array:
        """Shape (3, items): for each of the three choices, a random point in the first state of the item's group."""
        points = np.array([bits, bits >> np.uint64(32), hashing.mix(bits, 4)]) % np.uint64(_RESOLUTION)
        keys: Array = groups * (self._states * _RESOLUTION) + points.astype(np.int64)
        return keys

    def _next(self, previous: Array, keys: Array) -> Array:
        found = self._choose(previous, keys[0])
        backing_off = (found > self._size).nonzero()[0]
        word_classes = self._choose(found[backing_off], keys[1][backing_off])
        found[backing_off] = self._choose(word_classes, keys[2][backing_off])
        return found

    def _choose(self, states: Array, keys: Array) -> Array:
        outcomes: Array = self._outcomes[self._cumulative.searchsorted(keys + states * _RESOLUTION, "right")]
        return outcomes
