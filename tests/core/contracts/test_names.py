"""Names are data too: of classes, files and folders. And `literals()` lists whatever is stored exactly."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.contracts.api.contract import files_of
from datasets_core.contracts.base.personal_text import looks_personal
from datasets_core.contracts.privacy.stand_ins import stand_ins
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

WORDS = ["".join(each) for each in itertools.product("BDKQZ", "aeiou", ["lvx", "rnq", "stj", "mbw"])]
PEOPLE = ["Alice_Quenneville", "Bob_Okoro", "Carlos_Zyx", "Priya_Vantongeren"]


def saved(contract, folder):
    contract.save(folder / "contract.json")
    return (folder / "contract.json").read_text()


def held(names, contract, folder):
    text = saved(contract, folder)
    return [name for name in names if str(name) in text]


def noise(rows):
    return np.random.default_rng(rows).normal(size=rows)


def write_images(folder, names, each):
    rng = np.random.default_rng(0)
    for name in names:
        (folder / name).mkdir(parents=True)
        for number in range(each):
            pixels = rng.integers(20, 100) + 8 * np.arange(16) + rng.integers(0, 20, (16, 16))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.png")


def write_tables(folder, names, each):
    rng = np.random.default_rng(0)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_table(pd.DataFrame({"pulse": rng.integers(50, 99, each)}), folder / name)


def write_table(frame, path):
    if path.suffix == ".parquet":
        pytest.importorskip("pyarrow")
        frame.to_parquet(path)
    elif path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        frame.to_csv(path, index=False)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("x", ["q@corp.example", "z.z@corp.example"]),
        ("x", ["+44 7700 900123", "(555) 123-4567"]),
        ("x", ["12 Mill Lane", "221b Baker Street, London", "Hauptstraße 5"]),
        ("x", ["078-05-1120"]),
        ("x", PEOPLE),
        ("x", ["Okoro, Mary", "Zyx, John"]),
        ("name", ["Zebulon Quix", "Xanthe Okoro"]),
        ("patient.name", ["zq", "xo"]),
        ("author", ["Quenneville", "Okoro"]),
        ("userName", ["zq77", "xo"]),
        ("billing_address_1", ["The Old Mill", "Rose Cottage"]),
        ("created_by", ["zq", "xo"]),
    ],
)
def test_people_and_ways_to_reach_them_look_personal(column, values):
    assert looks_personal(column, values)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("product_name", ["Desk Lamp", "Office Chair"]),
        ("product.name", ["Desk Lamp", "Office Chair"]),
        ("class_name", ["Tabby", "Siamese"]),
        ("town", ["Ayr", "San Jose", "St Paul", "Oban"]),
        ("Name", ["Iris-setosa", "Iris-virginica"]),
        ("flower", ["daisy", "rose", "lily", "iris"]),
        ("phone", ["yes", "no"]),
        ("contact", ["cellular", "telephone", "unknown"]),
        ("customer_type", ["Retail", "Trade"]),
        ("day", ["2024-01-05", "2024-01-06"]),
        ("income", ["10000-19999", "20000-29999"]),
        ("email", []),
    ],
)
def test_a_vocabulary_does_not_look_personal(column, values):
    assert not looks_personal(column, values)


def test_stand_ins_keep_what_many_names_share_and_depend_on_nothing_else():
    first, second = (
        [f"{word}_{1000 + 7 * n}@corp.org" for n, word in enumerate(each)] for each in (WORDS, WORDS[::-1])
    )
    made = stand_ins(first, 10)
    assert made == stand_ins(second, 10) == sorted(set(made)) and len(made) == len(first)
    assert not set(made) & set(first) and made[1] == "Aaaab_1001@corp.org"
    assert "corp" not in stand_ins(first[:9], 10)[0]


def test_no_stand_in_is_a_real_name():
    real = [f"z{number}@corp.org" for number in range(100, 400)]
    assert not set(stand_ins(real, 10)) & set(real)


CATEGORIES = {
    "words": WORDS,
    "addresses": [f"{word}@corp.example" for word in WORDS[:5]],
    "numbers": [7_310_000 + 137 * number for number in range(100)],
    "days": pd.date_range("1957-03-04", periods=100, freq="37D", tz="UTC"),
    "intervals": pd.IntervalIndex.from_breaks(7_310_000.5 + 137 * np.arange(101)),
}


@pytest.mark.parametrize("sort", CATEGORIES)
def test_personal_or_mostly_rare_categories_get_stand_ins_that_the_real_rows_pass(sort, tmp_path):
    dtype = pd.CategoricalDtype(CATEGORIES[sort], ordered=True)
    codes = np.minimum(np.arange(200) % 120, len(dtype.categories) - 1)
    real = pd.DataFrame({"who": pd.Categorical.from_codes(codes, dtype=dtype), "x": noise(200)})
    contract = dc.Contract.record(real, label=None, text_values=True)
    secrets = [*dtype.categories, 7_310_137, "1957", pd.Timestamp("1957-03-04").value]
    assert not held(secrets, contract, tmp_path) and "stand-ins" in " ".join(contract.notes)
    loaded = dc.Contract.load(tmp_path / "contract.json")
    twin = stubs.lookalike(loaded, size=200)
    made = twin.who.cat.categories
    assert (made.dtype, len(made), twin.who.cat.ordered) == (dtype.categories.dtype, len(dtype.categories), True)
    assert loaded.differences(real) == loaded.differences(twin) == []
    assert loaded.compare(dc.Contract.record(real[1:], label=None, text_values=True)) == []


def test_a_finding_names_the_real_class_and_other_people_pass():
    real = pd.DataFrame({"who": pd.Categorical(PEOPLE * 100)})
    contract = dc.Contract.record(real, label=None, group=None)
    assert "never holds 'Bob_Okoro'" in contract.differences(real[real.who != "Bob_Okoro"])[0]
    assert contract.differences(pd.DataFrame({"who": pd.Categorical([*PEOPLE, "Eve_Ng"] * 80)})) == []


def test_a_label_with_more_people_than_were_recorded_is_found():
    contract = dc.Contract.record(pd.DataFrame({"label": pd.Categorical(PEOPLE * 50)}))
    more = pd.DataFrame({"label": pd.Categorical([*PEOPLE, "Eve_Ng"] * 40)})
    assert contract.differences(more) == ["Column 'label' has 5 classes, but the contract has 4."]


@pytest.mark.parametrize(
    ("classes", "rows", "options"),
    [
        (WORDS[:40], 20, {}),
        (WORDS, 1200, {}),
        (WORDS, 5000, {"max_rows": 60}),
        ([f"{word}@corp.example" for word in WORDS], 100, {"text_values": ["who"]}),
    ],
    ids=["short", "well filled", "well filled but sampled", "named"],
)
def test_a_short_vocabulary_well_filled_classes_and_a_named_column_stay(classes, rows, options):
    real = pd.DataFrame({"who": pd.Categorical.from_codes(np.arange(rows) % len(classes), classes)})
    assert dc.Contract.record(real, label=None, **options).literals()["who"] == classes


def test_the_categories_of_a_series_among_arrays_get_stand_ins(tmp_path):
    real = {"x": noise(100), "who": pd.Series(pd.Categorical(WORDS))}
    contract = dc.Contract.record(real, label=None)
    assert not held(WORDS, contract, tmp_path) and contract.differences(real) == []


@pytest.mark.parametrize("partitioned", [False, True])
def test_a_parquet_dictionary_or_partition_of_people_is_not_stored(partitioned, tmp_path):
    pytest.importorskip("pyarrow")
    real = pd.DataFrame({"who": pd.Categorical(WORDS * 2), "x": noise(200)})
    real.to_parquet(tmp_path / "real.parquet", **({"partition_cols": ["who"]} if partitioned else {}))
    contract = dc.Contract.record(tmp_path / "real.parquet", label=None)
    twin = stubs.write_files(contract, tmp_path / "twin", size=200)
    assert not held(WORDS, contract, tmp_path)
    assert contract.differences(tmp_path / "real.parquet") == contract.differences(twin) == []


def test_the_people_of_another_split_are_in_no_note_or_warning(tmp_path):
    (tmp_path / "real").mkdir()
    for split, people in (("train", WORDS[:70]), ("test", WORDS[70:])):
        frame = pd.DataFrame({"who": pd.Categorical(people * 3), "x": noise(3 * len(people))})
        write_table(frame, tmp_path / "real" / f"{split}.parquet")
    contract = dc.Contract.record(tmp_path / "real", label=None)
    assert not held(WORDS, contract, tmp_path) and contract.differences(tmp_path / "real") == []


def test_a_class_folder_for_each_person_gets_a_stand_in(tmp_path):
    real = tmp_path / "real"
    write_images(real / "train", PEOPLE, 12)
    write_images(real / "test", PEOPLE[1:], 4)
    (real / "test" / PEOPLE[0]).mkdir()
    (real / "train" / PEOPLE[1] / "Thumbs.db").touch()
    contract = dc.Contract.record(real)
    twin = stubs.write_files(contract, tmp_path / "twin", size=48)
    assert not held([part for name in PEOPLE for part in name.split("_")], contract, tmp_path)
    assert sorted(each.name for each in (twin / "train").iterdir()) == list(contract.spec["label"].classes)
    assert contract.differences(real) == contract.differences(twin) == []
    (real / "train" / PEOPLE[2] / "notes.txt").touch()
    assert f"{PEOPLE[2]}/notes.txt" in " ".join(contract.differences(real))
    write_images(real / "train", ["Eve_Ng"], 12)
    assert "The train split has 5 class folders, but the contract has 4." in contract.differences(real)


@pytest.mark.parametrize(
    ("names", "rows", "first"),
    [
        ([f"{word}_visits.csv" for word in WORDS[:20]], 3, "Aaaaa_visits.csv"),
        ([f"{name}.jsonl" for name in PEOPLE], 40, "Aaaa_Aaaa.jsonl"),
        ([f"{word}_{WORDS[-1 - n]}.csv" for n, word in enumerate(WORDS[:12])], 20, "Aaaaa_Aaaaa.csv"),
        ([f"patient_{48_213 + 977 * number}.parquet" for number in range(12)], 20, "patient_10000.parquet"),
        ([f"{split}/{word}.csv" for split, word in zip(["train", "test"] * 9, WORDS, strict=False)], 3, "Aaaaa.csv"),
        ([f"{word}_{split}.csv" for split in ("train", "test") for word in WORDS[:6]], 3, "Aaaa_train.csv"),
    ],
)
def test_a_file_for_each_person_gets_a_stand_in(names, rows, first, tmp_path):
    real = tmp_path / "real"
    write_tables(real, names, rows)
    contract = dc.Contract.record(real, label=None)
    twin = stubs.write_files(contract, tmp_path / "twin", size=60)
    written = [each.name for each in twin.rglob("*.*")]
    assert not held([*WORDS, *PEOPLE, 48_213], contract, tmp_path) and first in written and len(written) == len(names)
    assert contract.differences(real) == contract.differences(twin) == []
    assert contract.compare(dc.Contract.record(real, label=None)) == []
    (real / names[0]).unlink()
    assert "files, but the contract has" in " ".join(contract.differences(real))


def test_parts_of_arrays_keep_their_columns_and_an_array_for_each_person_is_refused(tmp_path):
    for folder, stems in (("parts", ["x_48213", "x_77120", "y_48213", "y_77120"]), ("people", PEOPLE)):
        (tmp_path / folder).mkdir()
        for stem in stems:
            np.save(tmp_path / folder / f"{stem}.npy", noise(3))
    contract = dc.Contract.record(tmp_path / "parts", label=None)
    assert not held(["48213"], contract, tmp_path) and contract.differences(tmp_path / "parts") == []
    assert list(dc.from_path(stubs.write_files(contract, tmp_path / "twin", size=6)).spec) == ["x", "y"]
    with pytest.raises(dc.ArgumentError, match="look like the names of people"):
        dc.Contract.record(tmp_path / "people", label=None)


def test_a_real_subset_has_the_real_names(tmp_path):
    names = [f"{name}.csv" for name in PEOPLE]
    write_tables(tmp_path / "real", names, 20)
    files = files_of(dc.Contract.record(tmp_path / "real", label=None))
    write_subset(DataFiles(tmp_path / "real", "csv", files.subset_options()), tmp_path / "some", 40, 0, None, False)
    assert sorted(each.name for each in (tmp_path / "some").iterdir()) == names


def test_a_finding_names_the_real_file(tmp_path):
    write_tables(tmp_path, [f"{name}.csv" for name in PEOPLE], 20)
    contract = dc.Contract.record(tmp_path, label=None)
    (tmp_path / "Bob_Okoro.csv").write_text("pulse\n60,61\n")
    assert "Bob_Okoro.csv" in " ".join(contract.differences(tmp_path))


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (["train.csv", "test.csv"], 3),
        ([f"part-{number:05}.csv" for number in range(40)], 2),
        ([f"data_batch_{number}.csv" for number in range(1, 6)], 2),
        ([f"sales_{year}-{month:02}.csv" for year in (2023, 2024) for month in range(1, 13)], 2),
        (["north.csv", "south.csv", "east.csv"], 30),
    ],
)
def test_names_that_count_or_stand_for_many_rows_stay_and_are_listed(names, rows, tmp_path):
    write_tables(tmp_path, names, rows)
    assert sorted(dc.Contract.record(tmp_path, label=None).literals()["[files]"]) == sorted(names)


def test_the_file_that_was_named_stays_and_is_listed(tmp_path):
    write_tables(tmp_path, ["Bob_Okoro.csv"], 3)
    assert dc.Contract.record(tmp_path / "Bob_Okoro.csv", label=None).literals()["[files]"] == ["Bob_Okoro.csv"]


def private_columns(variant):
    times = pd.date_range(["1957-03-04", "2011-01-01 10:30"][variant], periods=4).repeat(30)
    return {
        "kind": pd.Categorical([["Qua", "Qub"], ["Zebulon A", "Zebulon B"]][variant] * 60),
        "note": ["short", "a good deal longer"][variant],
        "pay": [12.5, 987_654.321][variant],
        "born": times,
    }


@pytest.mark.parametrize("suffix", [None, ".csv", ".jsonl", ".parquet"])
def test_the_contract_does_not_depend_on_the_values_of_ignored_columns(suffix, tmp_path):
    texts = []
    for variant in (0, 1):
        data = pd.DataFrame({"x": np.arange(120) % 3, **private_columns(variant)})
        if suffix:
            write_table(data, data := tmp_path / f"real{suffix}")
        roles = dict.fromkeys(private_columns(0), "ignore")
        contract = dc.Contract.record(data, label=None, roles=roles, text_values=True)
        twin = stubs.write_files(contract, tmp_path / str(variant)) if suffix else stubs.lookalike(contract)
        assert contract.differences(data) == contract.differences(twin) == []
        assert not roles.keys() & contract.literals().keys()
        document = json.loads(saved(contract, tmp_path))
        # The digest of the rows decides their order in the sample, and so the fitted model.
        texts.append([document["columns"], document.get("layout"), document["model"]["form"], contract.notes])
    assert texts[0] == texts[1]


def planted():
    """Each marker is frequent enough to be stored."""
    rows = np.arange(240)
    return pd.DataFrame(
        {
            "Mfield": np.where(rows % 4, noise(240).round(3), 731_977.125),
            "constant": 48_213_977,
            "town": np.array(["Mtowna", "Mtownb"])[rows % 2],
            "rate": np.array([55_511.5, 66_611.5])[rows % 2],
            "kind": pd.Categorical.from_codes(rows % 3 // 2, ["Mkinda", "Mkindb", "Munused"]),
            "code": [f"MCODE-{7919 * row % 10_000:04}" for row in rows],
            "note": [f"the mword came {row} days after {WORDS[row % 100]}" for row in rows],
            "born": np.where(rows % 5, np.datetime64("1980-01-01") + 31 * rows, np.datetime64("1957-03-04")),
        }
    )


@pytest.mark.parametrize("held_as", ["frame", "arrays", "rows", "Mfile.csv", "Mfile.jsonl", "Mfile.parquet"])
def test_every_marker_in_the_file_or_its_twin_is_among_the_literals(held_as, tmp_path, capsys):
    frame = planted()
    data = {"frame": frame, "arrays": dict(frame.items()), "rows": frame.to_dict("records")}.get(held_as)
    if data is None:
        write_table(frame, data := tmp_path / held_as)
    contract = dc.Contract.record(data, label=None, text_values=["town", "code", "note"], group=None)
    text, listed = saved(contract, tmp_path), str(contract.literals())
    markers = ["Mfield", "Mtowna", "Mtownb", "Mkinda", "Munused", "MCODE", "mword", "Mfile", *WORDS]
    in_the_file = {marker for marker in markers if marker.lower() in text.lower()}
    # Numbers and dates are stored as counts of steps, so the file's text need not show them.
    exact = {"731977.125", "48213977", "55511.5", "66611.5", "1957-03-04"}
    assert {"Mfield", "Mtowna", "MCODE", "mword"} <= in_the_file
    assert not {marker for marker in in_the_file | exact if marker not in listed}
    main(["report", str(tmp_path / "contract.json")])
    stored = capsys.readouterr().out.partition("Stored word for word")[2]
    assert not {marker for marker in in_the_file | exact if marker not in stored}


def test_frequent_values_in_arrays_and_the_names_of_features_are_listed():
    rng = np.random.default_rng(0)
    waves = np.minimum(np.cumsum(rng.normal(size=(60, 120)), axis=1), 2.71875)
    lists = [np.array([*rng.normal(size=row % 4), 31_337.5]) for row in range(60)]
    features = pd.DataFrame(rng.normal(size=(60, 2)), columns=["Mfeature", 48_213])
    literals = dc.Contract.record({"wave": waves, "list": lists, "table": features}, label=None).literals()
    assert 2.71875 in literals["wave"] and 31_337.5 in literals["list"]
    assert {"Mfeature", 48_213} <= set(literals["[form]"])


def test_the_start_of_a_series_is_listed():
    real = pd.DataFrame({"at": pd.date_range("1957-03-04", periods=120), "x": noise(120)})
    contract = dc.Contract.record(real, ordered=True)
    assert str(stubs.lookalike(contract)["at"][0].date()) in contract.literals()["at"]


def test_the_key_of_the_names_is_no_columns():
    literals = dc.Contract.record({"[fields]": [7] * 30, "x": noise(30)}, label=None).literals()
    assert literals == {"[fields]": [7], "[[fields]]": ["[fields]", "x"]}


def test_frequent_dates_in_lists_are_listed_and_the_lengths_of_texts_are_not():
    days = [np.array(["1957-03-04", f"{1960 + row}-06-15"][: 1 + row % 2], "M8[D]") for row in range(60)]
    texts = [np.array(WORDS[row : row + 1 + row % 2]) for row in range(60)]
    roles = {"days": "sequence", "texts": "sequence"}
    literals = dc.Contract.record({"days": days, "texts": texts}, label=None, roles=roles).literals()
    assert literals["days"] == ["1957-03-04"] and "texts" not in literals
