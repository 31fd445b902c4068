"""Noticing a quote that is plain text, and joins the rows up to the next one into a single field."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import ArgumentError
from .dialect import Dialect, Record
from .first_line import is_value
from .missing import is_any_marker
from .records import Records

# Two lines of one text may look like rows by chance. So many, with numbers in the right fields, do not.
_LINES_BEYOND_CHANCE = 3


class _Evidence(NamedTuple):
    """That the lines of a quoted field are rows. Of two fields, the one with more is the suspect."""

    lines_unlike_prose: int
    lines: int


class QuoteWatch:
    """Sees each record of a table that is `width` fields wide, and whose `typed` columns hold numbers or times."""

    def __init__(self, dialect: Dialect, width: int, typed: Collection[int]) -> None:
        self._dialect, self._width, self._typed = dialect, width, typed
        #: Whether any field holds a line break.
        self.line_breaks = False
        self._quotes_are_needed = False
        self._quoted = self._unquoted = 0
        self._suspect: Record | None = None
        self._evidence = _Evidence(0, 0)

    def see(self, records: Records, stop: int) -> None:
        """Look at the records before `stop`."""
        is_long = (records.last_lines > records.first_lines)[:stop]
        is_quoted = records.start_with(self._dialect.quotechar)[:stop]
        self._quoted += int((is_quoted & ~is_long).sum()) if self._width == 1 else 0
        self._unquoted += int((~is_quoted & ~is_long).sum())
        self._quotes_are_needed = self._quotes_are_needed or bool(records.quote_separators()[:stop][~is_long].any())
        if is_long.any():
            self.line_breaks, like_rows = True, records.have_whole_lines()[:stop]
            self._quotes_are_needed |= bool((is_long & ~like_rows).any())
            for number in np.flatnonzero(is_long & like_rows).tolist():
                self._see_lines(records[number])

    def refuse_swallowed_rows(self, path: Path) -> None:
        """Raise if a quoted field's lines are whole rows, and nothing shows that the file's writer quotes fields."""
        record = self._suspect
        if record is None:
            return
        beyond_chance = self._evidence.lines_unlike_prose >= _LINES_BEYOND_CHANCE
        if beyond_chance or not (self._quotes_are_needed or self._quoted > self._unquoted):
            raise ArgumentError(
                f"A quote that opens in line {record.first_line} of {path} closes in line {record.line}, and each of "
                "those lines looks like a row. Pass quotechar='' if quotes are plain text in this file, or "
                f"quotechar={self._dialect.quotechar!r} if the lines are one field."
            )

    def _see_lines(self, record: Record) -> None:
        lines = [list(map(str.strip, line.split(self._dialect.sep))) for line in re.findall(r"[^\r\n]+", record.text)]
        if not all(map(self._looks_like_a_row, lines)):
            self._quotes_are_needed = True
        elif (evidence := _Evidence(sum(map(self._is_unlike_prose, lines)), len(lines))) > self._evidence:
            self._suspect, self._evidence = record, evidence

    def _looks_like_a_row(self, cells: list[str]) -> bool:
        return len(cells) == self._width and all(is_value(cells[n]) or is_any_marker(cells[n]) for n in self._typed)

    def _is_unlike_prose(self, cells: list[str]) -> bool:
        """An empty last field shows nothing, since lines of verse and of code often end in a comma."""
        return any(cells[n] or n < self._width - 1 for n in self._typed)
