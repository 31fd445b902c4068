"""The files in a dataset's folder that are none of its rows, and that a loader might still read."""

from __future__ import annotations

import re
from pathlib import Path

from .codecs.image import is_picture
from .listing import walk
from .opening import DataFiles

# Notes for people, what tools leave behind, and the lists of classes that formats write themselves.
_NEVER_MISSED = re.compile(
    r"(licen[cs]e|readme|notice).*|_[^.]*|thumbs\.db|desktop\.ini|.*\.crc|batches\.meta\.txt|\w+_label_names\.txt", re.I
)


def sidecar_files(data: DataFiles) -> list[Path]:
    """As far as `walk` looks. Pictures do not count: beside other data they are previews."""
    others = [
        data.path / str(each)
        for each in walk(data.path)
        if not _NEVER_MISSED.fullmatch(each.name) and not is_picture(each.name)
    ]
    rows = {file for split in data.splits for file in data.files(split)} if others else set()
    indexes = {file.with_name(f"{file.name}.db") for file in rows} if data.format.name == "mindrecord" else set()
    return [file for file in others if file not in rows and file not in indexes]
