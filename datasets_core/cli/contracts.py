"""The commands that record a contract, check against one, and compare two."""

from __future__ import annotations

import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..contracts.api.checking import findings_of, refuse
from ..contracts.api.contract import Contract, files_of, tables_of
from ..contracts.api.old_file import refuse_another_file
from ..contracts.api.replacement import replacement
from ..contracts.api.reporting import verdict_line
from ..display.text import printable
from ..errors import ArgumentError, OverwriteError, TwinWarning
from . import targets

#: Files of this format are recorded as the rows of one split, so that their twin gets MNIST's usual file names.
_RECORDED_AS_ROWS = "idx"


def record(options: Namespace) -> None:
    """Record a dataset's contract."""
    file = Path(options.contract).expanduser()
    try:
        refuse_another_file(file)
    except OverwriteError as error:
        raise OverwriteError(f"{error} The contract to write comes last.") from None
    path = targets.path_of(options.target, options)
    data = None if path is None else targets.data_files(path, options)
    with_layout = data is not None and data.format.name != _RECORDED_AS_ROWS

    def load() -> Any:
        return data if with_layout else targets.dataset(options.target, options)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TwinWarning)
        contract = Contract.record(
            load(),
            label=True if options.label is None else options.label or None,
            target=options.target_column,
            roles=dict(map(_role, options.role)) | dict.fromkeys(options.ignore, "ignore"),
            ordered=options.ordered,
            group=True if options.group is None else options.group or None,
            text_values=options.keep_text or options.text_values,
            min_class_rows=options.min_class_rows,
            max_rows=options.max_rows,
            keep=options.keep,
            references=dict(map(reference_of, options.reference)),
            **({"split": options.split} if with_layout else {}),
        )
    for other in (each for each in caught if not issubclass(each.category, TwinWarning)):
        warnings.showwarning(other.message, other.category, other.filename, other.lineno)
    contract, remarks = replacement(file, contract, load, force=options.force, flag="--force")
    contract.save(file)
    predicted = f"target: {contract.target}" if contract.target else f"label: {contract.label}"
    print(printable(f"Recorded {contract.rows:,} rows in {file} ({file.stat().st_size / 1000:.0f} KB); {predicted}"))
    for remark in remarks:
        print(f"  - {remark}")
    print(printable(verdict_line(contract)))
    for warning in contract.warnings:
        # As it was given, with any names that the contract does not store.
        given = next((str(each.message) for each in caught if str(each.message).startswith(warning)), warning)
        print(printable(f"warning: {given}"), file=sys.stderr)


def check(options: Namespace) -> None:
    """Check a dataset against a contract."""
    contract, path = Contract.load(options.contract), targets.path_of(options.target, options)
    if path is not None and (files_of(contract) or tables_of(contract)):
        if options.format or options.option:
            print("The files are read as they were when recorded, not as --format or --option say.", file=sys.stderr)
        found = findings_of(contract, path, options.ignore, options.split)
    else:
        found = findings_of(contract, targets.dataset(options.target, options), options.ignore)
    refuse([finding.sentence for finding in found])
    print(printable(f"ok: {options.target} meets {options.contract}"))


def diff(options: Namespace) -> int:
    """Say what has changed between two contracts."""
    changes = Contract.load(options.old).compare(options.new)
    print("\n".join(changes) or printable(f"ok: only chance separates {options.old} and {options.new}"))
    return 1 if changes else 0


def reference_of(text: str) -> tuple[str, str | None]:
    column, equals, key = text.partition("=")
    if not equals:
        raise ArgumentError(f"--reference takes COLUMN=KEY, as in orders.user=users.id, but got {text!r}.")
    return column, key or None


def _role(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise ArgumentError(f"--role takes COLUMN=ROLE, as in order=id, but got {text!r}.")
    return column, role
