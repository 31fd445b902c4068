"""One pass over a dataset for a version 1 check, in bounded memory: exact tallies, and a fair sample of cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....forms.intake import Intake
from ....schema.blocks import Array, Block
from ....schema.spec import Spec
from ...base.row_hashing import RowHasher, dense_parts, gathered
from ...stats.grid import cells_of, thinned
from .tally import Tally

_MOST_ROWS, _MOST_SAMPLED_CELLS = 20_000, 16_000_000


class Piece(NamedTuple):
    """Sampled rows of one column."""

    cells: Array
    shapes: Array
    thin: bool = False

    def thinned(self) -> Piece:
        return self if self.thin else Piece(thinned(self.cells), self.shapes, True)

    def select(self, which: Array) -> Piece:
        return Piece(self.cells[which], self.shapes[which], self.thin)


class Survey:
    def __init__(self, intake: Intake) -> None:
        self.tallies: dict[str, Tally] = {}
        self._census = RowHasher()
        self._priorities: list[Array] = []
        self._pieces: dict[str, list[Piece]] = {}
        self._cutoff = np.uint64(2**64 - 1)
        for block in gathered(intake.blocks()):
            self.tallies = self.tallies or {name: Tally(name) for name in block}
            self._add(block)
        self._census.refuse_if_empty()
        self._compact()
        self.rows, self.sampled = self._census.rows, len(self._priorities[0])
        self.spec = Spec({name: tally.column(intake.declared.get(name)) for name, tally in self.tallies.items()})
        self.sample = {
            name: piece.thinned() if self.spec[name].variable else piece for name, (piece,) in self._pieces.items()
        }

    def _add(self, block: Block) -> None:
        pieces = {name: _merged([self._piece(name, part) for part in dense_parts(block[name])]) for name in block}
        priorities = self._census.add(block)
        wanted = priorities <= self._cutoff
        if wanted.any():
            self._priorities.append(priorities[wanted])
            for name, piece in pieces.items():
                self._pieces.setdefault(name, []).append(piece.select(wanted))
        if sum(map(len, self._priorities)) > 1.25 * self._capacity():
            self._compact()

    def _piece(self, name: str, rows: Array) -> Piece:
        shapes = np.tile(np.array(rows.shape[1:], np.int32), (len(rows), 1))
        return Piece(cells_of(self.tallies[name].add(rows)), shapes)

    def _capacity(self) -> int:
        width = sum(pieces[0].cells.shape[1] for pieces in self._pieces.values())
        return max(1000, min(_MOST_ROWS, _MOST_SAMPLED_CELLS // max(width, 1)))

    def _compact(self) -> None:
        self._pieces = {name: [_merged(pieces)] for name, pieces in self._pieces.items()}
        priorities, capacity = np.concatenate(self._priorities), self._capacity()
        kept = np.argsort(priorities, kind="stable")[:capacity]
        self._priorities = [priorities[kept]]
        self._pieces = {name: [piece.select(kept)] for name, (piece,) in self._pieces.items()}
        if len(kept) == capacity:
            self._cutoff = priorities[kept[-1]]


def _merged(pieces: list[Piece]) -> Piece:
    shapes = np.concatenate([piece.shapes for piece in pieces])
    thin = any(piece.thin for piece in pieces) or bool((shapes != shapes[0]).any())
    return Piece(np.concatenate([(piece.thinned() if thin else piece).cells for piece in pieces]), shapes, thin)
