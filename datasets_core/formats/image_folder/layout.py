"""What a contract keeps of an image folder: its folders and its sorts of file, but no image's name."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec

from ...errors import ArgumentError
from ...forms.nested.guide import Hints
from ..layout import Layout, check_name, check_relative
from .tree import label_names

Positive = Annotated[int, msgspec.Meta(ge=1)]


class Encoding(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One sort of image file, under Pillow's names, with where and how many of them there were."""

    suffix: Annotated[str, msgspec.Meta(pattern=r"^\.[A-Za-z0-9]+\Z")]
    format: str
    mode: str
    files: Positive = 1
    #: The split that they were in. None stands for all.
    split: str | None = None
    #: Their class folder's place among the split's `classes`. None stands for all that have images.
    class_number: Annotated[int, msgspec.Meta(ge=0)] | None = None
    #: The path from the class folder to theirs, if they did not lie straight in it.
    subfolder: str | None = None


class ImageFolderLayout(Layout, frozen=True, kw_only=True, tag="image_folder"):
    """`splits` holds each split's folder, or nothing if that is the dataset's own."""

    #: The class folders of each split.
    classes: dict[str, tuple[str, ...]]
    encodings: tuple[Encoding, ...]
    #: The height and width, if all images share them.
    shape: tuple[Positive, Positive] | None = None
    #: These four are the options with which the rows were read.
    decode: bool = True
    dtype: Literal["uint16", "int32", "float32"] | None = None
    value_range: tuple[float, float] | None = None
    shared_labels: bool = False
    #: The `subfolder` of every encoding that names none. Only contracts of version 2 have it.
    inner_folder: str | None = None
    #: The class folders without an image.
    empty: tuple[str, ...] = ()
    #: Other files, and folders in class folders that hold no row. MindSpore stumbles over both, so a twin has them too.
    strays: tuple[str, ...] = ()
    stray_folders: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        encoded = all(map(self.encodings_of, self.splits))
        if set(self.classes) != set(self.splits) or not encoded or max(map(len, self.splits.values())) > 1:
            raise ArgumentError("An image folder needs for each split an encoding, its classes and one folder.")
        for names in self.classes.values():
            for name in names:
                check_name(name)
        for split, names in self.classes.items():
            if any(
                each.class_number is not None and each.class_number >= len(names) for each in self.encodings_of(split)
            ):
                raise ArgumentError(f"An encoding has a class_number beyond the {len(names)} classes of {split!r}.")
        if self.value_range and not -math.inf < self.value_range[0] < self.value_range[1] < math.inf:
            raise ArgumentError("value_range needs a finite value for black, and a greater one for white.")
        subfolders = filter(None, [self.inner_folder, *(each.subfolder for each in self.encodings)])
        for path in (*self.empty, *self.strays, *self.stray_folders, *subfolders):
            check_relative(path)

    def has_labels(self, split: str) -> bool:
        return bool(label_names({each: self.classes[each] for each in self.splits}, split))

    def filled_classes(self, split: str) -> list[str]:
        """The class folders that have images."""
        empty = set(self.empty)
        return [name for name in self.classes[split] if self.folder_of(split, name) not in empty]

    def hints(self) -> Hints:
        return Hints(decoded={"image"})

    def encodings_of(self, split: str) -> list[Encoding]:
        return [each for each in self.encodings if each.split in (None, split)]

    def class_of(self, encoding: Encoding, split: str) -> str | None:
        return None if encoding.class_number is None else self.classes[split][encoding.class_number]

    def subfolders(self, split: str) -> set[str]:
        """The folders below the split's class folders, from the dataset's own."""
        folders = tuple(self.folder_of(split, name, "") for name in self.classes[split])
        found, filled = {path for path in self.stray_folders if path.startswith(folders)}, self.filled_classes(split)
        for encoding in self.encodings_of(split):
            if subfolder := encoding.subfolder or self.inner_folder:
                only = self.class_of(encoding, split)
                found |= {self.folder_of(split, name, subfolder) for name in ([only] if only else filled)}
        return found

    def paths(self) -> Iterator[str]:
        yield from (*super().paths(), *self.strays)
        for split, names in self.classes.items():
            yield from (self.folder_of(split, name) for name in names)
            yield from sorted(self.subfolders(split))

    def invariants(self, split: str) -> dict[str, object]:
        # MindSpore takes every file in a class folder for an image. Files beside the class folders harm nobody.
        folders = tuple(self.folder_of(split, name, "") for name in self.classes[split])
        return {
            "the folder": self.folder_of(split) or ".",
            "class folders": frozenset(self.classes[split]),
            "folders inside class folders": frozenset(self.subfolders(split)),
            "stray files": frozenset(path for path in self.strays if path.startswith(folders)),
        }

    def sorts_of_files(self, split: str) -> dict[str, int]:
        files: Counter[str] = Counter()
        for each in self.encodings_of(split):
            files[f"{each.format} {each.mode} {each.suffix}"] += each.files
        return dict(files)

    def folder_of(self, split: str, *below: str) -> str:
        return "/".join([*self.splits[split], *below])
