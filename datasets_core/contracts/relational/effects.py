"""What the rows of one entity have in common besides its attributes: random intercepts."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.design_matrix import input_rows
from ..base.field import Field, flag_of
from ..base.kind import Scalar
from ..base.recording import Recording
from ..base.table import Table
from ..base.table_model import TableModel
from ..evaluation import learners
from ..stats.counting import repeated_pairs

# An intercept is modelled from this intraclass correlation, if that is also this many standard errors above 0.
_LEAST_CORRELATION, _STANDARD_ERRORS = 0.05, 3
_MOST_INTERCEPTS, _LEVELS_MEASURED = 24, 10
# A row that is worth this much counts as independent.
_NEARLY_INDEPENDENT = 0.8


def enter_intercepts(recording: Recording, given: Collection[str]) -> dict[str, str]:
    """Give each parent a hidden attribute for each single value whose level differs between its entities.

    Of a number that is the entity's intercept, and of a category its most frequent value. Returns the name of each new
    field, with that of the field whose level it is. The fields that are `given` are not drawn, and need none.
    """
    hierarchy, table, outcome = recording.hierarchy, recording.table, recording.outcome
    names = [name for name in _shown_scalars(recording) if name not in hierarchy.parent_of and name not in given]
    scores = {name: _scores(table, name) for name in names}
    has_residuals = outcome in scores and _has_an_intercept(table, outcome)
    if outcome is not None and has_residuals:
        scores[outcome] = _outcome_residuals(recording, outcome)
    entered = {}
    # The level of a panel's group drifts, so it is a part of the persistence of its rows.
    for parent in hierarchy.parents[1:] if hierarchy.panel else hierarchy.parents:
        entities = hierarchy.numbers_of(parent)
        correlations = {name: _correlation(recording, name, entities) for name in names}
        if outcome is not None and has_residuals:
            correlations[outcome] = intraclass_correlation(scores[outcome], entities)
        strongest = sorted(names, key=correlations.__getitem__, reverse=True)[:_MOST_INTERCEPTS]
        for name in [name for name in strongest if correlations[name] > _LEAST_CORRELATION]:
            hidden = f"{parent.name}[level of {name}]"
            if _has_an_intercept(table, name):
                intercepts = _intercepts(scores[name], entities, correlations[name], hashing.key(hidden))
                field = Field.numbers(hidden, intercepts[entities])
            else:
                modes = _modes(table.levels(name), entities)
                field = Field.numbers(hidden, modes[entities], table.scalar(name).scale.level_count)
            recording.enter(field, "hidden", parent=parent)
            entered[hidden] = name
    return entered


def own_numbers(recording: Recording) -> list[str]:
    """The numbers and categories of two values that vary, and describe no entity."""
    names = (name for name in _shown_scalars(recording) if name not in recording.parent_of)
    return [
        name for name in names if recording.table.field(name).distinct > 1 and _has_an_intercept(recording.table, name)
    ]


def _shown_scalars(recording: Recording) -> list[str]:
    shown = (name for name, entry in recording.entries.items() if entry.place != "hidden")
    return [name for name in shown if isinstance(recording.kinds[name], Scalar)]


def _has_an_intercept(table: Table, name: str) -> bool:
    """A number, or a category of two values."""
    kind = table.scalar(name)
    return not kind.unordered or kind.scale.histogram.values[-1] <= 1


def _outcome_residuals(recording: Recording, outcome: str) -> Array:
    """What a linear model of the other single values leaves of the outcome, shape (rows,).

    An intercept of the outcome itself would stand in for all that the features tell about an entity.
    """
    table, scores = recording.table, _scores(recording.table, outcome)
    given = [name for name, each in recording.entries.items() if each.place == "hidden" and name in recording.given]
    rows = [input_rows(table, name) for name in (*_shown_scalars(recording), *given) if name != outcome]
    if not rows:
        return scores
    features, known = np.concatenate(rows, dtype=np.float32).T, np.isfinite(scores)
    residuals: Array = scores - learners.linear(features[known], scores[known, None], features)[:, 0]
    return residuals


def _modes(values: Array, entities: Array) -> Array:
    """Each entity's most frequent value, shape (entities,)."""
    counts = np.zeros((int(entities.max()) + 1, int(values.max()) + 1), np.int32)
    np.add.at(counts, (entities, values), 1)
    modes: Array = counts.argmax(axis=1)
    return modes


