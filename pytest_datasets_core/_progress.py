"""The library's progress bars, on the terminal that pytest's capture hides."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import pytest

from datasets_core.host import progress

_STANDARD_ERROR = 2


@contextmanager
def shown_despite_capture(config: pytest.Config) -> Iterator[None]:
    """The workers of pytest-xdist show none, since they would draw over each other."""
    capture: Any = config.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else nullcontext():
        is_shown = os.isatty(_STANDARD_ERROR) and not hasattr(config, "workerinput")
        terminal = os.fdopen(os.dup(_STANDARD_ERROR), "w") if is_shown else None
    with terminal or nullcontext():
        progress.show_on(terminal)
        try:
            yield
        finally:
            progress.show_on(None)
