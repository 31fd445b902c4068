"""The formats that this package holds, and which of them a path or a layout has."""

from __future__ import annotations

import importlib.util
import pkgutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ..errors import ArgumentError, ContractFileError, DatasetNotFoundError
from ..schema import arguments
from .foreign import refuse_foreign
from .format import Format, Precedence
from .layout import Layout
from .listing import has_archive, listed, walk
from .unsupported import refuse_unsupported

AnyFormat = Format[Any]


@cache
def formats() -> dict[str, AnyFormat]:
    """Every format, by name."""
    found = []
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        name = f"{module.name}.format" if module.ispkg else module.name
        if importlib.util.find_spec(name):
            found.append(getattr(importlib.import_module(name), "FORMAT", None))
    return {each.name: each for each in found if each is not None}


def format_named(name: str) -> AnyFormat:
    arguments.one_of("format", name, formats())
    return formats()[name]


def format_of(path: Path, left_out: frozenset[Path] = frozenset()) -> AnyFormat:
    """The format of a file or folder that exists, were it without the files `left_out`."""
    # Such a file is the dataset, whatever lies beside it.
    if (plain := path / "data.mdb" if path.is_dir() else path).is_file() and plain not in left_out:
        refuse_unsupported([plain])
    for precedence in sorted(Precedence):
        claiming = [each for each in formats().values() if each.without(left_out).claims_at(precedence, path)]
        if len(claiming) > 1:
            both = " and ".join(each.name for each in claiming)
            raise ArgumentError(f"{path} holds files of several formats: {both}. Name one file, or pass format=.")
        if claiming:
            return claiming[0]
    if not path.is_dir():
        refuse_foreign(path)
    names = [str(each) for each in walk(path, left_out)]
    refuse_unsupported(path / name for name in names)
    there = "" if not path.is_dir() else f" It holds: {listed(names)}." if names else " It holds no files."
    if left_out:
        there = f" The {len(left_out):,} files that keep= names are never taken for data.{there if names else ''}"
    fix = "Extract the archive first." if has_archive([path.name, *names]) else "Check the path, or pass format=."
    raise DatasetNotFoundError(f"{path} is in none of the known formats: {', '.join(formats())}.{there} {fix}")


def format_for(layout: Layout) -> AnyFormat:
    return formats()[str(layout.__struct_config__.tag)]


def parse_layout(document: Mapping[str, object]) -> Layout:
    """The inverse of `msgspec.to_builtins(layout)`. Raises `ContractFileError` for anything else."""
    name = document.get("format") if isinstance(document, Mapping) else None
    if not isinstance(name, str) or name not in formats():
        raise ContractFileError(f"The layout cannot be read. {arguments.unknown('format', name, formats())}")
    try:
        layout: Layout = msgspec.convert(document, formats()[name].layout_type)
    except msgspec.ValidationError as error:
        raise ContractFileError(f"The layout cannot be read: {error}. Record the contract again.") from error
    return layout
