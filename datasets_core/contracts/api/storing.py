"""A `DatasetProfile` as plain data, and back. What people review stands first, and the fitted model apart and last."""

from __future__ import annotations

import json
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ...formats.kept import KeptFile
from ...forms.registry import parse_form
from ...host import settings
from ...schema.spec import Spec
from ..base.baseline import Baseline
from ..base.corners import Corners
from ..base.fidelity import Fidelity
from ..base.locations import BadValueError, at
from ..base.options import Options
from ..base.packing import Packing
from ..base.profile import Audit, DatasetProfile
from ..base.row_model import parse_row_model
from ..base.rule import Rule, rules
from ..base.sort_order import SortKey
from ..base.twin import Twin
from . import edits
from .stored_entries import Fitted, entries_from, line_and_fitted, plain

Count = Annotated[int, Meta(ge=1, le=2**62)]

#: The `DatasetProfile`'s fields that stand at the top as they are.
_SHARED = ("rows", "label", "target", "fidelity", "warnings", "notes", "batch_size", "drop_remainder", "kept")
#: The keys at the top of which the model holds a copy, since they cannot be edited.
_FIXED = ("rows", "label", "target", "fidelity", "recorded_with", "layout")


class _Model(Struct, omit_defaults=True, forbid_unknown_fields=True):
    checksum: str
    digest: str
    #: The `_FIXED` keys. As a text of JSON, in which a layout keeps the order of its keys.
    fixed: str
    sampled: Count
    form: dict[str, Any]
    fields: dict[str, Fitted]
    joint: dict[str, Any]
    outcome: str | None = None
    rules: list[dict[str, Any]] = []
    #: For each sentence that was written under the file's "rules", the id of its rule.
    rule_lines: dict[str, str] = {}
    #: The model of each split that has a profile of its own.
    splits: dict[str, dict[str, Any]] = {}
    baseline: Baseline = msgspec.field(default_factory=Baseline)
    audit: Audit | None = None
    #: By this, recording again tells the edits.
    unedited: edits.Unedited = msgspec.field(default_factory=edits.Unedited)
    renamed_classes: list[str] = []
    renamed_files: bool = False
    packing: Packing | None = None
    sorted_by: list[SortKey] = []
    recorded_in: int | None = None
    unknown: list[str] = []
    corners: Corners = msgspec.field(default_factory=Corners)
    split_corners: dict[str, Corners] = {}


