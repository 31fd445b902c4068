"""`Marker`: a placeholder such as `<image>` that stands at most once in a text, and that code looks for."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ..base.field import Field
from ..stats.counting import entities_among

if TYPE_CHECKING:
    from ..base.recording import Recording

_ANY_MARKER = re.compile(r"<\|?[A-Za-z_]\w{1,30}\|?>|\[[A-Z_]{2,30}\]")
_STAND_IN = "<marker>"


class MarkerPlace(IntEnum):
    NOWHERE = 0
    START = 1
    END = 2
    INSIDE = 3
    #: More than once, which no recorded text had.
    REPEATED = 4


class Marker(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    #: None where it may not be stored.
    spelling: str | None = None
    #: The white space between it and the text.
    gap: Annotated[str, Meta(pattern=r"^\s{0,4}$")] = ""

    @classmethod
    def fit(cls, items: Field, rows: Array, recording: Recording) -> Marker | None:
        """The most common marker of texts, if enough entities have it. Markup, which repeats or closes, is none."""
        if items.column.dtype.kind != "U":
            return None
        found = Counter(each for text in items.present for each in _ANY_MARKER.findall(text))
        if not found:
            return None
        spelling = found.most_common(1)[0][0]
        counts = np.array([text.count(spelling) for text in items.values])
        is_markup = any(f"</{spelling[1:]}" in text for text in items.present)
        if is_markup or counts.max() > 1 or entities_among(counts > 0, items.entities) < recording.min_rows:
            return None
        around = re.compile(rf"(\s{{0,4}}){re.escape(spelling)}(\s{{0,4}})")
        gaps = Counter(max(around.findall(text)[0], key=len) for text in items.values[counts > 0])
        markers = replace(items.take(counts > 0), values=np.full(counts.sum(), spelling, object))
        may_be_stored = recording.of_items(markers, rows[counts > 0]).keeps_text(items.name)
        return cls(spelling if may_be_stored else None, gaps.most_common(1)[0][0])

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\s*(?:{re.escape(self.spelling) if self.spelling else _ANY_MARKER.pattern})\s*")

    def places(self, texts: Array) -> Array:
        """The `MarkerPlace` in each text."""
        pattern = self._pattern
        return np.array([_place(pattern.split(text)) for text in texts], np.int64)

    def removed(self, items: Field) -> Field:
        pattern = self._pattern
        texts = np.array([" ".join(filter(None, pattern.split(text))) for text in items.values], object)
        return replace(items, values=texts)

    def inserted(self, text: str, place: int) -> str:
        marker = self.spelling or _STAND_IN
        if place == MarkerPlace.INSIDE and len(text) > 1:
            middle = max(text.find(" ", len(text) // 2), 1)
            return self.gap.join([text[:middle], marker, text[middle:].lstrip()])
        pieces = [text, marker] if place == MarkerPlace.END else [marker, text]
        return self.gap.join(filter(None, pieces)) if place else text

    @property
    def width(self) -> int:
        """The most characters that it adds to a text."""
        return len(self.spelling or _STAND_IN) + 2 * len(self.gap)


def _place(pieces: list[str]) -> MarkerPlace:
    if len(pieces) != 2:
        return MarkerPlace.NOWHERE if len(pieces) == 1 else MarkerPlace.REPEATED
    if not pieces[0]:
        return MarkerPlace.START
    return MarkerPlace.INSIDE if pieces[1] else MarkerPlace.END
