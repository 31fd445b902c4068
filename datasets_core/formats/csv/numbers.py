"""Numbers as text: decimal commas, thousands marks, a fixed count of decimals, and signs such as $ and %."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal, get_args

import msgspec
import numpy as np
from msgspec.structs import replace

from ...host.lazy_arrow import pc
from ...schema.blocks import Array

Decimal = Literal[".", ","]
Thousands = Literal["", ",", ".", " ", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}", "'"]

THOUSANDS_MARKS: tuple[Thousands, ...] = get_args(Thousands)

_MOST_DECIMALS = 30
_MINUS = "-\N{MINUS SIGN}("
_SIGNS = _MINUS + ")$€£¥% \N{NO-BREAK SPACE}"

_Signs = Annotated[str, msgspec.Meta(pattern=f"^[{re.escape(_SIGNS)}]*$")]


class Numbers(msgspec.Struct, frozen=True, tag="numbers", omit_defaults=True, forbid_unknown_fields=True):
    """How a column spells numbers. `places` is None where each has as many decimals as it needs."""

    decimal: Decimal = "."
    thousands: Thousands = ""
    places: Annotated[int, msgspec.Meta(ge=0, le=_MOST_DECIMALS)] | None = None
    #: Whether twelve is 12.0, as pandas writes it, and not 12, as R and spreadsheets do.
    point_zero: bool = False
    #: What stands before and after the digits, such as "$" or "%".
    positive: tuple[_Signs, _Signs] = ("", "")
    #: The same below zero, such as "($" and ")".
    negative: tuple[_Signs, _Signs] = ("-", "")

    def parse(self, texts: Any, integers: str = "int64") -> Any:
        """Arrow texts as Arrow numbers. Raises ValueError if whole numbers do not fit the type `integers`."""
        if (self.positive, self.negative) != (("", ""), ("-", "")):
            signs, minus = re.escape(_SIGNS), re.escape(_MINUS)
            is_negative = pc.match_substring_regex(texts, f"^[{signs}]*[{minus}]|[{minus}][{signs}]*$")
            texts = pc.binary_join_element_wise(pc.if_else(is_negative, "-", ""), pc.utf8_trim(texts, _SIGNS + "+"), "")
        if self.thousands:
            texts = pc.replace_substring(texts, self.thousands, "")
        if self.places == 0:
            return pc.ascii_ltrim(texts, "+").cast(integers)
        return (texts if self.decimal == "." else pc.replace_substring(texts, ",", ".")).cast("float64")

    def spell(self, values: Array) -> list[str]:
        marks = str.maketrans({",": self.thousands, ".": self.decimal})
        # As a float64, the float32 0.1 would be spelt 0.10000000149011612.
        numbers = values.astype(str).astype(np.float64) if values.dtype in ("float16", "float32") else values
        return [self._signed(self._with_point(number).translate(marks)) for number in numbers.tolist()]

    def _signed(self, text: str) -> str:
        before, after = self.negative if text.startswith("-") else self.positive
        return before + text.removeprefix("-") + after

    def _with_point(self, number: float) -> str:
        if not math.isfinite(number):
            return str(number)
        if self.places == 0:
            return f"{round(number):,}"
        if self.places is not None:
            return f"{number:,.{self.places}f}"
        text = f"{float(number):,}"
        return text if self.point_zero else text.removesuffix(".0")


def find_numbers(texts: Sequence[str], decimal: Decimal, thousands: Sequence[Thousands]) -> Numbers | None:
    """The spelling by which all of `texts` are numbers, if there is one. 007 is no number: it is a code."""
    return _find_bare(texts, decimal, thousands) or _find_signed(texts, decimal, thousands)


def may_be_numbers(texts: Sequence[str]) -> bool:
    """False if `find_numbers` would find none, whatever further texts there are."""
    bare = [text.strip(_SIGNS) for text in texts]
    return any(_find_bare(bare, decimal, THOUSANDS_MARKS) for decimal in get_args(Decimal))


def _find_signed(texts: Sequence[str], decimal: Decimal, thousands: Sequence[Thousands]) -> Numbers | None:
    found = set(map(_around, texts))
    negative = [each for each in found if _is_negative(each)]
    positive = [each for each in found if not _is_negative(each)]
    # Without one positive number beside them, (1) and (2) are footnotes.
    if len(positive) != 1 or len(negative) > 1:
        return None
    bare = _find_bare([text.strip(_SIGNS) for text in texts], decimal, thousands)
    before, after = positive[0]
    return bare and replace(bare, positive=positive[0], negative=negative[0] if negative else ("-" + before, after))


def _around(text: str) -> tuple[str, str]:
    return text[: len(text) - len(text.lstrip(_SIGNS))], text[len(text.rstrip(_SIGNS)) :]


def _is_negative(around: tuple[str, str]) -> bool:
    return any(sign in _MINUS for sign in "".join(around))


def _find_bare(texts: Sequence[str], decimal: Decimal, thousands: Sequence[Thousands]) -> Numbers | None:
    for mark in thousands:
        if mark != decimal and all(map(_pattern(decimal, mark).fullmatch, texts)):
            return _measured(texts, decimal, mark)
    return None


def is_number(text: str) -> bool:
    """Whether a cell is a number, or a code of digits, in any usual spelling."""
    digits = text.strip(_SIGNS)
    return digits.isdecimal() or bool(_any_usual_pattern().fullmatch(digits))


@cache
def _any_usual_pattern() -> re.Pattern[str]:
    patterns = [_pattern(*marks) for marks in (".,", ",.", ". ", ", ")]
    return re.compile("|".join(each.pattern for each in patterns), patterns[0].flags)


@cache
def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:{re.escape(thousands)}\d{{3}})+|" if thousands else ""
    point = re.escape(decimal)
    digits = rf"(?:{grouped}[1-9]\d*|0)(?:{point}\d*)?|{point}\d+"
    return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?\d{{1,3}})?|inf|infinity)", re.ASCII | re.IGNORECASE)


def _measured(texts: Sequence[str], decimal: Decimal, thousands: Thousands) -> Numbers:
    joined = "".join(texts).lower()
    if not any(mark in joined for mark in (decimal, "e", "inf")):
        return Numbers(decimal, thousands, 0)
    plain = [text for text in texts if not set(text) & set("eEnN")] if "e" in joined or "n" in joined else texts
    places = {len(text.partition(decimal)[2]) for text in plain}
    if len(places) == 1 and "e" not in joined and 0 < max(places) <= _MOST_DECIMALS:
        return Numbers(decimal, thousands, max(places))
    return Numbers(decimal, thousands, None, point_zero=0 not in places)
