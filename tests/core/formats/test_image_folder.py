import gc
import json
import threading
from unittest import mock

import msgspec
import numpy as np
import pytest
import simplejpeg
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.formats.codecs import image as codec
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import parse_layout
from datasets_core.formats.writing import write_drawn, write_splits, write_subset

ORANGE = (250, 120, 10)


def put(root, *paths, mode="RGB", size=(6, 4)):
    for path in map(root.joinpath, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() in Image.registered_extensions() and not path.name.startswith("."):
            Image.new("RGB", size, ORANGE).convert(mode, palette=Image.Palette.ADAPTIVE).save(path)
        else:
            path.write_text("no image")
    return root


def classes(rows):
    return [rows.spec["label"].classes[label] for (label,) in rows.project("label")]


def names(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def opened(monkeypatch):
    """The calls that have a decoder open a file."""
    calls = []
    for module, name in ((Image, "open"), (simplejpeg, "decode_jpeg")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, **k: calls.append(real) or real(*a, **k))
    return calls


def sorts(path):
    return {(each.split, each.suffix, each.mode) for each in DataFiles(path).layout().encodings}


def test_real_flowers_have_their_five_classes_and_pillows_pixels(flowers):
    rows = dc.from_path(flowers)
    assert rows.spec["label"].classes == ("daisy", "dandelion", "roses", "sunflowers", "tulips") and len(rows) == 750
    image, label = next(iter(rows.skip(150)))
    with Image.open(min((flowers / "dandelion").iterdir())) as first:
        assert label == 1 and np.array_equal(image, first)


@pytest.mark.parametrize(
    ("name", "mode", "colour"),
    [
        ("a.JPG", "RGB", ORANGE),
        ("a.Jpeg", "CMYK", ORANGE),
        ("a.jpg", "L", (146,) * 3),
        ("a.png", "LA", (146,) * 3),
        ("a.PNG", "RGBA", ORANGE),
        ("a.png", "P", ORANGE),
        ("a.gif", "P", ORANGE),
        ("a.bmp", "RGB", ORANGE),
        ("a.tiff", "RGB", ORANGE),
        ("a.webp", "RGB", ORANGE),
    ],
)
def test_every_sort_of_file_comes_as_red_green_and_blue(tmp_path, name, mode, colour):
    ((image, _),) = dc.from_path(put(tmp_path, f"cat/{name}", mode=mode))
    assert (image.dtype, image.shape) == (np.uint8, (4, 6, 3)) and np.abs(image - np.array(colour)).max() <= 3


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.full((2, 2), 0x8000, np.uint16)).save(tmp_path / "a.png")
    assert next(iter(dc.from_path(tmp_path)))[0].tolist() == [[[128] * 3] * 2] * 2


def test_stray_files_are_no_rows(tmp_path):
    strays = ["LICENSE.txt", ".DS_Store", "cat/Thumbs.db", "cat/._a.jpg", "dog/.DS_Store", "dog/README"]
    assert classes(dc.from_path(put(tmp_path, "cat/a.jpg", "dog/b.png", *strays))) == ["cat", "dog"]


@pytest.mark.parametrize(
    ("paths", "wanted"),
    [
        (["train/cat/a.png", "val/cat/a.png", "test/cat/a.png"], {"train": 1, "val": 1, "test": 1}),
        (["Train/cat/a.png", "Train/dog/a.png", "seg_test/cat/a.png"], {"train": 2, "test": 1}),
        (["train/a.png", "train/b.png", "test/a.png"], {"train": 2, "test": 1}),
        (["bus/a.png", "car/a.png", "train/a.png"], {"train": 3}),
        (["train/n01/images/a.png", "train/n02/images/a.png"], {"train": 2}),
        (["a.png", "b.png"], {"train": 2}),
    ],
)
def test_split_folders_are_told_from_class_folders(tmp_path, paths, wanted):
    data = DataFiles(put(tmp_path, *paths))
    assert {split: len(data.open(split)) for split in data.splits} == wanted


def test_loose_pictures_have_no_label_and_a_split_folder_opens_by_itself(tmp_path):
    put(tmp_path, "train/cat/a.png", "test/a.png")
    assert list(dc.from_path(tmp_path, "test").spec) == ["image"] == list(dc.from_path(tmp_path / "test", "test").spec)
    assert classes(dc.from_path(tmp_path / "train")) == ["cat"]


def test_without_decoding_a_row_is_the_files_bytes(tmp_path, opened):
    ((content, _),) = dc.from_path(put(tmp_path, "cat/a.jpg"), decode=False)
    assert content.tobytes() == (tmp_path / "cat/a.jpg").read_bytes() and not opened


def test_only_rows_that_are_read_are_decoded_and_in_threads(flowers, opened):
    rows = dc.from_path(flowers, threads=2)
    assert len(rows) == 750 and rows.num_classes() == 5 and not opened
    next(iter(rows.padded_batch(8)))
    assert len(opened) == 8
    assert threads_that_decode(rows) == 2


def threads_that_decode(rows):
    """The caller's decoding waits for another thread's, if one comes. The first read is of a single row."""
    names, company, real = [], threading.Event(), codec.decode

    def waiting_decode(*arguments, **options):
        names.append(threading.current_thread().name)
        if len(set(names)) > 1 or (len(names) > 1 and not company.wait(20)):
            company.set()
        return real(*arguments, **options)

    with mock.patch.object(codec, "decode", waiting_decode):
        list(rows.take(5))
    return len(set(names))


def test_pictures_that_each_fill_a_read_are_still_decoded_in_threads(tmp_path):
    put(tmp_path, *(f"{number}.bmp" for number in range(5)), size=(1000, 800))
    assert threads_that_decode(dc.from_path(tmp_path, threads=2)) == 2


def test_the_threads_end_with_the_pipeline(flowers, wait_until):
    before, rows = set(threading.enumerate()), dc.from_path(flowers, threads=3)
    list(rows.take(30))
    started = set(threading.enumerate()) - before
    assert 1 <= len(started) <= 2
    del rows
    gc.collect()
    wait_until(lambda: not any(thread.is_alive() for thread in started))


def test_pictures_of_one_size_can_be_batched_and_others_are_refused_when_met(tmp_path):
    put(put(tmp_path, "cat/a.png", "cat/b.png", "dog/a.png"), "dog/b.png", size=(5, 5))
    batches = iter(dc.from_path(tmp_path).format_images("unit", "chw").batch(2))
    assert next(batches)[0].shape == (2, 3, 4, 6)
    with pytest.raises(dc.OperationError, match="rows 2, 3.* differing shapes.*padded_batch"):
        next(batches)


def test_a_stated_shape_is_in_the_spec_and_is_checked(tmp_path):
    put(tmp_path, "cat/a.png", "cat/b.png")
    assert dc.from_path(tmp_path, shape=(4, 6)).spec["image"].shape == (4, 6, 3)
    assert next(iter(dc.from_path(tmp_path, shape=(4, 6)).batch(2)))[0].shape == (2, 4, 6, 3)
    with pytest.raises(dc.DamagedFileError, match=r"a.png has the height and width \(4, 6\), not \(6, 4\)"):
        list(dc.from_path(tmp_path, shape=(6, 4)))


@pytest.mark.parametrize(
    "options", [{"shape": 32}, {"decode": "no"}, {"threads": 0}, {"dtype": "int8"}, {"value_range": (1, 1)}]
)
def test_a_bad_option_is_named(tmp_path, options):
    with pytest.raises(dc.ArgumentError, match=next(iter(options))):
        dc.from_path(put(tmp_path, "a.png"), **options)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_000, 65_000])
