"""A recording is fitted to a sample. A second pass tests the other rows, so that the recorded data passes its check."""

from __future__ import annotations

import numpy as np

from ....forms.intake import Intake
from ....schema import blocks
from ...base.findings import some
from ...base.profile import DatasetProfile
from ...base.row_hashing import gathered
from ...base.sample import Sample
from . import check, duplicates, relations
from .row_violations import RowViolations, is_heavy
from .windows import Windows

# What a row is worth as evidence shrinks by this factor at a time, and is nothing below the second figure.
_SHRINKING, _LEAST_WORTH = 4, 1e-4
_MOST_ROUNDS = 16


def rehearse(profile: DatasetProfile, intake: Intake, sample: Sample) -> None:
    """Counts the rows that fail a test of single rows, and lets checks allow for all stretches of a series.

    A stream without a length may not be readable twice, and is left alone. So are the pictures of data without order.
    """
    ordered, has_pictures = profile.options.ordered, any(is_heavy(profile, name) for name in profile.spec)
    if sample.is_whole or intake.length != sample.rows or (has_pictures and not ordered):
        return
    ledger, unsteady = RowViolations(profile, intake), set[str]()
    stretches = Windows(intake, lambda stretch: unsteady.update(_allow_for(profile, stretch)))
    start = 0
    for block in gathered(intake.blocks()):
        numbers = start + np.arange(blocks.row_count(block))
        start += len(numbers)
        ledger.add(block, numbers)
        if ordered:
            stretches.add(block, numbers)
    stretches.finish(0)
    profile.baseline.tested_rows = ledger.rows
    profile.baseline.exceptions = {key: count for key, count in ledger.counts() if count}
    if unsteady:
        profile.notes.append(
            f"Later in the series, {some(sorted(unsteady))} differ from its start. The twin has none of that, and "
            "checks allow for it."
        )


def _allow_for(profile: DatasetProfile, stretch: Sample) -> set[str]:
    """Weakens the tests that a stretch of the recorded series fails until it passes. Returns the columns at fault."""
    stretch.unpack(profile.packing)
    batch = check.batch_of(profile, stretch)
    broken = relations.broken_rules(batch)
    profile.unchecked |= {rule.id for rule in broken}
    if (copies := duplicates.Duplicates(batch)).finding():
        profile.baseline.repeats.append((len(batch) - len(copies.originals), len(batch)))
    unsteady = {profile.column_of(name) for rule in broken for name in rule.outputs or rule.inputs}
    for _ in range(_MOST_ROUNDS):
        columns = {finding.column for finding in check.of_rows(profile, stretch, ()) if finding.column}
        entries = [each for name, each in profile.entries.items() if profile.column_of(name) in columns]
        if not any(entry.effective_ratio for entry in entries):
            break
        unsteady |= columns
        for entry in entries:
            entry.effective_ratio = (
                float(f"{entry.effective_ratio / _SHRINKING:.2g}") if entry.effective_ratio > _LEAST_WORTH else 0.0
            )
    return unsteady
