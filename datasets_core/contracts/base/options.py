"""The options of a recording, checked. A contract stores them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from ...errors import ArgumentError, ArgumentTypeError
from ...formats.kept import checked_patterns
from ...schema import arguments


class Options(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    label: str | bool = True
    target: str | None = None
    roles: dict[str, str] = {}
    ordered: bool = False
    #: "vocabularies" is the default for a path.
    text_values: bool | list[str] | Literal["vocabularies"] = False
    min_class_rows: int = 10
    max_rows: int | None = None
    group: str | bool = True
    keep: list[str] = []
    references: dict[str, str | None] = {}

    @classmethod
    def checked(
        cls,
        label: str | bool | None = True,
        target: str | None = None,
        roles: Mapping[str, str] | None = None,
        ordered: bool = False,
        text_values: bool | Sequence[str] | None = None,
        min_class_rows: int = 10,
        max_rows: int | None = None,
        group: str | bool | None = True,
        keep: Sequence[str] | None = None,
        references: Mapping[str, str | None] | None = None,
        *,
        of_a_path: bool = False,
    ) -> Options:
        if keep and not of_a_path:
            raise ArgumentTypeError("keep= names files in a folder, but the data is not a path. Record its folder.")
        if not isinstance(group, str | bool | None):
            raise ArgumentTypeError(f"group must be a column's name, True to guess, or None, but got {group!r}.")
        if not isinstance(label, str | bool | None):
            raise ArgumentTypeError(f"label must be a column's name, True to guess, or None, but got {label!r}.")
        if not isinstance(target, str | None):
            raise ArgumentTypeError(f"target must be a column's name, but got {target!r}.")
        if target is not None and target == label:
            raise ArgumentError(f"{target!r} is both label and target. A class is a label, and a number a target.")
        if not isinstance(roles, Mapping | None):
            raise ArgumentTypeError(f"roles must be a dict such as {{'order': 'id'}}, but got {roles!r}.")
        if not isinstance(references, Mapping | None):
            raise ArgumentTypeError(
                f"references must be a dict such as {{'orders.user': 'users.id'}}, but got {references!r}."
            )
        if not isinstance(text_values, bool | None):
            text_values = sorted(arguments.column_names("text_values", text_values)) if len(text_values) else False
        return cls(
            label or False,
            target,
            dict(sorted((roles or {}).items(), key=str)),
            bool(ordered),
            "vocabularies" if text_values is None and of_a_path else text_values or False,
            arguments.integer("min_class_rows", min_class_rows, 1),
            None if max_rows is None else arguments.integer("max_rows", max_rows, 1),
            group or False,
            checked_patterns(keep),
            dict(sorted((references or {}).items(), key=str)),
        )

    def names_text_of(self, name: str) -> bool:
        """Whether `text_values` names a column, or the column that it is a part of."""
        named = self.text_values if isinstance(self.text_values, list) else ()
        return any(name == each or name.startswith(f"{each}[") for each in named)
