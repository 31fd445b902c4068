"""Version 2 listed violations by their words, and version 3 lists their codes."""

from __future__ import annotations

from typing import Any

#: The kinds that store a list of violations, with its key.
_LISTS = {"boxes": "tolerated", "tokens": "sure"}
#: How the words of version 2 start, and their codes.
_CODES = {
    "has a box that is inside out": "box_inside_out",
    "has a box with no area": "box_without_area",
    "has a box that is not finite": "box_not_finite",
    "has a box outside its picture": "box_outside",
    "has a box of a class that was not recorded": "unknown_class",
    "does not begin with": "no_start_token",
    "does not end with": "no_end_token",
    "lacks its separator": "no_separator",
    "has padding elsewhere": "stray_padding",
    "holds a negative id": "negative",
    "holds an id above its limit": "above_limit",
}


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    for fitted in model["fields"].values():
        kind = fitted["kind"]
        if (key := _LISTS.get(kind["kind"])) in kind:
            kind[key] = [code for words in kind[key] for start, code in _CODES.items() if words.startswith(start)]
