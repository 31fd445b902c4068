"""What a contract keeps of MindRecord files: their names, schemas and indexes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import msgspec

from ...errors import ArgumentError
from ..layout import Layout, check_relative
from .buckets import Bucket
from .header import MOST_SHARDS, Field, FieldName


class Records(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The files of one split. A schema's description is free text, and is not kept."""

    fields: dict[FieldName, Field]
    #: How many files each set of shards has, in the order of the split's files.
    shards: tuple[Annotated[int, msgspec.Meta(ge=1, le=MOST_SHARDS)], ...] = (1,)
    indexed: tuple[FieldName, ...] = ()
    #: One for each set of shards, if some have shapes of their own.
    buckets: tuple[Bucket, ...] = ()

    def __post_init__(self) -> None:
        if self.buckets and (len(self.buckets) != len(self.shards) or not any(each.rows for each in self.buckets)):
            raise ArgumentError("Each set of shards needs one bucket, and one of them needs rows.")
        for bucket in self.buckets:
            for name, shape in [*bucket.shapes.items(), *((name, each.shape) for name, each in bucket.fields.items())]:
                if name not in self.fields or len(shape or ()) != len(self.fields[name].shape or ()):
                    raise ArgumentError(f"A bucket has the shape {shape} for {name!r}, which does not fit the schema.")

    def fields_of(self, number: int) -> dict[str, Field]:
        """The schema of one set of shards."""
        return self.fields | (self.buckets[number].fields if self.buckets else {})


class MindRecordLayout(Layout, frozen=True, kw_only=True, tag="mindrecord"):
    records: dict[str, Records]
    varying: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for split, files in self.splits.items():
            if split not in self.records or sum(self.records[split].shards) != len(files):
                raise ArgumentError(f"The split {split!r} needs a schema, and as many files as it has shards.")
            list(self.shard_sets(split))

    def shard_sets(self, split: str) -> Iterator[tuple[str, int]]:
        """What to give MindSpore's writer, which numbers the shards itself: a path, and how many."""
        files = list(self.splits[split])
        for count in self.records[split].shards:
            names, files = files[:count], files[count:]
            digits = len(str(count - 1))
            stem = names[0] if count == 1 else names[0][:-digits]
            if count > 1 and (
                not stem or stem.endswith("/") or names != [f"{stem}{n:0{digits}}" for n in range(count)]
            ):
                raise ArgumentError(f"{names} are not numbered as MindSpore numbers its shards.")
            check_relative(stem)
            yield stem, count
