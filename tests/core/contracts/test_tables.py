"""A table is taken as it is, and its lookalike keeps what code relies on."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]


def like(frame, size=2000, **options):
    """The lookalike, after asserting that it has the table's columns and types and passes its contract."""
    contract = dc.Contract.record(frame, **{"label": None, **options})
    fake = stubs.lookalike(contract, size=size)
    assert list(fake.dtypes.items()) == list(frame.dtypes.items()) and contract.differences(fake) == []
    return fake


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_every_type_of_column_comes_back_with_its_share_of_missing_values(rng):
    numbers, texts = rng.integers(0, 50, 400), rng.choice(["low", "mid", "high"], 400)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600, 400), "D")
    columns = {
        "float": rng.normal(size=400).astype("float32"),
        "text": pd.Series(texts),
        "object": pd.Series(texts[::-1], dtype=object),
        "ordered": pd.Categorical(np.roll(texts, 1), ["low", "mid", "high"], ordered=True),
        "nullable": pd.array(numbers, "Int16"),
        "boolean": pd.array(numbers % 2 == 0, "boolean"),
        "arrow": pd.array(numbers[::-1], "int32[pyarrow]"),
        "arrow_text": pd.array(np.roll(texts, 2), "string[pyarrow]"),
        "big": pd.array(2**62 + numbers * 7, "Int64"),
        "zoned": days.tz_localize("America/New_York"),
        "wait": pd.to_timedelta(np.roll(numbers, 3), "min"),
    }
    real = pd.DataFrame({name: pd.Series(values).mask(rng.random(400) < 0.2) for name, values in columns.items()})
    real = real.assign(constant=7, word="same", empty=np.nan)
    fake = like(real, text_values=True)
    assert (fake.isna().mean() - real.isna().mean()).abs().max() < 0.04
    assert set(fake.text.dropna()) == set(texts) and set(fake.constant) == {7} and set(fake.word) == {"same"}
    assert set(fake.big.dropna()) <= set(2**62 + np.arange(50) * 7) and fake.big.nunique() > 40
    assert (fake.zoned.dropna().dt.hour == 0).all()


def test_a_dict_of_arrays_comes_back_as_one(rng):
    fake = stubs.lookalike({"x": rng.normal(size=(200, 3)), "y": rng.integers(0, 2, 200)}, size=7)
    assert type(fake) is dict and [each.shape for each in fake.values()] == [(7, 3), (7,)]


def test_the_unit_of_a_time_is_no_part_of_its_type(rng):
    real = pd.DataFrame({"at": pd.to_datetime(rng.integers(0, 10**8, 300), unit="s").as_unit("us")})
    assert dc.Contract.record(real).differences(real.astype("M8[ns]")) == []


def test_steps_spikes_and_formats_stay(rng):
    weekdays = pd.bdate_range("2022-01-03", periods=300)
    real = pd.DataFrame(
        {
            "fee": rng.uniform(1, 900, 1500).round(2),
            "hours": rng.integers(1, 160, 1500) / 4,
            "slot": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, 1500) * 15, "min"),
            "opened": rng.choice(weekdays.strftime("%d/%m/%Y"), 1500),
            "departs": rng.integers(5, 24, 1500) * 100 + rng.integers(0, 60, 1500),
            "debt": np.where(rng.random(1500) < 0.6, 0, rng.lognormal(5, 1, 1500)),
        }
    )
    fake = like(real)
    assert (fake.fee == fake.fee.round(2)).all() and (fake.hours * 4 % 1 == 0).all() and fake.fee.nunique() > 1500
    assert (fake.slot == fake.slot.dt.floor("15min")).all() and (fake.departs % 100 < 60).all()
    assert pd.to_datetime(fake.opened, format="%d/%m/%Y").dt.day_of_week.max() == 4
    assert abs((fake.debt == 0).mean() - 0.6) < 0.05 and fake.debt.min() == 0


def test_keys_are_unique_at_any_size_and_in_every_split():
    real = pd.DataFrame({"order": [f"AB-{number:03}" for number in range(300)], "key": 10**17 + np.arange(300)})
    contract = dc.Contract.record(real)
    small, large = (stubs.lookalike(contract, size=size) for size in (300, 20_000))
    assert small.order.str.fullmatch(r"AB-\d{3}").all() and large.order.str.fullmatch(r"AB-\d{3,}").all()
    assert large.order.is_unique and large.key.is_unique and large.key.min() >= 10**17
    test = stubs.lookalike(contract, "test", size=100)
    assert not set(test.order) & set(small.order) and not set(test.key) & set(small.key)


def test_a_key_too_narrow_for_the_twin_is_refused():
    contract = dc.Contract.record({"id": np.arange(100, dtype="int8")})
    with pytest.raises(dc.ArgumentError, match="'id' is a unique key of type int8, which has no room for 500 rows"):
        stubs.twin(contract, size=500)


def test_a_counter_that_predicts_the_target_is_no_key(rng):
    fake = like(pd.DataFrame({"day": np.arange(400), "y": np.arange(400) + rng.normal(0, 20, 400)}), target="y")
    assert fake.day.corr(fake.y) > 0.95


