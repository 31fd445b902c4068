"""A column of cells as values, and how it spelt them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from ...errors import ArgumentError
from ...schema import blocks, exact
from ...schema.blocks import Array
from ...schema.missing import Filled, missing_in, with_gaps
from ...schema.spec import Column
from ..time_spelling import Times, find_times, order_told_by, settle_order, usual_times
from .dialect import Dialect
from .missing import markers_among_values, markers_among_words
from .numbers import THOUSANDS_MARKS, Decimal, Numbers, find_numbers, is_number
from .options import Options


class Booleans(msgspec.Struct, frozen=True, tag="booleans", omit_defaults=True, forbid_unknown_fields=True):
    true: Literal["True", "TRUE", "true"] = "True"

    def parse(self, texts: Sequence[str]) -> Array:
        return np.array([text.lower() == "true" for text in texts])

    def spell(self, values: Array) -> list[str]:
        false = {"True": "False", "TRUE": "FALSE", "true": "false"}[self.true]
        return [self.true if value else false for value in values.tolist()]


class Words(msgspec.Struct, frozen=True, tag="words", forbid_unknown_fields=True):
    def parse(self, texts: Sequence[str]) -> Array:
        return exact.texts(texts)

    def spell(self, values: Array) -> list[str]:
        return [str(value) for value in values]


Spelling = Numbers | Times | Booleans | Words


class Field(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column of a file."""

    name: str
    #: None for what a separator at the end of each line leaves, which is no column of the rows.
    spelling: Spelling | None
    #: What stands for a missing value. Rows take these in turn.
    gaps: tuple[str, ...] = ()
    quoted: Literal["where needed", "values", "always"] = "where needed"

    @classmethod
    def usual(cls, name: str, column: Column) -> Field:
        return cls(name, _usual_spelling(name, column))

    def cells(self, values: Array, column: Column, dialect: Dialect) -> list[str]:
        spelling = self.spelling if _fits(self.spelling, column) else _usual_spelling(self.name, column)
        assert spelling is not None
        gaps = missing_in(values, column.missing)
        texts = spelling.spell(values[~gaps])
        always = self.quoted != "where needed"
        spelt = iter([dialect.quote(text) if always or dialect.needs_quotes(text) else text for text in texts])
        markers = cycle([dialect.quote(gap) if self.quoted == "always" else gap for gap in self.gaps or [""]])
        return [next(markers if gap else spelt) for gap in gaps.tolist()]


class _Candidates:
    """The ways in which one column can be read. Each different cell is looked at once."""

    def __init__(self, name: str, cells: Sequence[str], options: Options) -> None:
        self.name, self._options = name, options
        self._distinct = list(dict.fromkeys(cells))
        numbers = dict(zip(self._distinct, range(len(self._distinct)), strict=True))
        self._codes = np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))
        self._stripped = list(map(str.strip, self._distinct))
        markers = markers_among_values(options)
        self.texts = [text for text in self._stripped if text not in markers]
        typed = bool(self.texts) and options.dtype.get(name) != "str"
        self.numbers = _numbers_by_decimal(self.texts, options) if typed else {}
        self.times = find_times(self.texts) if typed and not self.numbers else []

    def spelling(self, decimal: Decimal | None, dayfirst: bool | None, path: Path) -> Spelling:
        where, asked = f"Column {self.name!r} of {path}", self._options.dtype.get(self.name)
        if decimal is None and len(self.numbers) > 1 and not self.is_whole:
            example = next(text for text in self.texts if "," in text or "." in text)
            raise ArgumentError(
                f"{where} holds numbers such as {example!r}, and none tells whether that mark stands before decimals "
                "or between thousands. Pass decimal=',' or decimal='.'."
            )
        if found := self.numbers.get(decimal or "."):
            return found
        if asked == "str":
            return Words()
        if not self.texts and (asked or set(self._distinct) <= markers_among_words(self._options)):
            return Numbers(decimal or ".", point_zero=True)
        if asked:
            example = next((text for text in self.texts if not is_number(text)), self.texts[0])
            raise ArgumentError(f"{where} should hold numbers, but holds {example!r}. Pass it in na_values=.")
        if self.times:
            return settle_order(self.times, dayfirst, where, self.texts[0])
        if self.texts and all(text.lower() in ("true", "false") for text in self.texts):
            first = self.texts[0]
            return Booleans("TRUE" if first.isupper() else "true" if first.islower() else "True")
        return Words()

    @property
    def is_whole(self) -> bool:
        """Whether it reads the same with either decimal mark."""
        return len(self.numbers) == 2 and self.numbers["."].thousands == self.numbers[","].thousands

    def read(self, spelling: Spelling) -> tuple[Filled, tuple[str, ...]]:
        """The values, and the words that stood for missing ones."""
        words = isinstance(spelling, Words)
        cells = self._distinct if words else self._stripped
        markers = (markers_among_words if words else markers_among_values)(self._options)
        is_value = np.array([cell not in markers for cell in cells])
        values = spelling.parse([cell for cell in cells if cell not in markers])
        if self._options.dtype.get(self.name) == "float64":
            values = values.astype(np.float64)
        present = is_value[self._codes]
        chosen = (np.cumsum(is_value) - 1)[self._codes[present]]
        if words and len(chosen) and not blocks.is_ragged(values):
            # One long text among many repeats of short ones would make a dense column huge.
            own_bytes = 4 * int(np.char.str_len(values)[chosen].sum())
            if blocks.too_padded(values.itemsize * len(chosen), own_bytes):
                values = blocks.ragged([np.array(text) for text in values.tolist()])
        # With their spaces, since for pandas a cell of one space is text, and turns its whole column into text.
        gaps = sorted(spelt for spelt, cell in zip(self._distinct, cells, strict=True) if cell in markers)
        return with_gaps(values[chosen], present), tuple(gaps)


