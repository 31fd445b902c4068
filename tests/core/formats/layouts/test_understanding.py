"""What the rows of a folder hold, what its twin keeps, and how a user corrects the guess."""

import ast
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import yaml
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.formats.layouts import split
from datasets_core.formats.opening import DataFiles

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


@pytest.fixture
def twin(build, tmp_path):
    return lambda layout, size=24: stubs.write_files(dc.Contract.record(build(layout)), tmp_path / "twin", size=size)


def test_a_row_has_the_numbers_of_its_own_files(build, lists):
    root = build("coco")
    document = json.loads((root / "annotations/instances_train2017.json").read_text())
    rows = dc.from_path(root)
    columns, names = lists(rows), {each["id"]: each["name"] for each in document["categories"]}
    by_name = sorted(document["images"], key=lambda each: each["file_name"])
    for number, image in enumerate(by_name):
        own = [each for each in document["annotations"] if each["image_id"] == image["id"]]
        assert columns["image"][number] == np.array(Image.open(root / "train2017" / image["file_name"])).tolist()
        assert columns["annotations.bbox"][number] == [each["bbox"] for each in own]
        classes = [rows.spec["annotations.category"].classes[each] for each in columns["annotations.category"][number]]
        assert classes == [names[each["category_id"]] for each in own]


def test_the_twin_of_coco_has_ids_sizes_and_shapes_that_agree(twin):
    root = twin("coco")
    document = json.loads((root / "annotations/instances_val2017.json").read_text())
    assert document["categories"] == [
        {"id": 7, "name": "cell", "supercategory": "thing"},
        {"id": 12, "name": "dust", "supercategory": "thing"},
    ]
    images, objects = {each["id"]: each for each in document["images"]}, document["annotations"]
    assert len(images) == 24 and len({each["id"] for each in objects}) == len(objects)
    for id, image in images.items():
        assert image["file_name"] == f"{id:012}.jpg"
        assert Image.open(root / "val2017" / image["file_name"]).size == (image["width"], image["height"])
    for each in (each for each in objects if not each["iscrowd"]):
        x, y = np.reshape(each["segmentation"], (-1, 2)).T
        assert [x.min(), y.min(), np.ptp(x), np.ptp(y)] == pytest.approx(each["bbox"], abs=0.02)
        assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(each["area"], rel=1e-3)
        assert x.max() <= images[each["image_id"]]["width"] and each["category_id"] in (7, 12)
    objects = json.loads((root / "annotations/instances_train2017.json").read_text())["annotations"]
    crowds = [each["segmentation"] for each in objects if each["iscrowd"]]
    assert crowds and all(sum(each["counts"]) == np.prod(each["size"]) for each in crowds)


def test_the_twin_of_yolo_has_its_quirks_and_paths_into_itself(twin):
    root = twin("yolo")
    settings = yaml.safe_load((root / "data.yaml").read_text())
    assert settings == {
        "path": str(root),
        "train": "train.txt",
        "val": "val.txt",
        "author": "",
        "names": {0: "cell", 1: "dust"},
    }
    lines = (root / "train.txt").read_bytes().decode().split("\r\n")[:-1]
    assert sorted(lines) == sorted(map(str, (root / "images/train").iterdir()))
    sizes = [file.stat().st_size for file in (root / "labels/train").iterdir()]
    assert 20 <= len(sizes) < 24 and 0 < sizes.count(0) <= 4


def test_the_twin_of_voc_lists_just_the_masks_that_it_has(twin):
    root = twin("voc")
    listed = [name for file in (root / "ImageSets/Segmentation").iterdir() for name in file.read_text().split()]
    assert sorted(listed) == sorted(file.stem for file in (root / "SegmentationClass").iterdir())
    assert 12 < len(listed) < 36
    masks = [Image.open(file) for file in (root / "SegmentationClass").iterdir()]
    assert all(each.mode == "P" and each.getpalette()[:6] == [0, 0, 0, 128, 0, 0] for each in masks)
    assert set(np.concatenate([np.ravel(each) for each in masks])) == {0, 1, 2, 255}
    boxes = [box for file in (root / "Annotations").iterdir() for box in ElementTree.parse(file).iter("bndbox")]
    assert sum(box.findtext("xmin") == box.findtext("xmax") for box in boxes) == 1


def test_a_list_for_one_class_agrees_with_the_objects(build, copied):
    root = copied(build("voc"))
    flags = dict(line.split() for line in (root / "ImageSets/Main/dust_val.txt").read_text().splitlines())
    assert set(flags.values()) == {"1", "-1"}
    for name, flag in flags.items():
        assert (flag == "1") == ("dust" in (root / f"Annotations/{name}.xml").read_text())


def test_annotation_files_that_are_named_for_people_are_refused(build):
    lines = ((root := build("words")) / "rec_gt.txt").read_text().splitlines(keepends=True)
    (root / "rec_gt.txt").unlink()
    for start, name in enumerate(["alice_okoro", "robert_ng"]):
        (root / f"{name}.txt").write_text("".join(lines[start::2]))
    with pytest.raises(dc.ArgumentError, match="named for people"):
        dc.Contract.record(root)


def test_a_folder_that_was_opened_before_is_recorded_as_strictly(build):
    file = (root := build("voc")) / "Annotations/2007_000003.xml"
    file.write_text(file.read_text().replace("<size>", "<zelda>1</zelda><size>"))
    assert "zelda" in (data := DataFiles(root)).open("train").spec
    assert "zelda" not in str(dc.Contract.record(data).literals())


