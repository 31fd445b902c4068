"""`Finding`: one way in which data differs from its contract. Also the words that checks of both versions use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...display.text import printable
from ...schema.spec import Column

#: A finding names this many of its rows.
ROWS_NAMED = 3
_VALUES_SHOWN = 12


@dataclass(frozen=True)
class Finding:
    """One cause, in words."""

    #: The sentence, less the rows that it names.
    statement: str
    #: The column at fault. None for the rows as a whole, and for all findings of a version 1 contract.
    column: str | None = None
    #: The part of the column that shows it, such as `tokens[length]`, and the title of the summary that does.
    part: str | None = None
    summary: str | None = None
    #: The numbers of the first offending rows, counted from 0, and how many there are in all.
    rows: tuple[int, ...] = ()
    count: int = 0

    @property
    def sentence(self) -> str:
        return self.naming(lambda row: f"row {row}")

    def naming(self, name_of: Callable[[int], str]) -> str:
        """The sentence, with each row called what `name_of` calls its number: by its file, say."""
        # A row that packs many samples may offend many times.
        names = ", ".join(map(name_of, dict.fromkeys(self.rows)))
        if not self.rows:
            return printable(self.statement)
        more = f" and {self.count - len(self.rows):,} more" if self.count > len(self.rows) else ""
        return printable(f"{self.statement} See {names}{more}.")


def same_shape(want: Column, have: Column) -> bool:
    return len(want.shape) == len(have.shape) and all(
        wanted == got or not isinstance(wanted, int) for wanted, got in zip(want.shape, have.shape, strict=True)
    )


def some(values: Sequence[object], shown: int = _VALUES_SHOWN) -> str:
    more = f" and {len(values) - shown:,} more" if len(values) > shown else ""
    return ", ".join(map(repr, values[:shown])) + more
