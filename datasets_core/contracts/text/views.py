"""How the report shows texts and tokens. Values for each token may be tags or weights, so they get the default."""

from __future__ import annotations

from ..base.kind import Kind
from ..base.views.dispatch import views_of
from ..base.views.examples import texts_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View
from .kinds.span import Span
from .kinds.text import Text
from .kinds.texts import Texts
from .kinds.tokens import Tokens


@views_of.register(Span)
@views_of.register(Text)
@views_of.register(Texts)
@views_of.register(Tokens)
def _some_rows(kind: Kind, name: str, rows: PlottedRows) -> list[View]:
    return [texts_view(name, rows.examples(name))]
