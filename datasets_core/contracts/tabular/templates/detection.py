"""Which columns have a shape, and which of those are better taken for keys or for categories."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from ...base.column_names import names_a_key
from ...base.field import Field
from ...base.personal_text import SHORT_VOCABULARY
from ...stats.pattern import Pattern, look_like_codes
from .examples import NEARLY_ALL, signature
from .learning import learn_template
from .nested_fitting import is_nested
from .node import Node
from .slots import LETTERS, Code, Date, Fixed, Numeral, Words
from .tree import Affixed, AnyNode, Choice, Record, Repeat, Tags

if TYPE_CHECKING:
    from ...base.recording import Recording

# Up to this many values are a category, whatever they look like.
_FEW_VALUES = 12
_TEXTS_TRIED = 500
# A template must take this share of the texts. The twin has nothing like the others.
_LEAST_COVERAGE = 0.6
# Unique codes need room for a twin this many times as large as the recorded rows.
_ROOM_FOR_KEYS = 20
# What is left of JSON that too few entities have.
_EMPTY = {"[": "[]", "{": "{}", "(": "()"}
# Those of fractions, addresses and lists, and those that a `Pattern` takes for its own signs.
_MARKS_OF_NO_KEY = re.compile(r"[.@[{/#^?%&!~*]")
_PLAIN_WORDS = re.compile(r"(?:[^\W\d]|[ .,'&/()-])*")


def needs_a_template(field: Field, recording: Recording) -> bool:
    rows = len(field.present)
    repeats = field.distinct <= rows / 2
    if rows and np.mean(list(map(is_nested, _some_texts(field)))) >= NEARLY_ALL:
        return not repeats or _share_stored(field, recording) < 1
    if repeats and (field.distinct <= _FEW_VALUES or _share_stored(field, recording) >= NEARLY_ALL):
        return False
    if field.distinct == rows and _is_a_key(field):
        return False
    template = learn_template(field, recording)
    if template is None or not has_a_shape(template, field):
        return False
    # Codes and addresses that repeat name things, and a category keeps how often each recurs and what it goes with.
    return not repeats or _holds_a_list(template) or _is_a_measurement(template)


def column_template(field: Field, recording: Recording) -> AnyNode:
    """Codes that never repeat give up their parts if that is the only way to keep them apart."""
    template = learn_template(field, recording)
    if template is None:
        return Fixed(_EMPTY.get(field.present[0][:1], "x") if len(field.present) else "x", stand_in=True)
    is_a_key = field.distinct == len(field.present) and look_like_codes(field.present)
    if is_a_key and not _holds_a_list(template) and not _is_a_measurement(template):
        for purpose in ("keys", "stand-ins"):
            if template.capacity(with_numbers=True) < _ROOM_FOR_KEYS * field.distinct:
                other = learn_template(field, recording, purpose) or template
                template = max(template, other, key=lambda each: each.capacity(with_numbers=True))
    return template


def stand_in_template(field: Field, recording: Recording) -> AnyNode | None:
    """For a category's stand-ins. None if its values are plain words, unless they fill a slot of another template."""
    texts = list(dict.fromkeys(field.present))
    if look_like_codes(field.present) and _are_one_pattern(texts):
        # Fitted to the different values: what the rows of one value share is that value.
        return Code(Pattern.fit(texts, recording.keeps_text(field.name), recording.min_rows))
    if not field.role and len(texts) <= SHORT_VOCABULARY and all(map(_PLAIN_WORDS.fullmatch, texts)):
        return None
    template = learn_template(field, recording, "stand-ins")
    return template if template and (field.role or has_a_shape(template, field)) else None


def has_a_shape(template: Node, field: Field) -> bool:
    """Whether most texts fit, and are more than words with a full stop or a pair of quotes."""
    texts = _some_texts(field)
    # However few of them fit, digits are better off with a template than as words.
    least = _LEAST_COVERAGE if any(map(LETTERS.search, texts)) else 0
    return _is_structured(template) and bool(np.mean([template.read(text, {}) for text in texts]) > least)


def _some_texts(field: Field) -> list[str]:
    texts: list[str] = field.present[:: len(field.present) // _TEXTS_TRIED + 1].tolist()
    return texts


def _is_structured(node: Node) -> bool:
    if isinstance(node, Choice):
        rows = sum(count for option, count in zip(node.options, node.counts, strict=True) if _is_structured(option))
        return rows >= sum(node.counts) / 2
    if isinstance(node, Affixed):
        return _is_structured(node.inner)
    return not isinstance(node, Words | Fixed) and not (isinstance(node, Code) and set(node.pattern.template) == {"^"})


def _is_a_key(field: Field) -> bool:
    """Whether values that never repeat are keys of one pattern, such as `AB-004217` or a UUID."""
    texts = _some_texts(field)
    has_slots = any(map(_MARKS_OF_NO_KEY.search, texts)) or set(map(signature, texts)) == {"9 a"}
    if has_slots or not look_like_codes(field.present):
        return False
    is_counter = names_a_key(field.name) and len(set(map(signature, texts))) == 1
    return is_counter or _are_one_pattern(texts)


def _are_one_pattern(texts: list[str]) -> bool:
    """Whether texts have one length and the same punctuation, and their letters and digits either mix or never do."""
    punctuations = (tuple("" if each.isalnum() else each for each in text) for text in texts)
    first = next(punctuations)
    if _MARKS_OF_NO_KEY.search(texts[0]) or any(each != first for each in punctuations):
        return False
    shapes = np.unique([signature(text) for text in texts], return_counts=True)[1]
    return len(shapes) == 1 or bool(shapes.max() < len(texts) / 2)


def _share_stored(field: Field, recording: Recording) -> float:
    """The share of the rows whose real value a category would hold."""
    if not recording.keeps_text(field.name):
        return 0.0
    holders = recording.text.holders(field)
    return float(np.mean([holders[text] >= recording.min_rows for text in field.present]))


def _holds_a_list(template: Node) -> bool:
    return any(
        isinstance(node, Repeat | Tags) or (isinstance(node, Record) and node.delimiters.nested)
        for node in template.walk()
    )


def _is_a_measurement(template: Node) -> bool:
    """Whether it starts with a date, or with a number that has a unit or a fraction, as `12 kg` and `$5` do."""
    while isinstance(template, Choice):
        template = template.options[int(np.argmax(template.counts))]
    first = next(node for node in template.walk() if not node.children)
    if not isinstance(first, Numeral) or not first.part or first.padding:
        return isinstance(first, Date)
    has_a_unit = any(isinstance(node, Affixed | Fixed | Words) for node in template.walk())
    return has_a_unit or first.thousands or first.decimals != (0, 0)
