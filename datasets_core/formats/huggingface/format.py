"""A Hugging Face repository as a `Format`. The card tells the files of each split, and their own format reads them."""

from __future__ import annotations

import copy
import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import ArgumentError, DatasetNotFoundError
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ...schema.spec import Spec
from ..arrow import fingerprint
from ..csv import format as csv
from ..damages import ANY_FILE
from ..format import Format, Precedence
from ..jsonl import FORMAT as JSONL
from ..jsonl import JsonlLayout
from ..layout import Layout, check_relative
from ..listing import walk
from ..parquet import format as parquet
from ..parts import PartsFormat
from ..splits import in_order, is_hidden
from ..subsets import Choice
from .card import README, Card, Config, chosen_config, front_matter, read_configs

_TABLES: dict[type[Layout], PartsFormat[Any]] = {each.layout_type: each for each in (parquet.FORMAT, csv.FORMAT, JSONL)}
_SHARD = re.compile(r"(\w+(?:\.\w+)*)-\d{5}-of-\d{5}.*")
#: What `load_dataset` calls the splits that it tells by the names of files.
_SPLIT_CALLED = {"training": "train", "testing": "test", "eval": "test"} | dict.fromkeys(
    ("val", "valid", "dev"), "validation"
)


class RepositoryLayout(Layout, frozen=True, kw_only=True, tag="huggingface"):
    files: parquet.ParquetLayout | csv.CsvLayout | JsonlLayout
    card: Card = Card()
    #: The splits in the order of the card.
    order: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.splits != self.files.splits or set(self.order) != self.splits.keys():
            raise ArgumentError("The card and its files need the same splits.")

    def invariants(self, split: str) -> dict[str, object]:
        return self.files.invariants(split) | {"the config": self.card.config}


