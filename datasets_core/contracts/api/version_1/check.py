"""Every way in which a surveyed dataset breaks a contract's schema or constraints, in words."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ....schema.spec import Column
from ...base.findings import same_shape, some
from ...stats.grid import in_words
from .drift import Drift
from .profile import LENGTH_TYPE, Bounds, Version1Profile
from .survey import Survey

# A label with a class this small may be a count, whose tail goes on.
_RARE_ROWS = 10
# The share of NaN or infinity may move by this much, whatever the number of rows.
_NOT_FINITE_FLOOR = 0.02


def differences(profile: Version1Profile, survey: Survey, ignore: Collection[str]) -> list[str]:
    found = list(_schema(profile, survey, ignore))
    drift = Drift(profile, survey)
    # Columns that can still be compared: a changed type alone does not hide what else changed.
    comparable = [
        name
        for name, column in profile.spec.items()
        if name in survey.spec
        and name not in ignore
        and same_shape(column, survey.spec[name])
        and _family(column) == _family(survey.spec[name])
    ]
    for name in comparable:
        found += _constraints(profile, survey, name, drift)
    if profile.label in comparable:
        found += _labels(profile, survey, drift)
    if len(comparable) == len(profile.spec):
        found += _lengths(profile, survey)
    return found + list(drift.statistics(comparable))


def _schema(profile: Version1Profile, survey: Survey, ignore: Collection[str]) -> Iterator[str]:
    wanted, got = ({name: each[name] for name in each if name not in ignore} for each in (profile.spec, survey.spec))
    yield from (f"Column {name!r} is missing." for name in wanted if name not in got)
    yield from (f"Column {name!r} is not in the contract." for name in got if name not in wanted)
    if set(wanted) == set(got) and list(wanted) != list(got):
        yield f"The columns come in the order {list(got)}, but the contract has {list(wanted)}."
    for name in filter(got.__contains__, wanted):
        want, have = wanted[name], got[name]
        if want.dtype != have.dtype and not (want.dtype.kind == have.dtype.kind and want.dtype.kind in "SU"):
            yield f"Column {name!r} has the type {have.dtype}, but the contract has {want.dtype}."
        if not same_shape(want, have):
            yield f"Column {name!r} has the shape {have.shape}, but the contract has {want.shape}."
        if want.classes and have.classes and want.classes != have.classes:
            yield _classes(name, want.classes, have.classes)


def _classes(name: str, want: tuple[str, ...], have: tuple[str, ...]) -> str:
    lacks, adds = sorted(set(want) - set(have)), sorted(set(have) - set(want))
    changes = [f"{verb} {some(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
    change = " and ".join(changes) or "orders them differently"
    return f"Column {name!r} has other classes than the contract: it {change}. In a table, use a CategoricalDtype."


def _family(column: Column) -> object:
    if column.dtype.kind in "biuf":
        return "real"
    return column.dtype.kind if column.dtype.kind in "cSU" else column.dtype


def _constraints(profile: Version1Profile, survey: Survey, name: str, drift: Drift) -> Iterator[str]:
    tally, dtype = survey.tallies[name], profile.spec[name].dtype
    for kind, share in profile.not_finite[name].items():
        count, what = tally.not_finite[kind], "NaT" if dtype.kind in "mM" else kind.replace("nan", "NaN")
        if count and not share:
            noun = "values" if count > 1 else "value"
            yield f"Column {name!r} holds {count} {what} {noun}, but the contract has none."
        elif (
            share
            and profile.has_statistics
            and drift.differs(count / max(tally.value_count, 1), survey.rows, share, profile.rows, _NOT_FINITE_FLOOR)
        ):
            found = count / max(tally.value_count, 1)
            yield f"Column {name!r} is {found:.1%} {what}, but the contract has {share:.1%}."
    if name in profile.one_hot and tally.hot is None:
        yield f"Column {name!r} is not one-hot in every row, but the contract's is."
    if name in profile.bounds and name != profile.label:
        what = f"The text of column {name!r} has lengths" if dtype.kind in "SU" else f"Column {name!r} has values"
        yield from _range(what, tally.low, tally.high, profile.bounds[name], dtype)
    if name in profile.texts:
        new = [text for text in tally.counts or () if text not in profile.texts[name]]
        if new or tally.counts is None:
            yield f"Column {name!r} holds text that the contract does not list: {some(new) if new else 'many values'}."


def _range(what: str, low: float, high: float, bounds: Bounds, dtype: np.dtype[Any] = LENGTH_TYPE) -> Iterator[str]:
    # Bounds are stored in their shortest form, which only the column's own type turns back into them.
    slop = float(np.finfo(dtype).eps) if dtype.kind in "fc" and dtype.itemsize <= 8 else 0
    if low < bounds.lowest - slop * abs(bounds.lowest) or high > bounds.highest + slop * abs(bounds.highest):
        # After an edit by hand, what was seen may be more than what is allowed. Only the latter is ever applied.
        edited = bounds.low < bounds.lowest or bounds.high > bounds.highest
        quoted = (bounds.lowest, bounds.highest) if edited else (bounds.low, bounds.high)
        ends = (in_words(each, dtype) for each in (low, high, *quoted))
        yield what + " from {} to {}, but the contract has {} to {}.".format(*ends)


def _labels(profile: Version1Profile, survey: Survey, drift: Drift) -> Iterator[str]:
    name = str(profile.label)
    tallied = survey.tallies[name].hot if name in profile.one_hot else survey.tallies[name].counts
    if tallied is None:
        yield f"Column {name!r} no longer holds class labels."
        return
    counts = dict(sorted(tallied.items()))
    new = [label for label in counts if label not in profile.label_counts]
    if new and not _within_a_tail(profile, new, sum(map(counts.__getitem__, new)), survey.rows, drift):
        known = some(list(profile.label_counts))
        hint = "" if profile.spec[name].classes else " If it is not the label, record with another label, or None."
        yield f"Column {name!r} holds the labels {some(new)}, but the contract has {known}.{hint}"
    yield from drift.class_shares(counts)


def _within_a_tail(profile: Version1Profile, labels: list[int], count: int, rows: int, drift: Drift) -> bool:
    """Whether new values are to be expected: a label that nobody declared may be a count, with rare large values."""
    name = str(profile.label)
    if profile.spec[name].classes or name not in profile.bounds or min(profile.label_counts.values()) > _RARE_ROWS:
        return False
    allowed = profile.bounds[name].lowest <= min(labels) and max(labels) <= profile.bounds[name].highest
    return allowed and not drift.differs(count / rows, rows, 0, profile.rows, 0)


def _lengths(profile: Version1Profile, survey: Survey) -> Iterator[str]:
    for name, axis in profile.axes.items():
        (column, number), *others = axis.members
        tally, lengths = survey.tallies[column], survey.sample[column].shapes[:, number]
        assert tally.shortest is not None and tally.longest is not None
        yield from _range(f"Axis {name} has lengths", tally.shortest[number], tally.longest[number], axis.bounds)
        equals = {f"The length of {other}[{n}]": survey.sample[other].shapes[:, n] for other, n in others}
        equals |= {
            f"Column {each!r}": survey.sample[each].cells[:, 0] for each, of in profile.length_of.items() if of == name
        }
        for title, values in equals.items():
            if not np.array_equal(values, lengths):
                yield f"{title} differs from the length of {name} in some rows, but never does in the contract."
