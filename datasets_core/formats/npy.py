"""NumPy's .npy: one array, or a folder with a file for each column. The files are memory-mapped."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import ArgumentError
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array
from ..schema.spec import Spec
from .copying import CopyingFormat, StoredPart
from .damages import ANY_FILE, rewriting
from .foreign import refuse_foreign
from .layout import Layout, named_file, relative_splits
from .parts import OpenedSource, columns_of, parse_options, shared_out
from .stored_arrays import (
    ArrayOptions,
    StoredArray,
    check_claim,
    chosen,
    column_called,
    huge_array,
    joined_like,
    pickled_array,
    side_by_side,
)

# x_0, 0003, part7 and x-00001-of-00004 are parts. x1 and x2 are two columns.
_PART_NUMBER = re.compile(r"(^|[-_.])((part|shard|chunk|batch)[-_]?)?\d+(-of-\d+)?$", re.IGNORECASE)


class NpyLayout(Layout, frozen=True, kw_only=True, tag="npy"):
    #: For each file. Files that hold the same columns are parts.
    arrays: dict[str, StoredArray]
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(file not in self.arrays for files in self.splits.values() for file in files):
            raise ArgumentError("Each .npy file needs the columns that it holds.")


class _StoredFile(StoredPart[Array]):
    def __init__(self, file: Path) -> None:
        self.file, self._array = file, _mapped(file)
        self.dialect = self._array.dtype

    def __len__(self) -> int:
        return len(self._array)

    def take(self, numbers: Array) -> Array:
        return self._array[numbers]

    def write(self, pieces: Sequence[Array], copy: Path) -> None:
        with copy.open("xb") as out:
            np.save(out, joined_like(self._array, pieces), allow_pickle=False)


class Npy(CopyingFormat[NpyLayout]):
    layout_type = NpyLayout
    options = ArrayOptions.__struct_fields__
    files_called = ".npy"
    damages = {  # noqa: RUF012
        **ANY_FILE,
        "trailing-bytes": rewriting(lambda path: path.read_bytes() + b"\0" * 7),
        "huge-header": rewriting(lambda path: huge_array()),
        "pickled": rewriting(lambda path: pickled_array()),
    }

    def is_data(self, file: Path) -> bool:
        return file.suffix.lower() == ".npy"

    def column_names(self, file: Path) -> list[str]:
        return [_column_of(file)]

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[_StoredFile]]:
        columns = _by_column(self.files(path, split), parse_options(options, ArrayOptions))
        return [list(map(_StoredFile, parts)) for parts in columns.values()]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, ArrayOptions)))

    def layout(self, path: Path, **options: object) -> NpyLayout:
        asked = parse_options(options, ArrayOptions)
        found = {split: _by_column(files, asked) for split, files in self.splits(path).items()}
        files = {split: tuple(file for parts in each.values() for file in parts) for split, each in found.items()}
        splits = relative_splits(path, files)
        stored = [StoredArray.of(name, _mapped(f)) for each in found.values() for name in each for f in each[name]]
        arrays = dict(zip((file for each in splits.values() for file in each), stored, strict=True))
        return NpyLayout(splits=splits, named_file=named_file(path), arrays=arrays, columns=asked.columns)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> NpyLayout:
        for name in spec:
            if not re.fullmatch(r"\w[\w.-]*", name) or _column_of(Path(f"{name}.npy")) != name:
                raise ArgumentError(f"A .npy file cannot be named for the column {name!r}. Rename it, or use .npz.")
        return NpyLayout(
            splits={split: tuple(f"{split}/{name}.npy" for name in spec) for split in splits},
            arrays={f"{split}/{name}.npy": StoredArray.usual(name, spec[name]) for split in splits for name in spec},
        )

    def write(self, rows: Mapping[str, Pipeline], layout: NpyLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            parts: dict[tuple[str, ...], list[str]] = {}
            for file in files:
                parts.setdefault(tuple(layout.arrays[file].types), []).append(file)
            for columns, names in parts.items():
                for name, part in zip(names, shared_out(rows[split], len(names)), strict=False):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("xb") as out:
                        np.save(out, layout.arrays[name].made_of(columns_of(part, columns, name)), allow_pickle=False)

    def reading_options(self, layout: NpyLayout) -> dict[str, object]:
        return {"columns": layout.columns}


def _rows(files: Sequence[Path], options: ArrayOptions) -> Pipeline:
    arrays = {name: [_mapped(file) for file in parts] for name, parts in _by_column(files, options).items()}
    return side_by_side(arrays, files[0] if len(files) == 1 else files[0].parent)


def _by_column(files: Sequence[Path], options: ArrayOptions) -> dict[str, list[Path]]:
    parts: dict[str, list[Path]] = {}
    for file in files:
        parts.setdefault(_column_of(file), []).append(file)
    return {name: parts[name] for name in chosen(list(parts), options, files[0].parent)}


def _column_of(file: Path) -> str:
    return column_called(_PART_NUMBER.sub("", column_called(file.stem)))


def _mapped(file: Path) -> Array:
    refuse_foreign(file)
    with file.open("rb") as stream:
        check_claim(stream, file.stat().st_size, str(file))
    return np.asarray(np.load(file, mmap_mode="r", allow_pickle=False))


FORMAT = Npy()
