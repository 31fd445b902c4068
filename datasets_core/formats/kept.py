"""`keep=`: the files of a folder that a user sets apart from its rows, to be stored as they are or left unread."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ..errors import ArgumentError, ArgumentTypeError
from .foreign import size_of, unreadable
from .layout import check_relative
from .listing import all_files, listed

#: In all. Enough for a tokenizer's files, and far below what a contract may take.
MOST_BYTES, MOST_FILES = 8 * 2**20, 1000
#: Starts a pattern of files that no loader reads.
UNREAD = "!"


class KeptFile(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    #: From the dataset's folder, with "/" between names.
    path: str
    text: str = ""
    #: The content, if it is not UTF-8 text.
    binary: bytes = msgspec.field(name="base64", default=b"")

    def __post_init__(self) -> None:
        check_relative(self.path)

    @classmethod
    def read(cls, file: Path, folder: Path) -> KeptFile:
        path = file.relative_to(folder).as_posix()
        try:
            content = file.read_bytes()
        except OSError as error:
            raise unreadable(file, error) from error
        with suppress(UnicodeDecodeError):
            if b"\0" not in content:
                return cls(path, content.decode())
        return cls(path, binary=content)

    @property
    def content(self) -> bytes:
        return self.binary or self.text.encode()

    def write(self, folder: Path) -> None:
        (folder / self.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / self.path).write_bytes(self.content)


def checked_patterns(keep: object) -> list[str]:
    """What a user gave as `keep=`, as a contract stores it."""
    given = [keep] if isinstance(keep, str | Path) else [] if keep is None else keep
    if not isinstance(given, list | tuple) or not all(isinstance(each, str | Path) for each in given):
        raise ArgumentTypeError(f"keep must be a list such as ['vocab.txt', 'meta/*.json'], but got {keep!r}.")
    patterns = [each.as_posix() if isinstance(each, Path) else each.removeprefix("./").rstrip("/") for each in given]
    for pattern in patterns:
        try:
            check_relative(pattern.removeprefix(UNREAD))
        except ArgumentError:
            raise ArgumentError(
                f"keep= has {pattern!r}, which is no path inside the dataset's folder. Start at that folder, "
                "as in 'meta/*.json'."
            ) from None
    return patterns


def named_files(folder: Path, patterns: Sequence[str]) -> dict[Path, bool]:
    """The files that the patterns match, each with whether it is kept. As in .gitignore, the last match decides."""
    return {file: not each.startswith(UNREAD) for each in patterns for file in _matches(folder, each)}


def read_kept(folder: Path, patterns: Sequence[str]) -> list[KeptFile]:
    """The files to store. Raises before any is read if they are too large, or if a pattern is in vain."""
    if patterns and not folder.is_dir():
        raise ArgumentError(f"keep= names files in a folder, but {folder} is one file. Record its folder.")
    named = named_files(folder, patterns)
    for pattern in patterns:
        verdicts = {named.get(file) for file in _matches(folder, pattern)}
        if not verdicts:
            there = listed(sorted(each.name for each in folder.iterdir()))
            raise ArgumentError(f"keep= has {pattern!r}, which matches no file in {folder}. It holds: {there}.")
        if (not pattern.startswith(UNREAD)) not in verdicts:
            raise ArgumentError(f"keep= has {pattern!r}, but a later pattern overrules it. Put it last, or remove it.")
    sizes = {file: size_of(file) for file in sorted(named) if named[file]}
    if len(sizes) > MOST_FILES or sum(sizes.values()) > MOST_BYTES:
        raise ArgumentError(
            f"keep= names {sum(sizes.values()):,} bytes in {len(sizes):,} files, and a contract stores at most "
            f"{MOST_BYTES:,} bytes in {MOST_FILES:,}. The largest is {max(sizes, key=sizes.__getitem__)}. "
            f"Name fewer, and put {UNREAD!r} before those that your code does not read."
        )
    return [KeptFile.read(file, folder) for file in sizes]


def changes_on_disk(recorded: Iterable[KeptFile], files: Iterable[Path], folder: Path) -> Iterator[str]:
    """How the `files` that the patterns keep today differ from the recorded ones."""
    before = {each.path: each.content for each in recorded}
    now = {file.relative_to(folder).as_posix(): file for file in files}

    def is_same(path: str) -> bool:
        file = now[path]
        return size_of(file) == len(before[path]) and KeptFile.read(file, folder).content == before[path]

    return _changes(set(before), set(now), {path for path in before.keys() & now.keys() if not is_same(path)})


def changes_between(old: Iterable[KeptFile], new: Iterable[KeptFile]) -> Iterator[str]:
    before, now = ({each.path: each.content for each in files} for files in (old, new))
    return _changes(set(before), set(now), {path for path in before.keys() & now.keys() if before[path] != now[path]})


def _changes(before: set[str], now: set[str], changed: set[str]) -> Iterator[str]:
    for verdict, paths in (("are gone", before - now), ("have changed", changed), ("are new", now - before)):
        if paths:
            yield f"Of the files that keep= names, these {verdict}: {listed(sorted(paths))}."


def _matches(folder: Path, pattern: str) -> Iterator[Path]:
    """A folder stands for all that is in it. A name that exists is no pattern, even if it has brackets."""
    pattern = pattern.removeprefix(UNREAD)
    # Unlike Path.glob, this passes over hidden files as a shell does.
    names = [pattern] if (folder / pattern).exists() else glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    for path in map(folder.joinpath, names):
        if path.is_file():
            yield path
        elif path.is_dir():
            yield from all_files(path)
