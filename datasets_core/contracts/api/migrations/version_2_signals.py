"""What version 3 has changed in the models of signals."""

from __future__ import annotations

from typing import Any


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    for field in model.get("fields", {}).values():
        kind = field.get("kind", {})
        if "envelope" in (kind.get("model") or {}):
            # The noise is now equally loud along a row, with the same mean power, and its loudness is not clipped.
            del kind["model"]["envelope"], kind["model"]["limits"]
