"""`load`: a dataset by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from ..engine.operations.subset import Subset
from ..errors import ArgumentError, DamagedFileError
from ..formats.foreign import GET_AGAIN
from ..host.paths import PathLike
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline, with_node
from ..schema import arguments
from .entry import CatalogueEntry
from .locate import find_files, was_downloaded
from .registry import lookup
from .source import CatalogueSource

#: The rows of a fake for which no size is given.
FAKE_SIZE = 256


class LoadArguments(NamedTuple):
    """The checked arguments of one call of `load`."""

    entry: CatalogueEntry
    split: str
    size: int | None = None
    seed: int = 0
    root: PathLike | None = None
    download: bool = False
    as_stored: bool = False
    extra_columns: bool = False

    @classmethod
    def checked(cls, name: str, split: str, size: int | None, seed: int) -> LoadArguments:
        entry = lookup(name)
        entry.split_files(split)
        size = None if size is None else arguments.integer("size", size, 1)
        return cls(entry, split, size, arguments.integer("seed", seed))

    def fake_size(self, default: int = FAKE_SIZE) -> int:
        """The rows of a fake that stands in for this call: never more than the real split has."""
        real = self.entry.rows.get(self.split)
        if real is None:
            return self.size or default
        if self.size is not None and self.size > real:
            raise ArgumentError(
                f"size={self.size} is more than the {real} rows of {self.entry.name}'s {self.split} split, "
                "so this could not run on real data. Ask for fewer, or use stubs.twin."
            )
        return self.size or min(default, real)


Loader = Callable[[LoadArguments], Pipeline]
#: Serves a call of `load` in place of the loader that it is given, which it may call.
Substitute = Callable[[LoadArguments, Loader], Pipeline]

# Not a context variable: threads that were started earlier must see a substitute too.
_substitutes: list[Substitute] = []


def load(
    name: str,
    split: str = "train",
    *,
    root: PathLike | None = None,
    download: bool = True,
    size: int | None = None,
    seed: int = 0,
    as_stored: bool = False,
    extra_columns: bool = False,
) -> Pipeline:
    """A catalogue dataset: a uint8 `image` with its channels last, and an int32 `label` that indexes its classes.

    `root` is the dataset's folder or one above it. `size` takes a stratified subset, chosen by `seed`.
    `as_stored` leaves EMNIST's images transposed and its letters counted from 1. `extra_columns` adds
    QMNIST's other label fields, or CIFAR-100's `coarse_label`.

    >>> load("fashion-mnist-mini", "test").spec
    Spec(image: uint8 (28, 28, 1), label: int32 () in 10 classes)
    """
    asked = LoadArguments.checked(name, split, size, seed)
    return serve(
        asked._replace(root=root, download=download, as_stored=as_stored, extra_columns=extra_columns),
        load_real,
    )


def serve(asked: LoadArguments, loader: Loader) -> Pipeline:
    latest = _substitutes[-1:]
    return latest[0](asked, loader) if latest else loader(asked)


def load_real(asked: LoadArguments) -> Pipeline:
    paths = find_files(asked.entry, asked.split, asked.root, asked.download)
    try:
        source = CatalogueSource(asked.entry, paths, asked.as_stored, asked.extra_columns)
    except DamagedFileError as error:
        if not was_downloaded(asked.entry, paths):
            raise
        advice = f"Delete {paths[0].parent}, which holds only downloads, and the files will be fetched again."
        raise type(error)(f"{str(error).removesuffix(GET_AGAIN).rstrip()} {advice}") from error
    pipeline = Pipeline(source)
    if asked.size is None:
        return pipeline
    return with_node(pipeline, Subset(node_of(pipeline), source.labels, asked.size, asked.seed))


@contextmanager
def substituted(substitute: Substitute) -> Iterator[None]:
    """Have `substitute` serve every call of `load`, in every thread, however `load` was imported."""
    _substitutes.append(substitute)
    try:
        yield
    finally:
        _substitutes.remove(substitute)


def passed_through(change: Callable[[Pipeline, LoadArguments], Pipeline]) -> AbstractContextManager[None]:
    """Within a block of `substituted`: have `change` alter whatever that serves."""
    inner = _substitutes[-1]
    return substituted(lambda asked, loader: change(inner(asked, loader), asked))
