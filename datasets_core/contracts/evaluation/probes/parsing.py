"""Probes of single texts: what they parse as, and the pattern of their digits and punctuation."""

from __future__ import annotations

import ast
import ipaddress
import json
import re
import uuid
import warnings
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from ....formats.time_spelling import DATES, patterns_like
from .rows import Fact, Rows, unless
from .terms import Term

_SCREENED = 200
#: Numbers and codes often have a few odd ones among them, and code that reads them expects few.
_EXCEPTIONS = 0.05
_LONGEST_PARSED, _LONGEST_PATTERN, _LEAST_VALUES_OF_A_PATTERN = 100_000, 100, 20
_TIMES = [day + time for day in DATES for time in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")] + ["%H:%M:%S", "%H:%M"]
_DATE_LIKE = re.compile(r"\w{1,4}[-/.: ].{0,20}\d")
_FIRST_YEAR, _LAST_YEAR = 1800, 2100


def _date_in_digits(text: str) -> bool:
    return len(text) == 8 and _FIRST_YEAR <= datetime.strptime(text, "%Y%m%d").year <= _LAST_YEAR


def _literal(text: str) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return text[0] in "[({" and ast.literal_eval(text) is not None


def _date(format: str, text: str) -> bool:
    return bool(_DATE_LIKE.fullmatch(text) and patterns_like(text, [format]) and datetime.strptime(text, format))


#: Each is false, or raises, for a text that is something else.
_PARSERS: list[tuple[str, Callable[[str], object]]] = [
    ("a date in digits", _date_in_digits),
    ("a number", lambda text: float(text) is not None),
    ("JSON", lambda text: text[0] in "[{" and json.loads(text) is not None),
    ("a Python literal", _literal),
    ("an IP address", ipaddress.ip_address),
    ("a UUID", uuid.UUID),
    *((f"a time in the format {format}", partial(_date, format)) for format in _TIMES),
]


def parsing(real: Rows) -> Iterator[Fact]:
    for term in real.own("text", "number"):
        if term.is_column and (texts := _screened(real, term)):
            for words, parser in _PARSERS if term.sort == "text" else _PARSERS[:1]:
                parses = partial(_parses, parser)
                # The first few tell most parsers apart, and failing is slow.
                if any(map(parses, texts[:3])) and sum(map(parses, texts)) >= (1 - _EXCEPTIONS) * len(texts):
                    yield Fact(f"{term} parses as {words}", (term,), unless(parses), exceptions=_EXCEPTIONS)
                    break


def patterns(real: Rows) -> Iterator[Fact]:
    """Short texts that all have digits, letters and punctuation in one order, or at least their punctuation."""
    for term in real.own("text"):
        texts = _screened(real, term)
        if (
            not term.is_column
            or len(set(texts)) < _LEAST_VALUES_OF_A_PATTERN
            or max(map(len, texts)) > _LONGEST_PATTERN
        ):
            continue
        shape = _shape(texts[0])
        if "9" in shape and all(_shape(text) == shape for text in texts):
            sentence = f"{term} has the pattern {shape!r}, where 9 stands for digits and a for letters"
            yield Fact(sentence, (term,), unless(lambda text, shape=shape: _shape(text) == shape))
        # A mark that only ends a text is a matter of style.
        shared = set.intersection(*(set(re.findall(r"[^\w\s](?=.)", text)) for text in texts))
        marks = [each for each in texts[0][:-1] if each in shared]
        for candidate in (marks, list(dict.fromkeys(marks))):
            holds = partial(_holds_in_order, candidate)
            if candidate and all(map(holds, texts)):
                yield Fact(f"{term} holds the marks {' '.join(candidate)} in this order", (term,), unless(holds))
                break


def _screened(real: Rows, term: Term) -> list[str]:
    values, present = real[term]
    return list(map(_as_text, values[present][:_SCREENED]))


def _as_text(value: object) -> str:
    """A column of whole numbers that lacks some holds floats."""
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def _parses(parser: Callable[[str], object], value: object) -> bool:
    try:
        return len(text := _as_text(value)) <= _LONGEST_PARSED and bool(parser(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", text))


def _holds_in_order(marks: list[str], text: str) -> bool:
    rest = iter(text[:-1])
    return all(mark in rest for mark in marks)
