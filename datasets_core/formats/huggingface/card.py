"""The YAML front matter of a README.md, which Hugging Face calls a dataset card."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError
from ...schema import arguments
from ..listing import listed

README = "README.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---[ \t]*(\r?\n|\Z)", re.DOTALL)
_MOST_BYTES = 2**22
# Through YAML's aliases, a few lines can stand for any number of values.
_MOST_VALUES = 1_000_000
_PROSE = "Written by datasets-core, in place of the dataset's own card."
#: What a config may say of how its files are spelt. A twin's README says the same.
_DIALECT = (
    *("sep", "delimiter", "encoding", "quotechar", "skiprows", "header", "names", "column_names"),
    *("decimal", "thousands", "na_values", "keep_default_na"),
)
_UNDERSTOOD = {"config_name", "data_files", "data_dir", "default", "description", "version", *_DIALECT}


class _SplitFiles(msgspec.Struct):
    split: str
    path: str | list[str]


class _Config(msgspec.Struct):
    config_name: str | int = "default"
    data_dir: str = ""
    data_files: str | list[str | _SplitFiles] = []


class _Info(msgspec.Struct):
    config_name: str | int = "default"
    features: list[dict[str, Any]] = []
    splits: list[Any] = []


class _FrontMatter(msgspec.Struct):
    configs: list[dict[str, Any]] = []
    dataset_info: _Info | list[_Info] = []


class Card(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a card says of one config, less all prose and all that depends on the rows."""

    config: str = "default"
    dialect: dict[str, str | int | bool | list[str] | None] = {}
    #: As the card has them, but that their class labels have no names.
    declared: list[dict[str, Any]] = []
    #: Those class labels by flat column, as a Parquet file notes them. So personal names get stand-ins as there.
    features: dict[str, dict[str, Any]] = {}
    #: Whether it gives the rows of each split, which `load_dataset` then verifies.
    has_sizes: bool = False

    def allowing(self, column: str, texts: Collection[str]) -> Card:
        """With a class for each of a column's texts, in place of classes that do not occur as far as those go."""
        names = self.features[column]["names"]
        new = sorted(set(texts) - set(names), reverse=True)
        names = [new.pop() if new and name not in texts else name for name in names]
        return replace(self, features={**self.features, column: {"names": names + new}})

    def differs_from(self, recorded: Card) -> bool:
        """Names of which none was recorded are taken for the real ones behind stand-ins."""
        if self.dialect != recorded.dialect or any(each not in self.declared for each in recorded.declared):
            return True
        pairs = ((self.features[column]["names"], each["names"]) for column, each in recorded.features.items())
        return any(len(now) != len(before) or (now != before and set(now) & set(before)) for now, before in pairs)

    def write(self, files: dict[str, list[str]], sizes: dict[str, int], fingerprint: str, folder: Path) -> None:
        import yaml

        declared = msgspec.to_builtins(self.declared)
        for name, label in _class_labels(declared):
            label["names"] = {str(number): each for number, each in enumerate(self.features[name]["names"])}
        info = {"features": declared, "splits": [{"name": name, "num_examples": rows} for name, rows in sizes.items()]}
        data_files = [{"split": split, "path": paths} for split, paths in files.items()]
        # `load_dataset` finds its cache by the folder's name and the front matter, and not by the files.
        config = {"config_name": self.config, "data_files": data_files, "description": fingerprint, **self.dialect}
        front: dict[str, object] = {"configs": [config]}
        if told := {key: value for key, value in info.items() if value}:
            front["dataset_info"] = [{"config_name": self.config, **told}]
        (folder / README).write_text(f"---\n{yaml.safe_dump(front, sort_keys=False)}---\n\n{_PROSE}\n", "utf-8")


class Config(msgspec.Struct, frozen=True):
    """One of the datasets in a repository."""

    name: str
    data_dir: str
    #: The patterns of each split's files. Empty where their names tell the splits.
    patterns: dict[str, list[str]]
    card: Card
    #: Keys by which `load_dataset` would give other rows than the files hold.
    unknown_keys: list[str]


