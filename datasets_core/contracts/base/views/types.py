"""The sorts of view. They hold numbers, pixels and text; `report/` draws them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ....schema.blocks import Array

#: Where values come from. "recorded" is read from the contract, which holds distributions but no rows.
Origin = Literal["recorded", "twin", "new"]

_MOST_BOXES = 100


@dataclass
class View:
    #: The name of the page template's macro that draws it.
    macro: ClassVar[str]
    #: Whether it shows single rows. Such views come first on a card.
    shows_rows: ClassVar[bool] = False
    #: Whether it takes the page's whole width.
    is_wide: ClassVar[bool] = False

    title: str = field(default="", kw_only=True)
    note: str = field(default="", kw_only=True)
    #: Whether a finding is about this very view, among several of its column.
    flagged: bool = field(default=False, kw_only=True)
    #: The share of rows without a value.
    missing: dict[Origin, float] = field(default_factory=dict, kw_only=True)


@dataclass
class HistogramView(View):
    """The two end bins also hold all that lies beyond them."""

    macro = "bins"
    #: Shape (bins + 1,).
    edges: Array
    #: The share of rows in each bin, shape (bins,).
    shares: dict[Origin, Array]
    integer: bool
    #: Labels the numbers on the axis. Labels are not escaped, so they may hold no text of the user's.
    format_ticks: Callable[[Array], list[str]]


class Bar(NamedTuple):
    name: str
    shares: dict[Origin, float]
    #: False for a bar such as "all others", which is no value of the data.
    is_value: bool = True


@dataclass
class BarsView(View):
    """The shares of some named values."""

    macro = "shares"
    bars: list[Bar]

    @property
    def largest(self) -> float:
        """The share that fills a bar."""
        return max((share for bar in self.bars if bar.is_value for share in bar.shares.values()), default=1) or 1


@dataclass
class CurvesView(View):
    """One curve for each origin, laid over each other."""

    macro = "curves"
    #: Shape (points,).
    curves: dict[Origin, Array]
    #: The labels of the axis's two ends. They are not escaped, so they may hold no text of the user's.
    ends: tuple[str, str]
    #: The plot reaches at least this far from bottom to top, so that a flat curve is not stretched into noise.
    least_span: float = 0.0


@dataclass
class WaveformsView(View):
    macro, shows_rows, is_wide = "lines", True, True
    #: Rows of shape (time, channels), with their captions.
    rows: dict[Origin, list[tuple[Array, str]]]

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest finite value of all rows."""
        values = np.concatenate([row[np.isfinite(row)] for rows in self.rows.values() for row, _ in rows])
        return (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)


class Tile(NamedTuple):
    """One image, with what is drawn over it."""

    #: uint8, shape (height, width, 3).
    pixels: Array
    caption: str
    #: Left, top, right and bottom, as shares of the width and the height, shape (boxes, 4).
    boxes: Array | None = None
    #: Each pixel's class: 0 for the background, and -1 for a value that is no recorded class. Shape (height, width).
    mask: Array | None = None

    @property
    def outlines(self) -> list[tuple[list[float], bool]]:
        """Each box's left, top, width and height in per cent, and whether its corners are swapped."""
        if self.boxes is None:
            return []
        finite = self.boxes[np.isfinite(self.boxes).all(axis=1)]
        corners = finite[:_MOST_BOXES].reshape(-1, 2, 2).clip(-1, 2)
        places = 100 * np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
        swapped = (corners[:, 1] < corners[:, 0]).any(axis=1)
        return list(zip(places.tolist(), swapped.tolist(), strict=True))


@dataclass
class ImagesView(View):
    macro, shows_rows, is_wide = "sheet", True, True
    rows: dict[Origin, list[Tile]]


@dataclass
class TextsView(View):
    macro, shows_rows = "texts", True
    #: Rows as text, with their captions.
    rows: dict[Origin, list[tuple[str, str]]]
