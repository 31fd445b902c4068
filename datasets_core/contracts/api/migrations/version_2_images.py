"""What version 3 has changed in the models of images."""

from __future__ import annotations

from typing import Any


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
