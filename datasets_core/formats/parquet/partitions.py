"""Folders such as `year=2024`, which hold a column's values in their names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, unquote

import msgspec
import numpy as np

from ...host.lazy_arrow import pa
from ..layout import check_name

USUAL_FILE = "part-0.parquet"

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Hive and Spark escape only these, and pyarrow all but letters and digits of ASCII.
_ESCAPED_BY_HIVE = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")


class FolderNames(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the partitions of a split are named, without any of their values."""

    #: For each column whose numbers have leading zeros, as in `month=01`, how many digits they have.
    digits: dict[str, Annotated[int, msgspec.Meta(ge=1, le=20)]] = {}
    #: Whether a space or an accent stands as it is, and not as `%20`.
    plain_text: bool = False
    #: The name of the file in each folder.
    file: str = USUAL_FILE
    #: The columns that the files hold as well.
    also_in_files: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_name(self.file)

    @classmethod
    def of(cls, files: Sequence[Path], root: Path, stored_columns: Collection[str]) -> FolderNames:
        pairs = sorted({pair for file in files for pair in _pairs(file, root)})
        padded = Counter((unquote(key), len(value)) for key, value in pairs if re.fullmatch(r"0\d{1,19}", value))
        names = {file.name for file in files}
        return cls(
            digits=dict(reversed([key_and_digits for key_and_digits, _ in padded.most_common()])),
            plain_text=any(value != quote(unquote(value), safe="") for _, value in pairs),
            # A name that only one partition has may be that of a person or a day.
            file=files[0].name if len(names) == 1 < len(files) else USUAL_FILE,
            also_in_files=tuple(name for name in partition_values(files[0], root) if name in stored_columns),
        )

    def divide(self, table: Any, columns: Sequence[str], folder: Path) -> Iterator[tuple[Path, Any]]:
        """Each partition's file below `folder`, and the rows of an Arrow table that it holds."""
        rows: dict[tuple[str | None, ...], list[int]] = {}
        for number, values in enumerate(
            zip(*(table[name].cast("string").to_pylist() for name in columns), strict=True)
        ):
            rows.setdefault(values, []).append(number)
        stored = table.drop_columns([name for name in columns if name not in self.also_in_files])
        for values, numbers in rows.items():
            yield folder.joinpath(*map(self._folder, columns, values), self.file), rows_of(stored, numbers)

    def _folder(self, column: str, value: str | None) -> str:
        if value is not None and value.isdecimal():
            value = value.zfill(self.digits.get(column, 0))
        return f"{self._escaped(column)}={_NO_VALUE if value is None else self._escaped(value)}"

    def _escaped(self, text: str) -> str:
        if self.plain_text:
            return _ESCAPED_BY_HIVE.sub(lambda match: quote(match[0], safe=""), text)
        return quote(text, safe="")


def partition_values(file: Path, root: Path) -> dict[str, str | None]:
    """What the folders between `root` and a file say of its rows."""
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, value in _pairs(file, root)}


def rows_of(table: Any, numbers: Sequence[int]) -> Any:
    """Those rows of an Arrow table, in ascending order and with its schema."""
    chosen = np.zeros(len(table), bool)
    chosen[list(numbers)] = True
    try:
        # Unlike `take`, this leaves the dictionaries of the table's chunks apart, whose words may be too many for one.
        return table.filter(pa.array(chosen))
    except pa.ArrowNotImplementedError:
        return pa.concat_tables([table.slice(number, 1) for number in numbers])


def _pairs(file: Path, root: Path) -> list[tuple[str, str]]:
    folders = [name.partition("=") for name in file.relative_to(root).parts[:-1]]
    return [(key, value) for key, sign, value in folders if sign]
