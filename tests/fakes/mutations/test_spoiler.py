"""Spoilt data has lost its signal, and is as well-formed as before."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of, tables_of
from datasets_core.forms.registry import take_in
from datasets_core.forms.row_reader import all_rows
from datasets_core.schema.blocks import content
from pytest_datasets_core._variants import MUTATIONS as COLLECTED
from stubs._mutations import spoiler
from stubs._mutations.rows import MUTATIONS
from stubs._mutations.spoiler import Spoiler, mutations_of

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def recorded(data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return dc.Contract.record(data, **options)


def spoilt(mutation, data, contract, seed=0):
    assert mutation in mutations_of(contract)
    return Spoiler(mutation, seed).data(data, "train", contract)


def correlation(first, second):
    return abs(np.corrcoef(first, second)[0, 1])


@pytest.fixture(scope="module")
def orders():
    random = np.random.default_rng(0)
    price, count = random.gamma(4, 10, 400).round(2), random.integers(1, 9, 400)
    late = (price + random.normal(0, 8, 400) > 40).astype(int)
    frame = pd.DataFrame({"order": np.arange(400) + 1000, "price": price, "count": count, "late": late})
    frame = frame.assign(
        paid=(price * random.random(400)).round(2), weight=(price + random.normal(0, 30, 400)).round(1)
    )
    return frame, recorded(frame, label="late")


def test_the_plugin_collects_every_mutation():
    assert tuple(MUTATIONS) == COLLECTED


def test_shuffled_labels_change_nothing_else(orders):
    frame, contract = orders
    result = spoilt("shuffled_labels", frame, contract)
    pd.testing.assert_frame_equal(result.drop(columns="late"), frame.drop(columns="late"))
    assert result["late"].sum() == frame["late"].sum()
    assert correlation(result["price"], result["late"]) < 0.15 < 0.6 < correlation(frame["price"], frame["late"])


def test_noise_keeps_each_columns_values_the_keys_and_the_rules(orders):
    frame, contract = orders
    result = spoilt("noise", frame, contract)
    assert all(sorted(result[name]) == sorted(frame[name]) for name in frame)
    assert result["order"].equals(frame["order"]) and (result["paid"] <= result["price"]).all()
    assert max(correlation(result["price"], result[other]) for other in ("late", "weight")) < 0.15


def test_the_seed_alone_decides_and_the_data_is_left_alone(orders):
    frame, contract = orders
    before = frame.copy()
    first, again, other = (spoilt("noise", frame, contract, seed) for seed in (0, 0, 1))
    assert first.equals(again) and not first.equals(other) and frame.equals(before)


def test_labels_that_are_words_are_shuffled_in_a_file(orders, tmp_path):
    frame = orders[0].assign(late=orders[0]["late"].map({0: "punctual", 1: "late"}))
    frame.to_csv(file := tmp_path / "orders.csv", index=False)
    Spoiler("shuffled_labels", 0).files(file, tmp_path / "spoilt", recorded(file, label="late"))
    result = pd.read_csv(tmp_path / "spoilt" / "orders.csv")
    assert sorted(result["late"]) == sorted(frame["late"]) and 0.4 < (result["late"] == frame["late"]).mean() < 0.6


def test_only_what_suits_the_data_applies(orders):
    assert mutations_of(orders[1]) == mutations_of(None) == ["shuffled_labels", "noise"]


def test_too_much_data_is_refused(orders, monkeypatch):
    monkeypatch.setattr(spoiler, "MOST_BYTES", 1000)
    with pytest.raises(dc.ArgumentError, match="smaller size="):
        spoilt("noise", *orders)


def test_shuffled_time_keeps_the_clock_and_each_series_its_values():
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=40)
    frame = pd.DataFrame({"shop": np.repeat(np.arange(12), 40), "day": np.tile(days, 12)})
    frame["sales"] = (random.normal(size=(12, 40)).cumsum(axis=1) + 50).round(2).ravel()
    result = spoilt("shuffled_time", frame, recorded(frame, group="shop", ordered=True, label=None))
    assert result[["shop", "day"]].equals(frame[["shop", "day"]])
    assert result.groupby("shop")["sales"].apply(sorted).equals(frame.groupby("shop")["sales"].apply(sorted))
    before, after = (each.groupby("shop")["sales"].apply(pd.Series.autocorr).mean() for each in (frame, result))
    assert abs(after) < 0.15 < 0.7 < before


def test_an_entity_keeps_one_label():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(80) * 7 + 100, 5)
    frame = pd.DataFrame({"patient": patient, "age": np.repeat(random.integers(20, 90, 80), 5)})
    frame = frame.assign(ill=np.repeat(random.integers(0, 2, 80), 5), pulse=random.normal(70, 9, 400).round(1))
    result = spoilt("shuffled_labels", frame, recorded(frame, group="patient", label="ill"))
    assert (result.groupby("patient")["ill"].nunique() == 1).all() and not result["ill"].equals(frame["ill"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["questions", "chats", "token_ids", "sayings", "smears", "power_demand", "movielens"])
def test_spoilt_rows_of_every_kind_differ_and_break_no_rule(name):
    file = Path(__file__).parents[3] / "examples" / "contracts" / f"{name}.json"
    contract = dc.Contract.load(file)
    profile = profile_of(contract)

    def block(data):
        return all_rows(take_in(data[tables_of(contract).main] if tables_of(contract) else data).pipeline())

    sound = stubs.lookalike(contract, size=60)
    for mutation in mutations_of(contract):
        before, after = block(sound), block(spoilt(mutation, sound, contract))
        assert any(list(map(content, before[column])) != list(map(content, after[column])) for column in before)
        table = profile.table_of(after)
        broken = [rule.id for rule in profile.rules if rule.by_row and rule.kept and rule.violations(table).any()]
        # That objects show where their boxes say is the very signal.
        assert all(each.startswith("matches_picture") for each in broken), mutation


def test_an_answer_stays_at_its_offset_in_a_text_without_meaning(fortunes):
    contexts = [text for text in fortunes("law") if len(text.split()) > 12][:150]
    answers = [" ".join(text.split(" ")[3:5]) for text in contexts]
    rows = [{"context": c, "answer": a, "start": c.index(a)} for c, a in zip(contexts, answers, strict=True) if a]
    result = spoilt("noise", rows, recorded(rows, label=None))
    assert all(row["context"][row["start"] :].startswith(row["answer"]) for row in result)
    assert sorted(len(row["context"]) for row in result) == sorted(len(row["context"]) for row in rows)
    before, after = (sum(row["context"].count(" the ") for row in each) for each in (rows, result))
    assert after < before / 20


def test_tags_go_to_another_sentence_of_their_length(mnist_files, tmp_path):
    shutil.unpack_archive(mnist_files / "wnut17.zip", tmp_path / "all")
    lines = min((tmp_path / "all").rglob("*train*")).read_text("utf-8").splitlines()[:6000]
    (file := tmp_path / "train.conll").write_text("\n".join(lines) + "\n", "utf-8")
    Spoiler("shuffled_labels", 0).files(file, tmp_path / "spoilt", recorded(file))
    before, after = ([[c.tolist() for c in row] for row in dc.from_path(each)] for each in (file, tmp_path / "spoilt"))
    assert [row[0] for row in before] == [row[0] for row in after]
    assert sorted(row[1] for row in before) == sorted(row[1] for row in after)
    assert sum(old[1] != new[1] for old, new in zip(before, after, strict=True)) > len(before) / 3


def test_boxes_stay_inside_the_image_that_now_shows_something_else(tmp_path):
    random, real = np.random.default_rng(0), tmp_path / "real"
    for part in ("images", "labels"):
        (real / part).mkdir(parents=True)
    for number in range(60):
        pixels = np.zeros((*random.integers(24, 33, 2), 3), np.uint8)
        top, left = random.integers(0, 16, 2)
        pixels[top : top + 8, left : left + 8] = 255
        Image.fromarray(pixels).save(real / "images" / f"{number}.png")
        box = np.array([left + 4, top + 4, 8, 8]) / np.tile(pixels.shape[1::-1], 2)
        (real / "labels" / f"{number}.txt").write_text(f"0 {' '.join(f'{each:.6f}' for each in box)}\n")

    def centres(folder):
        for image in (folder / "images").iterdir():
            pixels = np.array(Image.open(image))
            x, y = map(float, (folder / "labels" / f"{image.stem}.txt").read_text().split()[1:3])
            yield pixels.shape, pixels[int(y * pixels.shape[0]), int(x * pixels.shape[1]), 0] > 128

    Spoiler("swapped_annotations", 0).files(real, tmp_path / "spoilt", recorded(real))
    (shapes, hits), (new_shapes, new_hits) = (zip(*centres(each), strict=True) for each in (real, tmp_path / "spoilt"))
    assert sorted(shapes) == sorted(new_shapes) and all(hits) and np.mean(new_hits) < 0.5
