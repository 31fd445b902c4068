"""What version 3 has changed in the models of images.

Boxes and masks have lost four refinements: shares of classes that depend on a row's number of boxes, quantiles of
colours, a deviation for each zone, and an offset that a whole image shares.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...stats.quantization import Quantized, pack

_ZONES, _OCTAVES = 148, 5


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    for field in model["fields"].values():
        kind = field["kind"]
        if kind["kind"] == "boxes" and kind["layout"].pop("bands", None):
            # The last list is that of all rows.
            kind["layout"]["shares"] = kind["layout"]["shares"][-1:]
        if kind["kind"] in ("boxes", "mask") and kind.get("look"):
            _migrate_appearance(kind["look"])


def _migrate_appearance(look: dict[str, Any]) -> None:
    channels = look["channels"]
    # They had about the mean 0 and the variance 1, as the scores have that now stand in their place.
    del look["quantiles"]

    pattern = Quantized(look["pattern"], (channels + 1) * _ZONES).values
    look["pattern"] = pack(pattern[:, :-_ZONES])

    weights = Quantized(look["grain"], (_OCTAVES + 2) * channels).values
    octaves, region, image = np.split(weights, [-2 * channels, -channels], axis=1)
    look["grain"] = pack(np.hstack([octaves, np.sqrt(region**2 + image**2)]))