@pytest.mark.parametrize("text_values", [False, True])
def test_rules_hold_in_every_row(rng, text_values):
    town, customer = rng.integers(0, 12, 1500), rng.integers(0, 400, 1500)
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, 1500), "D")
    net, tax, cancelled = rng.gamma(3, 20, 1500).round(2), rng.gamma(2, 4, 1500).round(2), rng.random(1500) < 0.1
    real = pd.DataFrame(
        {
            "town": [f"town {chr(97 + each)}" for each in town],
            "region": np.array(["east", "west", "north"])[town % 3],
            "customer": [f"C{each:04}" for each in customer],
            "born": 1950 + customer * 7 % 50,
            "start": start,
            "end": start + pd.to_timedelta(rng.poisson(3, 1500), "D"),
            "net": net,
            "tax": tax,
            "total": net + tax,
            "status": np.where(cancelled, "cancelled", rng.choice(["paid", "open"], 1500)),
            "rating": np.where(cancelled, np.nan, rng.integers(1, 6, 1500)),
            "delay": np.where(cancelled, np.nan, rng.normal(size=1500)),
        }
    ).join(pd.get_dummies(rng.choice(["a", "b", "c"], 1500), prefix="plan"))
    fake = like(real, 4000, text_values=text_values)
    assert fake.groupby("town").region.nunique().max() == fake.groupby("customer").born.nunique().max() == 1
    assert (fake.start <= fake.end).all() and abs((fake.end - fake.start).dt.days.mean() - 3) < 0.3
    assert (fake.total == fake.net + fake.tax).all() and (fake.filter(like="plan_").sum(axis=1) == 1).all()
    assert (fake.rating.isna() == fake.delay.isna()).all()
    assert sorted(fake.rating.isna().groupby(fake.status).mean()) == [0, 0, 1]
    assert ("cancelled" in set(fake.status)) == text_values


def test_a_text_category_keeps_its_relation_to_a_number(rng):
    plan = rng.choice(["free", "basic", "pro"], 1000, p=[0.5, 0.3, 0.2])
    real = pd.DataFrame(
        {"plan": plan, "spend": rng.normal(pd.Series(plan).map({"free": 5, "basic": 50, "pro": 20}), 5)}
    )
    means = like(real).groupby("plan").spend.mean()
    assert list(means.index) == ["v1", "v2", "v3"] and np.allclose(means, [5, 50, 20], atol=2)


def test_a_price_list_of_two_columns_stays(rng):
    product, shop = rng.integers(0, 15, 3000), rng.integers(0, 4, 3000)
    prices = rng.choice(9000, (15, 4), replace=False) / 100
    real = pd.DataFrame({"product": product.astype(str), "shop": shop.astype(str), "price": prices[product, shop]})
    fake = like(real, text_values=True)
    assert (fake.price == prices[fake["product"].astype(int), fake.shop.astype(int)]).mean() > 0.99


