"""Features and prediction tasks that evaluate a twin of words or tokens, and the summaries that a check compares."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.kind import Task
from .ragged import Ragged, index_in, most_frequent

#: A text with fewer words is taken for a name or a title.
MIN_SENTENCE_WORDS = 6
#: Only the start of a row is read, so that long documents cost no more than short ones.
MAX_WORDS_READ = 400
#: Summaries are computed for this many rows, and are NaN for the rest.
ROWS_TO_SUMMARISE = 5000
#: The part of the recorded words, or bigrams, that a check looks for. The rarer ones passed the threshold partly by
#: luck, and so would be rarer in any other sample.
RELIABLE_SHARE = 1 / 4

# The sizes of the hashed feature spaces.
_WORD_BUCKETS, _SHORT_TEXT_BUCKETS, _ORDER_BUCKETS, _TAGGING_BUCKETS = 2048, 256, 256, 512
# A task tells this many of the most frequent words apart: as answers, as the word before, and as the one before that.
_ANSWERS, _CONTEXT_WORDS, _DISTANT_CONTEXT_WORDS = 15, 96, 32
_MAX_NEXT_WORD_EXAMPLES, _MAX_TAGGING_EXAMPLES, _EXAMPLES_PER_ROW = 10_000, 6000, 6


def bag_of_words(words: Ragged, short: bool = False) -> Array:
    """Hashed binary TF-IDF features, shape (rows, features).

    Unless the texts are `short`, bigrams and each row's first and last word get features too, with less weight.
    A twin's classes do not differ in word order, so the evaluation must notice when the real classes do.
    """
    words = words.head(MAX_WORDS_READ)
    if short:
        return _tf_idf(words, _SHORT_TEXT_BUCKETS)
    is_first, is_last = words.positions == 0, words.remaining == 0
    ends = words.with_items(words.items * 2 + is_first).where(is_first | is_last)
    order_features = _tf_idf(bigrams(words), _ORDER_BUCKETS) / 3, _tf_idf(ends, _ORDER_BUCKETS) / 5
    return np.hstack([_tf_idf(words, _WORD_BUCKETS), *order_features])


def bigrams(words: Ragged) -> Ragged:
    """A hash of each two neighbours in a row."""
    return words.with_items(hash_pairs(np.roll(words.items, 1), words.items)).where(words.positions > 0)


def hash_pairs(firsts: Array, seconds: Array) -> Array:
    """A uint64 for each ordered pair of integers."""
    return hashing.mix(hashing.mix(firsts) + seconds.astype(np.uint64))


def next_word_task(title: str, words: Ragged, common: Array) -> Task | None:
    """Predicting each word from the two before it.

    `common` lists words, the most frequent first. If it is empty, they are counted in `words`.
    """
    common = common if len(common) else most_frequent(words.items, words.rows, 1, _CONTEXT_WORDS)
    at = _subsample(np.flatnonzero(words.positions > 0), min(_MAX_NEXT_WORD_EXAMPLES, _EXAMPLES_PER_ROW * len(words)))
    if len(common) < 2 or not len(at):
        return None
    previous = _codes(words.items[at - 1], common[:_CONTEXT_WORDS])
    distant = np.where(words.positions[at] > 1, _codes(words.items[at - 2], common[:_DISTANT_CONTEXT_WORDS]), 0)
    features = np.hstack([_one_hot(previous, _CONTEXT_WORDS + 1), _one_hot(distant, _DISTANT_CONTEXT_WORDS + 1)])
    return Task(title, "auc", features, _codes(words.items[at], common[:_ANSWERS]), words.rows[at])


def tagging_task(title: str, words: Ragged, tags: Array, counted: Array, common_tags: Array) -> Task | None:
    """Predicting the tag of each `counted` word from that word and the one before it.

    `tags` and the mask `counted` have the shape (items,). `common_tags` is like `common` in `next_word_task`.
    """
    at = _subsample(np.flatnonzero(counted), min(_MAX_TAGGING_EXAMPLES, _EXAMPLES_PER_ROW * len(words)))
    if len(np.unique(tags[at])) < 2:
        return None
    common_tags = common_tags if len(common_tags) else most_frequent(tags[at], words.rows[at], 1, _ANSWERS)
    previous = _codes(words.items[at - 1], most_frequent(words.items, words.rows, 1, _DISTANT_CONTEXT_WORDS))
    own = _buckets(words.items[at], _TAGGING_BUCKETS)
    features = np.hstack([_one_hot(own, _TAGGING_BUCKETS), _one_hot(previous, _DISTANT_CONTEXT_WORDS + 1)])
    return Task(title, "auc", features, _codes(tags[at], common_tags[:_ANSWERS]), words.rows[at])


def repetition(words: Ragged, noun: str) -> dict[str, Array]:
    """For each row, the shares of its words that another row has too, and that it repeats itself.

    These need no vocabulary. Filler text scores too high on them, and random letters too low.
    """
    words = words.head(MAX_WORDS_READ)
    row_word_pairs, first_uses = np.unique(hash_pairs(words.rows, words.items), return_index=True)
    repeated = np.ones(len(words.items), bool)
    repeated[first_uses] = False
    # A sample's rows stand in no order, so the row before is as good as a random one.
    filled, row_before = np.flatnonzero(words.lengths), np.zeros(len(words), np.int64)
    row_before[filled] = np.roll(filled, 1)
    overlap = words.mean(index_in(hash_pairs(row_before[words.rows], words.items), row_word_pairs) >= 0)
    return {
        f"share of {noun} that other rows have too": overlap if len(filled) > 1 else overlap * np.nan,
        f"share of {noun} that a row repeats": words.mean(repeated),
    }


def padded_with_nan(summaries: dict[str, Array], rows: int) -> dict[str, Array]:
    """Summaries of a field's first rows, extended to all of its `rows`."""
    return {title: np.append(values, np.full(rows - len(values), np.nan)) for title, values in summaries.items()}


def _tf_idf(words: Ragged, buckets: int) -> Array:
    """Shape (rows, buckets), with binary term frequencies, smoothed IDF and rows of length 1."""
    features = np.zeros((len(words), buckets), np.float32)
    features[words.rows, _buckets(words.items, buckets)] = 1
    features *= 1 + np.log((1 + len(features)) / (1 + features.sum(axis=0)))
    features /= np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)
    return features


def _buckets(items: Array, buckets: int) -> Array:
    return (hashing.mix(items) % np.uint64(buckets)).astype(np.intp)


def _codes(items: Array, listed: Array) -> Array:
    """1 for the first of `listed`, and so on. 0 for any other item."""
    return index_in(items, listed) + 1


def _subsample(indices: Array, limit: int) -> Array:
    return np.sort(indices[np.argsort(hashing.mix(indices))[:limit]])


def _one_hot(codes: Array, count: int) -> Array:
    return np.eye(count, dtype=np.float32).take(codes, axis=0)
