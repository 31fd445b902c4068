"""`TextModel`: a model of written text, made of its words and of the punctuation around them."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field, as_strings
from ..base.kind import Task
from . import features as learning
from . import scripts
from .bigram_model import MOST_COMMON, BigramModel, Drawn
from .punctuation import Punctuation, is_everyday
from .ragged import Ragged
from .tokenization import TokenizedText, hashes_of, usual_marks
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..base.recording import Recording

_MOST_WORDS_IN_A_ROW = 1 << 18
# The rows that are taken apart: to fit a model, and to summarise.
_ROWS_TO_FIT, _ROWS_TO_SUMMARISE, _MOST_CHARACTERS, _CHARACTERS_READ = 20_000, 5000, 4_000_000, 2500
# The rarest recorded words are partly those that were lucky, and so would be rarer in any other sample.
_SURELY_COMMON = 1 / 4
# Six Latin letters make half a million words, and two Chinese characters far more.
_OWN_LETTERS, _OWN_CHARACTERS = 6, 2
_wordings: WeakKeyDictionary[Field, TokenizedText] = WeakKeyDictionary()


class TextModel(Struct, omit_defaults=True, forbid_unknown_fields=True):
    vocabulary: Vocabulary
    chain: BigramModel
    #: What stands before the first word, between words, and after the last.
    opening: Punctuation
    between: Punctuation
    closing: Punctuation
    #: Whether rows are names or titles, and not sentences.
    short: bool = False
    #: Whether no two such rows were alike, so that code may use them as keys.
    unique: bool = False

    def __post_init__(self) -> None:
        if (len(self.vocabulary.styles), self.vocabulary.common) != (len(self.chain.counts), self.chain.common):
            raise ValueError("the words are not as many as their counts")

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> TextModel:
        from .bigram_fitting import fit_chain, fit_rare_words, fit_staples, room_for_one, rows_to_count
        from .calibration import tuned

        min_rows, room, keeps_text = recording.min_rows, room_for_one(recording), recording.keeps_text(field.name)
        everything = wording_of(_first_rows(field, _ROWS_TO_FIT))
        rows = rows_to_count(everything.words)
        wording = everything if len(rows) == len(everything.words) else wording_of(field.take(rows))
        words, groups = wording.words, None if recording.groups is None else recording.groups[rows]
        vocabulary, symbols = Vocabulary.fit(wording, keeps_text, min_rows, int(MOST_COMMON * room))
        chain = fit_chain(words.holding(symbols), len(vocabulary.styles), groups, min_rows, room)
        fit_rare_words(chain, words, symbols, vocabulary.common, groups)
        fit_staples(chain, words.holding(symbols), groups, min_rows)
        marks, inner = words.holding(wording.marks_before), words.places > 0
        usual = usual_marks(words, scripts.SPACED[wording.scripts[words.items]])
        short = bool(words.lengths[words.lengths > 0].mean() < learning.WORDS_OF_A_SENTENCE)
        return cls(
            vocabulary,
            tuned(chain, everything.words, recording, Drawn.identities),
            Punctuation.fit(marks.where(~inner), "", groups, min_rows, keeps_text),
            Punctuation.fit(marks.where(inner), usual[inner], groups, min_rows, keeps_text),
            Punctuation.fit(
                Ragged(wording.endings, words.lengths.clip(0, 1), words.entities), "", groups, min_rows, keeps_text
            ),
            short,
            short and field.distinct == len(field.present),
        )

    def write(self, key: int, indices: Array, counts: Array, groups: Array | None, column: Column) -> list[str]:
        """A text of `counts` words for each of `indices`."""
        counts = counts.clip(0, min(_width(column), _MOST_WORDS_IN_A_ROW)).astype(np.int64)
        drawn = self.chain.draw(key, indices, counts, groups)
        words = drawn.symbols

        def marks_of(marks: Punctuation, stream: str, lengths: Array, usual: Array | str) -> Array:
            return marks.draw(hashing.key(key, stream), indices, lengths, groups, usual)

        inner, any_word = words.places > 0, words.lengths.clip(0, 1)
        before = usual_marks(words, self.vocabulary.spaced(words.items))
        before[inner] = marks_of(self.between, "between", words.lengths - any_word, before[inner])
        before[~inner] = marks_of(self.opening, "opening", any_word, "")
        own = self._own_words(words, key, indices, _width(column)) if self.unique else None
        pieces = before + self.vocabulary.spell(drawn, before, words.units(hashing.key(key, "case"), indices), own)
        pieces[words.remaining == 0] += marks_of(self.closing, "closing", any_word, "")
        # Where the empty text marks a missing value, a row without words needs something else.
        wordless = "-" if column.missing == "" else ""
        return ["".join(row.tolist()) or wordless for row in words.holding(pieces).split()]

    def _own_words(self, words: Ragged, key: int, indices: Array, width: int) -> tuple[Array, Array]:
        """A word for each row that no other has, in place of its first rare word or else of its last."""
        rows, script = np.flatnonzero(words.lengths), scripts.NAMES.index(self._main_script)
        places = np.minimum(words.leading(words.items < self.chain.common), words.lengths - 1)
        length = min(_OWN_LETTERS if scripts.SPACED[script] else _OWN_CHARACTERS, width)
        return (words.starts + places)[rows], scripts.one_for_each(indices[rows], key, script, length)

    @property
    def _main_script(self) -> str:
        return self.vocabulary.script_of(int(np.argmax(self.chain.counts)))

    def features(self, wording: TokenizedText) -> Array:
        return learning.bag_of_words(wording.hashes, self.short)

    def task(self, name: str, wording: TokenizedText) -> Task | None:
        if self.short:
            return None
        title = f"predicting the next word of {name!r}"
        return learning.next_word_task(title, wording.hashes, hashes_of(self.vocabulary.words))

    def summaries(self, field: Field) -> dict[str, Array]:
        wording = wording_of(_first_rows(field, _ROWS_TO_SUMMARISE))
        words = wording.words
        summaries = {
            "script": words.mean(wording.scripts[words.items] == scripts.NAMES.index(self._main_script)),
            **learning.repetition(words, "words"),
            "length of words": words.mean(wording.lengths[words.items]),
            "share of words with capitals": words.mean(wording.cases > 0),
        }
        if common := self.vocabulary.words[: int(_SURELY_COMMON * self.vocabulary.common)]:
            summaries["share of common words"] = words.mean(np.isin(wording.hashes.items, hashes_of(common)))
        unread = np.full(len(field) - len(words), np.nan)
        return {title: np.append(values, unread) for title, values in summaries.items()}

    def literals(self) -> list[object]:
        marks = (mark for each in (self.opening, self.between, self.closing) for mark in each.marks)
        return [*self.vocabulary.words, *(mark for mark in marks if mark.strip() and not is_everyday(mark))]

    @property
    def has_stand_ins(self) -> bool:
        return bool(self.vocabulary.common) and not self.vocabulary.words


def wording_of(field: Field) -> TokenizedText:
    """Of single texts. Kept for as long as the field is, since fitting, features and summaries all need it."""
    if field not in _wordings:
        _wordings[field] = TokenizedText(
            decoded(np.where(field.missing, "", field.values), field.column), field.entities
        )
    return _wordings[field]


def joined(field: Field) -> Field:
    """Rows of several texts, each as a single one."""
    texts = field.once("joined", lambda: np.array([" ".join(as_strings(row.ravel())) for row in field.values], object))
    return Field(field.name, Column((), field.column.dtype), texts, field.missing, entities=field.entities)


def decoded(values: Array, column: Column) -> list[str]:
    """A `Field` holds bytes as Latin-1, and they are taken for UTF-8."""
    texts: list[str] = values.tolist()
    return [text.encode("latin-1").decode(errors="replace") for text in texts] if column.dtype.kind == "S" else texts


def fitted_to(column: Column, texts: list[str]) -> Array:
    """The inverse of `decoded`. A text that is longer than any real one is cut, between characters."""
    width = _width(column)
    if column.dtype.kind == "S":
        texts = [text.encode()[:width].decode(errors="ignore").rstrip(" ").encode().decode("latin-1") for text in texts]
    return np.array([text if len(text) <= width else text[:width].rstrip(" ") for text in texts], object)


def _width(column: Column) -> int:
    return column.dtype.itemsize // np.dtype(f"{column.dtype.kind}1").itemsize


def _first_rows(field: Field, most: int) -> Field:
    """Rows without a value do not count."""
    sizes = np.where(field.missing, 0, np.minimum(list(map(len, field.values)), _CHARACTERS_READ))
    rows = int(np.count_nonzero((sizes.cumsum() <= _MOST_CHARACTERS) & ((sizes > 0).cumsum() <= most)))
    return field if rows == len(field) else field.take(slice(rows))
