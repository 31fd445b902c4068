"""What a check expects of the relations among a version 1 contract's columns: correlations, and the label's probe."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...drift.correlations import correlation
from ...evaluation.learners import ridge_weights
from ...stats.histogram import Histogram
from ...stats.mixture import Mixture
from ...stats.quantization import Quantized
from .version_1_distributions import Cells, label_codes
from .version_1_fields import Fields, Json
from .version_1_file import File

#: Version 1 stored the correlations of at most so many cells, spread evenly and with the last one.
_MOST_CORRELATED = 48
#: Its check ignored smaller changes than 0.1, and today's accepts the loss of a quarter.
_LEAST_CORRELATION = 0.3
_ROWS, _MOST_FEATURES, _MOST_CLASSES, _RIDGE_PENALTY = 2000, 160, 20, 0.1
#: The place of the median among the features of a sequence.
_MEDIAN_RANK = 2


class _Features(NamedTuple):
    #: For each feature, its field and its number among that field's features.
    places: list[tuple[str, int]]
    #: Shape (rows, features).
    values: Array


def correlations(file: File, cells: Cells, fields: Fields) -> list[list[Any]]:
    """The strong rank correlations of two numbers: the weaker of the real rows' and the twin's."""
    stored = file.statistics.expected.correlations
    if not stored:
        return []
    numbers = [cell.number for (name, _), own in cells.of.items() if name not in cells.scalings for cell in own]
    stride = math.ceil(len(numbers) / _MOST_CORRELATED)
    numbers = numbers[(len(numbers) - 1) % stride :: stride]
    name_of = {cell: name for name, cell in fields.cell_of.items() if fields.fitted[name]["kind"]["kind"] != "category"}
    pairs = [(first, second) for place, second in enumerate(numbers) for first in numbers[:place]]
    real, twin = (Quantized(stored[which], len(pairs)).values[0] for which in ("real", "twin"))
    weaker = np.where(np.abs(real) < np.abs(twin), real, twin).clip(-1, 1).round(2)
    return [
        [name_of[first], name_of[second], strength, file.statistics.rows]
        for (first, second), strength in zip(pairs, weaker.tolist(), strict=True)
        if abs(strength) >= _LEAST_CORRELATION and first in name_of and second in name_of
    ]


def probe(file: File, cells: Cells, fields: Fields) -> Json | None:
    """A ridge regression of the label on rows drawn from the model, by which a check sees that labels no longer fit."""
    if file.label is None or not file.has_statistics:
        return None
    codes = label_codes(file)
    rows_of = {codes[value]: count for value, count in zip(file.label.values, file.label.counts, strict=True)}
    classes = sorted(sorted(rows_of, key=lambda code: -rows_of[code])[:_MOST_CLASSES])
    bounds = np.cumsum(list(rows_of.values()))
    labels = np.array(list(rows_of))[np.searchsorted(bounds, _uniform(0) * bounds[-1])]
    probes = []
    if recognition := file.statistics.expected.recognition:
        # A model of few rows has differences of its classes that are chance. Held-out rows tell how much is real.
        rates = {codes[label]: rate for label, rate, _ in recognition}
        shares = np.array([rows_of[code] for code in classes]) / bounds[-1]
        hits = np.array([rates.get(code, 0) for code in classes])
        kappas = (hits - shares) / np.maximum(1 - shares, 1e-9)
        probes.append(_ridge(_mixture_features(cells, fields, labels), labels, classes, np.r_[shares @ kappas, kappas]))
    probes.append(_ridge(_sequence_features(file, labels), labels, classes, np.ones(len(classes) + 1)))
    best = max(filter(None, probes), key=lambda each: each["strength"], default=None)
    return best and best | {"rows": file.statistics.rows}


def _uniform(key: int) -> Array:
    return hashing.unit(key, np.arange(_ROWS), 1)[:, 0]


def _mixture_features(cells: Cells, fields: Fields, labels: Array) -> _Features:
    """A cell is about the normal score of a number, and the standardised value of a tensor: a probe's features."""
    numbers = {name: cell for name, cell in fields.cell_of.items() if fields.fitted[name]["kind"]["kind"] != "category"}
    cell_at = {(name, 0): cell for name, cell in numbers.items()}
    for name, own in fields.cells_of_tensors.items():
        cell_at |= {(name, place): cell for place, cell in enumerate(own)}
    picks = np.argsort(hashing.mix(np.arange(len(cell_at))))[:_MOST_FEATURES]
    places = [place for number, place in enumerate(cell_at) if number in picks]
    if not places:
        return _Features([], np.empty((_ROWS, 0)))
    mixture = Mixture(cells.marginal_mixture([cell_at[place] for place in places]), len(places))
    smooth, deviation = mixture.sample(1, np.arange(_ROWS), labels)
    noise = hashing.normal_quantile(hashing.unit(2, np.arange(_ROWS), len(places)))
    return _Features(places, smooth + deviation * noise)


def _sequence_features(file: File, labels: Array) -> _Features:
    """The rank of one value stands in for the median rank of a row's values, which tells at least as much."""
    codes, places, ranks = label_codes(file), [], []
    for number, (name, stored) in enumerate(file.statistics.sequences.items()):
        histograms = {
            each.label: Histogram({"values": each.values, "below": each.below, "up_to": each.up_to}, np.dtype(float))
            for each in stored
        }
        unit = _uniform(3 + number)
        values = histograms[None].quantile(unit)
        for label, code in codes.items():
            if label in histograms:
                values[labels == code] = histograms[label].quantile(unit[labels == code])
        places.append((name, _MEDIAN_RANK))
        ranks.append(histograms[None].rank(values))
    return _Features(places, np.array(ranks).T)


def _ridge(features: _Features, labels: Array, classes: list[int], ceilings: Array) -> Json | None:
    """`ceilings` bounds the strengths: first that of all classes together, and then that of each."""
    if not features.places or len(classes) < 2:
        return None
    inputs = features.values - features.values.mean(axis=0)
    answers = (labels[:, None] == classes).astype(np.float64)
    answers -= answers.mean(axis=0)
    sizes = np.sqrt((inputs**2).sum(axis=0) + 1e-5)
    weights = ridge_weights(inputs / sizes, answers, _RIDGE_PENALTY)[0] / sizes[:, None]
    predicted = inputs @ weights
    found = [correlation(predicted, answers), *map(correlation, predicted.T, answers.T)]
    strength, *class_strengths = np.minimum(found, ceilings).clip(0).round(2).tolist()
    names = list(dict.fromkeys(name for name, _ in features.places))
    return {
        "fields": names,
        "real": strength,
        "strength": strength,
        "features": [[names.index(name), number] for name, number in features.places],
        "weights": [[float(f"{weight:.2g}") for weight in row] for row in weights.tolist()],
        "classes": classes,
        "class_strengths": class_strengths,
    }
