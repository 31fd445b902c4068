"""`Template`: a set of paths, such as `labels/train/{folder}/{stem}.txt`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ...errors import ArgumentError
from ..layout import check_relative

FOLDER, STEM, SPLIT = "{folder}", "{stem}", "{split}"
#: Among the folders: as `FOLDER`, but it may stand for none too.
ANY_DEPTH = "{folder?}"
#: In a name: each way to write `{folder}`, and what then stands between the folders.
JOINED_FOLDERS = {FOLDER: "-", "{folder:_}": "_"}
_SUFFIXES = re.compile(r"\.\{(\w+(?:,\w+)+)\}\Z")


class Key(NamedTuple):
    """What the files of one sample have in common: the values of `{folder}` and `{stem}`."""

    folder: str = ""
    stem: str = ""

    @property
    def name(self) -> str:
        """The stem, or the folder of a sample that has one to itself."""
        return self.stem or self.folder.rpartition("/")[2]

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Template:
    """`{folder}` stands for one or more folders, `{stem}` for a part of the name, and `.{jpg,png}` for either suffix.

    In the name itself, `{folder}` stands for those folders with "-" between them, and `{folder:_}` with "_".
    `{folder?}/` stands for any number of folders, even none.

    >>> template_of("masks/{folder}/{stem}_gt.{png,gif}").match("masks/day/17_gt.png")
    Key(folder='day', stem='17')
    >>> template_of("{folder}/{folder}.trans.txt").fill(Key("19/198", "0001"))
    '19/198/19-198.trans.txt'
    >>> template_of("clips/{folder?}/{stem}.wav").match("clips/beep.wav")
    Key(folder='', stem='beep')
    """

    def __init__(self, text: str) -> None:
        check_relative(text)
        self.text, self.has_any_depth = text, ANY_DEPTH in text
        if text.split("/")[:-1].count(ANY_DEPTH) != text.count(ANY_DEPTH):
            raise ArgumentError(f"{text!r} may have {ANY_DEPTH} only as a folder, as in '{ANY_DEPTH}/{STEM}.wav'.")
        plain = text.replace(ANY_DEPTH, FOLDER)
        folders, _, name = plain.rpartition("/")
        if STEM in folders or folders.count(FOLDER) > 1 or name.count(STEM) > 1 or name.count(FOLDER) > 1:
            raise ArgumentError(f"{text!r} may have {FOLDER} once among its folders, and {STEM} once in its name.")
        self.has_folder, self.has_stem = FOLDER in folders, STEM in name
        listed = _SUFFIXES.search(plain)
        self._body = plain[: listed.start()] if listed else plain
        self._suffixes = [f".{each}" for each in listed[1].split(",")] if listed else [""]
        pattern = re.escape(self._body).replace(re.escape(STEM), "(?P<stem>[^/]+)")
        if self.has_any_depth:
            pattern = pattern.replace(re.escape(f"{FOLDER}/"), "(?:(?P<folder>.+)/)?", 1)
        elif self.has_folder:
            pattern = pattern.replace(re.escape(FOLDER), "(?P<folder>.+)", 1)
        for each in JOINED_FOLDERS:
            pattern = pattern.replace(re.escape(each), "[^/]+")
        self._pattern = re.compile(f"{pattern}(?:{'|'.join(map(re.escape, self._suffixes))})", re.DOTALL)

    @property
    def example(self) -> str:
        """A path that tells the sort of file by its suffix."""
        return self.fill(Key("a", "a"))

    @property
    def fixed_length(self) -> int:
        """Of two templates that match a path, the one with more fixed text takes it."""
        return len(without_fields(self._body)) - self.has_any_depth

    def match(self, path: str) -> Key | None:
        found = self._pattern.fullmatch(path)
        return found and Key(**found.groupdict(""))

    def own_part(self, key: Key) -> Key:
        """What `match` gives for the file of the sample with this key."""
        return Key(key.folder if self.has_folder else "", key.stem if self.has_stem else "")

    def fill(self, key: Key, suffix: str = "") -> str:
        """The path for a key. It has `suffix` if that is one of the template's."""
        folders, slash, name = self._body.rpartition("/")
        for field, separator in JOINED_FOLDERS.items():
            name = name.replace(field, key.folder.replace("/", separator))
        name = name.replace(STEM, key.stem)
        ending = suffix if suffix in self._suffixes else self._suffixes[0]
        start = folders + slash if key.folder else (folders + slash).replace(f"{FOLDER}/", "")
        check_relative(path := f"{start.replace(FOLDER, key.folder)}{name}{ending}")
        return path


@cache
def template_of(text: str) -> Template:
    return Template(text)


def without_fields(text: str) -> str:
    for field in (*JOINED_FOLDERS, ANY_DEPTH, STEM):
        text = text.replace(field, "")
    return text


def any_of(suffixes: Iterable[str]) -> str:
    """The end of a template for files with these suffixes."""
    first, *others = sorted(set(suffixes))
    return ".{" + ",".join(each[1:] for each in (first, *others)) + "}" if others else first
