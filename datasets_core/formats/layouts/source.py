"""The rows of a split of a folder. An image or a clip is decoded each time that its row is read."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...pipeline.arrays import read_rows
from ...randomness import hashing
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from ..codecs.media import Clips, Media, header_of
from ..image_folder.threads import Threads
from ..source import FileSource
from .layout import SAMPLE_RATE

#: How the files of a column are stored, and the file of each row. None stands for one that a sample lacks.
Files = tuple[Media, Sequence[str | None]]

_MOST_THREADS, _FILES_PER_THREAD = 8, 8


class FolderSource(FileSource):
    """The columns of `files`, and then those of `spec`, whose values are in `block`."""

    def __init__(self, root: Path, files: Mapping[str, Files], spec: Mapping[str, Column], block: Block) -> None:
        every = (root / path for _, paths in files.values() for path in paths if path)
        super().__init__(every, root, files, spec, block)
        self._root, self._files, self._columns, self._block = root, files, spec, block
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._threads, self.rows_at_once, self.unmeasured = Threads(threads), _FILES_PER_THREAD * threads, bool(files)
        self._clips = next((paths for media, paths in files.values() if isinstance(media, Clips)), None)
        rate = {SAMPLE_RATE: Column((), np.int64)} if self._clips else {}
        self.spec = Spec({**{name: media.column for name, (media, _) in files.items()}, **spec, **rate})

    def __len__(self) -> int:
        return len(next(iter(self._files.values()))[1]) if self._files else blocks.row_count(self._block)

    def read(self, indices: Array) -> Block:
        block: Block = {}
        for name, (media, paths) in self._files.items():
            block[name] = self._decoded(media, [paths[index] for index in indices], next(iter(block.values()), None))
        if self._block:
            block |= read_rows(self._block, Spec(self._columns), indices)
        if self._clips:
            clips = [self._clips[index] for index in indices]
            rates = [header_of(f"{self._root}/{path}").measures[SAMPLE_RATE] if path else 0 for path in clips]
            block[SAMPLE_RATE] = np.array(rates, np.int64)
        return block

    def label_column(self, name: str) -> Array:
        return self._block[name].copy()

    def fingerprint(self) -> int:
        if not self._files:
            return super().fingerprint()
        return hashing.key(*(os.fsencode(path or "") for _, paths in self._files.values() for path in paths))

    def __str__(self) -> str:
        return f"folder[{len(self)} rows]"

    def _decoded(self, media: Media, paths: Sequence[str | None], first: Array | None) -> Array:
        """A file that a sample lacks is zeros, as large as its row in the `first` column."""
        column = media.column
        decoded = iter(self._threads.map(media.decode, [f"{self._root}/{path}" for path in paths if path]))

        def zeros(row: int) -> Array:
            sizes = [*(() if first is None else first[row].shape), *[1] * len(column.shape)]
            shape = [axis if isinstance(axis, int) else size for axis, size in zip(column.shape, sizes, strict=False)]
            return np.zeros(shape, column.dtype)

        arrays = [next(decoded) if path else zeros(row) for row, path in enumerate(paths)]
        return blocks.ragged(arrays) if column.variable else np.array(arrays, column.dtype).reshape(-1, *column.shape)
