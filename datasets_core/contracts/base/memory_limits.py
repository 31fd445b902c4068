"""The memory that a contract may ask for. A few digits in a file can claim any shape or length."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...errors import ContractError
from ...host import settings

#: Classes that a file gives by their count: in one column, and in all of them.
MOST_NUMBERED_CLASSES, MOST_CLASSES_IN_ALL = 1 << 20, 1 << 24
MOST_ROW_BYTES, MOST_AXES = 1 << 30, 64
#: While it is made, a value is a few float64.
BYTES_PER_VALUE = 32
# Smaller draws are not worth a look at the environment.
_ALWAYS_AFFORDABLE = 1 << 24


def refuse_a_huge_row(shape: Sequence[object], itemsize: int) -> None:
    """A `ValueError` for a column that no recording could have had."""
    if len(shape) > MOST_AXES:
        raise ValueError(f"a column has at most {MOST_AXES} axes")
    if math.prod(max(axis, 1) for axis in shape if isinstance(axis, int)) * max(itemsize, 1) > MOST_ROW_BYTES:
        raise ValueError(f"one row of this shape and type takes more than {MOST_ROW_BYTES:,} bytes, the limit")


def check_memory(name: str, rows: int, bytes_per_row: float) -> None:
    """Call this before making rows of a twin's column."""
    if not rows * bytes_per_row <= _ALWAYS_AFFORDABLE and not rows * bytes_per_row <= settings.max_bytes():
        raise ContractError(
            f"The twin's column {name!r} needs about {bytes_per_row:,.0f} bytes of memory for a row, and {rows:,} at "
            f"once are more than {settings.max_bytes():,}, the limit. Check its shape and lengths in the contract, "
            "read fewer rows at once, or raise DATASETS_CORE_MAX_BYTES."
        )
