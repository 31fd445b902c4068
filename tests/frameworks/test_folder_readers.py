"""Readers that others wrote open the twins and the subsets of whole dataset folders, with no option given.

The folders are real images, annotations and clips, made small and laid out as well-known datasets are published.
Each builder takes the folder to write, and the one in which the archives of real files are unpacked.
"""

import json
import shutil
import wave
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import soundfile
import yaml
from PIL import Image, ImageDraw
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from scipy.signal import resample_poly

ARCHIVES = ("coco-16", "bccd", "bccd-voc", "spoken-digits", "flowers")
#: Images and their annotations are this many times smaller than the published ones.
SHRINK = 8
CELLS = ["Platelets", "RBC", "WBC"]
CORNERS = ("xmin", "ymin", "xmax", "ymax")
SPECIES = ["daisy", "roses"]
DIGITS = ["zero", "one", "two"]
SPEAKERS = ["george", "jackson", "lucas", "nicolas"]
BUILDERS = {}
#: Those of folder_readers.py.
TESTS = 24


def builder(function):
    BUILDERS[function.__name__] = function
    return function


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def add_line(path, line):
    with made(path).open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def shrunk(path):
    with Image.open(path) as image:
        return image.convert("RGB").reduce(SHRINK)


def small_coco(images, real):
    """Writes the images. Returns the document, and each annotation's mask, both at the images' new size."""
    published = COCO(real / "coco-16/instances_train2017_small.json")
    document, masks = published.dataset, []
    for each in document["annotations"]:
        masks.append(np.asfortranarray(published.annToMask(each)[::SHRINK, ::SHRINK]))
        if each["iscrowd"]:
            changes = np.flatnonzero(np.diff(masks[-1].ravel("F"), prepend=0, append=2))
            each["segmentation"] = {"counts": np.diff(changes, prepend=0).tolist(), "size": masks[-1].shape}
        else:
            each["segmentation"] = [[round(value / SHRINK, 2) for value in part] for part in each["segmentation"]]
        each.update(bbox=[round(value / SHRINK, 2) for value in each["bbox"]], area=each["area"] / SHRINK**2)
    for each in document["images"]:
        image = shrunk(real / "coco-16/train_2017_small" / each["file_name"])
        image.save(made(images / each["file_name"]))
        each["width"], each["height"] = image.size
    return document, masks


@builder
def coco(root, real):
    """A caption lists an image's objects, and a person's keypoints are two corners of its outline."""
    document, _ = small_coco(root / "train2017", real)
    names, objects = {each["id"]: each["name"] for each in document["categories"]}, document["annotations"]
    captions, people = [], []
    for image in document["images"]:
        seen = [names[each["category_id"]] for each in objects if each["image_id"] == image["id"]]
        for start in ("A photograph of a", "There is a"):
            caption = f"{start} {' and a '.join(dict.fromkeys(seen))}."
            captions.append({"image_id": image["id"], "id": len(captions) + 1, "caption": caption})
    for each in (each for each in objects if each["category_id"] == 1 and not each["iscrowd"]):
        corners = [round(value) for value in each["segmentation"][0]]
        people.append(each | {"keypoints": [*corners[:2], 2, 0, 0, 0, *corners[4:6], 1], "num_keypoints": 2})
    person = document["categories"][0] | {"keypoints": ["nose", "hip", "toe"], "skeleton": [[1, 2], [2, 3]]}
    for name, content in {
        "instances": document,
        "captions": {key: document[key] for key in ("info", "licenses", "images")} | {"annotations": captions},
        "person_keypoints": document | {"annotations": people, "categories": [person]},
    }.items():
        made(root / f"annotations/{name}_train2017.json").write_text(json.dumps(content))


@builder
def coco_run_lengths(root, real):
    document, masks = small_coco(root / "images", real)
    for each, mask in zip(document["annotations"], masks, strict=True):
        encoded = run_lengths.encode(mask)
        each["segmentation"] = encoded | {"counts": encoded["counts"].decode()}
        each.update(bbox=run_lengths.toBbox(encoded).tolist(), area=int(mask.sum()))
    document["annotations"] = [each for each in document["annotations"] if each["area"]]
    (root / "instances.json").write_text(json.dumps(document))


