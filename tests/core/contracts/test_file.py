"""The contract file: how it reads, what may be edited, and what a bad edit or merge is told."""

import difflib
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api import document
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.api.edits import checksum
from datasets_core.contracts.base.rule import rules
from datasets_core.forms.row_reader import all_rows

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    age, label = rng.integers(18, 80, rows), rng.integers(0, 2, rows)
    return {
        "age": age,
        "price": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(2 + label, 20).round(2)),
        "town": rng.choice(["Oslo", "Zürich", "東京"], rows),
        "older": age + rng.integers(1, 30, rows),
        "label": label,
    }


@pytest.fixture(scope="module")
def contract():
    return dc.Contract.record(table(400), text_values=True)


@pytest.fixture(scope="module")
def text(contract, tmp_path_factory):
    file = tmp_path_factory.mktemp("file") / "c.json"
    contract.save(file)
    return file.read_text("utf-8")


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "c.json").write_bytes(content if isinstance(content, bytes) else content.encode())
        return dc.Contract.load(tmp_path / "c.json")

    return load


def edited(text, pattern, replacement):
    changed, count = re.subn(pattern, lambda found: found.expand(replacement), text, count=1)
    assert count == 1
    return changed


def twin_of(contract):
    return {name: values.tobytes() for name, values in all_rows(stubs.twin(contract, size=50)).items()}


def test_what_people_read_comes_first_and_the_model_is_the_last_line(text):
    *head, model, end = text.splitlines()
    keys = ["format", "version", "rows", "label", "fidelity", "columns", "rules", "recorded_with", "model"]
    assert [key for key in json.loads(text) if key not in ("notes", "warnings")] == keys
    assert model.startswith(' "model": ') and end == "}" and len(head) < 30
    assert '  {"name": "town", "kind": "category", "dtype": "text", "values": ["Oslo", "Zürich", "東京"]' in text
    assert "  \"'age' is always less than 'older'.\"" in head


def test_one_more_row_in_4000_changes_a_few_lines(tmp_path):
    rng, columns = np.random.default_rng(0), table(4001)
    # Shares such as 5 in 4,000, which lie just where rounding turns.
    columns |= {f"gaps {n}": np.where(np.arange(4001) < n, np.nan, rng.normal(size=4001)) for n in (5, 7, 9, 11, 17)}
    lines = []
    for rows in (4000, 4001):
        dc.Contract.record({name: each[:rows] for name, each in columns.items()}).save(tmp_path / "c.json")
        lines.append((tmp_path / "c.json").read_text("utf-8").splitlines())
    changed = [line for line in difflib.unified_diff(*lines, n=0) if line.startswith("+ ")]
    assert 2 <= len(changed) <= 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_no_tool_that_lays_json_out_changes_anything(contract, text, load, tmp_path, encoding):
    def as_javascript_spells_it(number):
        return int(float(number)) if float(number).is_integer() else float(number)

    turned = json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1]), parse_float=as_javascript_spells_it)
    loaded = load(json.dumps(turned, indent="\t").replace("\n", "\r\n").encode(encoding))
    assert loaded == contract and twin_of(loaded) == twin_of(contract)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text("utf-8").splitlines()[:-2] == text.splitlines()[:-2]


def test_a_layout_keeps_the_order_of_its_arrays_whatever_the_order_of_the_keys(load, tmp_path):
    np.savez(tmp_path / "data.npz", **table(120))
    dc.Contract.record(tmp_path / "data.npz").save(tmp_path / "c.json")
    loaded = load(json.dumps(json.loads((tmp_path / "c.json").read_bytes()), sort_keys=True))
    with np.load(stubs.write_files(loaded, tmp_path / "twin")) as written:
        assert written.files == list(table(1))


