"""A twin has the sorts of rare case that each real split has, and no others, without their values."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.engine.corners import find_corners
from datasets_core.schema.spec import Column

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]
KEPT = {"missing", "missing_pattern", "empty", "empty_list", "infinite", "negative", "zero", "non_ascii", "character"}
WORDS = ["the", "a", "cat", "dog", "sat", "ran", "on", "far", "off", "then", "we", "saw", "it", "go"]


def corners_of(frame):
    def cells(column):
        return column.to_numpy(float) if column.dtype.kind in "biuf" else column.fillna("?").to_numpy(str)

    block = {name: cells(column) for name, column in frame.items()}
    spec = {name: Column((), each.dtype, missing="?") for name, each in block.items() if each.dtype.kind == "U"}
    return {each for each in find_corners([block], spec) if each.sort in KEPT}


def plain(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.integers(900, 9000, rows),
            "balance": rng.uniform(5, 90, rows).round(2),
            "ratio": rng.uniform(0.1, 0.9, rows),
            "age": rng.integers(20, 70, rows).astype(float),
            "plan": rng.choice(["free", "gold", "team"], rows),
        }
    )
    return frame.assign(late=rng.logistic(frame.balance / 10) > 5)


@pytest.fixture(scope="module")
def odd():
    frame, rng = plain(1500), np.random.default_rng(1)
    frame["note"] = [" ".join(rng.choice(WORDS, count)) for count in rng.integers(5, 12, len(frame))]
    frame.loc[:11, "plan"], frame.loc[20, "plan"], frame.loc[21, "plan"] = "trial", "secret", ""
    frame.loc[30, "income"], frame.loc[31, "income"] = 287_654, 0
    frame.loc[40, "balance"], frame.loc[41, "ratio"] = -37.25, np.inf
    frame.loc[[50, 51], "age"], frame.loc[[51, 52], "balance"] = np.nan, np.nan
    frame.loc[60:63, "note"] = ["", " ".join(rng.choice(WORDS, 640)), "we saw\nit go far off", "we saw the café then"]
    return frame, dc.Contract.record(frame, label="late", text_values=True)


@pytest.mark.parametrize(("size", "seed"), [(16, 0), (16, 1), (200, 2), (3000, 3)])
def test_a_twin_has_the_real_corners_and_no_others(odd, size, seed):
    real, contract = odd
    twin = stubs.lookalike(contract, size=size, seed=seed)
    assert corners_of(twin) == corners_of(real)
    assert set(twin.plan) >= {"free", "gold", "team", "trial", ""} and twin.late.nunique() == 2
    assert 2**18 < twin.income.max() < 287_654 and -37.25 < twin.balance.min() < -32
    assert 512 < twin.note.str.split().str.len().max() < 640
    assert contract.differences(twin) == []


def test_no_value_of_a_corner_is_stored(odd, tmp_path):
    odd[1].save(tmp_path / "c.json")
    stored = (tmp_path / "c.json").read_text()
    assert not [each for each in ("287654", "37.25", "3725", "secret", "café") if each in stored]


def test_a_row_is_the_same_at_any_size_and_in_any_batch(odd):
    small, large = (stubs.lookalike(odd[1], size=size) for size in (5, 60))
    pd.testing.assert_frame_equal(small, large[:5])
    rows = stubs.twin(odd[1], size=20)
    singly = [each["income"].item() for each in rows.create_dict_iterator(num_epochs=1, output_numpy=True)]
    assert singly == large.income[:20].tolist()


def test_corners_keep_the_rules_and_the_rules_invent_none():
    frame, rng = plain(1200), np.random.default_rng(2)
    frame.loc[3, "income"] = 70_000
    frame["town"] = rng.choice(list("abcdef"), len(frame), p=[0.4, 0.3, 0.2, 0.07, 0.015, 0.015])
    frame["region"] = frame.town.map(dict(zip("abcdef", "xxyyyz", strict=True)))
    frame["tax"] = rng.integers(1, 800, len(frame))
    frame["net"] = frame.income - frame.tax
    contract = dc.Contract.record(frame, label=None, text_values=True)
    for size in (12, 2000):
        twin = stubs.lookalike(contract, size=size)
        assert (twin.net == twin.income - twin.tax).all() and twin.groupby("town").region.nunique().max() == 1
        assert set(twin.region) == set("xyz") and twin.income.max() > 2**16 and corners_of(twin) == corners_of(frame)


def test_lists_are_as_empty_and_as_long_as_real_ones():
    rng = np.random.default_rng(0)
    lengths = [0, 300, *rng.integers(4, 20, 500)]
    contract = dc.Contract.record([{"steps": rng.random(each).tolist()} for each in lengths], label=None)
    found = [len(row["steps"]) for row in stubs.lookalike(contract, size=4)]
    assert min(found) == 0 and 256 < max(found) < 300


def test_corners_beyond_the_sample_are_found(monkeypatch):
    monkeypatch.setattr("datasets_core.contracts.base.sample.MOST_ROWS", 200)
    frame, rng = plain(8000), np.random.default_rng(1)
    frame["note"] = [" ".join(each) for each in rng.choice(WORDS, (len(frame), 8))]
    frame.loc[7000, "balance"], frame.loc[7001, "balance"], frame.loc[7002, "income"] = 0, -9, 70_000
    frame.loc[7003, "note"], frame.loc[7004, "note"] = "", "a cat " * 80
    twin = stubs.lookalike(dc.Contract.record(frame, label=None), size=20)
    assert corners_of(twin) == corners_of(frame) and twin.income.max() > 2**16
    assert twin.note.str.split().str.len().max() > 128


def splits_of(folder):
    return [pd.read_csv(folder / f"{split}.csv") for split in ("train", "test")]


def unseen_in(train, test):
    return {name for name in ("plan", "shop") if set(test[name]) - set(train[name])}


@pytest.mark.parametrize("text_values", [False, True])
@pytest.mark.parametrize("unseen", [{"plan"}, {"shop"}])
def test_each_split_has_its_own_corners(tmp_path, unseen, text_values):
    train, test = plain(1500), plain(500, seed=1)
    train["shop"], test["shop"] = (np.resize(["north", "south"], len(each)).astype(object) for each in (train, test))
    train.loc[:39, "shop"], test.loc[:9, "shop"] = (
        np.resize([f"kiosk {each}" for each in "abcdefghijklmnopqrst"], rows) for rows in (40, 10)
    )
    test.loc[20, list(unseen)] = "other"
    train.loc[100:130, "income"], train.loc[200:210, "age"] = 0, np.nan
    test.loc[30, "balance"], test.loc[31, "ratio"], test.loc[32, "income"] = -3.5, np.nan, 99_000
    (real := tmp_path / "real").mkdir()
    train.to_csv(real / "train.csv", index=False)
    test.to_csv(real / "test.csv", index=False)
    contract = dc.Contract.record(real, label="late", text_values=text_values)
    assert contract.differences(real) == [] and not contract.warnings
    for seed, sizes in enumerate([(20, 1000), (2000, 20)]):
        size = dict(zip(("train", "test"), sizes, strict=True))
        folder = stubs.write_files(contract, tmp_path / str(seed), size=size, seed=seed)
        twins = splits_of(folder)
        assert unseen_in(*twins) == unseen and "other" not in set(twins[1].plan) | set(twins[1].shop)
        assert list(map(corners_of, twins)) == list(map(corners_of, splits_of(real)))
        assert twins[0].income.max() < 10_000 < 2**16 < twins[1].income.max()
        assert contract.differences(folder) == []
    in_memory = stubs.twin(contract, "test", size=20, seed=1).batch(20).create_dict_iterator(1, output_numpy=True)
    assert next(in_memory)["plan"].tolist() == twins[1].plan.tolist()


def test_rows_in_groups_have_their_corners_and_those_of_their_entities():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"patient": np.arange(300), "weight": rng.uniform(50, 99, 300).round(1)})
    people["ward"] = np.where(np.arange(300) % 25, "east", "west")
    visits = people.loc[people.index.repeat(4)].reset_index(drop=True).assign(pulse=rng.integers(55, 100, 1200))
    visits.loc[[77, 501], "pulse"] = [0, 290]
    twin = stubs.lookalike(dc.Contract.record(visits, label=None, group="patient", text_values=True), size=24)
    assert twin.pulse.min() == 0 and twin.pulse.max() == 257 and set(twin.ward) == {"east", "west"}
    assert (twin.groupby("patient").size() == 4).all() and twin.groupby("patient").ward.nunique().max() == 1


def test_related_tables_have_their_corners(tmp_path):
    rng = np.random.default_rng(0)
    users = plain(300).drop(columns="late").assign(id=np.arange(300))
    orders = pd.DataFrame({"user_id": rng.integers(0, 300, 1200), "total": rng.uniform(5, 90, 1200).round(2)})
    users.loc[5, "age"], users.loc[6, "income"], orders.loc[[7, 8, 9], "total"] = np.nan, 0, [-20, np.nan, 4321]
    real = {"users": users, "orders": orders}
    contract = dc.Contract.record(real)
    twin = stubs.lookalike(contract, size=40)
    assert twin["orders"].user_id.isin(twin["users"].id).all() and twin["orders"].total.max() > 4096
    for name, key in (("users", "id"), ("orders", "user_id")):
        assert corners_of(twin[name].drop(columns=key)) == corners_of(real[name].drop(columns=key))
    assert contract.differences(twin) == []


def test_a_column_of_many_values_has_one_that_only_the_test_split_has(tmp_path):
    rng = np.random.default_rng(0)
    (real := tmp_path / "real").mkdir()
    for seed, (split, rows) in enumerate([("train", 3000), ("test", 600)]):
        frame = plain(rows, seed).assign(shop=[f"shop {each}" for each in rng.integers(0, 120, rows)])
        frame.loc[5, "shop"] = "shop 7" if split == "train" else "shop 500"
        frame.to_csv(real / f"{split}.csv", index=False)
    contract = dc.Contract.record(real, label="late", group=False)
    train, test = splits_of(stubs.write_files(contract, tmp_path / "twin", size=200))
    assert train.shop.nunique() == 120 and len(set(test.shop) - set(train.shop)) == 1


def test_one_image_without_boxes_gives_the_smallest_twin_one():
    rng = np.random.default_rng(0)
    starts = [rng.integers(0, 8, (count, 2)) for count in (0, *rng.integers(2, 5, 149))]
    rows = [{"image": rng.integers(0, 256, (16, 16, 3), "uint8"), "boxes": np.c_[each, each + 6]} for each in starts]
    contract = dc.Contract.record(rows, label=None, roles={"boxes": "boxes"})
    assert min(len(row["boxes"]) for row in stubs.lookalike(contract, size=4)) == 0


def test_a_later_split_has_longer_texts_than_the_first_and_each_value_that_a_key_decides(tmp_path):
    rng = np.random.default_rng(0)
    (real := tmp_path / "real").mkdir()
    for seed, split in enumerate(["train", "test"]):
        jobs = rng.permutation(np.arange(1500) % 100)
        frame = plain(1500, seed).assign(job=10 * jobs, trade=np.array(list("abcde"))[np.minimum(jobs, 4)])
        frame["note"] = [" ".join(rng.choice(WORDS, count)) for count in rng.integers(5, 12, len(frame))]
        frame.loc[7, "note"] = " ".join(rng.choice(WORDS, 300 if split == "test" else 12))
        frame.to_csv(real / f"{split}.csv", index=False)
    contract = dc.Contract.record(real, label="late", text_values=True, group=False)
    train, test = splits_of(folder := stubs.write_files(contract, tmp_path / "twin", size=30))
    assert set(train.trade) == set(test.trade) == set("abcde") and contract.differences(folder) == []
    assert train.note.str.split().str.len().max() < 16 and 256 < test.note.str.split().str.len().max() < 300
