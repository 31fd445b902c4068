"""Recording and checking a path."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.codecs import image as images

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]


def write_table(file, count=200, seed=0, sep=",", columns=("plan", "spend"), factor=1):
    random = np.random.default_rng(seed)
    cells = {
        "plan": random.choice(["free", "gold"], count),
        "spend": [f"{each * factor:.2f}" for each in random.uniform(5, 50, count)],
        "note": ["new"] * count,
    }
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(map(sep.join, [columns, *zip(*map(cells.get, columns), strict=True)])) + "\n")
    return file


def record_table(path, **options):
    return dc.Contract.record(path, label=None, **options)


@pytest.fixture(scope="module")
def recorded_tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    write_table(folder / "train.csv")
    write_table(folder / "test.csv", 80, seed=1, columns=["spend"])
    return folder, record_table(folder)


@pytest.fixture(scope="module")
def recorded_pets(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("pets"), np.random.default_rng(0)
    for split, suffix in (("train", ".jpg"), ("val", ".png")):
        for name in ("cat", "dog"):
            (folder / split / name).mkdir(parents=True)
            for number in range(15):
                pixels = random.integers(0, 256, (8, 8, 3), "uint8")
                Image.fromarray(pixels).save(folder / split / name / f"alice{number}{suffix}")
    return folder, dc.Contract.record(folder)


@pytest.fixture
def tables(recorded_tables, tmp_path):
    return shutil.copytree(recorded_tables[0], tmp_path / "tables"), recorded_tables[1]


@pytest.fixture
def pets(recorded_pets, tmp_path):
    return shutil.copytree(recorded_pets[0], tmp_path / "pets"), recorded_pets[1]


def test_text_is_kept_for_a_path_unless_refused_and_not_for_rows(tmp_path):
    file = write_table(tmp_path / "a.csv")
    assert sorted(record_table(str(file)).literals()["plan"]) == ["free", "gold"]
    assert "plan" not in record_table(file, text_values=False).literals() | record_table(dc.from_path(file)).literals()


def test_a_formats_options_are_recorded_and_need_not_be_said_again(tmp_path):
    file = write_table(tmp_path / "a.data", sep=" ")
    contract = record_table(file, format="csv", sep=" ")
    assert list(contract.spec) == ["plan", "spend"] and contract.differences(file) == []
    assert stubs.write_files(contract, tmp_path / "twin").read_text().startswith("plan spend\n")
    with pytest.raises(dc.ArgumentTypeError, match="no option 'sep' for data that is not a path"):
        dc.Contract.record(dc.from_path(file, format="csv", sep=" "), sep=" ")


def test_the_contract_does_not_depend_on_where_the_files_lie_and_names_no_picture(pets, tmp_path):
    folder, contract = pets
    contract.save(tmp_path / "pets.json")
    assert dc.Contract.record(folder) == contract == dc.Contract.load(tmp_path / "pets.json")
    assert "alice" not in (tmp_path / "pets.json").read_text()


def test_each_splits_twin_has_its_own_columns_and_sorts_of_picture(tables, pets, tmp_path):
    twin = stubs.write_files(tables[1], tmp_path / "a", size={"train": 7, "test": 5})
    lines = [(twin / name).read_text().splitlines() for name in ("train.csv", "test.csv")]
    assert [(each[0], len(each) - 1) for each in lines] == [("plan,spend", 7), ("spend", 5)]
    twin = stubs.write_files(pets[1], tmp_path / "b", size=6)
    found = {(*file.relative_to(twin).parts[:2], file.suffix) for file in twin.glob("*/*/*")}
    assert found == {("train", "cat", ".jpg"), ("train", "dog", ".jpg"), ("val", "cat", ".png"), ("val", "dog", ".png")}


def test_a_split_that_differs_is_checked_against_itself_and_has_its_own_twin(tmp_path):
    write_table(tmp_path / "real/train.csv")
    write_table(tmp_path / "real/test.csv", factor=100)
    contract = record_table(tmp_path / "real")
    assert contract.differences(tmp_path / "real") == []
    twin = stubs.write_files(contract, tmp_path / "twin", size=50)
    assert min(spend for _, spend in dc.from_path(twin, "test")) > 400 > max(spend for _, spend in dc.from_path(twin))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda folder: (folder / "test.csv").unlink(), "The test split is missing."),
        (lambda folder: write_table(folder / "val.csv"), "The val split is not in the contract."),
        (lambda folder: (folder / "train.csv").rename(folder / "train-1.csv"), "lacks these files: train.csv"),
        (lambda folder: write_table(folder / "train.csv", sep=";"), "In train.csv, the separator is ';'"),
        (lambda folder: write_table(folder / "train.csv", factor=100), "train.csv: Column 'spend'"),
        (lambda folder: write_table(folder / "test.csv"), "test.csv: Column 'plan' is not in the contract"),
        (lambda folder: stubs.damage(folder / "test.csv", "html"), "test.csv is an HTML page"),
    ],
)
def test_a_change_to_tables_is_named_with_its_file(tables, change, words):
    folder, contract = tables
    change(folder)
    assert any(words in sentence for sentence in contract.differences(folder))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda folder: (folder / "val/dog").rename(folder / "val/Dog"), ["val split", "class folders", "Dog"]),
        (lambda folder: (folder / "train/cat/Thumbs.db").write_text("x"), ["no images", "cat/Thumbs.db"]),
        (lambda folder: Image.new("L", (8, 8)).save(folder / "train/cat/grey.jpg"), ["mode L", "cat/grey.jpg"]),
        (lambda folder: Image.new("RGB", (9, 8)).save(folder / "train/dog/wide.jpg"), ["wide.jpg", "(8, 9)"]),
        (lambda folder: stubs.damage(folder / "val/cat/alice3.png", "truncated"), ["alice3.png is damaged"]),
    ],
)
def test_a_change_to_pictures_is_named_with_its_file(pets, change, words):
    folder, contract = pets
    change(folder)
    assert any(all(each in sentence for each in words) for sentence in contract.differences(folder))


def test_files_of_another_format_are_one_difference(tables, pets):
    assert tables[1].differences(pets[0]) == ["The files are image_folder, but the contract has csv."]


def test_an_ignored_column_may_change_and_an_unknown_one_is_refused(tables):
    folder, contract = tables
    write_table(folder / "train.csv", columns=("plan", "spend", "note"), factor=100)
    assert contract.differences(folder, ignore=["spend", "note"]) == []
    with pytest.raises(dc.ArgumentError, match="spned"):
        contract.differences(folder, ignore="spned")


def test_rows_and_files_can_be_checked_against_each_others_contract(tables):
    folder, contract = tables
    assert contract.differences(dc.from_path(folder)) == []
    of_rows = record_table(dc.from_path(folder))
    assert of_rows.differences(folder) == [] != of_rows.differences(folder / "test.csv")


def test_a_check_decodes_a_bounded_sample_of_pictures_and_says_so(pets, monkeypatch, caplog):
    decoded, decode = [], images.decode
    monkeypatch.setattr(images, "decode", lambda path, *rest: decoded.append(path) or decode(path, *rest))
    monkeypatch.setattr("datasets_core.contracts.drift.files.MOST_ARRAY_ROWS", 12)
    assert pets[1].differences(pets[0]) == [] and len(set(decoded)) == 2 * 12
    assert "read 12 of the 30 rows of the val split" in caplog.text


def test_a_check_reads_as_far_as_the_nrows_of_the_recording_and_says_so(tmp_path, caplog):
    contract = record_table(file := write_table(tmp_path / "a.csv", 500), nrows=300)
    file.write_text(file.read_text() + "free,-5000\n")
    assert contract.differences(file) == [] and "only the first 300 rows" in caplog.text


def test_an_older_contract_that_stops_a_check_early_is_checked_in_full(tmp_path):
    record_table(file := write_table(tmp_path / "a.csv", 500)).save(saved := tmp_path / "a.json")
    content = json.loads(saved.read_text())
    content["splits"][0]["first_rows"] = 300
    saved.write_text(json.dumps(content))
    file.write_text(file.read_text() + "free,-5000\n")
    assert "See row 500." in dc.Contract.load(saved).differences(file)[0]


def test_a_file_of_labels_beside_pictures_is_warned_of(pets):
    (pets[0] / "boxes.xml").write_text("<boxes/>")
    with pytest.warns(dc.TwinWarning, match=r"lacks these files.*: boxes\.xml\. Pass keep="):
        dc.Contract.record(pets[0])


def test_a_contract_whose_layout_leaves_the_folder_is_refused(tables, tmp_path):
    tables[1].save(file := tmp_path / "tables.json")
    content = json.loads(file.read_text())
    content["layout"]["splits"]["test"] = ["../test.csv"]
    file.write_text(json.dumps(content))
    with pytest.raises(dc.ContractFileError, match="could leave the folder"):
        stubs.write_files(file, tmp_path / "twin")
    assert not (tmp_path / "twin").exists()


def test_a_twin_has_the_gaps_that_only_a_few_rows_have():
    numbers = np.random.default_rng(0).normal(size=200)
    numbers[[5, 50, 150]] = np.nan
    twin = stubs.lookalike(dc.Contract.record({"x": numbers}, label=None), size=4000)
    assert 30 < np.isnan(twin["x"]).sum() < 90


def test_a_word_among_numbers_is_warned_of_without_being_quoted(tmp_path):
    file = write_table(tmp_path / "a.csv")
    file.write_text(file.read_text() + "free,ask Bob\n")
    [warning] = [each for each in record_table(file).warnings if "na_values=" in each]
    assert "'spend' holds numbers, but for 1 of its cells" in warning and "Bob" not in warning
    assert record_table(file, na_values=["ask Bob"]).warnings == ()
