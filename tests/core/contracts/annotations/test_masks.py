import io

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

PALETTE = np.uint8([(0, 0, 0), (128, 0, 0), (0, 128, 0)])


def with_palette(mask):
    image = Image.fromarray(mask)
    image.putpalette(PALETTE.tobytes())
    return image


def png(image):
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def opened(image, mode):
    image = Image.open(io.BytesIO(image)) if isinstance(image, bytes) else image
    assert image.mode == mode
    return np.asarray(image)


def outlined(mask):
    objects = np.pad(mask > 0, 1)
    near = objects[:-2, 1:-1] | objects[2:, 1:-1] | objects[1:-1, :-2] | objects[1:-1, 2:]
    return np.where(near & (mask == 0), 255, mask.astype(np.int64))


#: How a mask of the classes 0, 1 and 2 is written, how it is read back, and the values that it then holds.
STYLES = {
    "an outline to ignore": (outlined, lambda mask: mask, {0, 1, 2, 255}),
    "0 and 255": (lambda mask: np.uint8(mask > 0) * np.uint8(255), lambda mask: mask / 255, {0, 1}),
    "floats on one plane": (lambda mask: np.float32(mask > 0)[None], lambda mask: mask[0], {0, 1}),
    "one-hot": (lambda mask: np.eye(3, dtype="float32")[mask], lambda mask: mask @ [10, 11, 12] - 10, {0, 1, 2}),
    "colours": (lambda mask: PALETTE[mask], lambda mask: mask @ [1, 2, 9] / 128, {0, 1, 2}),
    "a palette": (with_palette, lambda mask: opened(mask, "P"), {0, 1, 2}),
    "a file": (lambda mask: png(with_palette(mask)), lambda mask: opened(mask, "P"), {0, 1, 2}),
}


@pytest.mark.parametrize("style", STYLES)
def test_a_mask_holds_real_classes_where_its_image_shows_them(style, scenes, shown_classes):
    write, read, values = STYLES[style]
    wider = 2 if style in ("a file", "a palette") else 0
    real, fresh = ([(row["image"], write(row["mask"])) for row in scenes(50, seed, wider)] for seed in (0, 1))
    contract = dc.Contract.record(real)
    twin = stubs.lookalike(contract, size=30)
    assert all(read(mask).shape == image.shape[:2] for image, mask in twin)
    classes = np.concatenate([read(mask) for _, mask in twin], axis=None)
    shown = np.concatenate([shown_classes(image) for image, _ in twin], axis=None).clip(0, max(values - {255}))
    assert set(classes) == values and np.mean((shown == classes)[(classes > 0) & (classes < 255)]) > 0.9
    assert contract.differences(twin) == contract.differences(fresh) == []


@pytest.fixture(scope="module")
def contract(scenes):
    return dc.Contract.record([{"image": row["image"], "label": row["mask"]} for row in scenes(120)])


def test_a_mask_named_label_is_judged_as_a_mask(contract):
    assert contract.label is None
    assert contract.fidelity.task == "finding 'label' from pixels" and contract.fidelity.trusted


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda mask: mask + np.uint8(mask > 0), "no recorded class"),
        (np.fliplr, "mirrored"),
        (np.zeros_like, "share of"),
        (lambda mask: mask[:8], "shape"),
    ],
)
def test_a_check_names_what_is_wrong_with_a_mask(contract, scenes, change, words):
    rows = [{"image": row["image"], "label": change(row["mask"])} for row in scenes(seed=1)]
    assert words in " ".join(contract.differences(rows))


def test_each_box_has_a_plane_that_it_encloses(scenes):
    rows = scenes()
    for row in rows:
        row["masks"] = np.zeros((len(row["boxes"]), *row.pop("mask").shape), bool)
        for plane, (left, top, right, bottom) in zip(row["masks"], row["boxes"].astype(int), strict=True):
            plane[top:bottom, left:right] = True
    twin = stubs.lookalike(rows, size=20)
    boxes = [list(Image.fromarray(plane).getbbox()) for row in twin for plane in row["masks"]]
    assert boxes and boxes == [box for row in twin for box in row["boxes"].tolist()]


def test_a_rare_value_stays_out_of_the_contract(scenes):
    rows = [{"image": row["image"], "mask": row["mask"]} for row in scenes(40)]
    rows[0]["mask"][:5, :5] = 77
    contract = dc.Contract.record(rows)
    assert contract.literals()["mask"] == [0, 1, 2] and contract.differences(rows) == []


def test_an_image_is_refused_as_a_mask(scenes):
    with pytest.raises(dc.DatasetError, match="not 256 classes or fewer"):
        dc.Contract.record([{"image": row["image"]} for row in scenes(5)], roles={"image": "mask"})
