"""`Baseline`: what a recording measures for checks alone. No twin reads it."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0, le=2**40)]
Strength = Annotated[float, Meta(ge=-1, le=1)]


class Extent(Struct, array_like=True):
    """The range, ties and count of some numbers, which their histogram does not tell."""

    #: Round bounds on all of them, the twin's included.
    low: float
    high: float
    #: The most rows that share a value for which the histogram has no count.
    largest_tie: Count
    #: The share of the sampled rows that have a number.
    present: Annotated[float, Meta(gt=0, le=1)]


class FieldBaseline(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What checks expect of one field, beyond what its kind holds."""

    extent: Extent | None = None
    summaries: dict[str, Extent] = {}
    #: The limits of a number as they were recorded, by which a check knows those that were edited.
    allowed: tuple[float | None, float | None] = (None, None)
    #: Of categories whose text is not stored: the rows of each `spelling`, and the codes in alphabetical order.
    spellings: dict[str, Count] = {}
    alphabetical: list[Count] = []


class Correlation(Struct, array_like=True):
    """Two single values that are correlated at least this strongly both in the real rows and in the twin."""

    first: str
    second: str
    strength: Strength
    rows: Count
    #: Of two closely correlated quantities: the largest difference of their ranks, as a share of the rows.
    max_rank_gap: Annotated[float, Meta(ge=0, le=1)] = 1.0


class MissingPattern(Struct, array_like=True):
    """`follower` is mostly missing where the value of `leader` is in one of the `cells`, and seldom elsewhere."""

    follower: str
    leader: str
    cells: list[Count]
    #: The share of rows that go against that: in the real rows or in the twin, whichever is more.
    exceptions: Annotated[float, Meta(ge=0, le=1)]


class Probe(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """How well the label or the target follows from the other columns, by a small linear model."""

    #: The fields that it reads.
    fields: list[str]
    rows: Count
    #: The correlation of predictions and answers in the real rows, and the lesser of that and the twin's.
    real: Strength
    strength: Strength
    #: The chosen features, each as its field's place in `fields` and its own number, and their weights for each answer.
    features: list[tuple[Count, Count]] = []
    weights: list[list[float]] = []
    #: The codes of the classes that are predicted, and the strength for each alone.
    classes: list[float] = []
    class_strengths: list[Strength] = []
    #: In place of weights that would give text away: the strength that a model learns from so many rows.
    learnt: list[tuple[Count, Strength]] = []

    def __post_init__(self) -> None:
        answers = max(len(self.classes), 1)
        if len(self.weights) != len(self.features) or any(len(each) != answers for each in self.weights):
            raise ValueError("a probe needs a weight for each feature and answer")
        if any(place >= len(self.fields) for place, _ in self.features) or len(self.class_strengths) > answers:
            raise ValueError("a probe names a field or a class that it does not have")


class Baseline(Struct, omit_defaults=True, forbid_unknown_fields=True):
    fields: dict[str, FieldBaseline] = {}
    #: For the real rows and for the twin: how many repeat an earlier one, and of how many.
    duplicates: list[tuple[Count, Count]] = field(name="repeats", default_factory=list)
    correlations: list[Correlation] = field(name="links", default_factory=list)
    probe: Probe | None = None
    missing_patterns: list[MissingPattern] = field(name="gap_patterns", default_factory=list)
    #: Of data that is larger than its sample: the rows that a second pass tested, and those that failed each test.
    tested_rows: Count = 0
    #: Under `Rule.id` and `Violation.id_in`.
    exceptions: dict[str, Count] = {}

    def of_field(self, name: str) -> FieldBaseline:
        return self.fields.get(name) or FieldBaseline()
