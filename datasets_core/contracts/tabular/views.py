"""How the report shows numbers, times, categories, keys and vectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.kind import Kind, Quantity, Scalar
from ..base.views.dispatch import views_of
from ..base.views.distributions import bars_view, even_quantiles, format_numbers, histogram_view
from ..base.views.examples import texts_view
from ..base.views.rows import Examples, PlottedRows, name_of
from ..base.views.types import Origin, View
from .kinds.identifier import Identifier
from .kinds.one_hot import OneHot
from .kinds.time import DAY, SECOND, Time
from .kinds.vector import Vector

_MOST_NAMED = 1000
_UNITS = {"d": DAY, "h": 3600 * SECOND, "min": 60 * SECOND, "s": SECOND, "ms": 1000}


@views_of.register
def _shares(kind: Scalar, name: str, rows: PlottedRows) -> list[View]:
    column, histogram = rows.profile.entries[name].column, kind.scale.histogram
    common = np.argsort(-histogram.masses, kind="stable")[: min(_MOST_NAMED, len(rows.draw))]
    common = common[histogram.masses[common] > 0]
    codes = histogram.values[common]
    # A kind decodes one code for each row of a draw.
    values = kind.decode(np.resize(codes, len(rows.draw)), name, column, rows.draw)[: len(codes)].tolist()
    names = {code: name_of(value, column) for code, value in zip(codes.tolist(), values, strict=True)}
    recorded: dict[str | None, float] = dict(zip(names.values(), histogram.masses[common].tolist(), strict=True))
    recorded[None] = round(1 - sum(recorded.values()), 9)
    counts: dict[Origin, Mapping[str | None, float]] = {"recorded": recorded}
    for origin, field in rows.fields(name).items():
        found = kind.encode(field)[~field.missing]
        unlisted = [name_of(value, field.column) for value in field.present[np.isnan(found)].tolist()]
        counts[origin] = Counter([*map(names.get, found[~np.isnan(found)].tolist()), *unlisted])
    view = bars_view(counts)
    if kind.gains_from_text():
        view.note = "Stand-in names, matched by rank."
    return [view]


@views_of.register
def _numbers(kind: Quantity, name: str, rows: PlottedRows) -> list[View]:
    if rows.profile.entries[name].column.dtype.kind == "b":
        return _shares(kind, name, rows)
    return [_histogram(kind, name, rows, format_numbers)]


@views_of.register
def _times(kind: Time, name: str, rows: PlottedRows) -> list[View]:
    return [_histogram(kind, name, rows, _format_durations if kind.family == "duration" else _format_times)]


@views_of.register
def _keys(kind: Identifier, name: str, rows: PlottedRows) -> list[View]:
    # A key tells nothing of the label, so it gets no caption.
    examples = {origin: Examples(table, [""] * len(table)) for origin, (table, _) in rows.examples(name).items()}
    return [texts_view(name, examples)]


@views_of.register(Vector)
@views_of.register(OneHot)
def _only_parts(kind: Kind, name: str, rows: PlottedRows) -> list[View]:
    """The views of its parts show all there is."""
    return []


def _histogram(kind: Quantity, name: str, rows: PlottedRows, format_ticks: Callable[[Array], list[str]]) -> View:
    entry, count = rows.profile.entries[name], len(rows.draw)
    amounts: dict[Origin, Array] = {}
    if entry.missing < 1:
        recorded = kind.decode(even_quantiles(kind.scale.histogram, count), name, entry.column, rows.draw)
        amounts["recorded"] = kind.amounts(Field(name, entry.column, recorded, np.zeros(count, bool)))
    amounts |= {origin: kind.amounts(field)[~field.missing] for origin, field in rows.fields(name).items()}
    return histogram_view(amounts, format_ticks, kind.least_change)


def _format_durations(microseconds: Array) -> list[str]:
    longest = np.abs(microseconds).max()
    unit, length = next((each for each in _UNITS.items() if longest >= 3 * each[1]), ("µs", 1))
    return [f"{each / length:.3g} {unit}" for each in microseconds]


def _format_times(microseconds: Array) -> list[str]:
    moments, span = microseconds.astype(np.int64).astype("M8[us]"), np.ptp(microseconds)
    if span > 3 * DAY or not span:
        return [str(each) for each in moments.astype("M8[M]" if span > 700 * DAY else "M8[D]")]
    left_out = "YYYY-" if span >= DAY else "YYYY-MM-DDT"
    unit = "m" if span > 600 * SECOND else "s"
    return [str(each)[len(left_out) :].replace("T", " ") for each in moments.astype(f"M8[{unit}]")]
