"""A dataset folder as a `Format`: a file for each sample, and whatever is linked to it by stem, by name or by id."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from ...errors import ArgumentError
from ...forms.nested.guide import current_guide
from ...forms.nested.structure import flat_structure
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..codecs.media import Encoding, Images
from ..csv.format import parsed_options
from ..csv.options import Options
from ..damages import ANY_FILE
from ..format import Format, Inspected, Precedence
from ..listing import listed
from ..subsets import Choice
from .changes import changes
from .columns import why_omitted
from .contents import Contents
from .fields.references import FileName
from .folder import DatasetFolder
from .layout import FolderLayout, Link, Part, SplitLayout
from .names import NamePattern, Slot
from .plan import described
from .quirks import faults
from .recognition import is_dataset_folder
from .record_files import JsonLines
from .subset import write_subset
from .writing import FolderWriter

_TABLE_OPTIONS = tuple(name for name in Options.__struct_fields__ if name != "nrows")


class Folder(Format[FolderLayout]):
    layout_type = FolderLayout
    precedence = Precedence.LINKED
    has_order = False
    options = ("files", *_TABLE_OPTIONS)
    damages = ANY_FILE

    def __init__(self) -> None:
        self._options: Mapping[str, object] | None = None
        self._folders: dict[tuple[Path, int], DatasetFolder] = {}

    def with_options(self, options: Mapping[str, object]) -> Folder:
        if any(vars(each).get("layout", ()) is options.get("files") for each in self._folders.values()):
            # Reading a folder by its own layout gives what is known already.
            return self
        other = copy.copy(self)
        other._options, other._folders = options, {}
        return other

    def claims(self, path: Path) -> bool:
        return path.is_dir() and ("files" in (self._options or ()) or is_dataset_folder(path, self.left_out))

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        return {split: self.files(path, split) for split in self.split_names(path)}

    def split_names(self, path: Path) -> list[str]:
        return list(self._folder(path).joins)

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        join = self._folder(path).joins[split]
        paths = (join.file_of(part, sample) for part in join.parts for sample in join.samples)
        return tuple(path / each for each in dict.fromkeys(paths) if each)

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return self._folder(path, options).split(split).rows()

    def rows_to_inspect(self, path: Path, split: str, **options: object) -> Inspected:
        return self._folder(path, options).split(split).inspected()

    def layout(self, path: Path, **options: object) -> FolderLayout:
        return self._folder(path, options).layout

    def explanation(self, path: Path) -> Iterator[str]:
        folder = self._folder(path)
        yield "The folder was understood so. To correct that, pass a changed copy."
        yield from described(folder.plan)
        for name in folder.joins:
            yield from faults(folder.split(name).survey, folder.split(name).traits, name)
        if folder.unread:
            yield f"Not read: {listed(folder.unread)}"

    def unread_files(self, path: Path) -> list[Path]:
        return [path / each for each in self._folder(path).unread]

    def reading_options(self, layout: FolderLayout) -> dict[str, object]:
        return {"files": layout, **msgspec.to_builtins(layout.options)}

    def cautions(self, rows: Pipeline, layout: FolderLayout, rare_below: int) -> Iterator[str]:
        if fields := [keys for each in layout.parts.values() for keys in each.omitted]:
            yield f"The twin lacks {why_omitted(fields)}"
        if layout.omitted:
            yield f"The twin leaves these lists empty, since they are linked to no sample: {listed(layout.omitted)}."

    def changes(self, path: Path, recorded: FolderLayout) -> Iterator[str]:
        return changes(self._folder(path, self.reading_options(recorded)), recorded)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> FolderLayout:
        """Hugging Face's: the images of each split in a folder, with their other columns in metadata.jsonl."""
        images = [name for name, each in spec.items() if each.dtype == np.uint8 and each.shape[2:] == (3,)]
        others = [name for name in spec if name not in images[:1]]
        if not images or any(spec[name].dtype.kind not in "biufU" for name in others):
            raise ArgumentError(
                f"A folder holds a column of uint8 images in three channels, and others that JSON can spell, but got "
                f"{spec}. Choose another layout."
            )
        row = flat_structure(others) if others else None
        names, name = NamePattern((Slot("number", alphabet="digits", width=5),)), FileName((), "file_name", images[0])
        parts = {
            split: (
                Part(images[0], f"{split}/{{stem}}.png", media=Images((Encoding(".png", "PNG", "RGB"),))),
                Part("metadata", f"{split}/metadata.jsonl", Link((name.key,)), merged=True, fields=(name,)),
            )
            for split in splits
        }
        return FolderLayout(
            splits={split: tuple(part.template for part in each) for split, each in parts.items()},
            parts={split: SplitLayout(1, names, each, row) for split, each in parts.items()},
            shared={each[1].template: JsonLines() for each in parts.values()},
        )

    def write(self, rows: Mapping[str, Pipeline], layout: FolderLayout, folder: Path) -> None:
        FolderWriter(layout, folder).write(rows)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        write_subset(self._folder(path, options), choice, size, folder)
        return folder

    def _folder(self, path: Path, options: Mapping[str, object] | None = None) -> DatasetFolder:
        """Only a format `with_options` remembers it, since the files may change between readings."""
        asked, guide = {**(self._options or {}), **(options or {})}, current_guide()
        # What was found outside a recording may hold what too few samples share.
        least = guide.min_rows if guide and not isinstance((self._options or {}).get("files"), FolderLayout) else 1
        if (path, least) in self._folders:
            return self._folders[path, least]
        files = asked.pop("files", None)
        folder = DatasetFolder(Contents(path.absolute(), parsed_options(asked), self.left_out), files, least)
        if self._options is not None:
            self._folders[path, least] = folder
        return folder


FORMAT = Folder()
