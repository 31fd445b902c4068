"""`TextModel`: a generative model of free text, made of a bigram model of words and of the punctuation around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field
from ..base.kind import Task
from . import features, scripts
from .bigram_model import MAX_COMMON_WORDS, BigramModel, DrawnSymbols
from .encoding import text_width
from .punctuation import Punctuation, is_everyday
from .ragged import Ragged
from .tokenization import TokenizedText, default_separators, hash_words, opens_a_sentence, tokenize_field
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..base.recording import Recording

_MAX_WORDS_PER_ROW = 1 << 18
# Bounds on what is tokenized. The last is about the length of `MAX_WORDS_READ` words.
_ROWS_TO_FIT, _MAX_CHARACTERS, _CHARACTERS_READ_PER_ROW = 20_000, 4_000_000, 2500
# The length of the word that makes a row unique. Six Latin letters give half a million, two Chinese characters more.
_UNIQUE_LETTERS, _UNIQUE_CHARACTERS = 6, 2


class TextModel(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    vocabulary: Vocabulary
    word_model: BigramModel = msgspec.field(name="chain")
    #: What stands before the first word, between words, and after the last.
    opening: Punctuation
    between: Punctuation
    closing: Punctuation
    #: Whether rows are names or titles, and not sentences.
    short: bool = False
    #: Whether no two such rows were alike, so that code may use them as keys.
    unique: bool = False

    def __post_init__(self) -> None:
        vocabulary, model = self.vocabulary, self.word_model
        if (len(vocabulary.shapes), vocabulary.common) != (len(model.counts), model.common):
            raise ValueError("the words are not as many as their counts")

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> TextModel:
        """`field` has one text in each row."""
        from .bigram_fitting import column_budget, fit_bigram_model, rows_to_count
        from .calibration import with_real_difficulty

        min_rows, budget, keeps_text = recording.min_rows, column_budget(recording), recording.keeps_text(field.name)
        with_copies = tokenize_field(_first_rows(field, _ROWS_TO_FIT))
        rows = rows_to_count(with_copies.words)
        text = with_copies if len(rows) == len(with_copies.words) else tokenize_field(field.take(rows))
        words, groups = text.words, None if recording.groups is None else recording.groups[rows]
        vocabulary, symbols = Vocabulary.fit(text, keeps_text, min_rows, int(MAX_COMMON_WORDS * budget))
        pools = len(vocabulary.rare_lengths)
        model = fit_bigram_model(words, symbols, vocabulary.common, pools, groups, min_rows, budget)
        separators, is_inner = words.with_items(text.separators), words.positions > 0
        defaults = default_separators(words, scripts.SPACED[text.scripts[words.items]])
        endings = Ragged(text.endings, words.lengths.clip(0, 1), words.entities)
        short = bool(words.lengths[words.lengths > 0].mean() < features.MIN_SENTENCE_WORDS)
        return cls(
            vocabulary,
            with_real_difficulty(model, with_copies.words, recording, DrawnSymbols.identities),
            opening=Punctuation.fit(separators.where(~is_inner), "", groups, min_rows, keeps_text),
            between=Punctuation.fit(separators.where(is_inner), defaults[is_inner], groups, min_rows, keeps_text),
            closing=Punctuation.fit(endings, "", groups, min_rows, keeps_text),
            short=short,
            unique=short and field.distinct == len(field.present),
        )

    def draw(self, key: int, indices: Array, counts: Array, groups: Array | None, column: Column) -> list[str]:
        """A text of `counts` words for each of `indices`. The arrays have the shape (rows,)."""
        counts = counts.clip(0, min(text_width(column), _MAX_WORDS_PER_ROW)).astype(np.int64)
        drawn = self.word_model.draw(key, indices, counts, groups)
        symbols = drawn.symbols

        def draw_marks(punctuation: Punctuation, stream: str, lengths: Array, default: Array | str) -> Array:
            return punctuation.draw(hashing.key(key, stream), indices, lengths, groups, default)

        is_inner, has_words = symbols.positions > 0, counts.clip(0, 1)
        separators = default_separators(symbols, scripts.SPACED[self.vocabulary.symbol_scripts[symbols.items]])
        separators[is_inner] = draw_marks(self.between, "between", counts - has_words, separators[is_inner])
        separators[~is_inner] = draw_marks(self.opening, "opening", has_words, "")
        words = self.vocabulary.decode(drawn)
        if self.unique:
            at, unique_words = self._unique_words(symbols, key, indices, text_width(column))
            words[at] = unique_words
        opens, uniforms = opens_a_sentence(symbols, separators), symbols.uniforms(hashing.key(key, "case"), indices)
        pieces = separators + self.vocabulary.with_case(words, symbols.items, opens, uniforms)
        pieces[symbols.remaining == 0] += draw_marks(self.closing, "closing", has_words, "")
        # Where the empty text marks a missing value, a row without words needs something else.
        wordless = "-" if column.missing == "" else ""
        return ["".join(row.tolist()) or wordless for row in symbols.with_items(pieces).split()]

    def features(self, text: TokenizedText) -> Array:
        return features.bag_of_words(text.hashes, self.short)

    def task(self, name: str, text: TokenizedText) -> Task | None:
        if self.short:
            return None
        title = f"predicting the next word of {name!r}"
        return features.next_word_task(title, text.hashes, hash_words(self.vocabulary.words))

    def summaries(self, field: Field) -> dict[str, Array]:
        text = tokenize_field(_first_rows(field, features.ROWS_TO_SUMMARISE))
        words = text.words
        summaries = {
            "script": words.mean(text.scripts[words.items] == self._main_script),
            **features.repetition(words, "words"),
            "length of words": words.mean(text.lengths[words.items]),
            "share of words with capitals": words.mean(text.cases > 0),
        }
        if common := self.vocabulary.words[: int(features.RELIABLE_SHARE * self.vocabulary.common)]:
            summaries["share of common words"] = words.mean(np.isin(text.hashes.items, hash_words(common)))
        return features.padded_with_nan(summaries, len(field))

    def literals(self) -> list[object]:
        marks = (mark for each in (self.opening, self.between, self.closing) for mark in each.marks)
        return [*self.vocabulary.words, *(mark for mark in marks if mark.strip() and not is_everyday(mark))]

    @property
    def has_stand_ins(self) -> bool:
        return bool(self.vocabulary.common) and not self.vocabulary.words

    @property
    def _main_script(self) -> int:
        """That of the most frequent symbol."""
        return int(self.vocabulary.symbol_scripts[np.argmax(self.word_model.counts)])

    def _unique_words(self, symbols: Ragged, key: int, indices: Array, width: int) -> tuple[Array, Array]:
        """For each row with words: the index of its first rare word, or else its last, and a unique word for it."""
        rows, script = np.flatnonzero(symbols.lengths), self._main_script
        positions = np.minimum(symbols.leading(symbols.items < self.word_model.common), symbols.lengths - 1)
        length = min(_UNIQUE_LETTERS if scripts.SPACED[script] else _UNIQUE_CHARACTERS, width)
        return (symbols.starts + positions)[rows], scripts.unique_pseudowords(indices[rows], key, script, length)


def _first_rows(field: Field, limit: int) -> Field:
    """The field's start, with at most `limit` texts that are not empty or missing, and `_MAX_CHARACTERS` to read."""
    sizes = np.where(field.missing, 0, np.minimum(list(map(len, field.values)), _CHARACTERS_READ_PER_ROW))
    rows = int(np.count_nonzero((sizes.cumsum() <= _MAX_CHARACTERS) & ((sizes > 0).cumsum() <= limit)))
    return field if rows == len(field) else field.take(slice(rows))
