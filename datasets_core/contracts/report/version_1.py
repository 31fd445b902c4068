"""A card for each column of a version 1 contract, which holds histograms and a mixture but no kinds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..api.version_1.profile import Feature, Version1Profile
from ..api.version_1.synthesis import Smooth
from ..base.field import Field
from ..base.findings import Finding
from ..image.pixel_layout import layout_of
from ..stats.grid import as_numbers, cells_of, grid, in_words, number_shape, thinned
from .distributions import bins_of, shares_of, spelt, values_like
from .examples import sheet_of
from .new_data import NewData
from .scalars import name_of
from .views import Card, Origin, View

_EXAMPLES, _CELLS_SHOWN = 8, 8


class Version1Cards:
    def __init__(self, profile: Version1Profile, new: NewData | None, rows: int) -> None:
        self._profile, self._new, self._indices = profile, new, np.arange(rows)
        self._features = {feature.name: feature for feature in profile.features if not feature.is_axis}

    def about(self, name: str) -> str:
        return ""

    def fill(self, card: Card, findings: list[Finding]) -> None:
        profile, name = self._profile, card.name
        field = self._new.field(name) if self._new else None
        if name == profile.label or name in profile.texts:
            card.views.append(self._shares(name, field))
        elif name in profile.sequences:
            values: dict[Origin, Array] = {"recorded": values_like(profile.sequences[name][None])}
            if field is not None:
                values["new"] = np.concatenate([thinned(as_numbers(row).reshape(1, -1))[0] for row in field.values])
            card.views.append(bins_of("all values", values))
        elif feature := self._features.get(name):
            card.views += self._feature(feature, field)
            if len(feature.histograms) > _CELLS_SHOWN:
                card.note = f"These are the first {_CELLS_SHOWN} of its {len(feature.histograms):,} positions."
        else:
            card.note = "The contract holds no distribution of it."

    def _shares(self, name: str, field: Field | None) -> View:
        profile, column = self._profile, self._profile.spec[name]
        stored = profile.texts.get(name) or profile.label_counts
        counts: dict[Origin, Mapping[str | None, float]] = {
            "recorded": {name_of(value, column): count for value, count in stored.items()}
        }
        if field is not None:
            values = field.values.argmax(axis=1) if name in profile.one_hot else field.present.ravel()
            counts["new"] = Counter(name_of(value, field.column) for value in values.tolist())
        view = shares_of("", counts)
        view.note = "The twin draws them in the recorded shares."
        return view

    def _feature(self, feature: Feature, field: Field | None) -> list[View]:
        column, indices = self._profile.spec[feature.name], self._indices
        key = hashing.key(feature.name)
        cells: dict[Origin, Array] = {
            "twin": self._profile.synthesis.values(feature, self._smooth, key, indices, None, None)
        }
        if field is not None:
            numbers = as_numbers(field.stored())
            cells["new"] = (
                numbers.argmax(axis=1)[:, None] if feature.name in self._profile.one_hot else cells_of(numbers)
            )

        def spell(ticks: Array) -> list[str]:
            return [in_words(each, column.dtype)[:19] for each in ticks] if column.dtype.kind in "mM" else spelt(ticks)

        views: list[View] = []
        for number, histogram in enumerate(feature.histograms[:_CELLS_SHOWN]):
            values: dict[Origin, Array] = {"recorded": values_like(histogram)}
            values |= {origin: each.ravel() if feature.scaling else each[:, number] for origin, each in cells.items()}
            title = "all values" if feature.scaling else f"[{number}]" if len(feature.histograms) > 1 else ""
            views.append(bins_of(f"{title} length".strip() if column.dtype.kind in "SU" else title, values, spell))
        if feature.scaling and len(column.shape) > 1:
            rows = {origin: each[:_EXAMPLES].reshape(-1, *grid(number_shape(column))) for origin, each in cells.items()}
            if layout := layout_of(Field.of(feature.name, column, rows["twin"])):
                pictures = {origin: list(map(layout.pixels, each)) for origin, each in rows.items()}
                views.insert(0, sheet_of(pictures, dict.fromkeys(pictures, [""] * _EXAMPLES)))
        return views

    @cached_property
    def _smooth(self) -> Smooth:
        profile, labels = self._profile, None
        assert profile.mixture is not None
        if profile.label is not None:
            bounds = np.cumsum(list(profile.label_counts.values()))
            picks = np.searchsorted(bounds, hashing.unit(1, self._indices, 1)[:, 0] * bounds[-1])
            labels = np.array(list(profile.label_counts))[picks]
        return profile.mixture.sample(0, self._indices, labels)
