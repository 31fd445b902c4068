"""A warning's advice suits the input that was recorded."""

import numpy as np
import pytest
import soundfile
from PIL import Image

import datasets_core as dc

COUNT = 800


def gradients():
    """They say nothing of their labels."""
    corners = np.random.default_rng(0).integers(0, 256, (COUNT, 2, 2, 3), "uint8")
    return [Image.fromarray(each).resize((16, 16), Image.Resampling.BILINEAR) for each in corners]


def warnings_of(data):
    with pytest.warns(dc.TwinWarning):
        return " ".join(dc.Contract.record(data).warnings)


@pytest.mark.parametrize("suffix", ["png", "wav"])
def test_class_folders_are_pointed_to_a_sample_and_not_to_roles(tmp_path, suffix):
    for number, image in enumerate(gradients()):
        (file := tmp_path / "ab"[number % 2] / f"{number}.{suffix}").parent.mkdir(exist_ok=True)
        if suffix == "png":
            image.save(file)
        else:
            soundfile.write(file, np.asarray(image).ravel() / 512, 8000)
    text = warnings_of(tmp_path)
    assert "sample=True" in text and "roles=" not in text


def test_arrays_whose_kind_was_guessed_are_pointed_to_roles():
    assert "roles=" in warnings_of({"x": np.stack(gradients()), "label": np.arange(COUNT) % 2})
