"""`Registry`: the kinds, rules, row models or steps, by the tags that a contract file knows them by."""

from __future__ import annotations

import importlib
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from ...errors import ArgumentError
from ...schema import arguments

M = TypeVar("M")
C = TypeVar("C", bound=type[Any])


class Registry(Generic[M]):
    def __init__(self, title: str, tag_field: str, modules: str) -> None:
        """A member's tag is stored under `tag_field`. Importing the `modules`, a glob, registers the members."""
        self._title, self._tag_field, self._glob, self._imported = title, tag_field, modules, False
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
            for module in modules_matching(self._glob):
                importlib.import_module(module)
            self._imported = True
        return self._members

    def tagged(self, tag: str) -> type[M] | None:
        """Importing every member would take longer than making a twin, so the likeliest module is tried first."""
        if tag not in self._members:
            modules = modules_matching(self._glob)
            for module in sorted(modules, key=lambda name: (f".{tag}" not in name, f".{tag[:3]}" not in name)):
                importlib.import_module(module)
                if tag in self._members:
                    break
        return self._members.get(tag)

    def class_in(self, content: dict[str, Any]) -> type[M]:
        """The member whose tag some stored content has."""
        if isinstance(tag := content.get(self._tag_field), str) and (member := self.tagged(tag)):
            return member
        raise ArgumentError(arguments.unknown(self._tag_field, tag, self.by_tag()))

    def parse(self, content: dict[str, Any]) -> M:
        """The inverse of `msgspec.to_builtins`."""
        return msgspec.convert(content, self.class_in(content), str_keys=True)


@cache
def modules_matching(glob: str) -> list[str]:
    """The full names of the modules within `contracts/` whose paths match."""
    root, package = Path(__file__).parents[1], __name__.rsplit(".", 2)[0]
    return [".".join([package, *file.relative_to(root).with_suffix("").parts]) for file in sorted(root.glob(glob))]


def tag_of(member: Any) -> str:
    return str(member.__struct_config__.tag)
