"""Facts that tie boxes and masks to their images and to each other. The kinds keep them, and these check them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.downsampling import resize_nearest
from ...base.rule import Rule, rules
from ...base.rule_search import EVIDENCE
from ...stats.likelihood_ratio import log_likelihood_ratio_of_shares
from ..annotation import ImageAnnotation
from ..box_format import slots_of
from ..kinds.boxes import Boxes, row_means
from ..kinds.mask import Mask
from ..kinds.per_box import PerBox, boxes_kind
from ..scene import Scene, dilated, explained_variance, stack_by_shape

if TYPE_CHECKING:
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_ROWS_INSPECTED, _SIDE_INSPECTED = 200, 32
# A row's mask misses its boxes if more than this share of its objects lies outside them.
_MOST_OUTSIDE = 0.2


class _TolerantRule(Rule, kw_only=True):
    """Real annotations have a few faulty rows, so a check reports them only once they are clearly more."""

    exact: ClassVar[bool] = True
    #: The share of faulty rows up to which the rule is recorded, and by which a check lets that share grow.
    most_faulty: ClassVar[float] = 0.05

    #: The column that the rule is about, and those that it reads besides.
    column: str
    others: Annotated[list[str], Meta(min_length=1)]
    faulty: Annotated[float, Meta(ge=0, le=1)] = 0.0

    @classmethod
    def candidates(cls, name: str, table: Table) -> list[str] | None:
        """The `others` of the rule, if it could hold for a column."""
        raise NotImplementedError

    def faults(self, table: Table) -> Array:
        """For each row 1 or 0, or NaN if it was not looked at."""
        raise NotImplementedError

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for name in search.names:
            if others := cls.candidates(name, search.table):
                rule = cls(column=name, others=others)
                faults = rule.faults(search.table)
                faults = faults[~np.isnan(faults)]
                if len(faults) >= 2 * search.recording.min_rows and faults.mean() <= cls.most_faulty:
                    rule.support, rule.faulty = len(faults), round(float(faults.mean()), 4)
                    yield rule

    @property
    def inputs(self) -> list[str]:
        return [self.column, *self.others]

    @property
    def outputs(self) -> list[str]:
        return []

    def violations(self, table: Table) -> Array:
        faults, rows = np.full(len(table), np.nan), self._aligned_rows(table)
        if rows.any():
            faults[rows] = self.faults(table if rows.all() else table.take(rows))
        seen = faults[~np.isnan(faults)]
        share = float(seen.mean()) if len(seen) else 0.0
        sure = log_likelihood_ratio_of_shares(share, len(seen), self.faulty, self.support) > EVIDENCE / 2
        broken: Array = (faults == 1) & (self.is_strict or (sure and share > self.faulty + self.most_faulty))
        return broken

    @property
    def is_strict(self) -> bool:
        return not self.faulty

    def _aligned_rows(self, table: Table) -> Array:
        """The rows whose columns agree on the number of boxes. Another rule tells of the others."""
        beside = [name for name in self.inputs if isinstance(table.kinds[name], Boxes | PerBox)]
        lengths = [table.field(name).shapes[:, 0] for name in beside] or [np.zeros(len(table))]
        agree: Array = np.ptp(lengths, axis=0) == 0
        return agree


@rules.register
class BoxesInside(_TolerantRule, tag="boxes_inside"):
    @classmethod
    def candidates(cls, name: str, table: Table) -> list[str] | None:
        kind = table.kinds[name]
        return kind.frame if isinstance(kind, Boxes) and not kind.notation.fractions else None

    @property
    def sentence(self) -> str:
        return f"The boxes of {self.column!r} lie inside {' by '.join(map(repr, self.others))}."

    def faults(self, table: Table) -> Array:
        boxes = boxes_kind(table, self.column)
        counts, values, _ = boxes.notation.read(table.field(self.column))
        outside = boxes.notation.outside(boxes.notation.corners(values), np.repeat(boxes.frames(table), counts, axis=0))
        return np.ceil(row_means(outside, counts))


@rules.register
class BoxArea(_TolerantRule, tag="box_area"):
    @classmethod
    def candidates(cls, name: str, table: Table) -> list[str] | None:
        kind = table.kinds[name]
        return [kind.boxes] if isinstance(kind, PerBox) and kind.attributes[0].is_area else None

    @property
    def sentence(self) -> str:
        return f"{self.column!r} is the area of each box of {self.others[0]!r}."

    def faults(self, table: Table) -> Array:
        boxes, field = boxes_kind(table, self.others[0]), table.field(self.others[0])
        counts, _, held = boxes.notation.read(field)
        stated = slots_of(table.field(self.column))[1][held, 0]
        differs = ~np.isclose(stated, boxes.areas(field), 0.01, 1e-6 if boxes.notation.fractions else 1)
        return np.ceil(row_means(differs, counts))


@rules.register
class MaskInBoxes(_TolerantRule, tag="mask_in_boxes"):
    @classmethod
    def candidates(cls, name: str, table: Table) -> list[str] | None:
        kind = table.kinds[name]
        return _box_inputs(table, kind.box_masks.boxes) if isinstance(kind, Mask) and kind.box_masks else None

    @property
    def sentence(self) -> str:
        return f"The objects of {self.column!r} lie inside the boxes of {self.others[0]!r}."

    def faults(self, table: Table) -> Array:
        faults, mask = np.full(len(table), np.nan), table.kinds[self.column]
        if not isinstance(mask, Mask) or mask.box_masks is None:
            return faults
        objects = boxes_kind(table, self.others[0]).objects(self.others[0], table)
        shown = [each for each in mask.box_masks.classes if each]
        for rows, classes in stack_by_shape(mask.classes(table.field(self.column))):
            cells = np.isin(classes, shown or [1])
            boxed = dilated(Scene.of_boxes(objects.of_rows(rows), (cells.shape[1], cells.shape[2])).classes > 0)
            faults[rows] = (cells & ~boxed).sum(axis=(1, 2)) > _MOST_OUTSIDE * cells.sum(axis=(1, 2))
        return faults


@rules.register
class MatchesImage(_TolerantRule, tag="matches_picture"):
    """No single column shows a mask that was not flipped with its image, or x and y exchanged in a square one."""

    most_faulty: ClassVar[float] = 0.2

    @classmethod
    def candidates(cls, name: str, table: Table) -> list[str] | None:
        kind = table.kinds[name]
        if not isinstance(kind, ImageAnnotation) or kind.image is None or kind.appearance is None:
            return None
        boxes = kind.box_masks.boxes if isinstance(kind, Mask) and kind.box_masks else name
        others = [kind.image, *(_box_inputs(table, boxes) if isinstance(table.kinds[boxes], Boxes) else [])]
        return [each for each in dict.fromkeys(others) if each != name]

    @property
    def sentence(self) -> str:
        return f"{self.column!r} fits {self.others[0]!r} better than it would mirrored, or with x and y exchanged."

    @property
    def is_strict(self) -> bool:
        return False

    def faults(self, table: Table) -> Array:
        faults, kind = np.full(len(table), np.nan), table.kinds[self.column]
        if not isinstance(kind, ImageAnnotation):
            return faults
        first = np.arange(min(len(table), _ROWS_INSPECTED))
        for rows, pixels, scene in kind.scene_batches(self.column, table, first, _SIDE_INSPECTED):
            classes = scene.classes
            mirrored = (classes[:, ::-1], classes[:, :, ::-1], resize_nearest(classes.swapaxes(1, 2), scene.shape, 1))
            worse = explained_variance(pixels, classes) < np.max(
                [explained_variance(pixels, each) for each in mirrored], axis=0
            )
            faults[rows] = np.where(classes.any(axis=(1, 2)), worse, np.nan)
        return faults


def _box_inputs(table: Table, name: str) -> list[str]:
    """The name of a column of boxes, and those of the columns that are needed to read it."""
    boxes = boxes_kind(table, name)
    return [name, *boxes.frame, *filter(None, (boxes.labels, boxes.row_label))]
