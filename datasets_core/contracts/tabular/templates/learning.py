"""Learning a template from the top down: take off what all texts share, and learn each piece in the same way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ....schema.spec import Column
from ...base.field import Field
from ...base.personal_text import SHORT_VOCABULARY, are_titles, looks_personal
from ...stats.pattern import LONGEST, PREFIX
from ..time_formats import detect_format
from .delimiters import Delimiters, cut
from .examples import Context, Examples, signature
from .nested_fitting import NestedLearner, is_nested
from .node import as_objects
from .slot_fitting import KEYWORDS, fit_code, fit_constant, fit_number, fit_tags, fit_words, is_vocabulary
from .slots import LETTERS, NUMBER, Date, Fixed
from .structure_fitting import common_groups, fit_choice, fit_list
from .tree import Affixed, AnyNode, Pair, Record

if TYPE_CHECKING:
    from ...base.recording import Recording

_MOST_ROWS, _MOST_CHARACTERS, _DEEPEST = 3000, 600_000, 24
#: What this share of the texts has is their rule. The others are an option of their own, or are left out.
NEARLY_ALL = 0.9
# Texts with this many words on average are prose, and those with more than the second figure are phrases.
_WORDS_OF_PROSE, _WORDS_OF_A_CODE = 9, 2.5
# From the loosest bond to the tightest. "" is where a number meets a word.
_MARKS = (
    *("\n", "\t", "://", " | ", "|", "; ", ";", ", ", ": ", " - ", ". ", " (", " [", "?", "&", "=", " "),
    *("@", "/", "\\", ",", ":", "_", "#", "+", "*", "~", "-", ".", ""),
)
_LIST_MARKS = (" | ", "|", "; ", ";", ", ", ",", " ")
# Texts are lists if this share of them has a separator. With more items than the second figure, they are no records.
_SHARE_WITH_A_SEPARATOR, _MOST_POSITIONS = 0.2, 8
# Letters and digits that take turns more often than this are a code, such as a hash, and no sequence of slots.
_RUNS_OF_SLOTS = 3
# A minus sign or a point before a digit belongs to the number.
_LEADING, _TRAILING = re.compile(r"(?![-.]\d)[\W_]"), re.compile(r"[\W_]\Z")


def learn_template(field: Field, recording: Recording, *, for_stand_ins: bool = False) -> AnyNode | None:
    """None if too few entities have a text. A template `for_stand_ins` has no parts."""
    rows = np.flatnonzero(~field.missing)
    characters = sum(map(len, field.present))
    rows = rows[:: max(-(-len(rows) // _MOST_ROWS), -(-characters // _MOST_CHARACTERS), 1)]

    def keeps(texts: Sequence[str], personal: bool) -> bool:
        column, missing = Column((), "U1"), np.zeros(len(texts), bool)
        return recording.text.keeps(Field(f"{field.name}[slot]", column, as_objects(texts), missing, personal=personal))

    entities = np.arange(len(field)) if field.entities is None else field.entities
    context = Context(recording.min_rows, keeps, entities, field.identities)
    examples = Examples(context, field.values[rows].tolist(), rows, not for_stand_ins, for_stand_ins=for_stand_ins)
    if not examples.is_common:
        return None
    # In JSON, each value is judged by itself.
    is_personal = field.personal or (examples.share(is_nested) < 0.5 and looks_personal(field.name, examples.distinct))
    return _with_prefix(learn(replace(examples, personal=is_personal)), examples)


def learn(examples: Examples) -> AnyNode:
    for step in (_nested, _leaf, _list, _affixed, _pair, _alternatives):
        if node := step(examples):
            return node
    return fit_words(examples)


def _with_prefix(template: AnyNode, examples: Examples) -> AnyNode:
    """A code's short prefix stays, as a key's does."""
    if isinstance(template, Pair) and isinstance(template.left, Fixed) and template.left.stand_in:
        starts = examples.grouped(lambda text: (cut(text, template.mark, template.from_end) or ("",))[0])
        prefix, own = next(iter(starts.items()))
        is_code = own.share(lambda text: " " not in text and text[-1:].isdigit()) == 1
        is_private = looks_personal("", [str(prefix)])
        if PREFIX.fullmatch(str(prefix)) and is_code and not is_private and replace(own, personal=True).is_shared:
            template.left = Fixed(str(prefix))
    return template


def _nested(examples: Examples) -> AnyNode | None:
    first_texts = replace(examples, texts=examples.texts[:100])
    if first_texts.share(is_nested) < 0.5:
        return None
    return _provided(is_nested, examples, NestedLearner(learn).value)


def _leaf(examples: Examples) -> AnyNode | None:
    texts = examples.distinct
    are_numbers = all(map(NUMBER.fullmatch, texts))
    # A constant with digits may be a phone number, or may hold a number that code reads. It is taken apart.
    if len(texts) == 1 and (
        not _has_a_digit(texts[0]) or (examples.is_shared and (are_numbers or examples.keeps_text))
    ):
        return fit_constant(examples)
    if "" in texts:
        return _either(bool, examples)
    if KEYWORDS.issuperset(texts):
        return _either(str, examples)
    if spelling := detect_format(texts, by_chance_too=False):
        return Date(spelling, examples.new_part("date"))
    if are_numbers:
        return fit_number(examples)
    if examples.share(NUMBER.fullmatch) >= 0.5 and (choice := _either(_is_number, examples)):
        return choice
    is_category = examples.depth and is_vocabulary(examples, SHORT_VOCABULARY) and _digit_share(examples) < 0.5
    if examples.depth > _DEEPEST or (is_category and not _has_any(examples, "|;")):
        return fit_words(examples)
    return None


def _list(examples: Examples) -> AnyNode | None:
    for mark in _LIST_MARKS:
        if examples.share(lambda text, mark=mark: mark in text) < _SHARE_WITH_A_SEPARATOR:  # type: ignore[misc]
            continue
        lists = [text.split(mark) for text in examples.texts]
        (usual, rows), *_ = Counter(map(len, lists)).most_common(1)
        if rows >= NEARLY_ALL * len(lists) and usual <= _MOST_POSITIONS:
            return None
        items, delimiters = examples.items(lists), Delimiters("", mark, "")
        if mark != " " and _mean_words(items) <= _WORDS_OF_A_CODE and (tags := fit_tags(examples, delimiters, lists)):
            return tags
        is_surely_a_list = "|" in mark or (_uniformity(items.texts) >= NEARLY_ALL and _digit_share(items) >= NEARLY_ALL)
        if is_surely_a_list and not (mark == "," and _has_thousands(examples)):
            return fit_list(examples, delimiters, learn)
    return None


def _affixed(examples: Examples) -> AnyNode | None:
    if _mean_words(examples) >= _WORDS_OF_PROSE:
        return None
    (before, leading), (after, trailing) = (_usual_match(examples, each) for each in (_LEADING.match, _TRAILING.search))
    if before and leading >= NEARLY_ALL:
        return _provided(lambda text: text.startswith(before), examples, lambda own: _without(before, "", own))
    if after and trailing >= NEARLY_ALL:
        return _provided(lambda text: text.endswith(after), examples, lambda own: _without("", after, own))
    return None


def _without(before: str, after: str, examples: Examples) -> AnyNode:
    inner = learn(examples.pieces(text.removeprefix(before).removesuffix(after) for text in examples.texts))
    return Affixed(before, inner, after)


def _pair(examples: Examples) -> AnyNode | None:
    if _mean_words(examples) >= _WORDS_OF_PROSE:
        return None
    some = replace(examples, texts=examples.texts[:: -(-len(examples) // 200)])
    cuts = [each for mark in _MARKS if (each := _cut_at(mark, some))]
    if not cuts:
        return None
    # A date has marks of its own, so a cut that sets one free comes first.
    mark, from_end = next((each for each in cuts if _frees_a_date(*each, some)), cuts[0])

    def pair(own: Examples) -> Pair | Record:
        # Cut one by one, the last two numbers of an IP address would pass for a decimal fraction.
        if mark == "." and len(lengths := {text.count(mark) for text in own.distinct}) == 1 and max(lengths) > 1:
            positions = zip(*(text.split(mark) for text in own.texts), strict=True)
            return Record(Delimiters("", mark, ""), [learn(own.pieces(texts)) for texts in positions])
        left, right = zip(*(cut(text, mark, from_end) or ("", "") for text in own.texts), strict=True)
        return Pair(learn(own.pieces(left)), mark, learn(own.pieces(right)), from_end)

    return _provided(lambda text: cut(text, mark, from_end) is not None, examples, pair)


def _cut_at(mark: str, examples: Examples) -> tuple[str, bool] | None:
    """The mark, and whether to cut at its last occurrence. None if it is no part of the texts' shape."""
    firsts = [sides[0] for text in examples.texts if (sides := cut(text, mark, False))]
    if len(firsts) < NEARLY_ALL * len(examples):
        return None
    if not mark:
        shapes = [signature(NUMBER.sub("9", text)) for text in examples.texts]
        is_one_length = len(set(map(len, examples.texts))) == 1
        is_short = max(map(len, shapes)) <= _RUNS_OF_SLOTS
        is_slots = _uniformity(shapes) >= NEARLY_ALL and (is_short or not is_one_length)
        return (mark, False) if is_slots and _digit_share(examples) >= NEARLY_ALL else None
    lasts = [text.rpartition(mark)[2] for text in examples.texts if mark in text]
    if mark == " ":
        # Between words, a space is no structure, unless it follows a title.
        if are_titles(firsts):
            return mark, False
        ends = [_uniformity(each) * np.mean(list(map(_has_a_digit, each))) for each in (firsts, lasts)]
        is_code = _mean_words(examples) <= _WORDS_OF_A_CODE and _digit_share(examples) >= NEARLY_ALL
        is_alike = _uniformity(examples.texts) >= NEARLY_ALL and _digit_share(examples) >= NEARLY_ALL
        return (mark, bool(ends[1] > ends[0])) if max(ends) >= 0.8 or is_code or is_alike else None
    if (
        mark in ".,"
        and examples.share(NUMBER.match) == 1
        and all(_is_within_a_number(mark, each) for each in examples.texts)
    ):
        return None
    if mark == "-" and not all(firsts):
        return None
    return mark, _uniformity(lasts) > _uniformity(firsts) + 1 - NEARLY_ALL


