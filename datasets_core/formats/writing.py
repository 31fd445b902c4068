"""Writing a dataset's files in a layout. All of them appear or none, and nothing is written over."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..host import progress
from ..pipeline.pipeline import Pipeline
from ..schema import arguments
from .format import note_rounding
from .layout import Layout
from .one_reading import one_reading
from .opening import DataFiles
from .registry import format_for
from .sidecars import copy_other_files
from .staging import staged
from .subsets import Choice


def write_splits(rows: Mapping[str, Pipeline], layout: Layout, folder: Path) -> Path:
    """Write the rows of each split of `layout` into `folder`. Returns the path that opens them."""
    with staged(folder) as stage:
        format_for(layout).write(rows, layout, stage)
    return layout.path_in(folder)


def write_drawn(
    rows: Callable[[str, int], Pipeline], size: int | Mapping[str, int], layout: Layout, folder: Path
) -> Path:
    """As `write_splits`, from `rows(split, n)`, which can give any number of rows, as a twin can.

    Each split gets `size` rows, of only the classes that it has. Files of a fixed length get more.
    """
    drawn = {}
    for split in layout.splits:
        wanted = arguments.integer("size", size[split] if isinstance(size, Mapping) else size, 1)
        drawn[split] = format_for(layout).rows_to_write(partial(rows, split), wanted, split, layout)
        note_rounding(split, wanted, len(drawn[split]))
    return write_splits(drawn, layout, folder)


def write_subset(
    files: DataFiles,
    folder: Path,
    size: int,
    seed: int = 0,
    label: str | None = None,
    ordered: bool = False,
    group: Sequence[str] = (),
) -> Path:
    """Write `size` rows of each split of real files in their own layout. Returns the path that opens them.

    The rows keep their order, and the classes of `label` their shares, with a row at least. A split with fewer rows
    is written whole. Of `ordered` rows, which are one series, the first are kept. Rows that agree in the
    columns `group` stay together. The folder's other files come along.
    """
    size, seed = arguments.integer("size", size, 1), arguments.integer("seed", seed)
    return write_chosen(files, folder, size, Choice(seed, label, ordered, tuple(group)))


@one_reading()
def write_chosen(files: DataFiles, folder: Path, size: int, choice: Choice) -> Path:
    """`write_subset`, with a `Choice`."""
    with staged(folder) as stage, progress.bar("Copying"):
        written = files.format.write_subset(files.path, choice, size, stage, **files.options)
        copy_other_files(files, stage)
    return folder / written.relative_to(stage)
