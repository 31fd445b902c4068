"""A user's tests, which test_folder_readers.py runs on real folders and on twins. Others wrote every reader."""

import copy
import wave
from pathlib import Path

import datasets
import mindspore.dataset as ds
import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from PIL import Image
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

SIZE, RATE = 12, 8000
CELLS, DIGITS = ["Platelets", "RBC", "WBC"], ["zero", "one", "two"]
IN_ORDER = {"shuffle": False, "num_parallel_workers": 1}


@pytest.fixture
def folder(dataset_path):
    return lambda name: dataset_path(name, f"data/{name}", size=SIZE)


def rows_of(dataset):
    return list(dataset.create_dict_iterator(num_epochs=1, output_numpy=True))


def size_of(path):
    with Image.open(path) as image:
        return image.size


def assert_inside(boxes, width, height):
    """The boxes are a corner and a size, in pixels."""
    boxes = np.reshape(boxes, (-1, 4))
    assert (boxes >= 0).all() and (boxes[:, :2] + boxes[:, 2:] <= np.add((width, height), 0.02)).all()


def coco_rows(root, name, task):
    file = root / f"annotations/{name}_train2017.json"
    return rows_of(ds.CocoDataset(str(root / "train2017"), str(file), task, decode=True, **IN_ORDER)), COCO(file)


def test_coco_detection(folder):
    rows, truth = coco_rows(folder("coco"), "instances", "Detection")
    assert len(truth.imgs) == SIZE and len(rows) == len(truth.imgToAnns) > SIZE / 2
    assert sum(len(row["bbox"]) for row in rows) == len(truth.anns) and any(row["iscrowd"].any() for row in rows)
    assert len(truth.cats) == 80 and truth.cats[90]["name"] == "toothbrush"
    for row in rows:
        assert_inside(row["bbox"], *row["image"].shape[1::-1])
        assert set(row["category_id"].ravel()) <= set(truth.cats)


def test_coco_stuff(folder):
    rows, truth = coco_rows(folder("coco"), "instances", "Stuff")
    assert len(rows) == len(truth.imgToAnns) > SIZE / 2
    assert all(row["segmentation"].shape[1] >= 6 for row in rows)


def test_coco_keypoints(folder):
    rows, truth = coco_rows(folder("coco"), "person_keypoints", "Keypoint")
    assert len(rows) == len(truth.imgToAnns) > 1 and truth.cats[1]["keypoints"] == ["nose", "hip", "toe"]
    for row in rows:
        points = row["keypoints"].reshape(len(row["keypoints"]), 3, 3)
        assert set(points[..., 2].ravel()) <= {0, 1, 2}
        assert (points[..., 2] > 0).sum(axis=1).tolist() == row["num_keypoints"].ravel().tolist()
        assert (points[..., :2] <= row["image"].shape[1::-1]).all()


def test_coco_captions(folder):
    rows, _ = coco_rows(folder("coco"), "captions", "Captioning")
    assert [row["captions"].size for row in rows] == [2] * SIZE
    assert all(" " in caption for row in rows for caption in row["captions"].ravel())


@pytest.mark.parametrize(
    ("name", "images", "file"),
    [("coco", "train2017", "annotations/instances_train2017.json"), ("coco_run_lengths", "images", "instances.json")],
    ids=["polygons", "run_lengths"],
)
def test_pycocotools_scores_the_truth_as_perfect(folder, name, images, file):
    root = folder(name)
    truth = COCO(root / file)
    assert len(truth.imgs) == SIZE
    for image in truth.imgs.values():
        assert size_of(root / images / image["file_name"]) == (image["width"], image["height"])
    # An outline that covers no pixel's centre overlaps nothing, not even itself.
    visible = [each for each in truth.anns.values() if truth.annToMask(each).any()]
    assert len(visible) > 0.8 * len(truth.anns)
    for each in visible:
        image = truth.imgs[each["image_id"]]
        assert truth.annToMask(each).shape == (image["height"], image["width"])
    solid = [each for each in visible if each["area"] > 30 and not each["iscrowd"]]
    assert np.median([truth.annToMask(each).sum() / each["area"] for each in solid]) == pytest.approx(1, abs=0.1)
    boxes = [run_lengths.toBbox(truth.annToRLE(each)) - each["bbox"] for each in solid]
    assert np.median(np.abs(boxes)) < 1
    if name == "coco_run_lengths":
        assert all(isinstance(each["segmentation"]["counts"], str) for each in truth.anns.values())

    for kind, field, objects in (("bbox", "bbox", truth.anns.values()), ("segm", "segmentation", visible)):
        wanted = COCO()
        wanted.dataset = copy.deepcopy(truth.dataset | {"annotations": list(objects)})
        wanted.createIndex()
        found = [
            {"image_id": each["image_id"], "category_id": each["category_id"], "score": 1.0}
            | {field: each["bbox"] if kind == "bbox" else truth.annToRLE(each)}
            for each in objects
        ]
        evaluation = COCOeval(wanted, wanted.loadRes(found), kind)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        assert evaluation.stats[0] == pytest.approx(1), kind


