"""`Files`: what a contract that was recorded from a path holds beside the profile of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np

from ...formats.layout import Layout
from ...formats.registry import AnyFormat, format_for, parse_layout
from ...schema import arguments
from .categorical import Categorical
from .corners import Corners, FieldCorners, MissingValues
from .field import flag_of
from .kind import Kind, Quantity
from .locations import at
from .profile import DatasetProfile

Count = Annotated[int, msgspec.Meta(ge=1, le=2**62)]


class Split(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One line of a contract's "splits". The first is the split that the rest of the contract describes."""

    name: str
    rows: Count
    #: The columns of the first split that this one has not, such as the label.
    lacks: list[str] = []
    #: The columns in which the first split has missing values and this one has none.
    complete: list[str] = []
    #: Where this split lacks values and the first does not, by column or by position of a vector.
    gaps: dict[str, MissingValues] = {}
    #: The keys, such as a patient's, of which this split has values that the first has too.
    shares: list[str] = []
    #: The `nrows` that the files were recorded with. A number below `rows`, as older contracts have, means nothing.
    first_rows: Count | None = None
    #: Whether `own` makes the split's twin, and does not only check it.
    own_twin: bool = False
    #: A whole profile, for a split that fails the check against the first.
    own: dict[str, Any] | None = None

    def allowing_its_missing(self, first: DatasetProfile) -> DatasetProfile:
        """The first split's profile with this one's corners and missing values, for its twin and for its check."""
        corners = first.split_corners.get(self.name, first.corners)
        if complete := [flag_of(name) for name in self.complete if flag_of(name) in first.entries]:
            corners = msgspec.structs.replace(
                corners, fields=corners.fields | dict.fromkeys(complete, FieldCorners(high=0))
            )
        raised = {
            name: replace(first.entries[name], missing=max(first.entries[name].missing, gaps.share))
            for name, gaps in self.gaps.items()
        }
        return _with_corners(replace(first, entries=first.entries | raised, gaps=self.gaps), corners)


def _with_corners(profile: DatasetProfile, corners: Corners) -> DatasetProfile:
    """With kinds and types that have room for the values which only this split has."""
    kinds: dict[str, Kind] = {}
    for name, kind in profile.kinds.items():
        if isinstance(kind, Categorical) and name in corners.unseen:
            kinds[name] = kind.with_unseen(corners.unseen[name])
        elif isinstance(kind, Quantity) and name in corners.reach:
            kinds[name] = kind.reaching(corners.reach[name])
    entries = {name: replace(profile.entries[name], kind=kind) for name, kind in kinds.items()}
    for name, entry in profile.entries.items():
        if name in corners.widths:
            dtype = np.dtype(f"{entry.column.dtype.kind}{corners.widths[name]}")
            entries[name] = replace(entry, column=replace(entry.column, dtype=dtype))
    return replace(profile, entries=profile.entries | entries, kinds=profile.kinds | kinds, corners=corners)


@dataclass(frozen=True)
class Files:
    layout: Layout
    splits: dict[str, Split]
    first: DatasetProfile
    own: dict[str, DatasetProfile]

    @classmethod
    def of(cls, profile: DatasetProfile, parse: Callable[[dict[str, Any]], DatasetProfile]) -> Files:
        """`parse` reads the stored profile of a split that has its own."""
        with at("layout"):
            layout = parse_layout(profile.layout or {})
        with at("splits"):
            splits = {each.name: each for each in msgspec.convert(profile.splits, list[Split])}
        if splits.keys() != layout.splits.keys():
            raise ValueError(f'"splits" has {list(splits)}, but "layout" has {list(layout.splits)}')
        own = {}
        for split in splits.values():
            with at(f"splits[{split.name!r}].lacks"):
                for name in (*split.lacks, *split.complete):
                    arguments.one_of("column", name, profile.spec)
            with at(f"splits[{split.name!r}].gaps"):
                for name in split.gaps:
                    arguments.one_of("column", name, profile.entries)
            if split.own is not None:
                with at(f"splits[{split.name!r}].own"):
                    parsed = parse(split.own)
                    own[split.name] = _with_corners(parsed, parsed.corners)
        return cls(layout, splits, profile, own)

    @property
    def format(self) -> AnyFormat:
        return format_for(self.layout)

    def twin_of(self, split: str) -> DatasetProfile:
        """What the rows of a split's twin are drawn from."""
        return self.own.get(split, self.first) if self.splits[split].own_twin else self.like_the_first(split)

    def like_the_first(self, split: str) -> DatasetProfile:
        """The first split's model, with the corners and the entities of another."""
        line = self.splits[split]
        first = line.allowing_its_missing(self.first)
        if not line.shares:
            return first
        return replace(first, row_model=first.row_model.sharing(line.shares, next(iter(self.splits)), line.rows))

    def subset_options(self) -> dict[str, object]:
        """With which to open the real files to draw from all the rows that were recorded."""
        cut = [each.first_rows for each in self.splits.values() if each.first_rows and each.first_rows >= each.rows]
        return {**self.reading_options(), "nrows": max(cut)} if cut else self.reading_options()

    def reading_options(self) -> dict[str, object]:
        """With which to open the real files as when they were recorded."""
        return self.format.reading_options(self.layout)
