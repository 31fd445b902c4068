"""NumPy's .npz: named arrays in a zip archive. Names such as `x_train` and `x_test` tell splits, as in Keras."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ArgumentError, DamagedFileError, DatasetError
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array
from ..schema.spec import Spec
from .allowance import Allowance
from .copying import CopyingFormat, StoredPart
from .damages import ANY_FILE, rewriting
from .foreign import GET_AGAIN, refuse_foreign
from .layout import Layout, check_relative, named_file, relative_splits
from .parts import OpenedSource, columns_of, not_one_dataset, parse_options, shared_out
from .splits import ONLY_SPLIT, in_order, split_named_in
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


class NpzLayout(Layout, frozen=True, kw_only=True, tag="npz"):
    #: For each split, its arrays by their keys.
    arrays: dict[str, dict[str, StoredArray]]
    compressed: bool = False
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for split in self.splits:
            if not self.arrays.get(split):
                raise ArgumentError(f"The split {split!r} needs at least one array.")
            # A key is a path to whoever unzips the file.
            for key in self.arrays[split]:
                check_relative(key)


def _archive(members: Mapping[str, bytes], compressed: bool = False) -> bytes:
    """Unlike `numpy.savez`, this takes any key, "file" included."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for key, content in members.items():
            archive.writestr(zipfile.ZipInfo(f"{key}.npy"), content, zipfile.ZIP_DEFLATED if compressed else None)
    return buffer.getvalue()


def _first_replaced(path: Path, content: bytes) -> bytes:
    with _opened(path) as archive:
        members = {key: archive.read(member) for key, member in _members(archive).items()}
    return _archive(members | {next(iter(members)): content})


def _one_bit_changed(path: Path) -> bytes:
    with _opened(path) as archive:
        checksum = archive.infolist()[0].CRC
    return path.read_bytes().replace(checksum.to_bytes(4, "little"), (checksum ^ 1).to_bytes(4, "little"))


class _StoredArchive(StoredPart[dict[str, Array]]):
    """The arrays of one split in an archive, by their columns' names."""

    def __init__(self, file: Path, split: str, options: ArrayOptions) -> None:
        self.file, allowance = file, _allowance()
        with _opened(file) as archive:
            keys = _keys(file, archive, split, options)
            self._members = {name: archive.getinfo(f"{key}.npy") for name, key in keys.items()}
            self._arrays = {name: _array(file, archive, key, allowance) for name, key in keys.items()}
        if len(set(map(len, self._arrays.values()))) > 1:
            raise ArgumentError(f"The arrays of {file} differ in length. Name those that hold the rows with columns=.")
        self.dialect = {name: array.dtype for name, array in self._arrays.items()}

    def __len__(self) -> int:
        return len(next(iter(self._arrays.values())))

    def take(self, numbers: Array) -> dict[str, Array]:
        return {name: array[numbers] for name, array in self._arrays.items()}

    def write(self, pieces: Sequence[dict[str, Array]], copy: Path) -> None:
        # The archive may hold another split already.
        with zipfile.ZipFile(copy, "a") as archive:
            for name, member in self._members.items():
                if member.filename not in archive.namelist():
                    rows = joined_like(self._arrays[name], [piece[name] for piece in pieces])
                    np.save(buffer := io.BytesIO(), rows, allow_pickle=False)
                    archive.writestr(zipfile.ZipInfo(member.filename), buffer.getvalue(), member.compress_type)


