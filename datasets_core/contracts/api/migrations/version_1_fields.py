"""Version 1's columns as the fields of version 2: their lines, kinds, rules and steps of the joint model."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....schema.spec import Column
from ...stats.grid import grid, number_shape
from ...stats.knots import PARTS
from .. import edits
from .version_1_distributions import (
    Cell,
    Cells,
    Quantiles,
    class_count,
    class_counts,
    knots_of,
    label_codes,
    placeholder,
    uniform,
)
from .version_1_file import Distribution, File, Limits

Json = dict[str, Any]

_LENGTH = Column((), "int64")
_MICROSECONDS_OF_A_DAY = 86_400 * 10**6
#: Version 1 blurred its knots, and its check let a share of the values be off by this much.
_BLUR = 0.025
#: It gave no count to a value that fewer rows share.
_MIN_CLASS_ROWS = 10


class Fields:
    """Builds the parts of a version 2 document that describe the columns of `file`."""

    def __init__(self, file: File, cells: Cells) -> None:
        self._file, self._cells = file, cells
        self.lines: list[Json] = []
        self.fitted: dict[str, Json] = {}
        self.baselines: dict[str, Json] = {}
        #: The step of each single value, and None for one that a rule computes.
        self.steps: dict[str, Json | None] = {}
        #: Under the name of a field, that of the one which it copies.
        self.copies: dict[str, str] = {}
        #: The cell of the mixture that each single value follows, and the cells of each tensor.
        self.cell_of: dict[str, int] = {}
        self.cells_of_tensors: dict[str, range] = {}
        self.outcome: str | None = None
        for name, column in file.columns.items():
            self._add_column(name, column, file.limits[name])

    def _add_column(self, name: str, column: Column, limits: Limits) -> None:
        cells = self._cells.of.get((name, None))
        if limits.one_hot:
            self._add(name, column, {"kind": "one_hot"})
            classes = Column((), "int64", class_count(self._file, name))
            self._add_classes(f"{name}[class]", classes, name, cells[0] if cells else None)
        elif self._file.label and name == self._file.label.column and not column.shape:
            self._add_classes(name, column, name, None)
        elif limits.length_of is not None:
            self._add_length(name, column, limits.length_of)
        elif column.variable:
            self._add_sequence(name, column, limits)
        elif name in self._cells.scalings or (column.shape and not cells and not limits.texts):
            self._add_tensor(name, column, limits, cells[0] if cells else None)
        elif column.shape or column.dtype.kind == "c":
            self._add_vector(name, column, limits, cells)
        elif cells and class_count(self._file, name):
            self._add_classes(name, column, name, cells[0])
        else:
            self._add_scalar(name, column, limits, cells[0] if cells else None)

    def _add(self, name: str, column: Column, kind: Json, shown: Json | None = None) -> None:
        """`kind` goes into the model, and `shown` into the field's line."""
        schema: Json = {"dtype": str(column.dtype)}
        if column.shape:
            schema["shape"] = list(column.shape)
        if column.classes:
            schema["class_names"] = list(column.classes)
        self.fitted[name] = {"schema": schema, "kind": kind}
        if name not in self._file.columns:
            self.fitted[name]["place"] = "part"
        self.lines.append({"name": name, "kind": kind["kind"], **schema, "dtype": edits.type_name(column.dtype)})
        self.lines[-1].update(shown or {})

    def _draw_from(self, name: str, cell: Cell | None) -> None:
        if cell is None:
            self.steps[name] = {"step": "conditional"}
        else:
            self.steps[name] = {"step": "mixture", "cell": len(self.cell_of), "calibration": [cell.calibration]}
            self.cell_of[name] = cell.number

    def _add_classes(self, name: str, column: Column, whole: str, cell: Cell | None) -> None:
        """The field `name` holds the class of the column `whole`, which may be the label."""
        label, count = self._file.label, class_count(self._file, whole)
        values: list[int | bool] = []
        if label and label.column == whole:
            self.outcome, counts = name, label.counts
            rows_of = dict(zip(label.values, label.counts, strict=True))
            if count:
                counts = [rows_of.get(number, 0) for number in range(count)]
            else:
                values = [bool(value) if column.dtype.kind == "b" else value for value in label.values]
        else:
            counts = class_counts(cell.histogram, count, self._file.statistics.rows) if cell else [1] * count
        shown = {"values": values} if values else {}
        named: Json = shown or {"classes": list(column.classes or ())}
        self._add(name, column, {"kind": "category", "counts": counts, **named}, shown)
        self._draw_from(name, cell)

    def _add_vector(self, name: str, column: Column, limits: Limits, cells: list[Cell] | None) -> None:
        self._add(name, column, {"kind": "features"})
        dtype = np.finfo(column.dtype).dtype if column.dtype.kind == "c" else column.dtype
        shape = number_shape(column)
        for number, place in enumerate(np.ndindex(shape)):
            part, cell = f"{name}[{', '.join(map(str, place))}]", cells[number] if cells else None
            self._add_scalar(part, Column((), dtype, column.classes), limits, cell)
            if flag := self.fitted.get(f"{part}[missing]"):
                # The file has one share of NaN for all positions, and a single one may hold them all.
                flag["slack"] = min(limits.not_finite["nan"] * math.prod(shape), 1)

    def _add_scalar(self, name: str, column: Column, limits: Limits, cell: Cell | None) -> None:
        histogram = cell.histogram if cell else placeholder(column)
        if limits.texts:
            shown = {"values": list(limits.texts)}
            kind = {"kind": "category", "counts": list(limits.texts.values()), "text": True, **shown}
            self._add(name, column, kind, shown)
        elif column.dtype.kind in "SU":
            self._add(name, column, {"kind": "letters"})
            name = f"{name}[length]"
            self._add_number(name, Column((), "float64"), Limits({}, limits.range, limits.allowed, 1), histogram)
        elif column.dtype.kind in "mM":
            self._add_time(name, column, limits, histogram)
        else:
            self._add_number(name, column, limits, histogram)
        self._draw_from(name, cell)
        if share := limits.not_finite.get("nan"):
            self._add_missing(name, share)

    def _add_number(self, name: str, column: Column, limits: Limits, histogram: Distribution) -> None:
        step = _step(column, limits)
        kind: Json = {"kind": "number", "knots": knots_of(histogram, column.dtype, step)}
        shown: Json = {"decimals": 0} if step else {}
        if step and step > 1:
            shown["step"] = int(step)
        if any(infinite := [limits.not_finite.get(end, 0) for end in ("-inf", "inf")]):
            present = max(1 - limits.not_finite.get("nan", 0), sum(infinite))
            kind["infinite"] = [share / present for share in infinite]
        self._add(name, column, kind | shown, shown | {"allowed": _allowed(limits)})
        self._expect(name, kind["knots"], limits)

    def _add_time(self, name: str, column: Column, limits: Limits, histogram: Distribution) -> None:
        unit, multiple = np.datetime_data(column.dtype)
        tick = np.timedelta64(multiple, unit)
        microseconds = float((tick.astype("m8[s]") if unit in ("Y", "M") else tick) / np.timedelta64(1, "us"))
        if column.dtype.kind == "M" and unit in ("Y", "M"):
            shown, step = {"counts": "months"}, _MICROSECONDS_OF_A_DAY
            ticks_per_code = 1 / multiple / (12 if unit == "Y" else 1)
        else:
            shown, step = {}, max(round(microseconds * (limits.step or 1)), 1)
            ticks_per_code = step / microseconds
        knots = knots_of(histogram, column.dtype, ticks_per_code)
        kind = {"kind": "time", "knots": knots, "step": step, "duration": column.dtype.kind == "m"}
        # Months differ in length, so a limit in months or years is given some days of room.
        room = 3 * _MICROSECONDS_OF_A_DAY if unit in ("Y", "M") else 0
        (low, high), seen = limits.allowed, limits.range
        limits = Limits(
            limits.not_finite,
            seen and (seen[0] * microseconds, seen[1] * microseconds),
            (low * microseconds - room, high * microseconds + room),
        )
        self._add(name, column, kind | shown, shown | {"allowed": _allowed(limits)})
        self._expect(name, knots, limits)

    def _expect(self, name: str, knots: Quantiles, limits: Limits) -> None:
        """Have checks compare a field's distribution."""
        if limits.range and self._file.has_statistics:
            extent = self._extent(knots, limits)
            self.baselines[name] = {"extent": extent}
            self.fitted[name]["slack"] = _BLUR if any(knots.before) else 0.0
            if self.fitted[name]["kind"]["kind"] == "number":
                # A check takes a limit that differs from this one for an edit, and accepts all values within it.
                self.baselines[name]["allowed"] = extent[:2]

    def _extent(self, knots: Quantiles, limits: Limits) -> list[float]:
        """Version 1 counted no rows beyond the range that it had seen, so all that is allowed is usual."""
        ends = [end for end in (*(limits.range or ()), *limits.allowed) if math.isfinite(end)]
        largest_pile = max(math.ceil(max(knots.before) / PARTS * self._file.statistics.rows), _MIN_CLASS_ROWS)
        present = max(1 - sum(limits.not_finite.values()), 1 / self._file.provenance.rows)
        return [min(ends), max(ends), largest_pile, present]

    def _add_missing(self, name: str, share: float) -> None:
        self.lines[-1]["missing"] = share
        parts = max(round(share * PARTS), 1)
        kind = {"kind": "number", "knots": Quantiles([0, 1], [0, 0], [PARTS - parts, parts], True), "decimals": 0}
        flag = {"schema": {"dtype": "bool"}, "kind": kind | {"allowed": [None, None]}, "place": "hidden"}
        self.fitted[f"{name}[missing]"] = flag
        self._draw_from(f"{name}[missing]", None)

    def _add_length(self, name: str, column: Column, axis_name: str) -> None:
        """One of the fields that hold the length of an axis. That of its first member is drawn, and the others copy."""
        axis, cells = self._file.axes[axis_name], self._cells.of.get((None, axis_name))
        histogram = cells[0].histogram if cells else uniform(*axis.range)
        self._add_number(name, column, Limits({}, axis.range, axis.allowed, 1), histogram)
        if name == (original := self._length_name(*axis.members[0])):
            self._draw_from(name, cells[0] if cells else None)
        else:
            self.steps[name], self.copies[name] = None, original

    def _length_name(self, name: str, axis: int) -> str:
        variable_axes = sum(not isinstance(each, int) for each in self._file.columns[name].shape)
        return f"{name}[length]" if variable_axes == 1 else f"{name}[length of axis {axis}]"

    def _add_sequence(self, name: str, column: Column, limits: Limits) -> None:
        histograms = {each.label: each for each in self._file.statistics.sequences.get(name, ())}
        pooled, codes = histograms.pop(None, None), label_codes(self._file)
        by_class = {codes[label]: _values(histograms[label], column, limits) for label in codes if label in histograms}
        self._add_array(name, column, limits, pooled, {"kind": "sequence", "by_group": by_class})
        axis_of = {member: axis_name for axis_name, axis in self._file.axes.items() for member in axis.members}
        for number, length in enumerate(column.shape):
            if not isinstance(length, int):
                self._add_length(self._length_name(name, number), _LENGTH, axis_of[name, number])

    def _add_tensor(self, name: str, column: Column, limits: Limits, cell: Cell | None) -> None:
        kind: Json = {"kind": "tensor", "width": math.prod(grid(number_shape(column)))}
        if cell:
            offset, factor = self._cells.scalings[name]
            self.cells_of_tensors[name] = range(cell.number, cell.number + kind["width"])
            kind["mixture"] = self._cells.marginal_mixture(self.cells_of_tensors[name])
            kind |= {"mean": offset, "deviation": 1 / factor, "calibration": [cell.calibration], "joint": True}
        self._add_array(name, column, limits, cell.histogram if cell else None, kind)

    def _add_array(self, name: str, column: Column, limits: Limits, pooled: Distribution | None, kind: Json) -> None:
        """`pooled` is the histogram of all its values, whatever their position."""
        values = _values(pooled or placeholder(column), column, limits)
        self._add(name, column, kind | {"values": values}, {"allowed": _allowed(limits)})
        if pooled and limits.range:
            # The values were counted without regard to their rows, which may be few.
            self.lines[-1]["tolerance"] = _BLUR
            self.fitted[name]["summaries"] = {"sampled value": [values["knots"]] * 2}
            self.baselines[name] = {"summaries": {"sampled value": self._extent(values["knots"], limits)}}


def _step(column: Column, limits: Limits) -> float | None:
    """What all values are a multiple of, if they are whole."""
    return max(limits.step or 1, 1) if limits.step or column.dtype.kind not in "fc" else None


def _values(histogram: Distribution, column: Column, limits: Limits) -> Json:
    knots = knots_of(histogram, column.dtype, 1 if _step(column, limits) else None)
    return {"knots": knots, "not_finite": {name: share for name, share in limits.not_finite.items() if share}}


def _allowed(limits: Limits) -> list[float | None]:
    return [end if math.isfinite(end) else None for end in limits.allowed]
