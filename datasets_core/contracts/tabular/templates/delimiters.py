"""Taking texts apart at their punctuation. Nothing here evaluates a text, or runs a pattern that a contract holds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from msgspec import Struct

from .slots import LETTERS, NUMBER

BRACKETS = {"[": "]", "{": "}", "(": ")"}
QUOTES = ("'", '"')
# A quoted string, or one character that opens, closes or separates.
_TOKEN = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|["'()\[\]{},:]""", re.DOTALL)


class Delimiters(Struct, frozen=True, array_like=True):
    """What stands before, between and after the items of a list."""

    opening: str
    separator: str
    closing: str
    #: Whether items are JSON or Python values, so that a separator in brackets or quotes is none, and spaces are free.
    nested: bool = False

    def __post_init__(self) -> None:
        if not self.separator:
            raise ValueError("a list needs a separator")

    def split(self, text: str) -> list[str] | None:
        """None if the text is no such list."""
        if not self.nested:
            return text.split(self.separator)
        inner = between(text, self.opening.strip(), self.closing.strip())
        return None if inner is None else split_outside_brackets(inner, self.separator.strip())

    def join(self, items: Iterable[str]) -> str:
        return self.opening + self.separator.join(items) + self.closing


def between(text: str, before: str, after: str) -> str | None:
    """The text without its two ends, or None if it has others."""
    fits = text.startswith(before) and text.endswith(after) and len(text) >= len(before) + len(after)
    return text[len(before) : len(text) - len(after)] if fits else None


def split_outside_brackets(text: str, separator: str) -> list[str] | None:
    """The items without the spaces around them. None if brackets or quotes do not balance.

    >>> split_outside_brackets('1, [2, 3], "4, 5"', ",")
    ['1', '[2, 3]', '"4, 5"']
    """
    items, start = [], 0
    awaited: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in BRACKETS:
            awaited.append(BRACKETS[token])
        elif token in QUOTES or (token in BRACKETS.values() and (not awaited or awaited.pop() != token)):
            return None
        elif token == separator and not awaited:
            items.append(text[start : match.start()].strip())
            start = match.end()
    if awaited:
        return None
    return [*items, text[start:].strip()] if text.strip() else []


def cut(text: str, mark: str, from_end: bool) -> tuple[str, str] | None:
    """What stands before and after the first or the last mark. With no mark, the cut is after a number or a word."""
    if not mark:
        first = NUMBER.match(text) or LETTERS.match(text)
        return (first[0], text[first.end() :]) if first and first.end() < len(text) else None
    before, found, after = text.rpartition(mark) if from_end else text.partition(mark)
    return (before, after) if found else None


def unquote(text: str) -> str | None:
    """The value of a string as JSON or Python writes it. None if it is none."""
    if text[:1] not in QUOTES or len(text) < 2 or not _TOKEN.fullmatch(text):
        return None
    if "\\" not in text:
        return text[1:-1]
    try:
        return str(json.loads(text))
    except ValueError:
        return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], text[1:-1])
