"""Splits that have gone or lost over half of their rows, as those of a folder that is only partly copied have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import DatasetError
from ...formats.opening import DataFiles
from ...forms.registry import take_in
from ...schema import blocks
from .contract import Contract, files_of, tables_of
from .data_paths import is_path
from .tables.real import sources_of
from .tables.stored import RelatedTables

#: The rows of each split by its name. Data in memory is one split, whose name is None.
Rows = Mapping[str | None, int]


def shrunken_recording(before: Rows, new: Contract, max_rows: int | None) -> list[str]:
    """A sentence for each split that the new recording lacks, or has under half the rows of."""
    files = None if tables_of(new) else files_of(new)
    now: Rows = {name: split.rows for name, split in files.splits.items()} if files else {None: new.rows}
    if None in before or None in now:
        # Data in memory stands for the first split of files.
        (first, _), *_ = before.items()
        now = {first: next(iter(now.values()))}
    found = [f"The {split} split is gone." for split in before if split not in now]
    # Of a stream that was read only up to `max_rows`, the length is not known.
    return found + list(_shrunken(before, {split: rows for split, rows in now.items() if files or rows != max_rows}))


def shrunken_data(contract: Contract, data: Any) -> list[str]:
    """A sentence for each split of the data or path that has under half the recorded rows. No more than that is read.

    A split that is gone or cannot be read is left for the check to report.
    """
    if related := tables_of(contract):
        return _shrunken_tables(related, data)
    if not is_path(data):
        return list(_shrunken({None: contract.rows}, {None: _rows_up_to(data, _half(contract.rows))}))
    if (files := files_of(contract)) is None:
        return []
    now: dict[str | None, int] = {}
    format = data.format if isinstance(data, DataFiles) else files.format
    for name, split in files.splits.items():
        limit = {"nrows": _half(split.rows)} if "nrows" in files.format.options else {}
        with suppress(DatasetError):
            now[name] = len(format.open(Path(data).expanduser(), name, **{**files.reading_options(), **limit}))
    return list(_shrunken({name: split.rows for name, split in files.splits.items()}, now))


def _shrunken_tables(related: RelatedTables, data: Any) -> list[str]:
    sources, found = sources_of(related, data), list[str]()
    for name in filter(sources.__contains__, related.tables):
        found += (
            f"In {name!r}: {each}" for each in shrunken_data(Contract(related.tables[name].content), sources[name])
        )
    return found


def _shrunken(before: Rows, now: Rows) -> Iterator[str]:
    for split, rows in before.items():
        if now.get(split, rows) < _half(rows):
            yield f"The {f'{split} split' if split else 'data'} has {now[split]:,} rows, but had {rows:,}."


def _half(rows: int) -> int:
    return (rows + 1) // 2


def _rows_up_to(data: Any, enough: int) -> int:
    reader, rows = take_in(data), 0
    if reader.length is not None:
        return reader.length
    for block in reader.blocks():
        if (rows := rows + blocks.row_count(block)) >= enough:
            break
    return rows
