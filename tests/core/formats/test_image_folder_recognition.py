"""Which folders of pictures are read as classes, and which are refused."""

import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.sidecars import sidecar_files

COUNT = 12


def scene(*seed):
    patches = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), "uint8")
    return Image.fromarray(patches).resize((24, 24), Image.Resampling.BICUBIC)


def mask(number):
    values = np.zeros((24, 24), "uint8")
    values[number + 2 :, 5:] = 255
    return Image.fromarray(values)


def build(root, files):
    """Each path has a `{}` for each sample's number, or else holds a line for each."""
    for place, (pattern, content) in enumerate(files.items()):
        for number in range(COUNT):
            path = root / pattern.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            if content in ("scene", "smaller", "mask", "other"):
                picture = {"mask": mask(number), "other": scene(number, place + 1)}.get(content) or scene(number)
                (picture.reduce(2) if content == "smaller" else picture).save(path)
            else:
                with path.open("a") as file:
                    file.write(content.format(number, number % 2) + "\n")
    return root


REFUSED = {
    "masks": ({"images/{}.jpg": "scene", "masks/{}.png": "mask"}, "images/0.jpg and masks/0.png"),
    "masks under any names": ({"a/{}.jpg": "scene", "b/{}.png": "mask"}, "an image and its mask, such as a/0.jpg"),
    "masks as JPEG": ({"a/{}.jpg": "scene", "b/{}_m.jpg": "mask"}, "b/0_m.jpg"),
    "a suffix": ({"img/s{}.jpg": "scene", "out/s{}_gt.png": "other"}, "out/s0_gt.png"),
    "a prefix": ({"img_{}.png": "scene", "mask_{}.png": "mask"}, "img_0.png and mask_0.png"),
    "inside classes": ({"ill/a{}.png": "scene", "ill/a{}_mask.png": "mask", "well/b{}.png": "other"}, "a0_mask.png"),
    "one folder": ({"{}.jpg": "scene", "{}.png": "mask"}, "0.jpg and 0.png"),
    "cases": ({"case{}/image.png": "scene", "case{}/mask.png": "mask"}, "case0/image.png and case0/mask.png"),
    "cases under any names": ({"p{}/t1.png": "scene", "p{}/tumour.png": "mask"}, "p0/t1.png and p0/tumour.png"),
    "cases with folders": ({"c{}/images/a.png": "scene", "c{}/masks/b.png": "mask"}, "c0/ holds images, masks"),
    "in splits": ({"train/x/{}.png": "scene", "train/y/{}.png": "mask", "val/x/{}.png": "other"}, "train/y/0.png"),
    "above splits": ({"rgb/train/{}.png": "scene", "gtFine/train/{}_ids.png": "mask"}, "gtFine/train/0_ids.png"),
    "as a split": ({"train/{}.jpg": "scene", "train_masks/{}_mask.gif": "mask"}, "train_masks/0_mask.gif"),
    "two scales": ({"HR/{:04}.png": "scene", "LR/{:04}x2.png": "smaller"}, "another of the same scene"),
    "YOLO": ({"images/train/{}.jpg": "scene", "labels/train/{}.txt": "0 .5 .5 .1 .1"}, "as in YOLO"),
    "YOLO in splits": ({"train/images/{}.jpg": "scene", "train/labels/{}.txt": "0 .5 .5 .1 .1"}, "train/labels/0.txt"),
    "YOLO in one folder": ({"{}.jpg": "scene", "{}.txt": "0 .5 .5 .1 .1"}, "0.txt for 0.jpg"),
    "a table": ({"train_images/x{}.jpg": "scene", "train.csv": "x{0},{1}"}, "train.csv names the pictures"),
    "captions": ({"train/{}.png": "scene", "train/metadata.jsonl": '{{"file_name": "{0}.png"}}'}, "metadata.jsonl"),
    "a list": ({"data/{}.png": "scene", "list.txt": "data/{0}.png {1}"}, "list.txt names the pictures"),
    "a table of ids": ({"{}.png": "scene", "labels.csv": "{0},{1}"}, "the table labels.csv"),
    "a table of parts": (
        {"p1/a{}.jpg": "scene", "p2/b{}.jpg": "other", "t.csv": "a{0},{1}\nb{0},{1}"},
        "t.csv names the pictures",
    ),
    "one level down": ({"pets/cat/{}.png": "scene", "pets/dog/{}.png": "other"}, "pets/ would be one class"),
    "no decoder": ({"cat/{}.jpg": "scene", "dog/a{}.jpg": "other", "dog/b{}.HEIC": "?"}, "left out: b0.HEIC"),
    "loose pictures": ({"a{}.png": "scene", "old/b{}.png": "other"}, "12 pictures beside the folders old"),
}
READ = {
    "shared names": {"cat/{}.jpg": "scene", "dog/{}.jpg": "other"},
    "shared names and two suffixes": {"photo/{}.jpg": "scene", "drawing/{}.png": "other"},
    "a class called mask": {"mask/{}.jpg": "scene", "face/{}.jpg": "other"},
    "classes called images of something": {"cat_images/{}.jpg": "scene", "dog_images/{}.jpg": "other"},
    "edited copies": {"cat/{}.jpg": "scene", "cat/{}_small.jpg": "smaller", "dog/{}.jpg": "other"},
    "the same in two splits": {f"{split}/{name}/{{}}.png": "scene" for split, name in (("train", "a"), ("val", "b"))},
    "a table of the classes": {"a/x{}.jpg": "scene", "b/y{}.jpg": "other", "t.csv": "a/x{0}.jpg,0,{1}\nb/y{0}.jpg,1,0"},
    "a list of the pictures": {"a/x{}.jpg": "scene", "b/y{}.jpg": "other", "t.txt": "a/x{0}.jpg\nb/y{0}.jpg"},
    "one folder without labels": {"images/{}.jpg": "scene", "info.json": "{0}"},
    "Tiny ImageNet": {
        "train/n1/images/n1_{}.jpg": "scene",
        "train/n1/n1_boxes.txt": "n1_{0}.jpg\t{1}\t9",
        "train/n2/images/n2_{}.jpg": "other",
        "val/images/val_{}.jpg": "other",
        "val/val_annotations.txt": "val_{0}.jpg\tn{1}",
    },
}


