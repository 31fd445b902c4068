"""A recording is fitted to a sample. A second pass tests the other rows, so that the recorded data passes its check."""

from __future__ import annotations

import numpy as np

from ...forms.row_reader import RowReader
from ...host import progress
from ...schema import blocks
from ..base.messages import some
from ..base.profile import DatasetProfile
from ..base.row_hashing import gathered
from ..base.rule import AcrossRows
from ..base.sample import Sample
from . import duplicates, sample_check
from .comparison import checked_rules
from .row_comparison import RowComparison
from .row_violations import RowViolations, is_heavy
from .windows import Windows

# A field's effective sample ratio shrinks by this factor at a time, and is 0 below the second figure.
_SHRINKING, _LEAST_RATIO = 4, 1e-4
_MOST_ROUNDS = 16


def test_all_rows(profile: DatasetProfile, reader: RowReader, sample: Sample) -> None:
    """Counts the rows that fail a test of single rows, and lets checks allow for all windows of a series.

    A stream without a length may not be readable twice, and is left alone. So are the images of data without order.
    """
    ordered, has_images = not profile.row_model.exchangeable, any(is_heavy(profile, name) for name in profile.spec)
    if sample.is_whole or reader.length != sample.rows or (has_images and not ordered):
        return
    all_rows, unsteady = RowViolations(profile, reader), set[str]()
    windows = Windows(reader, lambda window: unsteady.update(_allow_for(profile, window)))
    start = 0
    with progress.bar("Testing all rows", "row", reader.length) as advance:
        for block in gathered(reader.blocks()):
            numbers = start + np.arange(blocks.row_count(block))
            start += len(numbers)
            all_rows.add(block, numbers)
            if ordered:
                windows.add(block, numbers)
            advance(len(numbers))
    windows.finish(0)
    profile.baseline.tested_rows = all_rows.rows
    profile.baseline.exceptions = {key: count for key, count in all_rows.counts() if count}
    for rule in profile.rules:
        if isinstance(rule, AcrossRows) and rule.id in profile.baseline.exceptions:
            # A sample seldom holds both rows of a pair, so the rule only seemed to hold.
            rule.kept = False
    if unsteady:
        profile.notes.append(
            f"Later in the series, {some(sorted(unsteady))} differ from its start. The twin has none of that, and "
            "checks allow for it."
        )


def _allow_for(profile: DatasetProfile, window: Sample) -> set[str]:
    """Weakens the tests that a window of the recorded series fails until it passes. Returns the columns at fault."""
    window.unpack(profile.packing)
    comparison = RowComparison.of(profile, window)
    broken = [rule for rule in checked_rules(profile) if comparison.broken_rule(rule)]
    profile.unchecked |= {rule.id for rule in broken}
    copies = comparison.offending(duplicates.Duplicates(profile, comparison.table).copies(comparison.row_numbers))
    if duplicates.finding(comparison, copies):
        profile.baseline.duplicates.append((copies.total, copies.among))
    unsteady = {profile.column_of(name) for rule in broken for name in rule.outputs or rule.inputs}
    for _ in range(_MOST_ROUNDS):
        columns = {finding.column for finding in sample_check.of_rows(profile, window, ()) if finding.column}
        entries = [each for name, each in profile.entries.items() if profile.column_of(name) in columns]
        if not any(entry.effective_ratio for entry in entries):
            break
        unsteady |= columns
        for entry in entries:
            entry.effective_ratio = (
                float(f"{entry.effective_ratio / _SHRINKING:.2g}") if entry.effective_ratio > _LEAST_RATIO else 0.0
            )
    return unsteady
