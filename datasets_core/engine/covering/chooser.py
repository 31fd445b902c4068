"""`Chooser`: one pass over some rows, after which it tells which of them make a covering sample."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array, Block
from ...schema.spec import Column, label_name
from ..corners import Corner, CornerFinder
from ..groups import whole_groups
from ..operations.strata import earlier_equals
from .candidates import CANDIDATES
from .content import column_hashes, combined
from .draws import rows_by_class
from .set_cover import Coverage

#: While rows go by, so many times a sample's size are kept for its fair draw.
_SPARE = 3
#: A longer vector is an embedding or a signal, whose positions have no corners of their own.
_MOST_FEATURES = 64
#: The name of the first column in a CSV file that pandas or R wrote with its row numbers, which change with any row.
_ROW_NUMBERS = "Unnamed: 0"


@dataclass(frozen=True)
class Choice:
    """How the rows of a sample are chosen."""

    seed: int = 0
    #: The column whose classes keep their shares. By default the one that declares classes.
    label: str | None = None
    #: Whether the rows are one series, of which the first are kept.
    ordered: bool = False
    #: The columns that name a group. The rows of one are kept or left out together.
    group: tuple[str, ...] = ()
    #: Each choice adds to it.
    coverage: Coverage = field(default_factory=Coverage, compare=False, kw_only=True)

    def tickets(self, hashes: Array) -> Array:
        """The rows with the lowest are drawn."""
        return hashing.mix(hashes, hashing.key("ticket", self.seed))


class Chooser:
    """It holds two numbers for each row, and none of its values.

    A row's ticket is a hash of its content, or that of its group's key. So neither the order of the rows nor any other
    row has a say in it, and splits that share groups draw the same ones.
    """

    def __init__(self, choice: Choice, count: int) -> None:
        """`count` is the rows that are wanted. Whole groups come to a little more."""
        self._choice, self._count, self._finder = choice, count, CornerFinder(count)
        self._label: str | None = None
        self._tickets: list[Array] = []
        self._labels: list[Array] = []
        self._singles: set[str] = set()
        self.has_groups = False

    def __len__(self) -> int:
        return self._finder.rows

    def add(self, block: Block, spec: Mapping[str, Column], names: Array | None = None) -> None:
        """The next rows. `names`, such as those of their files, stand for their content."""
        choice, hashes = self._choice, {name: column_hashes(column) for name, column in block.items()}
        if not len(self):
            singles = {
                name: Column((), np.asarray(each[0]).dtype) for name, each in block.items() if _holds_single(each)
            }
            singles |= {name: spec[name] for name in singles if name in spec}
            self._label = choice.label if choice.label in block else label_name(singles)
            self._singles = set(singles)
            self.has_groups = bool(choice.group) and all(name in block for name in choice.group)
        if self.has_groups:
            identities = combined(hashes[name] for name in choice.group)
        elif names is not None:
            identities = column_hashes(names)
        else:
            identities = combined([each for name, each in hashes.items() if name != _ROW_NUMBERS] or hashes.values())
        self._tickets.append(choice.tickets(identities))
        self._labels.append(hashes.get(self._label or "", np.zeros(len(identities), np.uint8)))
        self._finder.add(block | _features(block, spec), spec, self._tickets[-1], hashes)

    def rows(self, more: Mapping[Corner, Array] = {}, eligible: Array | None = None) -> Array:
        """The numbers of the sample's rows, shuffled.

        Args:
            more: Corners that the rows do not show, each with all the rows that have it.
            eligible: What is left of the rows that `contenders` named, and the rows that came since.
        """
        tickets, classes, count = np.concatenate(self._tickets), self._classes(), self._count
        own_tickets, copies = distinct_tickets(tickets)
        corners = self._corners() | {corner: lowest(tickets, rows) for corner, rows in more.items() if len(rows)}
        if self.has_groups:
            groups = np.unique(tickets, return_inverse=True)[1]
            of_groups = {corner: groups[rows] for corner, rows in (self._of_label(tickets, classes) | corners).items()}
            chosen = np.flatnonzero(np.isin(groups, whole_groups(np.bincount(groups), count, of_groups)))
        else:
            corners |= {Corner("", "copy", turn): copies[turn : turn + 1] for turn in range(len(copies))}
            at_hand = {
                each: rows if eligible is None else rows[np.isin(rows, eligible)] for each, rows in corners.items()
            }
            chosen = rows_by_class(own_tickets, classes, min(count, len(self)), at_hand, eligible)
        is_chosen, coverage = np.zeros(len(self), bool), self._choice.coverage
        is_chosen[chosen] = True
        for corner, rows in (corners | dict(more)).items():
            if len(rows):
                (coverage.held if is_chosen[rows].any() else coverage.left_out).append(corner)
        for number, rows in enumerate(np.bincount(classes, is_chosen) if self._label else ()):
            (coverage.held if rows else coverage.left_out).append(Corner(str(self._label), "class", number))
        # By their tickets, the rows that came in for their corners would all be last.
        shuffled: Array = chosen[np.argsort(hashing.mix(own_tickets[chosen]))]
        return shuffled

    def contenders(self, eligible: Array) -> Array:
        """Those of the `eligible` rows that may yet be chosen, whatever rows follow."""
        tickets, copies = distinct_tickets(np.concatenate(self._tickets))
        spare = min(_SPARE * self._count, len(self))
        by_class = rows_by_class(tickets, self._classes(), spare, {}, eligible)
        wanted = np.concatenate([by_class, lowest(tickets, eligible, spare), copies, *self._corners().values()])
        found: Array = np.intersect1d(wanted, eligible)
        return found

    def _classes(self) -> Array:
        labels = np.concatenate(self._labels)
        if self._label is None:
            return labels
        # Ties between classes are settled in this order, which is thus the seed's.
        known = np.unique(np.concatenate(list(map(np.unique, self._labels))))
        return np.argsort(np.argsort(self._choice.tickets(known)))[np.searchsorted(known, labels)]

    def _corners(self) -> dict[Corner, Array]:
        """Less the label's classes, which have their quotas. Those of another single value are only categories."""
        return {
            as_category(corner) if corner.column in self._singles else corner: rows
            for corner, rows in self._finder.corners().items()
            if corner.column != self._label or corner.column not in self._singles or corner.sort == "missing"
        }

    def _of_label(self, tickets: Array, classes: Array) -> dict[Corner, Array]:
        members = np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])
        label = self._label
        return {Corner(label, "class", n): lowest(tickets, rows) for n, rows in enumerate(members)} if label else {}


