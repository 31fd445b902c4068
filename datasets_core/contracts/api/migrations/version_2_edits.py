"""Version 3 notes what recording wrote in the places that may be edited. Version 2's model tells most of that."""

from __future__ import annotations

import math
import re
from typing import Any

from .. import edits
from .version_2_rules import id_of

Json = dict[str, Any]

#: Version 2 took a number for one that moves on only if its name had one of these words.
_NAME_OF_A_TIME_OR_KEY = re.compile(
    r"(^|_)(year|yr|date|month|quarter|week|day|time|timestamp|ts|at|epoch|created|updated|id|key)(_|$)"
)


def migrate(top: Json, model: Json) -> None:
    """Add "unedited", which is an `edits.Unedited`, to a model whose rules have their ids."""
    lines = [line for line in top["columns"] if line.get("name") in model["fields"]]
    if model["recorded_in"] == 1:
        # Version 1 does not tell which of its limits were widened by hand.
        columns = {line["name"]: edits.editable_part(line, ("allowed", "tolerance")) for line in lines}
        model["unedited"] = {"columns": columns}
        return
    checked = set(model["rule_lines"].values())
    left_out = [id_of(rule) for rule in model.get("rules", ()) if id_of(rule) not in checked]
    model["unedited"] = {
        "columns": {line["name"]: _as_recorded(line, model) for line in lines},
        "doubtful_keys": {line["name"]: keys for line in lines if (keys := _doubtful_keys(line, model))},
        # In a series, recording itself left out the rules that might not last.
        "doubtful_rules": left_out if top["recorded_with"].get("ordered") else [],
        "remarks": None,
    }


def _as_recorded(line: Json, model: Json) -> Json:
    fitted = model["fields"][line["name"]]
    recorded = {"missing": _missing_share(line["name"], model)}
    if fitted["kind"]["kind"] != "number":
        return recorded
    baseline = model.get("baseline", {}).get("fields", {}).get(line["name"], {})
    extent, is_boolean = baseline.get("extent"), fitted["schema"]["dtype"] == "bool"
    return recorded | {
        "allowed": baseline.get("allowed", [None, None]),
        "usual": extent and extent[:2],
        "whole": fitted["kind"].get("decimals") == 0 and bool(extent) and not is_boolean,
    }


def _doubtful_keys(line: Json, model: Json) -> list[str]:
    name, keys = line["name"], []
    kind = model["fields"][name]["kind"]["kind"]
    if kind == "id":
        keys.append("repeats")
    if kind == "number" and _NAME_OF_A_TIME_OR_KEY.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()):
        keys.append("moves_on")
    # The line had the share in all rows, and the histogram has that in the sampled ones.
    share, written = _missing_share(name, model), line.get("missing", 0)
    if share and not (isinstance(written, int | float) and math.isclose(written, share)):
        keys.append("missing")
    return keys


def _missing_share(name: str, model: Json) -> float:
    """To two digits, counted from the nearer of 0 and 1, as recording wrote it."""
    if f"{name}[missing]" not in model["fields"]:
        return 0
    values, _, parts, _ = model["fields"][f"{name}[missing]"]["kind"]["knots"]
    share = parts[-1] / sum(parts) if values[-1] else 0.0
    digits = float(f"{min(share, 1 - share):.2g}")
    return digits if share <= 0.5 else round(1 - digits, 12)
