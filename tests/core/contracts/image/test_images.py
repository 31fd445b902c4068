"""Twins of images: of one size or many, as pixels or as files."""

import io
from collections import Counter
from functools import cache

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of
from datasets_core.contracts.base.sample import Sample
from datasets_core.contracts.stats.quantization import Quantized
from datasets_core.forms.registry import take_in

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

COLOURS = np.array([[190, 90, 50], [120, 150, 40]])


def photos(rows=120, seed=0, sizes=((12, 12),)):
    """Smooth images that are reddish or greenish by their class, and never blue."""
    rng = np.random.default_rng(seed)
    labels, images = np.arange(rows) % 2, []
    for label, size in zip(labels, rng.choice(sizes, rows), strict=True):
        patches = COLOURS[label] + rng.normal(0, 25, (3, 3, 1)) + rng.normal(0, 15, 3)
        images.append(np.array(Image.fromarray(patches.clip(0, 255).astype("uint8")).resize(tuple(size[::-1]))))
    return images, labels


def rows_of(images, labels, change=lambda image: image):
    return [{"image": change(each), "label": int(label)} for each, label in zip(images, labels, strict=True)]


def encoded(image, format="JPEG", mode="RGB"):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image).convert(mode)).save(buffer, format)
    return buffer.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


def twin_images(contract, size=100):
    return [row["image"] for row in stubs.lookalike(contract, size=size)]


def kind_of(contract, name="image"):
    return tag_of(profile_of(contract).kinds[name])


SIZES = ((12, 16), (16, 12), (10, 10))
#: For each way to hold an image: how to get there from rows of red, green and blue bytes, and how to get back.
HOLDINGS = {
    "bytes": (lambda x: x, lambda x: x),
    "unit": (lambda x: x.transpose(2, 0, 1) / np.float32(255), lambda x: x.transpose(1, 2, 0) * 255),
    "normalised": (lambda x: ((x - [124, 116, 104]) / 58).astype("float16"), lambda x: x * 58.0 + [124, 116, 104]),
    "PIL": (Image.fromarray, np.asarray),
    "JPEG": (encoded, lambda x: np.asarray(opened(x))),
}


@cache
def recorded(holding):
    return dc.Contract.record(rows_of(*photos(200, sizes=SIZES), HOLDINGS[holding][0]))


@pytest.mark.parametrize("holding", HOLDINGS)
def test_a_twin_keeps_the_sizes_and_each_class_colour(holding):
    contract, rows = recorded(holding), stubs.lookalike(recorded(holding), size=200)
    assert kind_of(contract) == "picture" and contract.fidelity.trusted and contract.fidelity.transfer > 0.9
    images = [HOLDINGS[holding][1](row["image"]) for row in rows]
    shapes = Counter(each.shape for each in images)
    assert set(shapes) == {(*size, 3) for size in SIZES} and min(shapes.values()) > 40
    colours, labels = np.array([each.mean(axis=(0, 1)) for each in images]), np.array([row["label"] for row in rows])
    assert np.abs([colours[labels == label].mean(axis=0) for label in (0, 1)] - COLOURS).max() < 12
    assert contract.differences(rows) == []


def spoilt(holding, change, every=1):
    images, labels = photos(200, seed=1, sizes=SIZES)
    rows = rows_of(images, labels, HOLDINGS[holding][0])
    for row, image in list(zip(rows, images, strict=True))[::every]:
        row["image"] = change(image)
    return " ".join(recorded(holding).differences(rows))


@pytest.mark.parametrize("holding", ["unit", "JPEG"])
def test_a_check_passes_fresh_images_and_finds_blank_ones_and_swapped_channels(holding):
    hold = HOLDINGS[holding][0]
    assert spoilt(holding, hold) == ""
    assert "holds a blank image" in spoilt(holding, lambda x: hold(x * 0), every=10)
    assert "'image'" in spoilt(holding, lambda x: hold(x[..., ::-1]))
    assert spoilt(holding, lambda x: hold(x * 0), every=200) == ""


def test_a_check_finds_a_changed_scale_even_in_some_rows():
    hold = HOLDINGS["unit"][0]
    assert "on a larger scale" in spoilt("unit", lambda x: hold(x) * 255, every=10)
    assert "blank" in spoilt("unit", lambda x: hold(x) / 255, every=10)
    assert "'image'" in spoilt("unit", lambda x: hold(x) * 2 - 1)


