"""Tables that are called .txt or .dat: `label<TAB>text`, or MovieLens' `user::film::rating::time`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..sniffing import SniffedFiles, outweigh_the_rest
from .dialect import DOUBLE_COLON, cuts_evenly
from .table import column_names


class TextTables(SniffedFiles):
    """Commas do not count, since any sentence may have one."""

    suffixes = (".txt", ".dat")

    def __init__(self, left_out: frozenset[Path]) -> None:
        self.left_out = left_out

    def fits(self, lines: Sequence[str]) -> bool:
        filled = [line for line in lines if line.strip()]
        # A tab at the start of every line is an indentation.
        return len(filled) > 1 and any(
            cuts_evenly(sep, filled) and any(sep in line.strip() for line in filled) for sep in ("\t", DOUBLE_COLON)
        )

    def claims(self, path: Path) -> bool:
        return super().claims(path) and (not path.is_dir() or outweigh_the_rest(self, path))

    def column_names(self, file: Path) -> list[str] | None:
        return column_names(file)
