"""`JointModel`: the order in which single values are drawn, and the step that draws each."""

from __future__ import annotations

from msgspec import Struct

from ...base.parent import Parent
from ...relational.steps import EntityKey, EntitySize
from ...series.model import InSeries, Series
from .conditional import Conditional
from .factors import Factored, Factors
from .mixture_step import JointMixture, MixtureStep
from .outcome import Outcome


class JointModel(Struct, omit_defaults=True, forbid_unknown_fields=True):
    order: list[str] = []
    #: A field that a rule computes has none.
    steps: dict[str, Conditional | Factored | InSeries | Outcome | EntitySize | EntityKey | MixtureStep] = {}
    factors: Factors | None = None
    series: Series | None = None
    #: Each stands after its child.
    parents: list[Parent] = []
    mixture: JointMixture | None = None
