"""Dicts whose keys are data."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def likes(rng, rows):
    return [
        {f"user{number}@example.org": int(rng.integers(1, 6)) for number in rng.integers(100, 10**6, n % 4)}
        for n in range(rows)
    ]


def stored(data, folder, **options):
    contract = dc.Contract.record(data, label=None, **options)
    contract.save(folder / "c.json")
    return dc.Contract.load(folder / "c.json"), (folder / "c.json").read_text()


HOLDERS = {
    "list": (list, list),
    "generator": (lambda rows: lambda: iter(rows), lambda twin: list(twin())),
    "frame": (pd.DataFrame, lambda twin: twin.to_dict("records")),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_rare_keys_get_stand_ins_of_their_pattern_and_common_ones_stay_fields(holder, tmp_path):
    hold, rows_of = HOLDERS[holder]
    rng = np.random.default_rng(0)
    rows, fresh = (
        [{"n": n % 7, "likes": {"total": 2.5, **each}} for n, each in enumerate(likes(rng, 400))] for _ in "ab"
    )
    contract, text = stored(hold(rows), tmp_path, text_values=True)
    assert "example" not in text and list(contract.spec) == [
        "n",
        "likes.total",
        "likes.<number>.key",
        "likes.<number>.value",
    ]

    twin = [row["likes"] for row in rows_of(stubs.lookalike(contract, size=400))]
    assert {each.pop("total") for each in twin} == {2.5}
    assert np.bincount(list(map(len, twin))) == pytest.approx([100] * 4, abs=30)
    assert all(re.fullmatch(r"user\d{6}@[a-z]{7}\.org", key) for each in twin for key in each)
    assert {(type(value), value) for each in twin for value in each.values()} == {(int, n) for n in range(1, 6)}
    for data in (stubs.lookalike(contract, size=3), stubs.lookalike(contract, size=900), hold(rows[:1]), hold(fresh)):
        assert contract.differences(data) == []
    longer = [
        {**row, "likes": {**row["likes"], **{f"{n}-{more}@b.org": 1 for more in range(5)}}}
        for n, row in enumerate(rows)
    ]
    assert "likes.<number>.key[length]" in contract.differences(hold(longer))[0]


def test_the_contract_does_not_grow_with_the_keys(tmp_path):
    few, many = (
        stored([{"likes": each} for each in likes(np.random.default_rng(0), rows)], tmp_path)[1] for rows in (200, 3200)
    )
    assert len(many) < 1.5 * len(few)


def test_json_lines_have_a_twin_of_maps_and_are_checked(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "real").mkdir()
    for split, count in (("train", 300), ("test", 40)):
        rows = [{"likes": each, "tags": None if n % 50 == 49 else [1, 2]} for n, each in enumerate(likes(rng, count))]
        (tmp_path / "real" / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    contract, text = stored(tmp_path / "real", tmp_path)
    stubs.write_files(contract, tmp_path / "twin", size=60)
    twin = [json.loads(line) for line in (tmp_path / "twin" / "train.jsonl").read_text().splitlines()]
    assert "example" not in text and {len(row["likes"]) for row in twin} == {0, 1, 2, 3}
    assert contract.differences(tmp_path / "real") == contract.differences(tmp_path / "twin") == []


@pytest.mark.parametrize(
    ("heavy", "other"),
    [
        ("heavy@corp.example", lambda n: "total"),
        ("+44 7700 900123", lambda n: "total"),
        ("member_987654", lambda n: f"member_{n + 100_000}"),
        ("member_987654", lambda n: f"member_{n % 25 + 100_000}"),
    ],
)
def test_a_personal_key_or_one_of_many_ids_is_data_however_many_rows_have_it(heavy, other, tmp_path):
    _, text = stored([{"votes": {heavy: 1, other(n): 2}} for n in range(300)], tmp_path, text_values=True)
    assert heavy not in text and "member_1000" not in text


def test_numbered_features_and_the_fields_of_a_few_rows_stay_columns():
    wide = [{f"x{number}": n * number for number in range(25)} for n in range(4)]
    assert list(dc.Contract.record(wide, label=None).spec) == list(wide[0])


def test_min_class_rows_says_what_is_rare_and_a_pipeline_keeps_every_key():
    rows = [{"n": n, **({"note": 1.5} if n < 5 else {})} for n in range(100)]
    assert (
        "note" in dc.Contract.record(rows, label=None, min_class_rows=5).spec and "note" in dc.from_dataset(rows).spec
    )
    assert "note" not in dc.Contract.record(rows, label=None, min_class_rows=6).spec


SHAPES = {
    "integer keys": (
        lambda rng, key: {int(rng.integers(10**5, 10**6)): 0.5},
        lambda each: all(type(key) is int for key in each),
    ),
    "lists": (
        lambda rng, key: {key(): rng.integers(0, 9, rng.integers(1, 5)).tolist() for _ in range(3)},
        lambda each: all(0 < len(value) < 5 and type(value[0]) is int for value in each.values()),
    ),
    "records": (
        lambda rng, key: {key(): {"stars": int(rng.integers(5)), "seen": True} for _ in range(rng.integers(3))},
        lambda each: all(list(value) == ["stars", "seen"] for value in each.values()),
    ),
    "mixed values": (
        lambda rng, key: {key(): 1, key(): "yes", key(): [0.5]},
        lambda each: {type(value) for value in each.values()} == {int, str, list},
    ),
    "maps in a map": (
        lambda rng, key: {key(): {key(): 1 for _ in range(rng.integers(1, 4))} for _ in range(2)},
        lambda each: all(set(value.values()) == {1} for value in each.values()),
    ),
    "maps in a list": (
        lambda rng, key: [{"turn": 1, **{key(): 2 for _ in range(rng.integers(3))}} for _ in range(rng.integers(1, 4))],
        lambda each: all(item["turn"] == 1 and set(item.values()) <= {1, 2} for item in each),
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_map_may_hold_anything_and_lie_anywhere(shape, tmp_path):
    (make, is_alike), rng = SHAPES[shape], np.random.default_rng(0)
    rows = [{"x": make(rng, lambda: f"secret{rng.integers(10**5, 10**6)}")} for _ in range(200)]
    contract, text = stored(rows, tmp_path)
    twin = stubs.lookalike(contract, size=200)
    assert "secret" not in text and all(is_alike(row["x"]) for row in twin)
    assert contract.differences(twin) == contract.differences(rows[:2]) == []
