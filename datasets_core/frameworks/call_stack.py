"""All that is guessed from the call stack.

The frameworks read a dataset in the same way for purposes that need different answers, and only their own frames tell
which. Those are private, so each guess is known to hold only within `TESTED_VERSIONS`.
"""

from __future__ import annotations

import inspect
import logging
import re
import sys
from collections.abc import Iterator
from functools import cache
from types import FrameType
from typing import Any

#: For each framework, the oldest and the newest minor release on which the guesses were tested.
TESTED_VERSIONS = {"mindspore": ((2, 7), (2, 10)), "torch": ((2, 3), (2, 13))}
_AT_STAKE = {"mindspore": "resuming and sink mode", "torch": "reshuffling in each epoch"}


def torch_loader() -> Any:
    """The iterator of the `DataLoader` on whose behalf this call is made, or None."""
    for frame in _frames_of("torch.utils.data.dataloader"):
        if isinstance(iterator := frame.f_locals.get("self"), frame.f_globals["_BaseDataLoaderIter"]):
            return iterator if hasattr(iterator, "_index_sampler") else None
    return None


def within_torch_subset() -> bool:
    """Whether this call comes through a `Subset`, which may lie anywhere beneath a wrapper."""
    subset = sys.modules["torch.utils.data"].Subset
    return any(isinstance(frame.f_locals.get("self"), subset) for frame in _frames_of("torch.utils.data.dataset"))


def mindspore_datasets_in(method: str) -> list[Any]:
    """The MindSpore datasets whose `method` this call comes through, innermost first."""
    frames = _frames_of("mindspore.dataset.engine.datasets")
    return [frame.f_locals["self"] for frame in frames if frame.f_code.co_name == method]


def for_mindspore_iterator() -> bool:
    """Whether MindSpore is making a Python iterator, as against a queue for the device."""
    return next(_frames_of("mindspore.dataset.engine.iterators"), None) is not None


def _frames_of(module: str) -> Iterator[FrameType]:
    """This thread's unfinished calls in modules whose names begin with `module`, innermost first."""
    framework = module.partition(".")[0]
    _note_an_untested_version(framework, str(sys.modules[framework].__version__))
    frame = inspect.currentframe()
    while frame:
        if str(frame.f_globals.get("__name__")).startswith(module):
            yield frame
        frame = frame.f_back


@cache
def _note_an_untested_version(framework: str, version: str) -> None:
    oldest, newest = TESTED_VERSIONS[framework]
    if not oldest <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= newest:
        tested = " to ".join(".".join(map(str, each)) for each in (oldest, newest))
        logging.getLogger("datasets_core").warning(
            f"datasets-core looks at {framework}'s internals for {_AT_STAKE[framework]}. That was tested on {tested}, "
            f"and this is {version}."
        )
