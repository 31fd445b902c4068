"""Iterables that can be passed over more than once, or that say so when they cannot."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar, cast

from ..errors import ArgumentTypeError, StateError

T = TypeVar("T")


class Passes(Generic[T]):
    """An iterable, or a function that gives a new one for each pass."""

    def __init__(self, source: Iterable[T] | Callable[[], Iterable[T]], whole: type | None = None) -> None:
        """A source of the type `whole` is one item, though it could be iterated."""
        iterable = isinstance(source, Iterable) or hasattr(source, "__getitem__")
        if isinstance(source, str | bytes) or not (iterable or callable(source)):
            raise ArgumentTypeError(f"Expected an iterable, or a function that returns one, but got {source!r}.")
        self._source, self._call, self._whole = source, not iterable, whole
        self._begun: Iterable[T] | None = None

    def __iter__(self) -> Iterator[T]:
        source: Iterable[T] = self._source() if self._call else self._source  # type: ignore[assignment, operator]
        if self._whole and isinstance(source, self._whole):
            return iter([cast(T, source)])
        if isinstance(source, Iterator):
            if source is self._begun:
                raise StateError(
                    f"This pipe reads a {type(source).__name__}, which can be iterated only once. "
                    "Pass a list, or a function that opens it anew, as in FramePipe(lambda: read_csv(...))."
                )
            self._begun = source
        return iter(source)
