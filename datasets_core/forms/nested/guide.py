"""`Guide`: what a contract tells the forms about the data that it is reading.

Left alone, a form infers the flat columns from the rows at hand. A few rows show less than all of them did: no missing
list, say, or no rare key. So a check has them flattened as the recorded rows were. The guide is a context, not an
argument, since file formats flatten their rows too, and only when they are read.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ...schema.spec import Column
from .structure import Node, Structure

if TYPE_CHECKING:
    from ..form import Form


class Hints(NamedTuple):
    """What the layout of some files tells a recording of their columns, which it would otherwise guess."""

    #: For each column of boxes whose format tells: "corners", "size" or "centre".
    box_conventions: Mapping[str, str] = {}
    #: The columns that come from the names of the files.
    from_names: Collection[str] = ()
    #: The columns that are decoded from image, audio or text files. The user named none, and no role would improve one.
    decoded: Collection[str] = ()


@dataclass(frozen=True)
class Guide:
    #: A dict's key that fewer rows have is data, and not the name of a column.
    min_rows: int
    #: Of a check: the recorded form and columns, and the nestings that the form or the files' layout holds.
    form: Form | None = None
    spec: Mapping[str, Column] = field(default_factory=dict)
    structures: tuple[Structure, ...] = ()
    hints: Hints = field(default_factory=Hints)

    def root_of(self, name: str) -> Node | None:
        """How the cells of the column `name` were nested, or the whole rows if `name` is empty."""
        if not name:
            return self.structures[0].root if len(self.structures) == 1 else None
        for structure in self.structures:
            if all(column == name or column.startswith(f"{name}.") for column in structure.columns):
                return structure.root
        return None


_current: ContextVar[Guide | None] = ContextVar("guide", default=None)


def current_guide() -> Guide | None:
    """None unless a contract is being recorded or checked."""
    return _current.get()


def current_hints() -> Hints:
    return guide.hints if (guide := current_guide()) else Hints()


@contextmanager
def guided(guide: Guide) -> Iterator[None]:
    token = _current.set(guide)
    try:
        yield
    finally:
        _current.reset(token)


def structures_in(held: object, split: str | None = None) -> Iterator[Structure]:
    """The nestings in a form, or in a layout. Where that has one for each split, only the one of `split`."""
    if isinstance(held, Structure):
        yield held
    elif isinstance(held, msgspec.Struct):
        yield from structures_in(msgspec.structs.astuple(held), split)
    elif isinstance(held, dict):
        yield from structures_in(held[split] if split in held else list(held.values()), split)
    elif isinstance(held, tuple | list):
        for item in held:
            yield from structures_in(item, split)
