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
from .cuts import choose_cut
from .delimiters import Delimiters, cut
from .examples import NEARLY_ALL, WORDS_OF_A_CODE, Context, Examples, Purpose, has_a_digit, signature, uniformity
from .nested_fitting import NestedLearner, is_nested
from .node import as_objects
from .slot_fitting import KEYWORDS, fit_code, fit_constant, fit_number, fit_tags, fit_words, is_vocabulary
from .slots import LETTERS, NUMBER, Date, Fixed
from .structure_fitting import common_groups, fit_choice, fit_list
from .tree import Affixed, AnyNode, Pair, Record

if TYPE_CHECKING:
    from ...base.recording import Recording

_MOST_ROWS, _MOST_CHARACTERS, _DEEPEST = 3000, 600_000, 24
# Texts with this many words on average are prose.
_WORDS_OF_PROSE = 9
_LIST_MARKS = (" | ", "|", "; ", ";", ", ", ",")
# Texts are lists if this share of them has a separator. With more items than the second figure, they are no records.
_SHARE_WITH_A_SEPARATOR, _MOST_POSITIONS = 0.2, 8
# With more runs of letters and digits than this, codes are too many shapes to be grouped by them.
_RUNS_OF_A_SHAPE = 6
_QUERY = re.compile(r"\?\w+=")
_HAS_A_SEPARATOR, _HEXADECIMAL = re.compile(r"[|;]"), re.compile(r"[0-9a-f]+|[0-9A-F]+")
# A minus sign or a point before a digit belongs to the number.
_LEADING, _TRAILING = re.compile(r"(?![-.]\d)[\W_]"), re.compile(r"[\W_]\Z")


def learn_template(field: Field, recording: Recording, purpose: Purpose = "column") -> AnyNode | None:
    """None if too few entities have a text."""
    rows = np.flatnonzero(~field.missing)
    characters = sum(map(len, field.present))
    rows = rows[:: max(-(-len(rows) // _MOST_ROWS), -(-characters // _MOST_CHARACTERS), 1)]

    def keeps(texts: Sequence[str], personal: bool) -> bool:
        column, missing = Column((), "U1"), np.zeros(len(texts), bool)
        return recording.text.keeps(Field(f"{field.name}[slot]", column, as_objects(texts), missing, personal=personal))

    entities = np.arange(len(field)) if field.entities is None else field.entities
    withheld = purpose == "stand-ins" and not recording.keeps_text(field.name)
    context = Context(recording.min_rows, keeps, entities, field.identities, withheld, purpose)
    examples = Examples(context, field.values[rows].tolist(), rows, modelled=purpose != "stand-ins")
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
    if len(texts) == 1 and (not has_a_digit(texts[0]) or (examples.is_shared and (are_numbers or examples.keeps_text))):
        return fit_constant(examples)
    if "" in texts:
        return _either(bool, examples)
    if KEYWORDS.issuperset(texts):
        return _either(str, examples)
    if spelling := detect_format(texts, by_chance_too=False):
        return Date(spelling, examples.new_part("date"))
    if are_numbers:
        return fit_number(examples)
    if all(map(_HEXADECIMAL.fullmatch, texts)) and uniformity(texts) < 0.5 and (groups := common_groups(examples, len)):
        return fit_choice(replace(examples, modelled=False), groups, fit_code)
    if examples.share(NUMBER.fullmatch) >= 0.5 and (choice := _either(_is_number, examples)):
        return choice
    is_category = examples.depth and is_vocabulary(examples, SHORT_VOCABULARY) and examples.digit_share < 0.5
    has_pieces = examples.share(_HAS_A_SEPARATOR.search) or are_titles([text.rpartition(" ")[0] for text in texts])
    if examples.depth > _DEEPEST or (is_category and not has_pieces):
        return fit_words(examples)
    return None


def _list(examples: Examples) -> AnyNode | None:
    is_prose = examples.mean_words >= _WORDS_OF_PROSE and examples.digit_share < NEARLY_ALL
    for mark in _LIST_MARKS if is_prose else (*_LIST_MARKS, " "):
        if sum(mark in text for text in examples.texts) < _SHARE_WITH_A_SEPARATOR * len(examples):
            continue
        lists = [text.split(mark) for text in examples.texts]
        (usual, rows), *_ = Counter(map(len, lists)).most_common(1)
        if rows >= NEARLY_ALL * len(lists) and usual <= _MOST_POSITIONS:
            return None
        items, delimiters = examples.items(lists), Delimiters("", mark, "")
        if items.mean_words > WORDS_OF_A_CODE:
            continue
        if mark != " " and (tags := fit_tags(examples, delimiters, lists)):
            return tags
        is_surely_a_list = "|" in mark or (items.digit_share >= NEARLY_ALL and uniformity(items.texts) >= NEARLY_ALL)
        if is_surely_a_list and not (mark == "," and _has_thousands(examples)):
            return fit_list(examples, delimiters, learn)
    return None


def _affixed(examples: Examples) -> AnyNode | None:
    if examples.mean_words >= _WORDS_OF_PROSE:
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
    if examples.mean_words >= _WORDS_OF_PROSE or not (place := choose_cut(examples)):
        return None
    mark, from_end = place

    def pair(own: Examples) -> Pair | Record:
        # Cut one by one, the last two numbers of an IP address would pass for a decimal fraction.
        if mark == "." and len(lengths := {text.count(mark) for text in own.distinct}) == 1 and max(lengths) > 1:
            positions = zip(*(text.split(mark) for text in own.texts), strict=True)
            return Record(Delimiters("", mark, ""), [learn(own.pieces(texts)) for texts in positions])
        left, right = zip(*(cut(text, mark, from_end) or ("", "") for text in own.texts), strict=True)
        return Pair(learn(own.pieces(left)), mark, learn(own.pieces(right)), from_end)

    return _provided(lambda text: cut(text, mark, from_end) is not None, examples, pair)


def _alternatives(examples: Examples) -> AnyNode | None:
    """Codes of several shapes, and URLs with and without a query."""
    if 0 < examples.share(_QUERY.search) < NEARLY_ALL and examples.are_short:
        return _either(lambda text: bool(_QUERY.search(text)), examples)
    are_one_length = len(set(map(len, examples.distinct))) == 1 and len(examples.texts[0]) <= LONGEST
    if are_one_length and all(text.isalpha() and text.isascii() and text.isupper() for text in examples.distinct):
        return fit_code(examples)
    if not (examples.are_short and examples.digit_share >= 0.5):
        return None
    keys: list[Callable[[str], Hashable]] = [_punctuation]
    if np.mean([len(signature(text)) for text in examples.distinct]) <= _RUNS_OF_A_SHAPE:
        keys.append(signature)
    for key in (*keys, len):
        groups = common_groups(examples, key)
        if sum(map(len, groups)) >= len(examples) / 2 and len(groups[0]) < len(examples):
            return fit_choice(examples, groups, learn)
    if not any(map(LETTERS.search, examples.distinct)):
        examples = next(iter(examples.grouped(signature).values()))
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


def _has_thousands(examples: Examples) -> bool:
    return all("," not in NUMBER.sub("", text) for text in examples.distinct)


def _usual_match(examples: Examples, find: Callable[[str], re.Match[str] | None]) -> tuple[str, float]:
    """The most common result, and its share."""
    found, count = Counter(match[0] if (match := find(text)) else "" for text in examples.texts).most_common(1)[0]
    return found, count / len(examples)


def _punctuation(text: str) -> str:
    return "".join(sorted({each for each in text if not each.isalnum()}))


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))