def test_a_picture_that_claims_too_many_pixels_is_refused_from_its_header(tmp_path, side):
    content = bytearray((put(tmp_path, "a.jpg") / "a.jpg").read_bytes())
    start = content.index(b"\xff\xc0") + 5
    content[start : start + 4] = side.to_bytes(2, "big") * 2
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(dc.DamagedFileError, match="a.jpg claims more than the limit of 89,478,485 pixels"):
        list(dc.from_path(tmp_path))


@pytest.mark.parametrize(("kind", "fault"), [("truncated", "is damaged"), ("html", "an HTML page"), ("empty", "empty")])
def test_a_damaged_picture_is_named_after_the_rows_before_it(tmp_path, kind, fault):
    stubs.damage(put(tmp_path, "cat/a.jpg", "cat/b.jpg", size=(200, 200)) / "cat/b.jpg", kind)
    rows = iter(dc.from_path(tmp_path))
    next(rows)
    with pytest.raises(dc.DamagedFileError, match=f"b.jpg .*{fault}") as caught:
        next(rows)
    assert "delete" not in str(caught.value).lower()


def test_a_circle_of_links_ends(tmp_path):
    (put(tmp_path, "cat/a.png") / "cat/again").symlink_to(tmp_path / "cat")
    assert len(dc.from_path(tmp_path)) == 1