def as_category(corner: Corner) -> Corner:
    return Corner(corner.column, "category", str(corner.value)) if corner.sort == "class" else corner


def lowest(tickets: Array, rows: Array, count: int = CANDIDATES) -> Array:
    """Those of some rows that have the lowest tickets, one for each, the lowest first."""
    own = tickets[rows]
    if len(rows) > 64 * count:
        near = own <= np.partition(own, 64 * count)[64 * count]
        rows, own = rows[near], own[near]
    found: Array = rows[np.unique(own, return_index=True)[1][:count]]
    return found


def distinct_tickets(tickets: Array) -> tuple[Array, Array]:
    """A ticket of its own for each later copy of a row, or all would be drawn or none. Also two rows that are equal."""
    in_order = np.sort(tickets)
    repeated = np.unique(in_order[1:][in_order[1:] == in_order[:-1]])
    if not len(repeated):
        return tickets, np.empty(0, np.int64)
    rows = np.flatnonzero(repeated.take(np.searchsorted(repeated, tickets), mode="clip") == tickets)
    turns, distinct = earlier_equals(tickets[rows]).astype(np.uint64), tickets.copy()
    distinct[rows] = np.where(turns, hashing.mix(tickets[rows] + turns), tickets[rows])
    return distinct, rows[tickets[rows] == repeated[0]][:2]


def _features(block: Block, spec: Mapping[str, Column]) -> Block:
    """Each position of a short vector of floats as a column, since that is how tables are held as arrays."""
    return {
        f"{name}[{position}]": np.ascontiguousarray(values)
        for name, column in block.items()
        if column.ndim == 2 and column.dtype.kind == "f" and column.shape[1] <= _MOST_FEATURES
        if not (name in spec and spec[name].variable)
        for position, values in enumerate(column.T)
    }


def _holds_single(column: Array) -> bool:
    return column.ndim == 1 and np.ndim(column[0]) == 0
