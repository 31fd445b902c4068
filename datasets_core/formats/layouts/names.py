"""`NamePattern`: what the names of samples are made of, as `7_george_32` is of a label, a group and a number."""

from __future__ import annotations

import hashlib
import re
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from statistics import median_low
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError
from ...randomness import hashing

Alphabet = Literal["digits", "hex", "lower", "upper", "lower_digits", "upper_digits", "any"]
#: How numbers follow each other: 1, 2, 3; with gaps; or anew for each value of the columns.
Counting = Literal["up", "sparsely", "in_groups"]
_ALPHABETS: dict[Alphabet, str] = {
    "digits": string.digits,
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "hex": string.hexdigits[:16],
    "lower_digits": string.ascii_lowercase + string.digits,
    "upper_digits": string.ascii_uppercase + string.digits,
    "any": string.ascii_letters + string.digits,
}
_LAST_WORD = re.compile(r"(.*[^-_. ])([-_. ]+)([^-_. ]+)", re.DOTALL)
_LAST_DIGITS = re.compile(r"(.*\D)()(\d+)", re.DOTALL)
_SEPARATORS = re.compile(r"[-_. ]")
_UNSAFE = re.compile(r'[/\\:*?"<>|{}\0-\x1f]|\A\.|[. ]\Z')
#: The share of the names that must follow a pattern.
_NEARLY_ALL = 0.95
#: A slot is a column if its values have so many samples on average. A folder is one from two on.
_SAMPLES_PER_VALUE = 3
_MOST_SLOTS, _LEAST_CODE, _LONGEST = 12, 4, 64
#: Among samples at mixed depths, it stands for each folder that a shallow one lacks.
NO_FOLDER = "."


