"""How the sentences of a CoNLL file are spelt, and writing others likewise."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from ...errors import ArgumentError
from ...pipeline.pipeline import Pipeline
from ..parts import columns_of
from ..text_files import TextStyle, write_lines
from .reading import DOCSTART, NUMBERS, Sentence

# About as in CoNLL-2003.
_SENTENCES_PER_DOCUMENT = 15
_MOST_BREAKS = 4

#: A comment holds a real sentence or names its source, so only its sort is kept.
Comment = Literal["sent_id", "text", "other"]
Break = Annotated[str, msgspec.Meta(pattern=r"^[ \t]*\Z")]


class Dialect(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    names: tuple[str, ...]
    sep: Literal["\t", " "] = "\t"
    style: TextStyle = TextStyle()
    #: The lines that end sentences, the most common first. Some files have a tab on them.
    breaks: Annotated[tuple[Break, ...], msgspec.Meta(min_length=1)] = ("",)
    ends_with_break: bool = True
    comments: tuple[Comment, ...] = ()
    #: The line that starts a document.
    docstart: str | None = None

    def __post_init__(self) -> None:
        if "tokens" not in self.names or len(set(self.names)) < len(self.names):
            raise ArgumentError(f"names needs 'tokens', and no name twice, but got {list(self.names)}.")

    @classmethod
    def of(
        cls, found: Sequence[Sentence], names: tuple[str, ...], sep: Literal["\t", " "], style: TextStyle
    ) -> Dialect:
        ends = Counter(each.end for each in found if each.end is not None)
        comments = dict.fromkeys(_sort_of(line) for each in found for line in each.comments)
        docstart = next((each.docstart for each in found if each.docstart), None)
        if docstart:
            # Its further fields may name the document.
            docstart = DOCSTART + re.sub(r"\S+", _placeholder, docstart.removeprefix(DOCSTART))
        breaks = tuple(line for line, _ in ends.most_common(_MOST_BREAKS)) or ("",)
        return cls(names, sep, style, breaks, found[-1].end is not None, tuple(comments), docstart)

    def write(self, rows: Pipeline, file: Path) -> None:
        block = columns_of(rows, [name for name in self.names if name != NUMBERS], file.name)
        lines: list[str] = []
        for number in range(len(rows)):
            lines += self._lines(number, {name: np.ravel(column[number]).tolist() for name, column in block.items()})
        write_lines(file, lines if self.ends_with_break else lines[:-1], self.style)

    def _lines(self, number: int, lists: dict[str, list[object]]) -> Iterator[str]:
        if self.docstart and number % _SENTENCES_PER_DOCUMENT == 0:
            yield from (self.docstart, self.breaks[0])
        cells = {name: list(map(self._cell, values)) for name, values in lists.items()}
        # An override may give the lists different lengths. The shortest decides.
        length = min(map(len, cells.values()))
        cells[NUMBERS] = [str(place + 1) for place in range(length)]
        if "head" in cells and all(map(str.isdecimal, cells["head"])):
            cells["head"] = list(map(str, _as_tree([int(head) for head in cells["head"][:length]])))
        comments = {"sent_id": f"# sent_id = {number + 1}", "text": f"# text = {' '.join(cells['tokens'])}"}
        yield from (comments.get(sort, "# note = none") for sort in self.comments)
        yield from map(self.sep.join, zip(*(cells[name] for name in self.names), strict=False))
        yield self.breaks[number % len(self.breaks)]

    def _cell(self, value: object) -> str:
        text = re.sub(f"[\r\n{self.sep}]", "_", str(value))
        return text if text or self.sep == "\t" else "_"


def _sort_of(comment: str) -> Comment:
    return "sent_id" if comment.startswith("# sent_id =") else "text" if comment.startswith("# text =") else "other"


def _placeholder(field: re.Match[str]) -> str:
    return field[0] if field[0] in ("O", "_", DOCSTART) else "-X-"


def _as_tree(heads: list[int]) -> list[int]:
    """Each token's head, counted from 1, with 0 for the root. A token that does not lead to the root is hung on it."""
    root = heads.index(0) + 1 if 0 in heads else 1
    heads = [0 if token == root else head for token, head in enumerate(heads, 1)]
    for start in range(1, len(heads) + 1):
        token, seen = start, {start}
        while token != root:
            if heads[token - 1] in seen or not 0 < heads[token - 1] <= len(heads):
                heads[token - 1] = root
            seen.add(token := heads[token - 1])
    return heads
