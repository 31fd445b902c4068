"""Choosing the punctuation at which texts fall into two pieces."""

from __future__ import annotations

from dataclasses import replace

from ...base.personal_text import are_titles
from ..time_formats import detect_format
from .delimiters import cut
from .examples import NEARLY_ALL, Examples, has_a_digit, signature, uniformity
from .slots import LETTERS, NUMBER

# From the loosest bond to the tightest. "" is where a number meets a word.
_MARKS = (
    *("\n", "\t", "://", " | ", "|", "; ", ";", ", ", ": ", " - ", ". ", " (", " [", "?", "&", "=", " "),
    *("@", "/", "\\", ",", ":", "_", "#", "+", "*", "~", "-", ".", ""),
)
# Letters and digits that take turns more often than this, in texts of one length, are a code and no row of slots.
_RUNS_OF_SLOTS = 3
# A phrase is cut at a space if this share of the texts starts, or ends, with the same sort of number.
_SHARE_WITH_A_NUMBER = 0.8
_TEXTS_TRIED, _DATES_TRIED = 200, 30


def choose_cut(examples: Examples) -> tuple[str, bool] | None:
    """A mark that nearly all texts have, and whether to cut at its last occurrence."""
    some = replace(examples, texts=examples.texts[:: len(examples) // _TEXTS_TRIED + 1])
    cuts = [(mark, from_end) for mark in _MARKS if (from_end := _direction(mark, some)) is not None]
    # A date has marks of its own, so a cut that sets one free comes first.
    return next((each for each in cuts if _frees_a_date(*each, some)), cuts[0] if cuts else None)


def _direction(mark: str, examples: Examples) -> bool | None:
    """Whether to cut from the end, which is where the more regular piece lies. None if the mark is no structure."""
    firsts = [sides[0] for text in examples.texts if (sides := cut(text, mark, False))]
    if len(firsts) < NEARLY_ALL * len(examples):
        return None
    if not mark:
        return False if _are_numbers_and_words(examples) else None
    lasts = [text.rpartition(mark)[2] for text in examples.texts if mark in text]
    if mark == " ":
        return _direction_at_a_space(firsts, lasts, examples)
    is_a_sign = mark == "-" and not all(firsts)
    if is_a_sign or (mark in ".," and all(_is_within_a_number(mark, text) for text in examples.texts)):
        return None
    return uniformity(lasts) > uniformity(firsts) + 1 - NEARLY_ALL


def _direction_at_a_space(firsts: list[str], lasts: list[str], examples: Examples) -> bool | None:
    """Between words a space is no structure, unless it follows a title."""
    if are_titles(firsts):
        return False
    start, end = (uniformity(each) * sum(map(has_a_digit, each)) / len(each) for each in (firsts, lasts))
    are_codes = examples.digit_share >= NEARLY_ALL and (examples.are_short or uniformity(examples.texts) >= NEARLY_ALL)
    return end > start if are_codes or max(start, end) >= _SHARE_WITH_A_NUMBER else None


def _are_numbers_and_words(examples: Examples) -> bool:
    """As `C85` and `1920x1080` are, and a hash is not."""
    shapes = [signature(NUMBER.sub("9", text)) for text in examples.texts]
    is_a_code = len(set(map(len, examples.texts))) == 1 and max(map(len, shapes)) > _RUNS_OF_SLOTS
    return not is_a_code and uniformity(shapes) >= NEARLY_ALL and examples.digit_share >= NEARLY_ALL


def _is_within_a_number(mark: str, text: str) -> bool:
    """As the point is in `12.5kg` and `1.5-2.5`, but not in `10.0.0.1`."""
    has_more_than_numbers = bool(LETTERS.search(text)) or "-" in text or not text[-1:].isdigit()
    return mark not in NUMBER.sub("", text) and has_more_than_numbers


def _frees_a_date(mark: str, from_end: bool, examples: Examples) -> bool:
    sides = [each for text in examples.texts[:_DATES_TRIED] if (each := cut(text, mark, from_end))]
    return any(detect_format(texts, by_chance_too=False) for texts in zip(*sides, strict=True))
