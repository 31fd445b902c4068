"""How the files of two contracts that were recorded from paths lie, and are spelt."""

from __future__ import annotations

from collections.abc import Iterator

from ....formats.layout import Layout
from ...base.findings import some
from ...base.splits import Files
from . import counts
from .counts import Counts
from .schema import ROWS_FACTOR


def changes(old: Files | None, new: Files | None, needed: float) -> Iterator[str]:
    before, now = (f"{each.format.name} files" if each else "data in memory" for each in (old, new))
    if before != now:
        yield f"It was recorded from {now}, and before from {before}."
    if not old or not new:
        return
    yield from (f"The {split} split is gone." for split in old.splits if split not in new.splits)
    yield from (f"The {split} split is new." for split in new.splits if split not in old.splits)
    first = next(iter(new.splits))
    for split in filter(new.splits.__contains__, old.splits):
        was, rows = old.splits[split].rows, new.splits[split].rows
        if split != first and max(was, rows) >= ROWS_FACTOR * min(was, rows):
            yield f"The {split} split has {rows:,} rows, but had {was:,}."
        if before == now:
            yield from _of_split(old.layout, new.layout, split, needed)


def _of_split(old: Layout, new: Layout, split: str, needed: float) -> Iterator[str]:
    before, now = old.invariants(split), new.invariants(split)
    for habit in filter(now.__contains__, before):
        was, found = before[habit], now[habit]
        if isinstance(was, frozenset) and isinstance(found, frozenset):
            words = [
                f"{verb} {some(sorted(each))}"
                for verb, each in (("gained", found - was), ("lost", was - found))
                if each
            ]
            if words:
                yield f"The {habit} of the {split} split have {' and '.join(words)}."
        elif was != found:
            yield f"In the {split} split, {habit} is {found!r}, but was {was!r}."
    old_sorts, new_sorts = (each.sorts_of_files(split) for each in (old, new))
    old_counts, new_counts = (Counts(each, sum(each.values()), sum(each.values())) for each in (old_sorts, new_sorts))
    if change := counts.change(old_counts, new_counts, needed):
        yield f"The sort of the {split} split's files {change.replace(' values', ' files')}"
