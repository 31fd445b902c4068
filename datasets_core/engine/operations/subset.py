"""A seeded subset that stands in for a whole dataset, as `load(size=...)` gives."""

from __future__ import annotations

import numpy as np

from ...errors import ArgumentError
from ...schema.blocks import Array
from ..descent import Descent, done
from ..node import Node, Trace
from ..request import Request
from .select import Select
from .strata import stratified


class Subset(Select):
    """`size` rows with each stratum in its share, shuffled unless they are to stay `in_order`.

    They are numbered from 0 again, so that a fault or a spy means the same rows here as in a twin of this size.
    """

    def __init__(self, child: Node, strata: Array, size: int, seed: int, *, in_order: bool = False) -> None:
        if size > len(strata):
            raise ArgumentError(f"size={size} is more than the {len(strata)} rows of {child}. Ask for fewer.")
        positions = stratified(strata, [size], seed % 2**32)[0]
        super().__init__(child, f"subset({size}, seed={seed})", np.sort(positions) if in_order else positions)
        self.source_rows = size

    def tracing(self, request: Request) -> Descent[Trace]:
        return done(Trace(request.positions, np.arange(len(request))))
