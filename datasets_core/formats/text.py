"""Plain text: each line is a row, with the one column `text`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from ..errors import ArgumentError
from ..pipeline.arrays import ArrayDataset
from ..pipeline.pipeline import Pipeline
from ..schema import exact
from ..schema.missing import missing_in
from ..schema.spec import Spec
from .allowance import Allowance
from .copying import CopyingFormat
from .format import Precedence
from .layout import Layout, named_file, relative_splits
from .parts import OpenedSource, columns_of, not_one_dataset, parse_options, shared_out
from .sniffing import is_a_contract, is_a_note, outweigh_the_rest
from .splits import split_named_in
from .stored_lines import StoredLines
from .text_files import EncodingOptions, TextStyle, read_lines, suffix_of, text_damages, text_style, write_lines

COLUMN = "text"


class TextLayout(Layout, frozen=True, kw_only=True, tag="text"):
    #: That of the first file.
    style: TextStyle = TextStyle()


class Text(CopyingFormat[TextLayout]):
    layout_type = TextLayout
    precedence = Precedence.LINES
    options = EncodingOptions.__struct_fields__
    files_called = ".txt"
    # Text that was cut short is still text.
    damages = {kind: each for kind, each in text_damages(bytes).items() if kind != "truncated"}  # noqa: RUF012

    def claims(self, path: Path) -> bool:
        if path.is_dir():
            return outweigh_the_rest(self, path)
        return suffix_of(path) == ".txt" and not is_a_contract(path)

    def is_data(self, file: Path) -> bool:
        return suffix_of(file) == ".txt" and not is_a_note(file)

    def files_by_split(self, folder: Path) -> dict[str, tuple[Path, ...]]:
        """Files such as train_text.txt and train_labels.txt are columns, which must not be joined end to end."""
        found = super().files_by_split(folder)
        for files in found.values():
            names = {re.sub(r"\d+", "", file.name): file for file in files if split_named_in(file.name)}
            if len(names) > 1:
                first, other, *_ = names.values()
                raise not_one_dataset(first, other, "their names differ in more than a number")
        return found

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredLines]]:
        asked = parse_options(options, EncodingOptions)
        return [
            [
                StoredLines(file, asked.encoding, [(n + 1, n + 1) for n in range(len(lines))], whole=False)
                for file, lines in _parts(self.files(path, split), asked)
            ]
        ]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, EncodingOptions)))

    def layout(self, path: Path, **options: object) -> TextLayout:
        splits = self.splits(path)
        style = text_style(next(iter(splits.values()))[0], parse_options(options, EncodingOptions).encoding)
        return TextLayout(splits=relative_splits(path, splits), named_file=named_file(path), style=style)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> TextLayout:
        if list(spec) != [COLUMN] or spec[COLUMN].dtype.kind != "U" or spec[COLUMN].shape:
            raise ArgumentError(f"A text file holds one column of text, called {COLUMN!r}, but got {spec}. Use CSV.")
        return TextLayout(splits={split: (f"{split}.txt",) for split in splits})

    def write(self, rows: Mapping[str, Pipeline], layout: TextLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                texts = columns_of(part, [COLUMN], file)[COLUMN]
                pairs = zip(texts, missing_in(texts, part.spec[COLUMN].missing), strict=True)
                lines = ("" if is_blank else re.sub("[\r\n]", " ", str(text)) for text, is_blank in pairs)
                write_lines(folder / file, lines, layout.style)

    def reading_options(self, layout: TextLayout) -> dict[str, object]:
        return {"encoding": layout.style.encoding}


def _parts(files: Sequence[Path], options: EncodingOptions) -> Iterator[tuple[Path, list[str]]]:
    allowance, wanted = Allowance(), options.nrows
    for file in files:
        with closing(read_lines(file, options.encoding, allowance)) as each:
            lines = [line.rstrip("\r\n") for line in islice(each, wanted)]
        yield file, lines
        if wanted is not None and not (wanted := wanted - len(lines)):
            return


def _rows(files: Sequence[Path], options: EncodingOptions) -> Pipeline:
    lines = [line for _, part in _parts(files, options) for line in part]
    # As missing values, empty lines keep their share in a twin, and cannot make the column pass for a category.
    return ArrayDataset({COLUMN: exact.texts(lines)}, missing={COLUMN: "" if "" in lines else None})


FORMAT = Text()
