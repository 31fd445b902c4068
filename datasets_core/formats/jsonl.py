"""JSON Lines: one JSON value on each line, of any nesting."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import ArgumentError, DamagedFileError
from ..pipeline.pipeline import Pipeline
from ..schema.spec import Spec
from .allowance import Allowance
from .codecs.json_document import JsonDialect
from .copying import CopyingFormat
from .foreign import GET_AGAIN
from .json_rows import JsonRows, Options, dayfirst_of, parse_rows, shared_keys
from .layout import Layout, named_file, relative_splits
from .parts import OpenedSource, parse_options, shared_out
from .stored_lines import StoredLines
from .text_files import TextStyle, editing, read_lines, suffix_of, text_damages, text_style, write_lines

# Spacing and escaping are learnt from so many lines.
_LINES_SAMPLED = 1000
# A .json file is taken for JSON Lines if it shows two lines of objects within so many bytes.
_BYTES_SNIFFED = 1 << 16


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
        return shared_keys(list(islice(_values(file, Options(), Allowance()), _LINES_SAMPLED)))

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredLines]]:
        asked, parts = parse_options(options, Options), []
        wanted = asked.nrows
        for file in self.files(path, split):
            with closing(_row_lines(file, asked, Allowance())) as lines:
                spans = [(number, number) for number, _ in islice(lines, wanted)]
            parts.append(StoredLines(file, asked.encoding, spans, whole=len(spans) != wanted))
            if wanted is not None and not (wanted := wanted - len(spans)):
                break
        return [parts]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, Options)))

    def layout(self, path: Path, **options: object) -> JsonlLayout:
        asked, splits = parse_options(options, Options), self.splits(path)
        return JsonlLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            lines={split: _spelt_as(files[0], _read(files, asked)[0], asked) for split, files in splits.items()},
            columns=asked.columns,
        )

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


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return _read(files, options)[1]


def _read(files: Sequence[Path], options: Options) -> tuple[JsonRows, Pipeline]:
    allowance = Allowance()
    values = list(islice(chain.from_iterable(_values(file, options, allowance) for file in files), options.nrows))
    if not values:
        raise DamagedFileError(f"{files[0]} holds no rows. {GET_AGAIN}")
    if len(values) == 1 and isinstance(values[0], list) and options.nrows != 1:
        raise DamagedFileError(f"{files[0]} is one JSON list, and not JSON Lines. Save one row on each line.")
    return parse_rows(values, options, files[0])


def _row_lines(file: Path, options: Options, allowance: Allowance) -> Generator[tuple[int, str], None, None]:
    """The lines that are not empty, each with its number."""
    with closing(read_lines(file, options.encoding, allowance)) as lines:
        yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _values(file: Path, options: Options, allowance: Allowance) -> Iterator[Any]:
    with closing(_row_lines(file, options, allowance)) as lines:
        for number, line in lines:
            try:
                # Python writes NaN and Infinity, which stricter parsers refuse.
                yield json.loads(line)
            except (ValueError, RecursionError) as error:
                raise _bad_line(file, number, line, error) from error


def _bad_line(file: Path, number: int, line: str, error: Exception) -> DamagedFileError:
    if line.strip() in ("[", "{", "[{"):
        return DamagedFileError(f"{file} spreads one JSON value over several lines. Save one row on each line.")
    fault = f"{error.msg}, at character {error.colno}" if isinstance(error, json.JSONDecodeError) else str(error)
    advice = "Mend that line." if line.endswith(("\n", "\r")) else f"The file may be truncated. {GET_AGAIN}"
    return DamagedFileError(f"Line {number} of {file} is not JSON ({fault}). {advice}")


def _spelt_as(file: Path, rows: JsonRows, options: Options) -> Lines:
    with closing(read_lines(file, options.encoding, Allowance())) as each:
        dialect = JsonDialect.of("".join(islice(each, _LINES_SAMPLED)), text_style(file, options.encoding))
    return Lines(rows.row, rows.times, dialect.style, dialect.spaced, dialect.escaped)


FORMAT = Jsonl()