def test_a_check_finds_one_file_that_cannot_be_decoded_and_another_format():
    assert "bytes that are no image" in spoilt("JPEG", lambda x: encoded(x)[:300], every=200)
    assert "another format or mode" in spoilt("JPEG", lambda x: encoded(x, "PNG"), every=5)


def test_damaged_files_are_warned_of_and_pass_their_own_contract():
    rows = rows_of(*photos(), encoded)
    rows[3]["image"] = rows[3]["image"][:300]
    with pytest.warns(dc.TwinWarning, match="cannot be decoded in 0.83% of its rows"):
        contract = dc.Contract.record(rows)
    assert contract.differences(rows) == [] and opened(twin_images(contract, 1)[0]).size == (12, 12)


def test_files_keep_their_formats_and_modes():
    encodings = [("JPEG", "RGB"), ("JPEG", "L"), ("JPEG", "CMYK"), ("PNG", "RGBA"), ("GIF", "P"), ("WEBP", "RGB")]
    images, labels = photos()
    rows = rows_of([encoded(each, *encodings[number % 6]) for number, each in enumerate(images)], labels)
    contract = dc.Contract.record(rows, label=None)
    assert {(each.format, each.mode) for each in map(opened, twin_images(contract))} == set(encodings)


def test_files_keep_their_alpha_and_their_sixteen_bits():
    def with_a_clear_top(image):
        alpha = np.repeat(np.uint8([0, 255]), 72).reshape(12, 12, 1)
        return encoded(Image.fromarray(np.concatenate([image, alpha], axis=2)), "PNG")

    def twelve_bits(image):
        return encoded(Image.fromarray(image[..., 0].astype("uint16") * 16), "PNG")

    clear, deep = (
        np.array(
            [
                np.asarray(opened(each))
                for each in twin_images(dc.Contract.record(rows_of(*photos(), change), label=None))
            ]
        )
        for change in (with_a_clear_top, twelve_bits)
    )
    assert clear[:, :6, :, 3].mean() < 5 and clear[:, 6:, :, 3].mean() > 250
    assert abs(deep.mean() - 155 * 16) < 150 and len(np.unique(deep)) > 100


def test_files_that_happen_to_have_one_length_get_a_twin_of_any_length():
    files = np.array([np.frombuffer(encoded(each, "BMP"), "uint8") for each in photos()[0]])
    contract = dc.Contract.record({"image": files})
    assert contract.spec["image"].shape == (None,) and contract.differences({"image": files}) == []
    assert opened(stubs.lookalike(contract, size=2)["image"][0].tobytes()).format == "BMP"


def test_pil_images_keep_their_modes_and_a_palette_is_warned_of():
    images, labels = photos()
    mixed = [Image.fromarray(each).convert("L" if number % 3 else "RGB") for number, each in enumerate(images)]
    assert {each.mode for each in twin_images(dc.Contract.record(rows_of(mixed, labels), label=None))} == {"L", "RGB"}
    with pytest.warns(dc.TwinWarning, match="palette.*convert"):
        dc.Contract.record(rows_of(images, labels, lambda x: Image.fromarray(x).quantize()), label=None)


