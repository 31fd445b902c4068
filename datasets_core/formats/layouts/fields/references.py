"""Fields that refer to their sample: by the name of a file, by an id, or by repeating what a file says of itself."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec

from ...codecs.image import suffix_of
from ...codecs.record_codec import Record
from .derived import Derived, Facts, Keys, Writing, is_number

WRONG_SIZE = "wrong size"
#: One field's value in some records, each with the facts of its sample.
Examples = Sequence[tuple[Any, Facts]]

#: The share of the examples in which a field must follow from its sample. Real files have a few mistakes.
_MOSTLY = 0.8
_MEASURES = {
    "width": r"width|^(w|cols)$",
    "height": r"height|^(h|rows)$",
    "channels": r"depth|channels",
    "duration": r"duration|length|seconds|^dur$",
    "frames": r"frames|samples|length",
    "sample_rate": r"rate|^(sr|fs)$",
}
_ABSOLUTE = re.compile(r"(?P<scheme>file://)?(/|[A-Za-z]:/|~/)")
#: In seconds. Manifests round durations, and some decoders differ by a frame or two.
_TOLERANCE = 0.06


class FileName(Derived, frozen=True, tag="file_name"):
    """The last names of the path of one of the sample's files, after a fixed text."""

    part: str
    depth: Annotated[int, msgspec.Meta(ge=1)] = 1
    prefix: str = ""
    #: What stands in place of the file's own suffix, if anything does.
    suffix: str | None = None
    #: Whether it is the whole path, from the top of the disk.
    absolute: bool = False
    backslashes: bool = False
    #: For samples at mixed depths, in place of `depth`: how many names at the start of the path are left out.
    skipped: Annotated[int, msgspec.Meta(ge=0)] | None = None

    @classmethod
    def of(cls, within: Keys, key: str, value: object, sample: Facts) -> FileName | None:
        text, found = str(value).replace("\\", "/"), []
        for part, path in sample.paths.items() if isinstance(value, str) else ():
            own = path.removesuffix(suffix_of(path)).split("/")
            suffix = "" if text.rpartition("/")[2] == own[-1] else suffix_of(text)
            names = text.removesuffix(suffix).split("/")
            depth = next((n for n in range(min(len(own), len(names)), 0, -1) if own[-n:] == names[-n:]), 0)
            prefix = "".join(f"{name}/" for name in names[:-depth])
            if depth and (start := _ABSOLUTE.match(prefix)):
                whole = cls(within, key, part, prefix=start["scheme"] or "", absolute=True)
                found.append((depth, suffix == suffix_of(path), whole))
            elif depth:
                other = None if suffix == suffix_of(path) else suffix
                found.append((depth, not other, cls(within, key, part, depth, prefix, other, False, text != value)))
        return max(found, key=lambda each: each[:2])[2] if found else None

    def restore(self, holder: Record, sample: Writing) -> None:
        path = sample.paths[self.part]
        if self.suffix is not None:
            path = path.removesuffix(suffix_of(path)) + self.suffix
        names = path.split("/")[-self.depth if self.skipped is None else self.skipped :]
        text = self.prefix + (f"{sample.root}/{path}" if self.absolute else "/".join(names))
        holder[self.key] = text.replace("/", "\\") if self.backslashes else text


class Stem(Derived, frozen=True, tag="stem"):
    """What the names of the sample's files have in common, where no file is called just that."""

    def restore(self, holder: Record, sample: Writing) -> None:
        holder[self.key] = sample.name


class Id(Derived, frozen=True, tag="id"):
    """The sample's own id, or with `of_record` the record's."""

    is_text: bool = False
    #: Whether it is the number in the sample's name.
    in_name: bool = False
    of_record: bool = False

    def restore(self, holder: Record, sample: Writing) -> None:
        own = sample.number if self.in_name and sample.number is not None else sample.id
        number = next(sample.serials) if self.of_record else own
        holder[self.key] = str(number) if self.is_text else number


