"""The command `sample`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..contracts.api.samples.writing import write_covering
from ..contracts.base.options import Options
from ..display.text import printable
from ..engine.corners import Corner
from ..formats.listing import listed
from . import targets
from .contracts import reference_of

_PHRASES_SHOWN = 8


def sample(options: Namespace) -> None:
    """Copy a few real rows that cover the rare cases, in the dataset's own layout."""
    corrections = Options.checked(
        label=True if options.label is None else options.label or None,
        ordered=options.ordered,
        group=True if options.group is None else options.group or None,
        keep=options.keep,
        references=dict(map(reference_of, options.reference)),
        of_a_path=True,
    )
    data = targets.data_files(Path(options.path).expanduser(), options)
    written, choice, others = write_covering(data, options.folder, options.size, options.seed, corrections)
    coverage = choice.coverage
    lines = [f"Wrote {coverage.rows:,} REAL rows to {written}. Commit them only if the data may be shared."]
    if others:
        lines.append(f"These were copied whole, unless left out with --keep '!NAME': {listed(others)}.")
    if choice.group:
        lines.append(f"The groups of {', '.join(map(repr, choice.group))} are whole.")
    if coverage.held:
        lines += [f"They cover {len(coverage.held):,} corner cases:", *_phrases(coverage.held)]
    if coverage.left_out:
        lines += [f"A larger --size would make room for {len(coverage.left_out):,} more:", *_phrases(coverage.left_out)]
    print(printable("\n".join(lines)))


def _phrases(corners: Iterable[Corner]) -> list[str]:
    counts = Counter(corner.phrase for corner in sorted(corners, key=lambda corner: corner.rank))
    lines = [f"  - {phrase}" + (f" ({count})" if count > 1 else "") for phrase, count in counts.items()]
    rest = sum(list(counts.values())[_PHRASES_SHOWN:])
    return [*lines[:_PHRASES_SHOWN], f"  - and {rest:,} more"] if rest else lines
