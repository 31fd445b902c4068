"""Broken files, for testing how a program reports them."""

from __future__ import annotations

from pathlib import Path

from datasets_core.errors import DatasetNotFoundError
from datasets_core.formats.damages import ANY_FILE
from datasets_core.formats.idx.damages import DAMAGES as _IDX_DAMAGES
from datasets_core.formats.opening import DataFiles
from datasets_core.host.paths import PathLike
from datasets_core.schema import arguments

#: The kinds of damage that IDX files can have. "swapped" needs both files of a split, so a folder.
DAMAGES = tuple(_IDX_DAMAGES)


def damage(path: PathLike, kind: str) -> None:
    """Give a sound file, or every split of a folder, the named kind of damage. What it held is lost.

    Each format has its own kinds, and the error for an unknown one lists them.
    """
    try:
        data = DataFiles(path)
    except DatasetNotFoundError:
        # A file that is only a part of a dataset, such as one image, is in no format by itself.
        if not (file := Path(path).expanduser()).is_file():
            raise
        arguments.one_of("kind of damage", kind, ANY_FILE)
        return ANY_FILE[kind]([file])
    damage_splits(data, kind)


def damage_splits(data: DataFiles, kind: str) -> None:
    arguments.one_of(f"kind of damage to {data.format.name} files", kind, data.format.damages)
    for files in [data.files(split) for split in data.splits]:
        data.format.damages[kind](files)
