"""What chance does not change: how data was recorded and held, and its columns' names, types, shapes and kinds."""

from __future__ import annotations

from collections.abc import Iterator

from ....forms.frame import FrameForm
from ....schema.spec import Column
from ...api.edits import type_name
from ...base.findings import some
from ...base.profile import DatasetProfile
from ...base.registry import tag_of
from ...tabular.kinds.category import Category
from ...tabular.kinds.identifier import Identifier
from ...tabular.kinds.number import Number, spelt
from ..checks.schema import type_of
from .facts import MISSING, Facts

Held = DatasetProfile

#: A count of rows is news once it is this many times as large, or as small.
ROWS_FACTOR = 10
# Text is a category, a key or prose by how many different values it has. Among fewer rows that is chance.
_ROWS_TO_TELL_A_KIND = 50
# A category of which more than this share of rows has rare values is near that line.
_MOSTLY_RARE = 0.25
# In a range this many times as wide, numbers may all differ and yet not look like keys.
_THINNED_OUT = 5


def of_the_whole(old: Held, new: Held) -> Iterator[str]:
    if max(old.rows, new.rows) >= ROWS_FACTOR * min(old.rows, new.rows):
        yield f"There are {new.rows:,} rows, but there were {old.rows:,}."
    if old.label != new.label:
        yield f"The label is {new.label!r}, but was {old.label!r}."
    if old.batch_size != new.batch_size:
        before, now = (f"in batches of {each.batch_size}" if each.batch_size else "one by one" for each in (old, new))
        yield f"The rows come {now}, but came {before}."
    if 1 not in (old.recorded_in, new.recorded_in):
        if old.target != new.target:
            yield f"The target is {new.target!r}, but was {old.target!r}."
        if old.packing and new.packing and old.packing.samples != new.packing.samples:
            yield f"A row packs {new.packing.samples:,} samples, but packed {old.packing.samples:,}."
        if type(old.form) is not type(new.form) and old.layout is None and new.layout is None:
            yield f"The data has the form {tag_of(new.form)!r}, but had {tag_of(old.form)!r}."
        for option in ("roles", "ordered", "group", "text_values", "min_class_rows", "max_rows"):
            if (was := getattr(old.options, option)) != (given := getattr(new.options, option)):
                yield f"It was recorded with {option}={given!r}, and before with {was!r}."


def of_names(old: list[str], new: list[str]) -> Iterator[str]:
    for names, others, words in ((old, set(new), "gone"), (new, set(old), "new")):
        if own := [name for name in names if name not in others]:
            yield f"Columns {some(own)} are {words}." if len(own) > 1 else f"Column {own[0]!r} is {words}."
    if set(old) == set(new) and old != new:
        start = next(place for place, name in enumerate(old) if name != new[place])
        yield f"The columns come in the order {some(new[start:])}, but came as {some(old[start:])}."


def of_shape(old: Column, new: Column) -> str | None:
    """Words that complete "Column 'x' ...", if the two cannot be compared any further."""
    before, now = ([axis if isinstance(axis, int) else None for axis in each.shape] for each in (old, new))
    return None if before == now else f"has the shape {new.shape}, but had {old.shape}."


def of_type(old: Column, new: Column, before: Facts, now: Facts) -> str | None:
    if type_of(old) == type_of(new) or _follows_from_gaps(old, new, now) or _follows_from_gaps(new, old, before):
        return None
    return f"has the type {type_name(new.dtype)}, but had {type_name(old.dtype)}."


def are_alike(old: Column, new: Column) -> bool:
    """Whether values of the two types can be compared."""
    before, now = ("f" if each.dtype.kind in "biuf" else each.dtype.kind for each in (old, new))
    return before == now


def of_classes(old: Held, new: Held, name: str) -> str | None:
    """A frame's categories may be just those that its rows have, and are compared by their shares alone."""
    before, now = old.spec[name].classes or (), new.spec[name].classes or ()
    if before == now or any(isinstance(each.form, FrameForm) for each in (old, new)):
        return None
    came, gone = (
        [each for each in own if each not in other] for own, other in ((now, set(before)), (before, set(now)))
    )
    if words := [f"{verb} {some(names)}" for verb, names in (("gained", came), ("lost", gone)) if names]:
        return f"has other classes: it {' and '.join(words)}."
    return f"numbers its classes in the order {some(now)}, but had {some(before)}."


def of_kind(old: DatasetProfile, new: DatasetProfile, name: str) -> str | None:
    before, now = old.kinds[name], new.kinds[name]
    if type(before) is type(now):
        old_habits, new_habits = before.invariants(), now.invariants()
        changed = next((each for each in old_habits if old_habits[each] != new_habits.get(each)), None)
        return changed and f"has the {changed} {new_habits.get(changed)!r}, but had {old_habits[changed]!r}."
    if 1 in (old.recorded_in, new.recorded_in):
        return None
    if isinstance(before, Identifier) and old.options.roles.get(name) == new.options.roles.get(name):
        # With about as many rows, different keys would have been taken for keys again.
        is_sure = before.repeats == "never" and 2 * new.sampled >= old.sampled and new.options == old.options
        if isinstance(now, Number) and now.usual and now.usual[1] - now.usual[0] > _THINNED_OUT * before.span:
            return f"was taken for a key, and is now a number between {' and '.join(map(spelt, now.usual))}."
        return "repeats values, but was a unique key." if is_sure else None
    if isinstance(now, Identifier) and (now.repeats != "never" or 2 * old.sampled < new.sampled):
        return None
    if any(_is_borderline(each, name) for each in (old, new)):
        return None
    return f"is of the kind {tag_of(now)!r}, but was {tag_of(before)!r}."


def _is_borderline(profile: DatasetProfile, name: str) -> bool:
    kind, present = profile.kinds[name], profile.sampled * (1 - profile.entries[name].missing)
    is_mostly_rare = isinstance(kind, Category) and kind.rare_rows > _MOSTLY_RARE * present
    return is_mostly_rare or present < _ROWS_TO_TELL_A_KIND


def _is_empty(facts: Facts) -> bool:
    return MISSING in facts.rates and facts.rates[MISSING].least[0] == 1


def _follows_from_gaps(narrow: Column, wide: Column, facts: Facts) -> bool:
    """Whole numbers and booleans become float64 where some are missing. A column without any value has no type."""
    has_gaps = MISSING in facts.rates and facts.rates[MISSING].most[0] > 0
    widened = narrow.dtype.kind in "biu" and wide.dtype == "float64" and facts.whole is not False
    return _is_empty(facts) or (has_gaps and widened)
