"""Stand-ins for a list of names. Each is made from its place in the list and the names' most common pattern."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from statistics import median_low
from typing import Literal, NamedTuple

import numpy as np

_DATE = r"\d{4}-\d\d-\d\d"
# Letters and digits that take turns, as in a hash.
_MIXED = r"(?:[^\W\d_]+\d+){2}[^\W_]*|\d+[^\W\d_]+\d[^\W_]*"
_TOKEN = re.compile(rf"{_DATE}|{_MIXED}|[^\W\d_]+|\d+|.", re.DOTALL)
# Four letters spell none of the names that Windows reserves, such as "aux".
_LEAST_LETTERS, _MOST_CHARACTERS = 4, 40
_FIRST_DATE, _DAYS_OF_A_CENTURY = np.datetime64("2000-01-01"), 36_524


class _Slot(NamedTuple):
    """A part of the pattern that differs from name to name."""

    sort: Literal["lower", "upper", "title", "digits", "date"]


def stand_ins(names: Sequence[str], least: int, keep: Collection[str] = ()) -> list[str]:
    """A different stand-in for each name, none of which is a real one. They are in alphabetical order.

    Args:
        names: The real names, all different.
        least: A word or a length stays only if this many of the names have it, and at least half of them.
            The length of hashes stays however few they are.
        keep: Words in lower case that stay however few have them.

    >>> stand_ins(["ann.lee@corp.org", "bo.ng@corp.org", "cyril.okoro@corp.org"], 3)
    ['aaaa.aaaa@corp.org', 'aaab.aaab@corp.org', 'aaac.aaac@corp.org']
    >>> stand_ins(["5111d6f6", "8f6aa173"], 10)
    ['aaaaaaaa', 'aaaaaaab']
    """
    tokenised = [_TOKEN.findall(name) for name in names]
    names_with = Counter(token for tokens in tokenised for token in set(tokens))
    many = max(least, len(names) / 2, 2)

    def part(token: str) -> str | _Slot:
        stays = names_with[token] >= many or token.lower() in keep or not token[0].isalnum()
        return token if stays else _slot_for(token)

    patterns = [tuple(map(part, tokens)) for tokens in tokenised]
    pattern, users = Counter(patterns).most_common(1)[0]
    if users < min(least, len(names) / 2) or not any(isinstance(each, _Slot) for each in pattern):
        pattern, users = (_Slot("lower"), *(each for word in keep for each in ("_", word))), 0
    alike = [tokens for tokens, own in zip(tokenised, patterns, strict=True) if own == pattern]
    places = [[tokens[place] for tokens in alike] for place in range(len(pattern))]
    widths = [
        median_low(map(len, tokens)) if users >= max(least, 2) or (users and _are_hashes(tokens)) else _LEAST_LETTERS
        for tokens in places
    ]
    # Skipping only the stand-ins that are real names would tell which those are, so all become longer.
    for extra in count():
        parts = [_texts_for(each, width, extra, len(names)) for each, width in zip(pattern, widths, strict=True)]
        made = list(map("".join, zip(*parts, strict=True)))
        if set(made).isdisjoint(names):
            break
    return made


def shared_words(names: Sequence[str]) -> list[str]:
    """The words that some stand-ins have kept of the real names."""
    first, *others = (_TOKEN.findall(name) for name in names)
    shared = set(first).intersection(*others) if others else set()
    return [token for token in dict.fromkeys(first) if token in shared and token[0].isalnum()]


def _are_hashes(tokens: Sequence[str]) -> bool:
    """Whether several tokens mix letters and digits and have one length, which is then the format's and nobody's."""
    return len(tokens) > 1 and len(set(map(len, tokens))) == 1 and all(re.fullmatch(_MIXED, each) for each in tokens)


def _slot_for(token: str) -> _Slot:
    if re.fullmatch(_DATE, token):
        return _Slot("date")
    if token.isdigit():
        return _Slot("digits")
    return _Slot("upper" if token.isupper() else "title" if token[0].isupper() else "lower")


def _texts_for(part: str | _Slot, width: int, extra: int, size: int) -> list[str]:
    """The text of one part of the pattern in each of `size` names. A slot counts up, and has `extra` spare places."""
    if isinstance(part, str):
        return [part] * size
    width = min(width, _MOST_CHARACTERS)
    if part.sort == "date":
        return [str(day) for day in _FIRST_DATE + extra * _DAYS_OF_A_CENTURY + np.arange(size)]
    if part.sort == "digits":
        # Without a leading zero, they are in the same order as numbers and as text.
        while 9 * 10 ** (width - 1) < size:
            width += 1
        return [str(10 ** (width + extra - 1) + number) for number in range(size)]
    width = max(width, _LEAST_LETTERS)
    while len(string.ascii_lowercase) ** width < size:
        width += 1
    in_case = {"lower": str.lower, "upper": str.upper, "title": str.title}[part.sort]
    return [in_case(_letters(number).rjust(width + extra, "a")) for number in range(size)]


def _letters(number: int) -> str:
    """The number in base 26, with "a" for 0."""
    rest, last = divmod(number, len(string.ascii_lowercase))
    return (_letters(rest) if rest else "") + string.ascii_lowercase[last]
