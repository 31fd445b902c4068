"""JSON Lines: one JSON value on each line, of any nesting."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..errors import ArgumentError, DamagedFileError
from ..forms.nested.leaf import Leaf
from ..forms.nested.structure import Maybe, Record, Structure
from ..forms.row_reader import all_rows
from ..forms.rows import from_rows
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, exact
from ..schema.blocks import Block
from ..schema.missing import missing_in, with_gaps
from ..schema.spec import Column, Spec
from .allowance import Allowance
from .copying import CopyingFormat
from .foreign import GET_AGAIN
from .layout import Layout, named_file, relative_splits
from .parts import OpenedSource, ParsedSource, columns_of, naming_file, parse_options, shared_out
from .stored_lines import StoredLines
from .text_files import TextOptions, TextStyle, editing, read_lines, suffix_of, text_damages, text_style, write_lines
from .time_spelling import Times, find_times, looks_like_time, order_told_by, settle_order, usual_times

# Spacing and escaping are learnt from so many lines.
_LINES_SAMPLED = 1000
# A .json file is taken for JSON Lines if it shows two lines of objects within so many bytes.
_BYTES_SNIFFED = 1 << 16


class Options(TextOptions, frozen=True):
    #: The outermost keys to read. The others are left out.
    columns: tuple[str, ...] | None = None


class Lines(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the rows of one split are nested and spelt."""

    row: Structure
    #: The columns whose text is dates or times.
    times: dict[str, Times] = {}
    style: TextStyle = TextStyle()
    #: Whether a space follows each comma and colon.
    spaced: bool = True
    #: Whether é is written as \u00e9.
    escaped: bool = True

    def write(self, rows: Pipeline, file: Path) -> None:
        block, spec = columns_of(rows, self.row.columns, file.name), dict(rows.spec)
        for name, column in rows.spec.items():
            if name in block and column.dtype.kind in "mM" and not column.shape:
                present = ~missing_in(block[name])
                texts = self.times.get(name, usual_times(column.dtype)).spell(block[name][present])
                block[name], marker = with_gaps(exact.texts(texts), present)
                spec[name] = Column((), "U", missing=marker)
        separators = (", ", ": ") if self.spaced else (",", ":")
        encoder = json.JSONEncoder(ensure_ascii=self.escaped, separators=separators, default=_plain)
        write_lines(file, map(encoder.encode, self.row.build(block, spec)), self.style)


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
        """The keys of the first rows, less those that some of them lack."""
        rows = list(islice(_values(file, Options(), Allowance()), _LINES_SAMPLED))
        if not rows or not all(isinstance(row, dict) for row in rows):
            return None
        return [key for key in rows[0] if all(key in row for row in rows)] or None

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
        for name, column in spec.items():
            if column.dtype.kind not in ("biufU" if column.shape else "biufUM"):
                raise ArgumentError(f"Column {name!r} ({column}) has no spelling in JSON. Use Parquet.")
        lines = Lines(Structure(Record(tuple(spec), tuple(Maybe(Leaf(name, "nothing")) for name in spec))))
        return JsonlLayout(splits={split: (f"{split}.jsonl",) for split in splits}, lines=dict.fromkeys(splits, lines))

    def write(self, rows: Mapping[str, Pipeline], layout: JsonlLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                layout.lines[split].write(part, folder / file)

    def reading_options(self, layout: JsonlLayout) -> dict[str, object]:
        every = list(layout.lines.values())
        dayfirst = order_told_by([times] for lines in every for times in lines.times.values())
        return {"encoding": every[0].style.encoding, "dayfirst": dayfirst, "columns": layout.columns}


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return _read(files, options)[1]


def _read(files: Sequence[Path], options: Options) -> tuple[Lines, Pipeline]:
    allowance = Allowance()
    values = list(islice(chain.from_iterable(_values(file, options, allowance) for file in files), options.nrows))
    if not values:
        raise DamagedFileError(f"{files[0]} holds no rows. {GET_AGAIN}")
    if len(values) == 1 and isinstance(values[0], list) and options.nrows != 1:
        raise DamagedFileError(f"{files[0]} is one JSON list, and not JSON Lines. Save one row on each line.")
    if options.columns is not None:
        values = _chosen(values, options.columns)
    with naming_file(files[0], "To leave a field out, name the others with columns=."):
        form, rows = from_rows(values)
    block, spec = all_rows(rows), dict(rows.spec)
    times = _parse_times(block, spec, options.dayfirst, files[0])
    return Lines(form.row, times), Pipeline(ParsedSource(Spec(spec), block))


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


def _chosen(values: Sequence[Any], columns: Sequence[str]) -> list[Any]:
    keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    if not keys.keys() & set(columns):
        arguments.one_of("column", next(iter(columns), ""), keys)
    return [{key: row[key] for key in row if key in columns} if isinstance(row, dict) else row for row in values]


def _parse_times(block: Block, spec: dict[str, Column], dayfirst: bool | None, file: Path) -> dict[str, Times]:
    """Put times in place of each column of text that spells them, so that a twin has times there too."""
    found = {}
    for name, column in spec.items():
        if column.dtype.kind == "U" and not column.shape:
            present = ~missing_in(block[name], column.missing)
            if looks_like_time(str(block[name][present.argmax()])):
                texts = [str(text) for text in block[name][present]]
                if spellings := find_times(list(dict.fromkeys(texts))):
                    found[name] = spellings, texts, present
    if dayfirst is None:
        dayfirst = order_told_by(spellings for spellings, _, _ in found.values())
    times = {}
    for name, (spellings, texts, present) in found.items():
        times[name] = settle_order(spellings, dayfirst, f"Field {name!r} of {file}", texts[0])
        block[name] = with_gaps(times[name].parse(texts), present).values
        spec[name] = Column((), block[name].dtype)
    return times


def _spelt_as(file: Path, lines: Lines, options: Options) -> Lines:
    with closing(read_lines(file, options.encoding, Allowance())) as each:
        sample = "".join(islice(each, _LINES_SAMPLED))
    outside_text = re.sub(r'"[^"\\]*(?:\\.[^"\\]*)*"', "", sample)
    return msgspec.structs.replace(
        lines,
        style=text_style(file, options.encoding),
        spaced=": " in outside_text or ", " in outside_text,
        escaped=sample.isascii(),
    )


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return value.tolist()
    raise ArgumentError(f"A {type(value).__name__} has no spelling in JSON. Use Parquet.")


FORMAT = Jsonl()
