"""What a version 1 contract knows, as `Facts`. It has no kinds, so against version 2 its arrays meet the twin's."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....schema.blocks import Array
from ...api.version_1 import relations
from ...api.version_1.profile import Feature, Version1Profile
from ...base.kind import axis_name
from ...base.profile import DatasetProfile
from ...base.twin import Twin
from ...stats.grid import as_numbers, cells_of, in_words, thinned
from ...stats.histogram import Histogram
from ...stats.quantization import Quantized
from ...tabular.kinds.one_hot import class_of
from ..checks.significance import weakening
from .counts import Counts
from .curve import Curve
from .facts import INFINITE, MISSING, Facts
from .shares import Shares, widest_gap

# Version 1 blurs its knots, by which a share may be off. A twin's values may miss the real ones by the second figure.
_SLACK, _SLACK_OF_A_TWIN = 0.005, 0.15
_TWIN_ROWS, _ROWS_PER_READ = 256, 16
# What counts besides chance: deviations of an average picture's cells, a correlation, and a share of recognised rows.
_PICTURE_FLOOR, _PICTURE_FLOOR_OF_A_TWIN, _CORRELATION_FLOOR, _RECOGNITION_FLOOR = 0.05, 0.2, 0.1, 0.1
# The standard errors that one comparison of average pictures is allowed.
_PICTURE_ERRORS = 4


def facts_of(profile: Version1Profile) -> dict[str, Facts]:
    """Under the names that version 2 gives the same things, where it has them."""
    found = {name: _of_column(profile, name) for name in profile.spec}
    for feature in profile.features:
        for name, column, histogram in _lanes(profile, feature):
            facts = found.setdefault(name, Facts(column))
            bounds = profile.axes[feature.name].bounds if feature.is_axis else profile.bounds.get(column)
            present = 1 - sum(profile.not_finite[column].values())
            ends = (bounds.low, bounds.high) if bounds else (-math.inf, math.inf)
            facts.curve = replace(Curve.of(histogram, ends, profile.sampled * present), slack=_SLACK)
            classes = _classes(profile, column)
            if classes and name in (column, class_of(column)) and histogram.discrete:
                counts = np.rint(histogram.masses * profile.sampled).astype(int).tolist()
                facts.counts = _counts(dict(zip(histogram.values.astype(int).tolist(), counts, strict=True)), classes)
            if histogram.dtype.kind in "mM":
                facts.curve, facts.moves_on = _of_times(facts.curve, histogram), histogram.dtype.kind == "M"
    for name, histograms in profile.sequences.items():
        if None in histograms:
            curve = Curve.of(histograms[None], (-math.inf, math.inf), profile.sampled)
            found[values_of(name)] = Facts(name, curve=replace(curve, slack=_SLACK))
    if profile.label is not None:
        name = class_of(profile.label) if profile.label in profile.one_hot else profile.label
        classes = _classes(profile, profile.label)
        found.setdefault(name, Facts(profile.label)).counts = _counts(profile.label_counts, classes)
    return found


def values_of(name: str) -> str:
    """The name of the facts on all the values of an array together."""
    return f"{name}[values]"


@dataclass
class TwinCells:
    """A version 2 contract's twin, as version 1 would have measured it."""

    profile: DatasetProfile

    def facts(self, profile: Version1Profile, wanted: dict[str, Facts], known: Collection[str]) -> dict[str, Facts]:
        """Those of the arrays of numbers that only the version 1 contract has."""
        found, rows = {}, min(self.profile.sampled, _TWIN_ROWS)
        for name, facts in wanted.items():
            column = self.profile.spec.get(facts.column)
            if name in known or not facts.curve or not column or not column.shape or column.dtype.kind not in "biufc":
                continue
            lanes = [each for each in profile.features if each.name == facts.column and not each.scaling]
            names = [each for lane in lanes for each, _, _ in _lanes(profile, lane)]
            if name == values_of(facts.column):
                numbers = self.cells(facts.column)
            elif name in names and self.cells(facts.column).shape[1] == len(names):
                numbers = self.cells(facts.column)[:, names.index(name)]
            else:
                continue
            if len(numbers := numbers[np.isfinite(numbers)]):
                found[name] = Facts(facts.column, curve=Curve.through(numbers, rows, _SLACK_OF_A_TWIN))
        return found

    def cells(self, name: str) -> Array:
        return self._cells[name]

    @cached_property
    def _cells(self) -> dict[str, Array]:
        twin, spec = Twin(self.profile, 0, "judge", 1), self.profile.spec
        pieces: dict[str, list[Array]] = {name: [] for name in spec if spec[name].dtype.kind in "biufc"}
        for start in range(0, _TWIN_ROWS, _ROWS_PER_READ):
            draw = twin.draw(np.arange(start, start + _ROWS_PER_READ))
            for name, rows in pieces.items():
                cells = [cells_of(as_numbers(np.asarray(row)[None])) for row in twin.column(draw, name)]
                rows += map(thinned, cells) if spec[name].variable else cells
        return {name: np.concatenate(rows).astype(np.float64) for name, rows in pieces.items()}


