"""Statistical differences from a contract, in words.

A difference counts only if it is both larger than a floor, and so unlikely at these sample sizes that
chance would give it about once in 100,000 comparisons.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ....schema.blocks import Array
from ...stats.grid import in_words, thinned
from ...stats.histogram import Histogram
from ...stats.likelihood_ratio import log_odds_of_a_change
from ...stats.quantization import Quantized
from . import relations
from .profile import Version1Profile
from .survey import Survey

# Chance passes a log-likelihood ratio of 12 with a probability below exp(-12), or 6 in a million.
_LOG_ODDS = 12
# The floors are what a twin's own rounding can cause: a share of the values, deviations of a picture's cells,
# a correlation, and a share of the rows that look like their class.
_HISTOGRAM_FLOOR, _PICTURE_FLOOR, _CORRELATION_FLOOR, _RECOGNITION_FLOOR = 0.025, 0.08, 0.1, 0.12
# A value that vanishes altogether counts from a smaller share.
_VANISHED_FLOOR = 0.002
# A class's share may move by this part of itself.
_CLASS_SHARE_PARTS = 5
# Standard errors allowed. A picture is one comparison; correlations are up to 1,128, of which chance picks the worst.
_PICTURE_ERRORS, _CORRELATION_ERRORS = 4, 5.5
# Moving a share of the rows moves a rank correlation by at most three times that share.
_CORRELATION_PER_TILT = 3
_MOST_CELLS_COMPARED = 2_000_000


class Drift:
    def __init__(self, profile: Version1Profile, survey: Survey) -> None:
        self._profile, self._survey = profile, survey
        # A small fake holds every class once, which tilts it towards the rare ones by at most this share.
        shares = np.array(list(profile.label_counts.values()) or [profile.rows]) / profile.rows
        self._tilt = float(np.abs(shares - 1 / len(shares)).sum() / 2 * min(1, len(shares) / survey.rows))

    def differs(self, share: float, rows: int, recorded: float, recorded_rows: float, floor: float) -> bool:
        """A likelihood-ratio test of two shares, after `share` has been moved by `floor` towards `recorded`."""
        if abs(share - recorded) <= floor:
            return False
        share += math.copysign(floor, recorded - share)
        return log_odds_of_a_change(share, rows, recorded, recorded_rows) > _LOG_ODDS

    def class_shares(self, counts: Mapping[int, int]) -> Iterator[str]:
        profile, rows = self._profile, self._survey.rows
        for label, recorded in profile.label_counts.items():
            share, expected = counts.get(label, 0) / rows, recorded / profile.rows
            # That tilt takes from common classes in proportion, and gives each rare one a row.
            tilt = min(self._tilt, max(expected * len(profile.label_counts), 1) / rows)
            if self.differs(
                share, rows, expected, profile.rows, tilt + (expected / _CLASS_SHARE_PARTS if share else 0)
            ):
                found = f"is {share:.1%} of the rows" if share else "is missing"
                yield f"Class {self._class(label)} {found}, but {expected:.1%} in the contract."

    def statistics(self, comparable: Collection[str]) -> Iterator[str]:
        profile, survey = self._profile, self._survey
        whole = len(comparable) == len(profile.spec)
        for feature in profile.features:
            if whole or (not feature.is_axis and feature.name in comparable):
                cells = profile.cells(survey, feature.name, feature.is_axis)
                text = not feature.is_axis and profile.spec[feature.name].dtype.kind in "SU"
                title = f"The length of the text in column {feature.name!r}" if text else feature.title
                lanes = [cells] if feature.scaling else list(cells.T[:, :, None])
                for number, (histogram, lane) in enumerate(zip(feature.histograms, lanes, strict=True)):
                    place = f" at position {number}" if len(lanes) > 1 else ""
                    yield from self._histogram(title + place, histogram, lane, profile.sampled)
        for name in filter(comparable.__contains__, profile.sequences):
            yield from self._sequence(name, profile.labels(survey) if whole else None)
        if whole and profile.expected:
            all_cells = profile.feature_cells(survey)
            scaled = profile.scaled(all_cells)
            yield from self._pictures(scaled)
            yield from self._correlations(all_cells)
            yield from self._recognition(scaled)

    def _histogram(self, title: str, histogram: Histogram, cells: Array, recorded_rows: float) -> Iterator[str]:
        by_row = histogram.shares_by_row(cells[: _MOST_CELLS_COMPARED // cells.shape[1]])
        if not len(by_row):
            return
        shares, expected = by_row.mean(axis=0), histogram.shares
        variance = by_row.var(axis=0)
        if cells.shape[1] == 1:
            variance = np.maximum(variance, expected * (1 - expected))
        # Bernstein's inequality. Rows count, not cells, since the cells of a row go together.
        odds = _LOG_ODDS * (1 / len(by_row) + 1 / recorded_rows)
        excess = np.abs(shares - expected) - np.sqrt(2 * variance * odds) - odds * 2 / 3
        worst = int(excess.argmax())
        different = excess[worst] > _HISTOGRAM_FLOOR + self._tilt
        if not different and cells.shape[1] == 1:
            # A rare flag that is never set differs by less than the floor, but has clearly changed.
            lost = np.where((shares == 0) | (shares == 1), np.abs(shares - expected), 0)
            worst = int(lost.argmax())
            different = self.differs(0, len(by_row), lost[worst], recorded_rows, _VANISHED_FLOOR + self._tilt)
        if different:
            yield (
                f"{title} is distributed differently: {shares[worst]:.1%} of its values are "
                f"{'at most' if worst % 2 else 'below'} {in_words(histogram.values[worst // 2], histogram.dtype)}, "
                f"but {expected[worst]:.1%} in the contract."
            )

    def _sequence(self, name: str, labels: Array | None) -> Iterator[str]:
        profile, piece = self._profile, self._survey.sample[name]
        cells = piece.cells if piece.thin else thinned(piece.cells)
        for label, histogram in profile.sequences[name].items():
            if label is None:
                yield from self._histogram(f"Column {name!r}", histogram, cells, profile.sampled)
            elif labels is not None:
                rows = profile.sampled * profile.label_counts[label] / profile.rows
                title = f"Column {name!r} in class {self._class(label)}"
                yield from self._histogram(title, histogram, cells[labels == label], rows)

    def _pictures(self, scaled: Array) -> Iterator[str]:
        for feature in self._profile.features:
            if feature.scaling:
                expected = self._profile.expected["pictures"][feature.name]
                deviation = Quantized(expected["deviation"], feature.cells.stop - feature.cells.start).values[0]
                distance = relations.picture_distance(self._profile, feature, scaled, deviation)
                allowed = _PICTURE_FLOOR + expected["slack"] + _PICTURE_ERRORS * (self._standard_error + self._tilt)
                if distance > allowed:
                    yield (
                        f"{feature.title} has a different average picture: it is {distance:.2f} deviations from the "
                        f"contract's, and {allowed:.2f} are allowed. Are the axes or the scale different?"
                    )

    def _correlations(self, cells: list[Array]) -> Iterator[str]:
        profile, expected = self._profile, self._profile.expected["correlations"]
        if not expected:
            return
        found = relations.correlations(profile, cells)
        real, twin = (Quantized(expected[which], len(found)).values[0] for which in ("real", "twin"))
        excess = np.abs(found - np.clip(found, np.minimum(real, twin), np.maximum(real, twin)))
        lanes = relations.correlated_lanes(profile)
        first, second = np.tril_indices(len(lanes), -1)
        chance = _CORRELATION_ERRORS * self._standard_error + _CORRELATION_PER_TILT * self._tilt
        for pair in np.flatnonzero(excess > _CORRELATION_FLOOR + chance):
            one, other = (self._lane(*lanes[number]) for number in (second[pair], first[pair]))
            yield f"The correlation of {one} with {other} is {found[pair]:.2f}, but {real[pair]:.2f} in the contract."

    def _recognition(self, scaled: Array) -> Iterator[str]:
        profile, labels = self._profile, self._profile.labels(self._survey)
        if labels is None or profile.mixture is None:
            return
        guesses = profile.mixture.classify(scaled)
        found = relations.recognition(labels, guesses)
        # Hits, rows, expected hits and recorded rows, over all classes.
        total = np.zeros(4)
        for label, expected, recorded_rows in profile.expected["recognition"]:
            hits, rows = found.get(label, (0, 0))
            total += hits, rows, expected * rows, recorded_rows * bool(rows)
            if rows and self._falls_short(hits, rows, expected * rows, recorded_rows):
                usual = Counter(guesses[(labels == label) & (guesses != label)].tolist()).most_common(1)[0][0]
                yield (
                    f"Only {hits / rows:.0%} of the rows labelled {self._class(label)} look like that class, but "
                    f"{expected:.0%} in the contract; the most common likeness is {self._class(usual)}."
                )
        if total[1] and self._falls_short(*total):
            yield (
                f"The labels in {profile.label!r} do not fit their rows: {total[0] / total[1]:.0%} of the rows look "
                f"like their class, but {total[2] / total[1]:.0%} in the contract."
            )

    def _falls_short(self, hits: int, rows: int, expected_hits: float, recorded_rows: int) -> bool:
        return hits < expected_hits and self.differs(
            hits / rows, rows, expected_hits / rows, recorded_rows, _RECOGNITION_FLOOR
        )

    @property
    def _standard_error(self) -> float:
        return math.sqrt(1 / self._survey.sampled + 1 / self._profile.sampled)

    def _class(self, label: int | None) -> str:
        classes = self._profile.spec[str(self._profile.label)].classes or ()
        if label is None:
            return "one of the small classes"
        return (
            f"{label} ({classes[label]})" if 0 <= label < len(classes) and classes[label] != str(label) else str(label)
        )

    def _lane(self, number: int, cell: int) -> str:
        feature = self._profile.features[number]
        if feature.is_axis:
            return f"the length of {feature.name}"
        return f"{feature.name!r}[{cell}]" if len(feature.histograms) > 1 else repr(feature.name)
