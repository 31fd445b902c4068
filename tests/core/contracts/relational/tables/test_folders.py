"""Related tables in files."""

import json

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.contracts.api.samples.subsets import write_real_subset
from datasets_core.formats.opening import DataFiles

RNG = np.random.default_rng(0)
USERS = pd.DataFrame({"user_id": np.arange(1, 121), "age": RNG.integers(18, 80, 120)})
CLICKS = pd.DataFrame({"user_id": RNG.integers(1, 121, 600), "seconds": RNG.gamma(2, 9, 600).round(2)})
WRITERS = {
    "csv": lambda frame, file: frame.to_csv(file, index=False, float_format="%.3f"),
    "parquet": lambda frame, file: frame.to_parquet(file, index=False),
    "jsonl": lambda frame, file: frame.to_json(file, orient="records", lines=True),
}
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet, "jsonl": lambda file: pd.read_json(file, lines=True)}


def write(folder, files):
    for name, frame in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        WRITERS[name.rpartition(".")[2]](frame, folder / name)
    return folder


def read(folder):
    files = (file for file in sorted(folder.rglob("*.*")) if file.suffix[1:] in READERS)
    return {file.relative_to(folder).as_posix(): READERS[file.suffix[1:]](file) for file in files}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The test split has other users than the training split."""
    is_test = CLICKS.user_id > 90
    files = {"users.csv": USERS, "train.csv": CLICKS[~is_test], "test.csv": CLICKS[is_test]}
    folder = write(tmp_path_factory.mktemp("clicks"), files)
    (folder / "vocab.txt").write_text("a\nb\n")
    return folder


@pytest.fixture(scope="module")
def contract(folder, record):
    return record(folder, keep=["vocab.txt"])


@pytest.mark.parametrize(
    "names",
    [
        ("users.parquet", "clicks/part-0.parquet", "clicks/part-1.parquet"),
        ("users.jsonl", "train/clicks.jsonl", "test/clicks.jsonl"),
    ],
)
def test_a_twin_and_a_subset_have_the_files_and_join(tmp_path, record, names):
    real = write(tmp_path / "real", dict(zip(names, (USERS, CLICKS[:400], CLICKS[400:]), strict=True)))
    contract = record(real)
    write_real_subset(contract, real, tmp_path / "subset", 150, 0)
    for folder in (stubs.write_files(contract, tmp_path / "twin", size=150), tmp_path / "subset"):
        users, *clicks = map(read(folder).__getitem__, names)
        assert len(users) < 80 and pd.concat(clicks).user_id.isin(users.user_id).all()
        assert contract.differences(folder) == []


def test_splits_share_a_table_and_no_user(contract, tmp_path):
    twin = read(stubs.write_files(contract, tmp_path, size=300))
    train, test = (set(twin[name].user_id) for name in ("train.csv", "test.csv"))
    assert not train & test and train | test <= set(twin["users.csv"].user_id)
    assert abs(len(twin["train.csv"]) - 300) < 10 and 50 < len(twin["test.csv"]) < 150
    assert (tmp_path / "vocab.txt").read_text() == "a\nb\n" and not any("lacks" in each for each in contract.warnings)


def test_a_subset_is_the_real_bytes(folder, contract, tmp_path):
    write_real_subset(contract, folder, tmp_path, 100, 0)
    for name in ("users.csv", "train.csv", "test.csv"):
        assert set((tmp_path / name).read_text().splitlines()) < set((folder / name).read_text().splitlines())
    assert (tmp_path / "vocab.txt").exists()


def test_movielens_files_without_names_are_linked_by_their_values(tmp_path, record):
    rng = np.random.default_rng(0)
    pairs = [(user, film) for user in range(1, 81) for film in rng.choice(50, 8, replace=False) + 1]
    (tmp_path / "ratings.dat").write_text("".join(f"{u}::{f}::{rng.integers(1, 6)}\n" for u, f in pairs))
    (tmp_path / "users.dat").write_text("".join(f"{n}::{'FM'[n % 2]}::{n % 7}::1\n" for n in range(1, 81)))
    (tmp_path / "movies.dat").write_text("".join(f"{n}::{1950 + n % 9}\n" for n in range(1, 51)))
    twin = stubs.write_files(record(tmp_path), tmp_path.with_name("dat-twin"), size=200)
    ratings, users, movies = (
        pd.read_csv(twin / f"{name}.dat", sep="::", header=None, engine="python")
        for name in ("ratings", "users", "movies")
    )
    assert ratings[0].isin(users[0]).all() and ratings[1].isin(movies[0]).all() and not ratings.duplicated([0, 1]).any()


def test_a_folder_that_no_key_links_is_recorded_as_before(tmp_path, record):
    write(tmp_path, {"train.csv": CLICKS, "test.csv": CLICKS, "towns.csv": pd.DataFrame({"town": ["Ayr", "Oban"]})})
    assert list(record(tmp_path).spec) == ["user_id", "seconds"]


def test_from_path_opens_one_table_by_name_and_otherwise_what_it_did(folder):
    assert len(dc.from_path(folder, table="users")) == 120 and list(dc.from_path(folder).spec) == list(CLICKS)
    assert len(dc.from_path(folder, "test", table="train")) == (CLICKS.user_id > 90).sum()
    with pytest.raises(dc.DatasetNotFoundError, match="'user'.*'users'"):
        dc.from_path(folder, table="user")


def test_tables_are_named_without_splits_and_numbers(tmp_path):
    names = ["sales_2023.csv", "sales_2024.csv", "items_train.csv", "items_test.csv", "sample_submission.csv"]
    tables = DataFiles(write(tmp_path, dict.fromkeys(names, USERS))).named_tables
    assert {name: list(splits) for name, splits in tables.items()} == {"items": ["train", "test"], "sales": ["train"]}


def test_the_commands_take_the_folder(folder, contract, tmp_path, capsys):
    contract.save(file := tmp_path / "clicks.json")
    assert main(["info", str(folder)]) == main(["verify", str(folder)]) == main(["check", str(folder), str(file)]) == 0
    assert {"users: 120 rows", "ok: users, 120 rows"} <= set(capsys.readouterr().out.splitlines())
    broken = write(tmp_path / "broken", read(folder) | {"users.csv": USERS[5:]})
    assert main(["report", str(file), "--against", str(broken), "--html", str(tmp_path / "page.html")]) == 0
    assert "holds a value that 'users.user_id' lacks" in capsys.readouterr().out
    assert (tmp_path / "page.html").read_text().count("<h1>") == 2


def test_recording_again_carries_an_edit_of_a_table_over(folder, contract, tmp_path, capsys):
    contract.save(file := tmp_path / "clicks.json")
    content = json.loads(file.read_text())
    next(each for each in content["tables"] if each["name"] == "users")["columns"][1]["kind"] = "ignore"
    file.write_text(json.dumps(content))
    assert main(["record", str(folder), str(file), "--keep", "vocab.txt"]) == 0
    assert "in the table 'users'" in capsys.readouterr().out and '"kind": "ignore"' in file.read_text()
