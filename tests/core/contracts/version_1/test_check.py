from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc


def recorded_by_release_1(name):
    return dc.Contract.load(Path(__file__).with_name(f"{name}.json"))


@pytest.fixture(scope="module")
def fashion():
    return recorded_by_release_1("fashion-mnist")


def test_the_test_split_and_random_subsets_pass(fashion, fashion_dir):
    assert fashion.differences(dc.load("fashion-mnist", "test", root=fashion_dir)) == []
    train = dc.load("fashion-mnist", root=fashion_dir)
    for seed, size in enumerate([500] * 15 + [3, 30, 100, 100, 3000]):
        assert fashion.differences(train.shuffle(seed=seed).take(size)) == []


def test_mnist_fails_even_without_its_class_names(fashion, mnist_files, whole):
    image, label = whole(dc.load("mnist", "test", root=mnist_files, size=500))
    assert any("distributed differently" in each for each in fashion.differences({"image": image, "label": label}))


def with_one_nan(x):
    x = x.astype("float32")
    x[3, 4, 5] = np.nan
    return x


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y: (x.astype("float32"), y), "type float32, but the contract has uint8"),
        (lambda x, y: (x, y.astype("int64")), "'label' has the type int64"),
        (lambda x, y: (x.transpose(0, 3, 1, 2), y), r"shape \(1, 28, 28\)"),
        (lambda x, y: (255 - x, y), "distributed differently"),
        (lambda x, y: (x.swapaxes(1, 2), y), "no longer fits its rows"),
        (lambda x, y: (x[:, ::-1], y), "no longer fits its rows"),
        (lambda x, y: (x // 2, y), "distributed differently"),
        (lambda x, y: ((x * 0.8).astype("uint8"), y), "distributed differently"),
        (lambda x, y: (x[y != 3], y[y != 3]), "never holds 'Dress'"),
        (lambda x, y: (x, y + 1), "holds 10 in"),
        (lambda x, y: (x, (y + 1) % 10), "no longer fits its rows"),
        (lambda x, y: (x, np.random.default_rng(0).permutation(y)), "no longer fits its rows"),
        (lambda x, y: (x, np.int32([0, 1, 2, 3, 4, 5, 6, 9, 8, 7])[y]), "no longer fits its rows"),
        (lambda x, y: (with_one_nan(x), y), "NaN or infinity in 1 of"),
    ],
)
def test_changed_images_fail(fashion, whole, change, message):
    image, label = change(*whole(dc.load("fashion-mnist-mini", "test")))
    with pytest.raises(dc.ContractError, match=message) as caught:
        fashion.check(dc.ArrayDataset({"image": image, "label": label}))
    assert isinstance(caught.value, AssertionError) and all(
        each in str(caught.value) for each in caught.value.differences
    )


def table(seed, rows=1000):
    rng = np.random.default_rng(seed)
    size, tokens = rng.uniform(0, 1, rows), [rng.integers(0, 50, n) for n in rng.integers(1, 9, rows)]
    return {
        "size": size,
        "price": 3 * size + rng.normal(0, 0.2, rows),
        "gaps": np.where(rng.random(rows) < 0.1, np.nan, 1.0),
        "tokens": tokens,
        "length": np.array(list(map(len, tokens))),
        "city": rng.choice(["Oslo", "Lima"], rows),
        "hot": np.eye(3)[rng.integers(0, 3, rows)],
    }


@pytest.fixture(scope="module")
def tabular():
    return recorded_by_release_1("table")


def test_fresh_samples_of_a_table_pass(tabular):
    assert [tabular.differences(table(seed, rows)) for seed, rows in enumerate([5, 50, 1000, 5000], 1)] == [[]] * 4


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("size", lambda x: np.r_[x[1:], 5], "'size' is above its limit"),
        ("size", lambda x: np.r_[x[1:], np.inf], "infinite in 1 of"),
        ("size", lambda x: x**3, "'size' is distributed differently"),
        ("price", np.random.default_rng(0).permutation, "'size' and 'price' no longer go together"),
        ("gaps", lambda x: np.ones_like(x), "0.0% missing"),
        ("tokens", lambda rows: [row + 1 for row in rows], "'tokens' has values above its limit of 49"),
        ("tokens", lambda rows: [np.tile(rows[0], 9), *rows[1:]], r"'tokens\[length\]' is above"),
        ("length", lambda x: x[::-1], "'length' is a copy of"),
        ("city", lambda x: np.r_[x[1:], ["Kiev"]], "holds 'Kiev'"),
        ("hot", lambda x: x * 0.9, "not one-hot"),
    ],
)
def test_a_changed_table_fails(tabular, name, change, message):
    data = table(1)
    with pytest.raises(dc.ContractError, match=message):
        tabular.check({**data, name: change(data[name])})


def test_every_difference_is_reported_at_once(tabular):
    data = {**table(1), "extra": np.zeros(1000)}
    del data["gaps"]
    data["size"] = data["size"].astype("float32") - 9
    found = "\n".join(tabular.differences(data))
    assert all(each in found for each in ("'gaps' is missing", "'extra' is not in", "type float32", "below its limit"))


def test_a_count_that_was_taken_for_the_label_may_have_a_longer_tail():
    counts = np.repeat(np.arange(6), [400, 300, 200, 80, 18, 2])
    contract = recorded_by_release_1("visits")
    assert contract.label == "visits" and contract.differences({"visits": np.r_[counts, 7]}) == []
    assert "holds -1" in contract.differences({"visits": np.r_[counts, [-1] * 50]})[0]


def test_a_rare_flag_that_is_never_set_fails():
    flags = np.arange(10_000) % 100 == 0
    contract = recorded_by_release_1("fraud")
    assert "0 in 100.0% of its values" in contract.differences({"fraud": np.zeros(10_000, bool)})[0]
    assert contract.differences({"fraud": flags[1:50]}) == []


def test_changed_classes_are_named():
    after = dc.ArrayDataset({"y": [0, 1] * 100}, classes={"y": list("dec")})
    assert "holds 'd'" in recorded_by_release_1("classes").differences(after)[0]


def test_ignored_columns_are_left_out(tabular):
    data = {**table(1), "extra": np.zeros(1000)}
    assert tabular.differences({**data, "size": data["size"] - 9}, ignore=["size", "extra"]) == []
