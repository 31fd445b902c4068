"""Rows that repeat an entity: thresholds count entities, and no one's record is in the contract or its twin."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.stats import counting

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

HERS = {
    "name": "Zelda Quenneville",
    "email": "zelda.q@example.org",
    "phone": 7123456789,
    "diagnosis": "lumbago",
    "salary": 87654.32,
    "birth": "1961-03-17",
}
#: Her values as a contract could spell them: an amount counts cents, and a date counts days.
SPELLINGS = ("Zelda", "Quenneville", "zelda", "7123456789", "lumbago", "87654.32", "8765432", "1961-03-17", "-3212")
OWN_VALUES = ["phone", "salary", "birth"]


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("aeioulmnrst"), 7)) for _ in range(2 * count)]
    others = pd.DataFrame(
        {
            "name": [f"{first.title()} {last.title()}" for first, last in zip(words[::2], words[1::2], strict=True)],
            "email": [f"{word}@example.org" for word in words[:count]],
            "phone": rng.integers(7 * 10**9, 8 * 10**9, count),
            "diagnosis": rng.choice(["flu", "asthma"], count),
            "salary": rng.lognormal(10.7, 0.4, count).round(2),
            "birth": (np.datetime64("1950-01-01") + rng.integers(0, 18_000, count)).astype(str),
        }
    )
    return pd.concat([pd.DataFrame([HERS]), others[1:]], ignore_index=True)


def visits(sizes, seed=0):
    """The first person is she."""
    rng, who = np.random.default_rng(seed + 100), np.repeat(np.arange(len(sizes)), sizes)
    table = people(len(sizes), seed).iloc[who].reset_index(drop=True)
    pressure = 120 + rng.normal(0, 12, len(sizes))[who] + rng.normal(0, 6, len(who))
    return table.assign(pressure=pressure.round(), readmitted=rng.normal(pressure, 8) > 125)


def text_of(contract, folder):
    contract.save(folder / "c.json")
    return (folder / "c.json").read_text()


def spelt_in(text):
    return [each for each in SPELLINGS if re.search(rf"(?<![\d.]){re.escape(each)}(?!\d)", text)]


SIZES = {
    "many with many rows": [12] * 80,
    "a dozen": [40] * 12,
    "fewer than the threshold": [60] * 5,
    "two": [100] * 2,
    "one heavy among light ones": [30, *[1, 2, 3] * 100],
    "one heavy among single rows": [30, *[1] * 300],
}


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize("keyless", [False, True], ids=["keyed", "keyless"])
def test_no_value_of_one_person_is_stored_or_comes_back(sizes, keyless, tmp_path):
    real = visits(sizes)
    if keyless:
        real = real.drop(columns=["name", "email"])
    contract = dc.Contract.record(real, label="readmitted", text_values=True)
    twin = stubs.lookalike(contract, size=len(real))
    assert spelt_in(text_of(contract, tmp_path) + str(contract.literals())) == []
    assert not set(twin.phone) & set(real.phone) and twin.merge(real, on=["salary", "birth"]).empty
    assert contract.differences(real) == contract.differences(twin) == []


@pytest.mark.parametrize("sizes", [SIZES[name] for name in SIZES if len(SIZES[name]) >= 10])
def test_columns_whose_names_tell_nothing_are_protected_too(sizes, tmp_path):
    real = visits(sizes)[["salary", "diagnosis", "phone", "birth", "pressure"]].set_axis(list("abcde"), axis=1)
    assert spelt_in(text_of(dc.Contract.record(real, label=None, text_values=True), tmp_path)) == []


def test_the_rows_of_one_person_keep_her_name_numbers_and_dates_out(tmp_path):
    real = visits([200]).drop(columns="diagnosis").assign(version=3)
    contract = dc.Contract.record(real, label=None, text_values=True)
    assert spelt_in(text_of(contract, tmp_path)) == [] and contract.literals()["version"] == [3]
    assert contract.differences(real) == contract.differences(stubs.lookalike(contract)) == []


def test_with_each_row_taken_for_an_entity_her_values_are_stored(tmp_path):
    """What the tests above look for can be found."""
    contract = dc.Contract.record(visits([30, *[2] * 200]), label="readmitted", text_values=True, group=None)
    assert {"Zelda", "7123456789", "lumbago", "8765432", "-3212"} <= set(spelt_in(text_of(contract, tmp_path)))


def test_an_entity_is_found_by_a_tuple_of_coarse_attributes():
    rng = np.random.default_rng(0)
    limits = {"a": 60, "b": 25, "c": 12, "d": 8, "e": 2}
    real = pd.DataFrame({name: rng.integers(0, most, 200) for name, most in limits.items()})
    real = real.loc[real.index.repeat(12)].assign(reading=rng.normal(size=2400))
    contract = dc.Contract.record(real, label=None)
    assert "repeat 200 entities" in contract.notes[0]
    twin = stubs.lookalike(contract, size=2400)[list(limits)].drop_duplicates()
    assert 190 < len(twin) <= 200 and len(twin.merge(real[list(limits)].drop_duplicates())) <= 2


def test_an_entity_is_found_among_the_positions_of_a_vector(tmp_path):
    table = visits([12] * 60)
    features = table[["phone", "salary", "pressure"]].to_numpy(float)
    assert spelt_in(text_of(dc.Contract.record({"x": features, "y": table.readmitted.to_numpy()}), tmp_path)) == []


@pytest.mark.parametrize("in_a_list", [False, True])
def test_an_entity_is_found_inside_nested_rows(in_a_list, tmp_path):
    everyone, rng = people(200).to_dict("records"), np.random.default_rng(0)
    rows = []
    for number in range(400):
        chosen = [everyone[0 if number < 40 else rng.integers(1, 200)], *rng.choice(everyone[1:], number % 3)]
        rows.append({"who": chosen if in_a_list else chosen[0], "minutes": int(rng.integers(5, 90))})
    contract = dc.Contract.record(rows, label=None, text_values=True)
    assert spelt_in(text_of(contract, tmp_path) + json.dumps(stubs.lookalike(contract, size=400))) == []


def test_copies_of_a_row_count_once(tmp_path):
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"a": rng.integers(18, 80, 600), "b": rng.integers(1, 200, 600) * 500, "c": "x"})
    real = real.assign(c=rng.choice(["flu", "asthma"], 600), d=rng.integers(150, 200, 600))
    real.loc[:29] = [44, 876500, "lumbago", 171]
    contract = dc.Contract.record(real, label=None, text_values=True)
    assert "lumbago" not in text_of(contract, tmp_path) and 876500 not in contract.literals().get("b", [])
    assert contract.differences(real) == []


def test_copies_of_an_image_are_no_cluster_of_their_own():
    rng = np.random.default_rng(0)
    images = rng.normal(100, 20, (300, 1, 1)) + rng.normal(0, 10, (300, 12, 12))
    images[:60] = np.where(np.indices((12, 12)).sum(axis=0) % 6 < 3, 40, 160)
    images = images.clip(0, 255).astype("uint8")

    def likeness(**options):
        twin = stubs.lookalike(dc.Contract.record({"image": images}, **options), size=300)["image"]
        return max(np.corrcoef(each.ravel(), images[0].ravel())[0, 1] for each in twin)

    assert likeness() < 0.5 < 0.8 < likeness(group=None)


def test_classes_that_are_people_get_no_model_of_their_own_unless_the_label_is_named():
    rng, who = np.random.default_rng(0), np.arange(240) % 4
    faces = (rng.integers(40, 200, (4, 12, 12))[who] + rng.normal(0, 10, (240, 12, 12))).astype("uint8")
    real = {"image": faces, "label": np.array(["Ann Lee", "Bob Okoro", "Eve Ng", "Tom Ray"])[who]}

    def likeness(contract):
        return max(np.corrcoef(each.ravel(), faces[0].ravel())[0, 1] for each in stubs.lookalike(contract)["image"])

    guessed = dc.Contract.record(real)
    assert likeness(guessed) < 0.5 < 0.8 < likeness(dc.Contract.record(real, label="label"))
    assert any("names people" in each and "label='label'" in each for each in guessed.warnings)


@pytest.mark.parametrize("column", ["note", "input_ids"])
def test_words_that_only_one_person_uses_are_not_stored(column):
    rng = np.random.default_rng(0)
    users, ids = np.r_[[0] * 40, rng.integers(1, 60, 400)], rng.integers(1000, 1030, (440, 9))
    ids[:40, 4] = 4242
    values = (
        ids
        if column == "input_ids"
        else [
            " ".join(f"w{'abcdefghij'[n % 10]}{'klmn'[n // 10 % 100 % 4]}" if n < 2000 else "zelda" for n in row)
            for row in ids
        ]
    )
    own = 4242 if column == "input_ids" else "zelda"

    def stored(**options):
        return dc.Contract.record({"user": users, column: values}, label=None, text_values=True, **options).literals()[
            column
        ]

    assert own not in stored() and len(stored()) >= 30 and own in stored(group=None)


def test_a_series_counts_people_too(tmp_path):
    assert spelt_in(text_of(dc.Contract.record(visits([30] * 20), ordered=True, text_values=True), tmp_path)) == []


def test_the_twin_repeats_entities_as_the_real_rows_do():
    real = visits([2, 4, 18] * 40)
    contract = dc.Contract.record(real, label="readmitted")
    twin, large = (stubs.lookalike(contract, size=size) for size in (len(real), 3 * len(real)))
    assert twin.name.nunique() == 120 and large.name.nunique() == 360
    assert twin.name.value_counts().quantile([0.2, 0.5, 0.8]).tolist() == [2, 4, 18]
    assert (large.groupby("name")[["email", "diagnosis", *OWN_VALUES]].nunique() == 1).all(axis=None)
    within = [table.groupby("name").pressure.std().mean() for table in (real, twin)]
    assert within[1] == pytest.approx(within[0], rel=0.2) and contract.fidelity.trusted
    assert not set(stubs.lookalike(contract, "test", size=len(real)).name) & set(twin.name)


def test_a_check_passes_other_people_and_finds_an_attribute_that_changes():
    contract = dc.Contract.record(visits([8] * 100), label="readmitted")
    for seed in range(1, 6):
        assert contract.differences(visits([8] * 100, seed)[8:]) == []
    changed = visits([8] * 100)
    changed.loc[::4, "salary"] += 1
    assert any("decides 'salary'" in each for each in contract.differences(changed))


def test_the_people_behind_the_entities_are_protected_too(tmp_path):
    rng, doctors = np.random.default_rng(0), people(15).add_prefix("doctor_")
    patients = doctors.iloc[np.arange(300) % 15].assign(patient=np.arange(300), height=rng.normal(170, 9, 300))
    real = patients.iloc[np.arange(900) // 3].assign(pressure=rng.normal(120, 9, 900)).reset_index(drop=True)
    contract = dc.Contract.record(real, label=None, text_values=True)
    twin = stubs.lookalike(contract, size=900)
    assert spelt_in(text_of(contract, tmp_path)) == []
    assert (twin.groupby("patient").doctor_name.nunique() == 1).all() and twin.doctor_phone.nunique() == 15


def test_group_corrects_the_guess():
    rng = np.random.default_rng(0)
    cage = rng.integers(0, 40, 800)
    real = pd.DataFrame({"cage": cage, "dose": np.where(cage == 3, 77.125, rng.normal(50, 9, 800).round(3))})
    assert 77.125 in dc.Contract.record(real, label=None).literals()["dose"]
    assert "dose" not in dc.Contract.record(real, label=None, group="cage").literals()
    with pytest.raises(dc.ArgumentError, match="'cag'.*'cage'"):
        dc.Contract.record(real, group="cag")


@pytest.mark.parametrize("dtype", ["category", "int8"])
def test_a_key_with_no_room_for_more_keeps_its_entities_at_any_size(dtype):
    real = visits([10] * 30)[["salary", "pressure"]].assign(patient=np.arange(300) // 10).astype({"patient": dtype})
    twin = stubs.lookalike(dc.Contract.record(real, label=None), size=3000)
    assert twin.patient.nunique() == 30 and (twin.groupby("patient", observed=True).salary.nunique() == 1).all()


def shop(rows=1500):
    rng = np.random.default_rng(0)
    product, town, author = (rng.integers(0, count, rows) for count in (12, 20, 25))
    return pd.DataFrame(
        {
            "item": np.array([f"{size} {thing}" for size in ("small", "large") for thing in "abcdef"])[product],
            "price": (product * 7 % 12 * 3.5 + 0.99),
            "town": np.array([f"{letter}ton" for letter in "ABCDEFGHIJKLMNOPQRST"])[town],
            "region": np.array(["east", "west", "north"])[town % 3],
            "author": people(25).name.to_numpy()[author],
            "address": [f"{each + 1} Mill Lane" for each in rng.integers(0, 30, rows)],
            "shelf": [f"{a}{b}x" for a, b in rng.choice(list("abcdefghi"), (rows, 2))],
        }
    )


def test_of_a_path_only_short_vocabularies_are_stored_that_name_nobody(tmp_path):
    shop().to_csv(tmp_path / "shop.csv", index=False)
    literals = dc.Contract.record(tmp_path / "shop.csv", label=None).literals()
    assert [len(literals[name]) for name in ("item", "price", "town", "region")] == [12, 12, 20, 3]
    assert not {"author", "address", "shelf"} & literals.keys()


def test_a_column_that_is_named_keeps_its_text_but_not_its_attributes(tmp_path):
    real = visits([12] * 30)
    contract = dc.Contract.record(real, label=None, text_values=["name"])
    twin = stubs.lookalike(contract, size=1000)
    assert set(twin.name) == set(real.name) and (twin.groupby("name").phone.nunique() == 1).all()
    assert spelt_in(text_of(contract, tmp_path)) == ["Zelda", "Quenneville"]


def test_the_audit_coarsens_a_model_that_gives_entities_back():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({name: rng.integers(0, 10**6, 60) for name in "abc"}).loc[np.arange(240) % 60]
    # With group=None nothing else tells recording that four rows are one entity, which the audit must.
    contract = dc.Contract.record(real.assign(x=rng.normal(size=240)), label=None, min_class_rows=2, group=None)
    audit = profile_of(contract).audit
    assert audit.passed and audit.threshold > 2 and any("the model is coarser" in each for each in contract.notes)


def test_any_rows_that_reach_the_threshold_belong_to_enough_entities():
    rng = np.random.default_rng(0)
    for _ in range(50):
        entities, classes = np.unique(rng.zipf(1.5, 300), return_inverse=True)[1], rng.integers(-1, 3, 300)
        largest_first = np.argsort(-np.bincount(entities)[entities] * 1000 + entities)
        assert len(set(entities[largest_first[: counting.rows_that_span(5, entities)]])) == 5
        rows, least = counting.bounded_contributions(5, entities, classes, 300)
        for each in range(3):
            sizes = np.sort(np.bincount(entities[rows][classes[rows] == each]))
            assert sizes[-4:].sum() < least


def test_a_few_regulars_among_many_keys_leave_a_check_its_power():
    rng = np.random.default_rng(0)
    seller = np.where(rng.random(3000) < 0.6, rng.integers(0, 2, 3000), rng.integers(2, 90, 3000))
    real = pd.DataFrame({"seller": people(90).name.to_numpy()[seller], "price": rng.normal(50 + seller % 7 * 5, 5)})
    contract = dc.Contract.record(real, label=None, text_values=True)
    assert "Zelda" not in str(contract.literals())
    assert contract.differences(real) == contract.differences(stubs.lookalike(contract, size=3000)) == []
    assert contract.differences(real.assign(price=real.price + 3))


@pytest.mark.parametrize(
    ("name", "values", "are_people"),
    [
        ("birth_quarter", ["Q1", "Q2", "Q3", "Q4"], False),
        ("birthplace", ["at home", "in hospital", "on the way"], False),
        ("born", ["17 March 1961", "2 May 1970", "30 June 1988"], True),
    ],
)
def test_a_few_words_about_a_birth_are_a_category_and_a_few_dates_are_people(name, values, are_people, tmp_path):
    rng = np.random.default_rng(0)
    real = pd.DataFrame({name: rng.choice(values, 300), "married": rng.choice(["yes", "no"], 300)})
    real.to_csv(tmp_path / "real.csv", index=False)
    twin = pd.read_csv(stubs.write_files(dc.Contract.record(tmp_path / "real.csv"), tmp_path / "twin", size=100))
    assert set(twin[name]).isdisjoint(values) if are_people else set(twin[name]) == set(values)


def test_formulas_and_counts_are_not_taken_for_entities():
    rng = np.random.default_rng(0)
    price, other, discount = (rng.integers(0, most, 80) for most in (12, 10, 9))
    offers = pd.DataFrame({"price": price, "other": other, "discount": discount, "sale": price - discount})
    offers = offers.assign(margin=offers.sale - other, listed=price - other).loc[np.arange(800) % 80]
    real = offers.assign(years_with_manager=rng.integers(0, 18, 800), x=rng.normal(size=800)).reset_index(drop=True)
    assert not any("The rows repeat" in note for note in dc.Contract.record(real, label=None).notes)