def of_average_picture(profile: Version1Profile, other: Version1Profile | TwinCells, name: str) -> str | None:
    """Words that complete "Column 'x' ...". The values alone do not show swapped axes or channels."""
    if (own := _average(profile, name)) is None:
        return None
    average, deviation = own
    if isinstance(other, TwinCells):
        rows, floor = min(other.profile.sampled, _TWIN_ROWS), _PICTURE_FLOOR_OF_A_TWIN
        other_average = np.nanmean(other.cells(name), axis=0)
    elif theirs := _average(other, name):
        rows, floor, other_average = other.sampled, _PICTURE_FLOOR, theirs[0]
    else:
        return None
    # Corners that hardly ever vary would otherwise count for too much.
    deviation = np.maximum(deviation, max(0.25 * float(np.sqrt(np.mean(deviation**2))), 1e-9))
    distance = float(np.sqrt(np.mean(((other_average - average) / deviation) ** 2)))
    if not distance > floor + _PICTURE_ERRORS * math.sqrt(1 / rows + 1 / profile.sampled):
        return None
    return f"has another average picture, {distance:.2f} deviations from the old one."


def of_relations(old: Version1Profile, new: Version1Profile, sound: Collection[str], needed: float) -> Iterator[str]:
    if old.label == new.label and old.label in sound and set(old.spec) == set(new.spec):
        before, now = _recognised(old), _recognised(new)
        if before and now and (gap := widest_gap(before, now, needed)):
            yield f"Of the rows, {gap.now} look like their class in {old.label!r}, against {gap.before} before."
    old_pairs, new_pairs, told = _correlations(old, sound), _correlations(new, sound), set[str]()
    changes = {pair: abs(old_pairs[pair] - new_pairs[pair]) for pair in old_pairs if pair in new_pairs}
    for pair in sorted(changes, key=lambda pair: -changes[pair]):
        evidence = weakening(0, new.sampled, changes[pair] - _CORRELATION_FLOOR, old.sampled)
        if evidence > needed + math.log(len(changes)) and told.isdisjoint(pair):
            told.update(pair)
            yield (
                f"The correlation of {pair[0]!r} and {pair[1]!r} is {new_pairs[pair]:.2f}, but was "
                f"{old_pairs[pair]:.2f}."
            )


def _of_column(profile: Version1Profile, name: str) -> Facts:
    facts, shares, column = Facts(name), profile.not_finite[name], profile.spec[name]
    if column.dtype.kind not in "SU" and column.missing is None:
        rates = {MISSING: shares["nan"], INFINITE: shares["inf"] + shares["-inf"]}
        facts.rates = {words: Shares.exactly(rate, profile.rows) for words, rate in rates.items()}
    if column.dtype.kind in "biuf" and not column.shape and profile.has_statistics:
        facts.whole = column.dtype.kind != "f" or name in profile.steps
    if name in profile.texts:
        total = sum(profile.texts[name].values())
        facts.counts = Counts(profile.texts[name], total, total if not column.shape else profile.rows)
    return facts


