"""What version 3 has changed in the models of text."""

from __future__ import annotations

from typing import Any

# Version 2 stored a mean length for the first 8 common words, the next 8, the next 16, and so on.
_WORDS_IN_THE_FIRST_RANGE = 8
# A symbol's style is its script's index times this, plus its case.
_CASES = 3


def migrate(model: dict[str, Any]) -> None:
    """Rewrite, in place, the "model" of a version 2 profile."""
    for fitted in model["fields"].values():
        kind = fitted["kind"]
        if kind["kind"] == "tokens":
            # A body's last token is now drawn like any other.
            kind.pop("closing", None)
        elif kind["kind"] in ("text", "texts"):
            _merge_word_lengths(kind["prose"]["vocabulary"], kind["prose"]["chain"]["counts"])


def _merge_word_lengths(vocabulary: dict[str, Any], counts: list[int]) -> None:
    """Replace each script's mean word lengths by range of ranks with their mean, weighted by the words' counts."""
    by_range = vocabulary.get("common_lengths", [])
    if not by_range:
        return
    letters, words = [0.0] * len(by_range), [0] * len(by_range)
    for rank in range(len(counts) - len(vocabulary["rare_lengths"])):
        script = vocabulary["styles"][rank] // _CASES
        letters[script] += counts[rank] * by_range[script][(rank // _WORDS_IN_THE_FIRST_RANGE).bit_length()]
        words[script] += counts[rank]
    vocabulary["common_lengths"] = [
        round(total / count, 1) if count else 1 for total, count in zip(letters, words, strict=True)
    ]
