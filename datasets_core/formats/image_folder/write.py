"""Writing rows as image files."""

from __future__ import annotations

import io
from collections import Counter
from pathlib import Path

import numpy as np

from ...engine.node import scan
from ...errors import ArgumentError
from ...pipeline.dataset import node_of
from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array
from ..codecs import image as images
from ..layout import check_name
from .layout import Encoding, ImageFolderLayout

_STRAY_CONTENT = b"This stands for a file that is no image.\n"


def write_split(rows: Pipeline, split: str, layout: ImageFolderLayout, folder: Path) -> None:
    start = folder / layout.folder_of(split)
    for name in ("", *layout.classes[split]):
        (start / name).mkdir(parents=True, exist_ok=True)
    image, label = image_column(rows), rows.spec.label if layout.has_labels(split) else None
    class_folders = [folder_name(name) for name in rows.spec[label].classes or ()] if label else []
    # Images without labels lie loose, or in one folder such as val/images.
    unlabelled = next(iter(layout.filled_classes(split)), "")
    turns, digits = _Turns(layout, split), max(5, len(str(len(rows))))
    for request, block in scan(node_of(rows), "write"):
        for slot, (row, pixels) in enumerate(zip(request.positions, blocks.unpack(block[image]), strict=True)):
            class_folder = class_folders[block[label][slot]] if label else unlabelled
            encoding = turns.next_for(class_folder)
            subfolder = (encoding.subfolder or layout.inner_folder or "") if class_folder else ""
            path = start / class_folder / subfolder / f"{row:0{digits}}{encoding.suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_content(pixels, encoding, layout.value_range))


def write_others(layout: ImageFolderLayout, folder: Path) -> None:
    """The stray files, and the folders in class folders that no row was written to."""
    for split in layout.splits:
        for path in layout.subfolders(split):
            (folder / path).mkdir(parents=True, exist_ok=True)
    for path in layout.strays:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(_STRAY_CONTENT)


def image_column(rows: Pipeline) -> str:
    return next(name for name, column in rows.spec.items() if column.shape)


def folder_name(class_name: str) -> str:
    name = class_name.replace("/", "_").replace("\\", "_")
    check_name(name)
    return name


class _Turns:
    """Gives each class's rows its own encodings, in their shares. A rare one breaks loaders, so it comes early."""

    def __init__(self, layout: ImageFolderLayout, split: str) -> None:
        self._all = sorted(layout.encodings_of(split), key=lambda each: -each.files)
        self._by_class: dict[str | None, list[Encoding]] = {}
        for encoding in self._all:
            self._by_class.setdefault(layout.class_of(encoding, split), []).append(encoding)
        self._given: Counter[Encoding] = Counter()
        self._sorts: set[tuple[object, ...]] = set()
        self._places: set[tuple[object, ...]] = set()

    def next_for(self, class_folder: str) -> Encoding:
        own = self._by_class.get(class_folder) or self._by_class.get(None) or self._all

        def sort(encoding: Encoding) -> tuple[object, ...]:
            return encoding.subfolder, encoding.suffix, encoding.format, encoding.mode

        def place(encoding: Encoding) -> tuple[object, ...]:
            return class_folder, encoding.subfolder, encoding.suffix

        unseen = [each for each in own if sort(each) not in self._sorts]
        unseen += [each for each in own if place(each) not in self._places]
        # Once the split has every sort and the class every place, Sainte-Laguë's divisors keep the shares.
        chosen = unseen[0] if unseen else max(own, key=lambda each: each.files / (2 * self._given[each] + 1))
        self._given[chosen] += 1
        self._sorts.add(sort(chosen))
        self._places.add(place(chosen))
        return chosen


def _content(image: Array, encoding: Encoding, value_range: images.ValueRange | None) -> bytes:
    """The file for one row, which holds pixels or is a file's bytes already."""
    from PIL import Image

    if image.ndim == 1:
        content = image.tobytes()
        with Image.open(io.BytesIO(content)) as picture:
            if (picture.format, picture.mode) == (encoding.format, encoding.mode):
                return content
            keeps_values = images.is_deep(picture.mode) and images.is_deep(encoding.mode)
            image = np.asarray(picture if keeps_values else images.decode_bytes(content))
    try:
        return images.encode(image, encoding.format, encoding.mode, value_range=value_range)
    except (KeyError, OSError, ValueError) as error:
        raise ArgumentError(
            f"Pillow cannot write {encoding.format} images of the mode {encoding.mode} ({error}). "
            "Pass layout='image_folder' to have PNG files."
        ) from error
