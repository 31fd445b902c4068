"""Telling a header from a first row of values.

Column names go into the contract word for word, so a line is a header only if it stands out from the rows. Each of its
cells is compared with the column below it, and speaks for a name, for a value, or for neither.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

from ..time_spelling import looks_like_time
from .missing import is_any_marker
from .numbers import is_number

#: "unlike" is a weak sign of a name, since any row may be unlike the others in one field. "whole" is a whole number
#: or a date, which may be a value or name a column, as a year does.
_Sign = Literal["name", "unlike", "value", "whole", None]

# Words of which column names are made, and which values seldom are.
_NAME_WORDS = frozenset(
    re.findall(
        r"\w+",
        """id key index code name firstname lastname surname username title text label class category type kind group
        tag value target source src tgt input output prompt response completion instruction question answer query
        context sentence premise hypothesis summary description comment review content body subject message document
        word token lemma term translation language lang sentiment topic intent chosen rejected caption transcript
        file filename filepath path url link image img audio video mask split user author speaker customer product
        item email mail phone address street city town country state region zip postcode gender sex status company
        department role job date time year note col column field feature sample first last full""",
    )
)
_CHINESE_NAME_WORDS = re.compile("姓名|名称|编号|标签|类别|类型|文本|内容|标题|问题|答案|地址|性别|描述|路径")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Below or above what can be measured, as in "<5".
_CENSORED = re.compile(r"[<>~≤≥]=? ?[\d.,]+|[\d.,]+[+*?]")
_NO_NUMBER = ("unknown", "missing", "none", "nil")
# No name has an address or ends as a statement does.
_NO_NAME = re.compile(r"\w@\w|://|\w/.*\.\w+$|\w \w+[.!]$")
# A trait is typical of a column if this share of its values has it.
_TYPICAL = 0.9
# Below so many values, all of a column may be of one length, or repeat, by chance.
_FEWEST_VALUES = 5
# The share of values that occur only once estimates the chance that the next one is new (Good and Turing).
_CLOSED_BELOW = 0.05
_MOST_WORDS_IN_NAME = 3
_LONGEST_CHINESE_NAME = 7
# Two numbers in a row, such as 3 and 4, are names only if they are years.
_YEARS = range(1800, 2200)

# Values may all have one of these, where a name does not.
_TRAITS: tuple[Callable[[str], object], ...] = (
    re.compile(r"\s").search,
    re.compile(r"\d").search,
    re.compile(r"[^\w\s]").search,
    lambda text: not text.isascii(),
    lambda text: "_" not in text,
    lambda text: text != text.lower(),
    lambda text: text != text.upper(),
    lambda text: not text[0].isupper(),
)


def is_header(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> bool | None:
    """Whether `cells` name the columns of `rows`. None if they could as well be values."""
    cells = [cell.strip() for cell in cells]
    if _counts_from_zero(cells):
        return True
    rows = _without_repeated_header(cells, rows)
    if not rows:
        return not any(map(is_value, cells))
    if all(len(row) == len(cells) + 1 for row in rows):
        # R writes no name above the rows' names, and some programs end each row with a separator.
        alignments = _signs(cells, rows), _signs(["", *cells], rows)
        return None if any(signs["value"] > signs["name"] + signs["unlike"] for signs in alignments) else True
    signs = _signs(cells, rows)
    names, values = signs["name"], signs["value"]
    if names > values + (0 if _are_steps(cells) else signs["whole"]):
        return True
    if not names and not values and signs["unlike"] > max(sum(map(bool, cells)) / 2, 1):
        return True
    return False if values and values + signs["whole"] > names + signs["unlike"] else None


def typed_columns(rows: Sequence[Sequence[str]]) -> set[int]:
    """The columns that hold mostly numbers or times."""
    return {number for number, values in enumerate(_columns(rows)) if _is_typed(values)}


def is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_time(cell)


def _without_repeated_header(cells: list[str], rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """In files that were joined end to end, the header comes again. That must not make it a row."""
    others = [row for row in rows if list(map(str.strip, row)) != cells]
    if len(others) == len(rows) or not others or any(map(is_value, cells)):
        return rows
    above_numbers = [cells[column] for column in typed_columns(others) if column < len(cells)]
    is_plain = all(len(cell) > 1 and _name_words(cell) for cell in cells) or not all(map(is_any_marker, above_numbers))
    return others if is_plain and 2 * len(others) > len(rows) else rows


def _signs(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> Counter[_Sign]:
    pairs = [(cell, values) for cell, values in zip(cells, _columns(rows), strict=False) if cell]
    signs = Counter(_sign(cell, values, alone=len(cells) == 1) for cell, values in pairs)
    # A usual name above numbers counts twice.
    signs["name"] += sum(_name_words(cell) == "all" and _is_typed(values) for cell, values in pairs)
    if (signs["name"] or signs["unlike"]) and _are_steps(cells):
        signs["whole"] += signs.pop("value", 0)
    return signs


def _sign(cell: str, values: Sequence[str], alone: bool) -> _Sign:
    if cell in values or (is_any_marker(cell) and _is_typed(values)) or _CENSORED.fullmatch(cell):
        return "value"
    if is_value(cell):
        return "whole" if cell.isdecimal() or not is_number(cell) else "value"
    if _is_typed(values):
        return None if cell.lower() in _NO_NUMBER else "name"
    return None if is_any_marker(cell) else _sign_above_text(cell, values, alone)


def _sign_above_text(cell: str, values: Sequence[str], alone: bool) -> _Sign:
    """`alone` says that the table has no other column to go by."""

    def is_typical(trait: Callable[[str], object]) -> bool:
        return bool(values) and sum(map(bool, map(trait, values))) >= _TYPICAL * len(values)

    enough, words = len(values) >= _FEWEST_VALUES, _name_words(cell)
    if words == "all" and not (enough and is_typical(_name_words)):
        return "name"
    if _NO_NAME.search(cell) and is_typical(_NO_NAME.search):
        return "value"
    if re.search(r"\d", cell) and is_typical(lambda value: _pattern(value) == _pattern(cell)):
        return "value"
    lengths = list(map(len, values))
    differences = sum(not trait(cell) and is_typical(trait) for trait in _TRAITS)
    differences += enough and not min(lengths) / 2 <= len(cell) <= 2 * max(lengths)
    # These would seldom be true of a value. With a difference as well, they hardly ever are.
    is_new_in_vocabulary = enough and list(Counter(values).values()).count(1) < _CLOSED_BELOW * len(values)
    is_odd = is_new_in_vocabulary or (bool(words) and not any(map(_name_words, values)))
    if (is_odd and differences) or (alone and (is_new_in_vocabulary or differences > 1)):
        return "name"
    return "unlike" if is_odd or differences else None


def _name_words(cell: str) -> Literal["all", "some"] | None:
    """How many of a cell's words are usual in names: all in "First Name", and some in "Mexico City"."""
    if re.fullmatch(r"[a-z]\d?", cell) or (len(cell) < _LONGEST_CHINESE_NAME and _CHINESE_NAME_WORDS.search(cell)):
        return "all"
    words = [word.lower() for word in _WORD.findall(cell)]
    usual = [word in _NAME_WORDS or word.removesuffix("s") in _NAME_WORDS for word in words]
    if not any(usual) or len(words) > _MOST_WORDS_IN_NAME or not re.fullmatch(r"[\w .-]+", cell):
        return None
    return "all" if all(usual) else "some"


