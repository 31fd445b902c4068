"""CoNLL as a `Format`: each sentence is a row, with a list for each field of its tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from ...errors import ArgumentError, DamagedFileError
from ...forms.rows import from_rows
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..allowance import Allowance
from ..copying import CopyingFormat
from ..foreign import GET_AGAIN
from ..format import Precedence
from ..layout import Layout, changed_files, named_file, relative_splits
from ..parts import OpenedSource, not_one_dataset, parse_options, shared_out
from ..sniffing import SniffedFiles
from ..stored_lines import StoredLines
from ..text_files import EncodingOptions, editing, read_lines, suffix_of, text_damages, text_style
from .reading import NUMBERS, Fields, Sentence, are_sentences, guess_names, sentences
from .writing import Dialect

_OWN_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio")
# The separator and the number of fields are found from so many lines.
_LINES_SAMPLED = 1000


class Options(EncodingOptions, frozen=True):
    #: One for each field of a token's line.
    names: tuple[str, ...] | None = None


class ConllLayout(Layout, frozen=True, kw_only=True, tag="conll"):
    dialects: dict[str, Dialect]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dialects.keys() != self.splits.keys():
            raise ArgumentError("Each split needs a dialect.")


def _cut_after_a_token(content: bytes) -> bytes:
    tokens = list(re.finditer(rb"(?m)^[^#\s-]\S*", content))
    return content[: tokens[len(tokens) // 2].end()] if tokens else b""


class Conll(SniffedFiles, CopyingFormat[ConllLayout]):
    layout_type = ConllLayout
    precedence = Precedence.DOCUMENTS
    options = Options.__struct_fields__
    files_called = ".conll, .conllu, .iob or .bio"
    suffixes = (".txt", ".tsv")
    damages = {  # noqa: RUF012
        **text_damages(_cut_after_a_token),
        "uneven-row": editing(lambda content: content.rstrip() + b" O\tO\n"),
    }

    def fits(self, lines: Sequence[str]) -> bool:
        return are_sentences(lines)

    def is_plainly_data(self, file: Path) -> bool:
        return suffix_of(file) in _OWN_SUFFIXES or super().is_plainly_data(file)

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredLines]]:
        asked, parts, count = parse_options(options, Options), [], 0
        for file, _, found in _parts(self.files(path, split), asked):
            count += len(found)
            spans = [(each.first_line, each.last_line) for each in found]
            # A file's last sentence may have no end, so another file's sentences cannot follow it.
            parts.append(StoredLines(file, asked.encoding, spans, whole=count != asked.nrows, dialect=file))
        return [parts]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, Options)))

    def layout(self, path: Path, **options: object) -> ConllLayout:
        asked, splits = parse_options(options, Options), self.splits(path)
        dialects = {split: _read(files, asked)[0] for split, files in splits.items()}
        return ConllLayout(splits=relative_splits(path, splits), named_file=named_file(path), dialects=dialects)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> ConllLayout:
        if "tokens" not in spec or NUMBERS in spec or any(len(column.shape) != 1 for column in spec.values()):
            raise ArgumentError(f"CoNLL holds a list 'tokens' and lists beside it, but got {spec}. Use JSON Lines.")
        dialects = dict.fromkeys(splits, Dialect(tuple(spec)))
        return ConllLayout(splits={split: (f"{split}.conll",) for split in splits}, dialects=dialects)

    def write(self, rows: Mapping[str, Pipeline], layout: ConllLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                layout.dialects[split].write(part, folder / file)

    def reading_options(self, layout: ConllLayout) -> dict[str, object]:
        first, *others = layout.dialects.values()
        agree = all(each.names == first.names for each in others)
        return {"encoding": first.style.encoding, "names": first.names if agree else None}

    def changes(self, path: Path, recorded: ConllLayout) -> Iterator[str]:
        found = self.layout(path, **self.reading_options(recorded), nrows=1)
        yield from changed_files(recorded, found)
        for split in filter(found.splits.__contains__, recorded.splits):
            if (now := found.dialects[split].sep) != (before := recorded.dialects[split].sep):
                yield f"In {found.splits[split][0]}, the separator is {now!r}, but the contract has {before!r}."


def _parts(files: Sequence[Path], options: Options) -> Iterator[tuple[Path, Fields, list[Sentence]]]:
    allowance, wanted = Allowance(), options.nrows
    for file in files:
        with closing(read_lines(file, options.encoding, allowance)) as each:
            lines = (line.rstrip("\r\n") for line in each)
            fields = Fields.of(sample := list(islice(lines, _LINES_SAMPLED)))
            found = list(islice(sentences(file, chain(sample, lines), fields), wanted))
        if not found:
            raise DamagedFileError(f"{file} holds no sentences. {GET_AGAIN}")
        yield file, fields, found
        if wanted is not None and not (wanted := wanted - len(found)):
            return


def _read(files: Sequence[Path], options: Options) -> tuple[Dialect, list[Sentence]]:
    (_, fields, found), *others = _parts(files, options)
    for file, own, more in others:
        if own.width != fields.width:
            raise not_one_dataset(files[0], file, f"their tokens have {fields.width} and {own.width} fields")
        found += more
    names = options.names or guess_names(found)
    if len(names) != fields.width:
        raise ArgumentError(f"The tokens of {files[0]} have {fields.width} fields, but names= is {list(names)}.")
    return Dialect.of(found, names, fields.sep, text_style(files[0], options.encoding)), found


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    dialect, found = _read(files, options)
    rows = [dict(zip(dialect.names, map(list, zip(*each.tokens, strict=True)), strict=True)) for each in found]
    has_heads = all(head.isdecimal() for row in rows for head in row.get("head", "_"))
    for row in rows:
        row.pop(NUMBERS, None)
        if has_heads:
            row["head"] = list(map(int, row["head"]))
    return from_rows(rows)[1]


FORMAT = Conll()
