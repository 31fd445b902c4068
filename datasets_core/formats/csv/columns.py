"""A column of cells as values, and how it spelt them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from ...errors import ArgumentError
from ...host import progress
from ...host.lazy_arrow import pa, pc
from ...schema.blocks import Array
from ...schema.missing import missing_in
from ...schema.spec import Column
from ..arrow_values import Coded, ValuesColumn, digit_patterns
from ..chunked_rows import ChunkedColumn
from ..one_reading import Held, Spool
from ..time_spelling import Times, find_times, looks_like_time, order_told_by, settle_order, usual_times
from .dialect import Dialect
from .missing import markers_among_values, markers_among_words
from .numbers import THOUSANDS_MARKS, Decimal, Numbers, find_numbers, is_number, may_be_numbers
from .options import Options

# Any whole number of so many characters fits int64.
_SHORT_INTEGER = 18
# Most columns of words show it within so many cells.
_FIRST_LOOK = 200


class Booleans(msgspec.Struct, frozen=True, tag="booleans", omit_defaults=True, forbid_unknown_fields=True):
    true: Literal["True", "TRUE", "true"] = "True"

    def parse(self, texts: Any) -> Any:
        return texts.cast("bool")

    def spell(self, values: Array) -> list[str]:
        false = {"True": "False", "TRUE": "FALSE", "true": "false"}[self.true]
        return [self.true if value else false for value in values.tolist()]


class Words(msgspec.Struct, frozen=True, tag="words", forbid_unknown_fields=True):
    def parse(self, texts: Any) -> Any:
        return texts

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
    """The ways in which one column can be read."""

    def __init__(self, name: str, chunks: Sequence[Held[Coded]], options: Options) -> None:
        self.name, self._chunks, self._options = name, chunks, options
        self._markers = pa.array(sorted(markers_among_values(options)), pa.string())
        self._integers: dict[Numbers, str] = {}
        #: The chunks that have shown no missing value, and no space around a cell.
        self._clean: set[int] = set()
        self._patterns = self._patterns_while_typed()
        typed = bool(self._patterns) and options.dtype.get(name) != "str"
        found = _numbers_by_decimal(self._patterns, options) if typed else {}
        self.numbers = {decimal: each for decimal, each in found.items() if self._has_a_type(each)}
        self.times = find_times(self._patterns, self._texts) if typed and not self.numbers else []

    def spelling(self, decimal: Decimal | None, dayfirst: bool | None, path: Path) -> Spelling:
        where, asked = f"Column {self.name!r} of {path}", self._options.dtype.get(self.name)
        if decimal is None and len(self.numbers) > 1 and not self.is_whole:
            example = self._example(lambda text: "," in text or "." in text)
            raise ArgumentError(
                f"{where} holds numbers such as {example!r}, and none tells whether that mark stands before decimals "
                "or between thousands. Pass decimal=',' or decimal='.'."
            )
        if found := self.numbers.get(decimal or "."):
            return found
        if asked == "str":
            return Words()
        if not self._patterns and (asked or self._holds_only(markers_among_words(self._options))):
            return Numbers(decimal or ".", point_zero=True)
        if asked:
            example = self._example(lambda text: not is_number(text)) or self._example(bool)
            raise ArgumentError(f"{where} should hold numbers, but holds {example!r}. Pass it in na_values=.")
        if self.times:
            return settle_order(self.times, dayfirst, where, self._example(bool))
        if self._patterns and _are_booleans(self._patterns):
            first = self._patterns[0]
            return Booleans("TRUE" if first.isupper() else "true" if first.islower() else "True")
        return Words()

    @property
    def is_whole(self) -> bool:
        """Whether it reads the same with either decimal mark."""
        return len(self.numbers) == 2 and self.numbers["."].thousands == self.numbers[","].thousands

    def read(self, spelling: Spelling, spool: Spool) -> tuple[ChunkedColumn, dict[str, int]]:
        """The values, and the words that stood for missing ones, each with the first row that has it."""
        words, column, gaps, start = isinstance(spelling, Words), ValuesColumn(spool), dict[str, int](), 0
        markers = pa.array(sorted(markers_among_words(self._options)), pa.string())
        parse: Callable[[Any], Any] = spelling.parse
        if isinstance(spelling, Numbers) and spelling in self._integers:
            parse = partial(spelling.parse, integers=self._integers[spelling])
        for number, held in enumerate(self._chunks):
            cells, codes = chunk = held()
            texts = _without(markers, cells) if words else self._cleaned(number, cells)
            if texts.null_count:
                # With their spaces, since for pandas a cell of one space is text, and turns its whole column into text.
                for gap in set(cells.filter(texts.is_null()).unique().to_pylist()) - gaps.keys():
                    gaps[gap] = start + int(chunk.for_rows(pc.equal(cells, gap).to_numpy(False)).argmax())
            start += len(cells if codes is None else codes)
            values = parse(texts)
            as_floats = self._options.dtype.get(self.name) == "float64"
            column.add(Coded(values.cast("float64", safe=False) if as_floats else values, codes))
        return column.finished(), dict(sorted(gaps.items()))

    def _texts(self) -> Iterator[Any]:
        return (self._cleaned(number, chunk().values) for number, chunk in enumerate(self._chunks))

    def _cleaned(self, number: int, cells: Any) -> Any:
        """A chunk's cells without spaces around them, and with null for each missing value."""
        if number in self._clean:
            return cells
        texts = _without(self._markers, pc.utf8_trim_whitespace(cells))
        if texts.equals(cells):
            self._clean.add(number)
        return texts

    def _patterns_while_typed(self) -> list[str]:
        """The `digit_patterns` of all cells, or of enough to show that they are words."""
        patterns: list[str] = []
        for texts in self._texts():
            for part in (texts,) if patterns else (texts.slice(0, _FIRST_LOOK), texts.slice(_FIRST_LOOK)):
                before, patterns = len(patterns), list(dict.fromkeys([*patterns, *digit_patterns(part)]))
                if len(patterns) > before and not _may_be_typed(patterns):
                    return patterns
        return patterns

    def _has_a_type(self, numbers: Numbers) -> bool:
        """A whole number beyond the integer types is a key: as a float it would lose its end."""
        if numbers.places != 0 or max(map(len, self._patterns)) <= _SHORT_INTEGER:
            return True
        for integers in ("int64", "uint64"):
            with suppress(ValueError):
                for texts in self._texts():
                    numbers.parse(texts, integers)
                self._integers[numbers] = integers
                return True
        return False

    def _holds_only(self, words: frozenset[str]) -> bool:
        return all(words.issuperset(chunk().values.unique().to_pylist()) for chunk in self._chunks)

    def _example(self, fits: Callable[[str], bool]) -> str:
        return next(filter(fits, (text.as_py() for texts in self._texts() for text in texts.drop_null())), "")


