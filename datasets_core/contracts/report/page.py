"""The report as one HTML page, which needs no other file, no network and no script."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...display.text import one_line
from ...host.extras import require
from ..base.file_errors import wrap_errors
from . import plots, sentences
from .cards import cards_of
from .content import Report
from .verdict import verdict_on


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

    def html(self, report: Report) -> str:
        cards = cards_of(report)
        with wrap_errors(report.profile.file, "the report"), np.errstate(all="ignore"):
            page: str = self._environment.get_template("page.html.jinja").render(
                report=report,
                profile=report.profile,
                new=report.new,
                verdict=verdict_on(report.profile),
                cards=cards,
                places={card.name: number for number, card in enumerate(cards)},
                sentences=sentences,
                plots=plots,
                plotter=self._plotter,
            )
        return page
