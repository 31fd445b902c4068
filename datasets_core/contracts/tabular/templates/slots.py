"""The leaves of a template: literals, numbers, dates, codes and words."""

from __future__ import annotations

import math
import re
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ....randomness import hashing
from ....randomness.letters import letters
from ....schema.blocks import Array
from ...stats.knots import Knots
from ...stats.pattern import Pattern
from ..time_formats import FORMATS, format_times, parse_time
from .node import ENOUGH_SERIALS, Count, Length, Node, Parsed, Part, Source, as_objects

#: With at most 15 digits before the point, which a float64 holds exactly.
NUMBER = re.compile(r"-?(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{1,24}(?:e[-+][0-9]{2})?|e-[0-9]{2})?")
LETTERS = re.compile(r"[^\W\d_]+")
Case = Literal["lower", "upper", "title"]

# Five letters tell 11 million rows apart.
_SERIAL_LETTERS = 5
_LETTERS_PER_WORD = 6
_LATIN_WORD = re.compile(r"[A-Za-z]+")
# In seconds since 1970: the years 2000 to 2019.
_SOME_YEARS = (946_684_800, 1_577_836_800)


class Fixed(Node, tag="fixed"):
    text: str
    #: Whether the text stands in for one that may not be stored. Any text then fits.
    stand_in: bool = False

    def read(self, text: str, found: Parsed) -> bool:
        return bool(text) if self.stand_in else text == self.text

    def write(self, source: Source) -> Array:
        return np.full(len(source), self.text, object)

    @property
    def longest(self) -> int:
        return len(self.text)

    @property
    def outline(self) -> str:
        return "<word>" if self.stand_in else self.text

    @property
    def has_stand_ins(self) -> bool:
        return self.stand_in

    def own_literals(self) -> list[object]:
        return [self.text] if not self.stand_in and any(map(str.isalnum, self.text)) else []


class Numeral(Node, tag="number"):
    #: Round limits such as 255, which the twin keeps so that whatever reads the real numbers reads its own.
    limits: tuple[float, float]
    #: The fewest and the most decimal places. None is as many as a float needs.
    decimals: tuple[Annotated[int, Meta(ge=0, le=24)], Annotated[int, Meta(ge=0, le=24)]] | None = (0, 0)
    #: Leading zeros fill the whole part up to this many digits.
    padding: Annotated[int, Meta(ge=0, le=15)] = 0
    thousands: bool = False
    part: str = ""
    #: The distribution, where there is no part.
    knots: Knots | None = None
    #: For texts that must differ: the number is moved within a run of `radix` steps of this size.
    radix: Annotated[int, Meta(ge=1, le=ENOUGH_SERIALS)] = 1
    step: Annotated[float, Meta(gt=0)] = 1.0

    def __post_init__(self) -> None:
        if not -1e100 < self.limits[0] <= self.limits[1] < 1e100 or not (self.part or self.knots):
            raise ValueError("a number needs its limits in order, and a part or a distribution")

    def read(self, text: str, found: Parsed) -> bool:
        if not NUMBER.fullmatch(text) or ("," in text and not self.thousands):
            return False
        whole, point, _ = text.lstrip("-").partition(".")
        if len(whole) < self.padding or (point and self.decimals == (0, 0)):
            return False
        found[self.part] = float(text.replace(",", ""))
        return True

    def write(self, source: Source) -> Array:
        drawn = self.knots.histogram.quantile(source.units(1)[:, 0]) if self.knots else source.part(self.part)
        values = np.nan_to_num(drawn).clip(*self.limits)
        if source.serials and self.radix > 1 and source.serials.may_round(self.part):
            steps = np.rint(values / self.step)
            values = (steps - steps % self.radix + source.serials.digits(source.rows, self.radix)) * self.step
            run = self.radix * self.step
            values += run * (values < self.limits[0]) - run * (values > self.limits[1])
        return as_objects([self._format(value + 0.0) for value in values.tolist()])

    def _format(self, value: float) -> str:
        if self.decimals is None:
            return repr(value)
        fewest, most = self.decimals
        whole, _, fraction = f"{abs(value):{',' if self.thousands else ''}.{most}f}".partition(".")
        fraction = fraction.rstrip("0").ljust(fewest, "0")
        sign = "-" if round(value, most) < 0 else ""
        return sign + whole.zfill(self.padding) + (f".{fraction}" if fraction else "")

    @property
    def longest(self) -> int:
        if self.decimals is None:
            return len("-1.2345678901234567e-100")
        most = self.decimals[1]
        whole_digits = max(len(self._format(each).partition(".")[0]) for each in self.limits)
        return whole_digits + (len("-.") + most if most else 0)

    @property
    def outline(self) -> str:
        return "<number>"

    def capacity(self, with_numbers: bool = False) -> int:
        return self.radix if with_numbers else 1

    def own_parts(self) -> list[Part]:
        return [Part(self.part, "number")] if self.part else []

    def own_literals(self) -> list[object]:
        return list(self.knots.frequent) if self.knots else []


