"""The columns of the twins that ship with the package.

Their contracts hold only images and a label. Reading just those two models spares a test run the import of the forms,
the checks and the row models, which takes several times as long as making a twin.
"""

from __future__ import annotations

import json
from functools import cache

import msgspec

from datasets_core.catalogue.locate import DATA
from datasets_core.contracts.image.model import ImageModel
from datasets_core.schema.blocks import Array
from datasets_core.schema.spec import Column, Spec

from .._columns.computed import Computed
from .._columns.generator import ColumnGenerator, Rows
from .._columns.labels import Labels


def shipped_columns(name: str, spec: Spec, label_override: object) -> dict[str, ColumnGenerator]:
    """The generators of "image" and "label", from the shipped contract of that `name`."""
    model, counts = _models(name)
    labels = Labels(spec["label"].classes or (), dtype=spec["label"].dtype, weights=counts)
    # A computed label may need the image, which therefore cannot follow it.
    return {"image": _Images(spec["image"], model, labels, not isinstance(label_override, Computed)), "label": labels}


@cache
def _models(name: str) -> tuple[ImageModel, list[int]]:
    """The model of the images, and the recorded rows of each class."""
    fields = json.loads((DATA / f"{name}.json").read_bytes())["model"]["fields"]
    return msgspec.convert(fields["image"]["kind"]["look"], ImageModel), fields["label"]["kind"]["counts"]


class _Images(ColumnGenerator):
    def __init__(self, column: Column, model: ImageModel, labels: Labels, follows_an_override: bool) -> None:
        self.column, self._model, self._labels, self._follows_an_override = column, model, labels, follows_an_override

    def generate(self, rows: Rows) -> Array:
        if not self._follows_an_override or rows.spec_of("label").shape:
            rows = rows.named("label").replacing(self._labels).named(rows.name)
        return self._model.thumbnails(rows.key(), rows.indices, rows.column("label"), self.column.dtype)
