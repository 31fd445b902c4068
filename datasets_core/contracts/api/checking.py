"""Checks and comparisons as `Finding`s, for callers that need more than the sentences which `Contract` gives.

Making a twin imports this module, so `drift/` is imported only when it is used.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from ...errors import ContractError
from ...host.paths import PathLike
from ...schema import arguments
from ..base.file_errors import wrap_errors
from .data_paths import data_files, is_path

if TYPE_CHECKING:
    from ...forms.wrap import DatasetLike
    from ..base.findings import Finding
    from ..base.profile import DatasetProfile
    from ..base.splits import Files
    from ..drift.reading import Reading
    from .tables.stored import RelatedTables

_DIFFERENCES_SHOWN = 40


class _Contract(Protocol):
    """What is read of a `Contract`, whose module imports this one."""

    _profile: DatasetProfile

    @property
    def _tables(self) -> RelatedTables | None: ...

    @property
    def _files(self) -> Files | None: ...


def findings_of(
    contract: _Contract, dataset: DatasetLike | PathLike, ignore: str | Iterable[str] = (), split: str | None = None
) -> list[Finding]:
    """`Contract.differences`, each with its column and its first rows. Of a path, one `split` can be checked alone."""
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    if contract._tables:
        from .tables import checking

        return checking.findings(contract._tables, dataset, ignored, split, findings_of)
    if is_path(dataset) and contract._files:
        from ..drift.files import findings

        return findings(contract._files, dataset, ignored, split)
    return read_rows(contract._profile, dataset, ignored, split).findings()


def read_rows(
    profile: DatasetProfile, dataset: DatasetLike | PathLike, ignore: Sequence[str] = (), split: str | None = None
) -> Reading:
    """One pass over data in memory, or over one split of a path whose layout is not checked."""
    from ...forms.registry import take_in
    from ..base.guidance import as_recorded
    from ..drift.reading import Reading

    with as_recorded(profile):
        if is_path(dataset):
            data = data_files(dataset, {})
            dataset = data.open(data.split_meant_by(split))
        sample = Reading(profile, take_in(dataset, profile.options.ordered), ignore)
    for name in ignore:
        arguments.one_of("column", name, {**profile.spec, **sample.spec})
    sample.tell_what_was_left_out()
    return sample


def changes_between(old: _Contract, new: _Contract) -> list[Finding]:
    """`Contract.compare`, each change with its code and its columns."""
    from ..drift.contract_diff import changes

    with wrap_errors(" or ".join(filter(None, (old._profile.file, new._profile.file))) or None, "the comparison"):
        if old._tables or new._tables:
            from .tables import checking

            return checking.changes_between(old._tables, new._tables)
        return [] if old == new else changes(old._profile, new._profile, old._files, new._files)


def refuse(differences: Sequence[str]) -> None:
    """Raise the `ContractError` of a check, if there are any differences."""
    __tracebackhide__ = True
    if differences:
        shown = list(differences[:_DIFFERENCES_SHOWN])
        if len(differences) > len(shown):
            shown.append(f"... and {len(differences) - len(shown)} more in .differences")
        error = ContractError(
            "\n  - ".join(["The dataset differs from its contract:", *shown])
            + "\nIf the change is intended, record the contract again."
        )
        error.differences = tuple(differences)
        raise error
