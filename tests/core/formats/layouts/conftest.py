"""Small folders in the layouts that datasets are published in."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

COUNT = 24
CLASSES = ["cell", "dust"]
WORDS = re.findall(r"\w+", "the a cat dog ran sat on under big small red green house tree quickly slowly and or")
BUILDERS = {}


def builder(function):
    BUILDERS[function.__name__] = function
    return function


def box(number):
    """Left, top, right and bottom."""
    left, top = np.random.default_rng(number).integers(1, 12, 2).tolist()
    return left, top, left + 8 + number % 9, top + 6 + number % 5


def boxes(number):
    return [(box(100 * number + each), (number + each) % 2) for each in range(1 + number % 3)]


def size(number):
    return 32 + 4 * (number % 3), 24


def scene(number):
    patches = np.random.default_rng(number).integers(0, 256, (4, 4, 3), "uint8")
    return Image.fromarray(patches).resize(size(number), Image.Resampling.BICUBIC)


def mask(number):
    values = np.zeros(size(number)[::-1], "uint8")
    for (left, top, right, bottom), label in boxes(number):
        values[top:bottom, left:right] = label + 1
    values[:2] = 255
    picture = Image.fromarray(values)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [224, 224, 192] * 253)
    return picture


def sentence(number):
    return " ".join(np.random.default_rng(number).choice(WORDS, 4 + number % 5))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    elif isinstance(content, str):
        with path.open("a", newline="") as file:
            file.write(content)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        path.write_text(json.dumps(content))


def clip(path, number, rate=8000, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    times = np.arange(600 + 37 * number) / rate
    noise = np.random.default_rng(number).normal(0, 0.02, (len(times), channels))
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * (500 + 900 * (number % 2)) * times)[:, None] + noise, rate)
    return len(times) / rate


def splits():
    return [("train" if number < COUNT else "val", number) for number in range(COUNT + COUNT // 2)]


@builder
def coco(root):
    categories = [{"id": 7 + 5 * label, "name": name, "supercategory": "thing"} for label, name in enumerate(CLASSES)]
    for split in ("train", "val"):
        images, objects, captions, people = [], [], [], []
        for number in (number for each, number in splits() if each == split):
            id, (width, height) = 1000 + 37 * number, size(number)
            put(root / f"{split}2017/{id:012}.jpg", scene(number))
            images.append({"file_name": f"{id:012}.jpg", "height": height, "width": width, "id": id})
            captions.append({"image_id": id, "id": 5000 + number, "caption": sentence(number)})
            for (left, top, right, bottom), label in boxes(number) if number != 5 else ():
                crowd = int(number == 9)
                outline = [[left, top, right, top + 1, right - 1, bottom, left + 2, bottom - 1, left, top + 3]]
                shape = {"counts": [10, 5, width * height - 15], "size": [height, width]} if crowd else outline
                area, bbox = 0.8 * (right - left) * (bottom - top), [left + 0.25, top, right - left, bottom - top]
                own = {"segmentation": shape, "area": area, "iscrowd": crowd, "image_id": id, "bbox": bbox}
                objects.append({**own, "category_id": 7 + 5 * label, "id": 100 * id + len(objects)})
                points = [left + 1, top + 1, 2, 0, 0, 0, right - 1, bottom - 1, 2]
                people.append({**objects[-1], "category_id": 1, "keypoints": points, "num_keypoints": 2})
        top = {"info": {"contributor": "Zelda Quenneville", "year": 2017}, "images": images}
        person = {"id": 1, "name": "person", "keypoints": ["nose", "hip", "toe"], "skeleton": [[1, 2], [2, 3]]}
        put(root / f"annotations/instances_{split}2017.json", {**top, "annotations": objects, "categories": categories})
        put(root / f"annotations/captions_{split}2017.json", {**top, "annotations": captions})
        keypoints = {**top, "annotations": people, "categories": [person]}
        put(root / f"annotations/person_keypoints_{split}2017.json", keypoints)


def yolo_lines(number):
    width, height = size(number)
    return "".join(
        f"{label} {(a + c) / 2 / width:.6f} {(b + d) / 2 / height:.6f} {(c - a) / width:.6f} {(d - b) / height:.6f}\n"
        for (a, b, c, d), label in boxes(number)
    )


@builder
def yolo(root):
    for split, number in splits():
        put(root / f"images/{split}/im{number}.jpg", scene(number))
        put(root / f"{split}.txt", f"{root}/images/{split}/im{number}.jpg\r\n")
        if number != 3:
            put(root / f"labels/{split}/im{number}.txt", yolo_lines(number) if number != 7 else "")
    names = "".join(f"  {label}: {name}\n" for label, name in enumerate(CLASSES))
    put(root / "data.yaml", f"path: {root}\ntrain: train.txt\nval: val.txt\nauthor: Zelda Quenneville\nnames:\n{names}")


@builder
def yolo_outlines_in_one_folder(root):
    for number in range(COUNT):
        put(root / f"{number}.png", scene(number))
        for (a, b, c, d), label in boxes(number):
            points = [a / 40, b / 24, c / 40, b / 24, c / 40, d / 24, *[a / 40, d / 24] * (1 + number % 3)]
            put(root / f"{number}.txt", f"{label} {' '.join(f'{each:.4f}' for each in points)}\n")
    put(root / "classes.txt", "cell\ndust\n")


@builder
def voc(root):
    for split, number in splits():
        name, (width, height) = f"2007_{3 * number:06}", size(number)
        objects = "".join(
            f"<object><name>{CLASSES[label]}</name><difficult>{number % 2}</difficult><bndbox><xmin>{a}</xmin>"
            f"<ymin>{b}</ymin><xmax>{a if number == 4 else c}</xmax><ymax>{d}</ymax></bndbox></object>"
            for (a, b, c, d), label in boxes(number)
        )
        sizes = f"<size><width>{width}</width><height>{height}</height><depth>3</depth></size>"
        names = f"<filename>{name}.jpg</filename><path>/home/zelda/{name}.jpg</path>"
        put(root / f"Annotations/{name}.xml", f"<annotation>{names}{sizes}{objects}</annotation>")
        put(root / f"JPEGImages/{name}.jpg", scene(number))
        for each in (split, "trainval"):
            put(root / f"ImageSets/Main/{each}.txt", f"{name}\n")
        has_dust = any(label for _, label in boxes(number))
        put(root / f"ImageSets/Main/dust_{split}.txt", f"{name} {' 1' if has_dust else '-1'}\n")
        if number % 2:
            put(root / f"SegmentationClass/{name}.png", mask(number))
            put(root / f"ImageSets/Segmentation/{split}.txt", f"{name}\n")


@builder
def masks(root):
    for split, number in splits():
        put(root / f"img/{split}/s{number}.jpg", scene(number))
        put(root / f"ann/{split}/s{number}_gt.png", mask(number))


@builder
def masks_by_city(root):
    for number in range(COUNT):
        city = ["aachen", "bonn"][number % 2]
        put(root / f"leftImg8bit/train/{city}/{city}_{number:06}_leftImg8bit.png", scene(number))
        put(root / f"gtFine/train/{city}/{city}_{number:06}_gtFine_labelIds.png", mask(number).convert("L"))


@builder
def cases(root):
    for number in range(COUNT):
        put(root / f"case{number:03}/image.png", scene(number))
        put(root / f"case{number:03}/mask.png", mask(number))


@builder
def two_scales(root):
    for number in range(COUNT):
        put(root / f"HR/{number + 1:04}.png", scene(number))
        put(root / f"LR/X2/{number + 1:04}x2.png", scene(number).reduce(2))


@builder
def kaggle(root):
    for name, header in (("train", "id,age,label"), ("test", "id,age"), ("sample_submission", "id,label")):
        put(root / f"{name}.csv", header + "\n")
    for split, number in splits():
        id = np.random.default_rng(number).bytes(5).hex()
        put(root / f"{'train' if split == 'train' else 'test'}_images/{id}.jpg", scene(number))
        if split == "train":
            put(root / "train.csv", f"{id},{20 + number},{number % 2}\n")
        else:
            put(root / "test.csv", f"{id},{20 + number}\n")
            put(root / "sample_submission.csv", f"{id},0.5\n")


@builder
def table_of_boxes(root):
    put(root / "boxes.csv", "file,width,height,class,xmin,ymin,xmax,ymax\n")
    for number in range(COUNT):
        put(root / f"images/{number}.png", scene(number))
        for corners, label in boxes(number):
            put(
                root / "boxes.csv",
                ",".join(map(str, [f"{number}.png", *size(number), CLASSES[label], *corners])) + "\n",
            )


@builder
def lists_of_labels(root):
    for split, number in splits():
        put(root / f"data/pic {number}.jpg", scene(number))
        put(root / f"{split}_list.txt", f"data/pic {number}.jpg {number % 2}\n")


@builder
def class_folders_and_lists(root):
    for split, number in splits():
        put(root / f"{split}/{CLASSES[number % 2]}/x{number}.jpg", scene(number))
        put(root / f"{split}.txt", f"{CLASSES[number % 2]}/x{number}.jpg {number % 2}\n")


@builder
def lists_by_id(root):
    for number in range(COUNT):
        put(root / f"images/bird_{number}.jpg", scene(number))
        put(root / "images.txt", f"{number + 1} bird_{number}.jpg\n")
        put(root / "image_class_labels.txt", f"{number + 1} {number % 2 + 1}\n")


@builder
def captions(root):
    for split, number in splits():
        put(root / f"{split}/{number:04}.png", scene(number))
        record = {"file_name": f"{number:04}.png", "text": sentence(number)}
        put(root / f"{split}/metadata.jsonl", json.dumps(record) + "\n")


@builder
def keyed_by_name(root):
    for number in range(COUNT):
        put(root / f"img/n{number}.png", scene(number))
    put(root / "labels.json", {f"n{number}.png": number % 2 for number in range(COUNT)})


@builder
def words(root):
    for number in range(COUNT):
        put(root / f"crops/word_{number}.png", scene(number))
        put(root / "rec_gt.txt", f"crops/word_{number}.png\t{sentence(number)}\n")


@builder
def words_in_scenes(root):
    for number in range(COUNT):
        put(root / f"imgs/img_{number}.jpg", scene(number))
        found = [
            {"transcription": WORDS[a + b - 2], "points": [[a, b], [c, b], [c, d], [a, d]]}
            for (a, b, c, d), _ in boxes(number)
            if a + b < len(WORDS) + 2
        ]
        put(root / "det_gt.txt", f"img_{number}.jpg\t{json.dumps(found)}\n")


@builder
def a_line_for_each_word(root):
    for number in range(COUNT):
        put(root / f"images/img_{number}.jpg", scene(number))
        lines = "".join(f"{a},{b},{c},{b},{c},{d},{a},{d},{WORDS[a]}\r\n" for (a, b, c, d), _ in boxes(number))
        put(root / f"gt/gt_img_{number}.txt", "\ufeff" + lines)


@builder
def clips_in_classes(root):
    for number in range(COUNT):
        clip(root / f"{CLASSES[number % 2]}/{number}.flac", number, 16000, channels=2)


@builder
def labels_in_names(root):
    for number in range(2 * COUNT):
        clip(
            root / f"recordings/{number % 2}_{['george', 'lucas', 'nicole'][number // 2 % 3]}_{number // 6}.wav", number
        )


@builder
def manifest(root):
    for split, number in splits():
        seconds = clip(path := root / f"wavs/u{number:03}.wav", number)
        record = {"audio_filepath": str(path), "duration": round(seconds, 3), "text": sentence(number)}
        put(root / f"{split}_manifest.json", json.dumps(record) + "\n")


@builder
def transcripts_by_chapter(root):
    for number in range(COUNT):
        speaker, chapter = 19 + 7 * (number // 8), 198 + 11 * (number // 4)
        folder, name = root / f"train-clean/{speaker}/{chapter}", f"{speaker}-{chapter}-{number % 4:04}"
        clip(folder / f"{name}.flac", number)
        put(folder / f"{speaker}-{chapter}.trans.txt", f"{name} {sentence(number).upper()}\n")


@builder
def a_transcript_for_each(root):
    for number in range(COUNT):
        clip(root / f"wav/p{number}.wav", number)
        put(root / f"txt/p{number}.txt", sentence(number) + "\n")


def at_some_depth(number):
    return ["", "", "digits/", "letters/", "letters/", "letters/upper/"][number % 6] + f"take{number}"


@builder
def clips_at_mixed_depths(root):
    for split, number in splits():
        clip(root / f"{split}/{at_some_depth(number)}.wav", number)


@builder
def transcripts_at_mixed_depths(root):
    for number in range(COUNT):
        clip(root / f"wav/{at_some_depth(number)}.wav", number)
        put(root / f"txt/{at_some_depth(number)}.txt", sentence(number))


@builder
def a_table_of_images_at_mixed_depths(root):
    put(root / "index.csv", "path,label\n")
    for number in range(COUNT):
        put(root / f"images/{at_some_depth(number)}.png", scene(number))
        put(root / "index.csv", f"{at_some_depth(number)}.png,{number % 2}\n")


@builder
def documents(root):
    for split, number in splits():
        put(root / f"{split}/{['neg', 'pos'][number % 2]}/{number}_{1 + 8 * (number % 2)}.txt", sentence(number))


@builder
def features(root):
    put(root / "index.csv", "path,label\n")
    for number in range(COUNT):
        put(root / f"feats/f{number}.npy", np.random.default_rng(number).normal(size=(5 + number % 4, 3)).astype("f"))
        put(root / "index.csv", f"feats/f{number}.npy,{number % 2}\n")


@pytest.fixture
def build(tmp_path):
    """Makes the folder of a layout, given its name."""

    def made(name) -> Path:
        BUILDERS[name](tmp_path / name)
        return tmp_path / name

    return made


@pytest.fixture(params=BUILDERS)
def folder(request, build):
    return build(request.param)