def smears(real):
    """The split, name, image and XML document of some blood smears, and their cells as a class and four corners."""
    for split, count in (("train", 24), ("val", 14)):
        for name in (real / f"bccd-voc/ImageSets/Main/{split}.txt").read_text().split()[:count]:
            document = ElementTree.parse(real / f"bccd-voc/Annotations/{name}.xml")
            for tag in ("width", "height", *CORNERS):
                for element in document.iter(tag):
                    element.text = str(max(int(element.text) // SHRINK, 1))
            cells = [
                (CELLS.index(each.findtext("name")), *(int(each.findtext(f"bndbox/{tag}")) for tag in CORNERS))
                for each in document.iter("object")
            ]
            yield split, name, shrunk(real / f"bccd/images/{name}.jpg"), document, cells


@builder
def voc(root, real):
    """The masks have VOC's first colours, and its outline of 255 around each object."""
    for split, name, image, document, cells in smears(real):
        image.save(made(root / f"JPEGImages/{name}.jpg"))
        document.write(made(root / f"Annotations/{name}.xml"))
        mask = Image.new("P", image.size)
        mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0] + [224, 224, 192] * 252)
        for label, *corners in cells:
            ImageDraw.Draw(mask).ellipse(corners, label + 1, 255)
        mask.save(made(root / f"SegmentationClass/{name}.png"))
        for task in ("Main", "Segmentation"):
            for each in (split, "trainval"):
                add_line(root / f"ImageSets/{task}/{each}.txt", name)


@builder
def yolo(root, real):
    for number, (split, name, image, _, cells) in enumerate(smears(real)):
        image.save(made(path := root / f"images/{split}/{name}.jpg"))
        add_line(root / f"{split}.txt", path)
        for label, left, top, right, bottom in cells if number != 3 else ():
            box = np.divide([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], image.size * 2)
            add_line(root / f"labels/{split}/{name}.txt", f"{label} {' '.join(f'{each:.6f}' for each in box)}")
    settings = {"path": str(root), "train": "train.txt", "val": "val.txt", "names": dict(enumerate(CELLS))}
    (root / "data.yaml").write_text(yaml.safe_dump(settings))


@builder
def ocr_lists(root, real):
    """The text of a box is its cell's class."""
    for split, name, image, _, cells in smears(real):
        image.save(made(root / f"{split}/images/{name}.jpg"))
        words = [
            {"transcription": CELLS[label], "points": [[left, top], [right, top], [right, bottom], [left, bottom]]}
            for label, left, top, right, bottom in cells
        ]
        add_line(root / f"{split}/det_gt.txt", f"{name}.jpg\t{json.dumps(words)}")


