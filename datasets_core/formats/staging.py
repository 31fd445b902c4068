"""Making a folder's new files appear all at once or not at all, and never in place of others."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import OverwriteError
from ..host import atomic, partial_files
from .relocation import relocate


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder, whose content moves into `folder` if the block ends well and nothing is in the way.

    An absolute path into it, as a manifest may hold, leads into `folder` afterwards.
    """
    if folder.exists() and not folder.is_dir():
        raise OverwriteError(f"{folder} is a file. Name a folder to write into.")
    is_new = not folder.exists()
    with atomic.naming_a_full_disk(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        # A killed run staged beside the folder if that was new then, and otherwise in it.
        for place in [folder.parent] if is_new else [folder.parent, folder]:
            partial_files.clear_abandoned(place)
        with partial_files.created_folder(folder.parent if is_new else folder) as stage:
            yield stage
            relocate(stage, stage, folder)
            if not (is_new and _renamed(stage, folder)):
                _move_content(stage, folder)


def _renamed(stage: Path, folder: Path) -> bool:
    """False if another process has filled `folder` in the meantime."""
    try:
        stage.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
        return False
    return True


def _move_content(stage: Path, folder: Path) -> None:
    # A folder that exists is in the way too: fake files must never mingle with real ones.
    names = sorted(entry.name for entry in stage.iterdir())
    for name in names:
        if os.path.lexists(folder / name):
            raise OverwriteError(f"{folder / name} exists, and is never written over. Choose another folder.")
    for name in names:
        (stage / name).rename(folder / name)
