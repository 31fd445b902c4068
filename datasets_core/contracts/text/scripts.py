"""Writing systems: splitting text into words, and pseudowords in each script."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from ...randomness import hashing
from ...randomness.permutation import computed
from ...schema.blocks import Array
from .ragged import to_uniform

MAX_WORD_LENGTH = 64
# A pseudoword grows by a letter after this many of its spellings were taken.
_TRIES_PER_LENGTH = 12

WordLength = Annotated[float, Meta(ge=1, le=MAX_WORD_LENGTH)]


class Script(NamedTuple):
    #: The code points that belong to it, and those that its pseudowords are spelt with.
    block: range
    letters: range
    #: Without spaces between words, each character counts as one.
    spaced: bool = True


#: Any other script gets Latin pseudowords.
SCRIPTS = {
    "latin": Script(range(0x41, 0x250), range(0x61, 0x7B)),
    "digits": Script(range(0x30, 0x3A), range(0x30, 0x3A)),
    "greek": Script(range(0x370, 0x400), range(0x3B1, 0x3C2)),
    "cyrillic": Script(range(0x400, 0x530), range(0x430, 0x450)),
    "armenian": Script(range(0x530, 0x590), range(0x561, 0x587)),
    "hebrew": Script(range(0x590, 0x600), range(0x5D0, 0x5EB)),
    "arabic": Script(range(0x600, 0x780), range(0x627, 0x63B)),
    "devanagari": Script(range(0x900, 0x980), range(0x915, 0x929)),
    "bengali": Script(range(0x980, 0xA00), range(0x995, 0x9A9)),
    "gurmukhi": Script(range(0xA00, 0xA80), range(0xA15, 0xA29)),
    "gujarati": Script(range(0xA80, 0xB00), range(0xA95, 0xAA9)),
    "tamil": Script(range(0xB80, 0xC00), range(0xBAE, 0xBBA)),
    "telugu": Script(range(0xC00, 0xC80), range(0xC15, 0xC29)),
    "kannada": Script(range(0xC80, 0xD00), range(0xC95, 0xCA9)),
    "malayalam": Script(range(0xD00, 0xD80), range(0xD15, 0xD29)),
    "georgian": Script(range(0x10A0, 0x1100), range(0x10D0, 0x10F1)),
    "ethiopic": Script(range(0x1200, 0x1380), range(0x1200, 0x1249)),
    "hangul": Script(range(0xAC00, 0xD7A4), range(0xAC00, 0xD7A4)),
    "thai": Script(range(0xE01, 0xE4F), range(0xE01, 0xE2F), spaced=False),
    "myanmar": Script(range(0x1000, 0x1040), range(0x1000, 0x1022), spaced=False),
    "khmer": Script(range(0x1780, 0x17D4), range(0x1780, 0x17A3), spaced=False),
    "hiragana": Script(range(0x3041, 0x30A0), range(0x3041, 0x3097), spaced=False),
    "katakana": Script(range(0x30A1, 0x30FB), range(0x30A1, 0x30FB), spaced=False),
    "han": Script(range(0x3400, 0xA000), range(0x4E00, 0x9FA6), spaced=False),
    "emoji": Script(range(0x1F300, 0x1FB00), range(0x1F400, 0x1F4FD), spaced=False),
}
NAMES = list(SCRIPTS)
SPACED = np.array([script.spaced for script in SCRIPTS.values()])
_FIRST_LETTERS = np.array([script.letters.start for script in SCRIPTS.values()], np.uint64)
_LETTER_COUNTS = np.array([len(script.letters) for script in SCRIPTS.values()], np.uint64)
_LONG_VOWEL = "\u30fc"
# What `_word_pattern` finds in ASCII, in half the time.
_ASCII_WORD = re.compile(r"([A-Za-z0-9]+(?:'[A-Za-z0-9]+)*)")
# Latin pseudowords alternate these, so that a subword tokenizer cuts them into few pieces.
_CONSONANTS, _VOWELS = (np.array(list(map(ord, each)), np.uint64) for each in ("bcdfghklmnprstvw", "aeiou"))


def split(text: str, max_words: int) -> list[str]:
    """Separators and words in turn, beginning with a separator, which may be empty. The last piece is the rest."""
    return _pattern_for(text).split(text, max_words)


def count_words(text: str) -> int:
    return len(_pattern_for(text).findall(text))


def word_bounds(text: str) -> Array:
    """The offset of each word's first character and of the one after its last, shape (words, 2)."""
    return np.array([word.span() for word in _pattern_for(text).finditer(text)], np.int64).reshape(-1, 2)


