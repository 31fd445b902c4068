"""Naming a place in a contract file, as in `columns['age'].allowed`, so that an error can say where it lies."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(rf"({_STRING})(\s*:)?|[\[\]{{}}]")
_FIRST_KEY = re.compile(rf'[^"]*{_STRING}(\s*:\s*({_STRING})?)?')
_MSGSPEC_PLACE = re.compile(r"(.*?)(?: - at (?:`key` in )?`\$(.*)`)?", re.DOTALL)
_LONGEST_PROBLEM = 400


class BadValueError(ValueError):
    """A value of a contract file is unsound. `Contract.load` makes a `ContractFileError` of this."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key.lstrip("."), problem.rstrip(".")

    def __str__(self) -> str:
        problem = self.problem if len(self.problem) <= _LONGEST_PROBLEM else f"{self.problem[:_LONGEST_PROBLEM]}…"
        return f"at {self.key}: {problem}" if self.key else problem


@contextmanager
def at(key: str) -> Iterator[None]:
    """Any error in the block becomes a `BadValueError` at `key`, or deeper if the error says where."""
    try:
        yield
    except BadValueError as error:
        raise BadValueError(f"{key}.{error.key}".rstrip("."), error.problem) from error.__cause__
    except Exception as error:
        found = _MSGSPEC_PLACE.fullmatch(f"{error} is missing" if isinstance(error, KeyError) else str(error))
        assert found is not None
        raise BadValueError(key + (found[2] or ""), found[1] or type(error).__name__) from error


def key_where(value: Any, is_it: Callable[[Any], bool], key: str = "") -> str | None:
    """The key of the first value within `value` that `is_it`."""
    if is_it(value):
        return key.lstrip(".")
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list | tuple) else ()
    for place, each in inside:
        name = each.get("name", place) if isinstance(each, dict) else place
        found = key_where(each, is_it, f"{key}.{place}" if isinstance(place, str) else f"{key}[{name!r}]")
        if found is not None:
            return found
    return None


def key_before(text: str, position: int) -> str:
    """The key that was being read at a position of a text that need not be sound JSON.

    >>> text = '{"rows": 5, "columns": [{"name": "age", "allowed": [0, 1o0]}]}'
    >>> key_before(text, text.index("o0"))
    "columns['age'].allowed"
    """
    steps: list[str] = []
    for token in _TOKEN.finditer(text, 0, position):
        if token[0] in "[{":
            steps.append("")
        elif token[0] in "]}":
            del steps[-1:]
        elif token[2]:
            steps[-1:] = [f".{token[1][1:-1]}"]
        elif len(steps) > 1 and steps[-1] == ".name":
            steps[-2:] = [f"[{token[1][1:-1]!r}]", ""]
    return "".join(steps).lstrip(".")[:_LONGEST_PROBLEM]


def key_after(text: str, position: int) -> str:
    """The first key that is met from a position on."""
    found = _FIRST_KEY.match(text, position)
    return key_before(text, found.end() if found else position)
