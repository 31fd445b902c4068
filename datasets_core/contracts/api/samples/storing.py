"""Writing or renewing a stored sample. The same data gives the same bytes, and a reader sees all of them or none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....engine.corners import Corner
from ....engine.covering.content import column_hashes, combined
from ....engine.covering.numbered import reading
from ....errors import ArgumentError, DatasetError, OverwriteError
from ....formats.listing import listed
from ....formats.one_reading import one_reading
from ....formats.opening import DataFiles
from ....formats.relocation import relocate
from ....formats.subsets import Choice
from ....host import atomic, partial_files
from ....host.paths import PathLike
from ....pipeline.dataset import node_of
from ....pipeline.pipeline import Pipeline
from ....schema import arguments
from ...base.guidance import as_recorded
from ..contract import Contract, files_of, profile_of, tables_of
from ..data_paths import is_path
from ..tables.reading import open_splits
from ..tables.real import sources_of
from . import flat_rows, manifest
from .manifest import FILES, GIT_FILES, MANIFEST, MOST_BYTES, ROWS, Manifest, NewerSampleError, StoredFile
from .opening import TABLES, StoredSample, open_sample
from .subsets import choice_of, chosen_data, recorded_files, write_chosen_files
from .writing import other_files, refuse_nested

#: A sample is refused before it is drawn if an estimate, from so many files, is so many times the limit.
_WEIGHED, _ESTIMATE_MARGIN = 16, 3


class Stored(NamedTuple):
    """What came of storing a sample."""

    #: By split or, of related tables, by "table" or "table/split".
    rows: dict[str, int]
    bytes: int
    #: False if the folder held these very bytes already, and was left alone.
    changed: bool
    #: The rows that the earlier sample did not have. Without one, all.
    new_rows: int
    #: The corners that it holds, and those that did not fit. One that several splits have is listed for each.
    covered: list[Corner]
    left_out: list[Corner]
    #: The files beside the rows, which were copied whole.
    other_files: list[str]


def store_sample(contract: Contract, data: Any, folder: PathLike, size: int, seed: int) -> Stored:
    """Store a covering sample of about `size` rows of each split, in place of any earlier one.

    Args:
        contract: That of the data.
        data: A path, or data in memory that can be read more than once.
        folder: Is new, empty or a sample. Anything else raises `OverwriteError`.
        size: The rows of each split, or of the largest of related tables.
        seed: Picks the fair draw.
    """
    folder, size = Path(folder).expanduser().resolve(), arguments.integer("size", size, 1)
    choice = choice_of(contract, size, seed)
    path = Path(data).expanduser().absolute() if is_path(data) else None
    if path:
        refuse_nested(path, folder)
        if path.resolve().is_relative_to(folder):
            raise ArgumentError(f"{path} lies in the sample that would be replaced. Name the real data.")
    old = _earlier_sample(folder)
    with atomic.naming_a_full_disk(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        partial_files.clear_abandoned(folder.parent)
        with partial_files.created_folder(folder.parent) as scratch:
            (stage := scratch / "new").mkdir()
            if path:
                facts, others = _write_files(contract, path, stage, size, choice)
            else:
                facts, others = _write_rows(contract, data, stage, size, choice), []
            new, total = _finish(stage, facts | {"size": size, "seed": seed, "contract_digest": contract.digest})
            changed = old is None or old.digest != new.digest or not all((folder / each).exists() for each in GIT_FILES)
            new_rows = _new_rows(contract, old, new) if changed else 0
            if changed:
                _swap(stage, folder, scratch / "old")
    return Stored(new.rows, total, changed, new_rows, choice.coverage.held, choice.coverage.left_out, others)


def _earlier_sample(folder: Path) -> StoredSample | None:
    """None also for one that is damaged, which may be replaced."""
    names = {each.name for each in folder.iterdir()} - manifest.LITTER if folder.is_dir() else set()
    if folder.exists() and (names or not folder.is_dir()):
        is_ours = (folder / MANIFEST).is_file() and manifest.MARK.encode() in (folder / MANIFEST).read_bytes()
        if not is_ours:
            raise OverwriteError(f"{folder} exists and is no sample, so it is left alone. Move it, or remove it.")
        strangers = sorted(names - {MANIFEST, FILES, ROWS, *GIT_FILES})
        with suppress(DatasetError):
            strangers = strangers or manifest.unlisted(manifest.listing(folder)[0], manifest.read_manifest(folder))
        if strangers:
            raise OverwriteError(
                f"{folder} is left alone, since {listed(strangers)} in it would be lost. Move that, or remove it."
            )
    try:
        return open_sample(folder)
    except NewerSampleError as error:
        raise OverwriteError(f"{error} To replace the sample by one of this release, remove its folder.") from error
    except DatasetError:
        return None


@one_reading()
def _write_files(
    contract: Contract, path: Path, stage: Path, size: int, choice: Choice
) -> tuple[dict[str, Any], list[str]]:
    """The manifest's fields for files, and the other files that came along."""
    real = recorded_files(contract, path)
    _refuse_by_estimate(contract, real, size)
    written = write_chosen_files(contract, path, stage / FILES, size, choice)
    related = tables_of(contract)
    facts = {
        "form": FILES,
        "rows": {name: len(rows) for name, rows in _rows_in(contract, written).items()},
        "path": written.relative_to(stage).as_posix(),
        "has_absolute_paths": relocate(stage, stage / FILES, manifest.ANY_PLACE),
    }
    return facts, other_files(sources_of(related, path).values() if related else [real], stage / FILES)


