"""The command `show`."""

from __future__ import annotations

import math
import shutil
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ..display.images import Sample, draw, write_sheet
from ..display.text import printable
from ..engine.request import Request
from ..errors import ArgumentError
from ..formats.codecs.image import decode_bytes
from ..formats.columns import label_name, labels_of
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, blocks
from ..schema.blocks import Array, Block
from ..schema.spec import Spec
from . import targets

#: The longest side that is drawn in the terminal. At two characters a pixel, it fills 80 columns.
_MOST_PIXELS = 40
_MOST_CHARACTERS = 100


def show(options: Namespace) -> None:
    """Draw samples with their class names, in the terminal or as a PNG. Rows without images are printed."""
    count = arguments.integer("--count", (20 if options.png else 3) if options.count is None else options.count, 1)
    sections = []
    for target in options.targets:
        split = targets.splits(target, options)[0]
        title = split.name if Path(target).expanduser().is_file() else f"{Path(target).resolve().name} ({split.name})"
        rows, _ = split.open()
        if not len(rows):
            raise ArgumentError(f"{target} holds no rows to show. Try `info`.")
        chosen = _chosen(rows, count, options.by_class)
        block = node_of(rows).read(Request.of(chosen))
        samples = _samples(rows.spec, block, chosen)
        if options.png and not samples:
            raise ArgumentError(f"{target} holds no images: {len(rows)} rows of {rows.spec}. Leave out --png.")
        sections.append((title, samples))
        if not options.png:
            lines = _side_by_side(samples) if samples else _as_text(block, chosen)
            print(printable("\n".join([title, *lines])))
    if options.png:
        write_sheet(Path(options.png).expanduser(), sections)
        print(f"Wrote {options.png}")


def _chosen(rows: Pipeline, count: int, by_class: bool) -> Array:
    label = label_name(rows.spec)
    if not by_class or label is None:
        return np.arange(min(count, len(rows)))
    labels = labels_of(rows, label)
    order = np.argsort(labels, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    chosen: Array = order[np.argsort(turn, kind="stable")[:count]]
    return chosen


def _samples(spec: Spec, block: Block, chosen: Array) -> list[Sample]:
    """The rows' images with their captions, or nothing if they have none."""
    for images in _drawn_columns(spec, block):
        if all(image is not None for image in images):
            captions = _captions(spec, block, chosen)
            return [(image, caption) for image, caption in zip(images, captions, strict=True) if image is not None]
    return []


def _drawn_columns(spec: Spec, block: Block) -> Iterator[list[Array | None]]:
    """Each column as images and then, for rows that have none, as spectrograms."""
    for name in sorted(spec, key=lambda name: name != "image"):
        yield [_picture(cell, name == "image") for cell in blocks.unpack(block[name])]
    from ..contracts.audio.drawing import image_of
    from ..contracts.base.excerpts import rate_columns

    rates = next((block[name] for name in rate_columns(block)), np.zeros(blocks.row_count(block)))
    for name in spec:
        yield list(map(image_of, blocks.unpack(block[name]), rates))


def _picture(cell: Array, is_called_image: bool) -> Array | None:
    if cell.dtype.kind not in "biuf" or not cell.size:
        return None
    if cell.ndim == 2 or (cell.ndim == 3 and min(cell.shape[0], cell.shape[2]) <= 4):
        return cell if is_called_image or cell.dtype == np.uint8 else None
    return decode_bytes(cell.tobytes()) if cell.ndim == 1 and cell.dtype == np.uint8 else None


def _captions(spec: Spec, block: Block, chosen: Array) -> list[str]:
    if (label := label_name(spec)) is None:
        return [f"row {row}" for row in chosen]
    names = dict(enumerate(spec[label].classes or ()))
    return [names.get(value, str(value)) for value in block[label].tolist()]


def _side_by_side(samples: Sequence[Sample]) -> list[str]:
    pictures = [[printable(caption), *_shrunk(image)] for image, caption in samples]
    width = max(len(picture[1]) for picture in pictures)
    across = max(1, (shutil.get_terminal_size().columns + 2) // (width + 2))
    return [
        "  ".join(part.ljust(width) for part in parts).rstrip()
        for start in range(0, len(pictures), across)
        for parts in zip_longest(*pictures[start : start + across], fillvalue="")
    ]


def _shrunk(image: Array) -> list[str]:
    lines = draw(image).split("\n")
    step = math.ceil(max(len(lines), len(lines[0])) / _MOST_PIXELS)
    # Two characters for a pixel, since a terminal's cells are about twice as high as wide.
    return ["".join(2 * shade for shade in line[::step]) for line in lines[::step]]


def _as_text(block: Block, chosen: Array) -> list[str]:
    lines = []
    for row, cells in zip(chosen, blocks.elements(block), strict=True):
        lines.append(f"row {row}")
        for name, cell in zip(block, cells, strict=True):
            text = " ".join(str(cell.ravel()[:_MOST_CHARACTERS] if cell.size > _MOST_CHARACTERS else cell).split())
            lines.append(f"  {name}: {text[:_MOST_CHARACTERS]}{'...' if len(text) > _MOST_CHARACTERS else ''}")
    return lines
