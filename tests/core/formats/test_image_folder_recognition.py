"""Which folders of images are read as classes, which as linked files, and which are refused."""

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


#: With the columns that the rows have beside the image.
LINKED = {
    "masks": ({"images/{}.jpg": "scene", "masks/{}.png": "mask"}, "mask"),
    "masks under any names": ({"a/{}.jpg": "scene", "b/{}.png": "mask"}, "mask"),
    "masks as JPEG": ({"a/{}.jpg": "scene", "b/{}_m.jpg": "mask"}, "mask"),
    "a suffix": ({"img/s{}.jpg": "scene", "out/s{}_gt.png": "other"}, "out_gt"),
    "a prefix": ({"img_{}.png": "scene", "mask_{}.png": "mask"}, "mask"),
    "one folder": ({"{}.jpg": "scene", "{}.png": "mask"}, "mask"),
    "cases": ({"case{}/image.png": "scene", "case{}/mask.png": "mask"}, "mask"),
    "cases under any names": ({"p{}/t1.png": "scene", "p{}/tumour.png": "mask"}, "mask"),
    "in splits": ({"train/x/{}.png": "scene", "train/y/{}.png": "mask", "val/x/{}.png": "other"}, "mask"),
    "above splits": ({"rgb/train/{}.png": "scene", "gtFine/train/{}_ids.png": "mask"}, "mask"),
    "as a split": ({"train/{}.jpg": "scene", "train_masks/{}_mask.gif": "mask"}, "mask"),
    "two scales": ({"HR/{:04}.png": "scene", "LR/{:04}x2.png": "smaller"}, "lr_x2"),
    "YOLO": ({"images/train/{}.jpg": "scene", "labels/train/{}.txt": "0 .5 .5 .1 .1"}, "labels.bbox labels.class"),
    "in one folder": ({"{}.jpg": "scene", "{}.txt": "0 .5 .5 .1 .1"}, "labels.bbox labels.class"),
    "a table": ({"train_images/x{}.jpg": "scene", "train.csv": "x{0}.jpg,{1}"}, "1"),
    "captions": ({"train/{}.png": "scene", "train/metadata.jsonl": '{{"file_name": "{0}.png"}}'}, ""),
    "a list": ({"data/{}.png": "scene", "list.txt": "data/{0}.png {1}"}, "label"),
    "a table of ids": ({"{}.png": "scene", "labels.csv": "{0},{1}"}, "1"),
    "inside classes": (
        {"ill/a{}.png": "scene", "ill/a{}_mask.png": "mask", "well/b{}.png": "other"},
        "folder_0 mask mask.present name_1",
    ),
    "a list of the classes": ({"a/{}.jpg": "scene", "b/{}.jpg": "other", "t.txt": "a/{0}.jpg 0\nb/{0}.jpg 1"}, "label"),
    "Tiny ImageNet": (
        {
            "train/n1/images/n1_{}.jpg": "scene",
            "train/n1/n1_boxes.txt": "n1_{0}.jpg\t{1}\t9",
            "train/n2/images/n2_{}.jpg": "other",
            "train/n2/n2_boxes.txt": "n2_{0}.jpg\t{1}\t9",
            "val/images/val_{}.jpg": "other",
            "val/val_annotations.txt": "val_{0}.jpg\tn{1}",
        },
        "column_1 column_2 folder_0",
    ),
}
REFUSED = {
    "cases with folders": ({"c{}/images/a.png": "scene", "c{}/masks/b.png": "mask"}, "c0/ holds images, masks"),
    "one level down": ({"pets/cat/{}.png": "scene", "pets/dog/{}.png": "other"}, "pets/ would be one class"),
    "no decoder": ({"cat/{}.jpg": "scene", "dog/a{}.jpg": "other", "dog/b{}.HEIC": "?"}, "left out: b0.HEIC"),
    "loose images": ({"a{}.png": "scene", "old/b{}.png": "other"}, "12 images beside the folders old"),
}
READ = {
    "shared names": {"cat/{}.jpg": "scene", "dog/{}.jpg": "other"},
    "shared names and two suffixes": {"photo/{}.jpg": "scene", "drawing/{}.png": "other"},
    "a class called mask": {"mask/{}.jpg": "scene", "face/{}.jpg": "other"},
    "classes called images of something": {"cat_images/{}.jpg": "scene", "dog_images/{}.jpg": "other"},
    "edited copies": {"cat/{}.jpg": "scene", "cat/{}_small.jpg": "smaller", "dog/{}.jpg": "other"},
    "the same in two splits": {f"{split}/{name}/{{}}.png": "scene" for split, name in (("train", "a"), ("val", "b"))},
    "one folder without labels": {"images/{}.jpg": "scene", "info.json": "{0}"},
}


@pytest.mark.parametrize(("files", "columns"), LINKED.values(), ids=LINKED)
def test_pictures_with_files_that_belong_to_them_are_joined(tmp_path, files, columns):
    assert sorted(dc.from_path(build(tmp_path, files)).spec) == sorted(["image", *columns.split()])
    assert len(dc.from_path(tmp_path, format="image_folder")) >= COUNT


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
    assert DataFiles(tmp_path).format.name == "image_folder"


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_recording_refuses_too_and_who_insists_need_not_say_so_again(tmp_path):
    with pytest.raises(dc.ArgumentError, match="not understood"):
        dc.Contract.record(build(tmp_path, REFUSED["one level down"][0]))
    assert dc.Contract.record(tmp_path, format="image_folder").differences(tmp_path) == []


@pytest.mark.parametrize(
    ("archives", "boxes", "rows"),
    [
        (["bccd"], "boxes.bbox", 364),
        (["bccd-voc", "bccd"], "object.bndbox.bbox", 205),
        (["coco-16"], "annotations.bbox", 16),
    ],
)
def test_real_folders_for_detection_give_their_boxes(mnist_files, tmp_path, archives, boxes, rows):
    for name in archives:
        with zipfile.ZipFile(mnist_files / f"{name}.zip") as archive:
            archive.extractall(tmp_path)
    if "bccd-voc" in archives:
        (tmp_path / "images").rename(tmp_path / "JPEGImages")
        (tmp_path / "boxes.csv").unlink()
    found = dc.from_path(tmp_path)
    assert len(found) == rows and found.spec[boxes].shape[1] == 4


def test_real_classes_whose_files_share_names_are_read(mnist_files, tmp_path):
    with zipfile.ZipFile(mnist_files / "cifar10-jpeg.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if int(name[:-4].split("/")[-1]) < 20])
    assert len(dc.from_path(tmp_path)) == len(dc.from_path(tmp_path, "test")) == 200


@pytest.mark.parametrize("name", ["_groups.csv", "labels.db"])
def test_any_file_that_a_loader_might_read_is_told_of(tmp_path, name):
    build(tmp_path, {**READ["shared names"], name: "x", "_SUCCESS": ""})
    assert sidecar_files(DataFiles(tmp_path)) == [tmp_path / name]
