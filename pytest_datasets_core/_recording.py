"""What --dataset-record does to one file, and whether a fixture asks for the contract that its file holds."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import datasets_core as dc
from datasets_core.contracts.api.checking import changes_between, findings_of
from datasets_core.contracts.api.contract import files_of, profile_of, tables_of
from datasets_core.contracts.api.edits import fingerprint
from datasets_core.contracts.base.options import Options
from datasets_core.display.text import one_line

from ._recorded import Outcome

#: Release 1 took these, did not store them, and ignored them without --dataset-record.
_OPTIONS_OF_RELEASE_1 = ("label", "text_values", "min_class_rows")
_CHANGES_SHOWN = 40


def record(path: Path, load: Callable[[], Any], options: Mapping[str, Any], force: bool, sample: bool) -> Outcome:
    """Raises `OverwriteError` if the file must stay. Parallel workers may each get here, and write the same bytes.

    With `sample`, no test gets the twin, so nothing is said of it.
    """
    from datasets_core.contracts.api.old_file import refuse_another_file
    from datasets_core.contracts.api.replacement import replacement

    refuse_another_file(path)
    with warnings.catch_warnings():
        if sample:
            warnings.simplefilter("ignore", dc.TwinWarning)
        recorded = dc.Contract.record(load(), **options)
    new, remarks = replacement(path, recorded, load, force=force, flag="--dataset-force")
    old, changes = None, list[str]()
    try:
        if path.exists():
            old = dc.Contract.load(path)
            changes = [] if old == new else _changes(old, new, load())
    except dc.DatasetError as error:
        old, changes = None, [one_line(f"The old file could not be compared: {error}")]
    # The same rows may give another file: on another machine, or with another release.
    if old and not changes and _sources(old) == _sources(new):
        if _remarks(old) == _remarks(new):
            return Outcome(path.name, one_line(f"{_summary(old, sample)}; unchanged"), [], written=False)
        changes = ["The rows are the same, but its warnings or notes are not."]
    new.save(path)
    if old and not changes:
        changes = ["Its statistics differ from the old ones by no more than chance."]
    if len(changes) > _CHANGES_SHOWN:
        changes[_CHANGES_SHOWN:] = [f"... and {len(changes) - _CHANGES_SHOWN} more"]
    return Outcome(path.name, one_line(_summary(new, sample)), changes + remarks, written=True)


def other_options(contract: dc.Contract, given: Mapping[str, Any]) -> list[str]:
    """Words on each recording option that is not the file's. One that is left out has its default."""
    held = profile_of(contract)
    asked = Options.checked(**given, of_a_path=files_of(contract) is not None)
    names = list(Options.__struct_fields__)
    recorded = (tables_of(contract) or held).options
    if held.recorded_in == 1:
        names = [name for name in names if name not in _OPTIONS_OF_RELEASE_1]
    # A version 2 file holds True for a path whose `text_values` was left out.
    if asked.text_values == "vocabularies" and recorded.text_values is True and held.recorded_in == 2:
        names.remove("text_values")
    # Naming the label that was guessed asks for nothing else.
    if recorded.label is True and asked.label == (contract.label or False):
        names = [name for name in names if name != "label"]
    values = ((name, getattr(recorded, name), getattr(asked, name)) for name in names)
    return [f"{name}={was!r}, not {now!r}" for name, was, now in values if was != now]


def _summary(contract: dc.Contract, sample: bool) -> str:
    """One short line on what was recorded, and how true its twin is."""
    from datasets_core.contracts.api.reporting import verdict_line

    facts = [f"{contract.rows:,} rows"]
    facts += [f"{role} {name!r}" for role, name in (("label", contract.label), ("target", contract.target)) if name]
    return ", ".join(facts if sample else [*facts, verdict_line(contract)])


def _changes(old: dc.Contract, new: dc.Contract, data: Any) -> list[str]:
    """The rows show what two contracts cannot, such as a few that break a rule. A cause is still told only once."""
    changes = changes_between(old, new)
    told = {None, *(column for each in changes for column in (each.column, *each.related))} if changes else set()
    untold = [each for each in findings_of(old, data) if each.column not in told]
    return [each.sentence for each in changes] + [f"By the old contract: {each.sentence}" for each in untold]


def _remarks(contract: dc.Contract) -> set[str]:
    """Its warnings and notes, but for their figures, which vary from machine to machine."""
    return set(map(fingerprint, (*contract.warnings, *contract.notes)))


def _sources(contract: dc.Contract) -> object:
    """All that a recording was made from, and the version of its file: an older one may hold what a newer does not."""
    if related := tables_of(contract):
        return (
            related.options,
            [_sources(dc.Contract(each.content)) for each in related.tables.values()],
            related.digest,
        )
    held, files = profile_of(contract), files_of(contract)
    splits = files and (
        [(each.name, each.rows, each.lacks, each.complete, each.gaps) for each in files.splits.values()],
        {name: each.digest for name, each in files.own.items()},
    )
    return held.recorded_in, held.digest, held.rows, held.options, held.form, held.drop_remainder, held.layout, splits
