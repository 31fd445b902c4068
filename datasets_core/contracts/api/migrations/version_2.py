"""From version 2 to version 3."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from .. import edits
from . import version_2_images, version_2_rows, version_2_signals, version_2_tabular, version_2_text


def migrate(content: dict[str, Any]) -> dict[str, Any]:
    content = deepcopy(content)
    _migrate_model(content["model"])
    return content


def _migrate_model(model: dict[str, Any]) -> None:
    """A model that does not match its checksum is left as it is, for loading to refuse."""
    if model["checksum"] == edits.checksum(model):
        for own in model.get("splits", {}).values():
            _migrate_model(own)
        for modality in (version_2_tabular, version_2_text, version_2_images, version_2_signals, version_2_rows):
            modality.migrate(model)
        model["checksum"] = edits.checksum(model)