class Measure(Derived, frozen=True, tag="measure"):
    part: str
    measure: str
    places: Annotated[int, msgspec.Meta(ge=0, le=17)] | None = None

    def is_true(self, value: object, sample: Facts) -> bool:
        """Also if there is nothing to tell by."""
        real = sample.measures.get(self.part, {}).get(self.measure)
        if real is None or value is None:
            return True
        return isinstance(value, int | float) and abs(value - real) <= (self.measure == "duration") * _TOLERANCE

    def restore(self, holder: Record, sample: Writing) -> None:
        real = sample.measures.get(self.part, {}).get(self.measure, 0)
        holder[self.key] = round(real * (2 if sample.takes(f"{WRONG_SIZE} {self.key}") else 1), self.places)


class Label(Derived, frozen=True, tag="label"):
    """The class that the sample's name tells: its name, or its number counted from `first`."""

    first: int | None = None

    def value(self, sample: Facts) -> object:
        return sample.label and (sample.label[1] if self.first is None else sample.label[0] + self.first)

    def restore(self, holder: Record, sample: Writing) -> None:
        holder[self.key] = self.value(sample)


class Constant(Derived, frozen=True, tag="constant"):
    """A placeholder, such as the answers in a competition's sample submission."""

    value: int | float | str | None

    def restore(self, holder: Record, sample: Writing) -> None:
        holder[self.key] = self.value


class KeyOrder(Derived, frozen=True, tag="key_order"):
    """Puts the fields that were made anew back in their places."""

    keys: tuple[str, ...]

    def strip(self, holder: Record) -> None:
        pass

    def restore(self, holder: Record, sample: Writing) -> None:
        ordered = {key: holder.pop(key) for key in (*self.keys, *holder) if key in holder}
        holder.update(ordered)


Reference = FileName | Stem | Id | Measure | Label | Constant


def reference_in(within: Keys, key: str, examples: Examples) -> Reference | None:
    """How a field follows from its sample, if it does."""
    return next(_references(within, key, examples), None)


def id_field(within: Keys, key: str, examples: Examples) -> Id:
    """For a field that is known to hold the sample's id."""
    in_name = all(str(value) == str(sample.number) for value, sample in examples)
    return Id(within, key, any(isinstance(value, str) for value, _ in examples), in_name)


def placeholder(key: str, examples: Examples, least: int) -> Constant:
    value, count = Counter(value if is_number(value) else str(value) for value, _ in examples).most_common(1)[0]
    return Constant((), key, value if count >= least else type(value)())


def _references(within: Keys, key: str, examples: Examples) -> Iterator[Reference]:
    enough = _MOSTLY * len(examples)
    named = [(name, sample) for value, sample in examples if (name := FileName.of(within, key, value, sample))]
    if len(named) >= enough:
        by_end = Counter(name for name, _ in named)
        by_start = Counter(_from_the_start(name, sample) for name, sample in named if sample.has_any_depth)
        usual, count = max([*by_end.most_common(1), *by_start.most_common(1)], key=lambda each: each[1])
        # Where each record has another text before the name, that is its own.
        yield usual if 2 * count > len(examples) else FileName(within, key, usual.part)
    if sum(value == sample.name for value, sample in examples) >= enough:
        yield Stem(within, key)
    for part, measures in examples[0][1].measures.items():
        for measure in filter(lambda each: re.search(_MEASURES[each], key, re.IGNORECASE), measures):
            digits = [len(str(value).partition(".")[2]) for value, _ in examples if isinstance(value, float)]
            field = Measure(within, key, part, measure, min(max(digits), 17) if digits else None)
            if sum(value is not None and field.is_true(value, sample) for value, sample in examples) >= enough:
                yield field
    if len({sample.label for _, sample in examples}) > 1:
        for label in (Label(within, key, first) for first in (None, 0, 1)):
            if all(value == label.value(sample) for value, sample in examples):
                yield label


def _from_the_start(name: FileName, sample: Facts) -> FileName:
    """The same name, told by the folders that it leaves out."""
    return msgspec.structs.replace(name, depth=1, skipped=sample.paths[name.part].count("/") + 1 - name.depth)
