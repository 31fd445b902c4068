"""A threshold for a recorded number, between its values on sound data and those on spoilt data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from .numbers import value_range

#: With fewer, two ranges often lie apart by chance, and a further seed often falls outside them.
_ENOUGH_SEEDS = 5


def proposal(name: str, sound: list[float], spoilt: Mapping[str, list[float]], seeds: int) -> Iterator[str]:
    """`spoilt` holds the values by mutation. One that is NaN fails any threshold."""
    if not spoilt:
        yield f"{name} was not recorded on spoilt data. Call record_property before the assertion."
        return
    every = [value for values in spoilt.values() for value in values]
    yield f"{name}: sound {value_range(sound)} | spoilt {value_range(every)}"
    sign = max((1, -1), key=lambda each: len(_separated(sound, spoilt, each)))
    if not (separated := _separated(sound, spoilt, sign)):
        yield f"No threshold on {name} separates the sound runs from the spoilt ones."
        return
    worst = min(sign * value for value in sound)
    best = max((sign * value for each in separated for value in spoilt[each] if math.isfinite(value)), default=None)
    if best is None:
        yield f"Any finite threshold on {name} separates them, since it is not finite on spoilt data."
        return
    threshold = sign * _round_number_between(best, worst)
    others = [each for each in spoilt if each not in separated]
    line = f"Proposed threshold: {name} {'>' if sign > 0 else '<'} {threshold + 0:.12g}"
    line += f". No threshold separates the runs with {' or '.join(others)}" if others else ""
    yield line + (
        f". That rests on few seeds: try --dataset-seeds {2 * _ENOUGH_SEEDS}" if seeds < _ENOUGH_SEEDS else ""
    )


def _separated(sound: list[float], spoilt: Mapping[str, list[float]], sign: int) -> list[str]:
    """The mutations whose values are all lower than the sound ones or, with a `sign` of -1, higher."""
    if not all(map(math.isfinite, sound)):
        return []
    worst = min(sign * value for value in sound)
    return [name for name, values in spoilt.items() if not any(sign * value >= worst for value in values)]


def _round_number_between(low: float, high: float) -> float:
    """The number of the fewest digits in the middle third."""
    middle, room = (low + high) / 2, (high - low) / 6
    candidates = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(each for each in candidates if abs(each - middle) <= room)
