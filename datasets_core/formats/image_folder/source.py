"""The images of one split as a source. Each is decoded when its row is read."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...engine.source import BuiltinSource
from ...errors import DamagedFileError
from ...randomness import hashing
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from ..codecs import image as pictures
from ..foreign import refuse_foreign, size_of
from ..source import Stamp, changed
from .threads import Threads
from .tree import Tree

#: Below this, a file's time goes on Python's own work, which threads cannot share.
_THREADED_FROM_BYTES = 4096
#: At the end of a read the threads wait for its last image. With this many each, that is a small part of the time.
_PICTURES_PER_THREAD = 8


class Decoding(NamedTuple):
    """How a file becomes a row. docs/files.md describes each, as an option of `from_path`."""

    decode: bool = True
    shape: tuple[int, int] | None = None
    dtype: str | None = None
    value_range: pictures.ValueRange | None = None


class ImageFolderSource(BuiltinSource):
    """Pickled with its list of images. No file is held open, so each is looked at afresh when it is read."""

    def __init__(self, tree: Tree, classes: Sequence[str], decoding: Decoding, threads: int) -> None:
        """`classes` holds the class of each label. Without any, the rows have no label."""
        self._folder, self._pictures = tree.folder, tree.pictures
        labels = {name: label for label, name in enumerate(classes)}
        self._labels = np.array([labels.get(name, 0) for name in tree.classes], np.int32)[tree.labels]
        self._decoding, self._threads = decoding, Threads(threads)
        self.unmeasured, self.rows_at_once = decoding.decode, _PICTURES_PER_THREAD * threads
        pixels = Column((*(decoding.shape or (None, None)), 1 if decoding.dtype else 3), decoding.dtype or np.uint8)
        image = pixels if decoding.decode else Column((None,), np.uint8)
        self.spec = Spec({"image": image} | ({"label": Column((), np.int32, classes)} if classes else {}))

    def __len__(self) -> int:
        return len(self._pictures)

    def read(self, indices: Array) -> Block:
        paths = [f"{self._folder}{os.sep}{self._pictures[index]}" for index in indices.tolist()]
        read = self._pixels if self._decoding.decode else _encoded
        images = list(map(read, paths)) if len(paths) < 2 or _are_small(paths[:2]) else self._threads.map(read, paths)
        column = self.spec["image"]
        if column.variable:
            block = {"image": blocks.ragged(images)}
        else:
            block = {"image": np.array(images, column.dtype).reshape(len(images), *column.shape)}
        return {**block, "label": self._labels[indices]} if "label" in self.spec else block

    def label_column(self, name: str) -> Array:
        return self._labels.copy()

    def _pixels(self, path: str) -> Array:
        _, shape, dtype, value_range = self._decoding
        pixels = pictures.decode_grey(path, dtype) if dtype else pictures.decode(path, value_range)
        if shape and pixels.shape[:2] != shape:
            raise DamagedFileError(
                f"{path} has the height and width {pixels.shape[:2]}, not {shape}. "
                "Resize it, or open the folder without shape=."
            )
        return pixels

    def fingerprint(self) -> int:
        sizes = [size_of(Path(self._folder, name)) for name in self._pictures[:: len(self) // 16 + 1]]
        return hashing.key(zlib.crc32(os.fsencode("\0".join(self._pictures))), *sizes)

    def __getstate__(self) -> tuple[dict[str, object], list[Stamp | None]]:
        return vars(self), [Stamp.of(self._folder / name) for name in self._pictures]

    def __setstate__(self, state: tuple[dict[str, object], list[Stamp | None]]) -> None:
        vars(self).update(state[0])
        for name, stamp in zip(self._pictures, state[1], strict=True):
            if Stamp.of(self._folder / name) != stamp:
                raise changed(self._folder / name)

    def __str__(self) -> str:
        return f"image_folder[{len(self)} rows]"


def _encoded(path: str) -> Array:
    try:
        return np.fromfile(path, np.uint8)
    except OSError:
        refuse_foreign(Path(path))
        raise


def _are_small(paths: Sequence[str]) -> bool:
    return all(stamp and stamp.size < _THREADED_FROM_BYTES for stamp in (Stamp.of(Path(path)) for path in paths))