def _write_rows(contract: Contract, data: Any, stage: Path, size: int, choice: Choice) -> dict[str, Any]:
    """The manifest's fields for data in memory."""
    some = chosen_data(contract, data, size, choice, reshuffles=False)
    are_tables = tables_of(contract) is not None
    tables = {
        name: flat_rows.FlatRows.of(each, size) for name, each in (some if are_tables else {"train": some}).items()
    }
    (stage / ROWS).write_bytes(flat_rows.encode(tables))
    rows = {name: len(each.pipeline()) for name, each in tables.items()}
    return {"form": TABLES if are_tables else tables["train"].tag, "rows": rows}


def _finish(stage: Path, facts: dict[str, Any]) -> tuple[StoredSample, int]:
    """Write the manifest. Also returns the bytes of the files."""
    names, empty = manifest.listing(stage)
    sizes = {name: (stage / name).stat().st_size for name in names}
    if (total := sum(sizes.values())) > MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        advice = (
            f" Its largest file is {largest.removeprefix(FILES + '/')}. If no code reads that, pass keep=['!NAME']."
        )
        raise manifest.too_large(total, facts["size"], advice if largest != ROWS else "")
    files = {name: StoredFile.of(stage / name) for name in names}
    try:
        written = Manifest(format="datasets-core sample", version=1, empty_folders=empty, files=files, **facts)
        (stage / MANIFEST).write_bytes(written.text())
    except (ArgumentError, UnicodeEncodeError) as error:
        raise ArgumentError(f"A file's name cannot be stored for other systems: {error} Rename it.") from error
    for name, text in GIT_FILES.items():
        (stage / name).write_bytes(text.encode())
    return StoredSample(stage, written), total


def _swap(stage: Path, folder: Path, aside: Path) -> None:
    if folder.exists():
        folder.rename(aside)
    try:
        stage.rename(folder)
    except BaseException:
        if aside.exists():
            aside.rename(folder)
        raise


def _rows_in(contract: Contract, path: Path) -> dict[str, Pipeline]:
    """Of a sample of files, by the keys of `Stored.rows`."""
    if related := tables_of(contract):
        tables = {name: open_splits(source) for name, source in sources_of(related, path).items()}
        return {
            name if len(splits) == 1 else f"{name}/{split}": rows
            for name, splits in tables.items()
            for split, rows in splits.items()
        }
    data, files = recorded_files(contract, path), files_of(contract)
    rows = {}
    for split in data.splits:
        with as_recorded(profile_of(contract), files and files.layout, split):
            rows[split] = data.open(split)
    return rows


def _new_rows(contract: Contract, old: StoredSample | None, new: StoredSample) -> int:
    def hashes(sample: StoredSample) -> Counter[int]:
        if sample.is_files:
            return _row_hashes(_rows_in(contract, sample.path).values())
        return _row_hashes(each.pipeline() for each in flat_rows.decode((sample.folder / ROWS).read_bytes()).values())

    # The earlier sample may be of a layout that the contract no longer has.
    with suppress(DatasetError):
        if old:
            return (hashes(new) - hashes(old)).total()
    return sum(new.rows.values())


def _row_hashes(pipelines: Iterable[Pipeline]) -> Counter[int]:
    found: Counter[int] = Counter()
    for rows in pipelines:
        for block, _ in reading(node_of(rows))(np.arange(len(rows))):
            found.update(combined(map(column_hashes, block.values())).tolist())
    return found


def _refuse_by_estimate(contract: Contract, real: DataFiles, size: int) -> None:
    """So that gigabytes are not copied first."""
    files, estimate = files_of(contract), 0.0
    if files is None or tables_of(contract) or "nrows" in real.options:
        return
    for name, split in files.splits.items():
        own = real.files(name)
        weighed = [file.stat().st_size for file in own[:: len(own) // _WEIGHED + 1]]
        estimate += float(np.median(weighed)) * len(own) * min(size / split.rows, 1)
    if estimate > _ESTIMATE_MARGIN * MOST_BYTES:
        raise manifest.too_large(estimate, size)
