"""The short commands. Each is one function, whose docstring is its help."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import suppress

from ..catalogue.builtin import LOOKALIKES
from ..catalogue.load import load
from ..catalogue.locate import find_files
from ..catalogue.registry import entries, lookup
from ..catalogue.source import owner_of
from ..display.text import printable
from ..errors import DatasetError
from ..pipeline.pipeline import Pipeline
from . import targets


def list_datasets(options: Namespace) -> None:
    """List the datasets that are known by name."""
    print(f"{'name':<20}{'train':>8}{'test':>9}{'classes':>9}  on this machine")
    for entry in entries.values():
        here = []
        for split in entry.files:
            with suppress(DatasetError):
                # The labels alone tell look-alikes apart, and are quick to read.
                paths = find_files(entry, split, options.root, download=False)
                if entry.name not in LOOKALIKES or owner_of(entry, paths) in (None, entry.name):
                    here.append(split)
        train, test = (f"{entry.rows[split]:,}" if split in entry.rows else "?" for split in ("train", "test"))
        print(f"{entry.name:<20}{train:>8}{test:>9}{len(entry.classes):>9}  {', '.join(here) or '-'}")


def verify(options: Namespace) -> int:
    """Read every file to its end, and check that the files fit each other."""
    splits = targets.splits(options.target, options)
    expected = entries[options.target].files if options.target in entries and not options.split else ()
    missing = [name for name in expected if name not in (split.name for split in splits)]
    for absent in missing:
        print(f"error: the {absent} split is missing. Fetch it, or pass --split.", file=sys.stderr)
    failed = bool(missing)
    for split in splits:
        try:
            split.verify()
            print(printable(f"ok: {split.name}, {_described(*split.open())}"))
        except DatasetError as error:
            print(printable(f"error: {error}"), file=sys.stderr)
            failed = True
    return int(failed)


def fetch(options: Namespace) -> None:
    """Download a dataset, unless it is already here."""
    entry = lookup(options.name)
    for split in [options.split] if options.split else entry.files:
        rows = load(entry.name, split, root=options.root)
        print(f"{split}: {len(rows):,} rows in {find_files(entry, split, options.root, download=False)[0].parent}")


def _described(rows: Pipeline, name: str | None) -> str:
    if name:
        return f"{len(rows):,} rows of {name}"
    first, *others = rows.spec.values()
    if not others and not first.variable and first.dtype.kind != "U":
        return f"{first.dtype} {(len(rows), *first.shape)}"
    unchecked = "label" in rows.spec and not rows.spec["label"].classes
    return f"{len(rows):,} rows" + (" of an unknown dataset, so any label is accepted" if unchecked else "")
