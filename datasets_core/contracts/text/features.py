"""What a quick model is given of rows of words or tokens, to judge their twin, and what a check compares."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.kind import Task
from .ragged import Ragged, most_common, positions

#: Fewer words than this are a name or a title. No more of a row than the second figure is looked at.
WORDS_OF_A_SENTENCE, MOST_WORDS = 6, 400

_BUCKETS, _BUCKETS_OF_A_NAME, _BUCKETS_FOR_ORDER = 2048, 256, 256
# The next word is one of the few most common or "another". Of the two words before it, more are told apart.
_ANSWERS, _PROMPTS, _EARLIER_PROMPTS, _MOST_EXAMPLES = 15, 96, 32, 10_000
_BUCKETS_FOR_TAGS, _MOST_TAGGED, _EXAMPLES_OF_A_ROW = 512, 6000, 6


def bag_of_words(words: Ragged, short: bool = False) -> Array:
    """Which words each row has, hashed into buckets and weighted as TF-IDF does.

    Pairs of words, and a row's first and last, have buckets of their own. A twin's classes differ in their words and
    not in the order of those, so the judge must be able to see where real classes do.
    """
    words = words.head(MOST_WORDS)
    bag = _weighted(words, _BUCKETS_OF_A_NAME if short else _BUCKETS)
    if short:
        return bag
    outer = (words.places == 0) | (words.remaining == 0)
    ends = words.holding(words.items * 2 + (words.places == 0)).where(outer)
    return np.hstack([bag, _weighted(pairs_of(words), _BUCKETS_FOR_ORDER) / 3, _weighted(ends, _BUCKETS_FOR_ORDER) / 5])


def pairs_of(words: Ragged) -> Ragged:
    """A number for each two neighbours."""
    return words.holding(pair_numbers(np.roll(words.items, 1), words.items)).where(words.places > 0)


def pair_numbers(firsts: Array, seconds: Array) -> Array:
    return hashing.mix(hashing.mix(firsts) + seconds.astype(np.uint64))


def next_word_task(title: str, words: Ragged, common: Array) -> Task | None:
    """Each word from the two before it. `common` lists words, the most frequent first, or is empty if none is known."""
    common = common if len(common) else most_common(words.items, words.rows, 1, _PROMPTS)
    at = _examples(np.flatnonzero(words.places > 0), min(_MOST_EXAMPLES, _EXAMPLES_OF_A_ROW * len(words)))
    if len(common) < 2 or not len(at):
        return None
    last = positions(words.items[at - 1], common[:_PROMPTS]) + 1
    earlier = np.where(words.places[at] > 1, positions(words.items[at - 2], common[:_EARLIER_PROMPTS]) + 1, 0)
    features = np.hstack([_one_hot(last, _PROMPTS + 1), _one_hot(earlier, _EARLIER_PROMPTS + 1)])
    return Task(title, "auc", features, positions(words.items[at], common[:_ANSWERS]) + 1, words.rows[at])


def tagging_task(title: str, words: Ragged, tags: Array, counted: Array, common: Array) -> Task | None:
    """The tag of each `counted` word, from that word and the one before it. `common` is as in `next_word_task`."""
    at = _examples(np.flatnonzero(counted), min(_MOST_TAGGED, _EXAMPLES_OF_A_ROW * len(words)))
    common = (common if len(common) else most_common(tags[at], words.rows[at], 1, _ANSWERS))[:_ANSWERS]
    if len(np.unique(tags[at])) < 2:
        return None
    last = positions(words.items[at - 1], most_common(words.items, words.rows, 1, _EARLIER_PROMPTS)) + 1
    own = _one_hot(_buckets(words.items[at], _BUCKETS_FOR_TAGS), _BUCKETS_FOR_TAGS)
    features = np.hstack([own, _one_hot(last, _EARLIER_PROMPTS + 1)])
    return Task(title, "auc", features, positions(tags[at], common) + 1, words.rows[at])


def repetition(words: Ragged, noun: str) -> dict[str, Array]:
    """Summaries that need no vocabulary. Filler has too much in common with other rows, and noise too little."""
    words = words.head(MOST_WORDS)
    uses, firsts = np.unique(pair_numbers(words.rows, words.items), return_index=True)
    repeated = np.ones(len(words.items), bool)
    repeated[firsts] = False
    # A sample's rows stand in no order, so the row before is any other row.
    filled, row_before = np.flatnonzero(words.lengths), np.zeros(len(words), np.int64)
    row_before[filled] = np.roll(filled, 1)
    familiar = words.mean(positions(pair_numbers(row_before[words.rows], words.items), uses) >= 0)
    return {
        f"share of {noun} that other rows have too": familiar if len(filled) > 1 else familiar * np.nan,
        f"share of {noun} that a row repeats": words.mean(repeated),
    }


def _weighted(words: Ragged, buckets: int) -> Array:
    bags = np.zeros((len(words), buckets), np.float32)
    bags[words.rows, _buckets(words.items, buckets)] = 1
    bags *= 1 + np.log((1 + len(bags)) / (1 + bags.sum(axis=0)))
    bags /= np.linalg.norm(bags, axis=1, keepdims=True).clip(1e-9)
    return bags


def _buckets(items: Array, buckets: int) -> Array:
    return (hashing.mix(items) % np.uint64(buckets)).astype(np.intp)


def _examples(places: Array, most: int) -> Array:
    return np.sort(places[np.argsort(hashing.mix(places))[:most]])


def _one_hot(numbers: Array, count: int) -> Array:
    return np.eye(count, dtype=np.float32).take(numbers, axis=0)