def test_the_report_and_show_take_a_folder(build, tmp_path, capsys):
    root, file, page = build("yolo"), tmp_path / "contract.json", tmp_path / "report.html"
    dc.Contract.record(root).save(file)
    (root / "labels/val/im25.txt").unlink()
    main(["report", str(file), "--against", str(root), "--html", str(page)])
    assert "labels/val/im25.txt" in page.read_text() and "labels.bbox" in page.read_text()
    assert main(["show", str(root)]) == main(["verify", str(root)]) == 0
    assert "ok: val, 12 rows" in capsys.readouterr().out


def test_names_keep_their_pattern_but_not_their_people(twin):
    names = [file.name for file in (twin("labels_in_names", 30) / "recordings").iterdir()]
    assert len(names) == 30 and all(re.fullmatch(r"[01]_[^_]+_\d+\.wav", name) for name in names)
    assert not re.search("george|lucas|nicole", " ".join(names))


def test_the_codes_of_a_few_speakers_are_not_stored(build):
    for file in (root := build("labels_in_names")).rglob("*.wav"):
        name = file.name.replace("george", "3ab9f2c1").replace("lucas", "e77d0b4a").replace("nicole", "c5d41f08")
        file.rename(file.with_name(name))
    contract = dc.Contract.record(root)
    assert not re.search("3ab9|e77d|c5d4", str(contract.literals())) and contract.differences(root) == []


def test_a_manifest_tells_the_truth_of_the_twins_clips(twin):
    root = twin("manifest")
    for record in map(json.loads, (root / "val_manifest.json").read_text().splitlines()):
        clip = soundfile.info(record["audio_filepath"])
        assert record["audio_filepath"].startswith(f"{root}/wavs/")
        assert (clip.samplerate, clip.subtype, round(clip.duration, 3)) == (8000, "PCM_16", record["duration"])


def test_a_sample_submission_names_the_test_images(twin):
    root = twin("kaggle")
    ids = sorted(file.stem for file in (root / "test_images").iterdir())
    assert sorted((root / "sample_submission.csv").read_text().split()[1:]) == [f"{id},0.5" for id in ids]


def test_personal_classes_get_stand_ins_in_every_file(build, tmp_path):
    root = build("yolo")
    (root / "data.yaml").write_text("names: [Alice Okoro, Robert Ng]\n")
    dc.Contract.record(root).save(file := tmp_path / "contract.json")
    assert "Okoro" not in file.read_text() and dc.Contract.load(file).differences(root) == []
    assert len(yaml.safe_load((stubs.write_files(file, tmp_path / "twin") / "data.yaml").read_text())["names"]) == 2


def test_info_prints_the_option_that_gives_the_same_reading(folder, capsys):
    assert main(["info", str(folder)]) == 0
    files = ast.literal_eval(re.search(r"^files=(.*?^\})", capsys.readouterr().out, re.DOTALL | re.MULTILINE)[1])
    assert DataFiles(folder, None, {"files": files}).layout() == DataFiles(folder).layout()


def test_a_layout_that_is_not_guessed_can_be_given(build, tmp_path):
    root = build("masks")
    for file in root.glob("ann/*/*.png"):
        file.rename(file.with_name(f"truth{file.name[1:-7]}of.png"))
    files = {"image": "img/{split}/s{stem}.jpg", "mask": "ann/{split}/truth{stem}of.png"}
    contract = dc.Contract.record(root, files=files)
    assert list(contract.spec) == ["image", "mask"] and contract.differences(root) == []
    twin = stubs.write_files(contract, tmp_path / "twin", size=5)
    assert sorted(file.name for file in twin.glob("ann/train/*")) == [f"truth{number}of.png" for number in range(5)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"image": "pictures/{stem}.jpg"}, "No file .* matches 'pictures/{stem}.jpg'. It holds such as"),
        ({"table": "train.csv"}, "needs {stem} or {folder}"),
        ({"image": "test_images/{stem}.jpg", "table": "train.csv"}, "No column of train.csv names the files"),
        ({"image": "../{stem}.jpg"}, "could leave the folder"),
        (["train.csv"], "files names the parts of a sample"),
    ],
)
def test_a_wrong_correction_says_why(build, files, message):
    with pytest.raises(dc.ArgumentError, match=message):
        dc.from_path(build("kaggle"), files=files)


def test_images_beside_a_table_that_names_none_are_refused(build):
    root = build("table_of_boxes")
    (root / "boxes.csv").write_text("town,people\nBonn,330000\nUlm,126000\n")
    with pytest.raises(dc.ArgumentError, match=r"not understood.*boxes\.csv.*files="):
        dc.from_path(root)


def test_a_field_that_no_column_can_hold_is_named(build):
    root = build("captions")
    shutil.rmtree(root / "val")
    records = [{"file_name": f"{n:04}.png", "text": "a b", "extra": [n, "x", {"n": n}][n % 3]} for n in range(24)]
    (root / "train/metadata.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    contract = dc.Contract.record(root)
    assert any("lacks the fields extra" in each for each in contract.warnings) and contract.differences(root) == []


def test_a_large_folder_is_recorded_from_a_sample_that_has_its_rare_traits(build, monkeypatch):
    monkeypatch.setattr(split, "MOST_ANNOTATED", 8)
    rows, total, _ = DataFiles(build("voc")).inspect("train")
    assert (len(rows), total) == (8, 24)
    assert any((boxes[:, 0] == boxes[:, 2]).any() for (boxes,) in rows.project("object.bndbox.bbox"))
