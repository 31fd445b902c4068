"""How the report shows images."""

from __future__ import annotations

from ..base.views.dispatch import views_of
from ..base.views.examples import images_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View
from .kinds.image import ImageKind


@views_of.register
def _some_images(kind: ImageKind, name: str, rows: PlottedRows) -> list[View]:
    examples = rows.examples(name)
    images = {origin: list(kind.pixels(table.field(name))) for origin, (table, _) in examples.items()}
    return [images_view(images, examples)]