def flowers(real):
    """The split, number, image and class of some photographs, whose sides are multiples of four."""
    for label, species in enumerate(SPECIES):
        for number, path in enumerate(sorted((real / "flowers" / species).iterdir())[:20]):
            with Image.open(path) as image:
                small = image.convert("RGB").resize([side // 16 * 4 + 32 for side in image.size])
            yield "train" if number < 13 else "test", 2 * number + label + 1, small, label


@builder
def div2k(root, real):
    for split, number, image, _ in flowers(real):
        start = f"DIV2K_{split.replace('test', 'valid')}"
        image.save(made(root / f"{start}_HR/{number:04}.png"))
        for scale in (2, 4):
            low = image.resize([side // scale for side in image.size], Image.Resampling.BICUBIC)
            low.save(made(root / f"{start}_LR_bicubic/X{scale}/{number:04}x{scale}.png"))


@builder
def kaggle(root, real):
    rows = []
    for split, number, image, label in flowers(real):
        name = np.random.default_rng(number).bytes(5).hex()
        image.save(made(root / f"{split}_images/{name}.jpg"))
        rows.append({"id": name, "brightness": round(np.mean(image), 1), "species": SPECIES[label], "split": split})
    tables = {split: table.drop(columns="split") for split, table in pd.DataFrame(rows).groupby("split")}
    tables["train"].to_csv(root / "train.csv", index=False)
    tables["test"][["id", "brightness"]].to_csv(root / "test.csv", index=False)
    tables["test"][["id"]].assign(species=SPECIES[0]).to_csv(root / "sample_submission.csv", index=False)


@builder
def lists_of_labels(root, real):
    for split, number, image, label in flowers(real):
        image.save(made(root / f"jpg/image_{number:05}.jpg"))
        add_line(root / f"{split}.txt", f"jpg/image_{number:05}.jpg {label}")


@builder
def imagefolder(root, real):
    for split, name, image, _, cells in smears(real):
        image.save(made(root / f"{split}/{name}.jpg"))
        objects = {
            "bbox": [[left, top, right - left, bottom - top] for _, left, top, right, bottom in cells],
            "categories": [label for label, *_ in cells],
        }
        record = {"file_name": f"{name}.jpg", "text": f"A smear of {len(cells)} cells", "objects": objects}
        add_line(root / f"{split}/metadata.jsonl", json.dumps(record))


def clips(real):
    """The digit, speaker, take and file of some recordings."""
    for digit in range(len(DIGITS)):
        for speaker in SPEAKERS:
            for take in range(4):
                yield digit, speaker, take, real / f"spoken-digits/recordings/{digit}_{speaker}_{take}.wav"


def transcripts(digit, take, path):
    """As it is written, and as it is spoken."""
    start = ["This is", "Once more, it is", 'They say "again", and it is', "At last it is"][take]
    end = f"in {path.stat().st_size} bytes."
    return f"{start} {digit} {end}", f"{start} {DIGITS[digit]} {end}"


@builder
def spoken_digits(root, real):
    for *_, path in clips(real):
        shutil.copy(path, made(root / "recordings" / path.name))


@builder
def speech_commands(root, real):
    lists = {2: "validation_list.txt", 3: "testing_list.txt"}
    for digit, speaker, take, path in clips(real):
        name = f"{DIGITS[digit]}/{np.random.default_rng(list(speaker.encode())).bytes(4).hex()}_nohash_{take}.wav"
        shutil.copy(path, made(root / name))
        if take in lists:
            add_line(root / lists[take], name)


@builder
def lj_speech(root, real):
    for digit, speaker, take, path in clips(real):
        name = f"LJ{SPEAKERS.index(speaker) + 1:03}-{4 * digit + take + 1:04}"
        shutil.copy(path, made(root / f"wavs/{name}.wav"))
        add_line(root / "metadata.csv", "|".join([name, *transcripts(digit, take, path)]))


@builder
def libri_tts(root, real):
    for digit, speaker, take, path in clips(real):
        reader = 116 + 57 * SPEAKERS.index(speaker)
        chapter = 2000 * reader + digit
        folder, name = root / f"dev-clean/{reader}/{chapter}", f"{reader}_{chapter}_{take:06}_000000"
        # MindSpore refuses any other rate.
        soundfile.write(made(folder / f"{name}.wav"), resample_poly(soundfile.read(path)[0], 3, 1), 24_000)
        add_line(folder / f"{reader}_{chapter}.trans.tsv", "\t".join([name, *transcripts(digit, take, path)]))


@builder
def audiofolder(root, real):
    for number, (digit, _, _, path) in enumerate(clips(real)):
        soundfile.write(made(root / f"train/{DIGITS[digit]}/{number}.flac"), *soundfile.read(path))


@builder
def manifest(root, real):
    for number, (digit, _, take, path) in enumerate(clips(real)):
        shutil.copy(path, made(copy := root / f"wavs/u{number:03}.wav"))
        with wave.open(str(path)) as clip:
            seconds = round(clip.getnframes() / clip.getframerate(), 3)
        record = {"audio_filepath": str(copy), "duration": seconds, "text": transcripts(digit, take, path)[1]}
        add_line(root / "train_manifest.json", json.dumps(record))


@builder
def imdb(root, real):
    """A review is a line of the flowers' credits, and its rating is part of its name."""
    lines = [line for line in (real / "flowers/LICENSE.txt").read_text("utf-8").splitlines() if " by " in line]
    for number, line in enumerate(lines[:60]):
        split, (label, rating) = "train" if number < 32 else "test", [("neg", 1), ("pos", 8)][number % 2]
        made(root / f"{split}/{label}/{number // 2}_{rating + number % 3}.txt").write_text(line, "utf-8")


def test_they_open_in_both_modes_and_once_the_real_data_is_gone(mnist_files, pytester, few_plugins, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(pytester.path / "home"))
    data = pytester.path / "data"
    for name in ARCHIVES:
        shutil.unpack_archive(mnist_files / f"{name}.zip", data / "unpacked" / name)
    for name, build in BUILDERS.items():
        build(data / name, data / "unpacked")
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_user=Path(__file__).with_name("folder_readers.py").read_text())

    both = pytester.runpytest_subprocess("--dataset-record", "--dataset-mode=both", *few_plugins)
    both.assert_outcomes(passed=2 * TESTS)
    contracts = {file.stem: file.read_text() for file in (pytester.path / "contracts").iterdir()}
    assert contracts.keys() == BUILDERS.keys()
    assert [name for name, text in contracts.items() if str(data) in text or "keep=[" in text] == []

    # The cache stays, so the absolute paths in these twins were written for another folder.
    shutil.rmtree(data)
    pytester.runpytest_subprocess(*few_plugins).assert_outcomes(passed=TESTS)
