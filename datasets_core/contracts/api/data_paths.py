"""Data that is given as a path, and not in memory."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from ...host.paths import PathLike

if TYPE_CHECKING:
    from ...formats.opening import DataFiles


def is_path(dataset: object) -> TypeGuard[PathLike]:
    """A catalogue name is none, unless a file or folder has it."""
    from ...catalogue.registry import entries

    if isinstance(dataset, str):
        return dataset not in entries or Path(dataset).exists()
    return isinstance(dataset, os.PathLike)


def data_files(path: PathLike, reading: dict[str, Any], keep: Sequence[str] = ()) -> DataFiles:
    """`reading` holds the `format`, which is taken out of it, and that format's options."""
    from ...formats.opening import DataFiles

    return path if isinstance(path, DataFiles) else DataFiles(path, reading.pop("format", None), reading, keep)