class Date(Node, tag="date"):
    spelling: str
    part: str = ""

    def __post_init__(self) -> None:
        if self.spelling not in FORMATS:
            raise ValueError(f"a time cannot be spelt {self.spelling!r}")

    def read(self, text: str, found: Parsed) -> bool:
        found[self.part] = text
        return not math.isnan(parse_time(text, self.spelling))

    def write(self, source: Source) -> Array:
        if self.part:
            return source.part(self.part)
        seconds = np.interp(source.units(1)[:, 0], (0, 1), _SOME_YEARS).astype(np.int64)
        return format_times(seconds * 10**6, self.spelling)

    @property
    def longest(self) -> int:
        return len(format_times(np.zeros(1, np.int64), self.spelling)[0])

    @property
    def outline(self) -> str:
        return f"<{self.spelling}>"

    def own_parts(self) -> list[Part]:
        return [Part(self.part, "time", self.longest)] if self.part else []


class Code(Node, tag="code"):
    """Characters that mean nothing, such as a hash or the last digits of a phone number."""

    pattern: Pattern

    def read(self, text: str, found: Parsed) -> bool:
        return self.pattern.resembles(text)

    def write(self, source: Source) -> Array:
        if source.serials:
            return self.pattern.spell(source.serials.digits(source.rows, self.capacity()))
        return self.pattern.spell(hashing.mix(source.indices[source.rows], source.key) % np.uint64(self.capacity()))

    @property
    def longest(self) -> int:
        return len(self.pattern.template)

    @property
    def outline(self) -> str:
        return f"<code of {self.longest}>"

    def capacity(self, with_numbers: bool = False) -> int:
        return self.pattern.capacity

    def own_literals(self) -> list[object]:
        return self.pattern.words


class Vocabulary(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Values and how often each occurs. The first `real` are the data's own, and the others are stand-ins."""

    values: Annotated[list[str], Meta(min_length=1, max_length=1000)]
    counts: list[Count]
    real: Length = 0
    #: Whether even common values have stand-ins.
    withheld: bool = False

    def __post_init__(self) -> None:
        if len(self.values) != len(self.counts):
            raise ValueError("a vocabulary needs a count for each value")

    @property
    def longest(self) -> int:
        return max(map(len, self.values))


class Words(Node, tag="words"):
    """Any text. It comes from a part, or else from a vocabulary, or else it is random letters."""

    #: The most characters of a part, or the usual number of random letters.
    length: Annotated[int, Meta(ge=1, le=2**20)]
    case: Case = "lower"
    #: The share of the real values that had a space.
    spaces: Literal["none", "some", "most"] = "some"
    #: Shorter words are filled up, since a domain of one letter, say, is none.
    shortest: Annotated[int, Meta(ge=1, le=3)] = 1
    part: str = ""
    role: Literal["text", "category"] = "text"
    personal: bool = False
    vocabulary: Vocabulary | None = None

    def read(self, text: str, found: Parsed) -> bool:
        found[self.part] = text
        return bool(text)

    def write(self, source: Source) -> Array:
        if self.vocabulary:
            return as_objects(self.vocabulary.values).take(source.choose(self.vocabulary.counts))
        texts = as_objects(list(map(self._tidy, source.part(self.part)))) if self.part else self._random(source)
        if source.serials and self.capacity() > 1:
            alike = np.flatnonzero(source.serials.capacity[source.rows] < ENOUGH_SERIALS)
            words = self._serial_word.spell(source.serials.digits(source.rows[alike], self.capacity()))
            texts[alike] = list(map(_with_word, texts[alike], words))
        return texts

    @property
    def _serial_word(self) -> Pattern:
        return Pattern("?" * min(self.length, _SERIAL_LETTERS))

    def _tidy(self, text: str) -> str:
        """Free text is drawn word by word, with no eye on the whole."""
        if self.role == "category":
            return text
        if any(text.count(opening) != text.count(closing) for opening, closing in ("()", "[]")):
            text = re.sub(r"[()\[\]]", "", text)
        return (text.replace(" ", "") if self.spaces == "none" else text).ljust(self.shortest, "x")

    def _random(self, source: Source) -> Array:
        count = max(self.length // (_LETTERS_PER_WORD + 1), 2) if self.spaces == "most" else 1
        lengths = np.full((len(source), count), min(self.length, _LETTERS_PER_WORD) if count > 1 else self.length)
        rows = letters(source.key, source.indices[source.rows], lengths).tolist()
        return as_objects([in_case(" ".join(words), self.case) for words in rows])

    @property
    def longest(self) -> int:
        # Room for a serial word, and for a category's stand-ins.
        return self.vocabulary.longest if self.vocabulary else self.length + 3 * _LETTERS_PER_WORD

    @property
    def outline(self) -> str:
        return "<text>"

    def capacity(self, with_numbers: bool = False) -> int:
        return 1 if self.vocabulary or self.role == "category" else self._serial_word.capacity

    @property
    def has_stand_ins(self) -> bool:
        return bool(self.vocabulary and self.vocabulary.withheld)

    def own_parts(self) -> list[Part]:
        return [Part(self.part, self.role, self.length, self.personal)] if self.part else []

    def own_literals(self) -> list[object]:
        return list(self.vocabulary.values[: self.vocabulary.real]) if self.vocabulary else []


def case_of(text: str) -> Case:
    return "upper" if text.isupper() else "title" if text[:1].isupper() else "lower"


def in_case(text: str, case: Case) -> str:
    return text.upper() if case == "upper" else text.title() if case == "title" else text


def _with_word(text: str, word: str) -> str:
    """The text with `word` in place of its longest Latin one, which is the likeliest to be rare, or at its end."""
    old = max(_LATIN_WORD.finditer(text), key=lambda match: len(match[0]), default=None)
    return text[: old.start()] + in_case(word, case_of(old[0])) + text[old.end() :] if old else text + word
