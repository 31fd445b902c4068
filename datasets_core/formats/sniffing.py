"""Telling what a file holds where its suffix does not, as with .txt. Nothing here raises for a damaged file."""

from __future__ import annotations

import codecs
import re
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from .listing import walk
from .split_files import SplitFiles
from .splits import SPLIT_NAMES
from .text_files import inflated, suffix_of

_BYTES_SNIFFED = 1 << 16

# Notes for people, and the lists that come with a dataset or a tokenizer.
_NO_DATA = re.compile(
    r"(read_?me|licen[cs]e|copying|notice|citation|changelog|requirements|vocab|stop_?words|(md5|sha\d*)sum).*"
    r"|.*[._-](readme|licen[cs]e|vocab)\..*"
    r"|(notes?|info|authors|changes|version|checksums?|merges|dict|labels?|tags|class(es)?|cmakelists|config|tokenizer)\..*",
    re.IGNORECASE,
)
_CONTRACT = re.compile(r'\{\s*"format": "datasets-core contract"')


class SniffedFiles(SplitFiles):
    """Files that are told by their first lines."""

    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def fits(self, lines: Sequence[str]) -> bool: ...

    def is_plainly_data(self, file: Path) -> bool:
        return suffix_of(file) in self.suffixes and self.fits(first_lines(file))

    def is_data(self, file: Path) -> bool:
        """A train.txt counts even if it is damaged, or too short to tell by."""
        is_a_split = suffix_of(file) in self.suffixes and file.name.lower().partition(".")[0] in SPLIT_NAMES
        return is_a_split or (not is_a_note(file) and self.is_plainly_data(file))

    def claims(self, path: Path) -> bool:
        if not path.is_dir():
            return self.is_plainly_data(path)
        return any(self.is_plainly_data(file) for file in self._plain_files(path) if not is_a_note(file))


def is_a_note(file: Path) -> bool:
    """Whether its name says that it is no part of the dataset in whose folder it lies."""
    return _NO_DATA.fullmatch(file.name) is not None


def is_a_contract(file: Path) -> bool:
    """A contract may be saved beside its data, and under any name."""
    return _CONTRACT.match(first_text(file)[0]) is not None


def outweigh_the_rest(sort: SplitFiles, folder: Path) -> bool:
    """Whether its files are most of a folder's bytes. If not, they may only describe data of an unknown format."""
    if not (files := sort.data_files(folder)):
        return False
    others = {folder / str(each) for each in walk(folder, sort.left_out)}.difference(files)
    rest = sum(file.stat().st_size for file in others if file.is_file() and not _describes(file))
    return sum(file.stat().st_size for file in files if file.is_file()) >= rest


def _describes(file: Path) -> bool:
    return is_a_note(file) or (file.suffix == ".json" and is_a_contract(file))


def first_text(file: Path) -> tuple[str, bool]:
    """A file's start, with a mark for whatever cannot be decoded, and whether that is all of it."""
    try:
        with inflated(file) as stream:
            start = stream.read(_BYTES_SNIFFED)
    except Exception:  # Each decompressor has its own error class. Reading the file will name the fault.
        return "", True
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return start.decode("utf-16" if is_wide else "utf-8-sig", "replace"), len(start) < _BYTES_SNIFFED


def first_lines(file: Path) -> list[str]:
    """Whole lines, without their ends."""
    text, is_whole = first_text(file)
    lines = re.split(r"\r\n?|\n", text)
    return lines if is_whole else lines[:-1]