def test_edits_change_the_check_and_survive_saving_but_leave_the_twin(contract, text, load, tmp_path):
    new = table(400, seed=1)
    new["age"][0], new["town"][50:80] = -5000, "Lima"
    new["older"][2:40] = new["age"][2:40] - 1
    assert len(contract.differences(new)) == 3
    text = edited(text, r'("name": "age".*"allowed": )\[.*?\]', r"\1[null, 200]")
    text = edited(text, '"東京"]', '"東京", "Lima"]')
    text = edited(text, r'"rules": \[\n.*\n \]', '"rules": []')
    load(text).save(tmp_path / "again.json")
    again = dc.Contract.load(tmp_path / "again.json")
    assert again.differences(new) == [] and twin_of(again) == twin_of(contract)


def test_a_file_stays_sound_when_a_rule_is_reworded(contract, text, load, monkeypatch):
    new = table(400, seed=1)
    new["older"][2:40] = new["age"][2:40] - 1
    monkeypatch.setattr(rules.tagged("at_most"), "sentence", "Other words.")
    assert load(text) == contract and "Other words." in load(text).differences(new)[0]
    deleted = load(edited(text, r'"rules": \[\n.*\n \]', '"rules": []'))
    assert deleted.differences(new) == [] and profile_of(deleted).unchecked == {"at_most('age', 'older')"}


def test_migrating_does_not_mend_the_checksum_of_a_damaged_model(load):
    old = json.loads((Path(__file__).parents[2] / "released/contracts-2/rule-at_most.json").read_bytes())
    old["model"]["sampled"] += 1
    with pytest.raises(dc.ContractFileError, match="at model: it does not match its checksum"):
        load(json.dumps(old))


def test_the_faults_of_boxes_that_version_2_tolerated_by_their_words_are_still_tolerated(load):
    old = json.loads((Path(__file__).parents[2] / "released/contracts-2/kind-boxes.json").read_bytes())
    name, fitted = next(each for each in old["model"]["fields"].items() if each[1]["kind"]["kind"] == "boxes")
    fitted["kind"]["tolerated"] = ["has a box with no area"]
    old["model"]["checksum"] = checksum(old["model"])
    contract = load(json.dumps(old))
    profile = profile_of(contract)
    boxes = profile.table_of(all_rows(stubs.twin(contract, size=5))).field(name)
    tested = {violation.code for violation in profile.kinds[name].violations(boxes)}
    assert "box_inside_out" in tested and "box_without_area" not in tested


def test_the_violations_that_version_2_listed_by_their_words_are_still_found():
    contract = dc.Contract.load(Path(__file__).parents[2] / "released/contracts-2/kind-tokens.json")
    rows = all_rows(stubs.twin(contract, size=100))
    name = next(name for name, column in contract.spec.items() if column.shape)
    rows[name][7][0] = 10**4
    assert "holds an id above its limit of 300 in 1 of 100 rows" in contract.differences(rows)[0]


def test_a_column_whose_kind_is_made_ignore_is_not_checked_but_stays_in_the_twin(contract, text, load):
    loaded = load(edited(text, '"name": "price", "kind": "number"', '"name": "price", "kind": "ignore"'))
    new = table(400, seed=1)
    new["price"] *= -100
    assert contract.differences(new) and not loaded.differences(new) and twin_of(loaded) == twin_of(contract)


def test_a_number_can_be_given_another_type(text, load):
    loaded = load(edited(text, '"dtype": "float64"', '"dtype": "float32"'))
    new = table(400, seed=1)
    assert stubs.twin(loaded).spec["price"].dtype == np.float32
    assert loaded.differences(new | {"price": new["price"].astype("float32")}) == []


