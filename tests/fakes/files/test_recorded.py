"""`write_files` and `python -m stubs`."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset
from stubs.__main__ import main

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

READ_CSV = {
    "sep": ";",
    "decimal": ",",
    "skiprows": 2,
    "dtype": {"zip": str},
    "na_values": ["NULL"],
    "keep_default_na": False,
    "parse_dates": ["day"],
    "date_format": "%d.%m.%Y",
}


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    """A table as a German spreadsheet saves it, and its contract."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("sales")
    frame = pd.DataFrame(
        {
            "zip": random.choice(["01067", "04109", "20095"], 150),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 150), "D"),
            "price": np.where(random.random(150) < 0.2, np.nan, random.uniform(1, 90, 150)),
        }
    )
    table = frame.to_csv(sep=";", decimal=",", na_rep="NULL", date_format="%d.%m.%Y", float_format="%.2f", index=False)
    (folder / "sales.csv").write_text(f"Sales of Anna Müller\n\n{table}", "utf-8-sig", newline="\r\n")
    dc.Contract.record(folder / "sales.csv", label=None).save(folder / "sales.json")
    return folder / "sales.csv", folder / "sales.json"


def test_the_same_arguments_to_pandas_read_a_table_and_its_twin(sales, tmp_path):
    file = stubs.write_files(sales[1], tmp_path, size=80)
    real, twin = (pd.read_csv(each, **READ_CSV) for each in (sales[0], file))
    assert file == tmp_path / "sales.csv" and len(twin) == 80 and twin.dtypes.equals(real.dtypes)
    assert set(twin["zip"]) == set(real["zip"]) and 5 < twin["price"].isna().sum() < 30
    content = file.read_bytes()
    assert content.startswith(b"\xef\xbb\xbf") and content.count(b"\r\n") == 83 and b"Anna" not in content


def test_a_seed_gives_the_same_bytes_from_a_contract_or_the_data_and_another_gives_others(sales, tmp_path):
    sources = [(sales[1], 0), (dc.Contract.load(sales[1]), 0), (str(sales[1]), 1)]
    first, same, other = (
        stubs.write_files(source, tmp_path / str(number), seed=seed).read_bytes()
        for number, (source, seed) in enumerate(sources)
    )
    assert first == same != other
    assert stubs.write_files(sales[0], tmp_path / "of-data").read_bytes().splitlines()[2] == b"zip;day;price"


def test_the_real_file_is_not_written_over(sales):
    before = {file: file.read_bytes() for file in sales[0].parent.iterdir()}
    with pytest.raises(dc.OverwriteError, match="sales.csv exists"):
        stubs.write_files(sales[1], sales[0].parent)
    assert {file: file.read_bytes() for file in sales[0].parent.iterdir()} == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": 0}, "size"),
        ({"size": {"test": 5}}, "each of the splits"),
        ({"layout": "mindspore"}, "layout"),
        ({"layout": "image_folder"}, "one column of uint8 images"),
        ({"damage": "bad-label"}, "uneven-row"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(sales, tmp_path, options, words):
    with pytest.raises(dc.ArgumentError, match=words):
        stubs.write_files(sales[1], tmp_path / "twin", **options)
    assert not list(tmp_path.iterdir())


def test_a_contract_of_rows_needs_to_be_told_a_format(tmp_path):
    contract = dc.Contract.record({"x": np.linspace(0, 1, 50)}, label=None)
    with pytest.raises(dc.ArgumentError, match="not recorded from a path.*layout="):
        stubs.write_files(contract, tmp_path)
    assert len(pd.read_parquet(stubs.write_files(contract, tmp_path, size=9, layout="parquet") / "test.parquet")) == 9


def test_a_catalogue_name_is_written_for_a_library_or_in_any_format(tmp_path):
    root = stubs.write_files("mnist", tmp_path / "a", size=12, layout="mindspore")
    assert len(dc.read_idx(root / "test/t10k-labels-idx1-ubyte")) == 12
    root = stubs.write_files("mnist", tmp_path / "b", size=30, layout="image_folder")
    assert len(list(root.glob("train/*/*.png"))) == 30 and len(list(root.glob("test/*"))) == 10


def test_the_command_writes_what_the_function_does(sales, tmp_path, capsys):
    assert main([str(sales[1]), str(tmp_path / "a"), "--size", "9", "--seed", "4"]) == 0
    assert capsys.readouterr().out.endswith(f"{tmp_path / 'a/sales.csv'}\n")
    expected = stubs.write_files(sales[1], tmp_path / "b", size=9, seed=4)
    assert (tmp_path / "a/sales.csv").read_bytes() == expected.read_bytes()

    assert main([str(sales[1]), str(tmp_path / "c"), "--damage", "lfs-pointer"]) == 0
    with pytest.raises(dc.DamagedFileError, match="Git LFS"):
        dc.from_path(tmp_path / "c/sales.csv")
    assert main([str(sales[1]), str(tmp_path / "a"), "--overwrite"]) == 1
    assert "Choose a new folder" in capsys.readouterr().err


def test_a_twin_and_a_subset_have_gaps_in_just_the_columns_that_really_have_one(tmp_path):
    """In train, one cell of each column is empty or a space. So pandas takes whole numbers for floats, or for text."""
    random, real = np.random.default_rng(0), tmp_path / "real"
    real.mkdir()
    for split, count in (("train", 600), ("test", 300)):
        frame = pd.DataFrame({"age": random.integers(18, 80, count), "paid": random.integers(1, 900, count) / 4 + 0.1})
        frame = frame.assign(km=random.uniform(1, 9, count).round(1)).astype(object)
        frame.loc[7, "age"], frame.loc[9, "paid"] = "", " "
        if split == "train":
            frame.loc[20:25, "km"] = ""
        frame.to_csv(real / f"{split}.csv", index=False)
    contract = dc.Contract.record(real, label=None)

    def seen_by_pandas(folder):
        frames = [pd.read_csv(folder / name) for name in ("train.csv", "test.csv")]
        return [(frame.dtypes.tolist(), frame.isna().any().tolist()) for frame in frames]

    for seed, size in enumerate([16, 40, 250]):
        twin = stubs.write_files(contract, tmp_path / f"twin{seed}", size=size, seed=seed)
        subset = write_subset(DataFiles(real), tmp_path / f"subset{seed}", size, seed)
        assert seen_by_pandas(twin) == seen_by_pandas(subset) == seen_by_pandas(real)
        assert len(dc.from_path(twin)) == len(dc.from_path(subset)) == size
