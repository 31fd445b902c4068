"""`load`: a dataset by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .. import arguments
from ..idx.read import PathLike
from ..operations.subset import Subset
from ..pipeline.pipeline import Pipeline
from .entry import CatalogueEntry
from .locate import locate
from .registry import lookup
from .source import CatalogueSource


class Order(NamedTuple):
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
    def checked(cls, name: str, split: str, size: int | None, seed: int) -> Order:
        entry = lookup(name)
        entry.split_files(split)
        size = None if size is None else arguments.integer("size", size, 1)
        return cls(entry, split, size, arguments.integer("seed", seed))


Loader = Callable[[Order], Pipeline]
#: Serves an order in place of the loader that it is given, which it may call.
Substitute = Callable[[Order, Loader], Pipeline]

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
    """A catalogue dataset: `image` uint8 (28, 28, 1) and `label` int32, so that `classes[label]` is its class.

    `root` is the dataset's folder or one above it. `size` takes a stratified subset, chosen by `seed`.
    `as_stored` leaves EMNIST's images transposed and its letters counted from 1. `extra_columns` adds
    QMNIST's other label fields.

    >>> load("fashion-mnist-mini", "test").spec
    Spec(image: uint8 (28, 28, 1), label: int32 () in 10 classes)
    """
    order = Order.checked(name, split, size, seed)
    return serve(
        order._replace(root=root, download=download, as_stored=as_stored, extra_columns=extra_columns),
        load_real,
    )


def serve(order: Order, loader: Loader) -> Pipeline:
    latest = _substitutes[-1:]
    return latest[0](order, loader) if latest else loader(order)


def load_real(order: Order) -> Pipeline:
    paths = locate(order.entry, order.split, order.root, order.download)
    source = CatalogueSource(order.entry, paths, order.as_stored, order.extra_columns)
    pipeline = Pipeline(source)
    if order.size is None:
        return pipeline
    return pipeline._then(Subset(pipeline._node, source.labels, order.size, order.seed))


@contextmanager
def substituted(substitute: Substitute) -> Iterator[None]:
    """Have `substitute` serve every call of `load`, in every thread, however `load` was imported."""
    _substitutes.append(substitute)
    try:
        yield
    finally:
        _substitutes.remove(substitute)
