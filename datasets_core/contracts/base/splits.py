"""`Files`: what a contract that was recorded from a path holds beside the profile of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from ...formats.layout import Layout
from ...formats.registry import AnyFormat, format_for, parse_layout
from ...schema import arguments
from .locations import at
from .profile import DatasetProfile

Count = Annotated[int, msgspec.Meta(ge=1, le=2**62)]


class MissingValues(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: Of the split's rows.
    share: Annotated[float, msgspec.Meta(ge=0, le=1)]
    #: What stands in a row without a value, if not NaN or NaT.
    missing_as: int | str | None = None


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
        """The first split's profile, as if this split's shares of missing values had been written into its lines."""
        raised = {
            name: replace(first.entries[name], missing=max(first.entries[name].missing, gaps.share))
            for name, gaps in self.gaps.items()
        }
        return replace(first, entries=first.entries | raised) if raised else first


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
                    own[split.name] = parse(split.own)
        return cls(layout, splits, profile, own)

    @property
    def format(self) -> AnyFormat:
        return format_for(self.layout)

    def twin_of(self, split: str) -> DatasetProfile:
        """What the rows of a split's twin are drawn from."""
        line, first = self.splits[split], self.first
        if line.own_twin:
            return self.own.get(split, first)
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