class Slot(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    #: A "text" is in every name, a "column" is in the rows, and a "copy" repeats a slot. The others tell names apart.
    role: Literal["text", "column", "copy", "number", "code"]
    separator: Annotated[str, msgspec.Meta(pattern=r"^(/|[-_. ]*)\Z")] = ""
    #: The fixed text, or the name of the column.
    text: str = ""
    #: Of a column that declares them.
    classes: tuple[str, ...] = ()
    #: Of a copy: the number of its slot.
    source: Annotated[int, msgspec.Meta(ge=0)] = 0
    alphabet: Alphabet = "any"
    #: The length of a code, or that to which zeros fill a number.
    width: Annotated[int, msgspec.Meta(ge=0, le=_LONGEST)] = 0
    #: Round figures about the range of a number.
    start: Annotated[int, msgspec.Meta(ge=0)] = 0
    span: Annotated[int, msgspec.Meta(ge=1)] = 1
    counts: Counting = "up"

    @property
    def holds_integers(self) -> bool:
        return self.alphabet == "digits" and not self.width and not self.classes


class NamePattern(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    """It describes `str(key)`: the folders and the stem, with "/" between them."""

    slots: Annotated[tuple[Slot, ...], msgspec.Meta(min_length=1)]
    #: Whether a name may have fewer folders than the slots. It is then read as `padded` gives it.
    any_depth: bool = False

    def __post_init__(self) -> None:
        if any(slot.role == "copy" and slot.source >= number for number, slot in enumerate(self.slots)):
            raise ArgumentError("A slot of a name can only be a copy of an earlier one.")
        if not any(slot.role in ("number", "code") for slot in self.slots):
            raise ArgumentError("A name needs a number or a code that tells it from the others.")

    @classmethod
    def fit(cls, names: Sequence[str], has_stem: bool, least: int, like: NamePattern | None = None) -> NamePattern:
        """A text is kept if `least` names have it. The columns are those of `like`, if the names follow that."""
        parsed = [each for each in map(like.parse, names) if each] if like else []
        if like and len(parsed) >= _NEARLY_ALL * len(names):
            values = zip(like.slots, zip(*parsed, strict=True), strict=True)
            return cls(tuple(_refitted(slot, texts, least) for slot, texts in values), like.any_depth)
        depth = Counter(name.count("/") for name in names).most_common(1)[0][0]
        rows = [name.split("/") for name in names if name.count("/") == depth]
        pieces: list[tuple[str, Sequence[str], bool]] = []
        for place in range(depth + 1):
            is_folder, texts = place < depth or not has_stem, [row[place] for row in rows]
            is_whole = is_folder and 2 * len(set(texts)) <= len(texts)
            cut = [("", texts)] if is_whole else _cut(texts, [texts for _, texts, _ in pieces])
            pieces += [(each or "/" * (place > 0 and not at), texts, is_whole) for at, (each, texts) in enumerate(cut)]
        return cls(_slots(pieces, least))

    @property
    def columns(self) -> dict[str, int]:
        """The number of each column's slot."""
        return {slot.text: number for number, slot in enumerate(self.slots) if slot.role == "column"}

    def parse(self, name: str) -> tuple[str, ...] | None:
        if self.any_depth:
            name = padded(name, sum(slot.separator == "/" for slot in self.slots))
        found = self._pattern.fullmatch(name)
        return found and found.groups()

    def with_slot(self, number: int, **changes: object) -> NamePattern:
        slots = list(self.slots)
        slots[number] = replace(slots[number], **changes)
        return replace(self, slots=tuple(slots))

    def without_texts(self, is_private: Callable[[str], bool]) -> NamePattern:
        """With letters in place of each run of fixed texts that is private."""
        fixed = [slot.text for slot in self.slots if slot.role == "text"]
        if not any(map(is_private, [" ".join(fixed), *fixed])):
            return self
        slots = tuple(replace(each, text="name") if each.role == "text" else each for each in self.slots)
        return replace(self, slots=slots)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def pattern(slot: Slot) -> str:
            if slot.role == "copy":
                return f"(\\{slot.source + 1})"
            return r"(\d+)" if slot.alphabet == "digits" else "([^/]+?)"

        return re.compile("".join(re.escape(slot.separator) + pattern(slot) for slot in self.slots), re.DOTALL)


class NameMaker:
    """Makes the names of one split's twin. `taken` holds those of the splits that share its folder."""

    def __init__(self, pattern: NamePattern, split: str, size: int, taken: set[str]) -> None:
        self._pattern, self._split, self._size, self._taken = pattern, split, size, taken
        self._counts: Counter[tuple[str, ...]] = Counter()

    def next(self, values: Mapping[str, object]) -> tuple[str, int | None]:
        """A new name with these values of the columns, and the last number in it."""
        group = tuple(str(values[name]) for name in self._pattern.columns)
        while True:
            texts: list[str] = []
            number = None
            for place, slot in enumerate(self._pattern.slots):
                if slot.role == "number":
                    number = self._number(slot, group)
                    texts.append(f"{number:0{slot.width}}")
                elif slot.role == "code":
                    texts.append(self._code(slot, place))
                elif slot.role == "copy":
                    texts.append("x" if texts[slot.source] == NO_FOLDER else texts[slot.source])
                elif self._pattern.any_depth and slot.role == "column" and values[slot.text] == NO_FOLDER:
                    texts.append(NO_FOLDER)
                elif slot.role == "text" or slot.classes:
                    texts.append(_safe(values[slot.text] if slot.classes else slot.text))
                else:
                    # A stand-in such as value_3 would give the name a word more.
                    texts.append(_safe(_SEPARATORS.sub("", str(values[slot.text] or 0))))
            self._counts.update([(), ("", *group)])
            name = "".join(slot.separator + text for slot, text in zip(self._pattern.slots, texts, strict=True))
            name = _unpadded(name)
            # Some disks take no notice of case.
            if name.lower() not in self._taken:
                self._taken.add(name.lower())
                return name, number

    def _number(self, slot: Slot, group: tuple[str, ...]) -> int:
        if slot.counts == "in_groups":
            # Each group starts elsewhere, since a loader may tell a split by this number.
            count = self._counts[("", *group)]
            return slot.start + ((hashing.key(*group) + count) % slot.span if count < slot.span else count)
        count, step = self._counts[()], max(slot.span // self._size, 1) if slot.counts == "sparsely" else 1
        return slot.start + count * step + hashing.key(self._split, count) % step

    def _code(self, slot: Slot, place: int) -> str:
        count, letters = self._counts[()], _ALPHABETS[slot.alphabet]
        # Short codes would run out.
        width = max(slot.width, _LEAST_CODE, len(str(count)) + 1)
        digest = hashlib.shake_128(f"{self._split} {place} {count}".encode()).digest(width)
        return "".join(letters[byte % len(letters)] for byte in digest)


def padded(name: str, depth: int) -> str:
    """With at least `depth` folders.

    >>> padded("digits/1", 2), padded("beep", 2)
    ('digits/./1', '././beep')
    """
    *folders, stem = name.split("/")
    return "/".join([*folders, *[NO_FOLDER] * (depth - len(folders)), stem])


def _unpadded(name: str) -> str:
    *folders, stem = name.split("/")
    return "/".join([*takewhile(lambda each: each != NO_FOLDER, folders), stem])


def _safe(value: object) -> str:
    return _UNSAFE.sub("x", str(value)[:_LONGEST]) or "x"


def _cut(texts: Sequence[str], earlier: Sequence[Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    """The words of names, each with the separator before it. They are taken off the end while nearly all have one."""
    words: list[tuple[str, Sequence[str]]] = []
    while len(words) < _MOST_SLOTS and not any(_are_copies(texts, each) for each in earlier):
        for pattern in (_LAST_WORD, _LAST_DIGITS):
            found = list(map(pattern.fullmatch, texts))
            separator, count = Counter(each and each[2] for each in found).most_common(1)[0]
            heads = {each[1] for each in found if each}
            # The digits at the end of a hash are no word, and neither is the 1 in every "t1".
            is_word = pattern is _LAST_WORD or len(heads) < min(len(set(texts)), len(texts) // _SAMPLES_PER_VALUE + 1)
            if separator is not None and count >= _NEARLY_ALL * len(texts) and is_word:
                break
        else:
            break
        usual = next(each for each in found if each and each[2] == separator)
        parts = [each if each and each[2] == separator else usual for each in found]
        texts, last = [each[1] for each in parts], [each[3] for each in parts]
        words[:0] = [(each or separator, piece) for each, piece in (_cut(last, earlier) if separator else [("", last)])]
    return [("", texts), *words]


def _are_copies(texts: Sequence[str], others: Sequence[str]) -> bool:
    return len(set(texts)) > 1 and sum(map(str.__eq__, texts, others)) >= _NEARLY_ALL * len(texts)


def _slots(pieces: Sequence[tuple[str, Sequence[str], bool]], least: int) -> tuple[Slot, ...]:
    """From each piece's separator, its text in every name, and whether it is a whole folder that samples share."""
    slots = []
    for number, (separator, texts, is_folder) in enumerate(pieces):
        distinct, made = set(texts), _generated(separator, texts)
        source = next((at for at in range(number) if _are_copies(texts, pieces[at][1])), None)
        if source is not None:
            slots.append(Slot("copy", separator, source=source))
        elif len(distinct) == 1 and not is_folder:
            slots.append(Slot("text", separator, texts[0]) if len(texts) >= least else made)
        elif is_folder or len(distinct) * _SAMPLES_PER_VALUE <= len(texts):
            name = f"folder_{number}" if is_folder else f"name_{number}"
            slots.append(Slot("column", separator, name, alphabet=made.alphabet, width=made.width))
        else:
            slots.append(made)
    if not any(slot.role in ("number", "code") for slot in slots):
        # The names differ only as a whole, so the last number, or else the last word, counts within the others.
        own = [number for number, slot in enumerate(slots) if slot.role != "copy"]
        last = max(own, key=lambda number: (slots[number].role == "column", slots[number].alphabet == "digits", number))
        slots[last] = _generated(*pieces[last][:2])
    return tuple(slots)


def _refitted(slot: Slot, texts: Sequence[str], least: int) -> Slot:
    if slot.role == "text":
        return replace(slot, text=texts[0]) if len(set(texts)) == 1 and len(texts) >= least else slot
    return _generated(slot.separator, texts) if slot.role in ("number", "code") else slot


def _generated(separator: str, texts: Sequence[str]) -> Slot:
    """The slot that makes texts like these. It holds none of them."""
    characters, width = set("".join(texts)), min(median_low(map(len, texts)), _LONGEST)
    alphabet: Alphabet = next((name for name, letters in _ALPHABETS.items() if characters <= set(letters)), "any")
    if alphabet != "digits":
        return Slot("code", separator, alphabet=alphabet, width=width)
    numbers = set(map(int, texts))
    low, span = min(numbers), max(numbers) - min(numbers) + 1
    counts: Counting = "in_groups" if len(numbers) < len(texts) else "up" if span <= 2 * len(numbers) else "sparsely"
    return Slot(
        "number",
        separator,
        alphabet=alphabet,
        width=width if any(text.startswith("0") and len(text) > 1 for text in texts) else 0,
        start=_rounded_down(low),
        span=span if counts == "in_groups" and span <= 2 * len(numbers) else _rounded_down(span),
        counts=counts,
    )


def _rounded_down(number: int) -> int:
    """To its first digit."""
    return number - number % int(10 ** (len(str(number)) - 1))
