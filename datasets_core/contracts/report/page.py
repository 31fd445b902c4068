"""The report as one HTML page, which needs no other file, no network and no script."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...display.text import one_line
from ...host.extras import require
from ..base.file_errors import wrap_errors
from . import plots, sentences
from .cards import Card, cards_of
from .content import Report
from .verdict import Verdict, verdict_on


class _Part(NamedTuple):
    report: Report
    verdict: Verdict
    cards: list[Card]
    #: Each card's place, by its column's name.
    places: dict[str, int]
    #: What the part's anchors start with.
    prefix: str


class Page:
    """Making one fails at once if the `report` extra is missing, before any data has been read."""

    def __init__(self) -> None:
        jinja2, self._plotter = require("jinja2"), plots.Plotter()
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            # Plain strings are users' text. Markup, a subclass, is the template's own.
            finalize=lambda value: one_line(value) if type(value) is str else value,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def html(self, *reports: Report) -> str:
        """Related tables have a report each."""
        cards = list(map(cards_of, reports))
        with wrap_errors(reports[0].profile.file, "the report"), np.errstate(all="ignore"):
            parts = [
                _Part(
                    report,
                    verdict_on(report.profile),
                    own,
                    {card.name: place for place, card in enumerate(own)},
                    f"t{number}-" if number else "",
                )
                for number, (report, own) in enumerate(zip(reports, cards, strict=True))
            ]
            template = self._environment.get_template("page.html.jinja")
            page: str = template.render(parts=parts, sentences=sentences, plots=plots, plotter=self._plotter)
        return page
