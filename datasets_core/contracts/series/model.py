"""`Series`: the joint model of rows that follow each other in time.

A row must not depend on which others are read. So rows are made in fixed blocks, and each block starts some rows
early, with the same random values that those rows have in the block before. By its first row the two agree.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.row_model import Step, steps
from .autoregression import MOST_CHAIN_LAG, VARModel
from .calendar import part_of
from .decomposition import Decomposition, smoothed
from .markov_chain import MarkovChain, common_states
from .ticks import Ticks

MOST_RUN_UP = 4096
# Most twins are short, and need only the start of their first block.
_LENGTHS = (256, 1024, 4096)
_BLOCK, _VALUES_KEPT = _LENGTHS[-1], 8_000_000


class Series(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    #: The recorded rows, over which trends run.
    rows: Annotated[int, Meta(ge=2)]
    ticks: Ticks | None = None
    chains: list[MarkovChain] = []
    tracks: list[Decomposition] = []
    #: Its last sources are one for each track.
    memory: VARModel = field(default_factory=VARModel)
    #: The rows that it takes to forget where a run started.
    run_up: Annotated[int, Meta(ge=1, le=MOST_RUN_UP)] = 1

    @property
    def fields(self) -> list[str]:
        return [chain.field for chain in self.chains] + [track.field for track in self.tracks]

    def raw(self, name: str, draw: Draw) -> Array:
        """A chain's states or a track's raw values, in the rows of a draw."""
        values: Array = draw.once("series", lambda: self._at(series_key(draw), draw.places))[:, self._columns[name]]
        return values

    def run(self, key: int, start: int, length: int) -> tuple[Array, Array, Array]:
        """For some rows in a run: the chains' states, the tracks' courses, and what varies about those."""
        rows = np.arange(start - self.run_up, start + length + MOST_CHAIN_LAG + 1)
        ticks = rows if self.ticks is None else self.ticks.of_rows(rows, key)
        states = np.empty((len(rows), len(self.chains)), np.intp)
        units = hashing.unit(hashing.key(key, "chains"), rows, len(self.chains))
        for number, chain in enumerate(self.chains):
            contexts = self._contexts(chain, ticks, states[:, :number])
            states[:, number] = chain.in_segments(rows) if chain.segments else chain.walk(contexts, units[:, number])

        progress, kept = rows / (self.rows - 1), slice(self.run_up, self.run_up + length)
        sources = self.memory.run(hashing.key(key, "tracks"), rows, states)
        beats = self.beats(rows, ticks)
        baselines, rests = np.empty((2, length, len(self.tracks)))
        for number, track in enumerate(self.tracks):
            rest = sources[:, number - len(self.tracks)].copy()
            for shared, weight in enumerate(track.loadings):
                rest += weight * sources[:, shared]
            baselines[:, number] = track.trend_and_seasonality(progress[kept], beats[kept])
            rests[:, number] = smoothed(track.gain * rest, track.smoothing)[kept]
        return states[kept], baselines, rests

    def beats(self, rows: Array, ticks: Array) -> Array:
        """What waves keep to. Where most rows share their moment with another, that is their number."""
        return self.ticks.beats(ticks) if self.ticks and self.ticks.usual_gap else rows.astype(np.float64)

    def track(self, name: str) -> Decomposition | None:
        number = self._columns[name] - len(self.chains)
        return self.tracks[number] if number >= 0 else None

    def _contexts(self, chain: MarkovChain, ticks: Array, earlier: Array) -> Array:
        if isinstance(chain.context, int):
            return earlier[:, chain.context]
        if chain.context is None or self.ticks is None:
            return np.zeros(len(ticks), np.intp)
        return part_of(self.ticks.amounts(ticks), chain.context)

    def _at(self, key: int, rows: Array) -> Array:
        values = np.empty((len(rows), len(self._columns)))
        blocks, places = np.divmod(rows.astype(np.int64), _BLOCK)
        order = np.argsort(blocks, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1) if len(rows) else ():
            block, last = int(blocks[chosen[0]]), places[chosen].max()
            length = _BLOCK if block else next(each for each in _LENGTHS if each > last)
            values[chosen] = self._blocks(key, block, length)[places[chosen]]
        return values

    @cached_property
    def _blocks(self) -> Callable[[int, int, int], Array]:
        @lru_cache(maxsize=max(_VALUES_KEPT // (_BLOCK * len(self._columns)), 2))
        def block(key: int, number: int, length: int) -> Array:
            states, baselines, rests = self.run(key, number * _BLOCK, length)
            return np.hstack([states, baselines + rests])

        return block

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.fields)}


@steps.register
class InSeries(Step, tag="series"):
    def codes(self, name: str, draw: Draw) -> Array:
        series, kind = draw.shared(Series), draw.scalar(name)
        raw, histogram = series.raw(name, draw), kind.scale.histogram
        if track := series.track(name):
            if (is_retry := draw.indices != draw.places).any():
                raw = raw + is_retry * track.jitter * hashing.normal_quantile(draw.unit(name))
            return track.codes(raw, histogram)
        common = kind.scale.common[: common_states(draw, name)]
        codes: Array = np.append(histogram.values[common], 0)[raw.astype(np.intp)]
        if (is_rest := raw == len(common)).any():
            codes[is_rest] = kind.histogram_of_the_rest(len(common)).quantile(draw.unit(name)[is_rest])
        return codes


def series_key(draw: Draw) -> int:
    """The clock and the series must agree on the gaps, and so share one."""
    return draw.key("", "series")
