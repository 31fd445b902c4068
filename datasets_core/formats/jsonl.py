"""JSON Lines: one JSON value on each line, of any nesting."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..errors import ArgumentError, DamagedFileError
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array
from ..schema.spec import Spec
from .allowance import Allowance
from .codecs.json_document import JsonDialect
from .copying import CopyingFormat
from .foreign import GET_AGAIN
from .json_rows import JsonRows, Options, dayfirst_of, parse_rows, shared_keys
from .layout import Layout, named_file, relative_splits
from .one_reading import Held, Spool, read_once, reads_alike
from .parts import OpenedSource, parse_options, shared_out
from .stored_lines import StoredLines
from .text_files import TextStyle, editing, read_chunks, read_lines, suffix_of, text_damages, text_style, write_lines

# Spacing and escaping are learnt from so many lines.
_LINES_SAMPLED = 1000
# A .json file is taken for JSON Lines if it shows two lines of objects within so many bytes.
_BYTES_SNIFFED = 1 << 16
# A chunk's values are Python objects for a while, so it is smaller than a CSV file's.
_CHUNK_SCALE = 0.25
# About what a byte of a line comes to, as text and in its column.
_BYTES_PER_BYTE = 8


class Lines(JsonRows, frozen=True):
    """How the rows of one split are nested and spelt. The further fields are those of a `JsonDialect`."""

    style: TextStyle = TextStyle()
    spaced: bool = True
    escaped: bool = True

    def write(self, rows: Pipeline, file: Path) -> None:
        dialect = JsonDialect(spaced=self.spaced, escaped=self.escaped)
        write_lines(file, map(dialect.encode, self.values(rows, file)), self.style)


class JsonlLayout(Layout, frozen=True, kw_only=True, tag="jsonl"):
    lines: dict[str, Lines]
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lines.keys() != self.splits.keys():
            raise ArgumentError("Each split needs the structure of its lines.")


def _cut_in_a_line(content: bytes) -> bytes:
    return content[: len(content) // 2].rstrip(b"]}\r\n")


class Jsonl(CopyingFormat[JsonlLayout]):
    layout_type = JsonlLayout
    options = Options.__struct_fields__
    files_called = ".jsonl or .ndjson"
    damages = {  # noqa: RUF012
        **text_damages(_cut_in_a_line),
        "bad-line": editing(lambda content: b"Traceback (most recent call last):\n" + content),
    }

    def is_data(self, file: Path) -> bool:
        if file.suffix.lower() != ".json":
            return suffix_of(file) in (".jsonl", ".ndjson", ".jsonlines")
        try:
            with file.open("rb") as stream:
                return re.match(rb"(\xef\xbb\xbf)?\{.*\}\r?\n\{", stream.read(_BYTES_SNIFFED)) is not None
        except OSError:
            return False

    def may_be_data(self, file: Path) -> bool:
        """A .json file may be compressed, or have a single row, or a very long one."""
        return suffix_of(file) == ".json"

    def column_names(self, file: Path) -> Iterable[str] | None:
        chunks = _line_chunks(file, Options(), _LINES_SAMPLED, Allowance())
        return shared_keys([value for chunk in chunks for value in chunk.values()])

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredLines]]:
        asked, files = parse_options(options, Options), self.files(path, split)
        parts, count = [], 0
        for file, held in zip(files, read_once(_parse, files, asked).lines, strict=False):
            numbers = np.concatenate([chunk() for chunk in held] or [np.empty(0, int)])
            count += len(numbers)
            parts.append(StoredLines(file, asked.encoding, np.stack([numbers, numbers], 1), count != asked.nrows))
        return [parts]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, Options)))

    def layout(self, path: Path, **options: object) -> JsonlLayout:
        asked, splits = parse_options(options, Options), self.splits(path)
        nestings = {split: read_once(_parse, files, asked).nesting for split, files in splits.items()}
        layout = JsonlLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            lines={split: _spelt_as(files[0], nestings[split], asked) for split, files in splits.items()},
            columns=asked.columns,
        )
        found = parse_options({**self.reading_options(layout), "nrows": asked.nrows}, Options)
        for files in splits.values():
            reads_alike(_parse, files, [asked], [found])
        return layout

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> JsonlLayout:
        lines = Lines.usual(spec)
        return JsonlLayout(splits={split: (f"{split}.jsonl",) for split in splits}, lines=dict.fromkeys(splits, lines))

    def write(self, rows: Mapping[str, Pipeline], layout: JsonlLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                layout.lines[split].write(part, folder / file)

    def reading_options(self, layout: JsonlLayout) -> dict[str, object]:
        every = list(layout.lines.values())
        return {"encoding": every[0].style.encoding, "dayfirst": dayfirst_of(every), "columns": layout.columns}


class _Parsed(NamedTuple):
    nesting: JsonRows
    rows: Pipeline
    #: For each file that was read and each of its chunks, the rows' lines.
    lines: list[list[Held[Array]]]


class _LineChunk(NamedTuple):
    """Lines that are not empty, and their numbers."""

    file: Path
    lines: list[bytes]
    numbers: Array

    def values(self) -> list[Any]:
        try:
            return list(map(msgspec.json.Decoder().decode, self.lines))
        except (ValueError, msgspec.DecodeError, RecursionError):
            # Python writes NaN and Infinity, which only its own parser takes. That also says where a fault is.
            return list(map(self._value, self.numbers.tolist(), map(bytes.decode, self.lines)))

    def _value(self, number: int, line: str) -> Any:
        try:
            return json.loads(line)
        except (ValueError, RecursionError) as error:
            raise _bad_line(self.file, number, line, error) from error


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return read_once(_parse, files, options).rows


def _parse(files: Sequence[Path], options: Options) -> _Parsed:
    allowance, texts, numbers = Allowance(), Spool(), Spool()
    chunks, counts, lines = list[Held[list[Any]]](), list[int](), list[list[Held[Array]]]()
    for file in files:
        if options.nrows == sum(counts):
            break
        lines.append([])
        for chunk in _line_chunks(file, options, options.nrows and options.nrows - sum(counts), allowance):
            chunks.append(partial(_values, texts.put(chunk)))
            counts.append(len(chunk.lines))
            lines[-1].append(numbers.put(chunk.numbers))
    if not counts:
        raise DamagedFileError(f"{files[0]} holds no rows. {GET_AGAIN}")
    if counts == [1] and isinstance(chunks[0]()[0], list) and options.nrows != 1:
        raise DamagedFileError(f"{files[0]} is one JSON list, and not JSON Lines. Save one row on each line.")
    return _Parsed(*parse_rows(chunks, counts, options, files[0]), lines)


def _values(chunk: Held[_LineChunk]) -> list[Any]:
    return chunk().values()


def _line_chunks(file: Path, options: Options, wanted: int | None, allowance: Allowance) -> Iterator[_LineChunk]:
    with closing(read_chunks(file, options.encoding, wanted is not None, _CHUNK_SCALE)) as chunks:
        for first_line, content, _ in chunks:
            lines = content.splitlines(keepends=True)
            # Any line that holds an object or a list is filled.
            filled = [n for n, line in enumerate(lines) if line[0] in b"{[" or line.decode().strip()][:wanted]
            lines = [lines[number] for number in filled]
            allowance.spend(sum(map(len, lines)) * _BYTES_PER_BYTE, file)
            if lines:
                yield _LineChunk(file, lines, first_line + np.array(filled))
            if wanted is not None and not (wanted := wanted - len(lines)):
                return
            allowance.spend(len(content), file)


def _bad_line(file: Path, number: int, line: str, error: Exception) -> DamagedFileError:
    if line.strip() in ("[", "{", "[{"):
        return DamagedFileError(f"{file} spreads one JSON value over several lines. Save one row on each line.")
    fault = f"{error.msg}, at character {error.colno}" if isinstance(error, json.JSONDecodeError) else str(error)
    advice = "Mend that line." if line.endswith(("\n", "\r")) else f"The file may be truncated. {GET_AGAIN}"
    return DamagedFileError(f"Line {number} of {file} is not JSON ({fault}). {advice}")


def _spelt_as(file: Path, rows: JsonRows, options: Options) -> Lines:
    with closing(read_lines(file, options.encoding)) as each:
        dialect = JsonDialect.of("".join(islice(each, _LINES_SAMPLED)), text_style(file, options.encoding))
    return Lines(rows.row, rows.times, dialect.style, dialect.spaced, dialect.escaped)


FORMAT = Jsonl()
