"""What ties rows and columns together: copies of rows, rules, how well the outcome can be predicted, and links."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from ...base.baseline import Correlation
from ...base.field import flag_of
from ...base.kind import Scalar
from ...base.profile import DatasetProfile
from ...base.rule import Rule
from ...base.table import Table
from ...tabular.kinds.category import Category
from ..checks import correlations, probe
from ..checks.row_violations import checked_rules
from ..checks.significance import weakening
from .shares import Shares, widest_gap
from .twins import Twins

# Rows that agree by chance may be this many times as common in one recording as in another.
_MARGIN_OF_REPEATS = 1.25
# A score from cross-validation varies as if it came from this many times fewer rows.
_NOISE_OF_LEARNING = 2.5
# A model from far fewer rows, and a twin, may keep no more than this part of a strength although the data is the same.
_PART_ALWAYS_KEPT = 0.2
# Weaker links than this come and go in twins, and so do those of a category with more values.
_LEAST_LINK, _MOST_VALUES = 0.6, 12
# The twin of fewer rows may lose even a strong one.
_ROWS_TO_KEEP_A_LINK = 300
# The twin of data that has lost a rule breaks it in more than this share of its rows. Another rule may imply it.
_BROKEN, _ROWS_TO_FIND_A_RULE = 0.2, 100


def changes(twins: Twins, sound: Collection[str], needed: float) -> Iterator[str]:
    """Among the `sound` columns: one that has changed by itself would change all its relations too."""
    old, new, sound = twins.old, twins.new, set(sound)

    def usable(names: Iterable[str]) -> bool:
        shown = [name.removesuffix(flag_of("")) for name in names]
        return all(name in each.entries and each.column_of(name) in sound for name in shown for each in (old, new))

    def explain(names: Iterable[str]) -> None:
        sound.difference_update(map(old.column_of, names))

    predicts_alike = old.outcome and old.outcome == new.outcome and usable([old.outcome])
    if predicts_alike and (sentence := _prediction(old, new, needed) or _renumbering(twins, sound, needed)):
        explain([str(old.outcome)])
        yield sentence
    for rule in checked_rules(old):
        names = [name for name in rule.inputs + rule.outputs if old.entries[name].place != "hidden"]
        if usable(names) and _is_lost(rule, twins):
            explain(names)
            yield f"This rule no longer holds in every row: {rule.sentence}"
    for first, second, verb in ((old, new, "no longer go together as they did"), (new, old, "now go together")):
        for link in sorted(first.baseline.links, key=lambda link: -abs(link.strength)):
            names = [link.first, link.second]
            if abs(link.strength) >= _LEAST_LINK and usable(names) and not _has_link(second, link):
                found = _strength_if_lost(link, second, twins.of_new if second is new else twins.of_old, needed)
                if found is not None:
                    explain(names)
                    before, now = (link.strength, found) if first is old else (found, link.strength)
                    yield (
                        f"Columns {link.first!r} and {link.second!r} {verb}: their correlation is about "
                        f"{now:.2f}, but was about {before:.2f}."
                    )


def repeats(old: DatasetProfile, new: DatasetProfile, needed: float) -> str | None:
    if not old.baseline.repeats or not new.baseline.repeats:
        return None
    (before, old_rows), (now, new_rows) = old.baseline.repeats[0], new.baseline.repeats[0]

    def bounds(profile: DatasetProfile, count: int, rows: int, other_rows: int) -> Shares:
        """Twice the rows make four times the pairs that can agree, and so up to twice the share of repeats."""
        growth = max(other_rows / max(rows, 1), 1)
        share = np.array([count / max(rows, 1)])
        worth = min(entry.independent(rows / growth) for entry in profile.entries.values())
        return Shares(share, np.minimum(share * growth * _MARGIN_OF_REPEATS, 1), worth)

    if not widest_gap(bounds(old, before, old_rows, new_rows), bounds(new, now, new_rows, old_rows), needed):
        return None
    return f"{now:,} of {new_rows:,} rows repeat another, against {before:,} of {old_rows:,} before."


def _prediction(old: DatasetProfile, new: DatasetProfile, needed: float) -> str | None:
    """Both figures come from real rows. One that has leapt may mean that the answer leaks into a feature."""
    before, now = old.baseline.probe, new.baseline.probe
    if not before or not now or set(before.fields) != set(now.fields):
        return None
    weaker, stronger = sorted((before, now), key=lambda each: each.real)
    part = correlations.KEPT_PART if 2 * weaker.rows >= stronger.rows else _PART_ALWAYS_KEPT
    worth = min(
        (each.entries[str(each.outcome)] for each in (old, new)), key=lambda entry: entry.effective_ratio
    ).independent
    weaker_rows, stronger_rows = (worth(each.rows) / _NOISE_OF_LEARNING for each in (weaker, stronger))
    # Cross-validation gives less than nothing where there is nothing to learn.
    least = max(weaker.real, 0)
    if least >= part * stronger.real or weakening(least, weaker_rows, stronger.real, stronger_rows) <= needed:
        return None
    if old.fidelity and new.fidelity:
        # One odd row can throw a linear model, so the model that judged the twins must agree.
        gains = [each.real - each.chance for each in (old.fidelity, new.fidelity)]
        weaker_gain, stronger_gain = gains if weaker is before else reversed(gains)
        if weaker_gain >= correlations.KEPT_PART * stronger_gain:
            return None
    return (
        f"Column {old.column_of(str(old.outcome))!r} follows {'less' if weaker is now else 'more'} from the other "
        f"columns: a quick model's guess has a correlation of {now.real:.2f} with it, but had {before.real:.2f}."
    )


def _renumbering(twins: Twins, sound: Collection[str], needed: float) -> str | None:
    """Classes that have changed places can be learnt as well as before, but the old model gets them wrong."""
    old, outcome, model = twins.old, str(twins.old.outcome), twins.old.baseline.probe
    kind = old.kinds[outcome]
    if not model or not model.features or not isinstance(kind, Category) or kind.nameless:
        return None
    if not all(old.column_of(name) in sound and name in twins.as_old.fields for name in [outcome, *model.fields]):
        return None
    # The new twin is asked, so it must bear out its own model. One of few rows may not.
    own = twins.new.baseline.probe
    if not own or own.strength < model.strength / 2 or old.options.text_values != twins.new.options.text_values:
        return None
    rows = np.flatnonzero(np.isfinite(twins.as_old.codes(outcome)))
    part = min(twins.new.entries[outcome].independent(twins.new.sampled) / max(len(rows), 1), 1)
    for fit in probe.fits(model, twins.as_old, outcome, rows):
        recorded_rows = old.entries[outcome].independent(fit.recorded_rows)
        evidence = weakening(fit.found, fit.rows * part, fit.recorded, recorded_rows)
        if fit.found < _PART_ALWAYS_KEPT * fit.recorded and evidence > needed:
            return (
                f"The classes of {old.column_of(outcome)!r} go with other rows than they did: the old contract's "
                f"guess has a correlation of about {fit.found:.2f}, but had {fit.recorded:.2f}. Were they renumbered?"
            )
    return None


def _is_lost(rule: Rule, twins: Twins) -> bool:
    """One exception keeps a rule from being recorded. So only the loss of one that has none by chance is news."""
    new = twins.new
    if any(each.sentence == rule.sentence for each in new.rules) or new.sampled < _ROWS_TO_FIND_A_RULE:
        return False
    # A column follows one rule only, and which is found first may be chance.
    if any(each.replaces for name in rule.outputs for each in new.rules_of(name)):
        return False
    shown = [name for name in rule.inputs + rule.outputs if twins.old.entries[name].place != "hidden"]
    if not all(name in twins.as_old.fields for name in shown) or not rule.is_certain(twins.as_old):
        return False
    return bool(rule.violations(twins.as_old).mean() > _BROKEN)


def _has_link(profile: DatasetProfile, link: Correlation) -> bool:
    alike = (each for each in profile.baseline.links if {each.first, each.second} == {link.first, link.second})
    return any(each.strength * link.strength > 0 for each in alike)


def _strength_if_lost(link: Correlation, other: DatasetProfile, twin: Table, needed: float) -> float | None:
    """A contract lists only each column's strongest links, so the other one's twin is asked."""
    names = [link.first, link.second]
    if other.sampled < _ROWS_TO_KEEP_A_LINK:
        return None
    for kind in map(other.kinds.__getitem__, names):
        if not isinstance(kind, Scalar) or (isinstance(kind, Category) and kind.size > _MOST_VALUES):
            return None
    has_both = ~twin.field(link.first).missing & ~twin.field(link.second).missing
    strength, telling = correlations.measure(twin, link.first, link.second, np.flatnonzero(has_both))
    rows = min(other.entries[name].independent(telling * min(other.sampled / len(twin), 1)) for name in names)
    found, recorded = strength * np.sign(link.strength), abs(link.strength)
    is_lost = found < _PART_ALWAYS_KEPT * recorded and weakening(found, rows, recorded, link.rows) > needed
    return strength if is_lost else None