def _pattern(text: str) -> str:
    """With one letter for each run of letters, and one digit for each run of digits."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))


def _columns(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """The values of each column, without the missing ones."""
    columns: list[list[str]] = [[] for _ in range(max(map(len, rows), default=0))]
    for row in rows:
        for values, cell in zip(columns, map(str.strip, row), strict=False):
            if not is_any_marker(cell):
                values.append(cell)
    return columns


def _is_typed(values: Sequence[str]) -> bool:
    count = sum(times for value, times in Counter(values).items() if is_value(value))
    return count > 4 * (len(values) - count)


def _counts_from_zero(cells: Sequence[str]) -> bool:
    """So pandas names the columns of an array, after the unnamed index and before any that were added."""
    numbers = list(filter(is_value, cells))
    return len(numbers) > 2 and numbers == [str(number) for number in range(len(numbers))]


def _are_steps(cells: Sequence[str]) -> bool:
    """Whether the line's values rise as the names of a wide table's columns do: years, days or wavelengths."""
    values = list(filter(is_value, cells))
    if len(values) > 2 and all(map(looks_like_time, values)):
        return len(set(values)) == len(values)
    if not all(re.fullmatch(r"\d+(\.\d+)?", value) for value in values):
        return False
    steps = [float(after) - float(before) for before, after in pairwise(values)]
    return (steps == [1] and float(values[0]) in _YEARS) or (len(steps) > 1 and 0 < max(steps) < 2 * min(steps))