@pytest.mark.parametrize(("files", "seen"), REFUSED.values(), ids=REFUSED)
def test_a_folder_that_is_not_of_classes_is_refused_with_what_was_seen(tmp_path, files, seen):
    with pytest.raises(dc.ArgumentError, match="not understood") as caught:
        dc.from_path(build(tmp_path, files))
    assert seen in str(caught.value) and "format='image_folder'" in str(caught.value)
    assert len(dc.from_path(tmp_path, format="image_folder")) >= COUNT


@pytest.mark.parametrize("files", READ.values(), ids=READ)
def test_class_folders_that_only_resemble_those_are_read(tmp_path, files):
    in_train = [path for path in files if "{}" in path and not path.startswith("val/")]
    assert len(dc.from_path(build(tmp_path, files))) == COUNT * len(in_train)


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_recording_refuses_too_and_who_insists_need_not_say_so_again(tmp_path):
    with pytest.raises(dc.ArgumentError, match="not understood"):
        dc.Contract.record(build(tmp_path, REFUSED["masks"][0]))
    assert dc.Contract.record(tmp_path, format="image_folder").differences(tmp_path) == []


def test_coco_is_refused_even_where_its_pictures_lie_in_several_folders(tmp_path):
    build(tmp_path, {"day/{}.jpg": "scene", "night/n{}.jpg": "other"})
    images = [{"id": number, "file_name": f"night/n{number}.jpg"} for number in range(COUNT)]
    (tmp_path / "all.json").write_text(json.dumps({"images": images, "annotations": []}))
    with pytest.raises(dc.ArgumentError, match="as in COCO"):
        dc.from_path(tmp_path)


@pytest.mark.parametrize(
    ("archives", "seen"),
    [
        (["bccd"], "boxes.csv names the pictures"),
        (["bccd-voc", "bccd"], "as in VOC, such as Annotations/BloodImage_00000.xml"),
        (["coco-16"], "instances_train2017_small.json holds annotations of the pictures, as in COCO"),
    ],
)
def test_real_folders_for_detection_are_refused(mnist_files, tmp_path, archives, seen):
    for name in archives:
        with zipfile.ZipFile(mnist_files / f"{name}.zip") as archive:
            archive.extractall(tmp_path)
    if "bccd-voc" in archives:
        (tmp_path / "images").rename(tmp_path / "JPEGImages")
        (tmp_path / "boxes.csv").unlink()
    with pytest.raises(dc.ArgumentError, match=seen):
        dc.from_path(tmp_path)


def test_real_classes_whose_files_share_names_are_read(mnist_files, tmp_path):
    with zipfile.ZipFile(mnist_files / "cifar10-jpeg.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if int(name[:-4].split("/")[-1]) < 20])
    assert len(dc.from_path(tmp_path)) == len(dc.from_path(tmp_path, "test")) == 200


@pytest.mark.parametrize("name", ["_groups.csv", "labels.db"])
def test_any_file_that_a_loader_might_read_is_told_of(tmp_path, name):
    build(tmp_path, {**READ["shared names"], name: "x", "_SUCCESS": ""})
    assert sidecar_files(DataFiles(tmp_path)) == [tmp_path / name]
