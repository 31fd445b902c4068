"""Learning the template of JSON, or of a Python list, tuple or dict, from its brackets and quotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...base.column_names import names_a_person
from ...base.personal_text import looks_personal
from .delimiters import BRACKETS, Delimiters, split_outside_brackets, unquote
from .examples import Examples
from .slot_fitting import KEYWORDS
from .slots import NUMBER, Fixed
from .structure_fitting import Learn, common_groups, fit_choice, fit_list
from .tree import AnyNode, Quoted, Record

# A longer list of one length is a vector, whose positions share one template.
_MOST_POSITIONS = 16
# Objects are records if their common sets of keys cover this share of them, and otherwise lists of any keys.
_SHARE_WITH_COMMON_KEYS = 0.8
_DEEPEST = 40
_AFTER_A_VALUE = re.compile(r"""[\w"'\])}](,\s*)""")
_AFTER_A_KEY = re.compile(r"""[\w"'](\s*:\s*)""")


def is_nested(text: str) -> bool:
    """Whether it is a list, a tuple or an object whose items look like values. `[citation needed]` is none."""
    items = _items(text)
    if items is None or (text[0] == "(" and len(items) < 2):
        return False
    return all(_sort_of(value) for item in items for value in split_outside_brackets(item, ":") or [""])


@dataclass
class NestedLearner:
    #: For what stands between quotes, and for numbers and keywords.
    learn_plain: Learn

    def value(self, examples: Examples) -> AnyNode:
        groups = [each for each in common_groups(examples, _sort_of) if _sort_of(each.texts[0])]
        if groups and examples.depth < _DEEPEST:
            return fit_choice(examples, groups, self._of_one_sort)
        return Fixed("0")

    def _of_one_sort(self, examples: Examples) -> AnyNode:
        sort = _sort_of(examples.texts[0])
        if sort == "string":
            return self._string(examples)
        if sort not in BRACKETS:
            return self.learn_plain(examples)
        if sort == "{":
            groups = common_groups(examples, _keys)
            if sum(map(len, groups)) >= _SHARE_WITH_COMMON_KEYS * len(examples):
                return fit_choice(examples, groups, self._record)
            return fit_list(examples, _delimiters(examples), self._member)
        lengths = {len(_items(text) or ()) for text in examples.distinct}
        if len(lengths) == 1 and (sort == "(" or max(lengths) <= _MOST_POSITIONS):
            return self._record(examples)
        return fit_list(examples, _delimiters(examples), self.value)

    def _string(self, examples: Examples) -> Quoted:
        inner = examples.pieces(unquote(text) or "" for text in examples.texts)
        inner = replace(inner, personal=inner.personal or looks_personal("", inner.distinct), depth=0)
        if any(text[0] == "'" for text in examples.distinct):
            return Quoted(self.learn_plain(inner), "python")
        return Quoted(self.learn_plain(inner), "ascii" if any("\\u" in text for text in examples.distinct) else "json")

    def _record(self, examples: Examples) -> AnyNode:
        opening = examples.texts[0][0]
        positions = list(zip(*(_items(text) or () for text in examples.texts), strict=True))
        if people := next((each for each in positions if _are_recurring_people(each, examples.context.min_rows)), None):
            examples = examples.belonging_to(people)
        learn = self._member if opening == "{" else self.value
        items = [learn(examples.pieces(texts)) for texts in positions]
        return Record(_delimiters(examples), items) if items else Fixed(opening + BRACKETS[opening])

    def _member(self, examples: Examples) -> AnyNode:
        """A key and its value, or an item of a Python set."""
        pairs = [split_outside_brackets(text, ":") or [] for text in examples.texts]
        if any(len(pair) != 2 for pair in pairs):
            return self.value(examples)
        keys, values = (examples.pieces(texts) for texts in zip(*pairs, strict=True))
        # A key says what its value is, as the name of a column does.
        if len(keys.distinct) == 1 and looks_personal(keys.texts[0], [text.strip("\"'") for text in values.distinct]):
            values = replace(values, personal=True)
        colon = _AFTER_A_KEY.match(examples.texts[0], len(keys.texts[0]) - 1)
        return Record(Delimiters("", colon[1] if colon else ": ", "", True), [self.value(keys), self.value(values)])


def _are_recurring_people(members: Sequence[str], min_rows: int) -> bool:
    """Whether the members name people, one of whom has rows enough to pass for several."""
    counts = Counter(members)
    pairs = [[side.strip("\"'") for side in split_outside_brackets(each, ":") or ()] for each in counts]
    if any(len(pair) != 2 for pair in pairs) or len(counts) < 3 or 2 * max(counts.values()) <= min_rows:
        return False
    key, values = pairs[0][0], [value for _, value in pairs]
    return names_a_person(key) or looks_personal(key, values)


def _items(text: str) -> list[str] | None:
    is_bracketed = len(text) > 1 and BRACKETS.get(text[0]) == text[-1]
    return split_outside_brackets(text[1:-1], ",") if is_bracketed else None


def _keys(text: str) -> tuple[str, ...]:
    return tuple((split_outside_brackets(item, ":") or [""])[0] for item in _items(text) or ())


def _sort_of(text: str) -> str:
    """An opening bracket, "string", "number" or a keyword. Empty for what is no value."""
    if text in KEYWORDS:
        return text
    if NUMBER.fullmatch(text) or (text.isascii() and text.isdigit()):
        return "number"
    if unquote(text) is not None:
        return "string"
    return text[0] if _items(text) is not None else ""


def _delimiters(examples: Examples) -> Delimiters:
    """With the most common spacing."""
    spacings = Counter(_spacing(text, items) for text in examples.texts if (items := _items(text)))
    several = [each for each, _ in spacings.most_common() if each[1]] or list(spacings) or [("", "", "")]
    (before, separator, after), opening = several[0], examples.texts[0][0]
    return Delimiters(opening + before, separator or ", ", after + BRACKETS[opening], True)


def _spacing(text: str, items: list[str]) -> tuple[str, str, str]:
    """The spaces after the opening bracket, the first separator with its spaces, and those before the closing one."""
    inner = text[1:-1]
    before, after = inner[: len(inner) - len(inner.lstrip())], inner[len(inner.rstrip()) :]
    separator = _AFTER_A_VALUE.match(inner, max(len(before) + len(items[0]) - 1, 0))
    return before, separator[1] if separator else "", after
