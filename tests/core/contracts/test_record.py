import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datasets_core as dc
import stubs

# Most of these datasets are far too small for a true twin.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]


@pytest.fixture
def saved(tmp_path):
    def save(dataset, **options):
        dc.Contract.record(dataset, **options).save(tmp_path / "c.json")
        return (tmp_path / "c.json").read_text()

    return save


def test_the_same_rows_give_the_same_bytes_in_any_order_and_form(saved, whole):
    ds = dc.load("fashion-mnist-mini", size=300)
    assert saved(ds) == saved(ds) == saved(ds.shuffle())
    plain = dict(zip(ds.spec, whole(ds), strict=True))
    by_column, by_row = json.loads(saved(plain)), json.loads(saved([{"image": x, "label": y} for x, y in ds.shuffle()]))
    for key in ("form", "checksum"):
        assert by_column["model"].pop(key) != by_row["model"].pop(key)
    assert by_column == by_row
    assert (
        dc.Contract.record(ds.batch(7)).digest == dc.Contract.record(ds).digest != dc.Contract.record(ds.skip(1)).digest
    )


def test_a_sample_of_a_larger_dataset_does_not_depend_on_order_and_is_fair_to_equal_rows(saved, whole):
    ds = dc.ArrayDataset({"x": np.r_[np.zeros(30_000), np.linspace(1, 2, 30_000)]})
    assert saved(ds.shuffle(seed=1)) == saved(ds.shuffle(seed=2))
    assert abs((whole(stubs.twin(ds, size=5000))[0] == 0).mean() - 0.5) < 0.03


def test_the_dataset_is_read_once(counting_source):
    source = counting_source(500)
    dc.Contract.record(dc.Pipeline(source))
    assert [row for read in source.reads for row in read] == list(range(500))


def test_memory_does_not_grow_with_the_rows():
    def peak(rows):
        tracemalloc.start()
        dc.Contract.record(stubs.SyntheticDataset({"x": stubs.Uniform(2)}, rows))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(400_000) < 1.3 * peak(120_000)


@pytest.mark.parametrize(("shape", "classes", "rows"), [((3, 224, 224), 3, 60), ((16, 16), 1500, 20_000)])
def test_the_file_stays_small_for_large_images_and_many_classes(saved, tmp_path, shape, classes, rows):
    columns = {"image": stubs.Integers(shape, "uint8"), "label": stubs.Labels(classes)}
    assert len(saved(stubs.SyntheticDataset(columns, rows, learnable=True))) < 300_000
    fake = stubs.twin(tmp_path / "c.json", size=40)
    assert fake.spec["image"].shape == shape and dc.Contract.load(tmp_path / "c.json").differences(fake) == []


def test_the_label_is_found_and_can_be_overruled():
    data = {"id": np.arange(60), "y": [0, 1, 2] * 20, "shop": [5, 6] * 30, "x": np.linspace(0, 1, 60)}
    assert [dc.Contract.record(data, label=each).label for each in (True, "shop", None)] == ["y", "shop", None]
    assert dc.Contract.record({"id": data["id"], "x": data["x"]}).label is None
    with pytest.raises(dc.ArgumentError, match="a label is one integer"):
        dc.Contract.record(data, label="x")


def test_text_and_single_values_stay_out_unless_asked_for(saved):
    rng = np.random.default_rng(0)
    data = {
        "name": ["Zebulon", "Quixote"] * 50,
        "pay": rng.normal(5e4, 1e4, 100),
        "phone": rng.integers(10**9, 10**10, 100),
    }
    text = saved(data)
    assert "Zebulon" not in text and not any(
        str(value) in text for name in ("pay", "phone") for value in data[name].tolist()
    )
    assert "Zebulon" not in saved(data, text_values=True) and "Zebulon" in saved(data, text_values=["name"])


