"""How the report finds the views of a kind, so that neither imports the other."""

from __future__ import annotations

import importlib
from functools import singledispatch

from ..kind import Kind
from ..registry import modules_matching
from .rows import PlottedRows
from .types import View


@singledispatch
def views_of(kind: Kind, name: str, rows: PlottedRows) -> list[View] | None:
    """The views of the field `name`, or None to have some rows shown by their shape.

    A modality's `views.py` registers a function for each of its kinds with `@views_of.register`. The report adds
    the histograms of the kind's `parts` and `summaries`.
    """
    return None


def import_views() -> None:
    """Import every `contracts/MODALITY/views.py`, which registers its functions."""
    for module in modules_matching("*/views.py"):
        importlib.import_module(module)
