"""Drawing views with Matplotlib and Pillow. No text of the user's is drawn, so a page needs to escape none of it."""

from __future__ import annotations

import base64
import io
import math
import re
from typing import Any

import numpy as np
from PIL import Image

from ...host.extras import require
from ...schema.blocks import Array
from ..base.views.types import CurvesView, HistogramView, Origin, Tile

#: From Okabe and Ito's palette, which the colour-blind can tell apart.
COLOURS: dict[Origin, str] = {"recorded": "#c3cad4", "twin": "#0072b2", "new": "#d55e00"}
_MASK_COLOURS = np.array([(0, 158, 115), (240, 228, 66), (204, 121, 167), (86, 180, 233), (230, 159, 0)])
_UNKNOWN_CLASS = np.array((255, 0, 0))
_POINTS_PER_INCH, _WIDTH, _HEIGHT = 72, 280, 120
_LONGEST_SIDE, _MOST_POINTS, _MOST_CHANNELS = 256, 400, 4
# The characters that fit along an axis, with room between the labels.
_AXIS_CHARACTERS = 36


class Plotter:
    """One figure, with no Axes, serves every plot. Making either takes several times as long as a histogram does.

    Plots reach from 0 to 1 both ways, which also suits numbers that are too large or too close for Matplotlib.
    """

    def __init__(self) -> None:
        self._matplotlib = require("matplotlib")
        size = (_WIDTH / _POINTS_PER_INCH, _HEIGHT / _POINTS_PER_INCH)
        self._figure = require("matplotlib.figure").Figure(size, frameon=False, layout="none")
        self._canvas = require("matplotlib.backends.backend_svg").FigureCanvasSVG(self._figure)
        above_the_labels = self._matplotlib.transforms.Affine2D().scale(0.98, 0.83).translate(0.01, 0.15)
        self._place = above_the_labels + self._figure.transFigure

    def histogram(self, view: HistogramView) -> str:
        low, high = view.edges[0], view.edges[-1]
        across = np.linspace(0, 1, len(view.edges)).repeat(2)
        top = max(map(np.max, view.shares.values()))
        for origin, shares in view.shares.items():
            heights = np.pad(shares.repeat(2) / top, 1)
            if origin == "recorded":
                outline = np.column_stack([across, heights])
                self._add(self._matplotlib.patches.Polygon(outline, color=COLOURS[origin], linewidth=0))
            else:
                self._line(across, heights, origin)
        ticker = self._matplotlib.ticker
        for count in (7, 5, 4, 3, 2):
            locator = ticker.MaxNLocator(count, steps=[1, 2, 5, 10], integer=view.integer, min_n_ticks=1)
            ticks = np.array([each for each in locator.tick_values(low, high) if low <= each <= high])
            # Adding 0.0 turns -0.0 into 0.0.
            labels = view.format_ticks(ticks + 0.0) if len(ticks) else []
            if sum(len(label) + 2 for label in labels) <= _AXIS_CHARACTERS:
                break
        for tick, label in zip((ticks - low) / (high - low), labels, strict=True):
            self._label(tick, label)
        return self._svg()

    def waveform(self, row: Array, origin: Origin, limits: tuple[float, float]) -> str:
        """`row` has the shape (time, channels)."""
        stride = max(math.ceil(len(row) / _MOST_POINTS), 1)
        points = row[::stride, :_MOST_CHANNELS]
        for number, channel in enumerate(points.T):
            heights = ((channel - limits[0]) / (limits[1] - limits[0] or 1)).clip(0, 1)
            self._line(np.linspace(0, 1, len(points)), heights, origin, 1 - number / (_MOST_CHANNELS + 1))
        self._label(0, "0")
        self._label(1, f"{len(row):,}")
        return self._svg()

    def curves(self, view: CurvesView) -> str:
        finite = np.concatenate([each[np.isfinite(each)] for each in view.curves.values()])
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        span = max(high - low, view.least_span) or 1
        longest = max(map(len, view.curves.values()))
        for origin, each in view.curves.items():
            heights = (each - (low + high) / 2) / span + 0.5
            width = 6 if origin == "recorded" else 1.2
            self._line(np.linspace(0, 1, longest)[: len(each)], heights, origin, width=width)
        for place, text in enumerate(view.ends):
            self._label(place, text)
        return self._svg()

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._place)
        self._figure.add_artist(artist)

    def _line(self, across: Array, up: Array, origin: Origin, alpha: float = 1, width: float = 1.5) -> None:
        self._add(self._matplotlib.lines.Line2D(across, up, color=COLOURS[origin], linewidth=width, alpha=alpha))

    def _label(self, place: float, text: str) -> None:
        """Text beneath the axis. The page styles it."""
        half_width = len(text) / (2 * _AXIS_CHARACTERS) * 0.75
        centre = min(max(place, half_width), 1 - half_width)
        self._add(self._matplotlib.text.Text(centre, -0.14, text, horizontalalignment="center", usetex=False))

    def _svg(self) -> str:
        """What has been drawn, as an SVG element. The figure is then cleared."""
        written = io.StringIO()
        with self._matplotlib.rc_context({"svg.fonttype": "none"}):
            self._canvas.print_svg(written)
        self._figure.artists.clear()
        # A page holds hundreds of these. So ids must go, and what is left is shortened.
        shapes = " ".join("".join(re.findall(r"<path [^>]*/>|<text .*?</text>", written.getvalue(), re.DOTALL)).split())
        shapes = re.sub(r'font[\w-]*: [^;"]*;? ?| transform="rotate\(-?0 [^"]*"|stroke-linecap: square', "", shapes)
        shapes = re.sub(r'(?<=\d\.\d)\d+(?=[ "])', "", shapes).replace(" L ", " ")
        return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{shapes}</svg>'


def image_url(tile: Tile) -> str:
    """The image with its mask over it, as a data URL."""
    image = Image.fromarray(tile.pixels)
    is_large = max(image.size) > _LONGEST_SIDE // 2
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    if tile.mask is not None and tile.mask.size:
        mask = np.asarray(Image.fromarray(tile.mask.astype(np.int32)).resize(image.size, Image.Resampling.NEAREST))
        colours = np.where(mask[..., None] < 0, _UNKNOWN_CLASS, _MASK_COLOURS[(mask - 1) % len(_MASK_COLOURS)])
        tinted = (np.asarray(image) + colours) // 2
        image = Image.fromarray(np.where(mask[..., None] != 0, tinted, np.asarray(image)).astype(np.uint8))
    written, suffix = io.BytesIO(), "jpeg" if is_large else "png"
    image.save(written, suffix)
    return f"data:image/{suffix};base64,{base64.b64encode(written.getvalue()).decode()}"
