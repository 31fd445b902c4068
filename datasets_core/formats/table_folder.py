"""Which files of a folder hold which of its tables, as far as their names and columns tell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .format import Format
from .parts import PartsFormat
from .split_files import COMPRESSION_SUFFIXES
from .splits import ONLY_SPLIT, SPLIT_NAMES, in_order, split_named_in

#: The files of each split of one table.
TableFiles = dict[str, tuple[Path, ...]]

TABLE_FORMATS = ("csv", "jsonl", "parquet")
# With more files than this to tell apart, they are samples or parts, and no tables.
_MOST_TABLES = 200
_SPLIT_OR_NUMBER = re.compile(rf"(?i)(^|[\W_]+)({'|'.join(SPLIT_NAMES)}|(part[\W_]?)?\d+(-of-\d+)?)(?=$|[\W_])")


def tables_in(folder: Path, format: Format[Any]) -> dict[str, TableFiles]:
    """Each table by its name. Empty for a format that has no tables.

    A table is a file, a folder of parts, or files whose names differ only by a split or a number. It is named by the
    rest: `orders` for `train/orders.csv` and for `orders_2024.csv`, and `train` for `train.csv` with `test.csv`.
    """
    if not (folder.is_dir() and isinstance(format, PartsFormat) and format.name in TABLE_FORMATS):
        return {}
    # A competition's sample answer is no table.
    files = [file for file in _files(folder, format) if "submission" not in file.name.lower()]
    data = [file for file in files if format.is_data(file)] or [file for file in files if format.claims(file)]
    named: dict[str, list[Path]] = defaultdict(list)
    for file in data:
        named[_table_of(file.relative_to(folder))].append(file)
    if len(named) > _MOST_TABLES:
        return {}
    tables = {name: _by_split(folder, each) for name, each in sorted(named.items())}
    return {name or next(iter(splits)): splits for name, splits in tables.items()}


def differ_in_columns(tables: Mapping[str, TableFiles], format: Format[Any]) -> bool:
    """Files that all have the same columns are parts of one table, whatever they are called."""
    firsts = [next(iter(splits.values()))[0] for splits in tables.values()]
    return len(firsts) > 1 and isinstance(format, PartsFormat) and len(set(map(format.columns_in, firsts))) > 1


def _files(folder: Path, format: PartsFormat[Any], depth: int = 2) -> Iterator[Path]:
    """Those in the folder, and in the folders of a split or a table."""
    for entry in format.entries(folder):
        if not entry.is_dir():
            yield entry
        elif depth:
            yield from _files(entry, format, depth - 1)


def _table_of(file: Path) -> str:
    plain = file.with_suffix("") if file.suffix.lower() in COMPRESSION_SUFFIXES else file
    # A partition such as `year=2024` is a value of a column.
    folders = [name for part in file.parts[:-1] if "=" not in part and (name := _without_split_or_number(part))]
    stem = _without_split_or_number(plain.stem.removesuffix(".snappy"))
    # The parts in a table's folder may have any names, but they are numbered.
    is_a_part = folders and (not stem or re.search(r"\d", plain.stem))
    return folders[-1] if is_a_part else "/".join([*folders, stem])


def _without_split_or_number(name: str) -> str:
    return _SPLIT_OR_NUMBER.sub("", name).strip("_-. ")


def _by_split(folder: Path, files: list[Path]) -> TableFiles:
    splits: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        splits[split_named_in(file.relative_to(folder).as_posix()) or ONLY_SPLIT].append(file)
    return {split: tuple(splits[split]) for split in in_order(splits)}
