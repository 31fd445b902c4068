"""From version 1 to version 2.

Version 1 has no kinds. It has a histogram for each number, and one mixture of Gaussians for each class over them all.
Its mixture becomes the joint model, its shared lengths become rules, and its limits move into the columns' lines.
"""

from __future__ import annotations

import json
from typing import Any

from .. import edits
from . import version_1_relations
from .version_1_distributions import Cells
from .version_1_fields import Fields
from .version_1_file import File

#: Version 1 stored none of these, or did not have them.
_OPTIONS = ("target", "roles", "ordered", "group", "text_values", "min_class_rows", "max_rows")


def migrate(content: dict[str, Any]) -> dict[str, Any]:
    file = File(content)
    cells = Cells(file)
    fields = Fields(file, cells)
    provenance = file.provenance
    if file.label and fields.outcome is None:
        raise ValueError(f"the label {file.label.column!r} is no column of classes")
    fixed = {"rows": provenance.rows, **({"label": file.label.column} if file.label else {}), "recorded_with": {}}
    batches = {"batch_size": provenance.batch_size, "drop_remainder": provenance.drop_remainder}
    model = {
        "recorded_in": 1,
        "unknown": ["source", "form", "kinds", *_OPTIONS],
        "digest": provenance.digest,
        "fixed": json.dumps(fixed, separators=(",", ":")),
        "sampled": file.statistics.rows,
        "form": {"form": "pipeline", "batch_size": provenance.batch_size, "drop_remainder": provenance.drop_remainder},
        "fields": fields.fitted,
        "joint": _joint_model(cells, fields),
        "outcome": fields.outcome,
        "rules": [{"rule": "copy", "copy": copy, "original": original} for copy, original in fields.copies.items()],
        "baseline": {
            "fields": fields.baselines,
            "links": version_1_relations.correlations(file, cells, fields),
            "probe": version_1_relations.probe(file, cells, fields),
        },
    }
    migrated: dict[str, Any] = {
        **fixed,
        **(batches if provenance.batch_size else {}),
        "columns": fields.lines,
        "rules": [f"{copy!r} is a copy of {original!r}." for copy, original in fields.copies.items()],
        "model": model,
    }
    # Through JSON, which makes lists of tuples and text of keys.
    plain: dict[str, Any] = json.loads(json.dumps(migrated))
    plain["model"]["checksum"] = edits.checksum(plain["model"])
    return plain


def _joint_model(cells: Cells, fields: Fields) -> dict[str, Any]:
    joint: dict[str, Any] = {
        "order": sorted(fields.steps, key=lambda name: (name != fields.outcome, name in fields.copies)),
        "steps": {name: step for name, step in fields.steps.items() if step},
    }
    if numbers := list(fields.cell_of.values()):
        joint["mixture"] = {"width": len(numbers), "parameters": cells.marginal_mixture(numbers)}
    return joint
