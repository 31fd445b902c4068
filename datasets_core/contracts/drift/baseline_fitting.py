"""The last step of a recording: measuring what checks will expect, so that both fresh rows and the twin pass."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...host import progress
from ...schema.blocks import Array
from ..base.baseline import Baseline, Extent, FieldBaseline
from ..base.categorical import Categorical
from ..base.field import Field, Totals
from ..base.kind import Quantity, Scalar
from ..base.profile import DatasetProfile, Entry, Summary
from ..base.table import Table
from ..stats.counting import count_entities, first_of_each_entity
from ..stats.histogram import Histogram, distance
from ..stats.knots import Knots, fit_knots
from ..stats.limits import usual_range
from . import correlations, duplicates, missing_patterns, probe
from .category_counts import spelling
from .number_drift import largest_tie

_SUMMARY_STEPS, _SUMMARY_VALUES = 24, 16
# A sample of n rows misses its own distribution by about this much over the root of n.
_SAMPLING_NOISE = 0.9


def measure(profile: DatasetProfile, real: Table, twin: Table) -> None:
    """Fills in `profile.baseline`, and each entry's slack and summaries."""
    baseline = profile.baseline = Baseline()
    for name in progress.track(twin.fields, "Measuring", "column"):
        entry = profile.entries[name]
        if isinstance(entry.kind, Scalar):
            codes = [twin.codes(name)]
            if (field := real.field(name)).entities is not None:
                # The histogram may count entities, and a check counts rows. It knows no entities when it codes them.
                codes += [real.codes(name), entry.kind.encode(replace(field, entities=None))]
            entry.slack = max(_slack(entry.kind, each) for each in codes)
        if entry.place != "hidden":
            baseline.fields[name] = _field_baseline(entry, real, twin, profile.options.min_class_rows)
    baseline.fields = {name: own for name, own in baseline.fields.items() if own != FieldBaseline()}
    if duplicates.columns_of(profile):
        baseline.duplicates = [(duplicates.Duplicates(profile, each).count, len(each)) for each in (real, twin)]
    steady = [
        name
        for name, entry in profile.entries.items()
        if entry.place != "hidden" and not (isinstance(entry.kind, Quantity) and entry.kind.is_moving)
    ]
    scalars = [name for name in steady if isinstance(profile.kinds[name], Scalar)]
    baseline.correlations = correlations.discover(real, twin, scalars, profile.outcome)
    outcome_first = sorted(scalars, key=lambda name: name != profile.outcome)
    baseline.missing_patterns = missing_patterns.discover(real, twin, outcome_first, profile.options.min_class_rows)
    if profile.outcome in steady:
        some = slice(probe.MOST_ROWS)
        baseline.probe = probe.fit(profile, real.take(some), twin.take(some), steady)


def _slack(kind: Scalar, codes: Array) -> float:
    """How far the twin's distribution misses the recorded one, beyond what its number of rows explains."""
    codes, histogram = codes[np.isfinite(codes)], kind.scale.histogram
    if not len(codes):
        return 0.0
    values, counts = np.unique(codes, return_counts=True)
    knots = np.minimum(np.searchsorted(histogram.values, values), len(histogram.values) - 1)
    listed = (histogram.values[knots] == values) & (histogram.masses[knots] > 0)
    on_a_knot = np.abs(counts / len(codes) - histogram.masses[knots])[listed].max(initial=0)
    missed = max(distance(histogram, codes), float(on_a_knot))
    return round(max(missed - _SAMPLING_NOISE / math.sqrt(len(codes)), 0.0), 3)


def _field_baseline(entry: Entry, real: Table, twin: Table, min_rows: int) -> FieldBaseline:
    name, kind, own = entry.name, entry.kind, FieldBaseline()
    field, entities = real.field(name), real.field(name).entities
    if isinstance(kind, Quantity):
        amounts = [each.amounts(name) for each in (real, twin)]
        # A time is compared to the second, where its code may count days.
        tied = amounts if kind.family == "time" else [each.codes(name) for each in (real, twin)]
        own.extent = _extent(amounts, tied, [kind.scale.histogram] * 2, min_rows, entities, field.totals)
        kind.adopt(own)
    if isinstance(kind, Categorical) and kind.nameless and field.is_text:
        own.spellings = _spellings(field, kind.frequencies.total, min_rows)
        if not kind.frequencies.rare_rows:
            code_of = dict(zip(field.present, real.codes(name)[~field.missing].tolist(), strict=True))
            own.alphabetical = [int(code_of[value]) for value in sorted(code_of)]
    of_twin = kind.summaries(twin.field(name))
    for title, values in kind.summaries(field).items():
        both = [values.astype(np.float64), of_twin[title].astype(np.float64)]
        summary = entry.summaries[title] = Summary(_knots(both[0], min_rows, entities), _knots(both[1], min_rows, None))
        if extent := _extent(both, both, [summary.real.histogram, summary.twin.histogram], min_rows, entities):
            own.summaries[title] = extent
    return own


def _spellings(field: Field, total: int, min_rows: int) -> dict[str, int]:
    """The rows of each `spelling` that enough entities have, scaled to the `total` that the kind has counted."""
    found, places = np.unique([spelling(text) for text in field.present], return_inverse=True)
    holders = count_entities(places, field.entities_of(~field.missing))
    counts = np.bincount(places) * total / max(len(places), 1)
    return {
        str(each): round(count) for each, count, held in zip(found, counts, holders, strict=True) if held >= min_rows
    }


def _extent(
    numbers: list[Array],
    tied: list[Array],
    histograms: list[Histogram],
    min_rows: int,
    entities: Array | None,
    totals: Totals | None = None,
) -> Extent | None:
    """Each list holds the real rows and the twin's. Ties are counted in `tied`. `totals` cover the unsampled rows."""
    real, twin = (np.sort(each[np.isfinite(each)]) for each in numbers)
    if not len(real):
        return None
    low, high = float(real[0]), float(real[-1])
    if totals and np.isfinite(totals.low):
        low, high = min(low, float(totals.low)), max(high, float(totals.high))
    once_each = numbers[0][first_of_each_entity(numbers[0], entities)]
    low, high = usual_range(np.sort(once_each[np.isfinite(once_each)]), low, high, min_rows)
    if len(twin) and (twin[0] < low or twin[-1] > high):
        twin_low, twin_high = usual_range(twin, float(twin[0]), float(twin[-1]), min_rows)
        low, high = twin_low if twin[0] < low else low, twin_high if twin[-1] > high else high
    real_tie, twin_tie = map(largest_tie, histograms, tied)
    tie = max(real_tie, round(twin_tie * len(real) / max(len(twin), 1)))
    return Extent(low, high, tie, float(f"{len(real) / len(numbers[0]):.2g}"))


def _knots(values: Array, min_rows: int, entities: Array | None) -> Knots:
    finite, owners = values[np.isfinite(values)], None if entities is None else entities[np.isfinite(values)]
    return fit_knots(finite, bool((finite % 1 == 0).all()), min_rows, _SUMMARY_STEPS, _SUMMARY_VALUES, owners)
