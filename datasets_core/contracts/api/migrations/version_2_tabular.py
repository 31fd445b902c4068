"""What version 3 has changed in the models of tables and series."""

from __future__ import annotations

from typing import Any


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    for field in model.get("fields", {}).values():
        # A twin no longer moves uncommon values to round numbers.
        field.get("kind", {}).pop("favourites", None)
        if field.get("kind", {}).get("kind") == "category" and (pattern := field["kind"].pop("pattern", None)):
            field["kind"]["template"] = {"node": "code", "pattern": pattern}
    series = model.get("joint", {}).get("series", {})
    for source in series.get("memory", {}).get("sources", []):
        # Shocks are now normal, and of one size throughout. Both of these were scaled to leave the variance as it is.
        source.pop("quantiles", None)
        source.pop("loudness", None)
