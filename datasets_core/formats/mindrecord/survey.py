"""Which real files were written together, and which shapes the rows of each such set have."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from ...schema.spec import Column
from .buckets import Bucket, Shape
from .header import Header
from .layout import Records
from .source import ROWS_PROBED, MindRecordSource, checked_headers, declared_column, shared_fields

#: Fewer rows may well have one length by chance.
_FEWEST_IN_A_BUCKET = 3
_FEWEST_PROBED = 32

#: The shards that were written together, and their headers.
ShardSet = dict[Path, Header]


def sets_among(files: Sequence[Path]) -> list[ShardSet]:
    headers = dict(zip(files, checked_headers(files), strict=True))
    sets = dict.fromkeys(tuple(map(file.with_name, header.shards)) for file, header in headers.items())
    return [{file: headers[file] for file in each} for each in sets]


def headers_of(sets: Sequence[ShardSet]) -> list[Header]:
    return [header for shards in sets for header in shards.values()]


def records_of(sets: Sequence[ShardSet], varying: Mapping[str, int], stated: Collection[str]) -> Records:
    """The schema of a split, and the shapes that each of its sets keeps to.

    Args:
        sets: The split's files.
        varying: For each column whose shape varies in some split, the number of axes that do.
        stated: The columns that the user says vary, whatever the rows that are probed show.
    """
    fields, buckets = shared_fields(headers_of(sets)), []
    for shards in sets:
        headers = headers_of([shards])
        own, rows = headers[0].fields, sum(header.rows for header in headers)
        found: dict[str, Shape] = {name: _lengths(declared_column(own[name])) for name in varying if name in own}
        if rows >= _FEWEST_IN_A_BUCKET:
            found |= _shapes(shards, [name for name in found if name not in stated], len(sets))
        shapes = {name: shape for name, shape in found.items() if shape and shape.count(None) < varying[name]}
        buckets.append(Bucket(rows, shapes, {name: field for name, field in own.items() if field != fields[name]}))
    kept = tuple(buckets) if any(each.shapes or each.fields for each in buckets) else ()
    return Records(fields, tuple(map(len, sets)), headers_of(sets)[0].indexed, kept)


def _lengths(column: Column) -> Shape:
    return tuple(axis if isinstance(axis, int) else None for axis in column.shape)


def _shapes(shards: ShardSet, names: Sequence[str], sets: int) -> dict[str, Shape]:
    """The shapes of these columns in one of so many sets, which share out the rows that are probed."""
    if not names or not any(header.rows for header in shards.values()):
        return {}
    spec = MindRecordSource(list(shards), (), max(_FEWEST_PROBED, ROWS_PROBED // sets)).spec
    return {name: _lengths(spec[name]) for name in names if name in spec}


def changed_shapes(shards: ShardSet, bucket: Bucket, sets: int) -> Iterator[str]:
    for name, shape in _shapes(shards, list(bucket.shapes), sets).items():
        recorded = bucket.shapes[name]
        if any(was not in (None, now) for was, now in zip(recorded, shape, strict=False)):
            yield f"In {next(iter(shards)).name}, {name!r} has the shape {shape}, but the contract has {recorded}."
