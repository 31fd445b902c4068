"""How the report shows a field of a list of records."""

from __future__ import annotations

from ..base.kind import Kind
from ..base.views.dispatch import views_of
from ..base.views.examples import texts_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View
from .kinds.items import Items


@views_of.register(Items)
def _some_rows(kind: Kind, name: str, rows: PlottedRows) -> list[View]:
    return [texts_view(name, rows.examples(name))]
