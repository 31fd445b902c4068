"""Fitting the leaves of a template, and sets of tags."""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from ....schema.blocks import Array
from ...base.personal_text import SHORT_VOCABULARY
from ...stats.counting import first_of_each_entity
from ...stats.knots import Knots, fit_knots, rounded
from ...stats.pattern import Pattern
from .delimiters import QUOTES, Delimiters, unquote
from .examples import Examples
from .node import ENOUGH_SERIALS
from .slots import NUMBER, Case, Code, Fixed, Numeral, Vocabulary, Words, case_of, in_case
from .tree import Tags

#: The words of JSON, Python and URLs. Like punctuation, they tell the format and nothing of a row.
KEYWORDS = frozenset({"true", "false", "null", "NaN", "True", "False", "None", "http", "https"})
# Where months, hours, days, minutes, latitudes, percentages, longitudes and bytes end.
_NATURAL_LIMITS = (1, 12, 23, 31, 59, 90, 100, 180, 255)
_MOST_DECIMALS = 9
# The detail of a histogram that a slot keeps for itself.
_STEPS, _MOST_EXACT = 12, 32
# From this many digits on, a piece of a personal value could tell whose it is.
_DIGITS_OF_A_CODE = 4
_MOST_COMMON_VALUES, _MOST_RARE_VALUES, _MOST_FLAGS = 500, 200, 24
# Two items are in order by chance half the time. A sorted list may have a few tags that were added at its end.
_MOSTLY_SORTED = 0.9
# Values are a vocabulary if each occurs this often on average.
_REPEATS_IN_A_VOCABULARY = 4


def fit_constant(examples: Examples) -> Fixed:
    text = examples.texts[0]
    if text in KEYWORDS or not any(map(str.isalnum, text)):
        return Fixed(text)
    if examples.is_shared and (NUMBER.fullmatch(text) or examples.keeps_text):
        return Fixed(text)
    return Fixed(examples.context.stand_in(text, like=text), stand_in=True)


def fit_code(examples: Examples) -> Code:
    keeps_text = examples.is_shared and examples.keeps_text
    return Code(Pattern.fit(examples.distinct, keeps_text, examples.context.min_rows))


def fit_number(examples: Examples) -> Numeral | Code:
    texts = examples.distinct
    wholes = [re.split(r"[.e]", text.lstrip("-"))[0] for text in texts]
    widths = set(map(len, wholes))
    is_a_key = examples.context.purpose != "column"
    is_guarded = examples.personal or is_a_key
    if is_guarded and len(widths) == 1 and min(widths) >= _DIGITS_OF_A_CODE and all(map(str.isdigit, texts)):
        return fit_code(examples)
    values = np.array([float(text.replace(",", "")) for text in examples.texts])
    places = [len(text.partition(".")[2]) for text in texts]
    is_float = max(places) > _MOST_DECIMALS or any("e" in text for text in texts)
    # Drawn together, the pieces of a frequent IP address would meet again.
    part = "" if is_guarded else examples.new_part("number")
    is_whole = bool((values % 1 == 0).all())
    step = 1.0 if is_whole else 10.0 ** -min(max(places), _MOST_DECIMALS)
    low, high = _round_limits(values)
    return Numeral(
        (low, high),
        None if is_float else (min(places), max(places)),
        padding=min(widths) if any(len(whole) > 1 and whole[0] == "0" for whole in wholes) else 0,
        thousands=any("," in text for text in texts),
        part=part,
        knots=None if part else fit_distribution(values, examples),
        radix=min(int((high - low) / step) + 1 if is_a_key else _radix(values / step), ENOUGH_SERIALS),
        step=step,
    )


def fit_distribution(values: Array, examples: Examples) -> Knots:
    """`values` has a number for each example."""
    is_whole, min_rows = bool((values % 1 == 0).all()), examples.context.min_rows
    # Counted by rows, the shares would peak at each piece of a frequent address.
    once_each = values[first_of_each_entity(values, examples.holders)]
    if examples.personal or examples.context.withheld:
        return fit_knots(once_each, is_whole, min_rows, _STEPS, _MOST_EXACT)
    return fit_knots(values, is_whole, min_rows, _STEPS, _MOST_EXACT, examples.holders)


