"""`Painter`: a kind whose objects show in a column of images."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from ...schema.blocks import Array
from ..base.draw import Draw


@runtime_checkable
class Painter(Protocol):
    def paint(self, name: str, image: str, canvases: list[Array], draw: Draw, /) -> None:
        """Show the objects of the column `name` in the column `image`, if that is the one that they belong to.

        Each canvas is float32, of shape (height, width, channels), and on the scale of the image's own values.
        """
