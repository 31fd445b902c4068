"""Text and tokens without meaning: a substitution cipher with a key of its own for each row.

All columns of a row share the key. So lengths, padding, copies and the offsets of spans hold as they did.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from datasets_core.schema import blocks
from datasets_core.schema.blocks import Array, Block
from datasets_core.schema.missing import MISSING_TEXT

#: Texts that are so few and so short are names, such as the roles of a chat. Longer ones are shared passages.
_MOST_NAMES, _LONGEST_NAME = 20, 32


def substitute_tokens(block: Block, names: Sequence[str], special: Sequence[int], random: np.random.Generator) -> None:
    """In place. The `special` ids stay, and so do negative ones, which a loss ignores."""
    rows = list(blocks.elements(block, names)) if names else []
    ids = _distinct(rows)
    _substitute(rows, [ids[(ids >= 0) & ~np.isin(ids, special)]], random)


def substitute_letters(block: Block, names: Sequence[str], random: np.random.Generator) -> None:
    """In place. A letter becomes one of the same case that the texts have. Of bytes, only ASCII's change."""
    for kind, code_type, end in (("U", np.uint32, 0x110000), ("S", np.uint8, 0x80)):
        free = [name for name in names if blocks.dtype_of(block[name]).kind == kind and not _holds_names(block[name])]
        # Views, through which the texts are changed.
        rows = [
            [each.reshape(-1).view(code_type) for each in row if each.tolist() != MISSING_TEXT]
            for row in (blocks.elements(block, free) if free else ())
        ]
        letters = [chr(code) for code in _distinct(rows).tolist() if code < end and chr(code).isalpha()]
        alphabets: dict[tuple[bool, bool], list[int]] = {}
        for letter in letters:
            alphabets.setdefault((letter.islower(), letter.isupper()), []).append(ord(letter))
        _substitute(rows, [np.array(each) for each in alphabets.values()], random)


def _holds_names(column: Array) -> bool:
    counts = Counter(text for row in blocks.unpack(column) for text in row.reshape(-1).tolist())
    are_few = len(counts) <= _MOST_NAMES and counts.total() > 2 * len(counts)
    return are_few and all(len(text) <= _LONGEST_NAME for text in counts)


def _distinct(rows: Sequence[Sequence[Array]]) -> Array:
    of_each = [np.unique(each) for row in rows for each in row]
    distinct: Array = np.unique(np.concatenate([np.empty(0, np.int64), *of_each]))
    return distinct


def _substitute(rows: Sequence[Sequence[Array]], alphabets: Sequence[Array], random: np.random.Generator) -> None:
    for row in rows:
        symbols = _distinct([row])
        replacements = symbols.copy()
        for alphabet in alphabets:
            is_member = np.isin(symbols, alphabet)
            replacements[is_member] = random.choice(alphabet, is_member.sum(), replace=False)
        for each in row:
            each[...] = replacements[np.searchsorted(symbols, each)]