class ReadColumn(NamedTuple):
    field: Field
    values: ChunkedColumn
    #: For each of the field's `gaps`.
    first_rows: dict[str, int]


def read_columns(
    path: Path, cells: Mapping[str, Sequence[Held[Coded]]], sep: str, options: Options
) -> list[ReadColumn]:
    """Columns that leave no doubt about the decimal mark, or the order of day and month, settle it for the others."""
    columns = [_Candidates(name, cells[name], options) for name in progress.track(cells, "Finding types", "column")]
    decimal = options.decimal_told or _decimal_told_by(columns, sep)
    dayfirst = order_told_by(each.times for each in columns) if options.dayfirst is None else options.dayfirst
    found, spool = [], Spool()
    for column in progress.track(columns, "Parsing", "column"):
        spelling = column.spelling(decimal, dayfirst, path)
        values, gaps = column.read(spelling, spool)
        found.append(ReadColumn(Field(column.name, spelling, tuple(gaps)), values, gaps))
    return found


def _without(markers: Any, texts: Any) -> Any:
    is_marker = pc.is_in(texts, markers)
    if not is_marker.true_count:
        return texts
    # In pyarrow 16, `if_else` garbles a slice of texts.
    return texts.take(pa.array(np.arange(len(texts)), mask=is_marker.to_numpy(zero_copy_only=False)))


def _are_booleans(texts: Sequence[str]) -> bool:
    return all(text.lower() in ("true", "false") for text in texts)


def _may_be_typed(texts: Sequence[str]) -> bool:
    return may_be_numbers(texts) or all(map(looks_like_time, texts)) or _are_booleans(texts)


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
