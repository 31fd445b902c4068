"""The covering samples that `sample=True` keeps beside their contracts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

import datasets_core as dc
from datasets_core.display.text import one_line

from ._contracts import Asked, Contracts
from ._recorded import Outcome

if TYPE_CHECKING:
    from datasets_core.contracts.api.samples.opening import StoredSample
    from datasets_core.contracts.api.samples.storing import Stored

#: A sample is under version control, so it is the same whatever --dataset-seed says.
SEED = 0
_CORNERS_NAMED = 3
_AGAIN = "Run pytest --dataset-record where the data is, and commit the folder."


class Samples:
    """One name has one sample, as large as any test has ever asked. Tests that ask for fewer rows get some of its."""

    def __init__(self, contracts: Contracts, shared: Path) -> None:
        """`shared` is a temporary folder of this run, the same for all workers of pytest-xdist."""
        self._contracts, self._shared = contracts, shared
        self._opened: dict[Path, StoredSample] = {}

    @contextmanager
    def opened(self, asked: Asked, size: int) -> Iterator[StoredSample]:
        """A sample of at least `size` rows. Meanwhile no other worker replaces it by a larger one."""
        __tracebackhide__ = True
        from datasets_core.contracts.api.samples.opening import open_sample

        contract, folder = self._contracts.get(asked), self._contracts.folder / f"{asked.stem}.sample"
        if self._contracts.records:
            from filelock import FileLock

            with FileLock(self._shared / f"{folder.name}.lock"):
                self._renew(asked, contract, folder, size)
                yield open_sample(folder)
            return
        if folder not in self._opened:
            if not folder.exists():
                pytest.fail(f"There is no sample at {folder}. {_AGAIN}", False)
            self._opened[folder] = open_sample(folder)
        sample = self._opened[folder]
        if sample.contract_digest != contract.digest:
            pytest.fail(f"{folder} was drawn from other data than its contract was recorded from. {_AGAIN}", False)
        if sample.size < size:
            pytest.fail(f"{folder} was drawn with size={sample.size}, but this test asks for {size}. {_AGAIN}", False)
        yield sample

    def renew(self, asked: Asked, size: int) -> None:
        """For a run on real rows, which may be the only one that a recording makes."""
        __tracebackhide__ = True
        if asked.sample and self._contracts.records:
            with self.opened(asked, size):
                pass

    def _renew(self, asked: Asked, contract: dc.Contract, folder: Path, size: int) -> None:
        """It never shrinks, since the test that needs the most rows may not be among those that are run."""
        __tracebackhide__ = True
        from datasets_core.contracts.api.samples.manifest import read_manifest
        from datasets_core.contracts.api.samples.storing import store_sample
        from datasets_core.formats.opening import DataFiles

        held, renewed = 0, self._shared / f"{folder.name}.renewed"
        with suppress(dc.DatasetError):
            held = read_manifest(folder).size
        if held < size or not renewed.exists():
            data, size = asked.load(), max(size, held)
            stored = store_sample(contract, data.path if isinstance(data, DataFiles) else data, folder, size, SEED)
            if renewed.exists():
                # The rows that are not new to it are those of an earlier test of this run.
                stored = stored._replace(new_rows=sum(stored.rows.values()))
            self._contracts.outcomes.append(_outcome(folder.name, stored, size))
            renewed.touch()


def _outcome(name: str, stored: Stored, size: int) -> Outcome:
    from datasets_core.formats.listing import listed

    total = sum(stored.rows.values())
    parts = [f"{split} {rows:,}" for split, rows in stored.rows.items()] if len(stored.rows) > 1 else []
    summary = f"{total:,} REAL rows ({', '.join([*parts, f'{max(stored.bytes / 1e3, 1):,.0f} kB'])})"
    if not stored.changed:
        summary += "; unchanged"
    else:
        summary += " were written" + (f", {stored.new_rows:,} of them new" if stored.new_rows < total else "")
        summary += ". Commit them only if they may be shared."
    others = stored.other_files
    remarks = [f"Copied whole, and not counted as rows ({len(others):,}): {listed(others)}"] if others else []
    if left_out := list(dict.fromkeys(each.phrase for each in stored.left_out)):
        more = f", and {len(left_out) - _CORNERS_NAMED} more" if left_out[_CORNERS_NAMED:] else ""
        remarks.append(f"size={size} has no room for {', '.join(left_out[:_CORNERS_NAMED])}{more}.")
    return Outcome(name, one_line(summary), list(map(one_line, remarks)), stored.changed, size)
