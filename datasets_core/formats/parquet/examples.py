"""Cells that show all of an Arrow type, for a column whose own cells do not: its lists may all be empty."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from ...host.lazy_arrow import pa


def example_cells(name: str, kind: Any, cells: Sequence[Any], byte_arrays: Collection[str]) -> list[Any]:
    """Two cells with a value in every field. They are shaped like `cells`, and differ where those show no length."""
    types = pa.types

    def example(name: str, kind: Any, cells: Sequence[Any], length: int) -> Any:
        present = [cell for cell in cells if cell is not None]
        if types.is_struct(kind):
            return {
                each.name: example(f"{name}.{each.name}", each.type, [cell[each.name] for cell in present], length)
                for each in kind
            }
        if not types.is_nested(kind):
            if name in byte_arrays and "binary" in str(kind):
                # Only a uint8 vector keeps a last NUL.
                return b"\0" * (kind.byte_width if types.is_fixed_size_binary(kind) else 1)
            return present[0] if present else _value_of(kind)
        items = [item for cell in present for item in cell]
        if types.is_map(kind):
            key = example(f"{name}.0", kind.key_type, [key for key, _ in items], length)
            item = key, example(f"{name}.1", kind.item_type, [value for _, value in items], length)
        else:
            item = example(name, kind.value_type, items, length)
        return [item] * next(filter(None, map(len, present)), getattr(kind, "list_size", length))

    return [example(name, kind, cells, length) for length in (1, 2)]


def fixed_binary_columns(name: str, kind: Any) -> list[str]:
    """The flat columns of a type whose values are a fixed number of bytes."""
    types = pa.types
    if types.is_struct(kind):
        return [column for each in kind for column in fixed_binary_columns(f"{name}.{each.name}", each.type)]
    if hasattr(kind, "value_type"):
        return fixed_binary_columns(name, kind.value_type)
    return [name] if types.is_fixed_size_binary(kind) else []


def _value_of(kind: Any) -> object:
    if pa.types.is_dictionary(kind):
        return _value_of(kind.value_type)
    if pa.types.is_null(kind):
        return None
    if pa.types.is_fixed_size_binary(kind):
        return b"a" * kind.byte_width
    if pa.types.is_decimal(kind):
        return Decimal(0).scaleb(-kind.scale)
    if pa.types.is_temporal(kind):
        return pa.scalar(0, kind).as_py()
    if "string" in str(kind) or "binary" in str(kind):
        return "a" if "string" in str(kind) else b"a"
    return False if pa.types.is_boolean(kind) else 0.0 if pa.types.is_floating(kind) else 0