BAD_EDITS = [
    (r'"allowed": \[.*?\]', '"allowed": [5]', r"columns\['age'\]\.allowed: Expected `array` of length 2"),
    (r'"allowed": \[.*?\]', '"allowed": [0, "many"]', r"columns\['age'\]\.allowed\[1\]: Expected `float \| null`"),
    (r'"allowed": \[.*?\]', '"allowed": [0, Infinity]', r"columns\['age'\]\.allowed\[1\]: JSON has no NaN"),
    (r'"allowed": \[.*?\]', '"allowed": [0, 1e999]', r"columns\['age'\]\.allowed\[1\]: JSON has no NaN"),
    (r'"allowed": \[.*?\]', '"allowed": [9, 1]', r"columns\['age'\].*allowed"),
    (r'"allowed": \[.*?\]', '"allowed": [0, 1,000]', r"columns\['age'\]\.allowed: it is not valid JSON .*line \d+"),
    (r'"allowed": \[.*?\]', '"allowed": [0, 1], "allowed": [0, 2]', r"columns\['age'\]: 'allowed' stands twice"),
    ('"allowed"', '"alowed"', r"columns\['age'\]: Unknown key 'alowed'. Did you mean 'allowed'"),
    ('"decimals": 2', '"decimals": 3', r"columns\['price'\]\.decimals: it is 3, but the model was fitted with 2"),
    ('"kind": "number"', '"kind": "id"', r"columns\['age'\]\.kind: .* roles="),
    ('"dtype": "int64"', '"dtype": "int8"', r"columns\['age'\]\.dtype: it is \"int8\""),
    ('"dtype": "text"', '"dtype": "U500000000"', r"columns\['town'\]\.dtype"),
    ('"dtype": "int64"', '"dtype": "int64", "shape": [1000000000000]', r"columns\['age'\]\.shape"),
    ('"dtype": "int64"', '"dtype": "int64", "class_names": 1000000000000', r"columns\['age'\]\.class_names"),
    (r'"missing": [\d.]+', '"missing": 10', r"columns\['price'\]\.missing: Expected `float` <= 1"),
    ('"Oslo"', '"Lima", "Oslo"', r"columns\['town'\]\.values: values may be added at the end"),
    ('"name": "age"', '"name": "years"', r"columns\[0\]\.name: 'years' was not recorded"),
    (r'  {"name": "age".*\n', "", "columns: 'age' has no line"),
    (r'  {"name": "age".*\n', r"\g<0>\g<0>", r"columns\[1\]\.name: 'age' stands twice"),
    ("always less", "never less", r"rules\[0\]: .* Rules can only be deleted"),
    ('"label": "label"', '"label": "town"', 'label: it is "town", but the model was fitted with "label"'),
    (r'"real": [\d.]+', '"real": 0.999', r"fidelity\.real: it is 0\.999"),
    ('"rows": 400', '"rows": -1', "rows: Expected `int` >= 1"),
    ('"sampled":400', '"sampled":500', "model: it does not match its checksum"),
]


@pytest.mark.parametrize(("pattern", "replacement", "message"), BAD_EDITS, ids=[each[1] for each in BAD_EDITS])
def test_a_bad_edit_is_reported_with_its_key(text, load, pattern, replacement, message):
    with pytest.raises(dc.ContractFileError, match=rf"c\.json is damaged: at {message}"):
        load(edited(text, pattern, replacement))


def test_an_error_spells_out_the_escape_codes_of_the_file(text, load):
    with pytest.raises(dc.ContractFileError, match=r"\\x1b\[2J") as caught:
        load(edited(text, '"rows"', r'"\\u001b[2J": 1, "rows"'))
    assert str(caught.value).isprintable()


def test_an_error_quotes_letters_of_any_script_as_they_are(text, load):
    with pytest.raises(dc.ContractFileError, match=r'at label: it is "标签\\u202e"'):
        load(text.replace('"label": "label"', '"label": "标签\\u202e"', 1))


def merged_by_git(folder, base, ours, theirs):
    for name, content in (("base", base), ("ours", ours), ("theirs", theirs)):
        (folder / name).write_bytes(content.encode())
    return subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True).stdout


def test_edits_of_two_columns_merge_and_a_conflict_names_its_column(text, load, tmp_path):
    def widened(name, limit):
        return edited(text, rf'("name": "{name}".*"allowed": )\[.*?\]', rf"\1[0, {limit}]")

    both = load(merged_by_git(tmp_path, text, widened("age", 901), widened("older", 902)))
    both.save(tmp_path / "both.json")
    assert re.findall(r"\[0, 90\d\]", (tmp_path / "both.json").read_text("utf-8")) == ["[0, 901]", "[0, 902]"]
    with pytest.raises(dc.ContractFileError, match=r"conflict markers, from line \d+, at columns\['price'\]\. Take"):
        load(merged_by_git(tmp_path, text, widened("price", 901), widened("price", 902)))