def _lanes(profile: Version1Profile, feature: Feature) -> Iterator[tuple[str, str, Histogram]]:
    """For each histogram, the name of its facts and its column."""
    if feature.is_axis:
        name, axis = profile.axes[feature.name].members[0]
        yield axis_name(name, profile.spec[name], axis), name, feature.histograms[0]
        return
    name, column = feature.name, profile.spec[feature.name]
    if feature.scaling:
        names = [values_of(name)]
    elif name in profile.one_hot:
        names = [class_of(name)]
    elif column.dtype.kind in "SU":
        names = [
            f"{name}[characters{f' of {each}' if column.shape else ''}]" for each in range(len(feature.histograms))
        ]
    elif column.shape or column.dtype.kind == "c":
        names = [f"{name}[{each}]" for each in range(len(feature.histograms))]
    else:
        names = [name]
    yield from ((each, name, histogram) for each, histogram in zip(names, feature.histograms, strict=True))


def _classes(profile: Version1Profile, name: str) -> tuple[str, ...] | None:
    column = profile.spec[name]
    return tuple(map(str, range(int(column.shape[0] or 0)))) if name in profile.one_hot else column.classes


def _counts(by_number: dict[int, int], classes: tuple[str, ...] | None) -> Counts:
    names = dict(enumerate(classes or ()))
    total = sum(by_number.values())
    return Counts({names.get(number, number): count for number, count in by_number.items()}, total, total)


def _of_times(curve: Curve, histogram: Histogram) -> Curve:
    """In microseconds, as version 2 has them. Months and years have no fixed length, and stay as they are."""
    unit = np.datetime_data(histogram.dtype)
    factor = 1.0 if unit[0] in ("Y", "M", "generic") else float(np.timedelta64(1, unit) / np.timedelta64(1, "us"))
    return replace(curve.scaled(factor, 0, 0), spell=lambda amount: in_words(amount / factor, histogram.dtype))


def _average(profile: Version1Profile, name: str) -> tuple[Array, Array] | None:
    """Each cell's mean and deviation, in the column's own unit."""
    for feature in profile.features:
        if feature.name == name and feature.scaling and profile.mixture and profile.expected:
            (offset, factor), width = feature.scaling, feature.cells.stop - feature.cells.start
            deviation = Quantized(profile.expected["pictures"][name]["deviation"], width).values[0]
            return profile.mixture.centre[feature.cells] / factor + offset, deviation / factor
    return None


def _recognised(profile: Version1Profile) -> Shares | None:
    """The share of rows that look like their class. More rows teach more, so it may be off by a good deal."""
    classes = profile.expected.get("recognition")
    if classes is None or profile.label is None or profile.sampled < 2:
        return None
    # Half of the rows were held out, and a class of which none was recognised is not listed.
    rows, by_guessing = profile.sampled // 2, max(profile.label_counts.values()) / profile.rows
    recognised = sum(share * count for _, share, count in classes) / rows
    return Shares.exactly(max(recognised, by_guessing), rows, _RECOGNITION_FLOOR / 2)


def _correlations(profile: Version1Profile, sound: Collection[str]) -> dict[tuple[str, str], float]:
    if not (stored := profile.expected.get("correlations")):
        return {}
    lanes = [list(_lanes(profile, profile.features[n]))[cell] for n, cell in relations.correlated_lanes(profile)]
    firsts, seconds = np.tril_indices(len(lanes), -1)
    pairs = zip(seconds, firsts, Quantized(stored["real"], len(firsts)).values[0].tolist(), strict=True)
    return {(lanes[a][0], lanes[b][0]): value for a, b, value in pairs if {lanes[a][1], lanes[b][1]} <= {*sound}}
