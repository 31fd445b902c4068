"""From version 2 to version 3."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from ...base.locations import at
from .. import edits
from . import (
    version_2_edits,
    version_2_images,
    version_2_rows,
    version_2_rules,
    version_2_signals,
    version_2_tabular,
    version_2_text,
    version_2_violations,
)


def migrate(content: dict[str, Any]) -> dict[str, Any]:
    content = deepcopy(content)
    _migrate_profile(content, content["model"])
    return content


def _migrate_profile(top: dict[str, Any], model: dict[str, Any]) -> None:
    """`top` is the readable part of a file, or of a split that has its own, and `model` the model of that."""
    # A damaged model must not come out with a new, matching checksum.
    with at("model"):
        edits.verify_checksum(model)
    own_tops = {split["name"]: split.get("own") for split in top.get("splits", ())}
    for name, own_model in model.get("splits", {}).items():
        if own_top := own_tops.get(name):
            _migrate_profile(own_top, own_model)
    model.setdefault("recorded_in", 2)
    version_2_rules.migrate(top, model)
    version_2_violations.migrate(model)
    version_2_edits.migrate(top, model)
    for modality in (version_2_tabular, version_2_text, version_2_images, version_2_signals, version_2_rows):
        modality.migrate(model)
    model["checksum"] = edits.checksum(model)
