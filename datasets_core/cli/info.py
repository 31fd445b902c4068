"""The command `info`."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from typing import TypedDict

import numpy as np

from ..catalogue.registry import entries
from ..display.text import printable
from ..formats.columns import label_name, labels_of
from ..pipeline.pipeline import Pipeline
from ..schema.spec import Shape
from . import targets

_BAR_WIDTH, _MOST_BARS, _MOST_FILES = 30, 100, 8


class Bar(TypedDict):
    label: int
    name: str
    rows: int


class ColumnSummary(TypedDict):
    shape: Shape
    dtype: str


class Summary(TypedDict):
    """One split, as --json prints it."""

    dataset: str | None
    rows: int
    files: list[str]
    spec: dict[str, ColumnSummary]
    histogram: list[Bar]


def info(options: Namespace) -> None:
    """Print the spec, row counts and class histogram."""
    splits = targets.splits(options.target, options)
    found = {split.name: _summary(split) for split in splits}
    if options.json:
        print(json.dumps({"splits": found}, indent=2))
        return
    for name, summary in found.items():
        print(printable("\n".join(_lines(name, summary))))
    for line in splits[0].explanation():
        print(printable(line))
    for known in dict.fromkeys(summary["dataset"] for summary in found.values()):
        if known and entries[known].credit:
            print(f"Credit for {known}: {entries[known].credit}")


def _summary(split: targets.Split) -> Summary:
    rows, name = split.open()
    return {
        "dataset": name,
        "rows": len(rows),
        "files": list(map(str, split.files())),
        "spec": {name: {"shape": column.shape, "dtype": str(column.dtype)} for name, column in rows.spec.items()},
        "histogram": _histogram(rows),
    }


def _histogram(rows: Pipeline) -> list[Bar]:
    if (column := label_name(rows.spec)) is None:
        return []
    names = dict(enumerate(rows.spec[column].classes or ()))
    labels, sizes = np.unique(labels_of(rows, column), return_counts=True)
    counts = dict.fromkeys(names, 0) | dict(zip(labels.tolist(), sizes.tolist(), strict=True))
    return [{"label": label, "name": names.get(label, ""), "rows": count} for label, count in counts.items()]


def _lines(name: str, summary: Summary) -> list[str]:
    files, histogram = summary["files"], summary["histogram"]
    if len(files) > _MOST_FILES:
        files = [f"{len(files):,} files in {os.path.commonpath(files)}"]
    lines = [f"{name}: {summary['rows']:,} rows" + (f" of {summary['dataset']}" if summary["dataset"] else "")]
    lines += [f"  {file}" for file in files]
    lines += [f"  {column}: {each['dtype']} {tuple(each['shape'])}" for column, each in summary["spec"].items()]
    width = max((len(each["name"]) for each in histogram), default=0)
    most = max([1, *(each["rows"] for each in histogram)])
    for each in histogram[:_MOST_BARS]:
        bar = "█" * round(_BAR_WIDTH * each["rows"] / most)
        lines.append(f"  {each['label']:>4} {each['name']:<{width}} {each['rows']:>7,} {bar}")
    if len(histogram) > _MOST_BARS:
        lines.append(f"  ... and {len(histogram) - _MOST_BARS} more labels")
    return lines
