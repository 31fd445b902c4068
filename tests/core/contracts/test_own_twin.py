"""Whatever ordinary data was recorded, its twin and any fair part of it pass the contract."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

SENTENCE = "the a of cat dog runs sleeps red green quickly house river over under stone bread"
WORDS = SENTENCE.split()
FIELDS = ["first field", "second field", "third field"]
START = pd.Timestamp("2021-03-01")


def sentence(rng):
    return " ".join(rng.choice(WORDS, rng.integers(1, 9)))


def days(rng, n):
    return START + pd.to_timedelta(rng.integers(0, rng.choice([3, 40, 900]), n), "D")


def moments(rng, n):
    return START + pd.to_timedelta(rng.integers(0, rng.choice([600, 86_400, 30_000_000]), n), "s")


COLUMNS = {
    "normal": lambda rng, n: rng.normal(50, 10, n),
    "float32": lambda rng, n: rng.normal(size=n).astype("f4"),
    "float16": lambda rng, n: rng.random(n).astype("f2"),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
    "tiny": lambda rng, n: rng.random(n) * 1e-12,
    "prices": lambda rng, n: rng.gamma(2, 20, n).round(2),
    "mostly_zero": lambda rng, n: np.where(rng.random(n) < 0.93, 0, rng.exponential(100, n)),
    "counts": lambda rng, n: rng.poisson(rng.choice([0.1, 3, 200]), n),
    "int8": lambda rng, n: rng.integers(-128, 128, n).astype("i1"),
    "uint8": lambda rng, n: rng.integers(0, rng.choice([2, 5, 256]), n).astype("u1"),
    "large": lambda rng, n: rng.integers(10**14, 10**15, n),
    "heavy": lambda rng, n: rng.zipf(1.7, n),
    "serial": lambda rng, n: np.arange(n) + 1,
    "constant": lambda rng, n: [[0, 7.5, "same", True][rng.integers(4)]] * n,
    "flag": lambda rng, n: rng.random(n) < rng.choice([0.02, 0.5, 0.97]),
    "boolean": lambda rng, n: pd.array(rng.random(n) < rng.choice([0.1, 0.5]), "boolean"),
    "Int32": lambda rng, n: pd.array(rng.integers(0, 90, n), "Int32"),
    "UInt8": lambda rng, n: pd.array(rng.integers(0, 4, n), "UInt8"),
    "Float32": lambda rng, n: pd.array(rng.random(n).astype("f4"), "Float32"),
    "arrow": lambda rng, n: pd.array(rng.integers(0, 120, n), "int8[pyarrow]"),
    "colour": lambda rng, n: rng.choice(["red", "green", "blue", "mauve"], n, p=[0.6, 0.3, 0.09, 0.01]),
    "string": lambda rng, n: pd.array(rng.choice(["yes", "no", ""], n), "string"),
    "category": lambda rng, n: pd.Categorical(rng.choice(["S", "M", "L"], n), ["S", "M", "L", "XL"], ordered=True),
    "code": lambda rng, n: [f"AB-{number:05}" for number in rng.integers(0, rng.choice([30, 99_999]), n)],
    "sentence": lambda rng, n: [sentence(rng) for _ in range(n)],
    "day": days,
    "moment": moments,
    "zoned": lambda rng, n: moments(rng, n).tz_localize("UTC").tz_convert("Europe/Paris"),
    "date": lambda rng, n: days(rng, n).date,
    "open_ended": lambda rng, n: np.where(rng.random(n) < 0.7, dt.date.max, days(rng, n).date),
    "spelt_day": lambda rng, n: days(rng, n).strftime("%Y-%m-%d"),
    "month": lambda rng, n: days(rng, n).to_period("M"),
    "duration": lambda rng, n: pd.to_timedelta(rng.integers(0, 5000, n), "s"),
    "time_of_day": lambda rng, n: moments(rng, n).time,
    "decimal": lambda rng, n: [Decimal(int(cents)).scaleb(-2) for cents in rng.integers(0, 9999, n)],
}

VALUES = {
    "int": lambda rng: int(rng.integers(0, 50)),
    "float": lambda rng: float(rng.normal()),
    "bool": lambda rng: bool(rng.random() < 0.3),
    "word": lambda rng: str(rng.choice(WORDS[:5])),
    "sentence": sentence,
    "date": lambda rng: dt.date(2020, 1, 1) + dt.timedelta(int(rng.integers(400))),
}


def random_frame(rng):
    rows = int(rng.choice([5, 16, 40, 150, 600]))
    columns = {}
    for name in rng.choice(list(COLUMNS), rng.integers(1, 5), replace=False):
        column = pd.Series(COLUMNS[name](rng, rows))
        columns[str(name)] = column.mask(rng.random(rows) < rng.choice([0, 0, 0, 0.01, 0.2, 0.9]))
    return pd.DataFrame(columns)


def random_field(rng, depth):
    """A function that makes one row's value of a field."""
    sort = rng.choice(["value", "list", "record"], p=[0.4, 0.4, 0.2]) if depth < 2 else "value"
    if sort == "value":
        return VALUES[rng.choice(list(VALUES))]
    if sort == "record":
        return random_record(rng, depth + 1)
    item = random_record(rng, 2) if rng.random() < 0.4 else random_field(rng, 2)
    least, most = [(0, 4), (2, 2), (1, 12), (0, 1)][rng.integers(4)]
    return lambda rng: [item(rng) for _ in range(rng.integers(least, most + 1))]


