"""The mutations, on a block that holds all the rows. Each deals the block's own values out anew, so they stay valid."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from datasets_core.schema import blocks
from datasets_core.schema.blocks import Array, Block

from .substitution import substitute_letters, substitute_tokens
from .targets import Targets

Random = np.random.Generator


class Mutation(NamedTuple):
    applies: Callable[[Targets], object]
    #: Changes the block in place.
    spoil: Callable[[Block, Targets, Random], None]


def _shuffle_labels(block: Block, targets: Targets, random: Random) -> None:
    _move_row_labels(block, targets, random)
    for name, (marked, marks) in targets.item_labels.items():
        if name in block and marked in block:
            # Only a row with labels in the same places can give its own.
            places = [(row.shape, np.isin(row, marks).tobytes()) for row in blocks.unpack(block[marked])]  # type: ignore[arg-type]
            _move(block, [name], _other_rows(places, random))


def _make_noise(block: Block, targets: Targets, random: Random) -> None:
    substitute_letters(block, _present(targets.texts, block), random)
    substitute_tokens(block, _present(targets.tokens, block), targets.special_tokens, random)
    _shuffle_signals(block, targets, random)
    for name in _present(targets.arrays, block):
        if blocks.is_ragged(block[name]):
            block[name] = blocks.apply(lambda row: random.permutation(row.ravel()).reshape(row.shape), block[name])
        else:
            block[name] = random.permuted(block[name], axis=0)
    _move_row_labels(block, targets, random)
    for bundle in targets.bundles:
        _move(block, bundle, random.permutation(blocks.row_count(block)))


def _swap_annotations(block: Block, targets: Targets, random: Random) -> None:
    """The pixels move, and are resized. So every box stays inside its image, and every stated size true."""
    donors = _other_rows([None] * blocks.row_count(block), random)
    for name in _present(targets.annotated, block):
        images = block[name]
        if blocks.is_ragged(images):
            block[name] = blocks.ragged([_resized(new, old) for new, old in zip(images[donors], images, strict=True)])
        else:
            block[name] = images[donors]


def _shuffle_time(block: Block, targets: Targets, random: Random) -> None:
    _shuffle_signals(block, targets, random)
    if targets.ordered:
        moving = [name for bundle in targets.bundles for name in bundle] + ([] if targets.label_key else targets.labels)
        _move(block, moving, _other_rows(_keys(block, targets.series_keys), random))


MUTATIONS = {
    "shuffled_labels": Mutation(lambda targets: targets.labels or targets.item_labels, _shuffle_labels),
    "noise": Mutation(lambda targets: True, _make_noise),
    "swapped_annotations": Mutation(lambda targets: targets.annotated, _swap_annotations),
    "shuffled_time": Mutation(lambda targets: targets.ordered or targets.signals, _shuffle_time),
}


def _move_row_labels(block: Block, targets: Targets, random: Random) -> None:
    if targets.label_key not in block:
        _move(block, targets.labels, random.permutation(blocks.row_count(block)))
        return
    first_rows = {key: row for row, key in enumerate(_keys(block, [targets.label_key]))}
    donors = dict(zip(first_rows, random.permutation(list(first_rows.values())), strict=True))
    _move(block, targets.labels, np.array([donors[key] for key in _keys(block, [targets.label_key])]))


def _shuffle_signals(block: Block, targets: Targets, random: Random) -> None:
    """Padding, which is zeros or NaN at the end, stays there."""
    for name in _present(targets.signals, block):
        for row in block[name]:
            axis = targets.signals[name]
            steps = np.moveaxis(row, int(np.argmax(row.shape)) if axis is None else axis, 0)
            has_values = np.nan_to_num(steps).any(axis=tuple(range(1, steps.ndim)))
            length = np.flatnonzero(has_values).max(initial=-1) + 1
            steps[:length] = steps[random.permutation(length)]


def _other_rows(strata: Sequence[Hashable], random: Random) -> Array:
    """For each row, another of its stratum: a random cyclic permutation. A row that is alone gets itself."""
    members: dict[Hashable, list[int]] = {}
    for row in random.permutation(len(strata)).tolist():
        members.setdefault(strata[row], []).append(row)
    donors = np.empty(len(strata), np.int64)
    for rows in members.values():
        donors[rows] = np.roll(rows, 1)
    return donors


def _keys(block: Block, names: Sequence[str]) -> list[Hashable]:
    columns = [block[name].tolist() for name in _present(names, block)]
    return [tuple(str(column[row]) for column in columns) for row in range(blocks.row_count(block))]


def _move(block: Block, names: Iterable[str], donors: Array) -> None:
    block.update({name: block[name][donors] for name in _present(names, block)})


def _present(names: Iterable[str], block: Block) -> list[str]:
    return [name for name in names if name in block]


def _resized(image: Array, like: Array) -> Array:
    """By the nearest neighbour along every axis, wherever the channels lie."""
    if not image.size:
        return like
    nearest = [np.arange(new) * old // max(new, 1) for old, new in zip(image.shape, like.shape, strict=True)]
    resized: Array = image[np.ix_(*nearest)]
    return resized
