"""`Violation`: one way in which a single row can break what held for every recorded one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array


class Violation(NamedTuple):
    """Contracts store only the code, so the words can change freely."""

    code: str
    #: They complete "Column 'x' ...".
    words: str

    def id_in(self, column: str) -> str:
        """What a contract counts a column's violations under. It has the form of a rule's id.

        >>> NO_VALUE.id_in("age")
        "no_value('age')"
        """
        return f"{self.code}({column!r})"

    def __str__(self) -> str:
        return self.words


#: A check itself looks for these in every row.
NO_VALUE = Violation("no_value", "has no value")
UNLISTED = Violation("unlisted", "holds a value that the contract does not list")
REPEATED_KEY = Violation("repeated_key", "repeats a key")
#: For the kinds of arrays.
NOT_FINITE = Violation("not_finite", "holds NaN or infinity")


def any_of(violations: Mapping[Violation, Array], rows: int) -> Array:
    """The rows that have any of a kind's `violations`, shape (rows,)."""
    found: Array = np.any([np.zeros(rows, bool), *violations.values()], axis=0)
    return found
