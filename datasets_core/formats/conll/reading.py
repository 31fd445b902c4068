"""The sentences of a CoNLL file, and whether some lines are such a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ...errors import DamagedFileError

DOCSTART = "-DOCSTART-"
#: The name of a first column that numbers the tokens. It is no column of the rows.
NUMBERS = "id"

_CONLL_U = (NUMBERS, "tokens", "lemmas", "tags", "xpos", "feats", "head", "deprel", "deps", "misc")
_SPAN_TAG = re.compile(r"O|[BIESLUM][-_].+")
# These may have as many words as a token's line has fields. Other comments are told by their width.
_METADATA = re.compile(r"# (id |[\w. ]+ = )")
# In CoNLL-U: a word that the next lines split into tokens, and a token that is only implied.
_NO_TOKEN = re.compile(r"\d+[-.]\d+")
_SENTENCES_TO_TELL_BY = 3


class Fields(NamedTuple):
    """How a token's line is split."""

    sep: Literal["\t", " "]
    width: int

    @classmethod
    def of(cls, lines: Sequence[str]) -> Fields:
        plain = [line for line in lines if not is_break(line) and not line.startswith(("#", DOCSTART))]
        found = cls("\t" if 2 * sum("\t" in line for line in plain) > len(plain) else " ", 1)
        widths = Counter(len(found.split(line)) for line in plain)
        return found._replace(width=max(widths, key=widths.__getitem__, default=1))

    def split(self, line: str) -> list[str]:
        # Not str.split(), since a token may be a no-break space.
        return line.rstrip(" ").split("\t") if self.sep == "\t" else re.split(" +", line.strip(" "))


@dataclass
class Sentence:
    #: Counted from 1. They take in its comments and the line that ends it.
    first_line: int
    last_line: int = 0
    tokens: list[list[str]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    #: The line that ends it, unless the file does.
    end: str | None = None
    #: The line that starts a document before it.
    docstart: str | None = None


def is_break(line: str) -> bool:
    return not line.strip(" \t")


def sentences(file: Path, lines: Iterable[str], fields: Fields) -> Iterator[Sentence]:
    """`lines` are without their ends."""
    sentence = Sentence(1)
    for number, line in enumerate(lines, 1):
        if is_break(line) or line.startswith(DOCSTART):
            if sentence.tokens:
                if is_break(line):
                    sentence.last_line, sentence.end = number, line
                yield sentence
                sentence = Sentence(0)
            sentence.first_line = number + 1
            sentence.docstart = sentence.docstart if is_break(line) else line
            continue
        cells = fields.split(line)
        if line.startswith("#") and not sentence.tokens and (len(cells) != fields.width or _METADATA.match(line)):
            sentence.comments.append(line)
        elif len(cells) != fields.width:
            raise DamagedFileError(
                f"Line {number} of {file} has {len(cells)} fields, and most have {fields.width}. "
                "Mend that line, if the file is not truncated."
            )
        elif fields.width != len(_CONLL_U) or not _NO_TOKEN.fullmatch(cells[0]):
            sentence.tokens.append(cells)
        sentence.last_line = number
    if sentence.tokens:
        yield sentence


def guess_names(found: Sequence[Sentence]) -> tuple[str, ...]:
    """The first column is the tokens and the last their tags, unless the first is plainly numbers or tags."""
    first, *others = zip(*(cells for sentence in found for cells in sentence.tokens), strict=True)
    numbers = tuple(str(number) for sentence in found for number in range(1, len(sentence.tokens) + 1))
    if len(others) == 1 and _are_span_tags(first) and not _are_span_tags(others[0]):
        return "tags", "tokens"
    start = (NUMBERS, "tokens") if others and first == numbers else ("tokens",)
    width = len(others) + 1
    if start[0] == NUMBERS and width == len(_CONLL_U):
        return _CONLL_U
    return (*start, *(f"column_{n}" for n in range(len(start), width - 1)), "tags")[:width]


def are_sentences(lines: Sequence[str]) -> bool:
    """Whether the first lines of a file are plainly CoNLL, and neither prose nor a table."""
    if lines and lines[0].startswith(DOCSTART):
        return True
    fields = Fields.of(lines)
    try:
        found = list(sentences(Path(), lines, fields))
    except DamagedFileError:
        return False
    columns = list(zip(*(cells for sentence in found for cells in sentence.tokens), strict=True))
    if len(found) < 2 or len(columns) < 2 or any(2 * sum(" " in x for x in each) > len(each) for each in columns):
        return False
    tags = columns[-1]
    are_few_words = 4 * len(set(tags)) < len(tags) and any(tag.isupper() or "_" in tag for tag in tags)
    return any(map(_are_span_tags, columns)) or (len(found) >= _SENTENCES_TO_TELL_BY and are_few_words)


def _are_span_tags(cells: Sequence[str]) -> bool:
    return all(map(_SPAN_TAG.fullmatch, set(cells)))