def _alternatives(examples: Examples) -> AnyNode | None:
    """Codes of several shapes."""
    are_one_length = len(set(map(len, examples.distinct))) == 1 and len(examples.texts[0]) <= LONGEST
    if are_one_length and all(text.isalpha() and text.isascii() and text.isupper() for text in examples.distinct):
        return fit_code(examples)
    if _digit_share(examples) < 0.5 or _mean_words(examples) > _WORDS_OF_A_CODE:
        return None
    keys: list[Callable[[str], Hashable]] = [_punctuation]
    if np.mean([len(signature(text)) for text in examples.distinct]) <= 2 * _RUNS_OF_SLOTS:
        keys.append(signature)
    for key in (*keys, len):
        groups = common_groups(examples, key)
        if sum(map(len, groups)) >= len(examples) / 2 and len(groups[0]) < len(examples):
            return fit_choice(examples, groups, learn)
    return fit_code(examples) if max(map(len, examples.distinct)) <= LONGEST else None


def _provided(test: Callable[[str], bool], examples: Examples, fit: Callable[[Examples], AnyNode]) -> AnyNode | None:
    """`fit` for the texts that pass a test, and an option for the others if they are enough."""
    groups = common_groups(examples, test)
    if not any(test(group.texts[0]) for group in groups):
        return None
    return fit_choice(examples, groups, lambda own: fit(own) if test(own.texts[0]) else learn(own))


