"""`Pipeline`: one method for each operation. The work is done in `datasets_core.engine.operations`.

An operation that the engine does not need anyway is imported by its method, which keeps start-up short.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike, DTypeLike

from ..engine.node import Node
from ..engine.operations.batch import Batch
from ..engine.operations.columns import Project, Rename
from ..engine.operations.images import FormatImages
from ..engine.operations.repeat import Repeat
from ..engine.operations.shuffle import Shuffle
from ..engine.operations.slices import sharded, skipped, taken
from ..engine.source import SourceNode
from ..errors import ArgumentTypeError
from ..frameworks import Device, get_backend
from ..schema import arguments
from ..schema.protocols import Source
from .dataset import NodeDataset, Plan, plan_of

if TYPE_CHECKING:
    from ..engine.operations.padded_batch import PadInfo

Names = str | Sequence[str]

_TUNING = ("cache", "max_rowsize", "offload", "python_multiprocessing")


class Pipeline(NodeDataset):
    """A `Dataset` over a `Source`. Each operation returns a new pipeline, which starts at epoch 0.

    Where MindSpore has an operation's name, its arguments hold. Its tuning arguments
    (`num_parallel_workers`, `python_multiprocessing`, `max_rowsize`, `cache`, `offload`) have no effect.

    >>> from datasets_core import ArrayDataset
    >>> [x.tolist() for (x,) in ArrayDataset({"x": range(5)}).skip(1).batch(3)]
    [[1, 2, 3], [4]]
    """

    def __init__(self, source: Source | Plan) -> None:
        super().__init__(source if isinstance(source, Plan) else Plan(SourceNode(source)))

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        *,
        per_batch_map: Callable[..., object] | None = None,
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        **tuning: object,
    ) -> Pipeline:
        """Stack consecutive elements along a new first axis.

        `per_batch_map` is called for each batch with a list of rows for each of `input_columns` (by
        default all), and then a `BatchInfo`. It returns a tuple with a list of rows, or a finished
        array, for each of `output_columns` (by default the inputs).
        """
        _ignore("batch", tuning)
        if per_batch_map is not None:
            from ..engine.operations.per_batch_map import PerBatchMap

            mapping = per_batch_map, input_columns, output_columns
            return self._then(PerBatchMap(self._node, batch_size, drop_remainder, *mapping))
        if input_columns is not None or output_columns is not None:
            raise ArgumentTypeError(
                "batch() takes input_columns and output_columns only with per_batch_map. To pick columns, use project."
            )
        return self._then(Batch(self._node, batch_size, drop_remainder))

    def padded_batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: PadInfo | None = None,
    ) -> Pipeline:
        """As `batch`, after padding with zeros to the longest element of each batch.

        `pad_info` maps a column to `(shape, value)`; `None` for the shape or an axis means the longest.
        """
        from ..engine.operations.padded_batch import PaddedBatch

        return self._then(PaddedBatch(self._node, batch_size, drop_remainder, pad_info or {}))

    def shuffle(self, buffer_size: int | None = None, *, seed: int = 0, reshuffle: bool = True) -> Pipeline:
        """A full permutation, whatever `buffer_size` is, and a new one each epoch if `reshuffle`."""
        if buffer_size is not None:
            arguments.integer("buffer_size", buffer_size, 1)
        return self._then(Shuffle(self._node, seed, reshuffle))

    def repeat(self, count: int | None = None) -> Pipeline:
        """`count` passes in one epoch, each shuffled anew. `None` or -1 is endless, and has no `len()`."""
        return self._then(Repeat(self._node, count))

    def take(self, count: int = -1) -> Pipeline:
        """The first `count` elements, or all of them if there are fewer or `count` is -1."""
        return self._then(taken(self._node, count))

    def skip(self, count: int) -> Pipeline:
        """All but the first `count` elements."""
        return self._then(skipped(self._node, count))

    def shard(self, num_shards: int, shard_id: int, *, remainder: str = "uneven") -> Pipeline:
        """Every `num_shards`-th element from `shard_id`.

        `remainder="drop"` gives equal lengths by leaving out the last elements, `"pad"` by reusing the first.
        """
        return self._then(sharded(self._node, num_shards, shard_id, remainder))

    def split(
        self, sizes: Sequence[float], randomize: bool = True, *, seed: int = 0, stratify: str | None = None
    ) -> tuple[Pipeline, ...]:
        """Disjoint parts, by counts or fractions, whose members are the same in every epoch.

        `stratify` names a column whose values each part gets in the same shares.

        `split` and `filter` look through an earlier `shuffle`. They hold it at its first epoch if it decides which
        elements exist, as when a `take`, `shard`, `zip` or `batch` lies between, or with `randomize=False`.
        """
        from ..engine.operations.split import parts

        return tuple(map(self._then, parts(self._node, sizes, randomize, seed, stratify)))

    def filter(
        self,
        predicate: Callable[..., object],
        input_columns: Names | None = None,
        num_parallel_workers: int | None = None,
    ) -> Pipeline:
        """The elements for which `predicate(*columns)` is true. It is called now, once for each."""
        from ..engine.operations.filter import filtered

        return self._then(filtered(self._node, predicate, input_columns))

    def concat(self, datasets: Pipeline | Sequence[Pipeline]) -> Pipeline:
        """This pipeline's elements, then those of the others, which must have the same columns.

        Classes are joined by name: the first part keeps its numbers, and new classes come after them. A label that
        names no class, such as -100, still names none. If one part declares no classes, the result has none, and the
        other parts must number theirs alike. All parts take one marker for missing values, and reading a real value
        that equals it raises `OperationError`.
        """
        from ..engine.operations.concat import Concat

        return self._then(Concat([self._node, *_nodes("concat", datasets)]))

    __add__ = concat

    def zip(self, datasets: Pipeline | Sequence[Pipeline]) -> Pipeline:
        """The columns of all the pipelines side by side, for as long as the shortest lasts."""
        from ..engine.operations.zip import Zip

        return self._then(Zip([self._node, *_nodes("zip", datasets)]))

    def project(self, columns: Names) -> Pipeline:
        """Only these columns, in this order."""
        return self._then(Project(self._node, columns))

    def rename(self, input_columns: Names, output_columns: Names) -> Pipeline:
        return self._then(Rename(self._node, input_columns, output_columns))

    def map(
        self,
        operations: Callable[..., object] | Sequence[Callable[..., object]],
        input_columns: Names | None = None,
        output_columns: Names | None = None,
        num_parallel_workers: int | None = None,
        **tuning: object,
    ) -> Pipeline:
        """Call a function, or several in turn, on each element's `input_columns` (by default the first).

        When the spec is first needed, the functions are called on the first element to learn it.
        For text or rows of varying length they are called on the first 16. An integer column that keeps its name
        keeps its classes and its marker for missing values, so give renumbered labels a new name.

        After `mindspore.set_seed`, a MindSpore transform's draw is keyed by that seed, the epoch and the row, so a
        resumed run repeats it, and the same transform on an image and on its mask draws alike. The members of a
        `Compose` that your own function calls share one seed: pass the `Compose` itself to have them draw apart.
        Transforms that MindSpore writes in Python, such as `RandomErasing`, use the global generators instead.
        """
        from ..engine.operations.map import Map

        _ignore("map", tuning)
        return self._then(Map(self._node, operations, input_columns, output_columns))

    def map_batches(self, fn: Callable[..., Mapping[str, ArrayLike]], *, seed: int = 0) -> Pipeline:
        """Call `fn` with a dict of arrays that holds a batch; it returns a dict with as many rows.

        It may stand before or after `batch`. If `fn` has a second required parameter or one named
        `rng`, that gets a `numpy.random.Generator` keyed by `seed`, the epoch and the rows.
        """
        from ..engine.operations.map_batches import MapBatches

        return self._then(MapBatches(self._node, fn, seed))

    def format_images(self, scale: str | None = None, layout: str = "hwc", *, columns: Names | None = None) -> Pipeline:
        """Scale pixels to float32 (`"unit"`: 0 to 1, `"symmetric"`: -1 to 1) and arrange their axes.

        `layout` is `"hwc"`, `"chw"`, `"hw"` or `"flat"`. By default this acts on the column `image`
        or, if there is none, on the only column whose rows have two or three axes.
        """
        return self._then(FormatImages(self._node, scale, layout, columns))

    def cast(self, column: str, dtype: DTypeLike) -> Pipeline:
        """Convert a column as `ndarray.astype` does.

        A missing value becomes NaN or NaT, or keeps a marker that the spec names. A boolean cannot hold one.
        """
        from ..engine.operations.cast import Cast

        return self._then(Cast(self._node, column, dtype))

    def prefetch(self, count: int = 2) -> Pipeline:
        """Have iterators prepare up to `count` items ahead, in a thread. Later operations run there too."""
        return Pipeline(plan_of(self)._replace(prefetch=arguments.integer("count", count, 1)))

    def to(self, backend: str, device: Device = None) -> Pipeline:
        """Yield `"numpy"`, `"mindspore"`, `"torch"` or `"jax"` tensors. Later operations still see NumPy.

        MindSpore and PyTorch tensors on the CPU are not copies. Dates and durations become int64 counts of their unit.
        For PyTorch, class labels become int64. For PyTorch and JAX, text stays NumPy. JAX gets 32-bit types unless
        `jax_enable_x64` is set, and an integer that does not fit is an error. `device` is a `torch.device`, or a JAX
        device or platform name; for MindSpore, call `mindspore.set_device`.
        """
        return Pipeline(plan_of(self)._replace(backend=get_backend(backend, device)))

    def _then(self, node: Node) -> Pipeline:
        return with_node(self, node)


def with_node(pipeline: Pipeline, node: Node) -> Pipeline:
    """A new pipeline that reads `node`, with the backend and prefetching of `pipeline`."""
    return Pipeline(plan_of(pipeline)._replace(node=node))


def _nodes(operation: str, datasets: Pipeline | Sequence[Pipeline]) -> list[Node]:
    others = datasets if isinstance(datasets, list | tuple) else [datasets]
    if not others or not all(isinstance(other, Pipeline) for other in others):
        raise ArgumentTypeError(
            f"{operation} takes a Pipeline or a list of them, but got {datasets!r}. "
            "Wrap other datasets with from_dataset."
        )
    return [other._node for other in others if isinstance(other, Pipeline)]


def _ignore(operation: str, tuning: Mapping[str, object]) -> None:
    for name, value in tuning.items():
        if name not in _TUNING and value is not None:
            raise ArgumentTypeError(f"{operation}() does not take the argument {name!r}.")
