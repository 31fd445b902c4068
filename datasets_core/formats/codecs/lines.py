"""Lists without a table's quoting: `name label`, `name: text`, `name<TAB>JSON`, or a line for each object."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from ...errors import DamagedFileError
from ..allowance import Allowance
from ..stored_lines import StoredLines
from ..text_files import TextStyle, read_lines, text_style, write_lines
from .json_document import JsonDialect
from .record_codec import WHOLE, OnDemand, Record, RecordCodec, RecordFile, Sections

#: "numbers" are any count of them, and "groups" are such as `1,2,3 4,5,6`. Both take the rest of a line.
Type = Literal["int", "float", "numbers", "groups", "json", "text"]
Separator = Literal["\t", "|", ";", ",", ": ", " : ", " "]

_NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TYPES: dict[Type, re.Pattern[str]] = {
    "int": re.compile(r"-?(0|[1-9]\d{0,17})"),
    "float": re.compile(_NUMBER),
    "numbers": re.compile(rf"({_NUMBER}( +|$))*"),
    "groups": re.compile(rf"({_NUMBER}(,{_NUMBER})+( +|$))*"),
    "json": re.compile(r'\[\s*([\[{"\d].*)?\]|\{\s*(".*)?\}'),
}
_PARSERS: dict[str, Callable[[str], Any]] = {"int": int, "float": float, "json": json.loads, "text": str}
_USUAL_NAMES = {"int": "label", "float": "target", "numbers": "labels", "groups": "boxes", "json": "objects"}
_FILE_NAME = re.compile(r".+\.[A-Za-z]\w{1,3}")
_HEADER = re.compile(r"[A-Za-z_]+([\t,;|][A-Za-z_][\w ]*)+")
_COLON_AFTER_NAME = re.compile(r"\S*[^\s:]( ?:)(?: |$)")
_LINES_SAMPLED = 20_000
#: A last field with no more than one different text in so many lines is a label.
_LINES_PER_LABEL = 5


class Field(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    type: Type = "text"
    #: Of floats: the digits after the point.
    places: Annotated[int, msgspec.Meta(ge=0, le=17)] = 0

    def parse(self, text: str) -> Any:
        if self.type == "numbers":
            return list(map(number_of, text.split()))
        if self.type == "groups":
            return [list(map(number_of, group.split(","))) for group in text.split()]
        return _PARSERS[self.type](text)

    def spell(self, value: Any, escaped: bool) -> str:
        if self.type in ("numbers", "groups"):
            items = value or ()
            return " ".join(",".join(map(str, each)) if self.type == "groups" else str(each) for each in items)
        if self.type == "json":
            return JsonDialect(escaped=escaped).encode(value)
        if self.type == "text" or value is None:
            return " ".join(str(value or "").split())
        return f"{value:.{self.places}f}"


class Lines(RecordCodec, frozen=True, tag="lines"):
    fields: Annotated[tuple[Field, ...], msgspec.Meta(min_length=1)]
    separator: Separator = " "
    style: TextStyle = TextStyle()
    header: bool = False
    #: Whether further separators belong to the first field, as spaces in a file's name do, and not to the last.
    long_first: bool = False
    escaped: bool = True
    #: What starts a comment, besides "#".
    comment: Literal[";"] | None = None

    @classmethod
    def of(cls, files: Sequence[Path], encoding: str, names_samples: bool = False) -> Lines:
        """The dialect of some files, none of which is empty. With `names_samples`, each line starts with a name."""
        numbered = chain.from_iterable(numbered_lines(file, encoding) for file in files)
        lines = [line for _, line in islice(numbered, _LINES_SAMPLED)] or [""]
        comment = _comment_in(lines) if names_samples else None
        lines = [line for line in lines if not (comment and line.startswith(comment))]
        separator = (names_samples and _colon_in(lines)) or _separator(lines)
        has_header = len(files) == 1 and _has_header(lines, separator)
        rows = [line.split(separator if separator != " " else None) or [""] for line in lines[has_header:]]
        count, long_first = _field_count(rows, separator)
        unnamed = cls((Field(""),) * count, separator, long_first=long_first)
        columns = list(zip(*map(unnamed._cells, lines[has_header:]), strict=True))
        names = unnamed._cells(lines[0]) if has_header else _usual_names(columns)
        fields = tuple(map(_field, names, columns))
        style, escaped = text_style(files[0], encoding), all(map(str.isascii, lines))
        return cls(fields, separator, style, has_header, long_first, escaped, comment)

    def read(self, file: Path, encoding: str) -> list[Record]:
        return [self.record(file, *each) for each in self.lines(file, encoding)]

    def lines(self, file: Path, encoding: str) -> list[tuple[int, str]]:
        """Those that are records, with their numbers."""
        lines = numbered_lines(file, encoding)
        records = (each for each in lines if not (self.comment and each[1].startswith(self.comment)))
        return list(islice(records, self.header, None))

    def record(self, file: Path, number: int, line: str) -> Record:
        try:
            return {field.name: field.parse(cell) for field, cell in zip(self.fields, self._cells(line), strict=True)}
        except (ValueError, RecursionError) as error:
            wanted = repr(self.separator).join(f" {field.type} " for field in self.fields).strip()
            raise DamagedFileError(f"Line {number} of {file} is not {wanted} ({error}). Mend that line.") from error

    def write(self, sections: Sections, file: Path) -> None:
        rows = [[each.spell(record.get(each.name), self.escaped) for each in self.fields] for record in sections[WHOLE]]
        if self.header:
            rows.insert(0, [each.name for each in self.fields])
        # A loader that stumbles over the real file's comments must do so over the twin's.
        comments = [f"{self.comment} A comment"] if self.comment else []
        write_lines(file, chain(comments, map(self._line, rows)), self.style)

    def _line(self, cells: Sequence[str]) -> str:
        """Only one field can hold the separator."""
        long = 0 if self.long_first else len(cells) - 1
        safe = (cell if place == long else cell.replace(self.separator, "_") for place, cell in enumerate(cells))
        return self.separator.join(safe).rstrip(" ")

    def _cells(self, line: str) -> list[str]:
        split = str.rsplit if self.long_first else str.split
        # A line whose last field is empty has lost the space after its colon.
        line += " " if ":" in self.separator else ""
        cells = split(line, self.separator if self.separator != " " else None, len(self.fields) - 1)
        return [cell.strip() for cell in cells] + [""] * (len(self.fields) - len(cells))


class LinesFile(RecordFile):
    codec: Lines

    def __init__(self, file: Path, encoding: str, like: Lines | None) -> None:
        self.codec = like or Lines.of([file], encoding, names_samples=True)
        self._file, self._encoding = file, encoding
        self._lines = self.codec.lines(file, encoding)
        self.sections = {WHOLE: OnDemand(len(self._lines), lambda at: self.codec.record(file, *self._lines[at]))}

    def write_part(self, kept: Mapping[str, Sequence[int]], copy: Path) -> None:
        copy_lines(self._file, self._encoding, [number for number, _ in self._lines], kept[WHOLE], copy)


def numbered_lines(file: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Those that are neither blank nor comments, without their ends. An empty file has none."""
    if file.is_file() and not file.stat().st_size:
        return
    with closing(read_lines(file, encoding, Allowance("Split it into several files"))) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip() and not line.startswith("#"):
                yield number, line.rstrip()


