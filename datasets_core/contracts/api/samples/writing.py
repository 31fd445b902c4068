"""`write_sample`: a covering sample of real files, without a recording."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from ....errors import ArgumentError
from ....formats.columns import knows_labels, labels_of
from ....formats.layouts.layout import SAMPLE_RATE
from ....formats.one_reading import one_reading
from ....formats.opening import DataFiles
from ....formats.subsets import Choice
from ....formats.writing import write_chosen
from ....forms.nested.guide import Guide, Hints, guided
from ....forms.nested.indexed import block_pipeline
from ....forms.registry import take_in
from ....host.paths import PathLike
from ....schema import arguments
from ....schema.spec import Spec
from ...base.options import Options
from ...base.sample import Sample
from ..data_paths import data_files
from ..tables.discovery import find_tables
from ..tables.reading import Source
from ..tables.real import LinkedTables, write_linked_tables
from .subsets import choice_by


class WrittenSample(NamedTuple):
    #: What stands for the real path.
    path: Path
    #: How the rows were chosen, with what they cover.
    choice: Choice
    #: The files beside the rows, which were copied whole.
    other_files: list[str]


def write_sample(
    path: PathLike,
    folder: PathLike,
    *,
    size: int = 256,
    seed: int = 0,
    label: str | bool | None = True,
    group: str | bool | None = True,
    ordered: bool = False,
    keep: Sequence[str] | None = None,
    references: Mapping[str, str | None] | None = None,
    **reading: Any,
) -> Path:
    """Copy a few REAL rows of each split into a folder, in their own layout. Returns what stands for `path` there.

    The sample has every class, rare category, pattern of missing values, extreme, image mode and empty annotation
    that fits, and the rest is a fair draw by class. Links, groups and related tables stay whole. It changes little
    when the data does. Nothing in `folder` is ever written over.

    Args:
        path: A file or a folder that `from_path` takes, or a folder of related tables.
        folder: Where to write.
        size: The rows of each split, or about those of the largest of related tables. Whole groups come to more.
        seed: Picks the fair draw.
        label: The column whose classes keep their shares. `True` guesses it.
        group: The column that names the entity which rows belong to. `True` guesses it, and `None` takes single rows.
        ordered: Whether the rows are one series in time, of which the first are kept, or one for each `group`.
        keep: Other files to copy whole, and with "!" those to leave out, as in `["vocab.txt", "!*.log"]`.
        references: Of related tables: corrects the guess of foreign keys, as in `{"orders.user": "users.id"}`.
        reading: `format`, and that format's options such as `sep=";"`.
    """
    options = Options.checked(label, ordered=ordered, group=group, keep=keep, references=references, of_a_path=True)
    return write_covering(data_files(path, reading, options.keep), folder, size, seed, options).path


@one_reading()
def write_covering(data: DataFiles, folder: PathLike, size: int, seed: int, options: Options) -> WrittenSample:
    """`write_sample`, with an account of what it wrote."""
    size, seed = arguments.integer("size", size, 1), arguments.integer("seed", seed)
    folder = Path(folder).expanduser().absolute()
    refuse_nested(data.path, folder)
    if found := find_tables(data, options):
        from ..tables.record import fit_schema

        fitter = fit_schema(found, options)
        choice = Choice(seed, options.label if isinstance(options.label, str) else None)
        linked = LinkedTables(fitter.schema, found.sources, found.tables, fitter.graph, lambda _: nullcontext())
        write_linked_tables(linked, folder, size, choice)
        return WrittenSample(folder, choice, other_files(found.sources.values(), folder))
    choice = _guessed_choice(data, options, size, seed)
    return WrittenSample(write_chosen(data, folder, size, choice), choice, other_files([data], folder))


def other_files(tables: Iterable[Source], folder: Path) -> list[str]:
    """The files of a sample in `folder` that hold the rows of none of the real tables."""
    beside = [
        {file.relative_to(each.path).as_posix() for file in (*each.kept, *each.format.unread_files(each.path))}
        for each in tables
        if isinstance(each, DataFiles) and each.path.is_dir()
    ]
    return sorted(name for name in (set.intersection(*beside) if beside else ()) if (folder / name).is_file())


def refuse_nested(path: Path, folder: Path) -> None:
    if folder.resolve().is_relative_to(path.resolve()):
        raise ArgumentError(f"{folder} lies in {path}, where it would be taken for data. Write the sample elsewhere.")


def _guessed_choice(data: DataFiles, options: Options, size: int, seed: int) -> Choice:
    """The label and the groups as a recording would find them, from the single values alone. No file is decoded."""
    from ..recorder import Recorder

    rows = data.open(data.splits[0])
    for name in (options.label, options.group):
        if isinstance(name, str):
            arguments.one_of("column", name, rows.spec)
    names = [name for name, column in rows.spec.items() if not column.shape and name != SAMPLE_RATE]
    if not names or options.label not in (True, False, *names):
        return Choice(seed, options.label if isinstance(options.label, str) else None, options.ordered)
    # Beside the classes of objects or tokens, a single value such as a licence's number is no label.
    if options.label is True and any(column.shape and column.classes for column in rows.spec.values()):
        options = structs.replace(options, label=False)
    hints = Hints()
    if knows_labels(rows):
        spec = Spec({name: rows.spec[name] for name in names})
        rows = block_pipeline({name: labels_of(rows, name) for name in spec}, spec)
        hints = data.layout().hints() if len(spec) > 1 else hints
    with guided(Guide(options.min_class_rows, hints=hints)):
        reader = take_in(rows.project(names))
        found = Recorder(Sample(reader), options, reader.form, options.min_class_rows, reader)
    return choice_by(found.row_model, found.choice.label, size, seed)