def front_matter(folder: Path) -> str:
    """Empty if there is none."""
    try:
        with (folder / README).open("rb") as file:
            found = _FRONT_MATTER.match(file.read(_MOST_BYTES).decode("utf-8-sig", "replace"))
    except OSError:
        return ""
    return found[1] if found else ""


def read_configs(folder: Path) -> dict[str, Config]:
    import yaml

    try:
        document = yaml.safe_load(front_matter(folder)) or {}
        if next(islice(_values(document), _MOST_VALUES, None), None):
            raise ValueError(f"it stands for more than {_MOST_VALUES:,} values")
        front = msgspec.convert(document, _FrontMatter)
        infos = front.dataset_info if isinstance(front.dataset_info, list) else [front.dataset_info]
        named = {str(each.config_name): each for each in infos}
        entries = front.configs or [{"config_name": infos[0].config_name if len(infos) == 1 else "default"}]
        configs = [_config(entry, named) for entry in entries]
    except (yaml.YAMLError, ValueError, TypeError, KeyError, RecursionError) as error:
        fault = " ".join(str(error).split())
        raise DamagedFileError(f"The front matter of {folder / README} is unsound ({fault}). Mend it.") from error
    return {each.name: each for each in configs}


def chosen_config(folder: Path, name: object) -> Config:
    configs = read_configs(folder)
    if name is None and len(configs) > 1:
        raise ArgumentError(
            f"{folder} has the configs {listed(list(configs))}. Choose one, as in config={next(iter(configs))!r}."
        )
    name = next(iter(configs)) if name is None else str(name)
    arguments.one_of("config", name, configs)
    if keys := configs[name].unknown_keys:
        raise ArgumentError(
            f"In {folder / README}, the config {name!r} has {listed(keys)}, which a twin cannot follow. "
            "Record the folder that holds its files, or what load_dataset returns."
        )
    return configs[name]


def _config(entry: dict[str, Any], infos: dict[str, _Info]) -> Config:
    config, patterns = msgspec.convert(entry, _Config), dict[str, list[str]]()
    for each in [config.data_files] if isinstance(config.data_files, str) else config.data_files:
        files = _SplitFiles("train", each) if isinstance(each, str) else each
        patterns.setdefault(files.split, []).extend([files.path] if isinstance(files.path, str) else files.path)
    name = str(config.config_name)
    info = infos.get(name, _Info())
    declared, labels = _without_prose(info.features), {}
    for column, label in _class_labels(declared):
        names = label.pop("names")
        in_order = [names[key] for key in sorted(names, key=int)] if isinstance(names, dict) else names
        labels[column] = {"_type": "ClassLabel", "names": list(map(str, in_order))}
    dialect = {key: entry[key] for key in _DIALECT if key in entry}
    card = {"config": name, "dialect": dialect, "declared": declared, "features": labels}
    checked = msgspec.convert({**card, "has_sizes": bool(info.splits)}, Card)
    return Config(name, config.data_dir, patterns, checked, sorted(entry.keys() - _UNDERSTOOD))


def _class_labels(feature: Any, name: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each class label in a feature or a list of them, after the name of its flat column."""
    if isinstance(feature, list):
        for each in feature:
            yield from _class_labels(each, name)
    elif isinstance(feature, dict):
        name = f"{name}.{feature['name']}".removeprefix(".") if "name" in feature else name
        for key, each in feature.items():
            yield from [(name, each)] if key == "class_label" else _class_labels(each, name)


def _without_prose(value: Any) -> Any:
    """A copy, in which no two places share an object as YAML's aliases make them."""
    if isinstance(value, dict):
        return {key: _without_prose(each) for key, each in value.items() if key != "description"}
    return list(map(_without_prose, value)) if isinstance(value, list) else value


def _values(document: object) -> Iterator[bool]:
    """True for each value, however deep."""
    pending = [document]
    while pending:
        value = pending.pop()
        inner = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        pending += inner
        yield from (True for _ in inner)