class Repository(Format[RepositoryLayout]):
    layout_type = RepositoryLayout
    precedence = Precedence.DATASET
    options = tuple(dict.fromkeys(["config", *(name for each in _TABLES.values() for name in each.options)]))
    damages = ANY_FILE
    _config: object = None

    def with_options(self, options: Mapping[str, object]) -> Repository:
        other = copy.copy(self)
        other._config = options.get("config", self._config)
        return other

    def claims(self, path: Path) -> bool:
        """A `metadata` table only labels the images or clips that are the rows."""
        if not re.search(r"^(configs|dataset_info):", front_matter(path), re.MULTILINE):
            return False
        files = (path / str(each) for each in walk(path, self.left_out) if not each.name.startswith("metadata."))
        return any(map(_format_of, files))

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        return self._tables(path, {})[0].splits(path)

    def unread_files(self, path: Path) -> list[Path]:
        """Who chose a config has said that the others are not read. A card overrules the older dataset_infos.json."""
        known = {path / README}
        for config in read_configs(path).values():
            known.update(file for files in self._files_of(config, path).values() for file in files)
        if chosen_config(path, self._config).card.declared:
            known.add(path / "dataset_infos.json")
        return [file for file in super().unread_files(path) if file not in known]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        tables, own = self._tables(path, options)
        return tables.open(path, split, **own)

    def layout(self, path: Path, **options: object) -> RepositoryLayout:
        tables, own = self._tables(path, options)
        files, config = tables.layout(path, **own), chosen_config(path, options.get("config", self._config))
        card = config.card
        if columns := getattr(files, "columns", None):
            labels = {name: each for name, each in card.features.items() if name.partition(".")[0] in columns}
            card = replace(card, declared=[each for each in card.declared if each["name"] in columns], features=labels)
        return RepositoryLayout(splits=files.splits, files=files, card=card, order=tuple(self._files_of(config, path)))

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> RepositoryLayout:
        names: dict[str, tuple[str, ...]] = {split: (f"data/{split}-00000-of-00001.parquet",) for split in splits}
        files = replace(parquet.FORMAT.usual_layout(spec, splits), splits=names)
        return RepositoryLayout(splits=names, files=files, order=tuple(splits))

    def write(self, rows: Mapping[str, Pipeline], layout: RepositoryLayout, folder: Path) -> None:
        _TABLES[type(layout.files)].write(rows, layout.files, folder)
        files = {split: [folder / name for name in layout.splits[split]] for split in layout.order}
        card = layout.card
        # A file may spell out its labels, and `load_dataset` refuses a twin's stand-in that the card does not list.
        for name in card.features:
            if spelt := [each for each in rows.values() if name in each.spec and each.spec[name].dtype.kind == "U"]:
                texts = {str(text) for each in spelt for (cell,) in each.project(name) for text in cell.ravel()}
                card = card.allowing(name, texts - {str(each.spec[name].missing) for each in spelt})
        _write_card(card, files, rows, folder)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        tables, own = self._tables(path, options)
        tables.write_subset(path, choice, size, folder, **own)
        config = chosen_config(path, options.get("config", self._config))
        files = {
            split: [copy for file in real if (copy := folder / file.relative_to(path.absolute())).exists()]
            for split, real in self._files_of(config, path).items()
        }
        written = tables.with_splits({split: tuple(each) for split, each in files.items()})
        _write_card(config.card, files, {split: written.open(folder, split, **own) for split in files}, folder)
        return folder

    def reading_options(self, layout: RepositoryLayout) -> dict[str, object]:
        return {"config": layout.card.config, **_TABLES[type(layout.files)].reading_options(layout.files)}

    def cautions(self, rows: Pipeline, layout: RepositoryLayout, rare_below: int) -> Iterator[str]:
        yield from _TABLES[type(layout.files)].cautions(rows, layout.files, rare_below)
        if layout.card.has_sizes and any(file.name == README for file in self.left_out):
            yield f"keep= names {README}, whose split sizes load_dataset refuses for fewer rows. Leave it out of keep=."

    def changes(self, path: Path, recorded: RepositoryLayout) -> Iterator[str]:
        tables, _ = self._tables(path, {"config": recorded.card.config})
        if tables.layout_type is not type(recorded.files):
            yield f"{README} names {tables.name} files, but the contract has {_TABLES[type(recorded.files)].name}."
            return
        yield from tables.changes(path, recorded.files)
        if chosen_config(path, recorded.card.config).card.differs_from(recorded.card):
            yield f"{README} declares other features or reading options than the contract has."

    def _tables(self, path: Path, options: Mapping[str, object]) -> tuple[PartsFormat[Any], dict[str, object]]:
        """The format of the config's files, which knows their splits, and the options that are its own."""
        config = chosen_config(path, options.get("config", self._config))
        splits = self._files_of(config, path)
        if empty := [split for split, files in splits.items() if not files] if splits else ["train"]:
            raise DatasetNotFoundError(
                f"{path} holds no Parquet, CSV or JSON Lines files for the split {empty[0]!r} of the config "
                f"{config.name!r}. Download them, or mend data_files in {README}."
            )
        files = [file for each in splits.values() for file in each]
        tables, *others = {each for each in map(_format_of, files) if each}
        if others or any("=" in name for file in files for name in file.relative_to(path.absolute()).parts[:-1]):
            raise ArgumentError(
                f"{path / README} names files of several formats, or in partitions. Record the folder of one table."
            )
        own = {name: value for name, value in options.items() if name != "config"}
        for name in own:
            arguments.one_of(f"{tables.name} option", name, tables.options)
        return tables.with_splits({split: splits[split] for split in in_order(splits)}), own

    def _files_of(self, config: Config, path: Path) -> dict[str, tuple[Path, ...]]:
        """The table files of each split, in the order of the card."""
        root = path.absolute()

        def matches(pattern: str) -> list[Path]:
            start = "/".join(name for name in f"{config.data_dir}/{pattern}".split("/") if name not in ("", "."))
            check_relative(start)
            names = glob.glob(start, root_dir=root, recursive=True)  # noqa: PTH207
            files = (root / name for name in sorted(names) if not any(map(is_hidden, Path(name).parts)))
            return [file for file in files if file not in self.left_out and _format_of(file) and not file.is_dir()]

        if config.patterns:
            return {split: tuple(file for p in each for file in matches(p)) for split, each in config.patterns.items()}
        shards: dict[str, tuple[Path, ...]] = {}
        for file in matches("data/*"):
            if named := _SHARD.fullmatch(file.name):
                shards[named[1]] = (*shards.get(named[1], ()), file)
        if shards or not (files := matches("**")) or not (tables := _format_of(files[0])):
            return {split: shards[split] for split in in_order(shards)}
        found = tables.without(self.left_out).splits(Path(os.path.commonpath([file.parent for file in files])))
        return {_SPLIT_CALLED.get(split, split): each for split, each in found.items()}


def _format_of(file: Path) -> PartsFormat[Any] | None:
    return next((each for each in _TABLES.values() if each.is_data(file)), None)


def _write_card(card: Card, files: Mapping[str, list[Path]], rows: Mapping[str, Pipeline], folder: Path) -> None:
    """With few rows, some of the `files` were not written."""
    written = {split: [file for file in each if file.exists()] for split, each in files.items()}
    card.write(
        {split: [glob.escape(file.relative_to(folder).as_posix()) for file in each] for split, each in written.items()},
        {split: len(rows[split]) for split in files} if card.has_sizes else {},
        fingerprint([file for each in written.values() for file in each]),
        folder,
    )


FORMAT = Repository()
