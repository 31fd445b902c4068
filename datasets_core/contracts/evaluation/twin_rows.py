"""The rows of a twin that recording compares with the real ones, made in bounded time and memory."""

from __future__ import annotations

import numpy as np

from ...host import progress
from ..base import downsampling
from ..base.draw import Draw
from ..base.field import Field
from ..base.kind import Previewed
from ..base.profile import DatasetProfile
from ..base.table import Table
from ..base.twin import Twin
from .holdout import MOST_TEST_ROWS, MOST_TRAINING_ROWS

_ROWS_PER_READ, _ROWS_PER_READ_OF_ARRAYS, _BYTES_PER_READ = 2048, 64, 50_000_000
# The first read of arrays is small, and shows how large a row is.
_FIRST_ROWS_OF_ARRAYS = 4
# Large rows are made until they add up to this many bytes, but never fewer than the least.
_MOST_BYTES, _LEAST_ROWS = 1_000_000_000, 100
# The single values of a very wide table. A sample of real rows holds fewer.
_MOST_CELLS, _CELLS_PER_READ = 15_000_000, 7_500_000


def twin_rows(profile: DatasetProfile, most: int | None = None) -> Table:
    """At most `most` rows of a twin, with large images downsampled as in a sample of real rows."""
    kinds = (profile.kinds[name] for name, column in profile.spec.items() if column.shape)
    arrays = [kind for kind in kinds if not kind.made_of_parts]
    # The twin's score is surer with more test rows than the real data has, but arrays are costly to make.
    extra = min((kind.extra_twin_rows for kind in arrays), default=MOST_TEST_ROWS)
    wanted = min(profile.sampled + extra, MOST_TRAINING_ROWS + MOST_TEST_ROWS)
    width = max(len(profile.row_model.order), 1)
    wanted = min(wanted, max(_MOST_CELLS // width, profile.sampled))
    wanted = profile.row_model.rows_to_score(profile.sampled, wanted, has_arrays=bool(arrays))
    wanted = profile.row_model.rows_like_recorded(min(wanted, most or wanted))
    twin, pieces = Twin(profile, 0, "judge", 1), []
    rows, size, step = 0, 0, _FIRST_ROWS_OF_ARRAYS if arrays else min(_ROWS_PER_READ, -(-_CELLS_PER_READ // width))
    with progress.bar("Making a trial twin", "row", wanted) as advance:
        while rows < wanted and (size < _MOST_BYTES or rows < _LEAST_ROWS):
            draw = twin.draw(np.arange(rows, min(rows + step, wanted)))
            pieces.append({name: _field(twin, draw, name) for name in twin.spec})
            rows, size = rows + len(draw), size + _bytes_made(draw)
            advance(len(draw))
            del draw  # before the next is made
            if arrays:
                step = min(max(_BYTES_PER_READ * rows // max(size, 1), 1), _ROWS_PER_READ_OF_ARRAYS)
    table = Table({}, profile.kinds, rows)
    for name in twin.spec:
        field = Field.joined([piece.pop(name) for piece in pieces])
        if profile.kinds[name].made_of_parts and field.values.ndim == 2:
            # The positions of a vector are then views of it, and no second copy.
            field.values = np.asfortranarray(field.values)
        table.add(field)
    return table


def _field(twin: Twin, draw: Draw, name: str) -> Field:
    column = draw.column(name)
    makers = [each for each in (*twin.profile.rules_of(name), draw.kinds[name]) if isinstance(each, Previewed)]
    field = makers[0].preview(name, column, draw) if makers else Field.of(name, column, twin.column(draw, name))
    if len(column.shape) in (2, 3):
        side = downsampling.side_for(len(each.shape) for each in twin.spec.values())
        field.full_shapes = field.shapes
        field.values = downsampling.downsampled(field.values, side)[0]
    return field


def _bytes_made(draw: Draw) -> int:
    arrays = [field for field in draw.fields.values() if not field.single]
    return sum(int(field.shapes.prod(axis=1).sum()) * field.column.dtype.itemsize for field in arrays)