def test_the_top_of_one_recording_over_the_model_of_another_is_refused(text, load, tmp_path):
    dc.Contract.record(table(300), text_values=True).save(tmp_path / "other.json")
    other = (tmp_path / "other.json").read_text("utf-8").splitlines()
    with pytest.raises(dc.ContractFileError, match=r"at rows: it is 400, .* with 300\. .* other side of a merge"):
        load("\n".join(text.splitlines()[:-2] + other[-2:]))


def test_a_split_of_its_own_has_its_limits_at_the_top_and_its_model_last(load, tmp_path):
    (tmp_path / "data").mkdir()
    for split, start in (("train", 0), ("test", 1000)):
        (tmp_path / "data" / f"{split}.csv").write_text("x\n" + "".join(f"{start + n % 5}\n" for n in range(150)))
    dc.Contract.record(tmp_path / "data", label=None).save(tmp_path / "c.json")
    text = (tmp_path / "c.json").read_text()
    assert [line.startswith(' "model"') for line in text.splitlines() if "knots" in line] == [True]
    assert load(text).differences(tmp_path / "data") == []
    with pytest.raises(dc.ContractFileError, match=r"at splits\['test'\]\.own\.columns\['x'\]\.usual"):
        load(edited(text, r'"usual": \[1000.*?\]', '"usual": 5'))


def test_save_does_not_write_a_file_that_is_too_large_to_load(contract, text, tmp_path, monkeypatch):
    (tmp_path / "c.json").write_text(old := text[:100], "utf-8")
    monkeypatch.setattr(document, "MOST_BYTES", len(text.encode()) - 1)
    with pytest.raises(dc.ContractFileError, match=r"was not written: it would take .* The largest are '"):
        contract.save(tmp_path / "c.json")
    assert (tmp_path / "c.json").read_text("utf-8") == old
    monkeypatch.setattr(document, "MOST_BYTES", len(text.encode()))
    contract.save(tmp_path / "c.json")
    assert dc.Contract.load(tmp_path / "c.json") == contract


def test_any_text_is_saved_so_that_it_can_be_seen_and_loads_as_it_was(tmp_path):
    odd = ["\x1b[2J", "\u202eright to left", "two\nlines", '"quoted" \\', "<<<<<<< HEAD", "1.0]", "😀"]
    contract = dc.Contract.record({"\x07 name": np.array(odd * 20)}, label=None, text_values=True)
    contract.save(tmp_path / "c.json")
    assert all(line.isprintable() for line in (tmp_path / "c.json").read_text("utf-8").split("\n"))
    assert dc.Contract.load(tmp_path / "c.json").literals() == {"\x07 name": sorted(odd), "[fields]": ["\x07 name"]}


def test_a_twin_too_large_for_the_memory_limit_is_refused_before_it_is_made(monkeypatch):
    rows = [np.zeros((length, 1, 1, 1, 1)) for length in [20_000] * 20 + [1] * 20]
    contract = dc.Contract.record({"x": rows}, label=None, roles={"x": "sequence"})
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", str(2**25))
    assert len(all_rows(stubs.twin(contract, size=4))["x"]) == 4
    with pytest.raises(dc.ContractError, match=r"column 'x' needs about 640,000 bytes .* DATASETS_CORE_MAX_BYTES"):
        all_rows(stubs.twin(contract, size=256))


def test_no_value_in_the_file_of_a_table_causes_a_raw_error(contract, survives_changes):
    survives_changes(contract, table(100), seed=0, count=40, loading=5)


@pytest.mark.parametrize("format", ["csv", "jsonl", "npz"])
def test_no_value_in_the_file_of_a_path_causes_a_raw_error(contract, survives_changes, tmp_path, format):
    path = stubs.write_files(contract, tmp_path / "data", size=60, layout=format)
    survives_changes(dc.Contract.record(path, label=None), path, seed=format, count=12)