@pytest.mark.parametrize(("usage", "count"), [("train", SIZE), ("trainval", 2 * SIZE)])
def test_voc_detection(folder, usage, count):
    dataset = ds.VOCDataset(str(folder("voc")), "Detection", usage, decode=True, **IN_ORDER)
    rows = rows_of(dataset)
    assert len(rows) == count and sorted(dataset.get_class_indexing()) == CELLS
    for row in rows:
        assert_inside(row["bbox"] - [0, 0, 1, 1], *row["image"].shape[1::-1])
    assert np.bincount(np.concatenate([row["label"].ravel() for row in rows])).argmax() == CELLS.index("RBC")


def test_voc_segmentation(folder):
    rows = rows_of(ds.VOCDataset(str(folder("voc")), "Segmentation", "val", decode=True, **IN_ORDER))
    assert len(rows) == SIZE and all(row["target"].shape == row["image"].shape for row in rows)
    colours = {tuple(colour) for row in rows for colour in row["target"].reshape(-1, 3).tolist()}
    assert colours == {(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 0), (224, 224, 192)}


def test_yolo_settings_and_lists_lead_into_this_copy(folder):
    root = folder("yolo")
    settings = yaml.safe_load((root / "data.yaml").read_text())
    assert Path(settings["path"]) == root and settings["names"] == dict(enumerate(CELLS))
    images = [Path(line) for line in (root / settings["train"]).read_text().splitlines()]
    assert sorted(images) == sorted((root / "images/train").iterdir()) and len(images) == SIZE
    labels = [root / f"labels/train/{image.stem}.txt" for image in images]
    boxes = np.vstack([np.loadtxt(file, ndmin=2) for file in labels if file.exists()])
    assert not all(file.exists() for file in labels) and set(boxes[:, 0]) == {0, 1, 2}
    assert_inside(np.hstack([boxes[:, 1:3] - boxes[:, 3:] / 2 + 1e-5, boxes[:, 3:]]), 1, 1)


@pytest.mark.parametrize(("usage", "scale"), [("train", 2), ("valid", 4)])
def test_div2k(folder, usage, scale):
    rows = rows_of(ds.DIV2KDataset(str(folder("div2k")), usage, "bicubic", scale, decode=True, **IN_ORDER))
    assert len(rows) == SIZE
    for row in rows:
        expected = np.array(Image.fromarray(row["hr_image"]).reduce(scale), float)
        assert row["lr_image"].shape == expected.shape and np.abs(row["lr_image"] - expected).mean() < 8


def test_kaggle_tables(folder):
    root = folder("kaggle")
    train, test, submission = (pd.read_csv(root / f"{name}.csv") for name in ("train", "test", "sample_submission"))
    assert list(train) == ["id", "brightness", "species"] and list(test) == ["id", "brightness"]
    assert set(train["species"]) == {"daisy", "roses"} and train["brightness"].dtype == float
    assert list(submission) == ["id", "species"] and submission["id"].equals(test["id"])
    for split, table in (("train", train), ("test", test)):
        assert sorted(table["id"]) == sorted(file.stem for file in (root / f"{split}_images").glob("*.jpg"))
        assert len(table) == SIZE


def test_lists_of_labels(folder):
    root = folder("lists_of_labels")
    train, test = (pd.read_csv(root / f"{name}.txt", sep=" ", names=["file", "label"]) for name in ("train", "test"))
    assert len(train) == len(test) == SIZE and set(train["label"]) == {0, 1}
    assert sorted(root / file for file in [*train["file"], *test["file"]]) == sorted((root / "jpg").iterdir())


def test_ocr_lists(folder):
    root = folder("ocr_lists") / "train"
    table = pd.read_csv(root / "det_gt.txt", sep="\t", names=["file", "words"], quoting=3)
    assert len(table) == SIZE
    for file, words in table.itertuples(index=False):
        words = yaml.safe_load(words)
        corners = np.array([word["points"] for word in words])
        assert corners.shape[1:] == (4, 2) and (corners <= size_of(root / "images" / file)).all()
        assert all(word["transcription"] for word in words)