def test_a_small_class_leaves_no_trace_in_the_structure(saved):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 2, (203, 12, 12)).astype("uint8"), np.array([0, 1] * 100 + [2] * 3)

    def labels_with_statistics(**options):
        mixture = json.loads(saved({"x": x, "y": y}, **options))["model"]["fields"]["x"]["kind"]["look"]["mixture"]
        return {component[0] for component in mixture["components"]}

    assert labels_with_statistics() == {0, 1} and labels_with_statistics(min_class_rows=2) == {0, 1, 2}


def test_a_tiny_dataset_gives_none_of_its_values_away(saved):
    text = saved({"x": [[0.123, 4.56]], "y": [987654], "z": ["secret"]}, text_values=True)
    assert not any(each in text for each in ("123", "456", "4.56", "987654", "secret"))


def test_an_empty_or_endless_dataset_or_a_changing_type_is_refused(numbers):
    for data, message in (
        (numbers(0), "empty"),
        (numbers(3).repeat(), "endless"),
        ([(np.int64([1]),), (np.array([1.5]),)], "Give it one type"),
    ):
        with pytest.raises(dc.DatasetError, match=message):
            dc.Contract.record(data)


def lengths(rng, rows):
    return rng.integers(0, 7, rows) + (np.arange(rows) == 0)


COLUMNS = {
    "normal": lambda rng, y: rng.normal(y, 1).astype("float32"),
    "heavy": lambda rng, y: rng.lognormal(0, 2, len(y)),
    "half": lambda rng, y: rng.random((len(y), 2)).astype("float16"),
    "sparse": lambda rng, y: np.where(rng.random(len(y)) < 0.8, 0, rng.exponential(size=len(y))),
    "constant": lambda rng, y: np.full(len(y), 0.1, "float32"),
    "counts": lambda rng, y: rng.poisson(2 + y % 3),
    "huge": lambda rng, y: rng.integers(2**63, 2**64, len(y), "uint64"),
    "flag": lambda rng, y: rng.random(len(y)) < 0.1,
    "gaps": lambda rng, y: np.where(rng.random(len(y)) < 0.2, np.nan, rng.random(len(y))),
    "all_gaps": lambda rng, y: np.full(len(y), np.nan),
    "scales": lambda rng, y: rng.normal(size=(len(y), 9)) * 10.0 ** np.arange(-4, 5),
    "complex": lambda rng, y: (rng.normal(size=len(y)) + 1j * y).astype("complex64"),
    "time": lambda rng, y: (17 * 10**17 + rng.integers(0, 10**16, len(y))).astype("M8[ns]"),
    "day": lambda rng, y: np.where(
        y == 1, np.datetime64("NaT", "D"), rng.integers(19_000, 19_099, len(y)).astype("M8[D]")
    ),
    "text": lambda rng, y: np.array(["é" * n for n in lengths(rng, len(y))]),
    "bytes": lambda rng, y: np.array([b"x" * n for n in lengths(rng, len(y))]),
    "image": lambda rng, y: np.minimum(rng.integers(0, 200, (len(y), 6, 5)) + 20 * (y[:, None, None] % 9), 255).astype(
        "uint8"
    ),
    "scaled": lambda rng, y: (rng.integers(0, 256, (len(y), 40, 40)) / 255).astype("float32"),
    "embedding": lambda rng, y: rng.normal(size=(len(y), 150)).astype("float32"),
    "nothing": lambda rng, y: np.zeros((len(y), 0)),
    "one_hot": lambda rng, y: np.eye(4, dtype="float32")[y % 4],
    "tokens": lambda rng, y: [
        rng.zipf(1.5, n) % 5000 + label for n, label in zip(lengths(rng, len(y)), y, strict=True)
    ],
    "boxes": lambda rng, y: [rng.random((n, 4)).astype("float32") for n in lengths(rng, len(y))],
    "words": lambda rng, y: [np.array(["ab"] * n, "U2") for n in lengths(rng, len(y))],
    "label": lambda rng, y: y,
}


