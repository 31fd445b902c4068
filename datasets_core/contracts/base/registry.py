"""`Registry`: the kinds, rules, row models or steps, by the tags that a contract file knows them by."""

from __future__ import annotations

import importlib
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from ...errors import ArgumentError

M = TypeVar("M")
C = TypeVar("C", bound=type[Any])


class Registry(Generic[M]):
    def __init__(self, title: str, modules: str) -> None:
        """`modules` is a glob within `contracts/`. Importing those files registers the members."""
        self._title, self._glob, self._imported = title, modules, False
        self._members: dict[str, Any] = {}

    def register(self, member: C) -> C:
        """A class decorator."""
        tag = tag_of(member)
        if tag in self._members:
            raise ArgumentError(f"One of the {self._title} is already tagged {tag!r}. Choose another tag.")
        members = {**self._members, tag: member}
        self._members = dict(sorted(members.items(), key=lambda item: (-getattr(item[1], "priority", 0), item[0])))
        return member

    def by_tag(self) -> dict[str, type[M]]:
        """In the order in which they are asked: the highest `priority` first."""
        if not self._imported:
            for module in self._modules:
                importlib.import_module(module)
            self._imported = True
        return self._members

    def tagged(self, tag: str) -> type[M] | None:
        """Importing every member would take longer than making a twin, so the likeliest module is tried first."""
        if tag not in self._members:
            for module in sorted(self._modules, key=lambda name: (f".{tag}" not in name, f".{tag[:3]}" not in name)):
                importlib.import_module(module)
                if tag in self._members:
                    break
        return self._members.get(tag)

    @cached_property
    def _modules(self) -> list[str]:
        root, package = Path(__file__).parents[1], __name__.rsplit(".", 2)[0]
        files = sorted(root.glob(self._glob))
        return [".".join([package, *file.relative_to(root).with_suffix("").parts]) for file in files]


def tag_of(member: Any) -> str:
    return str(member.__struct_config__.tag)
