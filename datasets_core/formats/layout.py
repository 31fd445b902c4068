"""`Layout`: how a dataset lies in files, as plain data that a contract can hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from ..errors import ArgumentError
from ..forms.nested.guide import Hints
from .listing import listed

# A backslash or a drive letter would lead elsewhere on Windows.
_UNSAFE_NAME = re.compile(r"|\.|\.\.|[A-Za-z]:.*|.*[/\\\0].*", re.DOTALL)


class Layout(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="format"):
    """Each format subclasses this, with `frozen=True, kw_only=True` and its name as `tag`.

    A layout is data from outside. A subclass with more paths or names passes them to `check_relative`
    or `check_name` in its `__post_init__`. `registry.parse_layout` undoes `msgspec.to_builtins`.
    """

    #: For each split, its files or its folder, from the folder that is written, with "/" between names.
    splits: dict[str, tuple[str, ...]]
    #: The file that was named in place of a folder, if one was.
    named_file: str | None = None

    def __post_init__(self) -> None:
        if not self.splits:
            raise ArgumentError("A layout needs at least one split.")
        for paths in self.splits.values():
            for path in paths:
                check_relative(path)
        if self.named_file is not None:
            check_relative(self.named_file)

    def path_in(self, folder: Path) -> Path:
        """What stands for the recorded path, once this layout has been written into `folder`."""
        return folder / self.named_file if self.named_file else folder

    def paths(self) -> Iterator[str]:
        """The files and folders that it names, from the folder that is written."""
        for paths in self.splits.values():
            yield from paths

    def invariants(self, split: str) -> dict[str, object]:
        """What a loader of the split relies on, by its name in a sentence. A frozenset holds names in any order."""
        if self.named_file:
            return {"the path": f"a {Path(self.named_file).suffix.rstrip('0123456789').lower()} file"}
        return {"the path": "a folder", "files": frozenset(self.splits[split])}

    def sorts_of_files(self, split: str) -> dict[str, int]:
        """Where each row is a file: how many there are of each sort."""
        return {}

    def hints(self) -> Hints:
        return Hints()

    def without_private_words(self, is_private: Callable[[str], bool]) -> Layout | None:
        """For a layout that holds patterns of names. None for one that holds the names themselves."""
        return None


def changed_files(recorded: Layout, found: Layout) -> Iterator[str]:
    """A file that was named may have any name, since a loader is handed it. Its suffix tells how to read it."""
    if recorded.named_file and found.named_file:
        before, now = (Path(each).suffix.rstrip("0123456789") for each in (recorded.named_file, found.named_file))
        if before.lower() != now.lower():
            yield f"{found.named_file} has another suffix than the contract's {recorded.named_file}."
        return
    for split in filter(found.splits.__contains__, recorded.splits):
        yield from changed_names(f"The {split} split", "files", recorded.splits[split], found.splits[split])


def changed_names(owner: str, things: str, recorded: Iterable[str], found: Iterable[str]) -> Iterator[str]:
    before, now = set(recorded), set(found)
    if before - now:
        yield f"{owner} lacks these {things}: {listed(sorted(before - now))}."
    if now - before:
        yield f"{owner} has {things} that are not in the contract: {listed(sorted(now - before))}."


def check_name(name: str) -> None:
    """Refuse anything but the name of one file or folder."""
    if _UNSAFE_NAME.fullmatch(name):
        raise ArgumentError(f"{name!r} cannot be the name of a file or folder. Rename it.")


def check_relative(path: str) -> None:
    """Refuse a path that could lead out of the folder that it starts from."""
    if any(_UNSAFE_NAME.fullmatch(name) for name in path.split("/")):
        raise ArgumentError(f"The path {path!r} could leave the folder that is written. Use plain names and '/'.")


def relative_splits(path: Path, splits: dict[str, tuple[Path, ...]]) -> dict[str, tuple[str, ...]]:
    """What `Format.splits(path)` found, as `Layout.splits` holds it."""
    folder = path if path.is_dir() else path.parent
    return {split: tuple(file.relative_to(folder).as_posix() for file in files) for split, files in splits.items()}


def named_file(path: Path) -> str | None:
    """`Layout.named_file` for a path."""
    return None if path.is_dir() else path.name
