"""A whole comparison: the recording, its files, each column, and what ties the columns together."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from ....display.text import printable
from ...base.findings import some
from ...base.ignored import Ignored
from ...base.profile import DatasetProfile
from ...base.splits import Files
from ..checks.significance import evidence_needed
from . import arrays, facts, files, relations, schema
from .schema import Held
from .twins import Twins

_PARTS_NAMED = 3


def changes(old: Held, new: Held, old_files: Files | None, new_files: Files | None) -> list[str]:
    # Only the splits that differ from the first have a profile of their own.
    splits = []
    if old_files and new_files:
        described = old_files.own.keys() | new_files.own.keys()
        splits = [split for split in old_files.splits if split in new_files.splits and split in described]
    needed = evidence_needed(max(map(_subjects, (old, new))) * (1 + len(splits)))
    with np.errstate(all="ignore"):
        found = list(schema.of_the_whole(old, new))
        if 1 not in (old.recorded_in, new.recorded_in):
            found += files.changes(old_files, new_files, needed)
        found += _Rows(old, new, needed).changes()
        if old_files and new_files:
            found += _of_other_splits(old_files, new_files, splits, needed)
    return list(map(printable, found))


def _subjects(held: Held) -> int:
    """The distributions that are compared, and one more for the relations."""
    shown = [entry for entry in held.entries.values() if entry.place != "hidden"]
    return sum(max(len(entry.summaries), 1) for entry in shown) + len(held.baseline.links) // 8 + 1


def _of_other_splits(old: Files, new: Files, described: Collection[str], needed: float) -> Iterator[str]:
    for split in filter(new.splits.__contains__, old.splits):
        before, now = old.splits[split].lacks, new.splits[split].lacks
        shared = [name for name in old.first.spec if name in new.first.spec]
        found = list(schema.of_names(*([name for name in shared if name not in each] for each in (before, now))))
        if split in described:
            old_rows, new_rows = (each.own.get(split, each.first) for each in (old, new))
            found += _Rows(old_rows, new_rows, needed, {*before, *now}).changes()
        yield from (f"The {split} split: {sentence}" for sentence in found)


class _Rows:
    def __init__(self, old: Held, new: Held, needed: float, left_out: Collection[str] = ()) -> None:
        self._old, self._new, self._needed, self._left_out = old, new, needed, left_out
        self._before, self._now = facts.facts_of(old), facts.facts_of(new)
        self._twins = Twins(old, new) if isinstance(old, DatasetProfile) and isinstance(new, DatasetProfile) else None
        self._parts: dict[str, list[str]] = {}
        for name in filter(self._now.__contains__, self._before):
            self._parts.setdefault(self._before[name].column, []).append(name)

    def changes(self) -> Iterator[str]:
        old, new, needed = self._old, self._new, self._needed
        old_names, new_names = ([name for name in each.spec if name not in self._left_out] for each in (old, new))
        yield from schema.of_names(old_names, new_names)
        shared = [name for name in old_names if name in new.spec and not self._is_ignored(name)]
        found = {name: sentence for name in shared if (sentence := self._of_column(name))}
        yield from found.values()
        sound = [name for name in shared if name not in found]
        if self._twins:
            # Rows agree more often if there are fewer columns, or if all but the label have lost their values.
            if set(old_names) == set(new_names) and (not found or set(sound) - {old.label}):
                yield from filter(None, [relations.repeats(self._twins.old, self._twins.new, needed)])
            yield from relations.changes(self._twins, sound, needed)

    def _is_ignored(self, name: str) -> bool:
        described = [each for each in (self._old, self._new) if isinstance(each, DatasetProfile)]
        return any(name in each.ignored or isinstance(each.kinds[name], Ignored) for each in described)

    def _of_column(self, name: str) -> str | None:
        """A changed type and changed values have one cause as a rule, so they are one sentence."""
        old, new = self._old.spec[name], self._new.spec[name]
        if words := schema.of_shape(old, new):
            return f"Column {name!r} {words}"
        retyped = schema.of_type(old, new, self._before[name], self._now[name])
        if retyped and not schema.are_alike(old, new):
            return f"Column {name!r} {retyped}"
        subject, words = self._of_values(name)
        if retyped:
            rest = f" {'It' if subject == name else repr(subject)} {words}" if words else ""
            return f"Column {name!r} {retyped}{rest}"
        return words and f"Column {subject!r} {words}"

    def _of_values(self, name: str) -> tuple[str, str | None]:
        """The column or the part of it that shows a change, and words on that."""
        twins = self._twins
        words = schema.of_classes(self._old, self._new, name) or self._of_facts(name)
        if words := words or (schema.of_kind(twins.old, twins.new, name) if twins else None):
            return name, words
        parts = {part: each for part in self._parts[name] if part != name and (each := self._of_facts(part))}
        if parts:
            (part, words), *others = parts.items()
            also = some([each for each, _ in others], _PARTS_NAMED)
            return part, words + (also and f" Other parts have changed too: {also}.")
        return name, self._of_arrays(name)

    def _of_facts(self, name: str) -> str | None:
        return facts.change(self._before[name], self._now[name], self._needed)

    def _of_arrays(self, name: str) -> str | None:
        if self._twins:
            is_same_kind = type(self._twins.old.kinds[name]) is type(self._twins.new.kinds[name])
            return arrays.change(self._twins, name, self._needed) if is_same_kind else None
        return None
