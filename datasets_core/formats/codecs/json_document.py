"""One JSON document, read item by item, so that a large one is never held as objects and its items can be copied."""

from __future__ import annotations

import json
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from ...errors import ArgumentError, DamagedFileError
from ..foreign import GET_AGAIN
from ..text_files import TextStyle, read_text, text_style, write_text

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\Z)')
#: Spacing is learnt from so many characters.
_CHARACTERS_SAMPLED = 1 << 16
_CLOSING = {"[": "]", "{": "}"}
_decode = json.JSONDecoder().raw_decode
# To find where a value ends, its floats need not be converted.
_skip = json.JSONDecoder(parse_float=bool).raw_decode


class JsonDialect(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    style: TextStyle = TextStyle()
    #: One level of indentation, or None if a value is on one line.
    indent: Annotated[str, msgspec.Meta(pattern=r"^[ \t]{0,16}\Z")] | None = None
    #: Whether a space follows each comma and colon.
    spaced: bool = True
    #: Whether é is written as \u00e9.
    escaped: bool = True

    @classmethod
    def of(cls, text: str, style: TextStyle) -> JsonDialect:
        """That of a document, or of lines that are each a document."""
        start = text[:_CHARACTERS_SAMPLED]
        outside_strings = _STRING.sub("", start)
        indented = re.match(r"\s*[\[{]\r?\n([ \t]{0,16})", start)
        spaced = ": " in outside_strings or ", " in outside_strings
        return cls(style, indented[1] if indented else None, spaced, text.isascii())

    def encode(self, value: object) -> str:
        separators = (", " if self.spaced and self.indent is None else ",", ": " if self.spaced else ":")
        return json.dumps(value, indent=self.indent, separators=separators, ensure_ascii=self.escaped, default=_plain)

    def write(self, value: object, file: Path) -> None:
        write_text(file, self.encode(value).replace("\n", self.style.newline), self.style)


@dataclass(eq=False)
class Container:
    """Where a list or an object stands in a document's text, and where each of its items does."""

    start: int
    end: int = 0
    #: An item of an object starts at its key.
    starts: array[int] = field(default_factory=lambda: array("q"))
    value_starts: array[int] = field(default_factory=lambda: array("q"))
    ends: array[int] = field(default_factory=lambda: array("q"))
    #: None for a list.
    keys: list[str] | None = None
    #: Those of its items that are lists or objects, by their numbers, as far as they have been entered.
    inner: dict[int, Container] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts)


class JsonDocument:
    """A file that holds one list or object. Anything else raises `DamagedFileError`."""

    def __init__(self, file: Path, encoding: str = "utf-8") -> None:
        self.file, self.text = file, read_text(file, encoding)
        self._encoding = encoding
        with self._naming_the_file():
            #: The lists straight inside an object are entered too, since they may be most of the file.
            self.root = self._scan(self._skip_space(0), enters_lists=True)
            if (end := self._skip_space(self.root.end)) < len(self.text):
                fault = "More follows the first value. For JSON Lines, pass format='jsonl'"
                raise json.JSONDecodeError(fault, self.text, end)

    @cached_property
    def dialect(self) -> JsonDialect:
        return JsonDialect.of(self.text, text_style(self.file, self._encoding))

    def value(self, container: Container, number: int) -> Any:
        text = self.text[container.value_starts[number] : container.ends[number]]
        try:
            # Three times as fast, but it refuses the NaN that Python writes.
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return json.loads(text)

    def values(self, container: Container) -> Iterator[Any]:
        return (self.value(container, number) for number in range(len(container)))

    def enter(self, container: Container, number: int) -> Container:
        """An item that is itself a list or an object."""
        if number not in container.inner:
            container.inner[number] = self._scan(container.value_starts[number], enters_lists=False)
        return container.inner[number]

    def write_part(self, kept: Mapping[Container, Iterable[int]], copy: Path) -> None:
        """Write the document as it stands, but with only these items in each of these containers."""
        cut = self._cut(self.root, kept)
        write_text(copy, self.text[: self.root.start] + cut + self.text[self.root.end :], self.dialect.style)

    def _cut(self, container: Container, kept: Mapping[Container, Iterable[int]]) -> str:
        text, starts, ends = self.text, container.starts, container.ends
        if not len(container):
            return text[container.start : container.end]
        items = [
            text[starts[number] : container.value_starts[number]] + self._cut(container.inner[number], kept)
            if number in container.inner
            else text[starts[number] : ends[number]]
            for number in kept.get(container, range(len(container)))
        ]
        separator = text[ends[0] : starts[1]] if len(container) > 1 else ","
        return text[container.start : starts[0]] + separator.join(items) + text[ends[-1] : container.end]

    def _scan(self, start: int, enters_lists: bool) -> Container:
        text = self.text
        if (closing := _CLOSING.get(text[start : start + 1])) is None:
            raise json.JSONDecodeError("Expecting a list or an object", text, start)
        container = Container(start, keys=[] if closing == "}" else None)
        position = self._skip_space(start + 1)
        while len(container) or not text.startswith(closing, position):
            container.starts.append(position)
            if container.keys is not None:
                key, position = self._key(position)
                container.keys.append(key)
            container.value_starts.append(position)
            if enters_lists and container.keys is not None and text.startswith("[", position):
                inner = container.inner[len(container) - 1] = self._scan(position, enters_lists=False)
                container.ends.append(inner.end)
            else:
                container.ends.append(_skip(text, position)[1])
            position = self._skip_space(container.ends[-1])
            if text.startswith(closing, position):
                break
            position = self._after(",", position)
        container.end = position + 1
        return container

    def _key(self, position: int) -> tuple[str, int]:
        """An object's key, and where its value starts."""
        if not self.text.startswith('"', position):
            raise json.JSONDecodeError("Expecting a key in double quotes", self.text, position)
        key, end = _decode(self.text, position)
        return key, self._after(":", self._skip_space(end))

    def _after(self, mark: str, position: int) -> int:
        if not self.text.startswith(mark, position):
            raise json.JSONDecodeError(f"Expecting {mark!r}", self.text, position)
        return self._skip_space(position + 1)

    def _skip_space(self, position: int) -> int:
        found = _SPACE.match(self.text, position)
        return found.end() if found else position

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except RecursionError as error:
            raise DamagedFileError(f"{self.file} is nested too deeply to be read. {GET_AGAIN}") from error
        except ValueError as error:
            raise DamagedFileError(f"{self.file} is not JSON ({error}). Mend it, if it is not truncated.") from error


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return value.tolist()
    raise ArgumentError(f"A {type(value).__name__} has no spelling in JSON. Use Parquet.")
