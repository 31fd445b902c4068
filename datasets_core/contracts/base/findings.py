"""`Finding`: one way in which data, or a later contract, differs from a contract."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...display.text import printable
from .messages import render
from .messages import some as some

#: A finding names this many of its rows.
ROWS_NAMED = 3


@dataclass(frozen=True)
class Finding:
    """One cause of a difference, as data.

    >>> Finding("shape", "image", {"found": (32, 32), "recorded": (28, 28)}, split="test").sentence
    "The test split: Column 'image' has the shape (32, 32), but the contract has (28, 28)."
    """

    #: A key of `messages.TEMPLATES`.
    code: str
    #: The column at fault. None for the rows as a whole.
    column: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    #: The part of the column that shows it, such as `tokens[length]`, and the title of the summary that does.
    part: str | None = None
    summary: str | None = None
    #: Of a relation: all its columns, the likeliest cause first.
    related: tuple[str, ...] = ()
    #: The numbers of the first offending rows, counted from 0, and how many there are in all.
    rows: tuple[int, ...] = ()
    count: int = 0
    #: The file of each of `rows`, where every row is a file.
    row_files: tuple[str, ...] = ()
    #: Findings with the same cause, which are told after this one.
    remarks: tuple[Finding, ...] = ()
    #: Where it was found, if not in all of the data. A window is the first and the last row of a part of a series.
    table: str | None = None
    file: str | None = None
    split: str | None = None
    window: tuple[int, int] | None = None
    #: What to call the contract that it differs from.
    contract: str = "the contract"

    def with_remark(self, code: str, **values: object) -> Finding:
        return replace(self, remarks=(*self.remarks, Finding(code, values=values)))

    @property
    def statement(self) -> str:
        """The sentence, less the rows that it names."""
        texts = [self._text(f"Column {self.part or self.column!r}", self.contract)]
        texts += [each._text(f"Column {each.part!r}" if each.part else "It", self.contract) for each in self.remarks]
        places = (
            self.file or (self.table and f"Table {self.table!r}"),
            self.split and f"The {self.split} split",
            self.window and f"In rows {self.window[0]:,} to {self.window[1]:,}",
        )
        return ": ".join([*filter(None, places), " ".join(texts)])

    @property
    def sentence(self) -> str:
        if not self.rows:
            return printable(self.statement)
        # A row that packs many samples may offend many times.
        names = ", ".join(dict.fromkeys(self.row_files or (f"row {row}" for row in self.rows)))
        more = f" and {self.count - len(self.rows):,} more" if self.count > len(self.rows) else ""
        return printable(f"{self.statement} See {names}{more}.")

    def _text(self, subject: str, contract: str) -> str:
        return render(
            self.code, subject=subject, contract=contract, column=self.column, summary=self.summary, **self.values
        )
