"""CIFAR as a `Format`: a folder that holds the binary files, or one of them."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import ArgumentError
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..columns import whole_columns
from ..damages import ANY_FILE, rewriting
from ..format import Format, Precedence
from ..layout import Layout, named_file, relative_splits
from ..listing import Found, no_affinity, no_such_file, walk
from ..splits import ONLY_SPLIT
from ..subsets import Choice
from . import records
from .labelled import CifarSource, is_cifar_100, pickles_among, refuse_pickles, split_files, whole_file, write_records
from .records import CIFAR_10, CIFAR_100, IMAGE_SHAPE, Variant, variant_of

_PUBLISHED_BATCHES = 5


class CifarLayout(Layout, frozen=True, kw_only=True, tag="cifar"):
    #: Whether each file holds as many records as a published one.
    whole_files: bool = False
    #: The class names that are listed beside the records, by column.
    class_names: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 (msgspec copies an empty default)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(self.splits.values()):
            raise ArgumentError("Each split needs at least one CIFAR file.")


class Cifar(Format[CifarLayout]):
    layout_type = CifarLayout
    precedence = Precedence.DATASET
    damages = {  # noqa: RUF012
        **ANY_FILE,
        # Half of the file could be a whole number of records, and no header says how many there were.
        "truncated": rewriting(lambda path: path.read_bytes()[: -records.PIXEL_BYTES // 2]),
        "trailing-bytes": rewriting(lambda path: path.read_bytes() + b"\0" * 7),
        "bad-label": rewriting(lambda path: b"\xff" + path.read_bytes()[1:]),
    }

    def claims(self, path: Path) -> bool:
        root, files = _files(path, self.left_out)
        return bool(_variants(root, files)) or any(pickles_among(files, each) for each in (CIFAR_10, CIFAR_100))

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        root, files = _files(path, self.left_out)
        variants = _variants(root, files)
        if not variants:
            refuse_pickles(root, files)
        if not path.is_dir():
            return {ONLY_SPLIT: (path,)}
        if len(variants) > 1:
            raise ArgumentError(f"{path} holds both CIFAR-10 and CIFAR-100. Pass the folder of one.")
        found = {
            split: split_files(root, files, variant, split, no_affinity)
            for variant in variants
            for split in variant.patterns
        }
        return {split: paths for split, paths in found.items() if paths}

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        files = self.splits(path)[split]
        numbers = [int(number) for file in files for number in re.findall(r"data_batch_(\d+)", file.name.lower())]
        for number, following in pairwise(numbers):
            if number + 1 < following <= _PUBLISHED_BATCHES:
                raise no_such_file(files[0].with_name(f"data_batch_{number + 1}.bin"))
        return Pipeline(CifarSource(files))

    def layout(self, path: Path, **options: object) -> CifarLayout:
        splits = self.splits(path)
        files = [file for paths in splits.values() for file in paths]
        variant = variant_of(files[0].name)
        names = {label.column: records.read_names(files[0].parent, label) for label in variant.labels}
        return CifarLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            whole_files=all(file.stat().st_size == whole_file(file.name) * variant.record_bytes for file in files),
            class_names={column: listed for column, listed in names.items() if listed},
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> CifarLayout:
        names = {"train": "data_batch_1.bin", "test": "test_batch.bin"}
        if list(spec) == ["image", *(label.column for label in CIFAR_100.labels)]:
            names = {"train": "train.bin", "test": "test.bin"}
        labels = [label.column for label in variant_of(names["train"]).labels]
        if not (
            list(spec) == ["image", *labels]
            and spec["image"].shape == IMAGE_SHAPE
            and spec["image"].dtype == np.uint8
            and all(0 < len(spec[label].classes or ()) <= 256 and not spec[label].shape for label in labels)
            and set(splits) <= set(names)
        ):
            raise ArgumentError(
                f"CIFAR files hold the splits train and test, of an image, uint8 {IMAGE_SHAPE}, and a label or a "
                f"coarse_label and a fine_label, but got {list(splits)} of {spec}. Choose another layout."
            )
        return CifarLayout(
            splits={split: (names[split],) for split in splits},
            class_names={label: spec[label].classes or () for label in labels},
        )

    def rows_to_write(self, rows: Callable[[int], Pipeline], size: int, split: str, layout: CifarLayout) -> Pipeline:
        names = [Path(file).name for file in layout.splits[split]]
        return rows(CifarSource.rows_needed(names, size) if layout.whole_files else size)

    def write(self, rows: Mapping[str, Pipeline], layout: CifarLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            paths, columns = [folder / file for file in files], whole_columns(rows[split])
            labels = variant_of(paths[0].name).labels
            content = records.as_records(columns["image"], [columns[label.column] for label in labels])
            write_records(paths, content, whole_file(paths[0].name) if layout.whole_files else None)
            for label in labels:
                if label.column in layout.class_names:
                    records.write_names(paths[0].parent, label, layout.class_names[label.column])

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        """With the lists of class names as they stand, blank lines and all."""
        written, root = super().write_subset(path, choice, size, folder, **options), _files(path)[0]
        for names in filter(Path.is_file, self._lists_of_classes(path)):
            shutil.copyfile(names, folder / names.relative_to(root))
        return written

    def unread_files(self, path: Path) -> list[Path]:
        lists = self._lists_of_classes(path)
        return [file for file in super().unread_files(path) if file not in lists]

    def _lists_of_classes(self, path: Path) -> set[Path]:
        firsts = [files[0] for files in self.splits(path).values()]
        return {first.with_name(name) for first in firsts for name in CifarSource.companions([first.name])}


def _files(path: Path, left_out: Collection[Path] = ()) -> tuple[Path, list[Found]]:
    if not path.is_dir():
        return path.parent, [Found((), path.name)]
    # Sifted first, since a folder of images has thousands of other names.
    return path, [each for each in walk(path, left_out) if each.name.lower().endswith(".bin") or "." not in each.name]


def _variants(root: Path, files: Sequence[Found]) -> list[Variant]:
    found = [CIFAR_10] if any(CIFAR_10.split_of(each.name) for each in files) else []
    if any(CIFAR_100.split_of(each.name) and is_cifar_100(root / str(each)) for each in files):
        found.append(CIFAR_100)
    return found


FORMAT = Cifar()
