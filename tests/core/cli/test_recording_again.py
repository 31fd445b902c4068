"""`record` over a file that exists: what is left alone, and which edits are carried over."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import datasets_core as dc
from datasets_core.cli import main
from datasets_core.contracts.api import edits
from datasets_core.contracts.api.contract import up_to_date
from datasets_core.contracts.api.document import read
from datasets_core.contracts.api.hand_edits import edits_in
from datasets_core.contracts.api.replacement import replacement
from datasets_core.contracts.base.rule import rules

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

RELEASED = Path(__file__).parents[2] / "released"
FILE = Path("c.json")


def orders(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    price = rng.gamma(4, 10, rows).round(2)
    return pd.DataFrame(
        {
            "order_id": np.arange(rows),
            "price": price,
            "paid": (price * rng.random(rows)).round(2),
            "items": rng.integers(1, 40, rows).astype(float),
            "weight": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50, 5, rows).round(1)),
            "town": rng.choice(["Oslo", "Lima"], rows),
            "score": rng.normal(size=rows).round(3),
        }
    )


def recorded(data, **options):
    return dc.Contract.record(data, **{"label": None, "text_values": ["town"], **options})


def as_json(contract):
    contract.save("scratch.json")
    return json.loads(Path("scratch.json").read_bytes())


def as_version_2(document):
    document["version"] = 2
    for model in (*document["model"].get("splits", {}).values(), document["model"]):
        del model["unedited"]
        model.pop("rule_lines", None)
        model["checksum"] = edits.checksum(model)
    return document


def line(document, name):
    return next(each for each in document["columns"] if each["name"] == name)


def again(old, new, data):
    """The JSON that replaces `old`, and what is said."""
    FILE.write_text(old if isinstance(old, str) else json.dumps(old))
    contract, said = replacement(FILE, new, lambda: data, force=False, flag="--force")
    return as_json(contract), "\n".join(said)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def first():
    return recorded(orders())


@pytest.fixture(scope="module")
def second():
    return recorded(orders(500, seed=2))


@pytest.fixture(params=[2, 3])
def old(request, first):
    return as_version_2(as_json(first)) if request.param == 2 else as_json(first)


def test_a_file_without_edits_is_replaced_by_the_plain_recording(old, second):
    new, said = again(old, second, None)
    assert new == as_json(second) and said == ("The old file was of version 2." if old["version"] == 2 else "")


def test_every_sort_of_edit_is_carried_over_time_and_again(old, first, second):
    def edit(document):
        line(document, "order_id")["repeats"] = "freely"
        line(document, "price")["allowed"][1] = 123456
        line(document, "price")["usual"][1] = 4321
        line(document, "paid").update(tolerance=0.1, moves_on=True, missing=0.05)
        line(document, "items")["whole"] = False
        line(document, "weight")["missing"] = 0.4
        line(document, "town")["values"].append("Rome")
        line(document, "score")["kind"] = "ignore"
        document["rules"].remove(next(rule for rule in document["rules"] if "'paid'" in rule))
        return document

    new, said = again(edit(old), second, orders(500, seed=2))
    assert new == edit(as_json(second)) and said.count("Carried over") == 11
    assert """Carried over: "tolerance": 0.1 in column 'paid'.""" in said
    assert again(new, first, orders())[0] == edit(as_json(first))


def test_a_deleted_rule_stays_deleted_though_it_has_been_reworded(old, monkeypatch):
    old["rules"].remove(next(rule for rule in old["rules"] if "'paid'" in rule))
    monkeypatch.setattr(rules.tagged("at_most"), "sentence", property(lambda rule: f"Other words on {rule.inputs}."))
    plain = recorded(orders())
    new, said = again(old, plain, orders())
    assert len(new["rules"]) == len(as_json(plain)["rules"]) - 1 and "Carried over: the deletion of the rule" in said


def test_an_edited_type_is_kept_as_long_as_the_data_meets_it():
    data = {"count": np.arange(300) % 37}
    plain = dc.Contract.record(data)
    old = as_json(plain)
    line(old, "count").update(dtype="float64", missing=0.1)
    new, said = again(old, plain, data)
    assert new == old and said.count("Carried over") == 2


def test_an_edit_that_cannot_stay_is_named_and_costs_no_other(old):
    line(old, "price")["allowed"] = [-7, 50]
    line(old, "score")["tolerance"] = 0.2
    line(old, "weight")["missing"] = 0.2
    line(old, "items")["dtype"] = "float32"
    line(old, "town")["values"].append("Rome")
    line(old, "paid")["tolerance"] = 5
    data = orders().drop(columns="score").astype({"items": "float32"})
    data.loc[::2, "weight"] = np.nan
    plain = recorded(data, text_values=False)
    new, said = again(old, plain, data)
    expected = as_json(plain)
    line(expected, "price")["allowed"][0] = -7
    assert new == expected
    for words in (
        """the data does not meet it: 50 as the upper end of "allowed" in column 'price'""",
        """no place for it: "tolerance": 0.2 in column 'score'""",
        """no place for it: "values": ["Rome"] in column 'town'""",
        """no place for it: "tolerance": 5 in column 'paid'""",
        """No longer needed: "missing": 0.2 in column 'weight'""",
        """No longer needed: "dtype": "float32" in column 'items'""",
    ):
        assert words in said


def test_a_warning_stays_put_aside_though_its_figures_change():
    small, larger = ({"x": np.arange(rows) ** 0.5} for rows in (40, 50))
    old, plain = as_json(dc.Contract.record(small)), dc.Contract.record(larger)
    assert any("40 rows" in each for each in old.pop("warnings")) and plain.warnings
    old["notes"] = [*old.get("notes", ()), "Ask Kim before you change this."]
    new, _ = again(old, plain, larger)
    assert "warnings" not in new and new["notes"][-1] == "Ask Kim before you change this."
    new, said = again(as_version_2(old), plain, larger)
    assert new["warnings"] == list(plain.warnings) and "unless it was put aside" in said and "50 rows" in said


@pytest.mark.parametrize("file", sorted((RELEASED / "contracts-2").glob("*.json")), ids=lambda file: file.stem)
def test_no_edit_is_seen_in_a_file_that_release_2_wrote(file):
    content = up_to_date(*read(file))
    assert [str(edit) for edit in edits_in(content, content) if edit.certain] == []


def test_the_edits_of_both_sides_of_a_merge_conflict_are_kept(first, second):
    first.save(FILE)
    lines = FILE.read_text().splitlines(keepends=True)
    at = next(number for number, text in enumerate(lines) if '"name": "price"' in text)
    ours, theirs = (lines[at].replace('"kind"', f'{key}, "kind"') for key in ('"tolerance": 0.1', '"missing": 0.2'))
    lines[at] = f"<<<<<<< HEAD\n{ours}||||||| base\n{lines[at]}=======\n{theirs}>>>>>>> other\n"
    new, _ = again("".join(lines), second, orders(500, seed=2))
    assert line(new, "price")["tolerance"] == 0.1 and line(new, "price")["missing"] == 0.2


def write_splits(test_factor=1, rows=300):
    Path("data").mkdir(exist_ok=True)
    orders(rows)[["price", "score"]].to_csv("data/train.csv", index=False)
    (orders(200, seed=2)[["price", "score"]] * [test_factor, 1]).round(2).to_csv("data/test.csv", index=False)


def record(*flags):
    return main(["record", "data", str(FILE), "--label", "", *flags])


@pytest.mark.parametrize("version", [2, 3])
def test_edits_follow_a_split_into_its_own_description_and_stay_there(version, capsys):
    def rewrite(edit):
        edit(document := json.loads(FILE.read_bytes()))
        FILE.write_text(json.dumps(as_version_2(document) if version == 2 else document))

    write_splits()
    assert record() == 0
    rewrite(lambda document: line(document, "score").update(kind="ignore"))
    write_splits(test_factor=100)
    assert record() == 0
    rewrite(lambda document: line(document["splits"][1]["own"], "price").update(tolerance=0.3))
    write_splits(test_factor=100, rows=301)
    assert record() == 0
    new = json.loads(FILE.read_bytes())
    own = new["splits"][1]["own"]
    assert line(own, "score")["kind"] == line(new, "score")["kind"] == "ignore" and new["rows"] == 301
    assert line(own, "price")["tolerance"] == 0.3 and "tolerance" not in line(new, "price")
    write_splits()
    assert record() == 0
    assert """no place for it: "tolerance": 0.3 in column 'price' of the test split""" in capsys.readouterr().out


def test_half_copied_data_replaces_a_contract_only_by_force(capsys):
    write_splits()
    assert record() == 0
    good = FILE.read_bytes()
    write_splits(rows=149)
    Path("data/test.csv").unlink()
    assert record() == 1 and FILE.read_bytes() == good
    error = capsys.readouterr().err
    assert "The test split is gone. The train split has 149 rows, but had 300." in error and "add --force" in error
    assert record("--force") == 0 and dc.Contract.load(FILE).rows == 149


def test_a_file_of_a_later_release_is_not_taken_for_a_damaged_one(first):
    with pytest.raises(dc.OverwriteError, match="a later release wrote it"):
        again(as_json(first) | {"version": 99}, first, None)


def test_half_the_rows_are_enough_and_so_is_a_stream_that_max_rows_cut_short():
    def rows(count):
        return ({"x": number**0.5} for number in range(count))

    old = as_json(dc.Contract.record(rows(100)))
    assert again(old, dc.Contract.record(rows(50)), None)[0]["rows"] == 50
    assert again(old, dc.Contract.record(rows(100), max_rows=20), None)[0]["rows"] == 20
    fewer = dc.Contract.record(rows(40))
    for content in (old, (RELEASED / "contracts-1/float32.json").read_text()):
        with pytest.raises(dc.OverwriteError, match="The data has 40 rows"):
            again(content, fewer, None)


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1}\n{"a": 2}\n',
        b'[{"format": "datasets-core contract"}]',
        b'{"rows": [{"format": "datasets-core contract"}]}',
        b'{"format": "coco", "images": [',
        b"{}",
        b"a,b\n1,2\n",
        b"\0\0\x08\x01\xff",
    ],
)
def test_saving_leaves_any_other_file_alone(first, content):
    FILE.write_bytes(content)
    with pytest.raises(dc.OverwriteError, match="is not a contract"):
        first.save(FILE)
    assert FILE.read_bytes() == content


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:20].encode(),
        lambda text: text[:900].encode("utf-16"),
        lambda text: text[1:].encode(),
        lambda text: text.replace('"format"', '"fromat"').encode(),
        lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n".encode(),
        lambda text: (RELEASED / "contracts-1/table.json").read_bytes()[:300],
    ],
)
def test_a_damaged_contract_is_replaced_whatever_its_suffix(first, damage):
    first.save(file := Path("orders.contract"))
    file.write_bytes(damage(file.read_text()))
    replacement(file, first, orders, force=False, flag="")[0].save(file)
    assert dc.Contract.load(file) == first


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced_by_a_file(first):
    os.mkfifo(FILE)
    with pytest.raises(dc.OverwriteError, match="pipe"):
        first.save(FILE)
    assert FILE.is_fifo()


def test_a_report_a_sheet_and_a_description_replace_only_their_like():
    shutil.copy(RELEASED / "contracts-2/kind-number.json", FILE)
    Path("index.html").write_text("<!doctype html><title>Mine</title>")
    Image.new("L", (8, 8)).save("photo.png")
    before = {file: file.read_bytes() for file in Path().iterdir() if file.is_file()}
    report, show = ["report", str(FILE), "--html"], ["show", "fashion-mnist-mini", "--png"]
    assert main([*report, "index.html"]) == 1 == main([*show, "photo.png"])
    with pytest.raises(dc.OverwriteError):
        dc.ArrayDataset({"x": [1]}).to_json(str(FILE))
    assert before == {file: file.read_bytes() for file in before}
    for _ in range(2):
        assert main([*report, "page.html"]) == 0 == main([*show, "sheet.png"])
        dc.ArrayDataset({"x": [1]}).to_json("tree.json")
