"""`Rule`: how one sort of exact fact across columns is discovered, kept by a twin and checked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Annotated, ClassVar, get_type_hints

from msgspec import Meta, Struct, structs

from ...schema.blocks import Array
from .column_model import ColumnModel
from .draw import Draw
from .field import Field
from .registry import Registry, tag_of
from .rule_search import RuleSearch
from .table import Table


class Rule(Struct, dict=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="rule"):
    """A rule makes or corrects its `outputs` from its `inputs`. Both are names of fields.

    One without outputs only checks a fact that the kinds of its inputs keep among themselves.
    """

    #: Rules with a higher one are looked for first, and so get first pick of the fields.
    priority: ClassVar[int] = 0
    #: Whether a row can break the rule by itself. A twin draws such a row again.
    by_row: ClassVar[bool] = True
    #: Whether `enforce` alone always keeps the rule and the outputs' limits, so that a twin need not look.
    exact: ClassVar[bool] = False
    #: False if it may follow from how the rows are nested, and so is looked for however few they are.
    needs_evidence: ClassVar[bool] = True

    #: The sampled rows that bore the rule out.
    support: Annotated[int, Meta(ge=1)] = 1
    #: False if a trial twin broke the rule too often. It is then neither promised nor checked.
    kept: bool = True

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        """Rules that hold in every row and not by chance. Each that `search.allows` is taken up before the next."""
        raise NotImplementedError

    @property
    def inputs(self) -> list[str]:
        raise NotImplementedError

    @property
    def outputs(self) -> list[str]:
        raise NotImplementedError

    @property
    def replaces(self) -> bool:
        """Whether the outputs are computed outright. Otherwise they are drawn first, and then corrected.

        A rule for which that never varies overrides this with a `ClassVar`.
        """
        return True

    @property
    def keyed_by(self) -> str | None:
        """A field on whose value alone the draw of the outputs must depend."""
        return None

    @property
    def distinct(self) -> list[str]:
        """Columns for which a twin must draw a row again if an earlier row has the same values in them all."""
        return []

    @cached_property
    def id(self) -> str:
        """What a contract knows the rule by: its tag and its columns, as in `at_most('paid', 'price')`."""
        values = (getattr(self, attribute) for attribute in _column_attributes(type(self)))
        columns = [name for value in values for name in ([value] if isinstance(value, str) else value)]
        return f"{tag_of(self)}({', '.join(map(repr, columns))})"

    @property
    def sentence(self) -> str:
        """The fact in words, for the top of the file and for findings. Stored contracts survive a rewording."""
        raise NotImplementedError

    @property
    def fixed_to(self) -> str | None:
        """A field to whose recorded values the rule refers. If they move on, as times do, it is not checked."""
        return None

    def sources_of(self, name: str) -> list[str]:
        """The inputs whose text the output `name` may take over, and so must have room for."""
        return self.inputs

    def is_certain(self, table: Table) -> bool:
        """Whether one row that breaks it is a finding. Otherwise a check allows as many as chance explains."""
        return True

    def parts(self, table: Table) -> list[Field]:
        """Hidden single values that the row model draws for `enforce`. Their names are among the `inputs`."""
        return []

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        """Every number and date of the data that the rule holds exactly, by field. The report lists them."""
        return {}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        """The `Field.values` of one of the outputs. `drawn` is None if the rule `replaces` them."""
        raise NotImplementedError

    def violations(self, table: Table) -> Array:
        """Which rows break the rule. The table lacks the rule's own `parts`."""
        raise NotImplementedError


class AcrossRows(Rule):
    """A rule that takes two rows to break, however far apart. A check keeps a few numbers of every row to test it."""

    by_row: ClassVar[bool] = False
    exact: ClassVar[bool] = True
    #: Whether leaving rows out can break it, so that a sample tells nothing.
    needs_all_rows: ClassVar[bool] = False

    def marks(self, table: Table) -> Array:
        """All that the rule needs to know of each row, shape (rows, marks). They do not depend on the other rows."""
        raise NotImplementedError

    def violations_among(self, marks: Array) -> Array:
        raise NotImplementedError

    def violations(self, table: Table) -> Array:
        return self.violations_among(self.marks(table))


@cache
def _column_attributes(rule: type[Rule]) -> list[str]:
    """A rule names its columns in its required attributes of the types `str` and `list[str]`."""
    plain_types = get_type_hints(rule)
    return [each.name for each in structs.fields(rule) if each.required and plain_types[each.name] in (str, list[str])]


#: A sum or a copy that held in this many rows was computed, and so has no exceptions.
ROWS_OF_A_CERTAIN_RULE = 1000

rules = Registry[Rule]("rules", "rule", "*/rules/[!_]*.py")
