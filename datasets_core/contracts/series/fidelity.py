"""What the twin of a series is evaluated by: its label or target, or else forecasts of the next row."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...schema.blocks import Array
from ..base.design_matrix import input_rows
from ..base.draw import groups_of
from ..base.findings import some
from ..base.ignored import Ignored
from ..base.kind import Quantity, Scalar, Task
from ..base.profile import DatasetProfile
from ..base.row_model import FOLDS
from ..base.table import Table
from ..base.twin import Twin
from ..evaluation.cross_validation import Fold, predefined_folds
from ..evaluation.fidelity import Evaluation
from ..evaluation.holdout import columns_in_words
from ..evaluation.scoring import Tasks
from .autoregression import shifted
from .markov_chain import forward_fill
from .model import Series
from .rules.clock import main_clock

# A forecast sees this many values of its own column, and this many rows of at most so many others.
_LAGS, _LAGS_OF_OTHERS, _MOST_OTHERS = 12, 2, 24
_MOST_FORECASTS, _MOST_TRAINING_ROWS, _MOST_CLASSES = 6, 1200, 200
# One twin of a short series says little, so from two to six are scored, until they have this many rows together.
_ROWS_OF_TWINS, _LEAST_TWINS, _MOST_TWINS = 12_000, 2, 6
_ONE_OF_SEVERAL = "Record one series alone, or name the column that tells them apart with group=."
_ADVICE = "Record a longer stretch, name what your tests predict with target="


def series_evaluation(profile: DatasetProfile, real: Table) -> Evaluation | None:
    """Tasks with lagged features, on the row model's folds. None if the rows are no series with anything to predict."""
    series = profile.row_model.shared(Series)
    if series is None or (profile.label and _array_columns(profile)):
        return None
    count = int(np.clip(_ROWS_OF_TWINS // len(real), _LEAST_TWINS, _MOST_TWINS))
    twins = [Twin(profile, seed, "judge", 1).draw(np.arange(len(real))) for seed in range(count)]
    fold_of_row = profile.row_model.folds(len(real))

    def split(rows: Array) -> list[Fold]:
        return [Fold(_thinned(train), test) for train, test in predefined_folds(fold_of_row[rows])]

    tasks = []
    for name in _predicted(profile, series):
        on_real, *on_twins = (_task(profile, series, name, table) for table in (real, *twins))
        if all(np.bincount(fold_of_row[each.rows], minlength=FOLDS).min() > 1 for each in (on_real, *on_twins)):
            tasks.append(Tasks(on_real, on_twins))
    return Evaluation(tasks, split, lambda _: _ADVICE, noun="series") if tasks else None


def note_series_limits(profile: DatasetProfile) -> None:
    """Add to the profile's warnings and notes what the twin of ordered rows does not keep."""
    if profile.row_model.exchangeable:
        return
    profile.warnings += _clock_warnings(profile)
    if arrays := _array_columns(profile):
        profile.notes.append(f"In the twin, each row's {some(arrays)} is drawn without regard to the row before.")
    if profile.rows > profile.sampled:
        profile.notes.append(f"The twin follows the first {profile.sampled:,} rows of the series.")


def _clock_warnings(profile: DatasetProfile) -> Iterator[str]:
    clock = main_clock(profile.rules)
    times = _columns_of_families(profile, "time")
    if clock and clock.restarts:
        yield (
            f"The rows are not one series: {clock.column!r} goes back in {clock.restarts} of them, and never does in "
            f"the twin. {_ONE_OF_SEVERAL}"
        )
    elif clock and not clock.ticks.usual_gap:
        yield (
            f"Most rows share their {clock.column!r} with another. If they are several series, the twin mixes those "
            f"up. {_ONE_OF_SEVERAL}"
        )
    elif times and profile.row_model.shared(Series) is not None and (clock is None or clock.column not in times):
        yield (
            f"The rows are not in the order of {some(times)}, or it has gaps, so the twin has no clock. Sort the rows "
            "by their time and drop those without one, or leave out ordered=True."
        )


def _columns_of_families(profile: DatasetProfile, *families: str) -> list[str]:
    kinds = {name: profile.kinds[name] for name in profile.spec}
    return [name for name, kind in kinds.items() if isinstance(kind, Quantity) and kind.family in families]


def _array_columns(profile: DatasetProfile) -> list[str]:
    """The columns whose values the series' model does not draw."""
    kinds = {name: profile.kinds[name] for name, column in profile.spec.items() if column.shape}
    return [name for name, kind in kinds.items() if not kind.made_of_parts and not isinstance(kind, Ignored)]


def _predicted(profile: DatasetProfile, series: Series) -> list[str]:
    """The outcome. Without one, some evenly chosen numbers, or else categories."""
    if profile.outcome:
        return [profile.outcome]
    times = _columns_of_families(profile, "time", "duration")
    shown = [track.field for track in series.tracks if profile.entries[track.field].place != "hidden"]
    shown = [name for name in shown if name.removesuffix("[seconds of the day]") not in times]
    shown = shown or [chain.field for chain in series.chains if profile.entries[chain.field].place != "hidden"]
    return shown[:: max(math.ceil(len(shown) / _MOST_FORECASTS), 1)]


def _task(profile: DatasetProfile, series: Series, name: str, table: Table) -> Task:
    """Predicting a field from the rows before it. An outcome's task also sees the rest of its own row."""
    is_outcome = name == profile.outcome
    names = profile.row_model.order if is_outcome else [track.field for track in series.tracks]
    names = [each for each in names if each != name and profile.is_feature(each)][:_MOST_OTHERS]
    others = [_features(table, each) for each in names if isinstance(profile.kinds[each], Scalar)]
    own, own_lags = _features(table, name), min(_LAGS, len(table) // 10)
    features = [shifted(each, lag) for each in others for lag in range(0 if is_outcome else 1, _LAGS_OF_OTHERS + 1)]
    if is_outcome and profile.target is None and others:
        # How much each column has lately moved, which is what tells walking from standing.
        changes = np.abs(np.diff(np.hstack(others), axis=0, prepend=0))
        features.append(np.mean([shifted(changes, lag) for lag in range(_LAGS)], axis=0))
    else:
        features += [shifted(own, lag + 1) for lag in range(own_lags if own.shape[1] == 1 else 1)]
    rows = np.flatnonzero(np.isfinite(table.codes(name)))
    rows = rows[rows >= own_lags]
    matrix = np.hstack(features).astype(np.float32)[rows]
    title = f"predicting {profile.target or profile.label!r}" if is_outcome else f"forecasting {name!r}"
    inputs = f"{columns_in_words(profile, names)} and earlier rows" if is_outcome and others else "earlier rows"
    if table.scalar(name).unordered:
        answers = groups_of(table, name) if is_outcome else table.levels(name)
        return Task(title, "auc", matrix, answers[rows].clip(0, _MOST_CLASSES - 1), rows, inputs)
    return Task(title, "r2", matrix, own[rows, 0], rows, inputs)


def _features(table: Table, name: str) -> Array:
    """A field as features, shape (rows, features). A trend runs beyond its histogram's ends, so it is not clipped."""
    kind, codes = table.scalar(name), table.codes(name)
    if not isinstance(kind, Quantity):
        return input_rows(table, name).T.astype(np.float64)
    low, middle, high = kind.scale.histogram.quantile(np.array([0.02, 0.5, 0.98]))
    # Those quantiles of a normal distribution are about four deviations apart.
    deviation = (high - low or np.ptp(kind.scale.histogram.values) or 1.0) / 4
    scaled: Array = np.nan_to_num(forward_fill(codes, np.isfinite(codes)) - middle) / deviation
    return scaled[:, None]


def _thinned(rows: Array) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_TRAINING_ROWS)).astype(np.intp)]
