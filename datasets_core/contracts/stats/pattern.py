"""The pattern of codes such as `AB-004217`: what may stand at each position."""

from __future__ import annotations

import math
import re
import string
from collections import Counter

import numpy as np
from msgspec import Struct

from ...randomness import hashing
from ...schema.blocks import Array

#: What each sign of a template stands for. A position gets the first that covers all that was seen there.
_ALPHABETS = {
    "#": string.digits,
    "^": string.ascii_uppercase,
    "?": string.ascii_lowercase,
    "%": string.digits + "abcdef",
    "&": string.digits + "ABCDEF",
    "!": string.digits + string.ascii_uppercase,
    "~": string.digits + string.ascii_lowercase,
    "*": string.digits + string.ascii_letters,
    # Never the first that covers. Only a number's first digit, and a UUID's variant, get these.
    "№": string.digits[1:],
    "§": "89ab",
}
_UUID = re.compile(r"[\da-f]{8}-[\da-f]{4}-([1-8])[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}")
# Sixty numbers that may start with a zero all fail to once in 500 times.
_VALUES_WITHOUT_A_LEADING_ZERO = 60
#: A prefix as short as "AB" or "CUST" names the sort of key, and says nothing of any row.
PREFIX = re.compile(r"[A-Za-z]{1,4}(?![A-Za-z])")
_MOST_NUMBERS = 2**60
LONGEST = 256


class Pattern(Struct, frozen=True, array_like=True):
    """In the template, the signs of `_ALPHABETS` are drawn, and all else stands as it is."""

    template: str

    def __post_init__(self) -> None:
        if not set(self.template) & set(_ALPHABETS) or len(self.template) > LONGEST + 1:
            raise ValueError(f"a pattern needs one of {' '.join(_ALPHABETS)}, and at most {LONGEST} characters")

    @classmethod
    def fit(cls, texts: Array | list[str], keeps_text: bool, min_rows: int) -> Pattern:
        """Of the texts that have the most common length. Punctuation, leading zeros and a short prefix always stay."""
        length = Counter(map(len, texts)).most_common(1)[0][0] if len(texts) else 0
        alike = [text[:LONGEST] for text in texts if len(text) == length]
        prefix = PREFIX.match(alike[0]) if alike else None
        kept = prefix.end() if prefix and all(text.startswith(prefix[0]) for text in alike) else 0
        template = ""
        for position, characters in enumerate(map(set, zip(*alike, strict=True))):
            first = min(characters)
            harmless = position < kept or first == "0" or not first.isalnum()
            shared = len(characters) == 1 and len(alike) >= max(min_rows, 2) and first not in _ALPHABETS
            if shared and (keeps_text or harmless):
                template += first
            else:
                template += next((sign for sign, each in _ALPHABETS.items() if characters <= set(each)), "?")
        versions = {match and match[1] for match in map(_UUID.fullmatch, alike)}
        if len(versions) == 1 and (version := versions.pop()):
            return cls(f"%%%%%%%%-%%%%-{version}%%%-§%%%-%%%%%%%%%%%%")
        if set(template) == {"#"} and len(alike) >= _VALUES_WITHOUT_A_LEADING_ZERO and min(alike)[0] != "0":
            template = "№" + template[1:]
        return cls(template if set(template) & set(_ALPHABETS) else template + "#")

    @property
    def capacity(self) -> int:
        """How many numbers have a spelling of the template's own length."""
        return math.prod(len(_ALPHABETS[self.template[position]]) for position in self._counting())

    @property
    def words(self) -> list[object]:
        """The text that the template holds word for word."""
        return list(re.findall(r"[^\W_]*[^\W_0][^\W_]*", self.template))

    def resembles(self, text: str) -> bool:
        """Whether a text has the length and the punctuation, and digits wherever the template has only those."""
        return len(text) == len(self.template) and all(map(_may_stand_at, self.template, text))

    def width(self, count: int) -> int:
        """The length of the longest spelling of the numbers below `count`."""
        rounds = (count - 1) // self.capacity
        return len(self.template) + (len(str(rounds)) if rounds > 0 else 0)

    def spell(self, numbers: Array) -> Array:
        """A different text for each different number. Beyond the capacity, digits are put in front of the count."""
        characters = np.tile(np.array(list(self.template)), (len(numbers), 1))
        counting, left = self._counting(), numbers.astype(np.int64)
        for position in reversed(range(len(self.template))):
            if alphabet := _ALPHABETS.get(self.template[position]):
                if position in counting:
                    left, places = np.divmod(left, len(alphabet))
                else:
                    places = (hashing.mix(numbers, position) % np.uint64(len(alphabet))).astype(np.intp)
                characters[:, position] = np.array(list(alphabet))[places]
        texts: Array = characters.view(f"U{len(self.template)}")[:, 0].astype(object)
        # Before the last run of digits, so that AB-999 is followed by AB-1000.
        digits = re.search(r"#+(?!.*#)", self.template)
        cut = digits.start() if digits else len(self.template)
        for row in np.flatnonzero(left):
            texts[row] = f"{texts[row][:cut]}{left[row]}{texts[row][cut:]}"
        return texts

    def _counting(self) -> list[int]:
        """The last positions that are drawn, as many as a 64-bit number can fill."""
        positions, capacity = [], 1
        for position in reversed(range(len(self.template))):
            if alphabet := _ALPHABETS.get(self.template[position]):
                capacity *= len(alphabet)
                if capacity > _MOST_NUMBERS:
                    break
                positions.append(position)
        return positions


def _may_stand_at(sign: str, character: str) -> bool:
    if sign in "#№":
        return character.isdigit()
    # "?" is also what a position gets whose characters fit no alphabet.
    return sign == "?" or (character.isalnum() if sign in _ALPHABETS or sign.isalnum() else character == sign)


def look_like_codes(texts: Array) -> bool:
    """Whether nearly all texts hold a digit and are at most two words."""
    some = texts[:500]
    fitting = sum(any(map(str.isdigit, text)) and text.count(" ") <= 1 and len(text) <= LONGEST for text in some)
    return bool(len(some)) and fitting >= 0.9 * len(some)
