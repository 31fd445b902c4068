"""`Targets`: the columns that each mutation changes, and those that it must leave in step."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from datasets_core.contracts.annotations.annotation import ImageAnnotation
from datasets_core.contracts.annotations.kinds.boxes import Boxes
from datasets_core.contracts.annotations.kinds.per_box import PerBox
from datasets_core.contracts.base.kind import Key
from datasets_core.contracts.base.registry import tag_of
from datasets_core.contracts.signal.kinds.signal import Signal
from datasets_core.contracts.text.kinds.per_token import PerToken
from datasets_core.contracts.text.kinds.tokens import Tokens
from datasets_core.schema.spec import Spec

if TYPE_CHECKING:
    from datasets_core.contracts.base.profile import DatasetProfile

#: The tags of the kinds whose arrays hold a signal of their own, whatever row they stand in.
_ARRAYS = ("picture", "features", "tensor")
_FREE_TEXT = ("text", "texts", "span", "tokens", "items")
#: The tags of the rules that number the rows, or tell their time.
_CLOCKS = ("clock", "panel_clock", "cycle", "unique")


@dataclass
class Targets:
    """All names are those of flat columns. A split may lack some of them."""

    #: What is predicted of a row, and the columns that only restate it.
    labels: list[str] = field(default_factory=list)
    #: The column that names the entity, if all rows of one have the same label.
    label_key: str | None = None
    #: Labels of tokens or boxes. Each has a column and its values, which mark the places that hold no label.
    item_labels: dict[str, tuple[str, list[object]]] = field(default_factory=dict)
    #: The other columns that may move to another row, in lists that rules or lengths tie together.
    bundles: list[list[str]] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
    #: Signals and clips, with the axis of time. None stands for the longest.
    signals: dict[str, int | None] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    special_tokens: list[int] = field(default_factory=list)
    #: The images that boxes or masks describe.
    annotated: list[str] = field(default_factory=list)
    #: Whether the rows are in time, and the columns that name each row's series.
    ordered: bool = False
    series_keys: list[str] = field(default_factory=list)


def targets_of_spec(spec: Spec) -> Targets:
    """For data without a contract, such as the catalogue's."""
    arrays = [name for name, column in spec.items() if len(column.shape) > 1]
    return Targets([name for name in spec if name not in arrays], bundles=[arrays], arrays=arrays)


def targets_of(profile: DatasetProfile, foreign_keys: Collection[str] = ()) -> Targets:
    kinds = {name: profile.kinds[name] for name in profile.spec}
    numeric = [name for name in kinds if profile.spec[name].dtype.kind in "biuf"]
    labels = _labels(profile)
    parent = profile.parent_of.get(profile.outcome or "")
    tokens = {name: kind for name, kind in kinds.items() if isinstance(kind, Tokens) and name in numeric}
    copies = {name for rule in profile.rules if tag_of(rule) == "token_labels" for name in rule.outputs}
    copies |= {name for name, kind in kinds.items() if isinstance(kind, PerToken) and kind.holds_ids}
    signals = {
        name: kind.time_axis if isinstance(kind, Signal) else None
        for name, kind in kinds.items()
        if name in numeric and tag_of(kind) in ("signal", "audio")
    }
    rows = profile.row_model
    return Targets(
        labels=labels,
        label_key=parent.key if parent else None,
        item_labels=dict(_item_labels(profile)),
        bundles=_bundles(profile, labels, {*foreign_keys, *_keys_and_clocks(profile)}),
        # The axes of a packed row are not those of its samples.
        arrays=[name for name in numeric if tag_of(kinds[name]) in _ARRAYS or (profile.packing and name in signals)],
        signals={} if profile.packing else signals,
        texts=[name for name in kinds if profile.spec[name].dtype.kind in "SU" and tag_of(kinds[name]) in _FREE_TEXT],
        tokens=[*tokens, *(name for name in numeric if name in copies and name not in tokens)],
        special_tokens=[token for kind in tokens.values() for token in kind.frame.ids],
        annotated=sorted({kind.image for kind in kinds.values() if isinstance(kind, ImageAnnotation) and kind.image}),
        ordered=not rows.exchangeable or rows.groups_are_in_order or _has_rule(profile, "panel_clock"),
        series_keys=rows.group_columns,
    )


def _has_rule(profile: DatasetProfile, tag: str) -> bool:
    return any(tag_of(rule) == tag for rule in profile.rules)


def _labels(profile: DatasetProfile) -> list[str]:
    labels = [name for name in (profile.label, profile.target) if name]
    restated = [
        profile.column_of(name)
        for rule in profile.rules
        if rule.replaces and rule.inputs and {profile.column_of(each) for each in rule.inputs} <= set(labels)
        for name in rule.outputs
    ]
    return list(dict.fromkeys([*labels, *(name for name in restated if not profile.spec[name].shape)]))


def _item_labels(profile: DatasetProfile) -> Iterator[tuple[str, tuple[str, list[object]]]]:
    for name in profile.spec:
        kind = profile.kinds[name]
        if isinstance(kind, PerToken) and kind.tags and not kind.holds_ids and not profile.rules_of(name):
            tokens = profile.kinds[kind.tokens]
            if kind.ignored is not None:
                yield name, (name, [kind.ignored])
            else:
                yield name, (kind.tokens, list(tokens.frame.ids) if isinstance(tokens, Tokens) else [])
        elif (
            isinstance(kind, PerBox) and isinstance(boxes := profile.kinds[kind.boxes], Boxes) and boxes.labels == name
        ):
            yield name, (name, list(kind.padding))


def _keys_and_clocks(profile: DatasetProfile) -> Iterator[str]:
    yield from (name for name in profile.spec if isinstance(profile.kinds[name], Key))
    yield from (parent.key for parent in profile.parent_of.values() if parent.key)
    yield from (key.column for key in profile.sorted_by)
    for rule in profile.rules:
        if tag_of(rule) in _CLOCKS:
            yield from map(profile.column_of, (*rule.inputs, *rule.outputs))


def _bundles(profile: DatasetProfile, labels: Collection[str], fixed: Collection[str]) -> list[list[str]]:
    """The connected components of the ties between columns, less those that hold a `fixed` column."""
    bundle_of = {name: {name} for name in profile.spec if name not in labels}
    for tie in _ties(profile):
        joined = set[str]().union(*(bundle_of[name] for name in tie if name in bundle_of))
        bundle_of |= dict.fromkeys(joined, joined)
    distinct = {min(bundle): bundle for bundle in bundle_of.values()}
    return [sorted(bundle) for bundle in distinct.values() if bundle.isdisjoint(fixed)]


def _ties(profile: DatasetProfile) -> Iterator[Iterable[str]]:
    """Columns that a rule relates, that a kind refers to, or that share the length of an axis."""
    for rule in profile.rules:
        yield [profile.column_of(name) for name in (*rule.inputs, *rule.outputs)]
    by_axis: dict[str, list[str]] = {}
    for name, column in profile.spec.items():
        if column.shape:
            yield [name, *(each for each in msgspec.structs.astuple(profile.kinds[name]) if isinstance(each, str))]
        for axis in (axis for axis in column.shape if isinstance(axis, str)):
            by_axis.setdefault(axis, []).append(name)
    yield from by_axis.values()
