"""A text begins with another, or with the same words as another, as the two of a preference pair do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import permutations, takewhile
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ...stats.pairing import shared_beyond_chance
from .. import scripts
from ..encoding import encode_texts, texts_of
from ..kinds.text import Text

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_ROWS_TO_GUESS_BY, _MOST_COLUMNS, _WORDS_COMPARED = 200, 16, 10_000


@rules.register
class SharedPrefix(Rule, tag="shared_prefix"):
    """A twin's `text` is the prefix, and then the last words of the text that was drawn for it."""

    priority: ClassVar[int] = 85
    exact: ClassVar[bool] = True
    replaces: ClassVar[bool] = False

    text: str
    original: str
    #: The fewest words that the two share. None if the prefix is the whole of `original`.
    least: Annotated[int, Meta(ge=1)] | None = None
    #: The usual white space after the prefix.
    gap: Annotated[str, Meta(pattern=r"^\s{0,4}$")] = " "

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        fields = [each for each in map(table.field, search.names) if each.single and each.is_text]
        texts = {each.name: texts_of(each.take(slice(_ROWS_TO_GUESS_BY))) for each in fields[:_MOST_COLUMNS]}
        found = []
        for original, text in permutations(texts, 2):
            # Any other kind has a shape of its own, which the prefix would break.
            if not isinstance(table.kinds[text], Text) or not search.is_free(text):
                continue
            pairs = [pair for pair in zip(texts[original], texts[text], strict=True) if all(pair)]
            if (by_chance := _words_shared_by_chance(pairs)) is None:
                continue
            for least in (None, by_chance + 1, 1):
                rule = cls(text, original, least, support=len(table))
                if not rule.violations(table).any():
                    rule.gap = rule._usual_gap(pairs)
                    found.append(rule)
                    break
        # Two answers that begin with one prompt follow that, and not each other.
        taken: set[str] = set()
        for rule in sorted(found, key=lambda rule: rule.least is not None):
            if rule.text not in taken and search.allows(rule):
                taken.add(rule.text)
                yield rule

    def _usual_gap(self, pairs: list[tuple[str, str]]) -> str:
        rests = (text[self._prefix_length(original, text) :] for original, text in pairs)
        return Counter("".join(takewhile(str.isspace, rest[:4])) for rest in rests if rest).most_common(1)[0][0]

    def _prefix_length(self, original: str, text: str) -> int:
        return len(original if self.least is None else _first_words(original, _words_shared(original, text)))

    @property
    def inputs(self) -> list[str]:
        return [self.original, self._own_words, *([] if self.least is None else [self._share])]

    @property
    def outputs(self) -> list[str]:
        return [self.text]

    @property
    def _own_words(self) -> str:
        return f"{self.text}[words after the prefix]"

    @property
    def _share(self) -> str:
        return f"{self.text}[share of the original in the prefix]"

    @property
    def sentence(self) -> str:
        return f"{self.text!r} begins with {'' if self.least is None else 'the same words as '}{self.original!r}."

    def is_certain(self, table: Table) -> bool:
        return self.least is None

    def parts(self, table: Table) -> list[Field]:
        pairs = list(zip(texts_of(table.field(self.original)), texts_of(table.field(self.text)), strict=True))
        own = [scripts.count_words(text[self._prefix_length(original, text) :]) for original, text in pairs]
        parts = [Field.numbers(self._own_words, np.array(own))]
        if self.least is not None:
            shares = [_words_shared(original, text) / max(scripts.count_words(original), 1) for original, text in pairs]
            parts.append(Field.numbers(self._share, np.round(shares, 2)))
        return parts

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        prefixes = texts_of(draw.field(self.original))
        if self.least is not None:
            words = np.array(list(map(scripts.count_words, prefixes)))
            # The original keeps a word of its own, or the two could be equal.
            counts = np.minimum(np.rint(draw.field(self._share).values * words), words - 1).clip(self.least)
            prefixes = list(map(_first_words, prefixes, counts.astype(int)))
        rests = map(_last_words, texts_of(drawn), draw.field(self._own_words).values.astype(int))
        texts = [self.gap.join(filter(None, pieces)) for pieces in zip(prefixes, rests, strict=True)]
        return encode_texts(drawn.column, texts)

    def violations(self, table: Table) -> Array:
        original, text = table.field(self.original), table.field(self.text)
        prefixes = texts_of(original)
        if self.least is not None:
            prefixes = [_first_words(each, self.least) for each in prefixes]
        broken: Array = ~np.array(list(map(str.startswith, texts_of(text), prefixes)), bool) & ~text.missing
        return broken


def _words_shared_by_chance(pairs: list[tuple[str, str]]) -> int | None:
    """The words with which the texts of different rows begin alike. None unless those of one row share more."""
    if len(pairs) < 10 or not all(original[0] == text[0] for original, text in pairs):
        return None
    if all(original.startswith(text) for original, text in pairs):
        return None
    originals, texts = zip(*pairs, strict=True)
    found = shared_beyond_chance(_words_shared, originals, texts)
    return None if found is None else int(np.median(found[1]))


def _words_shared(first: str, second: str) -> int:
    """The number of words with which both begin, with the same marks between them."""
    pieces = zip(scripts.split(first, _WORDS_COMPARED), scripts.split(second, _WORDS_COMPARED), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pieces))) // 2


def _first_words(text: str, count: int) -> str:
    return "".join(scripts.split(text, count)[:-1]) if count else ""


def _last_words(text: str, count: int) -> str:
    starts = scripts.word_bounds(text)[:, 0]
    return text[starts[-min(count, len(starts))] :] if count > 0 and len(starts) else ""
