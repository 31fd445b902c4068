"""Version 3 names the row model, which version 2 left to the option `ordered` and the presence of parents."""

from __future__ import annotations

import json
from typing import Any


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    joint = model["joint"]
    if json.loads(model["fixed"])["recorded_with"].get("ordered"):
        joint["rows"] = "series"
    else:
        joint["rows"] = "parents" if joint.get("parents") else "independent"
