"""Contract files with one value changed at random, and everything that can be done with one."""

import json
import random
import shutil
import tracemalloc
import warnings

import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.edits import checksum
from datasets_core.contracts.api.reporting import read_new_data, report_on
from datasets_core.contracts.report.cards import cards_of
from datasets_core.contracts.report.terminal import as_text
from datasets_core.forms.row_reader import all_rows

ODD = [None, True, "", "x", "\x1b[2J\ud800", "../x", [], {}, [[]], -1, 0, 1, 0.5, 10**6, 10**12, 2**64, -1e308, 1e308]


def places(value, path=()):
    """Of a long list, only the ends."""
    if isinstance(value, dict):
        for key in value:
            yield from [(*path, key), *places(value[key], (*path, key))]
    elif isinstance(value, list):
        for key in range(len(value)) if path == ("columns",) else sorted({0, len(value) - 1} if value else ()):
            yield from [(*path, key), *places(value[key], (*path, key))]


def mutate(document, rng):
    """Changes one value, and says which."""
    *steps, last = rng.choice(list(places(document)))
    parent = document
    for step in steps:
        parent = parent[step]
    old = parent[last]
    near = [old * 2, old[1:], old[::-1]] if isinstance(old, list | str) else []
    near += [old + 1, -old, old * 1000, old * 10**9] if isinstance(old, int | float) else []
    parent[last] = new = rng.choice(near if near and rng.random() < 0.5 else ODD)
    if rng.random() < 0.1:
        new = parent.pop(last) and "deleted"
    return (*steps, last), str(new)[:80]


def forge(document):
    """Make the model's copies and checksum agree with a change, as only someone who meant to would."""
    model = document["model"]
    try:
        model["fixed"] = json.dumps({key: document[key] for key in json.loads(model["fixed"])})
        for line in document["columns"]:
            fitted = model["fields"][line["name"]]
            line |= {key: value for key, value in (fitted["schema"] | fitted["kind"]).items() if key in line}
            line["dtype"] = {"<U": "text", "|S": "bytes"}.get(line["dtype"][:2], line["dtype"])
    except (KeyError, TypeError, ValueError):
        pass
    model["checksum"] = checksum(model)


def attempt(use):
    """An error must be the library's own, and must not come of running out of memory."""
    try:
        return use()
    except dc.DatasetError as error:
        cause = error
        while cause is not None:
            assert not isinstance(cause, MemoryError)
            cause = cause.__cause__
        return None


def use_in_every_way(file, original, data, folder):
    """Whether the file loads."""
    contract = attempt(lambda: dc.Contract.load(file))
    if contract is None:
        return False
    attempt(lambda: all_rows(stubs.twin(contract, size=12)))
    attempt(lambda: stubs.lookalike(contract, size=3))
    attempt(lambda: contract.compare(original) + original.compare(contract))
    attempt(lambda: as_text(report_on(contract, "title")))
    new = attempt(lambda: read_new_data(contract, data, "title"))
    attempt(lambda: cards_of(report_on(contract, "title", new), twin_rows=32))
    is_path = isinstance(data, type(file))
    attempt(lambda: stubs.write_files(contract, folder, size=4, layout=None if is_path else "npz"))
    shutil.rmtree(folder, ignore_errors=True)
    return True


@pytest.fixture
def survives_changes(tmp_path, monkeypatch):
    """Try `count` changed copies of a contract's file, and more until `loading` of them have loaded and been used."""
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", str(2**26))

    def run(contract, data, seed, count, loading=2):
        file, loaded = tmp_path / "changed.json", 0
        contract.save(file)
        text = file.read_text()
        for number in range(20 * count):
            if number >= count and loaded >= loading:
                return
            document, rng = json.loads(text), random.Random(f"{seed} {number}")
            change = mutate(document, rng)
            if isinstance(document.get("model"), dict) and (change[0][0] != "columns" and rng.random() < 0.9):
                forge(document)
            file.write_text(json.dumps(document))
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error", RuntimeWarning)
                    loaded += use_in_every_way(file, contract, data, tmp_path / "written")
            except Exception as error:
                raise AssertionError(f"After the change {change}") from error
        pytest.fail(f"Only {loaded} changed files loaded, so hardly anything but loading was tried.")

    return run


def huge_copies(text):
    """A contract's document with one length, size or count made huge, and which that is."""
    for name, fitted in json.loads(text)["model"]["fields"].items():
        for size in (10**6, 10**12):
            document = json.loads(text)
            changed = document["model"]["fields"][name]
            if "place" not in fitted:
                changed["schema"]["shape"] = [size] * max(len(fitted["schema"].get("shape", ())), 1)
            elif fitted["kind"]["kind"] == "number":
                changed["kind"]["origin"] = size
            else:
                continue
            yield document, f"With {name!r} at {size}"


@pytest.fixture
def survives_huge_parts(tmp_path, monkeypatch):
    """Try a contract's file with each length, size or count of its rows made huge in turn."""
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", str(2**26))

    def run(contract):
        contract.save(file := tmp_path / "changed.json")
        copies = list(huge_copies(file.read_text()))
        assert copies
        for document, change in copies:
            forge(document)
            file.write_text(json.dumps(document))
            tracemalloc.start()
            try:
                attempt(lambda: all_rows(stubs.twin(file, size=32)))
                assert tracemalloc.get_traced_memory()[1] < 2**28, change
            finally:
                tracemalloc.stop()

    return run
