import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datasets_core as dc
import stubs
from datasets_core.forms.row_reader import all_rows

VERSION_1 = Path(__file__).with_name("version-1.json")
TEXT = VERSION_1.read_text()


def test_a_file_of_format_version_1_opens_whole():
    contract = dc.Contract.load(VERSION_1)
    assert (contract.rows, contract.label, list(contract.spec)) == (80, "y", ["image", "x", "ids", "size", "city", "y"])
    assert all(len(ids) == size for _, _, ids, size, _, _ in stubs.twin(contract))
    contract.check(stubs.twin(contract))


def test_a_limit_that_was_widened_by_hand_still_holds(tmp_path):
    rows = all_rows(stubs.twin(VERSION_1))
    rows["x"][0, 0], rows["ids"][0][0] = 900, 900
    assert len(dc.Contract.load(VERSION_1).differences(dc.ArrayDataset(rows))) == 2
    document = json.loads(TEXT)
    document["constraints"]["columns"]["x"]["allowed"][1] = 1000
    document["constraints"]["columns"]["ids"]["allowed"][1] = 123456
    (tmp_path / "c.json").write_text(json.dumps(document).replace("123456]", "1e999]"))
    dc.Contract.load(tmp_path / "c.json").save(tmp_path / "c.json")
    assert dc.Contract.load(tmp_path / "c.json").differences(dc.ArrayDataset(rows)) == []


def test_the_migrations_are_imported_only_for_an_old_file(tmp_path):
    dc.Contract.load(VERSION_1).save(tmp_path / "new.json")
    code = "import sys, stubs; list(stubs.twin(sys.argv[1], size=3)); print(*sys.modules)"
    for file, is_old in ((VERSION_1, True), (tmp_path / "new.json", False)):
        modules = subprocess.run([sys.executable, "-c", code, file], capture_output=True, text=True, check=True).stdout
        assert ("migrations" in modules) == is_old and "sklearn" not in modules


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bom_and_crlf_change_nothing(tmp_path, encoding):
    (tmp_path / "c.json").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert dc.Contract.load(tmp_path / "c.json") == dc.Contract.load(VERSION_1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is damaged"),
        (TEXT[:2000], "is damaged"),
        (TEXT.replace('"rows": 80', '"rows": NaN'), "is damaged"),
        (TEXT.replace('"basis"', '"bassis"'), "is damaged: 'basis' is missing"),
        (TEXT.replace('"uint8"', '"object"'), "is damaged"),
        (
            TEXT.replace(' "format"', '<<<<<<< HEAD\n=======\n>>>>>>> theirs\n "format"'),
            "merge conflict markers, from line",
        ),
        (TEXT.replace('"version": 1', '"version": 4'), "version 4, newer .* Upgrade"),
        ('{"name": "package"}', "not a contract"),
        ("[" * 100_000, "is damaged"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(dc.ContractError, match=message) as caught:
        dc.Contract.load(tmp_path / "c.json")
    assert "c.json" in str(caught.value)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


@settings(max_examples=100)
@given(st.sampled_from(list(places(json.loads(TEXT)))[1:]), st.sampled_from(["delete", None, "x", [], {}]))
def test_a_contract_with_a_part_replaced_is_refused_or_still_works(tmp_path, path, replacement):
    document = parent = json.loads(TEXT)
    for key in path[:-1]:
        parent = parent[key]
    parent.pop(path[-1]) if replacement == "delete" else parent.__setitem__(path[-1], replacement)
    (tmp_path / "c.json").write_text(json.dumps(document))
    try:
        contract = dc.Contract.load(tmp_path / "c.json")
    except dc.ContractFileError as error:
        refusal = str(error)
    else:
        fake = stubs.twin(contract, size=5)
        assert sum(1 for _ in fake) == 5 and all(isinstance(each, str) for each in contract.differences(fake))
        return
    assert "c.json" in refusal


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("constraints", "columns", "x", "allowed"), [0, None], r"constraints\.columns\['x'\]\.allowed\[1\]"),
        (("constraints", "columns", "x", "allowed"), [5], r"constraints\.columns\['x'\]\.allowed: .* length 2"),
        (("constraints", "columns", "x", "allowed"), [5, 0], r"constraints\.columns\['x'\]\.allowed: .* least"),
        (("constraints", "axes", "ids[0]", "range"), [0, 10**12], r"constraints\.axes\['ids\[0\]'\]\.range\[1\]"),
        (("schema", 5, "classes"), 10**12, r"schema\['y'\]\.classes: a contract numbers at most"),
        (("schema", 0, "shape"), [10**6, 10**6], r"schema\['image'\]: one row of this shape"),
        (("schema", 4, "dtype"), "U500000000", r"schema\['city'\]: one row of this shape and type"),
        (("provenance", "rows"), 0, r"provenance\.rows"),
    ],
    ids=range(8),
)
def test_a_bad_edit_is_reported_with_its_key(tmp_path, path, value, message):
    document = parent = json.loads(TEXT)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    (tmp_path / "c.json").write_text(json.dumps(document))
    with pytest.raises(dc.ContractFileError, match=f"is damaged: at {message}"):
        dc.Contract.load(tmp_path / "c.json")


def test_no_value_in_the_file_causes_a_raw_error(survives_changes):
    contract = dc.Contract.load(VERSION_1)
    survives_changes(contract, stubs.twin(contract, size=20), seed=0, count=40, loading=5)


def test_a_finding_quotes_the_limit_that_was_applied_and_not_a_widened_range(tmp_path):
    document = json.loads(TEXT)
    document["constraints"]["columns"]["x"] |= {"range": [-500, 500], "allowed": [-99, 0.25]}
    (tmp_path / "c.json").write_text(json.dumps(document))
    (finding,) = dc.Contract.load(tmp_path / "c.json").differences(stubs.twin(VERSION_1))
    assert "above its limit of 0.25" in finding