def loaded(builder, path, **options):
    # All modes share one cache, as a user's do.
    cache = str(Path(__file__).with_name("cache"))
    return datasets.load_dataset(builder, data_dir=str(path), cache_dir=cache, **options)


def test_imagefolder(folder):
    splits = loaded("imagefolder", folder("imagefolder"))
    assert splits.num_rows == {"train": SIZE, "validation": SIZE}
    for row in splits["train"]:
        assert row["text"] and len(row["objects"]["bbox"]) == len(row["objects"]["categories"]) > 0
        assert_inside(row["objects"]["bbox"], *row["image"].size)


def test_audiofolder(folder):
    # The builder needs torchcodec to store an `Audio`, even one that is not to be decoded.
    paths = datasets.Features(audio=datasets.Value("string"), label=datasets.ClassLabel(names=DIGITS))
    rows = loaded("audiofolder", folder("audiofolder"), features=paths)["train"]
    rows = rows.cast_column("audio", datasets.Audio(decode=False))
    assert len(rows) == SIZE and set(rows["label"]) == {0, 1, 2}
    for row in rows:
        header = soundfile.info(row["audio"]["path"])
        assert (header.format, header.subtype, header.samplerate) == ("FLAC", "PCM_16", RATE)


def seconds_of(path):
    with wave.open(str(path)) as clip:
        assert (clip.getframerate(), clip.getsampwidth(), clip.getnchannels()) == (RATE, 2, 1)
        assert np.frombuffer(clip.readframes(clip.getnframes()), "<i2").std() > 10
        return clip.getnframes() / RATE


def test_wave_files_with_labels_in_their_names(folder):
    files = list((folder("spoken_digits") / "recordings").glob("*.wav"))
    digits, speakers, takes = zip(*(file.stem.split("_") for file in files), strict=True)
    assert len(files) == SIZE and set(digits) == {"0", "1", "2"} and 1 < len(set(speakers)) <= 4
    assert all(map(str.isdigit, takes)) and all(0.2 < seconds_of(file) < 1.5 for file in files)


@pytest.mark.parametrize("call", ["first", "second"])
def test_a_manifest_leads_into_this_copy(folder, call):
    root = folder("manifest")
    table = pd.read_json(root / "train_manifest.json", lines=True)
    assert sorted(map(Path, table["audio_filepath"])) == sorted((root / "wavs").iterdir()) and len(table) == SIZE
    assert table["duration"].tolist() == pytest.approx(table["audio_filepath"].map(seconds_of).tolist(), abs=1e-3)


def assert_clips(rows, rate=RATE):
    assert all(row["sample_rate"] == rate and 0.2 < row["waveform"].size / rate < 1.5 for row in rows)


def test_speech_commands(folder):
    root = str(folder("speech_commands"))
    splits = {usage: rows_of(ds.SpeechCommandsDataset(root, usage, **IN_ORDER)) for usage in ("train", "valid", "test")}
    assert sum(map(len, splits.values())) == len(rows_of(ds.SpeechCommandsDataset(root, "all", **IN_ORDER)))
    for rows in splits.values():
        assert {str(row["label"]) for row in rows} == set(DIGITS)
        assert all(len(str(row["speaker_id"])) == 8 for row in rows)
        assert_clips(rows)


def test_lj_speech(folder):
    rows = rows_of(ds.LJSpeechDataset(str(folder("lj_speech")), **IN_ORDER))
    assert len(rows) == SIZE and all(
        " " in str(row[name]) for row in rows for name in ("transcription", "normalized_transcription")
    )
    assert_clips(rows)


def test_libri_tts(folder):
    root = folder("libri_tts")
    rows = rows_of(ds.LibriTTSDataset(str(root), "dev-clean", **IN_ORDER))
    assert len(rows) == SIZE and all(
        " " in str(row[name]) for row in rows for name in ("original_text", "normalized_text")
    )
    for row in rows:
        assert (root / f"dev-clean/{row['speaker_id']}/{row['chapter_id']}/{row['utterance_id']}.wav").exists()
    assert_clips(rows, 24_000)


def test_imdb(folder):
    root = str(folder("imdb"))
    for usage in ("train", "test"):
        rows = rows_of(ds.IMDBDataset(root, usage, **IN_ORDER))
        assert len(rows) == SIZE and {int(row["label"]) for row in rows} == {0, 1}
        assert all(" " in str(row["text"]) for row in rows)
