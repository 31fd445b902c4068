"""Contracts of earlier versions. Each step turns the plain data of one version into that of the next."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ...base.locations import at
from ..document import VERSION, as_if_saved


def migrated(version: int, content: dict[str, Any]) -> dict[str, Any]:
    """The content of a file of `version`, as today's version has it. Anything unsound is a `BadValueError`."""
    with at(""):
        for step in range(version, VERSION):
            content = import_module(f"{__name__}.version_{step}").migrate(content)
        return as_if_saved(content)
