"""The files in a dataset's folder that are none of its rows, and that a loader might still read."""

from __future__ import annotations

import logging
import re
import shutil
from pathlib import Path

from .listing import listed
from .opening import DataFiles
from .split_files import COMPRESSION_SUFFIXES

#: Of other files, a subset takes along so much in all.
MOST_COPIED_BYTES = 256 * 2**20

# Notes for people, and what tools leave behind.
_NEVER_MISSED = re.compile(r"(licen[cs]e|readme|notice).*|copying|_[^.]*|thumbs\.db|desktop\.ini|.*\.crc", re.I)
_FOLDERS_OF_TOOLS = {"__pycache__", "_temporary", "@eaDir"}


def sidecar_files(data: DataFiles) -> list[Path]:
    """Those that a twin lacks, and of which `keep=` says nothing."""
    return [file for file in _other_files(data) if not _NEVER_MISSED.fullmatch(file.name)]


def copy_other_files(data: DataFiles, folder: Path) -> None:
    """Complete a subset in `folder` with the kept files, and with the others from the smallest up to the limit."""
    sizes = {file: file.stat().st_size for file in _lacking(data, folder)}
    copied, left, room = list(data.kept), list[Path](), MOST_COPIED_BYTES
    for file in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[file]
        (copied if room >= 0 else left).append(file)
    for file in copied:
        copy = folder / file.relative_to(data.path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    if left:
        names = listed([file.relative_to(data.path).as_posix() for file in reversed(left)])
        logging.getLogger("datasets_core").warning(
            f"A subset takes along at most {MOST_COPIED_BYTES:,} bytes of other files, so that of {data.path} lacks "
            f"these: {names}. If your code reads one, leave out size=. If not, say so with keep=['!NAME']."
        )


def _lacking(data: DataFiles, folder: Path) -> list[Path]:
    """The other files that belong in the subset in `folder`, and are not there yet."""

    def is_there(file: Path) -> bool:
        return (folder / file.relative_to(data.path)).exists()

    others = [file for file in _other_files(data) if file.is_file() and not is_there(file)]
    rows = [file for split in data.splits for file in data.files(split)] if others else []
    # The whole of x.gz beside a subset of x would give a loader all the rows, and 7.xml without 7.png is an orphan.
    copies, not_chosen = set(map(_uncompressed, rows)), {file.with_suffix("") for file in rows if not is_there(file)}
    return [file for file in others if _uncompressed(file) not in copies and file.with_suffix("") not in not_chosen]


def _other_files(data: DataFiles) -> list[Path]:
    if not data.path.is_dir():
        return []
    depth = len(data.path.parts)
    unread = (file for file in data.format.unread_files(data.path) if file not in data.format.left_out)
    return [file for file in unread if _FOLDERS_OF_TOOLS.isdisjoint(file.parts[depth:])]


def _uncompressed(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in COMPRESSION_SUFFIXES else file