def _scores(table: Table, name: str) -> Array:
    return np.where(table.field(name).missing, np.nan, table.scores(name))


def _correlation(recording: Recording, name: str, entities: Array) -> float:
    """The greatest `intraclass_correlation` of what a check measures of a field."""
    table, kind = recording.table, recording.kinds[name]
    if not isinstance(kind, Scalar):
        measures = table.once(("summaries", name), lambda: list(kind.summaries(table.field(name)).values()))
    elif kind.unordered:
        # Whether the row has a rare value, and each of the most common ones.
        measures = [table.levels(name) == level for level in range(1, min(kind.scale.level_count, _LEVELS_MEASURED))]
    else:
        measures = [_scores(table, name)]
    return max((intraclass_correlation(each.astype(np.float64), entities) for each in measures), default=0.0)


def intraclass_correlation(values: Array, entities: Array) -> float:
    """The correlation of two values of one entity, or 0 if chance explains it. Both have shape (rows,). NaN is none."""
    later, earlier = values[repeated_pairs(np.where(np.isfinite(values), entities, -1))]
    variance = float(np.nanvar(np.where(np.isfinite(values), values, np.nan))) if len(later) else 0.0
    if not variance > 0:
        return 0.0
    correlation = 1 - float(np.mean((later - earlier) ** 2)) / (2 * variance)
    return correlation if correlation > _STANDARD_ERRORS / math.sqrt(len(later)) else 0.0


def _intercepts(values: Array, entities: Array, correlation: float, seed: int) -> Array:
    """A draw from each entity's posterior, shape (entities,). A plain mean would hold the noise of its few rows."""
    known = np.isfinite(values)
    standard = (values[known] - values[known].mean()) / values[known].std()
    count, within = int(entities.max()) + 1, max(1 - correlation, 1e-3)
    precisions = 1 / correlation + np.bincount(entities[known], minlength=count) / within
    means = np.bincount(entities[known], standard, count) / within / precisions
    noise = hashing.normal_quantile(hashing.unit(seed, np.arange(count), 1)[:, 0])
    intercepts: Array = means + noise / np.sqrt(precisions)
    return intercepts


def allow_for_entities(model: TableModel, recording: Recording) -> None:
    """Divide each `effective_ratio` by Kish's design effect, so that a check passes the rows of other entities."""
    for name, entry in model.entries.items():
        if entry.place == "hidden":
            continue
        effect = 1.0
        for grouping in recording.hierarchy.groupings:
            if grouping.has_regulars:
                continue
            measured = [name, flag_of(name)] if flag_of(name) in model.entries else [name]
            correlation = max(_correlation(recording, each, grouping.numbers) for each in measured)
            # A handful of entities cannot show how far others would differ.
            are_few = len(grouping.sizes) < recording.min_rows and not isinstance(entry.kind, Scalar)
            if are_few or name in grouping.attributes or model.column_of(name) in grouping.attributes:
                correlation = 1.0
            # The size of the entity that a random row belongs to.
            size = float(grouping.sizes[grouping.numbers].mean())
            effect = max(effect, 1 + (size - 1) * correlation)
        if 1 / effect < _NEARLY_INDEPENDENT:
            ratio = float(f"{1 / effect:.2g}")
            entry.effective_ratio = min(entry.effective_ratio, ratio)
            entry.ratio_in_period = min(entry.ratio_in_period, ratio)
