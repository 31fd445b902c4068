"""Pictures, signals, text and other columns that a kind sums up in a few numbers for each row.

Each contract measures on a scale of its own: brightness in deviations of its own pixels, say. So both kinds measure
the same rows of the new twin, which shows how one scale converts to the other. What is compared is the real rows.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....schema.blocks import Array
from ...base.kind import Scalar
from ...base.profile import DatasetProfile, Entry
from ...tabular.kinds.identifier import Identifier
from . import curve
from .curve import Curve
from .shares import Shares, widest_gap
from .twins import Twins

# A converted number may be off by this many deviations of what the conversion leaves unexplained.
_DEVIATIONS_OF_BLUR = 2
# Where the line explains nothing, the twin alone speaks, and it may miss the real rows by this share of them.
_SLACK_OF_A_TWIN = 0.3
# Kinds round their summaries to three places.
_ROUNDING = 1e-3
_LEAST_ROWS, _TITLES_NAMED = 10, 3
_QUANTILES = np.array([0.1, 0.5, 0.9])


def change(twins: Twins, name: str, needed: float) -> str | None:
    """Words that complete "Column 'x' ..."."""
    old, new = twins.old.entries[name], twins.new.entries[name]
    if isinstance(old.kind, Scalar | Identifier) or name not in twins.as_old.fields:
        return None
    return _offence(twins, old, new, needed) or _summaries(twins, old, new, needed)


def _offence(twins: Twins, old: Entry, new: Entry, needed: float) -> str | None:
    """What no old row did, and the new twin does by design."""
    rows = min(len(twins.as_old), new.independent(twins.new.sampled))
    never = Shares.exactly(0.0, old.independent(twins.old.sampled), old.tolerance)
    for words, offending in old.kind.violations(twins.as_old.field(old.name)).items():
        if gap := widest_gap(never, Shares.exactly(float(offending.mean()), rows), needed):
            return f"{words} in {gap.now} of its twin's rows, by what the old contract holds."
    return None


def _summaries(twins: Twins, old: Entry, new: Entry, needed: float) -> str | None:
    if not old.summaries or not new.summaries:
        return None
    on_the_old_scale = old.kind.summaries(twins.as_old.field(old.name))
    on_the_new_scale = new.kind.summaries(twins.of_new.field(new.name))
    changed = {}
    for title in filter(on_the_new_scale.__contains__, on_the_old_scale):
        before, now = _recorded(twins.old, old, title), _recorded(twins.new, new, title)
        now = now and _converted(now, on_the_new_scale[title], on_the_old_scale[title])
        if before and now and curve.change(before, now, needed):
            changed[title] = _direction(before, now)
    if not changed:
        return None
    (title, words), *others = changed.items()
    also = ", ".join(each for each, _ in others[:_TITLES_NAMED]) + (" and more" if others[_TITLES_NAMED:] else "")
    return f"has changed: its {title} is {words}." + (also and f" Also changed: {also}.")


def _direction(before: Curve, now: Curve) -> str:
    """In words, since a figure on a model's own scale would tell nothing."""
    moves = now.quantiles(_QUANTILES) - before.quantiles(_QUANTILES)
    return "higher" if (moves > 0).all() else "lower" if (moves < 0).all() else "distributed differently"


def _recorded(profile: DatasetProfile, entry: Entry, title: str) -> Curve | None:
    extent = profile.baseline.marks(entry.name).summaries.get(title)
    if extent is None or title not in entry.summaries:
        return None
    rows = entry.independent(extent.present * profile.sampled)
    recorded = Curve.of(entry.summaries[title].real.histogram, (extent.low, extent.high), rows)
    return replace(recorded, slack=entry.tolerance)


def _converted(recorded: Curve, given: Array, wanted: Array) -> Curve | None:
    """By the straight line that best turns some rows' `given` numbers into their `wanted` ones."""
    known = np.isfinite(given) & np.isfinite(wanted)
    given, wanted = given[known].astype(np.float64), wanted[known].astype(np.float64)
    if len(given) < _LEAST_ROWS:
        return None
    if np.array_equal(given, wanted) and np.ptp(given):
        return recorded
    factor = float(np.cov(given, wanted, bias=True)[0, 1] / given.var()) if given.std() > _ROUNDING else 1.0
    left = wanted - factor * given
    blur = _DEVIATIONS_OF_BLUR * float(left.std()) + _ROUNDING * (1 + abs(factor))
    unexplained = min(float(left.var() / max(wanted.var(), _ROUNDING**2)), 1)
    converted = recorded.scaled(factor, float(left.mean()), blur)
    return replace(converted, slack=recorded.slack + _SLACK_OF_A_TWIN * unexplained)
