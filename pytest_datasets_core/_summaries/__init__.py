"""The sections at the end of a run. Each is silent when it has nothing to say."""

from __future__ import annotations

from typing import Any

from .._runs import RunLog
from . import agreement, mutations, numbers, verdicts


def write(terminal: Any, log: RunLog, records: bool) -> None:
    sound = log.on_sound_data()
    # Each is a title, its lines, and whether they call for attention.
    sections = [
        ("fake and real verdicts differ", verdicts.by_mode(sound), True),
        ("verdicts depend on the seed", verdicts.by_seed(sound), True),
        ("recorded numbers", numbers.ranges(sound), False),
        ("stand-ins against real rows", agreement.lines(sound) if records else (), agreement.fails(sound)),
        *mutations.sections(log.results),
    ]
    for title, lines, is_warning in sections:
        if lines := list(lines):
            terminal.section(title, yellow=is_warning)
            for line in lines:
                terminal.line(line)