def test_a_layout_keeps_folders_and_sorts_of_file_but_no_pictures_name(tmp_path):
    real = put(tmp_path / "real", *(f"train/cat/alice{n}.JPG" for n in range(9)), "train/cat/alice0.xml")
    put(real, "train/dog/bob/carol.png", "train/dog/Thumbs.db", "test/dog/dave.JPG", mode="L")
    data = DataFiles(real)
    stored = json.dumps(msgspec.to_builtins(data.layout()))
    assert not any(name in stored for name in ("alice", "bob", "carol", "dave"))

    drawn = lambda split, size: data.open("train").repeat().take(size)  # noqa: E731
    twin = write_drawn(drawn, 20, parse_layout(json.loads(stored)), tmp_path / "twin")
    assert set(classes(dc.from_path(twin))) == {"cat", "dog"} and len(dc.from_path(twin)) == 20
    assert set(classes(dc.from_path(twin, "test"))) == {"dog"} and len(dc.from_path(twin, "test")) == 20
    assert sorts(twin) == sorts(real) and {"train/dog/Thumbs.db", "train/cat/stray.xml"} <= names(twin)


@pytest.mark.parametrize(
    "edit",
    [
        {"classes": {"train": [".."]}},
        {"classes": {"train": ["a/../../b"]}},
        {"inner_folder": "../.."},
        {"encodings": [{"suffix": ".png", "format": "PNG", "mode": "L", "class_number": 1}]},
        {"stray_folders": ["cat/../../x"]},
        {"encodings": [{"suffix": ".png", "format": "PNG", "mode": "L", "subfolder": "../.."}]},
        {"strays": ["../x"]},
        {"empty": ["/x"]},
        {"encodings": [{"suffix": ".png/../../x", "format": "PNG", "mode": "L"}]},
    ],
)
def test_no_name_in_a_layout_leaves_the_folder(tmp_path, edit):
    with pytest.raises(dc.ContractFileError):
        parse_layout({**msgspec.to_builtins(DataFiles(put(tmp_path, "cat/a.png")).layout()), **edit})


def test_no_class_of_the_rows_leaves_the_folder(tmp_path):
    layout = DataFiles(put(tmp_path / "real", "cat/a.png")).layout()
    rows = dc.ArrayDataset({"image": np.zeros((1, 2, 2, 3), "uint8"), "label": [0]}, classes={"label": [".."]})
    with pytest.raises(dc.ArgumentError, match="cannot be the name"):
        write_splits({"train": rows}, layout, tmp_path / "twin")
    assert names(tmp_path) == {"real/cat/a.png"}


def test_a_subset_of_real_flowers_is_copied_byte_for_byte(flowers, tmp_path):
    subsets = [
        write_subset(DataFiles(flowers), tmp_path / name, 20, seed) for name, seed in (("a", 0), ("b", 0), ("c", 1))
    ]
    assert names(subsets[0]) == names(subsets[1]) != names(subsets[2])
    copies = sorted(subsets[0].glob("*/*"))
    assert [len(list(folder.iterdir())) for folder in subsets[0].iterdir() if folder.is_dir()] == [4] * 5
    assert all(copy.read_bytes() == (flowers / copy.parent.name / copy.name).read_bytes() for copy in copies)
    assert not any(copy.samefile(flowers / copy.parent.name / copy.name) for copy in copies)


@pytest.mark.parametrize("seed", range(4))
def test_a_subset_has_the_rare_class_and_the_rare_sorts_of_picture_as_a_twin_does(tmp_path, seed):
    real = put(tmp_path / "real", *(f"{name}/{n}.jpg" for name in ("cat", "dog") for n in range(40)), "fox/0.jpg")
    put(put(real, "cat/grey.jpg", mode="L"), "dog/clear.png", mode="RGBA")
    subset = write_subset(DataFiles(real), tmp_path / "subset", 7, seed)
    assert sorted(classes(dc.from_path(subset))) == ["cat"] * 3 + ["dog"] * 3 + ["fox"]
    assert sorts(subset) == sorts(real)
