"""What real rows have and their stand-in lacks, to explain why a test's verdicts on the two differ."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

import datasets_core as dc
from datasets_core.contracts.api.contract import files_of, profile_of, tables_of
from datasets_core.contracts.api.tables.real import sources_of
from datasets_core.contracts.base.guidance import as_recorded
from datasets_core.engine.corners import Corner, find_corners
from datasets_core.formats.opening import DataFiles
from datasets_core.forms.registry import rereadable, take_in

#: Any rows have these, or their values are not comparable.
_OF_ALL_DATA = ("category", "longest", "shortest", "largest", "smallest", "missing_pattern", "initial")
_MOST_NAMED = 8


def differences(
    recorded: Callable[[], dc.Contract], stand_in: str, fake: Callable[[], Any], real: Callable[[], Any]
) -> list[str]:
    """Sentences that show no value of a row. `fake` and `real` give the data, or its path."""
    try:
        contract = recorded()
        ours, theirs = (dict.fromkeys(_corner_phrases(contract, make())) for make in (fake, real))
    except (Exception, pytest.fail.Exception):
        # The test has failed on that very error, and shows it.
        return []
    sentences = [
        f"{subject}: {'; '.join(phrases[:_MOST_NAMED])}{'; and more' if phrases[_MOST_NAMED:] else ''}."
        for subject, phrases in (
            (f"The real rows have, and the {stand_in} lacks", [each for each in theirs if each not in ours]),
            (f"The {stand_in} has, and these real rows lack", [each for each in ours if each not in theirs]),
        )
        if phrases
    ]
    if stand_in == "twin":
        sentences += [note for note in contract.notes if "has stand-ins for the text" in note]
        if contract.warnings:
            sentences.append('The twin is not trusted. The warnings summary says why, as does "warnings" in that file.')
    return sentences


def _corner_phrases(contract: dc.Contract, data: Any) -> Iterator[str]:
    for table, splits in _tables(contract, data):
        first: set[Corner] | None = None
        for split, corners in splits.items():
            where = " of ".join(filter(None, (split if len(splits) > 1 else "", table)))
            suffix = f" ({where})" if where else ""
            yield from (each.phrase + suffix for each in corners if each.sort not in _OF_ALL_DATA)
            categories = {each for each in corners if each.sort in ("category", "class")}
            first = categories if first is None else first
            known = {each.column for each in first}
            unseen = sorted({each.column for each in categories - first} & known)
            yield from (f"a category of {column!r} that the first split lacks{suffix}" for column in unseen)


def _tables(contract: dc.Contract, data: Any) -> Iterator[tuple[str, dict[str, list[Corner]]]]:
    """The corners of each split of each table."""
    if related := tables_of(contract):
        yield from ((name, _splits(source)) for name, source in sources_of(related, data).items())
    elif isinstance(data, Path) and (files := files_of(contract)):
        with as_recorded(files.first, files.layout, next(iter(files.splits))):
            yield "", _splits(DataFiles(data, files.format.name, files.reading_options(), files.first.options.keep))
    else:
        with as_recorded(profile_of(contract)):
            yield "", _splits(rereadable(data))


def _splits(data: Any) -> dict[str, list[Corner]]:
    splits = {split: data.open(split) for split in data.splits} if isinstance(data, DataFiles) else {"": data}
    corners = {}
    for split, rows in splits.items():
        reader = take_in(rows)
        blocks = list(reader.blocks())
        corners[split] = list(find_corners(blocks, reader.declared))
    return corners
