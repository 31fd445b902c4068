import numpy as np
import pytest

import datasets_core as dc
import stubs


def test_readers_yield_flat_symmetric_floats_for_any_row_count(tmp_path, monkeypatch):
    stubs.write_idx_folder(tmp_path, train_size=37, test_size=11)
    monkeypatch.setenv("DATASETS_CORE_ROOT", str(tmp_path))
    dc.mnist.fetch()
    reader = dc.mnist.train()
    rows, stored = list(reader()), dc.read_idx(tmp_path / "train-images-idx3-ubyte").reshape(37, 784)
    assert len(rows) == len(list(reader())) == 37 and len(list(dc.mnist.test()())) == 11
    assert rows[0][0].dtype == np.float32 and type(rows[0][1]) is int
    np.testing.assert_allclose([image for image, _ in rows], stored / 255 * 2 - 1, atol=1e-6)


def test_load_dir_gives_flat_unit_floats_of_any_mnist_style_folder(fashion_dir):
    data = dc.mnist.load_dir(fashion_dir)
    assert (data.train_images.shape, data.test_images.shape, data.labels) == ((60000, 784), (10000, 784), 10)
    assert (data.train_images.dtype, data.train_labels.dtype) == (np.float32, np.int64)
    assert (data.test_images.min(), data.test_images.max()) == (0, 1)
    assert data.test_labels[:10].tolist() == [9, 2, 1, 1, 6, 1, 4, 6, 5, 7]


def test_draw_shades_by_quarter_in_every_scale_and_layout():
    image = np.array([[0, 1, 63, 64, 127], [128, 191, 192, 255, 0]], "uint8")
    unit = image.astype("float32") / 255
    for form in (image, image[..., None], image[None], unit, unit * 2 - 1, image.astype(float)):
        assert dc.mnist.draw(form) == " ░░▒▒\n▓▓██ "
    assert dc.mnist.draw(image.ravel(), width=5) == " ░░▒▒\n▓▓██ "
    assert dc.mnist.draw(np.zeros(784)).split("\n") == [" " * 28] * 28


@pytest.mark.parametrize("image", [np.zeros(10), np.zeros((2, 1, 3, 3)), np.zeros((0, 3))])
def test_draw_refuses_what_is_not_one_image(image):
    with pytest.raises(dc.ArgumentError, match="Pass"):
        dc.mnist.draw(image)
