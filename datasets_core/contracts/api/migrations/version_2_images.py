"""What version 3 has changed in the models of images.

Boxes and masks have lost four refinements: shares of classes that depend on a row's number of boxes, colour quantiles
that depend on the first two directions, a deviation for each zone, and an offset that a whole image shares.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ....schema.blocks import Array
from ...stats.quantization import Quantized, pack

_ZONES, _SCORES, _OCTAVES = 148, 13, 5
# The share of a normal distribution that lay in each band of the first direction, and of the second.
_FIRST_BANDS, _SECOND_BANDS = (0.115, 0.23, 0.31, 0.23, 0.115), (0.31, 0.38, 0.31)
# And the share that lies nearest to each of the scores, which run from -2.4 to 2.4.
_NEAR_SCORES = (0.014, 0.022, 0.045, 0.078, 0.116, 0.146, 0.158, 0.146, 0.116, 0.078, 0.045, 0.022, 0.014)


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
    pattern = Quantized(look["pattern"], (channels + 1) * _ZONES).values
    look["pattern"] = pack(pattern[:, :-_ZONES])

    weights = Quantized(look["grain"], (_OCTAVES + 2) * channels).values
    octaves, region, image = np.split(weights, [-2 * channels, -channels], axis=1)
    look["grain"] = pack(np.hstack([octaves, np.sqrt(region**2 + image**2)]))

    both = np.outer(_FIRST_BANDS, _SECOND_BANDS).ravel()
    bands = [np.ones(1), np.array(_FIRST_BANDS), *[both] * (channels - 2)][:channels]
    ends = np.cumsum([len(shares) * _SCORES for shares in bands])
    palettes = [
        np.concatenate(list(map(_pooled, np.split(row, ends[:-1]), bands)))
        for row in Quantized(look["quantiles"], int(ends[-1])).values
    ]
    look["quantiles"] = pack(np.array(palettes), 2)


def _pooled(quantiles: Array, shares: Array) -> Array:
    """The quantiles (_SCORES,) of a mixture of bands, from their own (bands * _SCORES,) and their `shares` (bands,)."""
    order = np.argsort(quantiles, kind="stable")
    masses = np.outer(shares, _NEAR_SCORES).ravel()[order]
    wanted = np.cumsum(_NEAR_SCORES) - np.array(_NEAR_SCORES) / 2
    pooled: Array = np.interp(wanted, masses.cumsum() - masses / 2, quantiles[order])
    return pooled
