"""How the report finds the views of a kind, so that neither imports the other."""

from __future__ import annotations

import importlib
from functools import singledispatch
from pathlib import Path

from ..ignored import Ignored
from ..kind import Kind
from .rows import PlottedRows
from .types import View


@singledispatch
def views_of(kind: Kind, name: str, rows: PlottedRows) -> list[View] | None:
    """The views of the field `name`, or None to have some rows shown by their shape.

    A modality's `views.py` registers a function for each of its kinds with `@views_of.register`. The report adds
    the histograms of the kind's `parts` and `summaries`.
    """
    return None


@singledispatch
def reason_for_no_views(kind: Kind) -> str | None:
    """A sentence that stands in place of all the views of a column."""
    return None


@reason_for_no_views.register
def _ignored(kind: Ignored) -> str:
    return "Nothing of it is stored or checked."


def import_views() -> None:
    """Import every `contracts/MODALITY/views.py`, which registers its functions."""
    root, package = Path(__file__).parents[2], __name__.rsplit(".", 3)[0]
    for file in sorted(root.glob("*/views.py")):
        importlib.import_module(f"{package}.{file.parent.name}.views")