class _Document(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    rows: Count
    label: str | None = None
    target: str | None = None
    fidelity: Fidelity | None = None
    warnings: list[str] = []
    notes: list[str] = []
    columns: list[dict[str, Any]]
    rules: list[str]
    recorded_with: Options
    batch_size: Count | None = None
    drop_remainder: bool = False
    layout: dict[str, Any] | None = None
    splits: list[dict[str, Any]] = []
    kept: list[KeptFile] = []
    model: dict[str, Any]


def to_document(profile: DatasetProfile) -> dict[str, Any]:
    fields = {name: line_and_fitted(entry) for name, entry in profile.entries.items()}
    rule_lines = {rule.sentence: rule.id for rule in profile.rules if rule.kept and rule.id not in profile.unchecked}
    document = plain(
        _Document(
            columns=[line for line, fitted in fields.values() if fitted.place != "hidden"],
            rules=list(rule_lines),
            recorded_with=profile.options,
            layout=profile.layout,
            splits=profile.splits,
            model={},
            **{key: getattr(profile, key) for key in _SHARED},
        )
    )
    model = _Model(
        "",
        profile.digest,
        json.dumps({key: document[key] for key in _FIXED if key in document}, separators=(",", ":")),
        profile.sampled,
        plain(profile.form),
        {name: fitted for name, (_, fitted) in fields.items()},
        plain(profile.row_model),
        profile.outcome,
        list(map(plain, profile.rules)),
        rule_lines,
        {split["name"]: split["own"].pop("model") for split in document.get("splits", ()) if "own" in split},
        profile.baseline,
        profile.audit,
        unedited=edits.Unedited.of(profile, document["columns"]),
        renamed_classes=profile.renamed_classes,
        renamed_files=profile.renamed_files,
        packing=profile.packing,
        sorted_by=profile.sorted_by,
        corners=profile.corners,
        split_corners=profile.split_corners,
    )
    document["model"] = plain(model)
    document["model"]["checksum"] = edits.checksum(document["model"])
    return document


def from_document(content: dict[str, Any]) -> DatasetProfile:
    """Anything unsound is a `BadValueError`, which names its key."""
    with at(""):
        document = msgspec.convert(content, _Document, str_keys=True)
    with at("model"):
        model = msgspec.convert(document.model, _Model, str_keys=True)
        edits.verify_checksum(document.model)
        fixed = dict(json.loads(model.fixed))
    if document.layout not in (None, fixed.get("layout")):
        from ...formats.registry import parse_layout

        # What is wrong with it, such as a path that leaves the folder, tells more than that it has changed.
        with at("layout"):
            parse_layout(document.layout or {})
    for key in _FIXED:
        advice = "It cannot be edited, or taken from the other side of a merge"
        edits.refuse_a_change(key, content.get(key), fixed.get(key), advice)
    entries = entries_from(document.columns, model.fields)
    with at("model.form"):
        form = parse_form(model.form)
    with at("model.joint"):
        row_model = parse_row_model(model.joint)
    with at("model.rules"):
        found_rules = list(map(rules.parse, model.rules))
    checked = _checked_rules(document.rules, rule_ids_by_line(found_rules, model.rule_lines))
    with at("splits"):
        splits = [_with_its_model(split, model) for split in document.splits]
    profile = DatasetProfile(
        entries,
        {name: entry.kind for name, entry in entries.items()},
        document.recorded_with,
        form,
        sampled=model.sampled,
        digest=model.digest,
        outcome=model.outcome,
        rules=found_rules,
        unchecked=frozenset(rule.id for rule in found_rules) - checked,
        ignored=frozenset(line["name"] for line in document.columns if line["kind"] == "ignore"),
        row_model=row_model,
        baseline=model.baseline,
        packing=model.packing,
        sorted_by=model.sorted_by,
        corners=model.corners,
        split_corners=model.split_corners,
        recorded_in=model.recorded_in,
        unknown=model.unknown,
        audit=model.audit,
        renamed_classes=model.renamed_classes,
        renamed_files=model.renamed_files,
        layout=fixed.get("layout"),
        splits=splits,
        **{key: getattr(document, key) for key in _SHARED},
    )
    for key, name in (("label", profile.label), ("target", profile.target)):
        if name is not None and (name not in entries or entries[name].place != "column"):
            raise BadValueError(key, f"{name!r} is no column")
    for name in (key.column for key in profile.sorted_by):
        if name not in profile.spec or profile.spec[name].shape:
            raise BadValueError("model.sorted_by", f"{name!r} is no column of single values")
    return profile


def validate(profile: DatasetProfile) -> None:
    """Make a row's single values, so that damage shows at once. Any error means that there is some."""
    with at("model"), np.errstate(all="ignore"):
        if sum(kind.bytes_held for kind in profile.kinds.values()) > settings.max_bytes():
            raise ValueError(
                f"it needs more than {settings.max_bytes():,} bytes of memory, which DATASETS_CORE_MAX_BYTES sets"
            )
        spec = Spec({name: profile.twin_column(name, 1) for name in profile.stored_spec})
        twin = Twin(profile, 0, "train", 1, spec)
        needs_earlier_rows = profile.distinct or not profile.row_model.exchangeable
        draw = twin.draw(np.array([0 if needs_earlier_rows else profile.row_model.rows_like_recorded(2**20 + 1) - 1]))
    for name in [name for name, column in spec.items() if not column.shape]:
        with at(f"columns[{name!r}]"), np.errstate(all="ignore"):
            twin.column(draw, name)


def rule_ids_by_line(found_rules: list[Rule], rule_lines: dict[str, str]) -> dict[str, str]:
    """The lines that may stand under "rules", each with its rule's id: those that were written, and today's words."""
    return {rule.sentence: rule.id for rule in found_rules} | rule_lines


def _checked_rules(lines: list[str], ids: dict[str, str]) -> set[str]:
    for number, sentence in enumerate(lines):
        if sentence not in ids:
            raise BadValueError(f"rules[{number}]", f"{sentence!r} was not recorded. Rules can only be deleted")
    return {ids[sentence] for sentence in lines}


def _with_its_model(split: dict[str, Any], model: _Model) -> dict[str, Any]:
    name, own = split.get("name"), split.get("own")
    if not isinstance(name, str) or name not in model.splits:
        return split
    if not isinstance(own, dict):
        raise ValueError(f'the {name} split lacks "own", its profile')
    return {**split, "own": {**own, "model": model.splits[name]}}
