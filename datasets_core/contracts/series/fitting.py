"""Fitting a `Series` to the single values of ordered rows."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..base.design_matrix import input_rows
from ..base.kind import Scalar
from ..base.recording import Recording
from ..base.table import Table
from ..base.table_model import TableModel
from ..evaluation import learners
from ..stats.knots import fit_knots
from ..stats.quantile_mapping import fit_calibration
from ..stats.quantization import pack
from ..tabular.kinds.number import Number
from .autoregression import Equation, VARModel, shifted
from .autoregression_fitting import fit_equations, fit_univariate, stabilise
from .calendar import CYCLES, Part, part_of
from .decomposition import smoothed
from .decomposition_fitting import DecompositionFit, fit_decomposition
from .disguise import disguise, is_smooth, redistributed, secret_of
from .markov_chain import MarkovChain, common_states, fit_chain, forward_fill, states_of
from .model import MOST_RUN_UP, Series
from .rules.clock import main_clock
from .trend_fitting import is_mostly_trend

LEAST_ROWS = 20
# Up to this many numbers follow each other. More follow that many shared factors, and otherwise only themselves.
_MOST_COUPLED, _SHARED = 16, 10
_MOST_WAVES, _MOST_WAVES_WHEN_WIDE = 24, 6
# A number with few values that seldom changes, such as a setting, is a chain.
_FEW_VALUES, _SELDOM = 16, 0.2
# A reading is an outlier if it lies this many times the range of nearly all others beyond them.
_OUTLYING = 3
_EARLIER_CHAINS, _MOST_CAUSES = 8, 16
# The outcome is drawn from the rest of its row if trees then miss by this share of what a line through time does.
_BETTER_FROM_THE_ROW, _ROWS_TO_COMPARE = 0.8, 4000
_TRIAL_ROWS, _TRIAL_VALUES, _MOST_TRIALS = 8000, 3_000_000, 12
_SMOOTHINGS, _CLOSE_ENOUGH, _LAGS = (0.25, -0.25, 0.5, -0.5, 0.75, 1, -1, -1.5, -2, -3, -4), 0.025, 4


def fit_series(recording: Recording, model: TableModel, taken: set[str]) -> Series | None:
    """A series of the single values that vary and are not `taken`. None if there are none."""
    table, rows = recording.table, np.arange(len(recording.table))
    names = [name for name, kind in recording.kinds.items() if isinstance(kind, Scalar) and name not in taken]
    names = [name for name in names if table.field(name).distinct > 1]
    names = [name for name in names if np.isfinite(table.codes(name)).sum() >= max(LEAST_ROWS, recording.min_rows)]
    if recording.outcome in names and _follows_from_its_row(recording, model):
        names.remove(recording.outcome)
    if not names:
        return None
    clock = main_clock(model.rules)
    series = Series(len(rows), clock.ticks if clock else None)
    ticks = clock.ticks.of_amounts(clock.amounts(table)) if clock else rows

    # The label leads, and the flags of missing values follow all others.
    chained = [name for name in names if _is_a_chain(table, name)]
    chained.sort(key=lambda name: (name != recording.outcome, name in recording.flags.values()))
    states = np.array([states_of(table, name) for name in chained], np.intp).reshape(-1, len(rows)).T
    series.chains = _chains(series, chained, states, ticks, recording.min_rows)

    tracked = [name for name in names if name not in chained]
    for name in tracked:
        if isinstance(kind := recording.kinds[name], Number):
            model.kinds[name] = model.entries[name].kind = _for_a_series(kind, table.codes(name), recording)
    most_waves = _MOST_WAVES if len(tracked) <= _MOST_COUPLED else _MOST_WAVES_WHEN_WIDE
    walked = states[:, [not chain.segments for chain in series.chains]] if chained else states
    beats, causes = series.beats(rows, ticks), _causes(walked)
    fitted = [fit_decomposition(name, table, beats, causes, most_waves, recording.min_rows) for name in tracked]
    series.tracks = [each.track for each in fitted]
    _disguise(series, fitted, recording, model)
    if fitted:
        is_regime = bool(chained) and chained[0] not in recording.flags.values()
        series.memory, series.run_up = stabilise(_fit_var(fitted, states, 0 if is_regime else None, recording.min_rows))
    # Two walks with the same random values have met once both are back in the commonest state, which is the first.
    stay = max((np.count_nonzero(each) / max(np.count_nonzero(np.diff(each)), 1) for each in walked.T), default=0)
    series.run_up = int(min(max(series.run_up, 8 * stay) + 16, MOST_RUN_UP))
    _tune(series, fitted, table)
    return series


def _for_a_series(kind: Number, codes: Array, recording: Recording) -> Number:
    """The kind with a histogram that leaves out the outliers.

    A histogram spreads one of those over several rows, and in a series these would come together in a burst.
    """
    ordered = np.sort(codes[np.isfinite(codes)])
    inner = min(recording.min_rows, len(ordered) // 4)
    low, high = ordered[inner], ordered[-1 - inner]
    inliers = ordered[(ordered >= low - _OUTLYING * (high - low)) & (ordered <= high + _OUTLYING * (high - low))]
    has_outliers = low < high and len(inliers) < len(ordered)
    if not has_outliers:
        return kind
    return replace(kind, knots=fit_knots(inliers, kind.knots.whole, recording.min_rows, *recording.detail))


def _disguise(series: Series, fitted: list[DecompositionFit], recording: Recording, model: TableModel) -> None:
    """Gives smooth numbers another course, and those that it leads another histogram, which a check leaves alone."""
    table = recording.table
    smooth = [each.track for each in fitted if is_smooth(each.rest[each.known])]
    if not smooth:
        return
    key = secret_of(np.array([table.codes(track.field) for track in smooth]))
    changed = disguise(series.tracks, smooth, key, series.ticks is not None and series.ticks.unit != "number")
    led = [track.field for track in changed if is_mostly_trend(track)]
    # A copy or a sum has no track, but its histogram tells as much. Lookups are by the levels of their key's.
    computed = (rule for rule in model.rules if rule.replaces and set(rule.inputs) & set(led))
    led += [name for rule in computed for name in rule.outputs]
    for name in led:
        if isinstance(kind := recording.kinds[name], Number):
            model.entries[name].effective_ratio = 0.0
            if any(rule.keyed_by == name for rule in model.rules):
                continue
            codes = redistributed(table.codes(name)[np.isfinite(table.codes(name))], key)
            whole = kind.knots.whole
            knots = fit_knots(np.rint(codes) if whole else codes, whole, recording.min_rows, *recording.detail)
            model.kinds[name] = model.entries[name].kind = replace(kind, knots=knots)


def _is_a_chain(table: Table, name: str) -> bool:
    field = table.field(name)
    if table.scalar(name).unordered:
        return True
    all_common = common_states(table, name) == field.distinct <= _FEW_VALUES
    seldom = np.mean(field.present[1:] != field.present[:-1]) < _SELDOM
    return field.distinct == 2 or bool(all_common and seldom)


def _chains(series: Series, names: list[str], states: Array, ticks: Array, min_rows: int) -> list[MarkovChain]:
    calendar: dict[Part | int, tuple[Array, int]] = {}
    if names and series.ticks and series.ticks.unit != "number":
        calendar = {part: (part_of(series.ticks.amounts(ticks), part), size) for part, size in CYCLES.items()}
    chains = []
    for number, name in enumerate(names):
        earlier = range(max(number - _EARLIER_CHAINS, 0), number)
        contexts = calendar | {each: (states[:, each], int(states[:, each].max()) + 1) for each in earlier}
        chains.append(fit_chain(name, states[:, number], contexts, min_rows))
    return chains


def _causes(states: Array) -> Array:
    """A centred column for each of the first states. A twin enters them at other times, so they are no trend."""
    columns = [each == state for each in states.T[:_MOST_CAUSES] for state in range(1, each.max() + 1)]
    causes = np.array(columns[:_MOST_CAUSES], np.float64).reshape(-1, len(states)).T
    centred: Array = causes - causes.mean(axis=0)
    return centred


def _fit_var(fitted: list[DecompositionFit], states: Array, regime: int | None, min_rows: int) -> VARModel:
    """A vector autoregression of the residuals, or of their principal components if the numbers are many."""
    residuals = np.column_stack([each.rest for each in fitted])
    if len(fitted) <= _MOST_COUPLED:
        known = np.column_stack([each.known for each in fitted])
        return VARModel(fit_equations(residuals, known, states, regime, min_rows), regime)

    from sklearn.utils.extmath import randomized_svd

    sizes = np.maximum(residuals.std(axis=0), 1e-9)
    count = max(min(_SHARED, len(residuals) // (2 * min_rows)), 1)
    factors = randomized_svd(residuals / sizes, count, n_iter=4, random_state=0)[0] * np.sqrt(len(residuals))
    loadings = (factors.T @ residuals / len(residuals)).round(3)
    sources: list[Equation] = fit_equations(factors, np.ones(factors.shape, bool), states, regime, min_rows)
    for each, weights in zip(fitted, loadings.T, strict=True):
        each.track.loadings = weights.tolist()
        sources.append(fit_univariate(len(sources), each.rest - factors @ weights, min_rows))
    return VARModel(sources, regime)


def _tune(series: Series, fitted: list[DecompositionFit], table: Table) -> None:
    """On some trial twins: gives each track its real size, its histogram, and its real predictability."""
    if not fitted:
        return
    count = int(np.clip(min(_TRIAL_ROWS, _TRIAL_VALUES / len(fitted)) // series.rows, 1, _MOST_TRIALS))
    trials = [series.run(key, 0, series.rows)[1:] for key in range(count)]
    baselines, rests = (np.concatenate(each) for each in zip(*trials, strict=True))
    for number, (track, real_rest, known, ranked) in enumerate(fitted):
        trend_and_seasonality, rest = baselines[:, number], rests[:, number]
        track.gain = round(float(real_rest[known].std() / max(rest.std(), 1e-9)), 3)
        track.jitter = float(f"{np.diff(real_rest).std():.2g}")
        histogram, chosen = table.scalar(track.field).scale.histogram, np.tile(known, count)
        if ranked:
            track.centre, track.scale = 0.0, 1.0
        real = forward_fill(table.codes(track.field), known)
        wanted = _predictability(real.clip(histogram.values[0], histogram.values[-1]) if ranked else real, known)
        best: tuple[float, float, list[list[object]]] = np.inf, 0.0, []
        for smoothing in (0.0, *_SMOOTHINGS):
            raw = trend_and_seasonality + smoothed(track.gain * rest, smoothing)
            track.calibration = pack(fit_calibration(raw), 2) if ranked else []
            miss = float(np.abs(_predictability(track.codes(raw, histogram), chosen) - wanted).max())
            # The model as it was fitted is the truest in other ways, so another has to earn its place.
            best = min(best, (miss + 0.015 * abs(smoothing), smoothing, track.calibration))
            if best[0] < _CLOSE_ENOUGH:
                break
        _, track.smoothing, track.calibration = best


def _predictability(values: Array, rows: Array) -> Array:
    """In the masked `rows`: the R² of an autoregression of `values`, and half their autocorrelation at lag 1.

    The first alone cannot tell a zigzag from a slow wave.
    """
    values = (values - values[rows].mean()) / (values[rows].std() or 1)
    features = np.column_stack([np.ones(len(values)), *(shifted(values, lag + 1) for lag in range(_LAGS))])[rows]
    return np.array([1 - learners.residuals(features, values[rows]).var(), np.mean(features[:, 1] * values[rows]) / 2])


def _follows_from_its_row(recording: Recording, model: TableModel) -> bool:
    """Whether the outcome is a matter of the other columns, and not of time, in a way that no straight line catches."""
    table, outcome = recording.table, str(recording.outcome)
    names = [name for name in table.fields if isinstance(table.kinds[name], Scalar) and model.is_feature(name)]
    known = np.isfinite(table.codes(outcome))
    training, test = (np.flatnonzero(known & each)[:_ROWS_TO_COMPARE] for each in (recording.tuning, ~recording.tuning))
    if not names or min(len(training), len(test)) < LEAST_ROWS:
        return False
    row = np.concatenate([input_rows(table, name) for name in names], dtype=np.float64).T
    answers = input_rows(table, outcome).T.astype(np.float64)
    if table.scalar(outcome).unordered:
        answers = answers[:, answers[training].any(axis=0)]
    with_the_past = np.hstack([row, shifted(row, 1), *(shifted(answers, lag + 1) for lag in range(_LAGS))])
    by_trees, by_a_line = (
        np.mean((learner(features[training], answers[training], features[test]) - answers[test]) ** 2)
        for learner, features in ((learners.forest, row), (learners.linear, with_the_past))
    )
    return bool(by_trees < _BETTER_FROM_THE_ROW * by_a_line)
