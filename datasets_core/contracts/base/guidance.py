"""How the data of a check is flattened: as the recorded data was."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from ...forms.nested.guide import Guide, guided, structures_in
from .profile import DatasetProfile


def as_recorded(held: DatasetProfile, layout: object = None, split: str | None = None) -> AbstractContextManager[None]:
    """Open and read the data within this block. Of a contract of files, `layout` holds how each `split` is nested."""
    if "form" in held.unknown:
        return nullcontext()
    structures = tuple(structures_in((held.form, layout), split))
    return guided(Guide(held.options.min_class_rows, held.form, held.spec, structures))