def fit_words(examples: Examples) -> Words:
    is_category = is_vocabulary(examples)
    words = Words(_usual_length(examples), _usual_case(examples))
    spaced = examples.share(lambda text: " " in text)
    words.spaces = "most" if spaced > 0.5 else "some" if spaced else "none"
    words.shortest = max(min(3, *map(len, examples.distinct)), 1)
    if part := examples.new_part("category" if is_category else "text"):
        longest = max(map(len, examples.distinct))
        words.part, words.length = part, int(rounded(longest, longest / 3, direction=1))
        words.role, words.personal = "category" if is_category else "text", examples.are_private_words
    elif is_category:
        words.vocabulary = _vocabulary(examples)
    return words


def is_vocabulary(examples: Examples, most: int = SHORT_VOCABULARY * 4) -> bool:
    most = min(most, len(examples) // _REPEATS_IN_A_VOCABULARY)
    return examples.context.purpose != "stand-ins" and len(examples.distinct) <= most


def fit_tags(examples: Examples, delimiters: Delimiters, lists: Sequence[Sequence[str]]) -> Tags | None:
    """None unless the lists are sets of plain words that recur."""
    items = examples.items(lists)
    quote = items.texts[0][:1] if delimiters.nested else ""
    if delimiters.nested:
        if quote not in QUOTES or not all(unquote(text) and "\\" not in text for text in items.distinct):
            return None
        lists = [[item[1:-1] for item in each] for each in lists]
        items = examples.items(lists)
    are_sets = np.mean([len(set(each)) == len(each) for each in lists]) > 0.98
    is_plain = all(text and not (quote and quote in text) for text in items.distinct)
    has_digits = items.digit_share > 0.5
    if not (are_sets and is_plain and is_vocabulary(items, len(items))) or has_digits:
        return None
    vocabulary, part = _vocabulary(items), examples.new_part("tags")
    flagged = max(min(vocabulary.real, _MOST_FLAGS, examples.context.parts_left), 0) if part else 0
    examples.context.parts += ["flag"] * flagged
    others = np.array([len(set(each).difference(vocabulary.values[:flagged])) for each in lists])
    return Tags(
        delimiters,
        fit_distribution(others, examples),
        part,
        vocabulary,
        quote="'" if quote == "'" else '"' if quote else "",
        flagged=flagged,
        may_be_empty=not all(lists),
        is_sorted=bool(np.mean([list(each) == sorted(each) for each in lists if len(each) > 1] or 0) > _MOSTLY_SORTED),
    )


def _vocabulary(examples: Examples) -> Vocabulary:
    groups = examples.grouped(str)
    shared = {str(text): len(own) for text, own in groups.items() if len(own) >= examples.context.min_rows}
    common = [text for text in shared if groups[text].is_shared][:_MOST_COMMON_VALUES]
    counts = [shared[text] for text in common]
    real = common if examples.keeps_text else []
    if rare := min(len(groups) - len(common), _MOST_RARE_VALUES):
        counts += [math.ceil((len(examples) - sum(counts)) / rare)] * rare
    like = in_case("x" * max(_usual_length(examples), 2), _usual_case(examples))
    stand_ins = [examples.context.stand_in(f"{like} {number}", like) for number in range(len(counts) - len(real))]
    return Vocabulary(real + stand_ins, counts, len(real), withheld=len(real) < len(common))


def _usual_length(examples: Examples) -> int:
    """Long enough for random letters to give as many different words."""
    needed = math.ceil(math.log(2 * len(examples.distinct), len(string.ascii_lowercase)))
    return max(median_low(map(len, examples.texts)), needed)


def _usual_case(examples: Examples) -> Case:
    return Counter(map(case_of, examples.distinct)).most_common(1)[0][0]


def _round_limits(values: Array) -> tuple[float, float]:
    """Limits that tell no more of the extremes than their sign, their digits and whether they could be, say, bytes."""

    def above(size: float) -> float:
        widest = 10.0 ** len(str(math.ceil(size))) - 1
        return min([widest, *(float(limit) for limit in _NATURAL_LIMITS if limit >= size)])

    low, high = float(values.min()), float(values.max())
    least = -above(-low) if low < 0 else 0.0 if low < 1 else 10.0 ** (len(str(int(low))) - 1)
    return least, above(high) if high > 0 else 0.0


def _radix(steps: Array) -> int:
    """A power of two, up to a quarter of the interquartile range: moving a number so far hardly blurs it."""
    low, high = np.quantile(steps, [0.25, 0.75])
    return int(2 ** math.floor(math.log2(max((high - low) / 4, 1))))
