"""The image folder as a `Format`."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ...errors import ArgumentError, DamagedFileError, DatasetNotFoundError
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ...schema.spec import Spec
from ..codecs.image import ValueRange, is_picture, suffix_of, value_type
from ..damages import ANY_FILE
from ..format import Format, Precedence
from ..listing import walk
from ..subsets import Choice
from .changes import changes
from .inventory import NOTES
from .layout import Encoding, ImageFolderLayout
from .source import Decoding, ImageFolderSource
from .subset import chosen_rows, copy_rows
from .survey import header_of, survey
from .tree import Tree, class_folders, label_names, says_images, split_folders
from .write import folder_name, write_others, write_split

#: MindSpore's default number of readers.
_MOST_THREADS = 8
#: A split's classes must make up one in this many of the recorded rows, or drawing its rows would take too long.
_RAREST = 1000
_FILES_TO_TELL_BY = 200
_FEWEST_PICTURES = 10
_DTYPES = ("uint16", "int32", "float32")


class ImageFolder(Format[ImageFolderLayout]):
    layout_type = ImageFolderLayout
    precedence = Precedence.PICTURES
    has_order = False
    options = ("decode", "shape", "dtype", "value_range", "shared_labels", "threads")
    damages = ANY_FILE

    def claims(self, path: Path) -> bool:
        """A folder with more images in and below it than other files in it: a table's one plot does not count."""
        pictures = others = 0
        for number, (folders, name) in enumerate(
            each for each in walk(path, self.left_out) if not NOTES.match(each.name)
        ):
            # Annotations may come first and fill the count, as VOC's do.
            if number < _FILES_TO_TELL_BY or any(map(says_images, folders)):
                pictures += is_picture(name)
                others += not folders and not is_picture(name)
            # Each image may have its annotation beside it.
            if (folders or number >= _FILES_TO_TELL_BY) and pictures >= max(others // 3, _FEWEST_PICTURES):
                return True
        return pictures > others or pictures >= max(others // 3, _FEWEST_PICTURES)

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        return {split: self.files(path, split) for split in self._split_folders(path)}

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        tree = Tree.of(self._split_folders(path)[split], self.left_out)
        return tuple(tree.folder / name for name in tree.pictures)

    def split_names(self, path: Path) -> list[str]:
        return list(self._split_folders(path))

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        tree = self._tree(path, split)
        threads = arguments.integer("threads", options.get("threads", min(os.cpu_count() or 1, _MOST_THREADS)), 1)
        classes = tree.classes
        if _flag(options, "shared_labels"):
            folders = self._split_folders(path).items()
            classes = label_names({each: class_folders(folder, self.left_out) for each, folder in folders}, split)
        return Pipeline(ImageFolderSource(tree, classes, _decoding(tree, options), threads))

    def verify(self, path: Path, split: str, **options: object) -> None:
        super().verify(path, split, **{**options, "decode": True})

    def layout(self, path: Path, **options: object) -> ImageFolderLayout:
        trees = {split: self._tree(path, split) for split in self._split_folders(path)}
        return survey(path.absolute(), trees, _stated_decoding(options), _flag(options, "shared_labels"))

    def reading_options(self, layout: ImageFolderLayout) -> dict[str, object]:
        return {name: getattr(layout, name) for name in (*Decoding._fields, "shared_labels")}

    def changes(self, path: Path, recorded: ImageFolderLayout) -> Iterator[str]:
        for split in filter(self._split_folders(path).__contains__, recorded.splits):
            yield from changes(path.absolute(), self._tree(path, split), split, recorded)

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> ImageFolderLayout:
        images = [column for name, column in spec.items() if name != spec.label]
        if len(images) != 1 or not _holds_pictures((image := images[0]).shape) or image.dtype != np.uint8:
            raise ArgumentError(
                f"An image folder holds one column of uint8 images, with one or three channels last, and may have a "
                f"label with classes, but got {spec}. Choose another layout."
            )
        classes = sorted(map(folder_name, spec[spec.label].classes or ())) if spec.label else []
        if len(set(classes)) < len(classes):
            merged = next(name for name in classes if classes.count(name) > 1)
            raise ArgumentError(f"Two classes would share the folder {merged!r}. Rename one, or choose another layout.")
        return ImageFolderLayout(
            splits={split: (split,) for split in splits},
            classes=dict.fromkeys(splits, tuple(classes)),
            encodings=(Encoding(".png", "PNG", "RGB" if image.shape[2:] == (3,) or image.shape == (None,) else "L"),),
        )

    def rows_to_write(
        self, rows: Callable[[int], Pipeline], size: int, split: str, layout: ImageFolderLayout
    ) -> Pipeline:
        """Rows of only those classes that the split has images of."""
        plain = rows(size)
        label = plain.spec.label
        if label is None or not layout.has_labels(split):
            return plain
        filled = set(layout.filled_classes(split))
        wanted = [folder_name(name) in filled for name in plain.spec[label].classes or ()]
        if not any(wanted):
            raise ArgumentError(f"The {split} split shares no class with the recorded rows. Record its folder alone.")
        if all(wanted):
            return plain
        drawn = size
        while True:
            drawn *= 4
            plenty = rows(drawn)
            kept = plenty.filter(lambda each: wanted[each], label)
            if len(kept) >= size or len(plenty) < drawn:
                return kept.take(size)
            if drawn >= size * _RAREST:
                raise ArgumentError(f"The {split} split's classes are too rare in the recorded rows. Record it alone.")

    def write(self, rows: Mapping[str, Pipeline], layout: ImageFolderLayout, folder: Path) -> None:
        for split in layout.splits:
            write_split(rows[split], split, layout, folder)
        write_others(layout, folder)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        for split in self._split_folders(path):
            tree = self._tree(path, split)
            copy_rows(tree, chosen_rows(tree, choice, size), folder / tree.folder.relative_to(path.absolute()))
        return folder

    def _split_folders(self, path: Path) -> dict[str, Path]:
        if not path.is_dir():
            raise DatasetNotFoundError(f"{path} is a file. Pass the folder that holds the images or their classes.")
        return split_folders(path.absolute(), self.left_out)

    def _tree(self, path: Path, split: str) -> Tree:
        tree = Tree.of(self._split_folders(path)[split], self.left_out)
        if not tree.pictures:
            raise DatasetNotFoundError(f"Found no images in {tree.folder}. Pass the folder that holds them.")
        return tree


def _flag(options: Mapping[str, object], name: str) -> bool:
    if not isinstance(value := options.get(name, True), bool):
        raise ArgumentError(f"{name} is True or False, but got {value!r}.")
    return value


def _stated_decoding(options: Mapping[str, object]) -> Decoding:
    dtype, value_range = options.get("dtype"), _value_range(options.get("value_range"))
    if dtype is not None:
        dtype = arguments.data_type(dtype).name
        arguments.one_of("dtype", dtype, _DTYPES)
        if value_range:
            raise ArgumentError("dtype keeps the images' own values, and value_range scales them. Pass only one.")
    return Decoding(_flag(options, "decode"), _shape(options.get("shape")), dtype, value_range)


def _decoding(tree: Tree, options: Mapping[str, object]) -> Decoding:
    """Floats and 32-bit integers have no usual scale, so a folder that starts with such a file keeps its values."""
    stated, first = _stated_decoding(options), tree.pictures[0]
    may_be_deep = suffix_of(first).lower() in (".tif", ".tiff", ".pfm")
    if "dtype" in options or stated.value_range or not stated.decode or not may_be_deep:
        return stated
    try:
        (_, format, mode), _ = header_of(tree, first)
    except DamagedFileError:  # It is named when its row is read.
        return stated
    dtype = value_type(format, mode)
    return stated._replace(dtype=dtype) if dtype in ("int32", "float32") else stated


def _value_range(given: object) -> ValueRange | None:
    match given:
        case None:
            return None
        case (int() | float() as low, int() | float() as high) if -math.inf < low < high < math.inf:
            return float(low), float(high)
    raise ArgumentError(f"value_range is the values of black and of white, as in (0, 4095), but got {given!r}.")


def _shape(shape: object) -> tuple[int, int] | None:
    if shape is None:
        return None
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        raise ArgumentError(f"shape is the height and the width of every image, as in (32, 32), but got {shape!r}.")
    return arguments.integer("The height", shape[0], 1), arguments.integer("The width", shape[1], 1)


def _holds_pictures(shape: tuple[object, ...]) -> bool:
    """Whether rows of this shape are grey images, colour ones, or the bytes of image files."""
    return shape == (None,) or len(shape) == 2 or shape[2:] in ((1,), (3,))


FORMAT = ImageFolder()
