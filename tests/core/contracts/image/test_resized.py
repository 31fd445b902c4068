import io

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of
from datasets_core.contracts.image.kinds.image import ImageKind

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


@pytest.fixture(autouse=True)
def small_trial_twins(monkeypatch):
    monkeypatch.setattr(ImageKind, "extra_twin_rows", 0)


def scenes(rows=40, seed=0, sides=(24, 30, 36, 48), side=6):
    rng = np.random.default_rng(seed)
    patches = rng.integers(0, 256, (rows, side, side, 3), "uint8")
    return [Image.fromarray(each).resize(tuple(rng.choice(sides, 2))) for each in patches]


def shrunk(image, factor, filter="BICUBIC"):
    return image.resize((image.width // factor, image.height // factor), Image.Resampling[filter])


def pairs(images, change, store=np.asarray):
    return {"lr": [store(change(each)) for each in images], "hr": [store(each) for each in images]}


def jpeg(image):
    image.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()


def found(contract):
    return [rule for rule in profile_of(contract).rules if tag_of(rule) == "resized"]


@pytest.mark.parametrize(("factor", "filter"), [(2, "LANCZOS"), (3, "BOX")])
def test_the_twin_s_small_image_is_its_large_one_resized(factor, filter):
    twin = stubs.lookalike(dc.Contract.record(pairs(scenes(), lambda each: shrunk(each, factor, filter))), size=20)
    for small, large in zip(twin["lr"], twin["hr"], strict=True):
        assert large.shape == (factor * small.shape[0], factor * small.shape[1], 3)
        assert np.abs(np.array(shrunk(Image.fromarray(large), factor, filter), int) - small).mean() < 0.1


def test_a_twin_of_pairs_is_trusted():
    contract = dc.Contract.record(pairs(scenes(120, sides=[32], side=2), lambda each: shrunk(each, 2)))
    assert found(contract) and contract.fidelity.trusted


def test_files_of_one_small_size_are_found_and_checked():
    def files(change, seed):
        return pairs(scenes(seed=seed), lambda each: change(each).resize((16, 16)), jpeg)

    contract = dc.Contract.record(files(lambda each: each, 0))
    assert contract.differences(files(lambda each: each, 1)) == contract.differences(stubs.lookalike(contract)) == []
    assert "'lr' is 'hr' resized" in " ".join(contract.differences(files(lambda each: each.rotate(180), 1)))


def test_large_images_are_matched_although_the_sample_holds_them_smaller():
    data = pairs(scenes(24, sides=(200, 301)), lambda each: shrunk(each, 4))
    contract = dc.Contract.record(data)
    assert [rule.factor for rule in found(contract)] == [4]
    data["lr"][3] = data["lr"][3][:-1]
    assert "in 1 of 24 rows: 'lr' is 'hr' resized to 1/4" in " ".join(contract.differences(data))


def test_other_scenes_at_half_the_size_are_no_pairs():
    data = pairs(scenes(sides=[32]), lambda each: shrunk(each, 2))
    assert not found(dc.Contract.record(data | {"lr": data["lr"][::-1]}))
