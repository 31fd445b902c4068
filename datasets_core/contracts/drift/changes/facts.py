"""`Facts`: what a contract of either version knows of one column or one part of it, and how two sets differ."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...base.kind import Quantity
from ...base.profile import DatasetProfile, Entry
from ...tabular.kinds.category import Category
from ...tabular.kinds.number import Number
from ...tabular.kinds.time import DAY
from ..checks.missing_values import recorded_share
from ..checks.significance import ROWS_FOR_CERTAINTY
from . import counts, curve
from .counts import Counts
from .curve import Curve
from .shares import Shares, widest_gap

MISSING, INFINITE = "has no value", "is infinite"
# Times move on, but one that lies this many recorded spans, and years, before the first is a placeholder such as 1970.
_SPANS_BACK, _YEAR = 10, 365 * DAY


@dataclass
class Facts:
    column: str
    #: The shares of rows that do something, under words that complete "Column 'x' ...".
    rates: dict[str, Shares] = field(default_factory=dict)
    curve: Curve | None = None
    counts: Counts | None = None
    #: What later values keep to, also where they move on or come in a series.
    limits: tuple[float | None, float | None] = (None, None)
    moves_on: bool = False
    #: Whether all values were whole numbers. None where that is not known.
    whole: bool | None = None


def facts_of(profile: DatasetProfile) -> dict[str, Facts]:
    shown = {name: entry for name, entry in profile.entries.items() if entry.place != "hidden"}
    return {name: _of_entry(profile, entry) for name, entry in shown.items()}


def change(old: Facts, new: Facts, needed: float) -> str | None:
    """Words that complete "Column 'x' ...", on the most telling difference."""
    for words in filter(new.rates.__contains__, old.rates):
        if gap := widest_gap(old.rates[words], new.rates[words], needed):
            return f"{words} in {gap.now} of the rows, against {gap.before} before."
    if old.counts and new.counts:
        return counts.change(old.counts, new.counts, needed)
    if not old.curve or not new.curve:
        return None
    moved = None if old.moves_on or new.moves_on else curve.change(old.curve, new.curve, needed)
    return moved or _beyond(old.limits, new.curve) or _fractions(old, new, old.curve, new.curve, needed)


def _of_entry(profile: DatasetProfile, entry: Entry) -> Facts:
    kind, marks, facts = entry.kind, profile.baseline.marks(entry.name), Facts(profile.column_of(entry.name))
    slack = max(entry.tolerance, profile.entries[facts.column].tolerance)
    missing, rates = recorded_share(profile, entry), dict(kind.rates())
    if not entry.column.shape and not entry.gaps_of:
        rates = {MISSING: missing, **rates}
    if isinstance(kind, Number):
        rates[INFINITE] = sum(kind.infinite) * (1 - missing)
        facts.limits, facts.whole = kind.allowed, kind.decimals == 0
    facts.rates = {
        words: Shares.exactly(rate, entry.independent(profile.sampled), slack) for words, rate in rates.items()
    }
    if isinstance(kind, Category):
        facts.counts = _counts(profile, entry, kind, slack)
    elif isinstance(kind, Quantity) and marks.extent:
        histogram, low, high = kind.scale.histogram, marks.extent.low, marks.extent.high
        rows = entry.independent(marks.extent.present * profile.sampled)
        facts.curve = replace(Curve.of(histogram, (low, high), rows, kind.amounts_at(histogram.values)), slack=slack)
        facts.moves_on = kind.is_moving
        if not isinstance(kind, Number):
            facts.curve = replace(facts.curve, spell=kind.spelt)
        if kind.family == "time":
            facts.limits = low - _SPANS_BACK * max(high - low, _YEAR), None
    return facts


def _counts(profile: DatasetProfile, entry: Entry, kind: Category, slack: float) -> Counts:
    marks, total = profile.baseline.marks(entry.name), sum(kind.counts) + kind.rare_rows
    names = kind.classes or kind.values or range(len(kind.counts))
    listed = dict(zip(names, kind.counts, strict=False))
    plain = Counts(listed, total, entry.independent(total), profile.options.min_class_rows, slack)
    if not kind.nameless or not kind.counts:
        return plain
    return replace(
        plain,
        nameless=True,
        alphabetical=[kind.counts[code] for code in marks.alphabetical],
        spellings=replace(plain, listed=marks.spellings) if marks.spellings else None,
    )


def _beyond(limits: tuple[float | None, float | None], new: Curve) -> str | None:
    """A contract counts no fewer rows than `min_class_rows`, so any that it shows beyond a limit are no chance."""
    low, high = limits
    if low is not None and (below := new.share(np.array([low]), False)).least[0] > 0:
        return f"is below {new.spell(low)}, its old limit, in {below.in_words(0, True)} of its values."
    if high is not None and (up_to := new.share(np.array([high]), True)).most[0] < 1:
        above = up_to._replace(least=1 - up_to.most, most=1 - up_to.least)
        return f"is above {new.spell(high)}, its old limit, in {above.in_words(0, True)} of its values."
    return None


def _fractions(old: Facts, new: Facts, before: Curve, now: Curve, needed: float) -> str | None:
    """Only the fractions that many rows share are counted. Where so many rows had none, even one is news."""
    if old.whole is None or new.whole is None or old.whole == new.whole:
        return None
    whole, other = (before, now) if old.whole else (now, before)
    counted = other.mass(np.unique(other.values[other.values % 1 != 0])).least.sum()
    is_sure = widest_gap(Shares.exactly(0.0, whole.rows), Shares.exactly(counted, other.rows), needed)
    if not is_sure and whole.rows < max(ROWS_FOR_CERTAINTY, other.rows / 2):
        return None
    return "holds fractions, but held only whole numbers." if old.whole else "holds only whole numbers, but did not."
