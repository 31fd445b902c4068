"""`Examples`: the texts that one node of a template is learnt from, and what the privacy rules let it store of them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Literal

import numpy as np

from ....randomness import hashing
from ....randomness.letters import letters
from ....schema.blocks import Array
from ...base.personal_text import are_titles
from .slots import LETTERS, NUMBER, case_of, in_case

#: "keys" spreads numbers evenly, to tell rows apart. "stand-ins" also has no parts and no vocabularies.
Purpose = Literal["column", "keys", "stand-ins"]

#: What this share of the texts has is their rule. The others are an option of their own, or are left out.
NEARLY_ALL = 0.9
#: Texts with more words than this on average are phrases.
WORDS_OF_A_CODE = 2.5
# Each part is a column of the joint model, and costs as much. Slots beyond this many draw their own values.
_MOST_PARTS = 40
# Thai, Lao, Japanese kana and Chinese characters.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]")
_DIGITS, _PHRASE = re.compile(r"\d+"), re.compile(r"a(?: a)+")


@dataclass
class Context:
    """What all nodes of one template share while it is learnt."""

    min_rows: int
    #: Whether the text policy keeps a slot with these texts, given whether it is a piece of a personal value.
    keeps: Callable[[Sequence[str], bool], bool]
    #: For each row: its entity, and a number for its whole text.
    entities: Array
    wholes: Array
    #: Whether the whole texts are a category's, and too private to be stored however many rows have one.
    withheld: bool
    purpose: Purpose
    parts: list[str] = field(default_factory=list)
    _stand_ins: dict[str, str] = field(default_factory=dict)

    @property
    def parts_left(self) -> int:
        return _MOST_PARTS - len(self.parts)

    def stand_in(self, text: str, like: str) -> str:
        """A made-up word for `text`, shaped as `like` is. It depends only on how many were made before it."""
        if text not in self._stand_ins:
            taken = set(self._stand_ins.values())
            candidates = (_made_up(like, hashing.key(len(taken), attempt), attempt // 20) for attempt in count())
            self._stand_ins[text] = next(each for each in candidates if each not in taken)
        return self._stand_ins[text]


@dataclass(frozen=True)
class Examples:
    context: Context
    texts: list[str]
    #: The row that each text is a piece of.
    rows: Array
    #: Whether slots here may be parts of the joint model.
    modelled: bool
    #: Whether they are pieces of names, phone numbers or the like.
    personal: bool = False
    depth: int = 0

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def distinct(self) -> list[str]:
        """The most common first."""
        return [text for text, _ in Counter(self.texts).most_common()]

    @property
    def is_common(self) -> bool:
        """Whether enough entities have these texts for their punctuation to be stored."""
        return len(np.unique(self.context.entities[self.rows])) >= self.context.min_rows

    @cached_property
    def holders(self) -> Array:
        """What thresholds count for words and numbers. A piece of one frequent phone number is still that number."""
        entities, wholes = self.context.entities[self.rows], self.context.wholes[self.rows]
        is_guarded = self.personal or self.context.withheld
        return wholes if is_guarded and len(np.unique(wholes)) < len(np.unique(entities)) else entities

    @property
    def is_shared(self) -> bool:
        """Whether a word or a number that all these texts have may be stored."""
        return self.is_common and len(np.unique(self.holders)) >= self.context.min_rows

    @property
    def are_private_words(self) -> bool:
        return self.personal and not are_titles(self.texts)

    @property
    def keeps_text(self) -> bool:
        return self.context.keeps(self.distinct, self.are_private_words)

    @cached_property
    def mean_words(self) -> float:
        """A script without spaces has about a word for every two characters."""
        return sum(len(text.split()) + len(_UNSPACED.findall(text)) / 2 for text in self.texts) / len(self)

    @property
    def are_short(self) -> bool:
        """As opposed to phrases. A phone number is short, whatever its spaces."""
        return self.mean_words <= WORDS_OF_A_CODE or self.share(LETTERS.search) < 1 - NEARLY_ALL

    @cached_property
    def digit_share(self) -> float:
        return self.share(has_a_digit)

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self.texts) / len(self)

    def take(self, positions: Sequence[int]) -> Examples:
        texts = [self.texts[each] for each in positions]
        return replace(self, texts=texts, rows=self.rows[list(positions)], depth=self.depth + 1)

    def grouped(self, key: Callable[[str], Hashable]) -> dict[Hashable, Examples]:
        """The largest group first."""
        groups = defaultdict(list)
        for position, text in enumerate(self.texts):
            groups[key(text)].append(position)
        return {name: self.take(own) for name, own in sorted(groups.items(), key=lambda each: -len(each[1]))}

    def pieces(self, texts: Iterable[str]) -> Examples:
        """One piece of each text."""
        return replace(self, texts=list(texts), depth=self.depth + 1)

    def items(self, lists: Sequence[Sequence[str]]) -> Examples:
        """Any number of pieces of each text. A part has one value in a row, so these can be none."""
        items = self.pieces(item for each in lists for item in each)
        return replace(items, rows=self.rows.repeat(list(map(len, lists))), modelled=False)

    def belonging_to(self, people: Sequence[str]) -> Examples:
        """With thresholds that count the person whom each text names. Parts would count rows, so there are none."""
        entities = self.context.entities.copy()
        entities[self.rows] = np.unique(people, return_inverse=True)[1]
        return replace(self, context=replace(self.context, entities=entities), modelled=False)

    def new_part(self, title: str) -> str:
        """A name such as "number 2", or "" if the slot is to draw its own values."""
        parts = self.context.parts
        if not self.modelled or self.context.parts_left <= 0:
            return ""
        parts.append(title)
        return f"{title} {parts.count(title)}"


def signature(text: str) -> str:
    """The text with "9" for each number and "a" for each run of words.

    >>> signature("Toy Story (1995)"), signature("-1.5"), signature("K1A 0B1")
    ('a (9)', '9', 'a9a 9a9')
    """
    return "9" if NUMBER.fullmatch(text) else _PHRASE.sub("a", _DIGITS.sub("9", LETTERS.sub("a", text)))


def uniformity(texts: Sequence[str]) -> float:
    """The share of the texts that have the most common signature."""
    return Counter(map(signature, texts)).most_common(1)[0][1] / len(texts)


def has_a_digit(text: str) -> bool:
    return bool(_DIGITS.search(text))


def _made_up(like: str, key: int, extra_letters: int) -> str:
    supply = str(letters(key, np.zeros(1, np.int64), np.array([[len(like) + extra_letters]]))[0, 0])
    own = "".join(
        ("1" if old.isdigit() else new) if old.isalnum() else old for old, new in zip(like, supply, strict=False)
    )
    return in_case(own + supply[len(like) :], case_of(like))
