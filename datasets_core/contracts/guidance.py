"""How the data of a check is flattened: as the recorded data was."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from ..forms.guide import Guide, guided, structures_in
from .version_1.profile import Profile

if TYPE_CHECKING:
    from .description import Description


def as_recorded(
    held: Description | Profile, layout: object = None, split: str | None = None
) -> AbstractContextManager[None]:
    """Open and read the data within this block. Of a contract of files, `layout` holds how each `split` is nested."""
    if isinstance(held, Profile):
        return nullcontext()
    structures = tuple(structures_in((held.form, layout), split))
    return guided(Guide(held.options.min_class_rows, held.form, held.spec, structures))