def copy_lines(file: Path, encoding: str, numbers: Sequence[int], kept: Sequence[int], copy: Path) -> None:
    """Copy a file whose records stand on the lines of these `numbers`, with only the `kept` records."""
    stored = StoredLines(file, encoding, [(number, number) for number in numbers], whole=True)
    stored.write([stored.take(np.array(kept, np.int64))], copy)


def number_of(text: str) -> int | float:
    return int(text) if _TYPES["int"].fullmatch(text) else float(text)


def places_of(texts: Sequence[str]) -> int:
    """The most digits that any of some numbers has after its point."""
    return min(max((len(each) for text in texts for each in re.findall(r"\.(\d+)", text)), default=0), 17)


def _comment_in(lines: Sequence[str]) -> Literal[";"] | None:
    """Where ";" separates the fields, a line that starts with it only has an empty first one."""
    others = [line for line in lines if not line.startswith(";")]
    return ";" if 0 < len(others) < len(lines) and _separator(others) != ";" else None


def _colon_in(lines: Sequence[str]) -> Separator | None:
    """If a colon follows the first word of most lines, and no other mark separates them."""
    found = [each[1] for each in map(_COLON_AFTER_NAME.match, lines) if each]
    if 2 * len(found) <= len(lines) or _separator(lines) != " ":
        return None
    return " : " if all(each == " :" for each in found) else ": "


def _separator(lines: Sequence[str]) -> Separator:
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    # A sentence or a list of boxes may hold the others too, but after a space.
    marks: tuple[Separator, ...] = ("|", ";", ",")
    return next((mark for mark in marks if all(mark in line.partition(" ")[0] for line in lines)), " ")


def _has_header(lines: Sequence[str], separator: str) -> bool:
    """Only above names of files, so that a first record is never taken for one."""
    has_names = all(_FILE_NAME.fullmatch(line.partition(separator)[0]) for line in lines[1:])
    return len(lines) > 1 and has_names and bool(_HEADER.fullmatch(lines[0]))


def _field_count(rows: Sequence[Sequence[str]], separator: str) -> tuple[int, bool]:
    """From the pieces of each line. Also whether it is the first field that holds further separators."""
    least, most = min(map(len, rows)), max(map(len, rows))
    if ":" in separator:
        # Any further colon is the text's own.
        return 2, False
    if separator != " ":
        return max(least, 2), False

    def are_names(place: int) -> bool:
        return all(_FILE_NAME.fullmatch(row[place]) for row in rows)

    # Names with spaces: by themselves, or before a label. An id before a name gives every line two pieces.
    if not are_names(0) and least < most and are_names(-1):
        return 1, True
    if not are_names(0) and least > 1 and are_names(-2) and not all(row[0].isdecimal() for row in rows):
        return 2, True
    count = 1
    while count < least and all(
        _TYPES["float"].fullmatch(row[count]) or _FILE_NAME.fullmatch(row[count]) for row in rows
    ):
        count += 1
    if least < most and all(_TYPES["float"].fullmatch(cell) for row in rows for cell in row[1:]):
        return 2, False
    return count + (count < most), False


def _field(name: str, cells: Sequence[str]) -> Field:
    distinct = set(cells)
    type: Type = next((type for type, pattern in _TYPES.items() if all(map(pattern.fullmatch, distinct))), "text")
    if distinct == {""}:
        return Field(name)
    return Field(name, type, places_of(cells) if type == "float" else 0)


def _usual_names(columns: Sequence[Sequence[str]]) -> list[str]:
    names = [f"column_{number}" for number in range(len(columns))]
    last, distinct = _field("", columns[-1]), set(columns[-1])
    if len(columns) == 1 or all(map(_FILE_NAME.fullmatch, distinct)):
        return names
    if last.type == "text":
        is_label = len(distinct) * _LINES_PER_LABEL <= len(columns[-1]) and not any(" " in each for each in distinct)
        names[-1] = "label" if is_label else "text"
    elif len(columns) == 2:
        names[-1] = _USUAL_NAMES[last.type]
    return names
