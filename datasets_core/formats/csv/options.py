"""What a user can say about a CSV file. The names and meanings are those of `pandas.read_csv`."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec

from ..parts import Count
from ..text_files import TextOptions
from .numbers import Decimal, Thousands

Separator = Annotated[str, msgspec.Meta(pattern=r"^[^\w\"'\r\n\x00]+$", max_length=4)]
Quote = Literal['"', "'", ""]
Dtype = Literal["str", "float64"]


class Options(TextOptions, frozen=True):
    """None leaves a matter to be found from the file."""

    sep: Separator | None = None
    #: "" where quotes are ordinary characters.
    quotechar: Quote | None = None
    #: Says that a line between rows is a comment if it starts with "# ", or with "#" and is not as wide as the table.
    comment: Literal["#"] | None = None
    skipinitialspace: bool | None = None
    #: Whether there is one. Unlike pandas' argument it is no row number, which `skiprows` gives.
    header: bool | None = None
    skiprows: Count | tuple[Count, ...] | None = None
    skipfooter: Count | None = None
    #: Whether a row with too few fields is filled with missing values, and not refused.
    pad_rows: bool = False
    decimal: Decimal | None = None
    thousands: Thousands | None = None
    na_values: tuple[str, ...] = ()
    keep_default_na: bool = True
    #: As in pandas, a name that the file lacks is passed over: one split may lack a column that another has.
    dtype: dict[str, Dtype] = {}  # noqa: RUF012 (msgspec copies it)

    @property
    def rows_skipped(self) -> int:
        return len(self.skiprows) if isinstance(self.skiprows, tuple) else self.skiprows or 0

    @property
    def decimal_told(self) -> Decimal | None:
        return self.decimal or ("," if self.thousands == "." else "." if self.thousands == "," else None)
