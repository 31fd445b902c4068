"""A card for each column of a contract, with its views and the findings that concern it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ...schema.blocks import Array
from ..base.file_errors import wrap_errors
from ..base.findings import Finding
from ..base.ignored import Ignored
from ..base.kind import Scalar
from ..base.profile import Entry
from ..base.registry import tag_of
from ..base.views.dispatch import import_views, views_of
from ..base.views.distributions import even_quantiles, histogram_view
from ..base.views.rows import PlottedRows
from ..base.views.types import Origin, View
from ..series.views import views_in_time
from ..stats.histogram import distance
from .content import Report
from .default_view import default_view

#: Columns beyond these are listed without plots.
MOST_PLOTTED = 1000
# Enough for a smooth histogram.
_TWIN_ROWS = 4000
_PARTS_SHOWN = 8


@dataclass
class Card:
    """One column."""

    name: str
    #: Its kind, type and shape.
    about: str
    role: str = ""
    findings: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    note: str = ""

    @property
    def width(self) -> Literal["single", "double", "wide"]:
        """Findings take the room of a plot."""
        places = len(self.views) + bool(self.findings)
        if places > 2 or any(view.is_wide or (view.shows_rows and places > 1) for view in self.views):
            return "wide"
        return "double" if places == 2 or self.findings else "single"


def cards_of(report: Report, twin_rows: int = _TWIN_ROWS) -> list[Card]:
    """Columns with findings come first, and then what is predicted."""
    import_views()
    plotted = report.new.plotted if report.new else None
    profile = plotted.profile if plotted else report.profile
    findings = _by_column(report.new.findings if report.new else [])
    plotted_findings = _by_column(plotted.findings) if plotted else findings
    roles = {report.profile.label: "label", report.profile.target: "target"}
    parts = defaultdict(list)
    for entry in profile.entries.values():
        if entry.place == "part":
            parts[profile.column_of(entry.name)].append(entry)

    cards: list[Card] = []
    with wrap_errors(profile.file, "the report"), np.errstate(all="ignore"):
        rows = PlottedRows(profile, plotted.rows() if plotted else None, twin_rows)
        for name in sorted(profile.spec, key=lambda name: (not findings[name], name not in roles)):
            entry = profile.entries[name]
            card = Card(name, _about(entry), roles.get(name, ""), [each.sentence for each in findings[name]])
            if len(cards) >= MOST_PLOTTED:
                card.note = f"Only {MOST_PLOTTED:,} columns are plotted."
            elif isinstance(entry.kind, Ignored):
                card.note = "Nothing of it is stored or checked."
            else:
                _add_views(card, parts[name], plotted_findings[name], rows)
            cards.append(card)
    return cards


def _by_column(findings: list[Finding]) -> dict[str | None, list[Finding]]:
    found = defaultdict(list)
    for finding in findings:
        found[finding.column].append(finding)
    return found


def _about(entry: Entry) -> str:
    tag, column = tag_of(entry.kind), entry.column
    dtype = "text" if column.dtype.kind in "SU" else str(column.dtype)
    typed = f"{dtype} {column.shape}" if column.shape else dtype
    return tag if tag == typed else f"{tag} · {typed}"


def _add_views(card: Card, parts: list[Entry], findings: list[Finding], rows: PlottedRows) -> None:
    if len(parts) > _PARTS_SHOWN:
        card.note = f"These are the {_PARTS_SHOWN} of its {len(parts):,} parts that lie furthest from the recording."
        flagged = {finding.part for finding in findings}
        parts = sorted(parts, key=lambda part: (part.name not in flagged, -_distance(part, rows)))[:_PARTS_SHOWN]
    for entry in [rows.profile.entries[card.name], *parts]:
        title = entry.name.removeprefix(card.name)
        # None stands for a finding about the field itself, and not about one of its summaries.
        summaries = {finding.summary for finding in findings if (finding.part or finding.column) == entry.name}
        own = _own_views(entry, rows)
        card.views += [replace(view, title=title, flagged=None in summaries) for view in own] if title else own
        for summary, view in _summary_views(entry, rows):
            card.views.append(replace(view, title=f"{title} {summary}".strip(), flagged=summary in summaries))
    card.views += views_in_time(card.name, rows)
    card.views.sort(key=lambda view: (not view.shows_rows, not view.flagged))


def _distance(part: Entry, rows: PlottedRows) -> float:
    """How far the twin or the new data, whichever is further, lies from a part's recorded distribution."""
    kind = part.kind
    if not isinstance(kind, Scalar):
        return 0.0
    return max(distance(kind.scale.histogram, kind.encode(field)) for field in rows.fields(part.name).values())


def _own_views(entry: Entry, rows: PlottedRows) -> list[View]:
    """Those that the field's kind registered. Of a part, only a distribution is shown."""
    is_scalar = isinstance(entry.kind, Scalar)
    if entry.place == "part" and not is_scalar:
        return []
    views = views_of(entry.kind, entry.name, rows)
    if views is None:
        views = [default_view(entry.name, rows)]
    if is_scalar and not entry.missing_flags:
        missing: dict[Origin, float] = {"recorded": entry.missing}
        missing |= {origin: float(field.missing.mean()) for origin, field in rows.fields(entry.name).items()}
        if any(missing.values()):
            return [replace(view, missing=missing) for view in views]
    return views


def _summary_views(entry: Entry, rows: PlottedRows) -> Iterator[tuple[str, View]]:
    """The title and the histogram of each of a kind's `summaries`."""
    new = rows.new_field(entry.name)
    found = entry.kind.summaries(new) if entry.summaries and new is not None else {}
    for title, summary in entry.summaries.items():
        values: dict[Origin, Array] = {
            "recorded": even_quantiles(summary.real.histogram),
            "twin": even_quantiles(summary.twin.histogram),
        }
        if title in found:
            values["new"] = found[title]
        yield title, histogram_view(values)