def test_classes_that_differ_only_in_texture_do_so_in_the_twin():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    stripes = rng.normal(size=(200, 16, 1)) + rng.normal(0, 0.5, (200, 16, 16))
    images = (128 + 30 * np.where(labels[:, None, None], stripes, stripes.swapaxes(1, 2))).clip(0, 255)
    twin = stubs.lookalike({"image": images.astype("uint8"), "label": labels}, size=200)
    down, across = (np.abs(np.diff(twin["image"].astype(int), axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
    assert np.mean((down > across) == twin["label"]) > 0.95


def test_labels_that_mean_nothing_cannot_be_learnt_from_the_twin_and_recording_says_so():
    from sklearn.svm import SVC

    real = {"image": np.array(photos(1000)[0]), "label": np.random.default_rng(1).permutation(1000) % 2}
    with pytest.warns(dc.TwinWarning, match="can learn nothing from it"):
        twin = stubs.lookalike(real, size=1500)
    x, y = twin["image"].reshape(1500, -1)[:, ::7] / 255, twin["label"]
    assert SVC().fit(x[:500], y[:500]).score(x[500:], y[500:]) < 0.58


def test_without_a_label_the_twin_is_evaluated_by_inpainting():
    fidelity = dc.Contract.record({"image": np.array(photos()[0])}).fidelity
    assert fidelity.task == "filling gaps in 'image'" and fidelity.real > 0.8 and fidelity.trusted


def test_two_columns_of_the_same_scenes_are_warned_of():
    images = np.array(photos()[0])
    with pytest.warns(dc.TwinWarning, match="'dim' shows the same things as 'clean'"):
        dc.Contract.record({"clean": images, "dim": images // 2})
    assert not dc.Contract.record({"one": images, "other": np.array(photos(seed=1)[0])}).warnings


def test_tags_that_the_pixels_tell_are_warned_of_and_other_vectors_are_not():
    images, labels = photos(200, sizes=SIZES)
    colours = np.array([each.mean(axis=(0, 1)) for each in images]) - COLOURS[labels]
    vectors = {
        "tags": (colours > 0).astype("float32"),
        "of_the_class": COLOURS[labels] + np.random.default_rng(1).normal(0, 10, (200, 3)),
        "size": np.array([each.shape[:2] for each in images]),
    }
    contract = dc.Contract.record({"image": images, "label": labels, **vectors})
    (warning,) = contract.warnings
    assert "'image' tells much about 'tags'" in warning and not contract.fidelity.trusted


def test_roles_correct_the_guess_in_both_directions():
    bands = {"image": np.tile(np.array(photos()[0]), 2).astype("float32")}
    assert kind_of(dc.Contract.record(bands)) == "tensor"
    assert images_of_role(bands, "picture").shape == (5, 12, 12, 6)
    assert images_of_role({"image": np.array(photos()[0])}, "tensor").shape == (5, 12, 12, 3)
    with pytest.raises(dc.ArgumentError, match="cannot have the role 'picture'"):
        dc.Contract.record({"image": np.arange(200.0)}, roles={"image": "picture"})


def images_of_role(data, role):
    contract = dc.Contract.record(data, roles={"image": role})
    assert kind_of(contract) == role
    return stubs.lookalike(contract, size=5)["image"]


@pytest.mark.parametrize("copies", [1, 3])
def test_an_unusual_image_is_not_in_the_contract(copies, tmp_path):
    images = np.array(photos(200)[0], "float32")[..., 0]
    images[:copies] = secret = np.random.default_rng(0).choice([0, 98765.5], (12, 12))
    contract = dc.Contract.record({"image": images})
    contract.save(tmp_path / "c.json")
    assert "98765" not in (tmp_path / "c.json").read_text() and stubs.lookalike(contract)["image"].max() < 256
    mixture = profile_of(contract).kinds["image"].model.mixture
    stored = np.vstack([Quantized(mixture[part], 144).values for part in ("basis", "noise")])
    weights = np.linalg.lstsq(np.c_[stored.T, np.ones(144)], secret.ravel(), rcond=None)[0]
    assert np.corrcoef(np.c_[stored.T, np.ones(144)] @ weights, secret.ravel())[0, 1] < 0.6


def test_classes_too_small_to_record_are_warned_of():
    with pytest.warns(dc.TwinWarning, match="100% of its 120 sampled images in classes too small"):
        dc.Contract.record({"image": np.array(photos()[0]), "label": np.arange(120) % 30})


def test_large_images_are_sampled_at_a_small_size_and_come_back_at_their_own():
    rows = [{"image": each} for each in photos(30, sizes=[(300, 400), (400, 200)])[0]]
    held = Sample(take_in(rows)).fields["image"]
    assert {each.shape for each in held.values} == {(64, 85, 3), (128, 64, 3)}
    contract = dc.Contract.record(rows)
    assert {each.shape for each in twin_images(contract, 12)} == {(300, 400, 3), (400, 200, 3)}
    assert contract.differences(rows) == []
    assert "length" in " ".join(contract.differences([{"image": row["image"][::2, ::2]} for row in rows]))


def test_one_nan_in_a_large_image_is_found():
    images = np.array([np.kron(each, np.ones((7, 7, 1), "float32")) for each in photos(30)[0]])
    contract = dc.Contract.record({"image": images})
    images[4, 0, 2, 1] = np.nan
    assert "NaN" in " ".join(contract.differences({"image": images}))


def test_grey_files_of_too_few_entities_for_a_mixture_give_a_twin_that_passes(tmp_path):
    for number, image in enumerate(photos(4)[0]):
        folder = tmp_path / "real" / f"class{number % 2}"
        folder.mkdir(parents=True, exist_ok=True)
        for copy in range(15):
            Image.fromarray(image).convert("L").save(folder / f"{number}_{copy}.png")
    contract = dc.Contract.record(tmp_path / "real")
    assert profile_of(contract).kinds["image"].model.mixture is None
    assert contract.differences(stubs.write_files(contract, tmp_path / "twin", size=200)) == []
