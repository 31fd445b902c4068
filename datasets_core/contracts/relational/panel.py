"""`Panel`: groups that each run over a shared clock, as stores do over days and patients over visits.

Time is counted in periods, from 0 for the first recorded moment. The rule `PanelClock` turns them into dates.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.parent import Parent
from ..series.persistence import Persistence
from ..stats.knots import Knots


class Cells(NamedTuple):
    """Where some rows lie in a panel. Both have shape (rows,)."""

    groups: Array
    periods: Array


class Panel(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The groups, and how many rows each has, are those of the row model's main parent."""

    #: The recorded periods.
    span: Annotated[int, Meta(ge=1, le=2**53)] = 1
    #: Of the periods that a group leaves unused, the share that lies before its first row. None is 0.
    delays: Knots | None = None
    #: The periods from one row of a group to the next, unless that is always 1.
    gaps: Knots | None = None
    #: For groups that need no protection: each column of their key, with each group's code in it.
    keys: dict[str, list[float]] = {}
    #: Whether no column tells the time, so that only the order of a group's rows does.
    by_order: bool = False
    #: For each field whose random part lasts from one row of a group to the next.
    persistence: dict[str, Persistence] = {}
    #: The periods that have passed before the twin starts, where a split follows on from another.
    elapsed: int = 0

    def cells(self, parent: Parent, places: Array, slots: Array, key: int) -> Cells:
        """Of the rows that have the numbers `places`, and these `Parent.slots`. `key` decides the delays and gaps.

        A later block of the twin has new groups in the same periods or, if the parent is closed, later periods.
        """
        blocks, (members, steps) = places.astype(np.int64) // parent.children, parent.members_at(slots)
        groups = members if parent.closed else blocks * parent.count + members
        sizes = parent.children_of(groups)
        periods, extents = (steps, sizes) if self.gaps is None else self._spread(self.gaps, parent, groups, steps, key)
        if self.delays is not None:
            shares = self.delays.histogram.quantile(hashing.unit(hashing.key(key, "delays"), groups, 1)[:, 0])
            periods = periods + np.rint(shares.clip(0, 1) * (self.span - extents).clip(0)).astype(np.int64)
        return Cells(groups, self.elapsed + periods + (blocks * extents if parent.closed else 0))

    def _spread(self, gaps: Knots, parent: Parent, groups: Array, steps: Array, key: int) -> tuple[Array, Array]:
        """For each row: the periods since its group's first row, and the periods over which the whole group runs."""
        distinct, which = np.unique(groups, return_inverse=True)
        sizes = parent.children_of(distinct)
        firsts = sizes.cumsum() - sizes
        all_steps = np.arange(sizes.sum()) - np.repeat(firsts, sizes)
        units = hashing.unit(key, np.repeat(hashing.mix(distinct), sizes) + all_steps.astype(np.uint64), 1)[:, 0]
        skipped = np.where(all_steps > 0, gaps.histogram.quantile(units).clip(1) - 1, 0).cumsum()
        so_far = skipped[firsts[which] + steps] - skipped[firsts][which]
        in_all = (skipped[firsts + sizes - 1] - skipped[firsts])[which]
        # A group that would run past the last period has its gaps shortened.
        room = np.minimum(in_all, (self.span - sizes[which]).clip(0))
        periods = steps + (so_far * room // np.maximum(in_all, 1)).astype(np.int64)
        return periods, sizes[which] + room.astype(np.int64)
