"""Whether the rows of some data are packed: told by what is predicted, which is one value for each sample."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from ..base.column_names import is_named_as_a_label
from ..base.field import Field
from ..base.options import Options
from ..base.packing import MOST_SAMPLES, Packing
from ..tabular.kinds.one_hot import OneHot
from .outcome_choice import choose

# These roles say nothing of a column's shape. Any other says that its array is one thing.
_ROLES_OF_SAMPLES = (None, "category", "number", "features", "id", "ignore")
# Unless it is named, a shorter label is taken for several labels of one sample.
_LEAST_SAMPLES_GUESSED = 8
# Beyond chance, a sample's place in its row may explain this share of the variance, and its neighbour this correlation.
_MOST_BY_PLACE, _MOST_BY_NEIGHBOUR = 0.02, 0.15
_STANDARD_ERRORS, _VALUES_COMPARED = 4, 1_000_000
# A deviation of this share of the mean is that of a constant.
_ROUNDING = 1e-9


def choose_packing(fields: dict[str, Field], options: Options) -> Packing | None:
    """None where each row is one sample, whose label or target is in no array."""
    shapes = {
        name: field.values.shape[1:]
        for name, field in fields.items()
        if not field.single and not field.column.variable and options.roles.get(name) in _ROLES_OF_SAMPLES
    }
    named = options.target or (options.label if isinstance(options.label, str) else None)
    guessed = filter(is_named_as_a_label, shapes) if options.label else ()
    for name in [named] if named else guessed:
        if len(shapes) == len(fields) and name in shapes and not options.ordered:
            packing = _of_many_samples(fields, shapes, name, is_guess=not named)
            if packing:
                return packing
    packing = Packing(1, {name: shape for name, shape in shapes.items() if math.prod(shape) == 1})
    if not packing.shapes:
        return None
    singles = {name: packing.unpacked_field(field, np.arange(len(field))) for name, field in fields.items()}
    choice = choose(singles, options)
    return packing if (choice.target or choice.label) in packing.shapes else None


def _of_many_samples(
    fields: dict[str, Field], shapes: dict[str, tuple[int, ...]], label: str, is_guess: bool
) -> Packing | None:
    """Several labels of one sample, a tag for each token and a window of a series all have such shapes too.

    Samples differ from those in that their places mean nothing, and that neighbours have nothing in common.
    """
    samples = shapes[label][0]
    fits = all(
        Packing.can_hold(shape, samples) and fields[name].values.shape[1:] == fields[name].column.shape
        for name, shape in shapes.items()
    )
    if not fits or not (_LEAST_SAMPLES_GUESSED if is_guess else 2) <= samples <= MOST_SAMPLES:
        return None
    packing = Packing(samples, shapes)
    has_features = any(map(packing.sample_shape, shapes)) or not is_guess
    if packing.sample_shape(label) or len(shapes) < 2 or not has_features or OneHot.accepts(fields[label]):
        return None
    numbers = [values for field in fields.values() if (values := _standardised(field, samples)).size]
    if any(map(_follows_its_place, numbers)) or (is_guess and any(map(_follows_its_neighbour, numbers))):
        return None
    return packing


def _standardised(field: Field, samples: int) -> Array:
    """The numbers that vary, with the shape (rows, samples, features), and 0 where one is missing."""
    if field.column.dtype.kind not in "biuf":
        return np.empty(0)
    rows = field.values[: max(_VALUES_COMPARED // field.values[0].size, 2)]
    values = rows.reshape(len(rows), samples, -1).astype(np.float64)
    known = np.isfinite(values)
    means = np.sum(values, axis=(0, 1), where=known) / np.maximum(known.sum(axis=(0, 1)), 1)
    centred = np.where(known, values - means, 0)
    deviations = centred.std(axis=(0, 1))
    varies = deviations > _ROUNDING * np.abs(means)
    scores: Array = centred[:, :, varies] / deviations[varies]
    return scores


def _follows_its_place(values: Array) -> bool:
    rows, samples, _ = values.shape
    by_chance = (1 + _STANDARD_ERRORS * math.sqrt(2 / samples)) / rows
    return bool(np.mean(values.mean(axis=0) ** 2) > _MOST_BY_PLACE + by_chance)


def _follows_its_neighbour(values: Array) -> bool:
    rows, samples, _ = values.shape
    correlations = np.mean(values[:, 1:] * values[:, :-1], axis=(0, 1))
    return bool(np.abs(correlations).mean() > _MOST_BY_NEIGHBOUR + _STANDARD_ERRORS / math.sqrt(rows * samples))