def test_what_a_key_decides_keeps_its_relation_to_other_columns(rng):
    customer = rng.integers(0, 700, 2000)
    store = np.where(rng.random(2000) < 0.05, 99, customer % 3 * 10 + rng.integers(0, 10, 2000))
    real = pd.DataFrame({"customer": [f"C{each:04}" for each in customer], "region": customer % 3, "store": store})
    fake = like(real.astype(str), text_values=True)
    assert fake.groupby("customer").region.nunique().max() == 1
    assert (fake.store.astype(int) // 10 == fake.region.astype(int)).mean() > 0.92


def test_recording_names_the_second_key_of_a_column_only_if_the_twin_loses_it(rng):
    street = rng.integers(0, 700, 2000)
    real = pd.DataFrame({"road": street, "region": street % 3, "branch": street % 30}).astype(str)
    assert not dc.Contract.record(real, label=None, text_values=True).notes
    real["branch"] = (street % 3 * 10 + rng.integers(0, 10, 2000)).astype(str)
    (note,) = dc.Contract.record(real, label=None, text_values=True).notes
    assert note.endswith("does not keep such as these: 'road' decides 'region'.")


def test_a_key_stays_unique_though_a_feature_repeats_it(rng):
    real = {"id": np.arange(60), "x": np.c_[np.arange(60.0), rng.normal(size=60)]}
    contract = dc.Contract.record(real, label=None)
    assert len(set(stubs.lookalike(contract, size=600)["id"])) == 600
    assert contract.notes[0].endswith("'id' is a copy of 'x[0]'.")


@pytest.mark.parametrize("width", [2, 6, 40, 300])
def test_correlations_stay_however_many_columns_there_are(rng, width):
    pairs = rng.normal(size=(800, width // 2)).repeat(2, axis=1) * 0.954 + rng.normal(size=(800, width)) * 0.3
    fake = stubs.lookalike(dc.Contract.record({"x": pairs}, roles={"x": "features"}), size=1500)["x"]
    correlations = np.corrcoef(fake.T)
    within = correlations[np.arange(0, width, 2), np.arange(1, width, 2)]
    assert np.abs(within - 0.91).max() < 0.04 and np.abs(np.triu(correlations, 2)).max() < 0.25


def test_a_wide_vector_stays_as_learnable_and_keeps_its_missing_values_in_their_positions(rng):
    x = rng.normal(size=(1200, 129)) * rng.lognormal(0, 2, 129)
    y = (x / x.std(axis=0))[:, :20].sum(axis=1) + rng.normal(0, 2, 1200) > 0
    x[rng.random(1200) < 0.3, 100] = np.nan
    contract = dc.Contract.record({"x": x, "y": y})
    fake = stubs.lookalike(contract, size=1200)

    def accuracy(x, y):
        x = np.nan_to_num(x / np.nanstd(x, axis=0))
        return np.mean((x[800:] @ np.linalg.lstsq(x[:800], y[:800] - 0.5, rcond=None)[0] > 0) == y[800:])

    assert abs(accuracy(fake["x"], fake["y"]) - accuracy(x, y)) < 0.06 and accuracy(x, y) > 0.75
    assert np.flatnonzero(np.isnan(fake["x"]).any(axis=0)).tolist() == [100]


def test_a_computed_override_reads_the_twins_own_value(rng):
    contract = dc.Contract.record({"age": rng.integers(10, 80, 300), "pay": rng.random(300)})
    adults = {"age": stubs.Computed(lambda age: max(age, 18))}
    plain, raised = stubs.lookalike(contract), stubs.lookalike(contract, columns=adults)
    assert plain["age"].min() < 18 and (raised["age"] == np.maximum(plain["age"], 18)).all()


def test_a_small_twin_has_every_class_and_rows_follow_an_overridden_label(rng):
    label = rng.choice(4, 800, p=[0.85, 0.05, 0.05, 0.05])
    contract = dc.Contract.record({"x": rng.normal(label * 10, 1), "z": rng.random(800), "label": label})
    first = stubs.lookalike(contract, size=4)
    assert sorted(first["label"]) == [0, 1, 2, 3] and np.abs(first["x"] - first["label"] * 10).max() < 5
    assert abs(stubs.lookalike(contract, columns={"label": stubs.Constant(2, dtype="int64")})["x"].mean() - 20) < 2


@pytest.mark.parametrize(
    ("columns", "label", "target"),
    [
        ({"Status": "two words", "Expenses": 94}, "Status", None),
        ({"kept": 2, "Expenses": 94}, "kept", None),
        ({"kept": 2, "train_mask": 2}, "kept", None),
        ({"y": 94, "flag": 2}, None, "y"),
        ({"Expenses": 94}, None, None),
    ],
)
def test_what_is_predicted_is_guessed_and_said(rng, caplog, columns, label, target):
    data = {
        n: rng.integers(0, k, 300) if isinstance(k, int) else rng.choice(k.split(), 300) for n, k in columns.items()
    }
    contract = dc.Contract.record(data)
    assert (contract.label, contract.target) == (label, target)
    assert (f"Took {label or target!r}" in caplog.text) == bool(label or target)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roles": {"nmae": "id"}}, "Unknown column 'nmae'. Did you mean 'name'"),
        ({"roles": {"name": "identifier"}}, "Unknown role 'identifier'"),
        ({"roles": {"name": "number"}}, "cannot have the role 'number'. It could have: .*'category'"),
        ({"target": "name"}, "a target is one number .* label="),
        ({"target": "cost"}, "Unknown column 'cost'"),
        ({"label": "x"}, "a label is one integer, text .* target="),
        ({"label": "x", "target": "x"}, "both label and target"),
        ({"text_values": ["x"]}, "'x' is not text"),
        ({"max_rows": 0}, "max_rows must be at least 1"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(dc.ArgumentError, match=message):
        dc.Contract.record({"name": ["a", "b"] * 10, "x": np.linspace(0, 1, 20)}, **options)


def test_roles_correct_a_guess(rng):
    real = pd.DataFrame({"code": rng.choice([10, 20, 500], 300), "serial": rng.choice(10**12, 300), "notes": "secret"})
    fake = like(real, roles={"code": "category", "serial": "id", "notes": "ignore"}, text_values=True)
    assert set(fake.code) == {10, 20, 500} and fake.serial.is_unique and set(fake.notes) == {"-"}


def test_max_rows_bounds_the_rows_read_and_spreads_them(counting_source):
    source = counting_source(5000)
    contract = dc.Contract.record(dc.Pipeline(source), max_rows=200)
    read = {row for each in source.reads for row in each}
    assert len(read) == 200 and max(read) > 4000 and contract.rows == 5000
    assert dc.Contract.record(({"x": row % 7} for row in iter(int, 1)), max_rows=300).rows == 300


def test_too_many_columns_are_refused_before_the_rows_are_read():
    with pytest.raises(dc.ArgumentError, match="24,000 columns.* at most 20,000"):
        dc.Contract.record(stubs.SyntheticDataset({name: stubs.Uniform(8000) for name in "abc"}, 10**9))
