"""`Recording`: a sample on its way to a contract, as kinds, rules and row models see it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from ...forms.form import Form
from ...forms.frame import FrameForm
from ...schema.blocks import Array
from ...schema.spec import Column
from ..stats.counting import rows_that_span
from .column_model import ColumnModel
from .field import Field
from .hierarchy import Hierarchy
from .options import Options
from .parent import Parent, is_within
from .sample import Sample
from .table import Table

#: A column of the data, a part of one that is shown and checked too, or a field that only the twin needs.
Place = Literal["column", "part", "hidden"]

# A histogram's steps and exact values: in most tables, and in one with more fields than this.
_DETAIL, _DETAIL_OF_A_WIDE_TABLE, _WIDE = (32, 200), (8, 16), 200


class OutcomeChoice(NamedTuple):
    label: str | None
    target: str | None
    #: Whether the label's class names may be stored. A mere guess is no reason to.
    names_may_stay: bool
    note: str | None = None


class EnteredField(Protocol):
    """What a recording tells of an `Entry`."""

    column: Column
    place: Place
    missing: float


class TextPermissions(Protocol):
    """What a recording needs of a `TextPolicy`."""

    def keeps(self, field: Field) -> bool: ...
    def holders(self, field: Field) -> Counter[Any]: ...


class Recording:
    """`api.recorder.Recorder` implements this, since choosing a kind takes knowledge of the modalities."""

    choice: OutcomeChoice
    hierarchy: Hierarchy
    text: TextPermissions
    #: As the chosen `RowModel` says: whether the order of the rows means nothing.
    exchangeable: bool
    #: A mask of the rows on which a kind may tune its twin, shape (rows,). The others are held out to evaluate it.
    tuning: Array

    def __init__(self, sample: Sample, options: Options, form: Form, min_rows: int) -> None:
        self.sample, self.options, self.form = sample, options, form
        #: The fewest entities that must share whatever is stored. The audit may ask for more than the options do.
        self.min_rows = min_rows
        #: The fields that have been entered so far, and their fitted kinds.
        self.entries: Mapping[str, EnteredField] = {}
        self.kinds: Mapping[str, ColumnModel] = {}
        #: The sampled columns, and the parts of those that have been entered.
        self.table = Table(dict(sample.fields), self.kinds, len(sample))
        #: For each field, those that a twin must make first.
        self.needs: dict[str, list[str]] = defaultdict(list)
        #: Of one of several related tables: the fields that a twin takes from the others, and so has before the rest.
        self.given: set[str] = set()
        #: For each field that lacks values, the hidden field that tells where.
        self.flags: dict[str, str] = {}
        widths = (field.values.shape[1] if field.values.ndim == 2 else 1 for field in sample.fields.values())
        self.detail = _DETAIL if sum(widths) <= _WIDE else _DETAIL_OF_A_WIDE_TABLE
        #: For the columns of lists that hold attributes of people: the person of each item, shape (items,).
        self.people_in_lists: dict[str, Array] = {}
        #: The single value that is predicted, and each row's class or the group of its target, shape (rows,).
        self.outcome: str | None = None
        self.groups: Array | None = None

    def kind_of(self, name: str) -> ColumnModel:
        """The fitted kind of a column. A kind that leans on another column may ask for it, but not in a circle."""
        raise NotImplementedError

    def class_of(self, field: Field) -> type[ColumnModel]:
        """The kind that a field will get, without fitting it."""
        raise NotImplementedError

    def enter(self, field: Field, place: Place, part_of: Iterable[str] = (), parent: Parent | None = None) -> None:
        """Fit a kind to a field, and to each of its parts. That of a `parent` sees one row of each entity."""
        raise NotImplementedError

    def of_items(self, items: Field, rows: Array) -> Recording:
        """An empty recording whose rows are `items`, the single values in lists. `rows` gives the row of each."""
        raise NotImplementedError

    def needed_for(self, names: Iterable[str]) -> set[str]:
        """The fields, and all that a twin must make before them."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.needs.get(name, [])
        return found

    def is_batched(self, field: Field) -> bool:
        """Whether each row of the field was padded to the longest of its batch."""
        return field.column.variable and getattr(self.form, "batch_size", None) is not None

    def keeps_text(self, name: str) -> bool:
        """Whether text that enough entities share may be stored for a column, or for a part of one."""
        return self.text.keeps(self.sample.fields.get(name) or self.table.field(name))

    @property
    def rows_for_enough_entities(self) -> int:
        """The threshold for a model that counts rows: so many belong to `min_rows` entities, whichever they are."""
        return rows_that_span(self.min_rows, self.hierarchy.counted_for(""))

    @property
    def parents(self) -> list[Parent]:
        return self.hierarchy.parents

    @property
    def parent_of(self) -> dict[str, Parent]:
        return self.hierarchy.parent_of

    def may_depend(self, name: str, other: str) -> bool:
        """Whether a twin can draw a field given another. An attribute cannot follow what varies within its entity."""
        return is_within(self.parent_of.get(name), self.parent_of.get(other), self.parents)

    def zone_of(self, name: str) -> str | None:
        """The time zone in which the user sees a column. Its values are in UTC."""
        dtypes = self.form.dtypes if isinstance(self.form, FrameForm) else ()
        return next((getattr(dtype, "zone", None) for dtype in dtypes if dtype.name == name), None)
