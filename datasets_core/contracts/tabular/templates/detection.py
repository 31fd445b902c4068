"""Which columns have a shape, and which of those are better taken for keys or for categories."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...base.column_names import names_a_key
from ...base.field import Field
from ...stats.pattern import Pattern, look_like_codes
from .examples import signature
from .learning import NEARLY_ALL, learn_template
from .node import Node
from .slots import Code, Date, Fixed, Numeral, Words
from .tree import Affixed, AnyNode, Choice, Pair, Record, Repeat, Tags

if TYPE_CHECKING:
    from ...base.recording import Recording

# Up to this many values are a category, whatever they look like.
_FEW_VALUES = 12
_TEXTS_TRIED = 500
# A template must take this share of the texts. The twin has nothing like the others.
_LEAST_COVERAGE = 0.6


def needs_a_template(field: Field, recording: Recording) -> bool:
    rows = len(field.present)
    if field.distinct <= _FEW_VALUES or (field.distinct == rows and _is_a_key(field)):
        return False
    repeats = field.distinct <= rows / 2
    if repeats and _is_a_stored_vocabulary(field, recording):
        return False
    template = learn_template(field, recording)
    if template is None or not has_a_shape(template, field):
        return False
    # Codes and addresses that repeat name things, and a category keeps how often each recurs and what it goes with.
    return not repeats or _holds_a_list(template) or _is_a_measurement(template)


def stand_in_template(field: Field, recording: Recording) -> AnyNode | None:
    """For a category's stand-ins. None if its values are plain words, unless they fill a slot of another template."""
    texts = list(dict.fromkeys(field.present))
    if look_like_codes(field.present) and _are_one_pattern(texts):
        # Fitted to the different values: what the rows of one value share is that value.
        return Code(Pattern.fit(texts, recording.keeps_text(field.name), recording.min_rows))
    template = learn_template(field, recording, for_stand_ins=True)
    return template if template and (field.role or has_a_shape(template, field)) else None


def has_a_shape(template: Node, field: Field) -> bool:
    """Whether most texts fit, and are more than words with a full stop or a pair of quotes."""
    texts = field.present[:: -(-len(field.present) // _TEXTS_TRIED)]
    return _is_structured(template) and bool(np.mean([template.read(text, {}) for text in texts]) >= _LEAST_COVERAGE)


def _is_structured(node: Node) -> bool:
    if isinstance(node, Choice):
        rows = sum(count for option, count in zip(node.options, node.counts, strict=True) if _is_structured(option))
        return rows >= sum(node.counts) / 2
    if isinstance(node, Affixed):
        return _is_structured(node.inner)
    return not isinstance(node, Words | Fixed) and not (isinstance(node, Code) and set(node.pattern.template) == {"^"})


def _is_a_key(field: Field) -> bool:
    """Whether values that never repeat are keys of one pattern, such as `AB-004217` or a UUID."""
    texts = field.present[:_TEXTS_TRIED].tolist()
    if any(mark in text for text in texts for mark in ".@[{/") or not look_like_codes(field.present):
        return False
    is_counter = names_a_key(field.name) and len(set(map(signature, texts))) == 1
    return is_counter or _are_one_pattern(texts)


def _are_one_pattern(texts: list[str]) -> bool:
    """Whether texts have one length and the same punctuation, and their letters and digits either mix or never do."""
    if len({tuple(each if not each.isalnum() else "" for each in text) for text in texts}) > 1 or "." in texts[0]:
        return False
    shapes = np.unique([signature(text) for text in texts], return_counts=True)[1]
    return len(shapes) == 1 or bool(shapes.max() < len(texts) / 2)


def _is_a_stored_vocabulary(field: Field, recording: Recording) -> bool:
    if not recording.keeps_text(field.name):
        return False
    holders = recording.text.holders(field)
    return bool(np.mean([holders[text] >= recording.min_rows for text in field.present]) >= NEARLY_ALL)


def _holds_a_list(template: Node) -> bool:
    return any(
        isinstance(node, Repeat | Tags) or (isinstance(node, Record) and node.delimiters.nested)
        for node in template.walk()
    )


def _is_a_measurement(template: Node) -> bool:
    """Whether it starts with a number that is a part, as `12 kg` and `$5` do, and has more than digits."""
    if isinstance(template, Choice):
        return _is_a_measurement(template.options[int(np.argmax(template.counts))])
    if isinstance(template, Affixed):
        return _is_an_amount(template.inner) or _is_a_measurement(template.inner)
    if isinstance(template, Pair):
        return _is_an_amount(template.left) and not isinstance(template.right, Pair)
    return isinstance(template, Numeral) and (template.thousands or template.decimals != (0, 0))


def _is_an_amount(node: Node) -> bool:
    return isinstance(node, Date) or (isinstance(node, Numeral) and bool(node.part) and not node.padding)
