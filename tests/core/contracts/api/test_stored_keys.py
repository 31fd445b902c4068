"""The tags, keys and defaults of every struct that a contract file stores. Run this file to write `stored_keys.txt`.

Each line is a place in the file. No name of a class or an attribute is in it, so those can be changed freely.
"""

import difflib
import importlib
import pkgutil
from pathlib import Path

import msgspec
from msgspec import inspect

import datasets_core.forms
import datasets_core.frames
from datasets_core.contracts.api import storing
from datasets_core.contracts.api.tables import stored
from datasets_core.contracts.base.kind import kinds
from datasets_core.contracts.base.row_model import row_models, steps
from datasets_core.contracts.base.rule import rules
from datasets_core.contracts.base.splits import Split
from datasets_core.formats.registry import formats
from datasets_core.forms.form import Form

PINNED = Path(__file__).with_name("stored_keys.txt")
ADVICE = f"""The format of contract files has changed, so that users' committed files may no longer load.
- If you renamed an attribute, keep its key: `new_name: T = msgspec.field(name="old_key", default=...)`.
- If you only added a key with a default, or a new tag, run `python tests/core/contracts/api/{Path(__file__).name}`.
- For any other change to a released version, raise `document.VERSION`, add a step to api/migrations/, and then run it.
"""


def subclasses(base):
    return [each for child in base.__subclasses__() for each in (child, *subclasses(child))]


def roots():
    """The structs that the file holds under a plain dict, and their places."""
    for package in (datasets_core.forms, datasets_core.frames):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    forms = [each for each in subclasses(Form) if isinstance(each.__struct_config__.tag, str)]
    members = {
        "top": [storing._Document],
        "tables": [stored._Document],
        "split": [Split],
        "model": [storing._Model],
        "kind": kinds.by_tag().values(),
        "rule": rules.by_tag().values(),
        "joint": row_models.by_tag().values(),
        "step": steps.by_tag().values(),
        "form": forms,
        "layout": [each.layout_type for each in formats().values()],
    }
    return [(place, each) for place, own in members.items() for each in own if each.__module__.startswith("datasets_")]


def structs_in(info):
    if isinstance(info, inspect.StructType):
        return [info]
    inner = [getattr(info, name) for name in ("type", "item_type", "value_type") if hasattr(info, name)]
    inner += [*getattr(info, "types", ()), *getattr(info, "item_types", ())]
    return [struct for each in inner for struct in structs_in(each)]


def key_of(field, position, struct):
    """A default is part of the format, since a value that equals it is left out. An array has places, and no keys."""
    key = f"{position}:{type(field.type).__name__}" if struct.array_like else field.encode_name
    if field.required or field.default is field.default_factory is msgspec.NODEFAULT:
        return key
    default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return f"{key}={msgspec.json.encode(default).decode()}"


def lines_of(structs):
    """A struct that stands in several places is described in the first of them."""
    waiting, seen, lines = [(place, inspect.type_info(each)) for place, each in structs], set(), []
    while waiting:
        tagged = [(f"{place}({each.tag_field}={each.tag})" if each.tag else place, each) for place, each in waiting]
        waiting = []
        for place, struct in sorted(tagged, key=lambda each: each[0]):
            if struct.cls not in seen:
                seen.add(struct.cls)
                keys = [key_of(field, position, struct) for position, field in enumerate(struct.fields)]
                lines.append(" ".join([f"{place}:", *(keys if struct.array_like else sorted(keys))]))
                for position, field in enumerate(struct.fields):
                    inner_place = f"{place}.{position if struct.array_like else field.encode_name}"
                    waiting += [(inner_place, each) for each in structs_in(field.type)]
    return sorted(lines)


def test_the_stored_keys_are_the_pinned_ones():
    changes = list(difflib.unified_diff(PINNED.read_text().splitlines(), lines_of(roots()), lineterm="", n=0))
    assert not changes, ADVICE + "\n".join(changes)


def test_a_rename_shows_unless_it_keeps_its_key():
    def lines(attribute, **options):
        inner = msgspec.defstruct("Inner", [(attribute, int, msgspec.field(default=0, **options))])
        return lines_of([("top", msgspec.defstruct("Outer", [("parts", list[inner] | None)]))])

    assert lines("worth") == lines("ratio", name="worth") != lines("ratio")


if __name__ == "__main__":
    PINNED.write_text("\n".join(lines_of(roots())) + "\n")