@settings(max_examples=50)
@given(
    names=st.lists(st.sampled_from(sorted(COLUMNS)), min_size=1, max_size=4, unique=True),
    rows=st.sampled_from([1, 5, 12, 60, 400]),
    classes=st.sampled_from([1, 2, 5, 40]),
    size=st.sampled_from([1, 30, 256, 1500]),
    seed=st.integers(0, 9),
)
def test_any_dataset_and_its_twin_pass_its_contract(tmp_path, names, rows, classes, size, seed):
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.geometric(min(1, 2 / classes), rows) - 1, classes - 1)
    real = dc.ArrayDataset({name: COLUMNS[name](rng, y) for name in names})
    dc.Contract.record(real).save(tmp_path / "c.json")
    contract = dc.Contract.load(tmp_path / "c.json")
    fake = stubs.twin(contract, size=size, seed=seed)
    assert contract.differences(real) == [] and contract.differences(fake) == [] and fake.spec == real.spec
    alone = next(iter(fake.skip(min(size, 20) - 1)))
    assert repr(alone) == repr(list(fake.take(20))[-1])


def test_a_twin_keeps_a_regression_and_invents_no_signal(whole):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 200))

    def score(y):
        contract = dc.Contract.record({"x": x[:, : 5 if y.dtype.kind == "f" else None], "y": y})
        (a, b), (c, d) = (whole(stubs.twin(contract, split, size=4000)) for split in ("train", "test"))
        weights = np.linalg.lstsq(np.c_[a, np.ones(4000)], b, rcond=None)[0]
        return 1 - np.mean((np.c_[c, np.ones(4000)] @ weights - d) ** 2) / d.var()

    assert 0.85 < score(x[:, :5] @ [3, -2, 1, 0, 0] + rng.normal(size=600)) < 0.96
    assert score(rng.integers(0, 2, 600)) < 0.02


def test_a_twin_of_sequences_keeps_shared_lengths_and_each_classes_tokens():
    columns = {
        "ids": stubs.Integers("n", high=900),
        "mask": stubs.Constant(1, "n"),
        "size": stubs.Length("n"),
        "y": stubs.Labels(3),
    }
    real = stubs.SyntheticDataset(columns, 400, axes={"n": (2, 30)}, learnable=True)
    fake = stubs.twin(real)
    assert fake.spec == real.spec and all(len(ids) == mask.sum() == size for ids, mask, size, _ in fake)
    bands = {(int(y), int(ids.mean() // 300)) for ids, _, _, y in fake}
    assert bands == {(int(y), int(ids.mean() // 300)) for ids, _, _, y in real} and len(bands) == 3


@pytest.mark.parametrize("shape", [(32, 32, 3), (3, 32, 32), (20, 20, 4), (40, 40, 2)])
def test_a_twin_keeps_the_colour_of_each_channel(whole, shape):
    axis, rng = int(np.argmin(shape)), np.random.default_rng(0)
    colour = np.expand_dims([180, 120, 50, 90][: shape[axis]], tuple({0, 1, 2} - {axis}))
    contract = dc.Contract.record({"image": (rng.normal(0, 15, (100, *shape)) + colour).clip(0, 255).astype("uint8")})
    (fake,) = whole(stubs.twin(contract))
    assert np.abs(fake.mean(axis=0) - colour).mean() < 4 and contract.differences({"image": fake}) == []


def test_a_twin_keeps_whole_numbers_and_whole_days(whole):
    days = (np.datetime64("2023-01-01") + np.arange(700).astype("m8[D]")).astype("M8[ns]")
    contract = dc.Contract.record({"day": days, "count": np.r_[np.nan, np.arange(699.0) * 7]})
    day, count = whole(stubs.twin(contract))
    assert (day == day.astype("M8[D]")).all() and not np.nan_to_num(count % 1).any() and len(set(day)) > 150
    assert contract.differences({"day": days + np.timedelta64(400, "D"), "count": np.arange(700.0) * 7}) == []


def test_the_last_likely_column_is_the_label_unless_one_has_a_usual_name():
    columns = {"plan": [0, 1, 2] * 10, "churn": [0, 1] * 15}
    assert dc.Contract.record(dc.ArrayDataset(columns, classes={"plan": 3})).label == "churn"
    assert dc.Contract.record({**columns, "label": ["spam", "ham"] * 15}).label == "label"
