"""Fitting alternatives and lists, for plain texts and for JSON alike."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from .delimiters import Delimiters
from .examples import Examples
from .slot_fitting import fit_distribution, fit_tags
from .slots import Fixed
from .tree import AnyNode, Choice, Repeat

Learn = Callable[[Examples], AnyNode]

_MOST_OPTIONS, _TEXTS_TRIED = 12, 50
# With fewer rows than this many times the threshold, an option's slots would teach the joint model nothing.
_THRESHOLDS_FOR_PARTS = 3


def common_groups(examples: Examples, key: Callable[[str], Hashable]) -> list[Examples]:
    """The groups that enough entities share, the largest first. The twin leaves the others out."""
    return [group for group in examples.grouped(key).values() if group.is_common][:_MOST_OPTIONS]


def fit_choice(examples: Examples, groups: Sequence[Examples], learn: Learn) -> AnyNode:
    """`groups` are some of the examples, and there is at least one."""
    if len(groups) == 1:
        return learn(groups[0])
    part, least = examples.new_part("form"), _THRESHOLDS_FOR_PARTS * examples.context.min_rows
    options = [learn(replace(group, modelled=bool(part) and len(group) >= least)) for group in groups]
    # A text goes to the first option that it fits, so those that take the texts of others come last.
    taken = [sum(_share_fitting(option, group) for group in groups) for option in options]
    order = sorted(range(len(groups)), key=taken.__getitem__)
    return Choice([options[each] for each in order], [len(groups[each]) for each in order], part)


def fit_list(examples: Examples, delimiters: Delimiters, learn: Learn) -> AnyNode:
    """Every example is such a list."""
    lists = [delimiters.split(text) or [] for text in examples.texts]
    items = examples.items(lists)
    if not items.is_common:
        return Fixed(delimiters.opening.strip() + delimiters.closing.strip())
    if tags := fit_tags(examples, delimiters, lists):
        return tags
    lengths = fit_distribution(np.array(list(map(len, lists))), examples)
    return Repeat(delimiters, lengths, examples.new_part("items"), learn(items))


def _share_fitting(node: AnyNode, examples: Examples) -> float:
    return float(np.mean([node.read(text, {}) for text in examples.texts[:_TEXTS_TRIED]]))
