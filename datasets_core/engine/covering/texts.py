"""The corner cases of text, found in the code points of many texts at once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...schema.blocks import Array
from .content import characters

#: Code cuts and pads text by words, which `str.split` or a regular expression finds.
WORD_UNITS = ("words", "runs of letters and digits")

_CHARACTERS = {"a line break": "\n", "a tab": "\t", "a comma": ",", "a quote": '"', "a backslash": "\\"}
_INITIALS = {"a digit": ("0", "9"), "a capital": ("A", "Z"), "a small letter": ("a", "z")}
_SPACES = np.array([ord(each) for each in " \t\n\r\x0b\x0c\xa0\u3000"])
#: Stands for every character beyond ASCII.
_BEYOND = 128
#: By character. Zero pads a text.
_IS_OF_A_NUMBER = np.isin(np.arange(_BEYOND + 1), list(b"\x000123456789.+-"))


class Texts:
    """Some texts or bytes, shape (texts,)."""

    def __init__(self, values: Array) -> None:
        self._values, self._codes = values, characters(values)
        self._is_ascii = self._codes.max(axis=1, initial=0) < _BEYOND if self._codes.max(initial=0) >= _BEYOND else None
        #: One byte for each character, shape (texts, width).
        self._narrow = np.zeros((len(values), max(self._codes.shape[1], 2)), np.uint8)
        own = self._narrow[:, : self._codes.shape[1]]
        if self._is_ascii is None:
            np.copyto(own, self._codes, "unsafe")
        else:
            np.minimum(self._codes, _BEYOND, out=own, casting="unsafe")
        # NumPy 1 has a function for the lengths, which makes a Python call for each text.
        ends = self._narrow.shape[1] - (self._narrow != 0)[:, ::-1].argmax(axis=1)
        self.lengths: Array = np.where(self._narrow[np.arange(len(values)), ends - 1], ends, 0)
        self.is_number: Array = _IS_OF_A_NUMBER[self._narrow[:, 0]] & (self.lengths > 0)
        self.is_number[self.is_number] = _IS_OF_A_NUMBER[self._narrow[self.is_number]].all(axis=1)

    def corners(self) -> Iterator[tuple[str, str | None, Array]]:
        """The sort and the value of each, and which texts have it. Not all texts may be empty."""
        codes, narrow = self._codes, self._narrow
        first, last = codes[:, 0].copy(), codes[np.arange(len(codes)), self.lengths - 1]
        starts_with_space, ends_with_space = np.isin(first, _SPACES), np.isin(last, _SPACES)
        is_blank = starts_with_space & ends_with_space
        is_blank[is_blank] = np.char.isspace(self._values[is_blank])
        yield "blank", None, is_blank
        yield "padded", None, (starts_with_space | ends_with_space) & ~is_blank
        for name, (low, high) in _INITIALS.items():
            yield "initial", name, (first >= ord(low)) & (first <= ord(high))
        if self._is_ascii is not None:
            yield "non_ascii", None, ~self._is_ascii
        for name, character in _CHARACTERS.items():
            if (is_it := narrow == ord(character)).any():
                yield "character", name, is_it.any(axis=1)
        yield "spelling", "text among numbers", ~self.is_number & (self.lengths > 0)
        has_zero = (first == ord("0")) & (narrow[:, 1] >= ord("0"))
        yield "spelling", "a number with a leading zero", self.is_number & has_zero

    def count(self, unit: str, rows: Array) -> Array:
        """How many of one of `WORD_UNITS` some of the texts have."""
        narrow = self._narrow[rows]
        if unit == "words":
            is_inside = narrow > ord(" ")
        else:
            # Setting the bit 32 turns a capital into a small letter.
            is_letter = ((narrow | 32) - np.uint8(ord("a")) < 26) | (narrow == _BEYOND)
            is_inside = is_letter | (narrow - np.uint8(ord("0")) < 10)
        counts: Array = is_inside[:, 0] + np.einsum("ij->i", is_inside[:, 1:] > is_inside[:, :-1], dtype=np.int32)
        return counts
