"""How fields are separated and quoted."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...errors import ArgumentError, DamagedFileError
from ..text_files import LONGEST_LINE, suffix_of
from .numbers import is_number
from .options import Options, Quote, Separator

#: A header further down needs `skiprows`.
MOST_TITLE_ROWS = 30

_SEPARATORS = ",;\t|"
# A separator must cut this many lines on end into equally many fields.
_LINES_COMPARED = 8
# The sniffer takes quadratic time over quotes, so it is shown none.
_QUOTED_FIELD = re.compile(r'(?<![^,;\t| \r\n])"[^"]*(?:""[^"]*)*"')
_WAS_QUOTED = "\x01"
# As in MovieLens. Any other separator of several characters must be named.
DOUBLE_COLON = "::"
# The csv module takes a separator of one character, so this stands for a longer one. No decoded text holds it.
_LONG_SEPARATOR = "\ud800"


class Record(NamedTuple):
    #: The lines on which it starts and ends, counted from 1.
    first_line: int
    line: int
    cells: list[str]
    #: As it stands in the file.
    text: str

    @property
    def is_blank(self) -> bool:
        """Whether pandas skips it. A row of bare separators is not blank."""
        return len(self.cells) < 2 and not self.text.strip()

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Dialect(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    sep: Separator = ","
    quotechar: Quote = '"'
    #: Whether a space follows each separator.
    spaced: bool = False

    def records(self, path: Path, lines: Iterable[str], first_line: int = 1) -> Iterator[Record]:
        """For the few records that need a close look. Use it inside `long_fields`."""
        held: list[str] = []
        is_long = len(self.sep) > 1

        def watched() -> Iterator[str]:
            for line in lines:
                held.append(line)
                yield line.replace(self.sep, _LONG_SEPARATOR) if is_long else line

        reader = csv.reader(
            watched(),
            delimiter=_LONG_SEPARATOR if is_long else self.sep,
            quotechar=self.quotechar or None,
            quoting=csv.QUOTE_MINIMAL if self.quotechar else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=True,
        )
        try:
            for cells in reader:
                fields = [cell.replace(_LONG_SEPARATOR, self.sep) for cell in cells] if is_long else cells
                yield Record(first_line, first_line + len(held) - 1, fields, "".join(held))
                first_line += len(held)
                held.clear()
        except csv.Error as error:
            raise not_splittable(path, first_line, str(error)) from error

    def quoted_cells(self, record: Record) -> list[bool]:
        """For each cell, whether it stands in quotes."""
        place, quoted = 0, []
        for cell in record.cells:
            while self.spaced and record.text.startswith(" ", place):
                place += 1
            quoted.append(bool(self.quotechar) and record.text.startswith(self.quotechar, place))
            place += len(self.quote(cell) if quoted[-1] else cell) + len(self.sep)
        return quoted

    def needs_quotes(self, cell: str) -> bool:
        marks = (self.sep, "\n", "\r", self.quotechar or self.sep)
        # With the start of a long separator behind it, a cell's end may spell a whole one.
        return any(mark in cell + self.sep[:-1] for mark in marks) or (self.spaced and cell.startswith(" "))

    def quote(self, cell: str) -> str:
        mark = self.quotechar
        if not mark:
            # Nothing could keep these inside the field.
            return re.sub(f"[\r\n{re.escape(self.sep)}]", "_", cell)
        return mark + cell.replace(mark, mark * 2) + mark

    def join(self, cells: Iterable[str]) -> str:
        return (self.sep + " " if self.spaced and self.sep != " " else self.sep).join(cells)


def not_splittable(path: Path, line: int, fault: str) -> DamagedFileError:
    return DamagedFileError(
        f"{path} cannot be split into fields from line {line} ({fault}). It may be truncated, or have a quote that is "
        "not closed. If quotes are plain text in it, pass quotechar=''."
    )


@contextmanager
def long_fields() -> Iterator[None]:
    """The csv module has one limit for the whole process, which is less than a long document."""
    before = csv.field_size_limit(LONGEST_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def find_dialect(path: Path, sample: Sequence[str], options: Options) -> Dialect:
    text = _QUOTED_FIELD.sub(_WAS_QUOTED, "".join(sample)) if options.quotechar != "" else "".join(sample)
    lines = [line for line in re.split("[\r\n]", re.sub("[\"']", "x", text)) if line.strip()]
    sep = options.sep or _declared(lines) or _sniffed(path, lines) or ("\t" if suffix_of(path) == ".tsv" else ",")
    spaced = options.skipinitialspace
    if spaced is None:
        following = set(re.findall(f"{re.escape(sep)}(?=(.))", "\n".join(lines[-_LINES_COMPARED:])))
        spaced = sep == " " or following - {_WAS_QUOTED} == {" "}
    if options.quotechar is None:
        # pandas too takes quotes for plain text beside a separator of several characters.
        return Dialect(sep, '"' if len(sep) == 1 else "", spaced)
    return Dialect(sep, options.quotechar, spaced)


def _declared(lines: Sequence[str]) -> str | None:
    """Excel takes the separator from a first line such as `sep=;`."""
    match = re.fullmatch(f"sep=([{_SEPARATORS}])", lines[0]) if lines else None
    return match[1] if match else None


def _sniffed(path: Path, lines: Sequence[str]) -> str | None:
    """The separator of the first run of lines that is a table. A title above it would mislead the sniffer."""
    if suffix_of(path) == ".tsv" and any("\t" in line for line in lines):
        return "\t"
    if suffix_of(path) == ".txt" and lines and cuts_evenly("\t", lines):
        return "\t"
    if lines and cuts_evenly(DOUBLE_COLON, lines):
        return _without_rival(path, DOUBLE_COLON, lines)
    below = lines[1:]
    if "," in "".join(below) and "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?|NA|NULL", x) for x in below):
        raise ArgumentError(
            f"{path} could hold one column with decimal commas, or two below a title. Pass sep=';' or sep=','."
        )
    for start in range(min(max(len(lines) - 1, 1), MOST_TITLE_ROWS)):
        run = lines[start : start + _LINES_COMPARED]
        try:
            sep = csv.Sniffer().sniff("\n".join(run), _SEPARATORS).delimiter
        except csv.Error:
            continue
        if cuts_evenly(sep, run):
            return _without_rival(path, sep, run)
    if lines and not set(lines[0]) & set(_SEPARATORS) and _cut_by_spaces(lines[:_LINES_COMPARED]):
        raise ArgumentError(f"The fields of {path} may be separated by spaces. Pass sep=' ', or sep=',' if not.")
    # The rows are uneven. With the header's separator, the reader can say which of them is at fault.
    return max(_SEPARATORS, key=lines[0].count) if lines and set(lines[0]) & set(_SEPARATORS) else None


def _without_rival(path: Path, sep: str, lines: Sequence[str]) -> str:
    if rivals := [each for each in _SEPARATORS if each != sep and cuts_evenly(each, lines)]:
        raise ArgumentError(
            f"The fields of {path} could be separated by {sep!r} or by {rivals[0]!r}. Pass one as sep=."
        )
    return sep


def _cut_by_spaces(lines: Sequence[str]) -> bool:
    words = [line.split() for line in lines]
    return len(set(map(len, words))) == 1 and len(words[0]) > 1 and any(map(is_number, words[-1]))


def cuts_evenly(sep: str, lines: Sequence[str]) -> bool:
    return sep in lines[0] and len({line.count(sep) for line in lines}) == 1
