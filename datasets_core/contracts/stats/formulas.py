"""Finding columns that are computed from others: as a weighted sum, or as a product that is then rounded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array

#: The powers of a product's second factor: a total price, a rate, and a body mass index.
POWERS = (1, -1, -2)
_SCREENED_ROWS, _LEAST_SCREENED, _MOST_ROWS, _SPARE_ROWS = 12, 4, 512, 20
#: A result must have this many values, or rounding would explain anything.
LEAST_VALUES = 10
# In standard deviations: a residual or a weight that is nothing but rounding.
_NEGLIGIBLE = 1e-5
_MOST_DECIMALS, _MOST_TERMS = 6, 16


class Formula(NamedTuple):
    """`constant + sum(weight * operand)`, or if it `is_product`, `constant * prod(operand ** weight)`."""

    is_product: bool
    weights: Sequence[float]
    constant: float

    def __call__(self, operands: Sequence[Array]) -> Array:
        pairs = list(zip(self.weights, operands, strict=True))
        if self.is_product:
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.asarray(self.constant * np.prod([each**power for power, each in pairs], axis=0))
        return np.asarray(self.constant + np.sum([weight * each for weight, each in pairs], axis=0))

    def misses(self, result: Array, operands: Sequence[Array], step: float, precision: float) -> Array:
        """A mask of the rows that are further from the formula than rounding explains. NaN misses nothing.

        Args:
            result: What the formula should give, shape (rows,).
            operands: Each of shape (rows,).
            step: What a product was rounded to, or 0.
            precision: The relative error of the numbers' type.
        """
        if self.is_product:
            tolerance = step / 2 + precision * np.abs(result)
        else:
            tolerance = precision * Formula(False, np.abs(self.weights).tolist(), 0)(list(map(np.abs, operands)))
        with np.errstate(invalid="ignore"):
            missed: Array = np.abs(self(operands) - result) > tolerance
        return missed

    def words(self, operands: Sequence[str]) -> str:
        """Without its numbers, as in "'price' times 'count'"."""
        if self.is_product:
            verbs = {1: "times", -1: "divided by", -2: "divided by the square of"}
            rest = [f"{verbs[int(power)]} {each}" for power, each in zip(self.weights[1:], operands[1:], strict=True)]
            return (
                " ".join([operands[0], *rest])
                if self.constant == 1
                else " ".join(["a fixed multiple of", operands[0], *rest])
            )
        if self.constant or set(self.weights) != {1}:
            return f"a linear function of {' and '.join(operands)}"
        return " plus ".join(operands)


class Found(NamedTuple):
    """Columns are given by their index."""

    result: int
    operands: list[int]
    formula: Formula


def precision_of(dtypes: Sequence[np.dtype[np.generic]]) -> float:
    """The relative error that rounding alone explains: that of a float32, or of a few steps in float64."""
    return max([1e-12, *(4 * float(np.finfo(each.name).eps) for each in dtypes if each.kind == "f")])


def step_of(values: Array) -> float:
    """The last decimal place that the values use, or 0 if they are not rounded."""
    finite = values[np.isfinite(values)]
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = finite * 10**decimals
        # A float32 lies beside the decimal that it stands for.
        if (np.abs(scaled - scaled.round()) <= np.minimum(2e-7 * np.abs(scaled), 0.01)).all():
            return 10.0**-decimals
    return 0.0


def weighted_sums(columns: Array) -> Iterator[Found]:
    """Linear dependencies in some rows of `columns`, shape (columns, rows). Each is solved for its likeliest result."""
    usable, complete = _complete_part(columns)
    scores = (complete - complete.mean(axis=1, keepdims=True)) / complete.std(axis=1, keepdims=True)
    basis: list[int] = []
    orthonormal = np.zeros((0, scores.shape[1]))
    for number, column in enumerate(scores):
        # Gram-Schmidt: a column with no residual is a combination of those before it.
        residual = column - orthonormal.T @ (orthonormal @ column)
        if residual.std() > _NEGLIGIBLE:
            basis.append(number)
            orthonormal = np.vstack([orthonormal, residual / np.linalg.norm(residual)])
            continue
        weights = np.linalg.lstsq(scores[basis].T, column, rcond=None)[0]
        matter = np.abs(weights) > _NEGLIGIBLE
        if matter.sum() <= _MOST_TERMS:
            members = [*np.array(basis)[matter], number]
            result = members.pop(_likeliest_result(complete[members], np.append(weights[matter], -1)))
            yield Found(
                usable[result], [usable[each] for each in members], _fitted(complete[result], complete[members])
            )


def _complete_part(columns: Array) -> tuple[list[int], Array]:
    """As many varying columns as leave enough rows without a missing value, and those rows."""
    finite = np.isfinite(columns)
    rows, usable = np.ones(columns.shape[1], bool), list[int]()
    for number in np.argsort(-finite.sum(axis=1), kind="stable").tolist():
        if (rows & finite[number]).sum() >= 2 * len(usable) + _SPARE_ROWS:
            rows &= finite[number]
            usable.append(number)
    complete = columns[:, rows][:, :_MOST_ROWS]
    usable = [number for number in sorted(usable) if np.ptp(complete[number]) > 0]
    return usable, complete[usable].reshape(len(usable), -1) if usable else np.ones((0, 1))


def _likeliest_result(members: Array, weights: Array) -> int:
    """Of columns whose standard scores add up to 0 with these weights: the total, or else the widest and last."""
    is_alone = np.array([np.sum(np.sign(weights) == np.sign(each)) == 1 for each in weights])
    steps = np.array([step_of(each) for each in members]) * np.abs(weights) / members.std(axis=1)
    # Minutes can be computed from hours, but hours from minutes would have to be rounded.
    is_finest = steps <= steps.min() * (1 + _NEGLIGIBLE)
    return int(np.lexsort((np.abs(weights).round(3), is_alone, is_finest))[-1])


def _fitted(result: Array, operands: Array) -> Formula:
    centred, spreads = operands - operands.mean(axis=1, keepdims=True), operands.std(axis=1)
    exact = np.linalg.lstsq(centred.T / spreads, result - result.mean(), rcond=None)[0] / spreads
    weights = [_shortest(each, abs(each) * 1e-6, digits=4) for each in exact.tolist()]
    constants = result - np.array(weights) @ operands
    return Formula(False, weights, _shortest(float(constants.mean()), float(np.ptp(constants)) + 1e-12))


def products(columns: Array, precision: float) -> Iterator[Found]:
    """For each of `columns`, shape (columns, rows), the last first: its simplest products of one or two others."""
    for number in reversed(range(len(columns))):
        result = columns[number]
        values, firsts = np.unique(np.where(np.isfinite(result), np.abs(result), 0), return_index=True)
        if len(values) < LEAST_VALUES:
            continue
        step = step_of(result)
        errors = step / 2 + precision * np.abs(result)
        rows = firsts[np.linspace(len(firsts) - 1, 1, _SCREENED_ROWS).astype(int)]
        for operands, powers in _likely_factors(columns[:, rows], number, errors[rows]):
            product = Formula(True, powers, 1)([columns[each] for each in operands])
            known = np.isfinite(product) & np.isfinite(result) & (product != 0)
            ratios, slack = result[known] / product[known], errors[known] / np.abs(product[known])
            low, high = float((ratios - slack).max()), float((ratios + slack).min())
            if low <= high:
                yield Found(number, operands, Formula(True, powers, _shortest((low + high) / 2, (high - low) / 2)))


def _likely_factors(columns: Array, result: int, errors: Array) -> Iterator[tuple[list[int], list[float]]]:
    """Factors and their powers, to whose product the result has one ratio in a few rows."""
    others = np.delete(np.arange(len(columns)), result)
    first, second, power = (each.ravel() for each in np.meshgrid(others, others, POWERS, indexing="ij"))
    distinct = np.where(power == 1, first <= second, first != second)
    # A power of 0 stands for no second factor.
    first, second = (np.concatenate([others, each[distinct]]) for each in (first, second))
    power = np.concatenate([np.zeros(len(others), int), power[distinct]])
    low, high, seen = np.full(len(first), -np.inf), np.full(len(first), np.inf), np.zeros(len(first), int)
    with np.errstate(all="ignore"):
        for row, error in zip(columns.T, errors, strict=True):
            powers = np.array([row**0, row, row**-2, row**-1])
            product = row[first] * powers[power, second]
            ratio, slack = row[result] / product, error / np.abs(product)
            low, high = np.fmax(low, ratio - slack), np.fmin(high, ratio + slack)
            possible = (low <= high) & (product != 0) & ~np.isinf(product)
            seen += ~np.isnan(product)
            first, second, power, low, high, seen = (each[possible] for each in (first, second, power, low, high, seen))
    for a, b, exponent in np.array([first, second, power]).T[seen >= _LEAST_SCREENED].tolist():
        yield ([a, b], [1, exponent]) if exponent else ([a], [1])


def _shortest(value: float, tolerance: float, digits: int = 15) -> float:
    """The number with the fewest digits that is within `tolerance`, if it has no more than `digits`."""
    candidates = (0.0, *(float(f"{value:.{each}g}") for each in range(1, digits + 1)))
    return next((each for each in candidates if abs(each - value) <= tolerance), value)