def random_record(rng, depth):
    fields = [
        (key, random_field(rng, depth), rng.choice([0, 0, 0, 0.01, 0.3]), rng.random() < 0.5)
        for key in FIELDS[: rng.integers(1, 4)]
    ]

    def record(rng):
        made = {}
        for key, value, missing, left_out in fields:
            if rng.random() >= missing:
                made[key] = value(rng)
            elif not left_out:
                made[key] = None
        return made

    return record


def random_rows(rng):
    record = random_record(rng, 0)
    return [record(rng) for _ in range(rng.choice([12, 40, 150, 600]))]


def types_in(value, path=""):
    """Each path with each type that stands there. A missing value has none, and a key that is data is no path."""
    if isinstance(value, pd.DataFrame):
        cells = [(name, type(cell)) for name in value if value[name].dtype == object for cell in value[name].dropna()]
        return {*cells, *((name, str(dtype)) for name, dtype in value.dtypes.items())}
    if isinstance(value, dict):
        return {(path, dict)}.union(*(types_in(value[key], f"{path}.{key}") for key in FIELDS if key in value))
    if isinstance(value, list):
        return {(path, list)}.union(*(types_in(item, f"{path}[]") for item in value))
    return set() if value is None else {(path, type(value))}


def faults(make, seed):
    rng = np.random.default_rng(seed)
    real = make(rng)
    contract = dc.Contract.record(real, label=None)
    found = [f"All rows: {each}" for each in contract.differences(real)]
    for size in (1, 12, 200, 2000):
        twin = stubs.lookalike(contract, size=size, seed=seed)
        found += [f"Twin of {size}: {each}" for each in contract.differences(twin)]
        found += [f"Twin of {size} has {each}" for each in types_in(twin) - types_in(real)]
    for size in (3, len(real) // 2):
        chosen = rng.choice(len(real), size, replace=False)
        part = real.iloc[chosen] if isinstance(real, pd.DataFrame) else [real[number] for number in chosen]
        found += [f"Part of {size}: {each}" for each in contract.differences(part)]
    return found


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("make", [random_frame, random_rows])
def test_a_twin_and_a_fair_part_pass_the_contract_and_keep_its_types(make, seed):
    assert faults(make, seed) == []


@pytest.mark.parametrize(
    ("make", "seed"), [(random_rows, 35), (random_rows, 61), (random_rows, 208), (random_frame, 193)]
)
def test_so_do_these_rarer_sorts_of_data(make, seed):
    """Lists that are equally long by chance, maps in a map, two columns of text, and only three rare values."""
    assert faults(make, seed) == []


@pytest.mark.parametrize(
    "column",
    [
        pd.array([True] * 7 + [False] * 6 + [None] * 3, "boolean"),
        pd.array([0, 255, 3, None], "UInt8"),
        pd.array([-128, 127, None], "Int8"),
        [dt.date.max] * 5,
        [dt.date.min] * 5,
        [dt.datetime.max] * 5,
        pd.to_datetime(["2262-04-11"] * 5).as_unit("ns"),
    ],
)
def test_a_twin_of_a_few_values_stays_within_their_type(column):
    real = pd.DataFrame({"x": column})
    twin = stubs.lookalike(dc.Contract.record(real, label=None), size=5000)
    assert types_in(twin) == types_in(real)
    assert real.x.dtype.kind != "M" or twin.x.min().year > 2000


def test_a_list_that_few_rows_lack_is_whole_where_it_is_there_and_missed_where_it_is_gone():
    rows = [{"x": n / 7, "tags": None if n < 5 else [1, 2]} for n in range(1000)]
    contract = dc.Contract.record(rows, label=None)
    twin = stubs.lookalike(contract, size=3000)
    assert {row["tags"] and (len(row["tags"]), min(row["tags"])) for row in twin} == {None, (2, 1)}
    assert contract.differences(twin) == contract.differences(rows[5::3]) == []
    assert "'tags.present'" in contract.differences([{**row, "tags": None} for row in rows])[0]


def test_an_optional_key_that_no_row_has_any_longer_is_a_difference():
    rows = [{"x": n / 7, **({"y": n % 3} if n % 10 else {})} for n in range(300)]
    assert (
        "'y' is 100.0% missing"
        in dc.Contract.record(rows, label=None).differences([{"x": row["x"]} for row in rows])[0]
    )


def test_a_part_in_which_the_lists_happen_to_be_equally_long_passes():
    rows = [{"x": n * 37 % 100 / 7, "tags": [0.5] * (1 + n % 5) if n % 3 else None} for n in range(300)]
    assert dc.Contract.record(rows, label=None).differences(rows[1:60:5]) == []


def test_features_and_targets_of_one_type_are_columns_in_a_twin_of_any_size():
    rng = np.random.default_rng(0)
    contract = dc.Contract.record((rng.random((100, 3)), rng.random((100, 1))), label=None)
    twin = stubs.lookalike(contract, size=5)
    assert [each.shape for each in twin] == [(5, 3), (5, 1)] and contract.differences(twin) == []


def test_the_empty_key_of_a_csv_reader_comes_back():
    contract = dc.Contract.record([{"": n, "x": n % 7} for n in range(100)], label=None)
    assert list(contract.spec) == ["Unnamed: 0", "x"] and list(stubs.lookalike(contract)[0]) == ["", "x"]


@pytest.mark.parametrize(("padding", "item"), [(0, ()), (-1, (3,)), (np.nan, ())])
def test_batches_that_were_padded_are_as_wide_in_the_twin(padding, item):
    rng = np.random.default_rng(0)
    rows = dc.ArrayDataset({"x": [rng.random((size, *item)) + 1 for size in rng.geometric(0.3, 640)]})
    real = rows.padded_batch(16, pad_info={"x": (None, padding)})
    contract = dc.Contract.record(real, label=None, roles={"x": "sequence"})
    twin = stubs.twin(contract, size=640)
    widths, padded = (
        [np.mean([measure(batch) for (batch,) in each]) for each in (real, twin)]
        for measure in (lambda batch: batch.shape[1], lambda batch: np.isclose(batch, padding, equal_nan=True).mean())
    )
    assert widths[1] == pytest.approx(widths[0], rel=0.2) and padded[1] == pytest.approx(padded[0], abs=0.08)
    assert contract.differences(twin) == []
