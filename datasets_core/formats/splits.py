"""Telling a dataset's splits from the names of its files and folders."""

from __future__ import annotations

import re
from collections.abc import Iterable

#: What data without splits is called.
ONLY_SPLIT = "train"
#: In the order in which they are listed. A split keeps the spelling that its files have, in lower case.
SPLIT_NAMES = ("train", "training", "val", "valid", "validation", "dev", "eval", "test", "testing")
_SAME_SPLITS = {"training": "train", "testing": "test", "t10k": "test", "valid": "val", "validation": "val"}


def plain_spelling(split: str) -> str:
    """One spelling for the names that mean the same split."""
    return _SAME_SPLITS.get(split.lower(), split.lower())


def split_named_in(name: str) -> str | None:
    """The split that one word of a name tells, as in `train-00001.parquet` or `seg_test`."""
    told = set(re.findall(r"[a-z]+", name.lower())).intersection(SPLIT_NAMES)
    return told.pop() if len(told) == 1 else None


def in_order(splits: Iterable[str]) -> list[str]:
    """Split names with the one for training first, then those for validation and testing, then any others."""

    def place(split: str) -> tuple[int, str]:
        told = split_named_in(split)
        return SPLIT_NAMES.index(told) if told else len(SPLIT_NAMES), split

    return sorted(splits, key=place)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is an operating system's or a tool's own."""
    return name.startswith(".") or name == "__MACOSX"
