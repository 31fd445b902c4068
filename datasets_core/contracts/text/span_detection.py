"""Finding the columns that hold spans of another column's text, from their values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ..base.field import Field
from ..base.table import Table
from . import scripts
from .features import MIN_SENTENCE_WORDS
from .spans import SpanColumns, cells_of

if TYPE_CHECKING:
    from ..base.recording import Recording

_ROWS_TO_GUESS_BY, _LEAST_SPANS, _MOST_SOURCES, _MOST_COLUMNS = 200, 10, 8, 32
# Labelled data has a few wrong offsets, and more spans that begin or end within a word.
_LEAST_SOUND, _LEAST_ON_WORDS = 0.95, 0.8
# Spans that fit another row's text more often than this fit their own by chance.
_MOST_BY_CHANCE = 0.5
_START_NAME, _END_NAME = re.compile(r"start|begin", re.IGNORECASE), re.compile(r"end|stop", re.IGNORECASE)


def span_columns_of(name: str, recording: Recording) -> SpanColumns | None:
    """The spans of which the column `name` holds the start, the end or the text."""
    found = recording.table.once("span columns", lambda: list(_SpanSearch(recording).run()))
    return next((each for each in found if name in each.names), None)


class _SpanSearch:
    def __init__(self, recording: Recording) -> None:
        fields = [each.take(slice(_ROWS_TO_GUESS_BY)) for each in recording.sample.fields.values() if _is_flat(each)]
        self.table = Table({each.name: each for each in fields}, {}, min(len(recording.sample), _ROWS_TO_GUESS_BY))
        roles, predicted = recording.options.roles, (recording.choice.label, recording.choice.target)
        free = [each for each in fields if roles.get(each.name, "span") == "span" and each.name not in predicted]
        prose = [each for each in fields if roles.get(each.name) != "ignore" and _is_prose(each)]
        # The longest first, since an answer may lie in its sentence as well as in its passage.
        self.sources = sorted(prose, key=lambda each: -sum(map(len, each.present)))[:_MOST_SOURCES]
        self.texts = [each for each in free if each.is_text][:_MOST_COLUMNS]
        self.offsets = [each for each in free if not each.is_text][:_MOST_COLUMNS]

    def run(self) -> Iterator[SpanColumns]:
        # Offsets first: they tell which of the texts that contain an answer is its source.
        for find in (self._texts_at_offsets, self._offsets_alone, self._texts_alone):
            for source in self.sources:
                for found in find(source):
                    if set(found.names) <= {each.name for each in (*self.texts, *self.offsets)}:
                        taken = {*found.names, source.name}
                        self.texts = [each for each in self.texts if each.name not in taken]
                        self.offsets = [each for each in self.offsets if each.name not in taken]
                        yield found

    def _texts_within(self, source: Field) -> list[Field]:
        """But for prefixes, around which a twin builds the longer text."""
        others = [each for each in self.texts if each is not source]
        within = [each for each in others if self._holds(SpanColumns(source.name, text=each.name))]
        return [each for each in within if not (each.single and _is_prefix(each, source))]

    def _texts_at_offsets(self, source: Field) -> Iterator[SpanColumns]:
        for text in self._texts_within(source):
            offsets = [each.name for each in self.offsets if np.array_equal(each.shapes, text.shapes)]
            for start in offsets:
                if self._holds(found := SpanColumns(source.name, start, text=text.name)):
                    with_ends = (replace(found, end=end, inclusive=n) for end, n in product(offsets, (0, 1)))
                    yield next(filter(self._holds, with_ends), found)

    def _texts_alone(self, source: Field) -> Iterator[SpanColumns]:
        """A few values that recur are a category, even if the text mentions it."""
        for text in self._texts_within(source):
            values = [value for row in cells_of(text) for value in row if value]
            if len(set(values)) > len(values) / 2 and self._beats_chance(SpanColumns(source.name, text=text.name)):
                yield SpanColumns(source.name, text=text.name)

    def _offsets_alone(self, source: Field) -> Iterator[SpanColumns]:
        if not self.offsets:
            return
        bounds = [scripts.word_bounds(row[0] or "") for row in cells_of(source)]

        def on_words(field: Field, side: int, rows_apart: int = 0, shift: int = 0) -> float:
            """The share of the offsets that lie where a word begins (side 0) or ends (side 1)."""
            pairs = zip(cells_of(field), bounds[rows_apart:] + bounds[:rows_apart], strict=True)
            hits = [at + shift in words[:, side] for row, words in pairs for at in row if at is not None and at > 0]
            return float(np.mean(hits)) if len(hits) >= _LEAST_SPANS else 0.0

        def marks_words(field: Field, side: int, name: re.Pattern[str], shift: int = 0) -> bool:
            # In a script without spaces any offset lies between two words, so there the name must tell.
            is_telling = name.search(field.name) or on_words(field, side, len(field) // 2, shift) <= _MOST_BY_CHANCE
            return bool(is_telling) and on_words(field, side, shift=shift) >= _LEAST_ON_WORDS

        starts = [each for each in self.offsets if marks_words(each, 0, _START_NAME)]
        for start, end, inclusive in product(starts, self.offsets, (0, 1)):
            found = SpanColumns(source.name, start.name, end.name, inclusive=1 if inclusive else 0)
            if start is not end and marks_words(end, 1, _END_NAME, inclusive) and self._holds(found):
                yield found

    def _holds(self, columns: SpanColumns) -> bool:
        return _sound_share(columns, self.table) >= _LEAST_SOUND

    def _beats_chance(self, columns: SpanColumns) -> bool:
        rows = len(self.table)
        others = self.table.field(columns.source).take(np.roll(np.arange(rows), rows // 2))
        return _sound_share(columns, Table(self.table.fields | {columns.source: others}, {}, rows)) <= _MOST_BY_CHANCE


def _sound_share(columns: SpanColumns, table: Table) -> float:
    """Of the rows that have a span. 0 if those are too few to tell."""
    sound = [row is not None for row in columns.read(table) if row is None or any(row)]
    return float(np.mean(sound)) if len(sound) >= _LEAST_SPANS else 0.0


def _is_flat(field: Field) -> bool:
    """Whether a row is one text or offset, or a short list of them. Offsets with missing values are floats."""
    column = field.column
    if len(column.shape) > 1 or column.classes or column.dtype.kind not in "ifU":
        return False
    first = field.values[:_ROWS_TO_GUESS_BY]
    values = first if field.single else np.concatenate(list(first))
    if len(values) > 100 * len(first):
        return False
    return field.is_text or not np.nan_to_num(values % 1).any()


def _is_prose(field: Field) -> bool:
    if not (field.single and field.is_text and len(field.present)):
        return False
    return bool(np.mean([scripts.count_words(text[:1000]) for text in field.present]) >= MIN_SENTENCE_WORDS)


def _is_prefix(text: Field, source: Field) -> bool:
    both = ~text.missing & ~source.missing
    return all(map(str.startswith, source.values[both], text.values[both]))