def has_words(text: str) -> bool:
    return _pattern_for(text).search(text) is not None


@cache
def script_of(character: str) -> int:
    """The index in `NAMES` of the character's script."""
    if character.isdecimal() or character == _LONG_VOWEL:
        return NAMES.index("digits" if character.isdecimal() else "katakana")
    return next((number for number, script in enumerate(SCRIPTS.values()) if ord(character) in script.block), 0)


def pseudowords(seeds: Array, scripts: Array, lengths: Array) -> Array:
    """A random word in lower case for each seed. All arrays have the shape (words,), and `scripts` indexes `NAMES`."""
    longest = int(lengths.max(initial=1))
    bits = hashing.words(0, seeds, longest) >> np.uint64(8)
    starts_with_a_vowel = hashing.mix(seeds)[:, None] % np.uint64(4) == 0
    is_vowel = starts_with_a_vowel ^ (np.arange(longest) % 2 == 1)
    latin = np.where(is_vowel, _VOWELS[bits % np.uint64(len(_VOWELS))], _CONSONANTS[bits % np.uint64(len(_CONSONANTS))])
    other = _FIRST_LETTERS[scripts][:, None] + bits % _LETTER_COUNTS[scripts][:, None]
    codes = np.where(np.arange(longest) < lengths[:, None], np.where(scripts[:, None] == 0, latin, other), 0)
    return _as_strings(codes)


def unique_pseudowords(numbers: Array, key: int, script: int, length: int) -> Array:
    """A word of `length` letters for each of `numbers`. Distinct numbers get distinct words until those run out."""
    letters = np.array(SCRIPTS[NAMES[script]].letters, np.uint64)
    alphabets = [(_CONSONANTS, _VOWELS)[position % 2] if script == 0 else letters for position in range(length)]
    capacity = min(math.prod(map(len, alphabets)), 2**60)
    # The letters are the digits of the permuted number, in a mixed radix.
    rest, codes = computed(numbers.astype(np.uint64) % np.uint64(capacity), capacity, key), []
    for alphabet in alphabets:
        rest, digits = np.divmod(rest, len(alphabet))
        codes.append(alphabet[digits])
    return _as_strings(np.stack(codes, axis=1))


def distinct_pseudowords(mean_lengths: Array, scripts: Array) -> Array:
    """Words of about these lengths in these scripts, no two alike. All arrays have the shape (words,)."""
    waiting, tries = np.arange(len(scripts)), 0
    lengths = draw_lengths(mean_lengths, waiting, scripts)
    taken: dict[str, int] = {}
    while len(waiting):
        seeds = hashing.mix(waiting, tries + 1)
        words = pseudowords(seeds, scripts[waiting], lengths[waiting] + tries // _TRIES_PER_LENGTH)
        clashes = [taken.setdefault(word, index) != index for word, index in zip(words, waiting.tolist(), strict=True)]
        waiting, tries = waiting[clashes], tries + 1
    return np.array(sorted(taken, key=taken.__getitem__), object)


def draw_lengths(means: Array, seeds: Array, scripts: Array) -> Array:
    """Word lengths, shape (words,), that are uniform within a third of their means. 1 in a script without spaces."""
    spread, rounding = (to_uniform(hashing.mix(seeds, stream)) for stream in (101, 102))
    lengths = (means * (2 + 2 * spread) / 3 + rounding).astype(np.int64).clip(1)
    return np.where(SPACED[scripts], lengths, 1)


def _as_strings(codes: Array) -> Array:
    """From code points, shape (words, letters), padded with 0."""
    words: Array = codes.astype(np.uint32).view(f"U{codes.shape[1]}")[:, 0].astype(object)
    return words


def _pattern_for(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _word_pattern()


@cache
def _word_pattern() -> re.Pattern[str]:
    unspaced = "".join(f"{chr(each.block[0])}-{chr(each.block[-1])}" for each in SCRIPTS.values() if not each.spaced)
    unspaced += _LONG_VOWEL
    # Accents and the vowel signs of Indian scripts are no letters to `\w`.
    marks = "".join(each for each in map(chr, range(0x300, 0xE00)) if unicodedata.category(each) in ("Mn", "Mc"))
    letter = rf"[^\W_{unspaced}]"
    return re.compile(rf"([{unspaced}]|{letter}+(?:[{marks}]+{letter}*|['\u2019]{letter}+)*)")
