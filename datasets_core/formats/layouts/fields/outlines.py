"""Polygons and masks that fill a box, as COCO's files hold them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from ....schema.blocks import Array

#: From these exponents a superellipse goes from a rectangle, by an ellipse at 1, to a thin star.
_EXPONENTS = np.geomspace(0.01, 8, 64)


def polygon_in(corners: Sequence[float], points: int, filled: float) -> Array:
    """About so many points, shape (n, 2), that touch each side of a box and enclose about that share of it.

    Two points are two corners. Four are all corners, clockwise from the top left.
    """
    left, top, right, bottom = corners
    if points <= 4:
        four = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)
        return four[::2] if points == 2 else four
    count = 8 * math.ceil(points / 8)
    exponent = float(np.interp(filled, _shares_filled(count)[::-1], _EXPONENTS[::-1]))
    polygon: Array = (_superellipse(count, exponent) + 1) / 2 * [right - left, bottom - top] + [left, top]
    return polygon


def halves(polygon: Array) -> list[Array]:
    """Two polygons that together cover a convex or star-shaped one."""
    middle = len(polygon) // 2
    return [polygon[: middle + 1], np.concatenate([polygon[middle:], polygon[:1]])]


def area_of(polygon: Array) -> float:
    """By the shoelace formula."""
    x, y = polygon.T
    return abs(float(x @ np.roll(y, -1) - y @ np.roll(x, -1))) / 2


def mask_of(corners: Sequence[float], height: int, width: int, compressed: bool) -> tuple[dict[str, object], float]:
    """The run-length encoding of a filled box, column by column, and its area."""
    left, top = (min(max(round(each), 0), side - 1) for each, side in zip(corners[:2], (width, height), strict=True))
    right, bottom = min(max(round(corners[2]), left + 1), width), min(max(round(corners[3]), top + 1), height)
    rows, columns = bottom - top, right - left
    counts = [left * height + top, *[rows, height - rows] * columns][:-1]
    counts.append(height * width - sum(counts))
    return {"counts": _compressed(counts) if compressed else counts, "size": [height, width]}, rows * columns


def _superellipse(count: int, exponent: float) -> Array:
    angles = np.arange(count) * 2 * np.pi / count
    circle = np.column_stack([np.cos(angles), np.sin(angles)]).round(12)
    curve: Array = np.sign(circle) * np.abs(circle) ** exponent
    return curve


@cache
def _shares_filled(count: int) -> Array:
    return np.array([area_of(_superellipse(count, exponent)) / 4 for exponent in _EXPONENTS])


def _compressed(counts: Sequence[int]) -> str:
    """From the fourth count on, the difference from the last but one; each in signed groups of five bits."""
    characters = []
    for place, count in enumerate(counts):
        rest, more = count - (counts[place - 2] if place > 2 else 0), True
        while more:
            rest, bits = rest >> 5, rest & 0x1F
            more = rest != (-1 if bits & 0x10 else 0)
            characters.append(chr(ord("0") + bits + 0x20 * more))
    return "".join(characters)
