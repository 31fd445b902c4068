"""An Arrow type as plain data."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from ...host.lazy_arrow import pa
from ..form import Part
from ..nested.times import Zone
from .labels import Unit

# Arrow stores an extension type as its storage type, with its name and parameters under keys that start so.
_EXTENSION = b"ARROW:extension:"
_DISARMED = _EXTENSION.lower()
# The parameters of this one are a pickle.
_PICKLED = "arrow.py_extension_type"
_LISTS = {"list": "list_", "large_list": "large_list", "list_view": "list_view", "large_list_view": "large_list_view"}


class ArrowType(Part, frozen=True):
    """`name` is an alias that Arrow knows, such as "int32", or else names a type that has the further fields."""

    name: str
    children: tuple[ArrowType, ...] = ()
    fields: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    unit: Unit | None = None
    zone: Zone | None = None
    #: Of a dictionary's words or a map's keys.
    ordered: bool = False
    #: Of a field inside another type.
    nullable: bool = True
    #: The name and the parameters of the extension type that is stored as this one.
    extension: tuple[Annotated[str, msgspec.Meta(pattern=f"^(?!{_PICKLED})")], str] | None = None

    def make(self) -> Any:
        match self.name:
            case "timestamp":
                return pa.timestamp(self.unit, self.zone)
            case "decimal":
                return (pa.decimal128 if self.sizes[0] <= 38 else pa.decimal256)(*self.sizes)
            case "decimal32" | "decimal64" | "decimal256":
                return getattr(pa, self.name)(*self.sizes)
            case name if name in _LISTS:
                return getattr(pa, _LISTS[name])(self.children[0].field("item"), *self.sizes)
            case "struct":
                return pa.struct([child.field(name) for name, child in zip(self.fields, self.children, strict=True)])
            case "map":
                key, value = self.children
                return pa.map_(key.field("key").with_nullable(False), value.field("value"), self.ordered)
            case "dictionary":
                return pa.dictionary(*(child.make() for child in self.children), self.ordered)
            case "fixed_binary":
                return pa.binary(*self.sizes)
        return pa.type_for_alias(self.name)

    def field(self, name: str) -> Any:
        """A field of this type. Once it is stored, readers take it for its extension type."""
        keys = _EXTENSION + b"name", _EXTENSION + b"metadata"
        metadata = dict(zip(keys, self.extension, strict=True)) if self.extension else None
        return pa.field(name, self.make(), self.nullable, metadata)


def storage_schema(schema: Any) -> Any:
    """The schema with each extension type as its storage type, and noted where `describe_field` finds it."""
    # Only a stored schema shows the parameters of all extension types. Under other keys, they are read back as notes.
    return pa.ipc.read_schema(pa.py_buffer(schema.serialize().to_pybytes().replace(_EXTENSION, _DISARMED)))


def describe_field(field: Any) -> ArrowType:
    notes = field.metadata or {}
    name, parameters = (notes.get(_DISARMED + key, b"").decode(errors="replace") for key in (b"name", b"metadata"))
    is_kept = name and not name.startswith(_PICKLED) and "\N{REPLACEMENT CHARACTER}" not in parameters
    return replace(
        describe_arrow(field.type), nullable=field.nullable, extension=(name, parameters) if is_kept else None
    )


def describe_arrow(kind: Any) -> ArrowType:
    types = pa.types
    family = str(kind).partition("<")[0]
    if types.is_timestamp(kind):
        return ArrowType("timestamp", unit=kind.unit, zone=kind.tz)
    if types.is_decimal(kind):
        name = "decimal" if types.is_decimal128(kind) else f"decimal{kind.bit_width}"
        return ArrowType(name, sizes=(kind.precision, kind.scale))
    if types.is_map(kind):
        return ArrowType(
            "map", (describe_arrow(kind.key_type), describe_field(kind.item_field)), ordered=kind.keys_sorted
        )
    if types.is_fixed_size_list(kind):
        return ArrowType("list", (describe_field(kind.value_field),), sizes=(kind.list_size,))
    if family in _LISTS:
        return ArrowType(family, (describe_field(kind.value_field),))
    if types.is_struct(kind):
        return ArrowType("struct", tuple(map(describe_field, kind)), tuple(f.name for f in kind))
    if types.is_dictionary(kind):
        children = describe_arrow(kind.index_type), describe_arrow(kind.value_type)
        return ArrowType("dictionary", children, ordered=kind.ordered)
    if types.is_fixed_size_binary(kind):
        return ArrowType("fixed_binary", sizes=(kind.byte_width,))
    return describe_arrow(kind.storage_type) if hasattr(kind, "storage_type") else ArrowType(str(kind))
