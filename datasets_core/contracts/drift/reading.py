"""`Reading`: one pass over the data of a check."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection
from dataclasses import replace

from ...forms.row_reader import RowReader
from ...schema.blocks import Array, Block
from ..base.file_errors import wrap_errors
from ..base.findings import Finding
from ..base.profile import DatasetProfile
from ..base.sample import Sample
from . import sample_check, schema
from .row_violations import RowViolations, was_tested_in_full
from .windows import Windows


class Reading(Sample):
    """A sample for a check, the violations in all the rows that were read, and what the windows of a series showed."""

    def __init__(
        self, profile: DatasetProfile, reader: RowReader, ignore: Collection[str] = (), max_rows: int | None = None
    ) -> None:
        self.profile, self._ignore = profile, ignore
        self._all_rows, ordered = RowViolations(profile, reader), not profile.row_model.exchangeable
        self._of_windows: list[Finding] = []
        self._windows_checked = 0
        # Where the recording saw only the start of its series, its own later rows might not pass.
        self._windows = Windows(reader, self._check) if ordered and was_tested_in_full(profile) else None
        super().__init__(reader, ordered=ordered, max_rows=max_rows, watch=self._watch)
        if self._windows:
            self._windows.finish(len(self))
        self.unpack(profile.packing)
        self._form = reader.form

    def findings(self) -> list[Finding]:
        """Of a series, a column's earliest finding stands for the later ones."""
        with wrap_errors(self.profile.file, "the check"):
            found = sample_check.differences(self.profile, self, self._ignore, self._all_rows)
        found += schema.of_index(self.profile.form, self._form)
        for finding in [] if self.is_whole else self._of_windows:
            if all(finding.column != each.column for each in found):
                found.append(finding)
        return found

    def tell_what_was_left_out(self, subject: str = "the data") -> None:
        log = logging.getLogger("datasets_core").warning
        if self.rows < self.available:
            log(f"The check read {self.rows:,} of the {self.available:,} rows of {subject}, from all over it.")
        elif not (self.profile.row_model.exchangeable or self._windows or self.is_whole):
            log(
                f"The check tested limits in all {self.rows:,} rows of {subject}, but compared only the first "
                f"{len(self):,}, since the recording compared only the start of its series. Record it again, without "
                "max_rows and from data that has a length."
            )

    def _watch(self, block: Block, row_numbers: Array) -> None:
        with wrap_errors(self.profile.file, "the check"):
            self._all_rows.add(block, row_numbers)
        if self._windows:
            self._windows.add(block, row_numbers)

    def _check(self, window: Sample) -> None:
        first, last = window.row_numbers[[0, -1]].tolist()
        if not first:
            # The sample is the start of the series.
            return
        self._windows_checked += 1
        count = self._windows_checked
        window.unpack(self.profile.packing)
        # Later window k has 1 / (k (k + 1)) of a check's false alarms. That adds up to 1, however many there are.
        with wrap_errors(self.profile.file, "the check"):
            found = sample_check.of_rows(self.profile, window, self._ignore, penalty=math.log(count * (count + 1)))
        told = {finding.column for finding in self._of_windows}
        self._of_windows += [replace(each, window=(first, last)) for each in found if each.column not in told]
