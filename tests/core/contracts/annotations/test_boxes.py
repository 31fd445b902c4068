import io

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.contracts.annotations.kinds.boxes import Boxes
from datasets_core.contracts.api.contract import profile_of

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

FRAME = np.float32([24, 16, 24, 16])


def sized(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def from_sized(boxes):
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def centred(boxes):
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])


def from_centred(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def padded(values, blank):
    return np.concatenate([values, np.full((4 - len(values), *values.shape[1:]), blank, values.dtype)])


def jpeg(image):
    Image.fromarray(image).save(buffer := io.BytesIO(), "JPEG", quality=95)
    return buffer.getvalue()


def as_records(image, boxes, labels):
    pairs = zip(sized(boxes).tolist(), labels.tolist(), strict=True)
    return Image.fromarray(image), [
        {"bbox": box, "category_id": label, "area": box[2] * box[3]} for box, label in pairs
    ]


def from_records(image, records):
    boxes = np.reshape([each["bbox"] for each in records], (-1, 4))
    assert [each["area"] for each in records] == pytest.approx(boxes[:, 2] * boxes[:, 3])
    return image, from_sized(boxes), [each["category_id"] for each in records]


#: How a row is written from its image, corners and labels, and how it is read back.
STYLES = {
    "torchvision": (
        lambda image, boxes, labels: (
            image.transpose(2, 0, 1) / np.float32(255),
            {"boxes": boxes, "labels": labels, "iscrowd": np.zeros_like(labels)},
        ),
        lambda image, target: (image.transpose(1, 2, 0) * 255, target["boxes"], target["labels"]),
    ),
    "coco": (as_records, from_records),
    "yolo, with no names": (
        lambda image, boxes, labels: (image, np.column_stack([labels, centred(boxes) / FRAME]).astype("float32")),
        lambda image, boxes: (image, from_centred(boxes[:, 1:]) * FRAME, boxes[:, 0]),
    ),
    "y first, in fractions": (
        lambda image, boxes, labels: (jpeg(image), (boxes / FRAME)[:, [1, 0, 3, 2]], labels),
        lambda image, boxes, labels: (Image.open(io.BytesIO(image)), boxes[:, [1, 0, 3, 2]] * FRAME, labels),
    ),
    "padded, with the class last": (
        lambda image, boxes, labels: (image, padded(np.column_stack([boxes, labels]).astype("int32"), 0)),
        lambda image, boxes: (image, boxes[boxes.any(axis=1), :4], boxes[boxes.any(axis=1), 4]),
    ),
    "padded, with labels and a count": (
        lambda image, boxes, labels: (image, padded(boxes, -1), padded(labels, -1), len(boxes)),
        lambda image, boxes, labels, count: (image, boxes[:count], labels[labels >= 0]),
    ),
}


def written(rows, style):
    return [STYLES[style][0](row["image"], row["boxes"], row["labels"]) for row in rows]


@pytest.mark.parametrize("style", STYLES)
def test_boxes_are_valid_labelled_and_painted_in_the_recorded_style(style, scenes, shown_classes):
    contract = dc.Contract.record(written(scenes(), style))
    twin = stubs.lookalike(contract, size=50)
    counts, shown = set(), []
    for image, boxes, labels in (STYLES[style][1](*row) for row in twin):
        assert len(boxes) == len(labels) and set(labels) <= {1, 2}
        assert (boxes[:, :2] < boxes[:, 2:]).all() and (boxes > -1e-4).all() and (boxes < FRAME + 1e-4).all()
        counts.add(len(boxes))
        middles = centred(boxes)[:, :2].astype(int)
        shown += list(shown_classes(image)[middles[:, 1], middles[:, 0]] == labels)
    assert counts == {0, 1, 2, 3} and np.mean(shown) > 0.8
    assert contract.fidelity.task.startswith("finding") and contract.fidelity.twin > 0.8
    assert contract.differences(twin) == contract.differences(written(scenes(seed=1), style)) == []


def without_masks(rows, **changes):
    names = ("image", "boxes", "labels")
    return [{name: changes[name](row[name]) if name in changes else row[name] for name in names} for row in rows]


@pytest.fixture(scope="module")
def contract(scenes):
    return dc.Contract.record(without_masks(scenes(120, wider=3)))


def test_boxes_stay_inside_images_of_varying_size(contract, scenes):
    twin = stubs.lookalike(contract, size=80)
    assert len({row["image"].shape for row in twin}) == 4
    assert all((row["boxes"][:, 2:] <= row["image"].shape[1::-1]).all() for row in twin)
    assert contract.fidelity.trusted and contract.differences(without_masks(scenes(seed=1, wider=3))) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"boxes": lambda boxes: boxes[:, [2, 3, 0, 1]]}, "inside out"),
        ({"boxes": sized}, "inside out"),
        ({"boxes": lambda boxes: boxes[:, [1, 0, 3, 2]]}, "place down is above"),
        ({"boxes": lambda boxes: boxes * 2}, "width is above"),
        ({"boxes": lambda boxes: boxes / 27}, "width"),
        ({"image": np.fliplr}, "mirrored"),
        ({"labels": lambda labels: labels[:2]}, "'labels[length]'"),
        ({"labels": lambda labels: labels - 1}, "no recorded box has"),
    ],
)
def test_a_check_names_what_is_wrong_with_boxes(contract, scenes, change, words):
    assert words in " ".join(contract.differences(without_masks(scenes(seed=1, wider=3), **change)))


def test_one_box_with_swapped_corners_is_found_and_its_row_named(contract, scenes):
    rows = without_masks(scenes(seed=1, wider=3))
    rows[7]["boxes"][0] = rows[7]["boxes"][0, [2, 3, 0, 1]]
    assert contract.differences(rows) == ["Column 'boxes' has a box that is inside out in 1 of 60 rows. See row 7."]


def test_four_measurements_are_no_boxes_unless_a_role_says_so():
    rng = np.random.default_rng(0)
    rows = [{"b": rng.uniform(1, 9, (count, 4)).cumsum(axis=0)} for count in rng.integers(1, 9, 40)]
    assert not isinstance(profile_of(dc.Contract.record(rows)).kinds["b"], Boxes)
    corners = [{"b": from_sized(rng.uniform(1, 9, (1, 4)))[0]} for _ in range(40)]
    twin = np.array([row["b"] for row in stubs.lookalike(dc.Contract.record(corners, roles={"b": "boxes"}))])
    assert (twin[:, :2] < twin[:, 2:]).all()


def test_many_broken_boxes_give_a_warning(scenes):
    rows = without_masks(scenes())
    rows[:12] = without_masks(rows[:12], boxes=lambda boxes: boxes[:, [2, 3, 0, 1]])
    with pytest.warns(dc.TwinWarning, match="inside out or leave their image"):
        dc.Contract.record(rows)


def test_a_rare_class_and_private_names_stay_out_of_the_file(scenes, tmp_path):
    rows = [{"boxes": row["boxes"], "labels": row["labels"]} for row in scenes()]
    next(row for row in rows if len(row["labels"]))["labels"][0] = 3791
    for row in rows:
        row["names"] = np.array([{1: "tumour", 2: "cyst"}.get(each, "Ann") for each in row["labels"]], "U6")
    for text_values, names in ((False, set()), (True, {"tumour", "cyst"})):
        contract = dc.Contract.record(rows, text_values=text_values)
        contract.save(tmp_path / "c.json")
        assert {word for word in ("tumour", "cyst", "Ann") if f'"{word}"' in (tmp_path / "c.json").read_text()} == names
        assert set(contract.literals()["labels"]) == {1, 2} and contract.differences(rows) == []
