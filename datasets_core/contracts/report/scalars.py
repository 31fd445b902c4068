"""The view of a single number, time or category, from the interface of `Scalar` alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.draw import Draw
from ..base.field import Field
from ..base.kind import Quantity, Scalar
from ..base.profile import Entry
from ..tabular.kinds.time import DAY, SECOND
from .distributions import bins_of, shares_of, spelt, values_like
from .views import Origin, View

_MOST_NAMED = 1000
_UNITS = {"d": DAY, "h": 3600 * SECOND, "min": 60 * SECOND, "s": SECOND, "ms": 1000}


def scalar_view(title: str, entry: Entry, kind: Scalar, fields: Mapping[Origin, Field], draw: Draw) -> View:
    if isinstance(kind, Quantity) and entry.column.dtype.kind != "b":
        recorded = kind.decode(values_like(kind.scale.histogram, len(draw)), entry.name, entry.column, draw)
        amounts: dict[Origin, Array] = {
            "recorded": kind.amounts(Field(entry.name, entry.column, recorded, np.zeros(len(draw), bool)))
        }
        amounts |= {origin: kind.amounts(field)[~field.missing] for origin, field in fields.items()}
        if entry.missing == 1:
            del amounts["recorded"]
        spell = {"time": _times, "duration": _durations}.get(kind.family, spelt)
        return bins_of(title, amounts, spell, kind.least_change)
    view = shares_of(title, _counts(entry, kind, fields, draw))
    if kind.gains_from_text():
        view.note = "Stand-in names, matched by rank."
    return view


def _counts(
    entry: Entry, kind: Scalar, fields: Mapping[Origin, Field], draw: Draw
) -> dict[Origin, Mapping[str | None, float]]:
    histogram = kind.scale.histogram
    common = np.argsort(-histogram.masses, kind="stable")[: min(_MOST_NAMED, len(draw))]
    common = common[histogram.masses[common] > 0]
    codes = histogram.values[common]
    # A kind decodes one code for each row of a draw.
    values = kind.decode(np.resize(codes, len(draw)), entry.name, entry.column, draw)[: len(codes)].tolist()
    names = {code: name_of(value, entry.column) for code, value in zip(codes.tolist(), values, strict=True)}
    recorded: dict[str | None, float] = dict(zip(names.values(), histogram.masses[common].tolist(), strict=True))
    recorded[None] = round(1 - sum(recorded.values()), 9)
    counts: dict[Origin, Mapping[str | None, float]] = {"recorded": recorded}
    for origin, field in fields.items():
        found = kind.encode(field)[~field.missing]
        unplaced = [name_of(value, field.column) for value in field.present[np.isnan(found)].tolist()]
        counts[origin] = Counter([*map(names.get, found[~np.isnan(found)].tolist()), *unplaced])
    return counts


def name_of(value: object, column: Column) -> str:
    """A declared class by its name, and any other value as it is."""
    if column.classes and isinstance(value, int | float) and 0 <= value < len(column.classes):
        return column.classes[int(value)]
    return str(value)


def _durations(microseconds: Array) -> list[str]:
    longest = np.abs(microseconds).max()
    unit, length = next((each for each in _UNITS.items() if longest >= 3 * each[1]), ("µs", 1))
    return [f"{each / length:.3g} {unit}" for each in microseconds]


def _times(microseconds: Array) -> list[str]:
    moments, span = microseconds.astype(np.int64).astype("M8[us]"), np.ptp(microseconds)
    if span > 3 * DAY or not span:
        return [str(each) for each in moments.astype("M8[M]" if span > 700 * DAY else "M8[D]")]
    # Without the year, and within a day without the date.
    start, unit = (5, "m") if span >= DAY else (11, "m" if span > 600 * SECOND else "s")
    return [str(each)[start:].replace("T", " ") for each in moments.astype(f"M8[{unit}]")]
