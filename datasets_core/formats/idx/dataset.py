"""IDX files as the columns of a dataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from ...errors import DatasetNotFoundError, IdxError
from ...host.paths import PathLike
from ...pipeline.arrays import gather
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from ..source import FileSource
from .discovery import Listing
from .read import file_meant_by, open_idx


class IdxDataset(Pipeline):
    """One column for each file, as in `IdxDataset(image=path, label=path)`, with shapes and types as stored."""

    def __init__(self, **columns: PathLike) -> None:
        super().__init__(IdxSource(columns))

    @classmethod
    def from_dir(cls, root: PathLike, split: str = "train") -> IdxDataset:
        """The `image` and `label` files of a split, found in or under an MNIST-style folder."""
        images, labels = find_pair(Path(root).expanduser(), split)
        return cls(image=images, label=labels)


class IdxSource(FileSource):
    def __init__(self, paths: Mapping[str, PathLike]) -> None:
        self.paths = {name: Path(path).expanduser().absolute() for name, path in paths.items()}
        super().__init__(map(file_meant_by, self.paths.values()), self.paths)
        self.arrays = {name: open_idx(path) for name, path in self.paths.items()}
        self.spec = Spec({name: Column(array.shape[1:], array.dtype) for name, array in self.arrays.items()})
        for name, array in self.arrays.items():
            if array.ndim == 0:
                raise IdxError(f"{self.paths[name]} holds a single value, not rows. Read it with read_idx.")
        if {"image", "label"} <= set(paths) and self.arrays["image"].ndim < 3 == self.arrays["label"].ndim:
            raise IdxError(
                f"Images and labels are swapped: {self.paths['image']} has shape {self.arrays['image'].shape} "
                f"and {self.paths['label']} has {self.arrays['label'].shape}. Exchange the two."
            )
        if len({len(array) for array in self.arrays.values()}) > 1:
            counts = " and ".join(f"{self.paths[name]} has {len(array)} rows" for name, array in self.arrays.items())
            raise IdxError(f"The files differ in length: {counts}. Take all of them from the same split.")

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def read(self, indices: Array) -> Block:
        return {name: gather(array, indices) for name, array in self.arrays.items()}

    def __str__(self) -> str:
        return f"idx[{len(self)} rows]"


def find_pair(root: Path, split: str, left_out: Collection[Path] = ()) -> tuple[Path, Path]:
    """The images and labels of `split`, under MNIST's names or with one dataset's prefix before them."""
    listing = Listing(root, left_out)
    stems = listing.stems
    wanted = "test" if split == "t10k" else split
    matching = [wanted] if wanted in stems else sorted(stem for stem in stems if stem.endswith(f"-{wanted}"))
    if len(matching) > 1:
        raise IdxError(
            f"{root} holds several datasets: {', '.join(matching)}. Pass one of these as the split, or use load."
        )
    if stems and not matching and wanted not in ("train", "test"):
        raise DatasetNotFoundError(f"{root}: {arguments.unknown('split', split, sorted(stems))}")
    stem = matching[0] if matching else wanted
    stem = "t10k" if stem == "test" else stem
    return listing.find((f"{stem}-images-idx3-ubyte", f"{stem}-labels-idx1-ubyte"))
