"""The names, signatures, fixtures, flags and commands that a release's user docs showed may be added to, not changed.

`interface-N.json` is what `documented(interface())` gave in release N. Run this file to print the next one.
"""

import argparse
import importlib
import inspect
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest

MODULES = ("datasets_core", "datasets_core.frames", "datasets_core.mnist", "datasets_core.testing", "stubs")
ROOT = Path(__file__).parents[2]
SNAPSHOTS = sorted(Path(__file__).parent.glob("interface-*.json"))
OPERATORS = {"__add__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__", "__next__"}
# Users are handed these, and never build them. Of `Rows`, a generator may rely on what its docstring lists.
INTERNAL = {"datasets_core.Contract()", "datasets_core.DeviceQueue()", "stubs.Rows()"} | {
    f"stubs.Rows.{name}" for name in ("key", "named", "once", "replacing", "row_axes", "spec_of")
}
# Only the package calls these.
INTERNAL |= {"datasets_core.DeviceQueue.after_fork", "stubs.Computed.in_place_of", "stubs.Computed.needs"}
#: The docs promise these by naming MindSpore's protocol.
CALLED_BY_MINDSPORE = {"children", "input_indexs", "get_init_step", "get_repeat_count", "to_json"}
CALLED_BY_MINDSPORE |= {"create_dict_iterator", "create_tuple_iterator"}
#: Changed on purpose. `text_values=None` means what `False` did for data in memory, and keeps a path's vocabularies.
NEW_DEFAULTS = {("datasets_core.Contract.record", "text_values"): "None"}

PLUGIN_PROBE = """
import inspect, json, pytest_datasets_core as plugin

def test_probe(request):
    names = [name for name, each in vars(plugin).items() if hasattr(each, "__wrapped__") and name[0] != "_"]
    served = {name: request.getfixturevalue(name) for name in names}
    found = {f"fixture {name}": parameters(each) if callable(each) else [] for name, each in served.items()}
    found |= {f"marker {line.partition(':')[0]}": [] for line in request.config.getini("markers") if "dataset" in line}
    open("found.json", "w").write(json.dumps(found))
"""


def parameters(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else getattr(value, "__name__", None) or repr(value)

    return [
        [each.name, each.kind.name, default(each.default)] for each in inspect.signature(function).parameters.values()
    ]


def python_names():
    found = {}
    errors = importlib.import_module("datasets_core.errors")
    exported = [(errors, name) for name, each in vars(errors).items() if inspect.isclass(each)]
    exported += [(module, name) for module in map(importlib.import_module, MODULES) for name in module.__all__]
    for module, name in exported:
        path, value = f"{module.__name__}.{name}", getattr(module, name)
        found[path] = parameters(value) if inspect.isfunction(value) else []
        if inspect.isclass(value) and issubclass(value, BaseException):
            found |= {f"{path} is a {base.__name__}": [] for base in value.__mro__[1:]}
        elif inspect.isclass(value):
            found[f"{path}()"] = parameters(value) if not getattr(value, "_is_protocol", False) else []
            for member in [*dir(value), *getattr(value, "__annotations__", ())]:
                if member in OPERATORS or not member.startswith("_"):
                    each = getattr(value, member, None)
                    found[f"{path}.{member}"] = parameters(each) if inspect.isroutine(each) and _ours(each) else []
    return {path: each for path, each in found.items() if path not in INTERNAL}


def _ours(routine):
    return (getattr(routine, "__module__", None) or "").startswith(("datasets_core", "stubs"))


def arguments_of(parser, command):
    found = {command: []}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                found |= arguments_of(subparser, f"{command} {name}")
        elif action.option_strings:
            found |= {f"{command} {flag}{'' if action.nargs == 0 else ' VALUE'}": [] for flag in action.option_strings}
        else:
            found[command].append(
                [action.dest, "POSITIONAL_ONLY", "None" if action.nargs in ("?", "*") else "required"]
            )
    return found


def commands():
    found = {}
    for module, command in (("datasets_core.cli", "datasets-core"), ("stubs.__main__", "python -m stubs")):
        stop = mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=InterruptedError)
        with stop as parse_args, pytest.raises(InterruptedError):
            importlib.import_module(module).main([])
        found |= arguments_of(parse_args.call_args.args[0], command)
    return found


def plugin():
    found, parser = {}, mock.Mock()
    importlib.import_module("pytest_datasets_core").pytest_addoption(parser)
    found |= {f"pytest {call.args[0]}": [] for call in parser.getgroup().addoption.call_args_list}
    found |= {f"ini {call.args[0]}": [] for call in parser.addini.call_args_list}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_probe.py").write_text(PLUGIN_PROBE + inspect.getsource(parameters))
        subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, check=True, capture_output=True)
        return found | json.loads(Path(folder, "found.json").read_text())


def interface():
    return dict(sorted((python_names() | commands() | plugin()).items()))


def documented(found, root=ROOT):
    """Those whose last word stands in the user docs."""
    pages = [root / "README.md", *(page for page in root.glob("docs/**/*.md") if page.name != "architecture.md")]
    words = {word for page in pages for word in re.findall(r"[\w-]+", page.read_text("utf-8"))}
    words |= OPERATORS | CALLED_BY_MINDSPORE | {"-h", "--help"}

    def last_word(name):
        return re.split("[ .]", name.partition(" is a ")[0].removesuffix(" VALUE").removesuffix("()"))[-1]

    return {name: each for name, each in found.items() if last_word(name) in words}


def with_new_defaults(name, released):
    return [[key, kind, NEW_DEFAULTS.get((name, key), default)] for key, kind, default in released]


def still_callable(before, now):
    """Whether every call that `before` took means the same to `now`."""
    by_position = [each for each in before if each[1].startswith("POSITIONAL")]
    kept = now[: len(by_position)] == by_position and all(each in now for each in before)
    return kept and all(each[2] != "required" or each[1].startswith("VAR") for each in now if each not in before)


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda path: path.stem)
def test_nothing_released_has_gone_or_changed(snapshot):
    released, now = json.loads(snapshot.read_text()), interface()
    assert [name for name in released if name not in now] == []
    expected = {name: with_new_defaults(name, each) for name, each in released.items()}
    assert {name: now[name] for name, before in expected.items() if not still_callable(before, now[name])} == {}


def test_only_what_the_docs_show_is_pinned():
    shown, hidden = "datasets_core.Contract.record", "stubs.Normal.from_unit"
    assert list(documented({shown: [], hidden: []})) == [shown]


@pytest.mark.parametrize(
    ("now", "allowed"),
    [
        (lambda a, b=1, *, c=2, d=3: None, True),
        (lambda a, b=1, e=0, *, c=2: None, True),
        (lambda a, e=0, b=1, *, c=2: None, False),
        (lambda renamed, b=1, *, c=2: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_only_additions_with_a_default_are_allowed(now, allowed):
    assert still_callable(parameters(lambda a, b=1, *, c=2: None), parameters(now)) == allowed


if __name__ == "__main__":
    pinned = documented(interface())
    print("{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(each)}" for name, each in pinned.items()) + "\n}")
