"""Progress bars for long work. They show only on a terminal and only after a delay, and leave nothing behind."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

DELAY_SECONDS = 1.5
_REDRAW_SECONDS = 0.2


class _SharedTerminal:
    """A terminal on whose current line another program may have written. Bars start on the line below."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.open_bars, self.on_own_line = stream, 0, False

    def write(self, text: str) -> int:
        if text and not self.on_own_line:
            self.on_own_line, text = True, "\n" + text
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_terminal: _SharedTerminal | None = None


def show_on(stream: TextIO | None) -> None:
    """Draw bars on `stream`, for a program that has redirected `sys.stderr`. With None, draw them there again."""
    global _terminal
    _terminal = None if stream is None else _SharedTerminal(stream)


@contextmanager
def bar(description: str, unit: str | None = None, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each further amount done. Without a `unit`, only the time that has passed shows."""
    stream: Any = _terminal or sys.stderr
    if stream is None or not stream.isatty():
        yield lambda amount: None
        return
    from tqdm import tqdm

    # The work only counts. A thread draws, so that the clock also runs during one long call.
    done, finished = 0, threading.Event()

    def advance(amount: int) -> None:
        nonlocal done
        done += amount

    def draw() -> None:
        while not finished.wait(_REDRAW_SECONDS):
            shown.update(done - shown.n)

    shown = tqdm(
        desc=description,
        total=total,
        unit=unit or "",
        unit_scale=unit == "B",
        bar_format=None if unit else "{desc} [{elapsed}]",
        file=stream,
        delay=DELAY_SECONDS,
        miniters=0,
        smoothing=0,
        leave=False,
        dynamic_ncols=True,
    )
    drawer, terminal = threading.Thread(target=draw, name="datasets-core-progress", daemon=True), _terminal
    drawer.start()
    if terminal:
        terminal.open_bars += 1
    try:
        yield advance
    finally:
        finished.set()
        drawer.join()
        shown.close()
        if terminal:
            terminal.open_bars -= 1
            terminal.on_own_line &= terminal.open_bars > 0


def track(items: Iterable[T], description: str, unit: str, total: int | None = None) -> Iterator[T]:
    """The items, with a bar that counts those that have been dealt with."""
    with bar(description, unit, len(items) if total is None and isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)
