"""The audit of structure: which facts hold in all real rows, beyond chance, and not in the twin?

No list of rules is complete, so the `probes` propose facts without knowing how a twin is made.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..base.arrangement import Arrangement
from ..base.field import Field
from ..base.ignored import Ignored
from ..base.kind import Previewed, Scalar
from ..base.messages import some
from ..base.profile import DatasetProfile
from ..base.table import Table
from ..base.twin import Twin
from .probes import arithmetic, keys, lists, parsing, substrings
from .probes.rows import EVIDENCE, Fact, Rows, joint_identities, shuffled
from .probes.terms import Term, lengths_of, terms_of

Fields = Mapping[str, Field]

#: A column is named in one fact only, so the more telling probes come first.
PROBES: list[Callable[[Rows], Iterator[Fact]]] = [
    substrings.substrings,
    parsing.parsing,
    lists.ends,
    lists.members,
    lists.successions,
    keys.constants_of_roles,
    lists.properties,
    parsing.patterns,
    lists.markers,
    arithmetic.formulas,
    keys.unique_tuples,
    keys.inclusions,
    keys.constants_within_groups,
    arithmetic.orderings,
]

_LEAST_ROWS, _MOST_ITEMS, _ROWS_IN_ORDER, _FACTS_SHOWN = 30, 20_000, 500, 5
# A column with at most this many texts is a category, whose stand-ins are told of in a note.
_MOST_CATEGORIES = 20
# Where a few real rows break a fact too, the twin must do so this many times as often as they may.
_FAR_MORE_OFTEN = 4
# Stand-ins for the rare values of a category fill less than this share of a twin's rows.
_RARE = 0.25
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlist = 60, 12


class LostFact(NamedTuple):
    fact: Fact
    #: The shares of the real rows and of the twin's that break it.
    real: float
    twin: float
    #: The values of one of the latter.
    example: str

    def __str__(self) -> str:
        rows = "all real rows" if not self.real else f"{math.floor(100 * (1 - self.real))}% of the real rows"
        broken = f"{max(self.twin, 0.01):.0%} of the twin's rows break that, such as one with {self.example}"
        return f"In {rows}, {self.fact.sentence}, but {broken}. {self.fact.advice}".rstrip()


def audit_structure(profile: DatasetProfile, real: Table, twin: Table, row_numbers: Array | None) -> None:
    """`row_numbers` says where each real row stood, if their order is one that a twin should keep."""
    names = [name for name in profile.spec if not isinstance(profile.kinds[name], Ignored | Previewed)]
    # The path beside an encoded file is made nameless on purpose.
    names = [
        name for name in names if not (name.endswith("path") and name.removesuffix("path") + "bytes" in real.fields)
    ]
    hidden = {name for name in names if profile.kinds[name].gains_from_text()}
    lost = lost_facts(*({name: table.field(name) for name in names} for table in (real, twin)), hidden=hidden)
    if row_numbers is not None:
        lost += _lost_order(profile, real, np.argsort(row_numbers))
    warn_of(lost, profile)


def _lost_order(profile: DatasetProfile, real: Table, order: Array) -> list[LostFact]:
    """A twin is sorted by one of the columns that the real rows are sorted by, and never by a key."""
    fields = {name: real.field(name).take(order) for name in profile.spec if isinstance(profile.kinds[name], Scalar)}
    terms = [term for field in fields.values() for term in terms_of(field, opaque=False)]
    in_order, count = Rows(fields, len(real), terms), min(len(real), _ROWS_IN_ORDER)
    facts = list(keys.sortedness(in_order))
    if not facts or count < _LEAST_ROWS:
        return []
    draw = Arrangement(Twin(profile, 0, "judge", count), count).draw(np.arange(count))
    twin = Rows({fact.terms[0].column: draw.field(fact.terms[0].column) for fact in facts}, count)
    lost = [found for fact in facts if (found := _tried(fact, in_order, twin, in_order))]
    return lost[:1] if len(lost) == len(facts) else []


def warn_of(lost: list[LostFact], profile: DatasetProfile) -> None:
    """If there are any, add to `profile.warnings` and mark `profile.fidelity` as not trusted."""
    if not lost:
        return
    others = [each.fact.terms[0].column for each in lost[_FACTS_SHOWN:]]
    also = [f"More is lost in {some(others)}."] if others else []
    advice = (
        f"If your code relies on that, mend the column with columns={{{lost[0].fact.terms[0].column!r}: "
        "stubs.Computed(...)} in dataset_path, dataset_lookalike or stubs, or keep those tests to real data."
    )
    profile.warnings.append(" ".join(["The twin loses structure.", *map(str, lost[:_FACTS_SHOWN]), *also, advice]))
    profile.fidelity = profile.fidelity and replace(profile.fidelity, trusted=False)


def lost_facts(real: Fields, twin: Fields, *, hidden: Collection[str] = ()) -> list[LostFact]:
    """None is about a column that an earlier one names, since the two would mostly have one cause.

    The twin has stand-ins for the text of the `hidden` columns.
    """
    # Facts are sought in as many rows as the twin has: more would repeat more keys, and hold more values.
    count = min(map(len, [*real.values(), *twin.values()]), default=0)
    if count < _LEAST_ROWS:
        return []
    lost, told = [], set[str]()
    for axis, terms in _terms_by_axis(real, hidden).items():
        rows = count if axis is None else _rows_of_few_items(real[axis], count)
        probed, drawn = Rows(real, rows, terms, axis), Rows(twin, rows, axis=axis)
        sampled = Rows(real, max(map(len, real.values())), axis=axis)
        for fact in (fact for probe in PROBES for fact in probe(probed)):
            if fact.terms[0].column not in told and (found := _tried(fact, probed, drawn, sampled)):
                lost.append(found)
                told |= {term.column for term in fact.terms}
    return lost


def _terms_by_axis(real: Fields, hidden: Collection[str]) -> dict[str | None, list[Term]]:
    """The terms of the rows under None, and under one of each set of equally long lists also those of their items."""
    terms: list[Term] = []
    for name, field in real.items():
        terms += terms_of(field, opaque=name in hidden and field.single and field.distinct <= _MOST_CATEGORIES)
    of_rows = [term for term in terms if not term.per_item]
    repeated = [term for term in of_rows if term.is_column or term.sort == "length"]
    found: dict[str | None, list[Term]] = {}
    axes: dict[bytes, str] = {}
    for term in (term for term in terms if term.per_item):
        axis = axes.setdefault(lengths_of(real[term.column]).tobytes(), term.column)
        found.setdefault(axis, list(repeated)).append(term)
    return found | {None: of_rows}


def _rows_of_few_items(lists: Field, most: int) -> int:
    return min(int(np.searchsorted(lengths_of(lists).cumsum(), _MOST_ITEMS)) + 1, most)


def _tried(fact: Fact, probed: Rows, twin: Rows, sampled: Rows) -> LostFact | None:
    """The cheap tests come first, and most facts go no further than the twin."""
    places, broken = twin.tried(fact)
    if len(broken) and len(fact.terms) > 1:
        broken = broken[~np.any([_are_rare_stand_ins(term, twin, sampled)[broken] for term in fact.terms], axis=0)]
    if not len(broken):
        return None
    twin_rows, broken_rows = (len(np.unique(twin.owners[each])) for each in (places, broken))
    real_places, real_values = probed.complete(fact.terms)
    real_rows = len(np.unique(probed.owners[real_places]))
    # Fisher's exact test: were both alike, each broken row would be the twin's with the twin's share of the rows.
    if broken_rows * math.log1p(real_rows / twin_rows) < EVIDENCE:
        return None
    if _breaks(fact, probed) > fact.exceptions or not _is_beyond_chance(fact, real_values):
        return None
    share = _breaks(fact, sampled)
    if share > fact.exceptions or (share and broken_rows / twin_rows < _FAR_MORE_OFTEN * fact.exceptions):
        return None
    return LostFact(fact, share, broken_rows / twin_rows, _example(fact, twin, int(broken[0])))


def _are_rare_stand_ins(term: Term, twin: Rows, real: Rows) -> Array:
    """Where a twin of mostly real categories has a made-up one. For privacy, nothing is known of what it stands for."""
    if term.sort != "text":
        return np.zeros(len(twin), bool)
    known = set(real[term].values.tolist())
    made_up = np.array([each not in known for each in twin[term].values.tolist()]) & twin[term].present
    return np.asarray(made_up & (made_up.mean() < _RARE))


def _breaks(fact: Fact, rows: Rows) -> float:
    """The share of the values that break a fact."""
    places, broken = rows.tried(fact)
    return len(broken) / max(len(places), 1)


def _is_beyond_chance(fact: Fact, values: list[Array]) -> bool:
    """A permutation test. What holds trivially, or since two ranges lie apart, survives a shuffle of one column."""
    if len(values) == 1 or fact.scope == "set":
        return True
    if fact.scope == "row":
        # Rows with the same values, such as those of one entity, are one piece of evidence.
        distinct = np.unique(joint_identities(*values), return_index=True)[1]
        values = [each[distinct] for each in values]
    return bool(fact.broken(shuffled(values[0]), *values[1:]).sum() >= EVIDENCE)


def _example(fact: Fact, twin: Rows, place: int) -> str:
    """The values in the order in which the fact's terms stand, as in `end=3, start=5`."""
    return ", ".join(f"{term.column}={shown(term, twin[term].values[place])}" for term in fact.terms)


def shown(term: Term, value: object) -> str:
    if term.sort in ("emptiness", "length"):
        return f"(of length {value})" if term.sort == "length" else "(empty)" if value else "(filled)"
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    return _SHORT.repr(plain) if isinstance(plain, str | list) else str(plain)
