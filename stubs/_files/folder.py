"""Twins written to disk, for code that runs its own loader."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from datasets_core.catalogue.entry import MNIST_FILES, CatalogueEntry
from datasets_core.catalogue.layouts import split_paths, uncompressed, write_dataset, write_split
from datasets_core.catalogue.load import LoadArguments
from datasets_core.catalogue.registry import lookup
from datasets_core.errors import ArgumentError, OverwriteError
from datasets_core.formats.columns import whole_columns
from datasets_core.host.paths import PathLike
from datasets_core.pipeline.arrays import ArrayDataset
from datasets_core.pipeline.dataset import node_of
from datasets_core.pipeline.pipeline import Pipeline, with_node
from datasets_core.schema import arguments

from .._twins.twin import catalogue_twin, names_a_contract, twin

#: What `write_idx_folder` writes a contract's twin as.
_FORMAT_FOR_CONTRACTS = "idx"
_SUFFIXES = ("", ".gz", ".xz", ".bz2")


class _Split(NamedTuple):
    """A split that has not been written yet."""

    paths: Sequence[Path]
    #: Gives those of `paths` that the rows needed.
    write: Callable[[], Sequence[Path]]
    #: Files that are written too, and hold no rows.
    companions: Sequence[Path] = ()


def write_catalogue_twin(
    name: str,
    folder: Path,
    size: int,
    seed: int = 0,
    layout: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> Path:
    """`size` rows for each of train and test, all or nothing and never over a file. Returns the folder."""
    asked = LoadArguments(lookup(name), "train", arguments.integer("size", size, 1), arguments.integer("seed", seed))
    return write_dataset(asked, partial(catalogue_twin, columns=columns), folder, layout)


def write_idx_folder(
    folder: PathLike,
    name: Any = "mnist",
    *,
    train_size: int = 200,
    test_size: int = 100,
    compress: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    damage: str | None = None,
    layout: str | None = None,
) -> Path:
    """Write a twin of a catalogue dataset under its own file names and with its quirks. Returns the folder.

    `name` may also be a contract, or its path: that gives one file for each column, named as MNIST's
    are if the columns are images and labels. Nothing is written if a file is in the way, unless
    `overwrite`. `damage`, one of `DAMAGES`, breaks every split. `layout`, "mindspore" or "torchvision", puts a
    catalogue dataset's files where that library looks. CIFAR's sizes are rounded up to whole files.
    """
    from datasets_core.formats.registry import format_named

    folder = Path(folder).expanduser()
    entry = lookup(name) if isinstance(name, str) and not names_a_contract(name) else None
    damages = format_named(entry.format if entry else _FORMAT_FOR_CONTRACTS).damages
    if damage is not None:
        arguments.one_of("damage", damage, damages)
    sizes = {
        "train": arguments.integer("train_size", train_size, 1),
        "test": arguments.integer("test_size", test_size, 1),
    }
    if entry:
        splits = [
            _catalogue_split(entry, split, sizes.get(split, sizes["test"]), seed, folder, layout, compress)
            for split in entry.files
        ]
    elif layout is None:
        splits = [
            _contract_split(twin(name, split, size=size, seed=seed), split, folder, compress)
            for split, size in sizes.items()
        ]
    else:
        raise ArgumentError(f"layout={layout!r} is for a name from the catalogue, not for a contract.")

    # A copy under another suffix counts too: loaders would find two different candidates.
    plain = [path.with_name(uncompressed(path.name)) for split in splits for path in (*split.paths, *split.companions)]
    present = [path for each in plain for suffix in _SUFFIXES if (path := each.with_name(each.name + suffix)).exists()]
    if present and not overwrite:
        raise OverwriteError(f"{present[0]} exists. Choose another folder, or pass overwrite=True (--overwrite).")
    written = [path for split in splits for path in split.companions]
    for split in splits:
        paths = split.write()
        if damage is not None:
            damages[damage](paths)
        written += paths
    for stale in set(present) - set(written):
        stale.unlink()
    return folder


def _catalogue_split(
    entry: CatalogueEntry, split: str, size: int, seed: int, folder: Path, layout: str | None, compress: bool
) -> _Split:
    paths = split_paths(entry, split, folder, layout, compress)
    write = partial(write_split, LoadArguments(entry, split, size, seed), catalogue_twin, paths)
    return _Split(paths, write, [paths[0].with_name(name) for name in entry.storage.companions(entry.files[split])])


def _contract_split(dataset: Pipeline, split: str, folder: Path, compress: bool) -> _Split:
    from msgspec.structs import replace

    from datasets_core.formats.registry import format_named

    node = node_of(dataset)
    while node.batch_axes:
        node = node.children[0]
    rows, format = with_node(dataset, node), format_named(_FORMAT_FOR_CONTRACTS)
    layout = format.usual_layout(rows.spec, [split])
    like_mnist = _like_mnist(rows)
    names = layout.splits[split] if like_mnist is None else MNIST_FILES[split]
    names = names if compress else tuple(map(uncompressed, names))
    paths = [folder / name for name in names]

    def write() -> list[Path]:
        format.write(
            {split: rows if like_mnist is None else like_mnist}, replace(layout, splits={split: names}), folder
        )
        return paths

    return _Split(paths, write)


def _like_mnist(rows: Pipeline) -> Pipeline | None:
    """The rows as MNIST stores its own, if they are grey images with labels that fit a byte."""
    if list(rows.spec) != ["image", "label"]:
        return None
    images, labels = whole_columns(rows).values()
    images = images[..., 0] if images.shape[3:] == (1,) else images
    if images.dtype != np.uint8 or (images.ndim, labels.ndim) != (3, 1) or (labels != labels.astype(np.uint8)).any():
        return None
    return ArrayDataset({"image": images, "label": labels.astype(np.uint8)})
