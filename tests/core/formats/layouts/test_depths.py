"""Samples at mixed depths are one split, and files that only lie beside the samples are not."""

import re

import numpy as np
import pytest
import soundfile
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def clips(root, names):
    for number, name in enumerate(names):
        (file := root / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, np.random.default_rng(number).normal(0, 0.1, 400 + number), 8000)
    return root


def depths(root):
    return {len(file.relative_to(root).parts) for file in root.rglob("*.wav")}


def test_three_clips_at_two_depths_are_one_split(tmp_path):
    assert len(dc.from_path(clips(tmp_path, ["a", "digits/1", "letters/b"]))) == 3


def test_a_clip_below_its_class_folder_has_that_class(tmp_path):
    names = [f"{['cat', 'dog'][n % 2]}/{'more/' * (n < 12)}take{n}" for n in range(60)]
    rows = dc.from_path(clips(tmp_path, names))
    assert rows.spec["label"].classes == ("cat", "dog")
    assert np.bincount([label for label, *_ in rows.project(["label"])]).tolist() == [30, 30]


@pytest.mark.parametrize("beside", [["preview"], [f"noise/hum{n}" for n in range(12)]])
def test_a_few_clips_beside_the_samples_stay_other_files(tmp_path, beside):
    real = clips(tmp_path, [*(f"wav/{'ab'[n % 2]}/take{n}" for n in range(60)), *beside])
    assert DataFiles(real).layout().splits == {"train": ("wav/{folder}/{stem}.wav",)}


def test_a_folder_is_a_part_of_the_samples_only_if_most_of_its_names_are_theirs(tmp_path):
    top = [f"take{n}" for n in range(60)]
    alike = clips(tmp_path / "alike", [*top, *(f"echo/take{n}" for n in range(40))])
    by_chance = clips(tmp_path / "chance", [*top, *(f"more/take{n}" for n in range(48, 88))])
    assert (len(dc.from_path(alike)), len(dc.from_path(by_chance))) == (60, 100)


def test_one_deeper_clip_is_a_sample_if_the_list_names_it(tmp_path):
    names = [*(f"take{n}" for n in range(30)), "late/last"]
    (clips(tmp_path, names) / "text").write_text("".join(f"{name} is what was said\n" for name in names))
    assert len(dc.from_path(tmp_path)) == 31


def test_a_bare_name_means_the_clip_at_the_top(tmp_path):
    names = [*(f"take{n}" for n in range(12)), "hours", "digits/hours", "digits/one"]
    (clips(tmp_path, names) / "text").write_text("".join(f"{name} said {name}\n" for name in names))
    assert [text for (text,) in dc.from_path(tmp_path).project(["text"])] == [f"said {name}" for name in names]


def test_each_folder_may_have_its_list_and_so_may_the_top(tmp_path):
    names = [f"{['', 'digits/', 'letters/'][n % 3]}take{n}" for n in range(36)]
    real = clips(tmp_path / "real", names)
    for folder, _, stem in (name.rpartition("/") for name in names):
        with (real / folder / "said.txt").open("a") as file:
            file.write(f"{stem} it is {stem}\n")
    assert DataFiles(real).layout().splits == {"train": ("{folder?}/{stem}.wav", "{folder?}/said.txt")}
    twin = stubs.write_files(dc.Contract.record(real), tmp_path / "twin", size=30)
    assert all(clip.stem in clip.with_name("said.txt").read_text() for clip in twin.rglob("*.wav"))


def test_the_twin_has_the_depths_though_the_folders_are_private(tmp_path):
    people = ["", "ann.lee@example.org/", "bob.ray@example.org/"]
    real = clips(tmp_path / "real", [f"{people[n % 3]}take{n}" for n in range(60)])
    (contract := dc.Contract.record(real)).save(file := tmp_path / "contract.json")
    assert "ann.lee" not in file.read_text()
    twin = stubs.write_files(contract, tmp_path / "twin", size=30)
    assert depths(twin) == {1, 2}
    assert contract.differences(real) == [] == contract.differences(twin)


def test_any_depth_is_refused_inside_a_name(tmp_path):
    with pytest.raises(dc.ArgumentError, match="only as a folder"):
        dc.from_path(clips(tmp_path, ["a", "b"]), files={"audio": "{folder?}{stem}.wav"})


def test_images_beside_class_folders_are_refused_with_the_template_that_reads_them(tmp_path):
    for number in range(36):
        (file := tmp_path / ["", "cat", "dog"][number % 3] / f"{number}.png").parent.mkdir(exist_ok=True)
        Image.new("RGB", (4, 4)).save(file)
    files = {"image": "{folder?}/{stem}.png"}
    with pytest.raises(dc.ArgumentError, match=re.escape(f"files={files}")):
        dc.from_path(tmp_path)
    assert len(dc.from_path(tmp_path, files=files)) == 36