class Npz(CopyingFormat[NpzLayout]):
    layout_type = NpzLayout
    options = ArrayOptions.__struct_fields__
    files_called = ".npz"
    damages = {  # noqa: RUF012
        **ANY_FILE,
        "bad-checksum": rewriting(_one_bit_changed),
        "huge-header": rewriting(lambda path: _first_replaced(path, huge_array())),
        "pickled": rewriting(lambda path: _first_replaced(path, pickled_array())),
    }

    def is_data(self, file: Path) -> bool:
        return file.suffix.lower() == ".npz"

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        found = super().splits(path)
        if list(found) != [ONLY_SPLIT]:
            return found
        try:
            with _opened(found[ONLY_SPLIT][0]) as archive:
                told = {split for key in _members(archive) if (split := split_named_in(key))}
        except DamagedFileError:
            return found
        return dict.fromkeys(in_order(told), found[ONLY_SPLIT]) if len(told) > 1 else found

    def column_names(self, file: Path) -> list[str]:
        with _opened(file) as archive:
            return list(map(column_called, _members(archive)))

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[_StoredArchive]]:
        asked = parse_options(options, ArrayOptions)
        return [[_StoredArchive(file, split, asked) for file in self.files(path, split)]]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), split, parse_options(options, ArrayOptions)))

    def layout(self, path: Path, **options: object) -> NpzLayout:
        asked, splits = parse_options(options, ArrayOptions), self.splits(path)
        arrays, compressed = {}, False
        for split, (file, *_) in splits.items():
            with _opened(file) as archive:
                keys, allowance = _keys(file, archive, split, asked), _allowance()
                arrays[split] = {
                    keys[name]: StoredArray.of(name, _array(file, archive, keys[name], allowance)) for name in keys
                }
                compressed = any(member.compress_type for member in archive.infolist())
        return NpzLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            arrays=arrays,
            compressed=compressed,
            columns=asked.columns,
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> NpzLayout:
        arrays = {name: StoredArray.usual(name, column) for name, column in spec.items()}
        return NpzLayout(splits={split: (f"{split}.npz",) for split in splits}, arrays=dict.fromkeys(splits, arrays))

    def write(self, rows: Mapping[str, Pipeline], layout: NpzLayout, folder: Path) -> None:
        members: dict[str, dict[str, bytes]] = {}
        for split, files in layout.splits.items():
            names = [name for stored in layout.arrays[split].values() for name in stored.types]
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                block = columns_of(part, names, file)
                for key, stored in layout.arrays[split].items():
                    np.save(buffer := io.BytesIO(), stored.made_of(block), allow_pickle=False)
                    members.setdefault(file, {})[key] = buffer.getvalue()
        for file, each in members.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(_archive(each, layout.compressed))

    def reading_options(self, layout: NpzLayout) -> dict[str, object]:
        return {"columns": layout.columns}


def _rows(files: Sequence[Path], split: str, options: ArrayOptions) -> Pipeline:
    arrays: dict[str, list[Array]] = {}
    allowance = _allowance()
    for file in files:
        with _opened(file) as archive:
            keys = _keys(file, archive, split, options)
            if arrays and keys.keys() != arrays.keys():
                raise not_one_dataset(files[0], file, f"they hold {list(keys)} and {list(arrays)}")
            for name, key in keys.items():
                arrays.setdefault(name, []).append(_array(file, archive, key, allowance))
    return side_by_side(arrays, files[0])


def _keys(file: Path, archive: zipfile.ZipFile, split: str, options: ArrayOptions) -> dict[str, str]:
    """The key of each array of a split, by its column's name."""
    told = {key: split_named_in(key) for key in _members(archive)}
    if not told:
        raise DamagedFileError(f"{file} is a zip archive without arrays. Extract it, and point at the files inside.")
    if split in told.values() and len(set(told.values()) - {None}) > 1:
        told = {key: each for key, each in told.items() if each in (split, None)}
    names = [column_called(key) if each == split else key for key, each in told.items()]
    keys = dict(zip(names if len(set(names)) == len(names) else told, told, strict=True))
    return {name: keys[name] for name in chosen(list(keys), options, file)}


def _array(file: Path, archive: zipfile.ZipFile, key: str, allowance: Allowance) -> Array:
    member = archive.getinfo(f"{key}.npy")
    allowance.spend(member.file_size, file)
    npy: Any = np.lib.format
    with archive.open(member) as stream:
        check_claim(stream, member.file_size, f"{key!r} in {file}")
        stream.seek(0)
        array: Array = npy.read_array(stream, allow_pickle=False)
    return array


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    return {each.filename.removesuffix(".npy"): each for each in archive.infolist() if each.filename.endswith(".npy")}


def _allowance() -> Allowance:
    return Allowance("Save its arrays as .npy files, which are memory-mapped")


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    if not zipfile.is_zipfile(file):
        with suppress(OSError), file.open("rb") as stream:
            if stream.read(2) == b"PK":
                raise DamagedFileError(f"{file} is truncated: its list of arrays, at its end, is gone. {GET_AGAIN}")
        refuse_foreign(file)
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (DatasetError, MemoryError):
        raise
    except Exception as error:  # zipfile, NumPy and each decompressor have their own error classes.
        raise DamagedFileError(f"{file} is damaged, or is no .npz archive ({error}). {GET_AGAIN}") from error


FORMAT = Npz()