def read_columns(
    path: Path, cells: Mapping[str, Sequence[str]], sep: str, options: Options
) -> list[tuple[Field, Filled]]:
    """Columns that leave no doubt about the decimal mark, or the order of day and month, settle it for the others."""
    columns = [_Candidates(name, each, options) for name, each in cells.items()]
    decimal = options.decimal_told or _decimal_told_by(columns, sep)
    dayfirst = order_told_by(each.times for each in columns) if options.dayfirst is None else options.dayfirst
    found = []
    for column in columns:
        spelling = column.spelling(decimal, dayfirst, path)
        filled, gaps = column.read(spelling)
        found.append((Field(column.name, spelling, gaps), filled))
    return found


def _numbers_by_decimal(texts: Sequence[str], options: Options) -> dict[Decimal, Numbers]:
    marks = THOUSANDS_MARKS if options.thousands is None else tuple(dict.fromkeys(("", options.thousands)))
    decimals: Sequence[Decimal] = [options.decimal_told] if options.decimal_told else [".", ","]
    return {decimal: found for decimal in decimals if (found := find_numbers(texts, decimal, marks))}


def _decimal_told_by(columns: Sequence[_Candidates], sep: str) -> Decimal | None:
    votes = Counter(next(iter(each.numbers)) for each in columns if len(each.numbers) == 1)
    if votes:
        commas_are_usual = sep == ";"
        return "," if votes[","] + commas_are_usual > votes["."] else "."
    # Where 1.234 is a thousand and more, fields are separated by semicolons.
    has_commas = any(each.numbers["."].thousands == "," for each in columns if each.numbers)
    return None if sep == ";" or has_commas else "."


def _fits(spelling: Spelling | None, column: Column) -> bool:
    """A twin's column may have been given another type than the file's."""
    if isinstance(spelling, Times):
        return not column.shape and column.dtype.kind == ("M" if spelling.date else "m")
    kinds = "iuf" if isinstance(spelling, Numbers) else "bf" if isinstance(spelling, Booleans) else "U"
    return not column.shape and column.dtype.kind in kinds


def _usual_spelling(name: str, column: Column) -> Spelling:
    kind = column.dtype.kind
    if column.shape or kind not in "biufUM":
        raise ArgumentError(
            f"Column {name!r} ({column}) cannot go into a CSV file, whose cells hold one number, text or date each. "
            "Use Parquet."
        )
    if kind == "M":
        return usual_times(column.dtype)
    if kind in "iuf":
        return Numbers(point_zero=True) if kind == "f" else Numbers(places=0)
    return Booleans() if kind == "b" else Words()