def _either(key: Callable[[str], Hashable], examples: Examples) -> AnyNode | None:
    groups = common_groups(examples, key)
    return fit_choice(examples, groups, learn) if groups else None


def _frees_a_date(mark: str, from_end: bool, examples: Examples) -> bool:
    sides = [each for text in examples.texts[:30] if (each := cut(text, mark, from_end))]
    return any(detect_format(list(texts), by_chance_too=False) for texts in zip(*sides, strict=True))


def _is_within_a_number(mark: str, text: str) -> bool:
    """As the point is in `12.5kg`, but not in `10.0.0.1`."""
    return mark not in NUMBER.sub("", text) and bool(LETTERS.search(text) or not text[-1].isdigit() or "-" in text)


def _has_thousands(examples: Examples) -> bool:
    return all("," not in NUMBER.sub("", text) for text in examples.distinct)


def _usual_match(examples: Examples, find: Callable[[str], re.Match[str] | None]) -> tuple[str, float]:
    """The most common result, and its share."""
    found, count = Counter(match[0] if (match := find(text)) else "" for text in examples.texts).most_common(1)[0]
    return found, count / len(examples)


def _uniformity(texts: Sequence[str]) -> float:
    """The share of the texts that have the most common signature."""
    return Counter(map(signature, texts)).most_common(1)[0][1] / len(texts)


def _punctuation(text: str) -> str:
    return "".join(sorted({each for each in text if not each.isalnum()}))


def _mean_words(examples: Examples) -> float:
    return sum(len(text.split()) for text in examples.texts) / len(examples)


def _digit_share(examples: Examples) -> float:
    return examples.share(_has_a_digit)


def _has_any(examples: Examples, marks: str) -> bool:
    return any(mark in text for text in examples.distinct for mark in marks)


def _has_a_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))
