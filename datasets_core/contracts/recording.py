"""`Recording`: a sample on its way to a contract. Kinds and rules ask it about the other columns and the options."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..errors import ArgumentError
from ..forms.form import Form
from ..forms.frame import FrameForm
from ..schema import arguments
from ..schema.blocks import Array
from .description import Entry, Place
from .draw import groups_of
from .field import Field, flag_of
from .kinds.category import Category
from .kinds.ignored import Ignored
from .kinds.kind import Kind, kinds
from .kinds.number import Number
from .kinds.one_hot import OneHot, class_of
from .options import Options
from .outcome_choice import choose
from .sample import Sample
from .table import Table

# Every fourth row is kept from the tuning of a twin, to judge it by.
_JUDGING, _STRETCHES = 4, 32
# A histogram's steps and exact values: in most tables, and in one with more fields than this.
_DETAIL, _DETAIL_OF_A_WIDE_TABLE, _WIDE = (32, 200), (8, 16), 200


class Recording:
    def __init__(self, sample: Sample, options: Options, form: Form) -> None:
        self.sample, self.options, self.form, self.min_rows = sample, options, form, options.min_class_rows
        self.entries: dict[str, Entry] = {}
        self.kinds: dict[str, Kind] = {}
        #: The sampled columns, and the parts of those that have been entered.
        self.table = Table(dict(sample.fields), self.kinds, len(sample))
        #: For each field, those that a twin must make first.
        self.needs: dict[str, list[str]] = defaultdict(list)
        #: For each field that lacks values, the hidden field that tells where.
        self.flags: dict[str, str] = {}
        #: The rows on which a kind may tune its twin. The others judge it. Of a series, they are every fourth stretch.
        places = np.arange(len(sample))
        self.tuning = (places * _STRETCHES // len(sample) + 2 if options.ordered else places) % _JUDGING != 0
        widths = (field.values.shape[1] if field.values.ndim == 2 else 1 for field in sample.fields.values())
        self.detail = _DETAIL if sum(widths) <= _WIDE else _DETAIL_OF_A_WIDE_TABLE
        self._check_names()
        self.choice = choose(sample.fields, options)
        #: The single value that is predicted, and each row's class or the group of its target.
        self.outcome: str | None = None
        self.groups: Array | None = None
        if predicted := self.choice.target or self.choice.label:
            self.outcome = class_of(predicted) if isinstance(self.kind_of(predicted), OneHot) else predicted
            self.groups = groups_of(self.table, self.outcome)

    def kind_of(self, name: str) -> Kind:
        """The fitted kind of a column. A kind that leans on another column may ask for it, but not in a circle."""
        if name not in self.kinds:
            self.enter(self.sample.fields[name], "column")
        return self.kinds[name]

    def class_of(self, field: Field) -> type[Kind]:
        """The kind that a field will get, without fitting it."""
        known = kinds.by_tag()
        if (role := self.options.roles.get(field.name)) is not None:
            if not known[role].accepts(field):
                fitting = [tag for tag, each in known.items() if each.accepts(field)]
                raise ArgumentError(
                    f"Column {field.name!r} is {field.column}, and cannot have the role {role!r}. "
                    f"It could have: {', '.join(map(repr, fitting))}."
                )
            return known[role]
        if field.name == self.choice.target:
            return Number
        if field.name == self.choice.label:
            return Category if field.single else OneHot
        return next(each for each in known.values() if each.accepts(field) and each.claims(field, self))

    def enter(self, field: Field, place: Place, part_of: Iterable[str] = ()) -> None:
        """Fit a kind to a field, and to each of its parts."""
        name = field.name
        if name in self.kinds or (place != "column" and name in self.sample.fields):
            raise ArgumentError(f"A column is named {name!r}, which a contract needs itself. Rename it.")
        self.table.fields[name] = field
        kind = self.kinds[name] = self.class_of(field).fit(field, self)
        self.entries[name] = entry = Entry(name, field.column, kind, place)
        if isinstance(kind, Ignored):
            return
        if field.single and field.own_gaps:
            entry.missing = _round_share(float(field.totals.missing if field.totals else field.missing.mean()))
        if entry.missing:
            self.flags[name] = flag_of(name)
            self.enter(Field.numbers(flag_of(name), field.missing), "hidden")
        entry.gaps_of = [self.flags[whole] for whole in part_of if whole in self.flags]
        self.needs[name] += [self.flags[name]] if entry.missing else entry.gaps_of
        for part in kind.parts(field):
            self.enter(part, "hidden" if place == "hidden" else "part", [name])
            self.needs[name].append(part.name)

    def needed_for(self, names: Iterable[str]) -> set[str]:
        """The fields, and all that a twin must make before them."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.needs.get(name, [])
        return found

    def keeps_text(self, name: str) -> bool:
        """Whether text that enough rows share may be stored for a column, or for a part of one."""
        wanted = self.options.text_values
        if wanted is True or (name == self.choice.label and self.choice.names_may_stay):
            return True
        return any(name == each or name.startswith(f"{each}[") for each in wanted or ())

    def zone_of(self, name: str) -> str | None:
        """The time zone in which the user sees a column. Its values are in UTC."""
        dtypes = self.form.dtypes if isinstance(self.form, FrameForm) else ()
        return next((getattr(dtype, "zone", None) for dtype in dtypes if dtype.name == name), None)

    def _check_names(self) -> None:
        for name, role in self.options.roles.items():
            arguments.one_of("column", name, self.sample.fields)
            arguments.one_of("role", role, kinds.by_tag())
            if name == self.options.target and role != "number":
                raise ArgumentError(f"Column {name!r} is the target, and cannot also have the role {role!r}.")
            if name == self.options.label and role not in ("category", "one_hot"):
                raise ArgumentError(f"Column {name!r} is the label, and cannot also have the role {role!r}.")
        for name in [] if isinstance(self.options.text_values, bool) else self.options.text_values:
            arguments.one_of("column", name, self.sample.fields)
            field = self.sample.fields[name]
            # A form's classes may name no column, as a PyTorch dataset's do.
            has_classes = field.column.classes or any(
                key == name or key not in self.sample.fields for key in self.form.literals()
            )
            if not field.is_text and field.single and not has_classes:
                raise ArgumentError(f"Column {name!r} is not text. Leave it out of text_values.")


def _round_share(share: float) -> float:
    """To two digits, counted from the nearer of 0 and 1, so that a few more rows seldom change it."""
    # A tie, as in 5 of 4,000, goes to the side on which one more usual row would leave it.
    nearer = float(f"{min(share, 1 - share) * (1 - 1e-9):.2g}")
    return nearer if share <= 0.5 else round(1 - nearer, 12)
