"""Shares of rows that are known within bounds, and whether chance explains how two of them differ."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ..checks.batch import percent
from ..checks.significance import Share

# A share whose bounds are closer than this is given as one figure.
_AS_GOOD_AS_EXACT = 0.002


class Shares(NamedTuple):
    least: Array
    most: Array
    #: The independent rows that they were measured in, and how far each may be off besides.
    rows: float
    slack: float = 0.0

    @staticmethod
    def exactly(shares: float | Array, rows: float, slack: float = 0.0) -> Shares:
        return Shares(np.atleast_1d(shares), np.atleast_1d(shares), rows, slack)

    def in_words(self, place: int, is_the_larger: bool) -> str:
        least, most = float(self.least[place]), float(self.most[place])
        if most - least < _AS_GOOD_AS_EXACT:
            return percent(least) if most else "0%"
        return f"at least {percent(least)}" if is_the_larger else f"at most {percent(most)}"


class Gap(NamedTuple):
    """How one of some shares has changed."""

    place: int
    size: float
    has_grown: bool
    #: The two shares, in words.
    before: str
    now: str


def widest_gap(old: Shares, new: Shares, needed: float) -> Gap | None:
    """Among the shares whose nearest bounds are further apart than chance explains."""
    now = np.clip(old.most, new.least, new.most)
    before = np.clip(now, old.least, old.most)
    is_sure = Share(before, old.rows, old.slack + new.slack).evidence(now, new.rows) > needed
    if not is_sure.any():
        return None
    place = int(np.where(is_sure, np.abs(now - before), 0).argmax())
    size, has_grown = abs(float(now[place] - before[place])), bool(now[place] > before[place])
    return Gap(place, size, has_grown, old.in_words(place, not has_grown), new.in_words(place, has_grown))


def for_each_of(count: int, needed: float) -> float:
    """The evidence that one of so many shares needs. `needed` already allows for four."""
    return needed + math.log(max(count / 4, 1))
