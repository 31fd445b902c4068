"""A card for each column of a version 2 contract."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...schema.blocks import Array
from ..annotations.kinds.boxes import Boxes
from ..annotations.kinds.mask import Mask
from ..base.draw import Draw
from ..base.field import Field
from ..base.findings import Finding
from ..base.ignored import Ignored
from ..base.kind import Quantity, Scalar
from ..base.profile import DatasetProfile, Entry
from ..base.table import Table
from ..base.twin import Twin
from ..signal.kinds.signal import Signal
from ..stats.histogram import distance
from ..tabular.kinds.one_hot import OneHot
from ..tabular.kinds.vector import Vector
from .distributions import bins_of, values_like
from .examples import Examples, examples_view
from .new_data import NewData
from .overlays import overlay_view
from .scalars import name_of, scalar_view
from .views import Card, Curves, Lines, Origin, Sheet, Texts, View

_EXAMPLES, _PARTS_SHOWN, _CHANNELS_SHOWN, _ROWS_OF_A_SERIES = 8, 8, 4, 400
# A wide table's twin gets fewer rows, or it would have too many values in all.
_LEAST_ROWS, _MOST_VALUES = 500, 4_000_000


class Version2Cards:
    def __init__(self, profile: DatasetProfile, new: NewData | None, rows: int) -> None:
        self._profile, self._new, self._kinds = profile, new, profile.kinds
        rows = min(max(_MOST_VALUES // len(profile.entries), _LEAST_ROWS), rows)
        # A series may drift, so its twin is compared over as long a stretch as was recorded.
        rows = min(rows, max(profile.sampled, _EXAMPLES)) if profile.options.ordered else rows
        self._twin = Twin(profile, 0, "train", rows)
        #: The parts of each column.
        self._parts: dict[str, list[Entry]] = defaultdict(list)
        for entry in profile.entries.values():
            if entry.place == "part":
                owner = entry.name
                while owner and owner not in profile.spec:
                    owner = owner.rpartition("[")[0]
                self._parts[owner].append(entry)
        # Only single values are asked of this draw, so its pictures and signals are never made.
        self._draw: Draw = self._twin.draw(np.arange(rows))
        self._table = Table({}, self._kinds, len(new.sample) if new and new.sample else 0)
        for name in profile.spec:
            if new and (field := new.field(name)) is not None:
                self._table.add(field)

    def about(self, name: str) -> str:
        return str(self._kinds[name].__struct_config__.tag)

    def fill(self, card: Card, findings: list[Finding]) -> None:
        entry, parts = self._profile.entries[card.name], self._parts[card.name]
        if isinstance(entry.kind, Ignored):
            card.note = "Nothing of it is stored or checked."
            return
        if isinstance(entry.kind, Boxes | Mask):
            card.views.append(overlay_view(card.name, entry.kind, self._examples(card.name, findings)))
        elif not isinstance(entry.kind, Scalar | Vector | OneHot):
            card.views.append(examples_view(card.name, entry.kind, self._examples(card.name, findings)))
        if isinstance(entry.kind, Signal) and entry.kind.usual:
            card.views += self._average_rows(card.name, entry.kind)
        if len(parts) > _PARTS_SHOWN:
            card.note = (
                f"These are the {_PARTS_SHOWN} of its {len(parts):,} parts that lie furthest from the recording."
            )
            blamed = {finding.part for finding in findings}
            parts = sorted(parts, key=lambda part: (part.name not in blamed, -self._gap(part)))[:_PARTS_SHOWN]
        for each in [entry, *parts]:
            blamed_summaries = {found.summary for found in findings if (found.part or found.column) == each.name}
            card.views += self._distributions(each, each.name.removeprefix(card.name), blamed_summaries)
        if self._profile.options.ordered and isinstance(entry.kind, Quantity) and entry.kind.family == "number":
            card.views.append(self._series(entry.name, entry.kind))
        card.views.sort(key=lambda view: (not isinstance(view, Sheet | Lines | Texts), not view.blamed))

    def _fields(self, name: str) -> dict[Origin, Field]:
        fields: dict[Origin, Field] = {"twin": self._draw.field(name)}
        if name in self._table.fields:
            fields["new"] = self._table.field(name)
        return fields

    def _gap(self, part: Entry) -> float:
        kind = part.kind
        if not isinstance(kind, Scalar):
            return 0.0
        return max(distance(kind.scale.histogram, kind.encode(field)) for field in self._fields(part.name).values())

    def _distributions(self, entry: Entry, title: str, blamed: set[str | None]) -> Iterator[View]:
        """`blamed` holds the summaries that findings name, and None if one is about the field itself."""
        if isinstance(entry.kind, Scalar):
            fields = self._fields(entry.name)
            view = scalar_view(title, entry, entry.kind, fields, self._draw)
            gaps: dict[Origin, float] = {"recorded": entry.missing}
            gaps |= {origin: float(field.missing.mean()) for origin, field in fields.items()}
            view.missing = gaps if any(gaps.values()) and not entry.gaps_of else {}
            view.blamed = entry.place == "part" and None in blamed
            yield view
        is_new = entry.summaries and entry.name in self._table.fields
        found = entry.kind.summaries(self._table.field(entry.name)) if is_new else {}
        for name, summary in entry.summaries.items():
            values: dict[Origin, Array] = {"recorded": values_like(summary.real.histogram)}
            values["twin"] = values_like(summary.twin.histogram)
            if name in found:
                values["new"] = found[name]
            yield replace(bins_of(f"{title} {name}".strip(), values), blamed=name in blamed)

    def _average_rows(self, name: str, kind: Signal) -> Iterator[Curves]:
        values_per_row = max(self._twin_examples.table.field(name).shapes.prod(axis=1).mean(), 1)
        rows = int(np.clip(_MOST_VALUES / values_per_row, _EXAMPLES, len(self._draw)))
        averages: dict[Origin, Array] = {"recorded": kind.average_row(None)}
        averages["twin"] = kind.average_row(self._twin.draw(np.arange(rows)).field(name))
        if name in self._table.fields:
            averages["new"] = kind.average_row(self._table.field(name))
        for channel in range(min(len(kind.channels), _CHANNELS_SHOWN)):
            title = "average row" + (f" of channel {channel}" if len(kind.channels) > 1 else "")
            yield Curves(title, {origin: each[channel] for origin, each in averages.items()}, ("start", "end"), 1)

    def _series(self, name: str, kind: Quantity) -> Curves:
        first = {origin: each.take(slice(_ROWS_OF_A_SERIES)) for origin, each in self._fields(name).items()}
        amounts = {origin: np.where(each.missing, np.nan, kind.amounts(each)) for origin, each in first.items()}
        return Curves("the first rows", amounts, ("0", f"{max(map(len, first.values())):,}"))

    @cached_property
    def _twin_examples(self) -> Examples:
        table = self._profile.table_of(self._twin.read(np.arange(_EXAMPLES)))
        return Examples(table, self._outcomes(table))

    def _examples(self, name: str, findings: list[Finding]) -> dict[Origin, Examples]:
        """Of new data, the rows that findings name come first."""
        examples: dict[Origin, Examples] = {"twin": self._twin_examples}
        if self._new and self._new.sample and name in self._table.fields:
            numbers = self._new.sample.row_numbers
            named = np.isin(numbers, [row for finding in findings for row in finding.rows])
            chosen = np.argsort(~named, kind="stable")[:_EXAMPLES]
            table = Table(
                {key: field.take(chosen) for key, field in self._table.fields.items()}, self._kinds, len(chosen)
            )
            captions = zip(numbers[chosen].tolist(), self._outcomes(table), strict=True)
            examples["new"] = Examples(
                table, [f"row {row}: {outcome}" if outcome else f"row {row}" for row, outcome in captions]
            )
        return examples

    def _outcomes(self, table: Table) -> list[str]:
        field = table.fields.get(self._profile.outcome or "")
        if field is None:
            return [""] * len(table)
        names = [
            f"{each:.4g}" if isinstance(each, float) else name_of(each, field.column) for each in field.values.tolist()
        ]
        return names if field.is_text or field.column.classes else [f"{field.name} {each}" for each in names]
