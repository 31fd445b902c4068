"""A check of a folder sees its annotations, and names the file."""

import json
import shutil

import pytest
from PIL import Image

import datasets_core as dc

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def edit_json(file, change):
    change(document := json.loads(file.read_text()))
    file.write_text(json.dumps(document))


def in_pixels(file):
    rows = [line.split() for line in file.read_text().splitlines()]
    file.write_text("".join(f"{row[0]} {' '.join(str(32 * float(each)) for each in row[1:])}\n" for row in rows))


def as_fractions(document):
    for each in document["annotations"]:
        each["bbox"] = [number / 40 for number in each["bbox"]]


INSTANCES = "annotations/instances_train2017.json"
#: For each layout: what goes wrong, and what a finding must say.
FAULTS = {
    "yolo": [
        (lambda root: shutil.rmtree(root / "labels/train"), "have nothing in labels/train/{stem}.txt"),
        (lambda root: (root / "labels/val/im25.txt").unlink(), "labels/val/im25.txt"),
        (lambda root: (root / "images/val/im25.jpg").unlink(), "labels/val/im25.txt"),
        (lambda root: (root / "labels/val/new.txt").write_text("0 .5 .5 .1 .1\n"), "labels/val/new.txt"),
        (lambda root: in_pixels(root / "labels/val/im26.txt"), "as pixels do where fractions were"),
        (lambda root: in_pixels(root / "labels/val/im26.txt"), "labels/val/im26.txt"),
        (lambda root: (root / "labels/val/im26.txt").write_text("2 .5 .5 .1 .1\n"), "the list of classes lacks"),
        (lambda root: (root / "labels/val/im26.txt").write_text("0 .5 .5\n"), "im26.txt is no class and box"),
        (lambda root: replace(root / "data.yaml", "dust", "dirt"), "'dirt'"),
        (lambda root: (root / "data.yaml").unlink(), "lacks these files: data.yaml"),
        (lambda root: (root / "val.txt").unlink(), "lacks these files: val.txt"),
    ],
    "coco": [
        (lambda root: (root / INSTANCES).unlink(), f"lacks these files: {INSTANCES}"),
        (lambda root: (root / "train2017/000000001037.jpg").unlink(), f"record 2 of {INSTANCES}"),
        (lambda root: edit_json(root / INSTANCES, lambda each: each["images"][2].update(width=9)), "1074.jpg"),
        (lambda root: edit_json(root / INSTANCES, lambda each: each["annotations"][0].update(image_id=1)), "record 1"),
        (lambda root: edit_json(root / INSTANCES, as_fractions), f"{INSTANCES}: Column 'annotations.bbox'"),
        (lambda root: edit_json(root / INSTANCES, lambda each: each["annotations"].clear()), INSTANCES),
        (lambda root: replace(root / INSTANCES, '"dust"', '"dirt"'), "'dirt'"),
        (lambda root: replace(root / INSTANCES, ": 12,", ": 13,"), "'dust' has 13 and not 12"),
    ],
    "voc": [
        (lambda root: (root / "Annotations/2007_000003.xml").unlink(), "Annotations/2007_000003.xml"),
        (lambda root: shutil.rmtree(root / "Annotations"), "Annotations/{stem}.xml"),
        (lambda root: replace(root / "Annotations/2007_000003.xml", "dust", "Dust"), "'Dust'"),
        (lambda root: replace(root / "Annotations/2007_000003.xml", ">24<", ">0<"), "Annotations/2007_000003.xml"),
    ],
    "masks": [
        (lambda root: (root / "ann/train/s3_gt.png").unlink(), "ann/train/s3_gt.png"),
        (lambda root: Image.new("P", (16, 12)).save(root / "ann/train/s3_gt.png"), "ann/train/s3_gt.png"),
        (lambda root: Image.new("RGB", (32, 24)).save(root / "ann/train/s3_gt.png"), "PNG RGB .png"),
        (lambda root: Image.new("RGB", (32, 24)).save(root / "img/train/s3.png"), "img/train/s3.png"),
    ],
    "kaggle": [
        (lambda root: replace(root / "train.csv", ",", ";"), "train.csv"),
        (lambda root: replace(root / "train.csv", "label", "target"), "'label' is missing"),
        (lambda root: (root / "sample_submission.csv").unlink(), "sample_submission.csv"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", FAULTS)
def test_each_fault_is_found_and_placed(build, tmp_path, layout):
    contract, missed = dc.Contract.record(sound := build(layout)), []
    assert contract.differences(sound) == []
    for number, (spoil, expected) in enumerate(FAULTS[layout]):
        spoil(copy := shutil.copytree(sound, tmp_path / str(number)))
        if expected not in " ".join(found := contract.differences(copy)):
            missed.append((number, expected, found))
    assert not missed
