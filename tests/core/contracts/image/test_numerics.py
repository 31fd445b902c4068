"""The numerical code of the image model, against SciPy and plain formulas."""

import numpy as np
import pytest
from scipy import linalg, ndimage

from datasets_core.contracts.base.downsampling import resize_nearest
from datasets_core.contracts.image import resizing, texture


@pytest.fixture
def stack():
    return np.random.default_rng(0).normal(size=(3, 2, 6, 10)).astype(np.float32)


def zoomed(stack, size, order):
    factors = (1, 1, size[0] / stack.shape[2], size[1] / stack.shape[3])
    return ndimage.zoom(stack, factors, order=order, mode="nearest", grid_mode=True)


def test_upsampling_is_scipys_bilinear_zoom(stack):
    assert resizing.upsample(stack, (13, 17)) == pytest.approx(zoomed(stack, (13, 17), order=1), abs=1e-5)


@pytest.mark.parametrize("size", [(2, 2), (18, 14)])
def test_nearest_resizing_is_scipys_zoom_of_order_zero(stack, size):
    for array in (stack, stack[:, :, ::-1]):
        assert (resize_nearest(array, size, first_axis=2) == zoomed(array, size, order=0)).all()


def test_area_resampling_is_the_mean_over_a_grid_that_both_sizes_divide(stack):
    fine = stack.repeat(4, axis=2).repeat(3, axis=3)
    expected = fine.reshape(3, 2, 4, 6, 3, 10).mean(axis=(3, 5))
    assert resizing.averaged(stack, (4, 3)) == pytest.approx(expected, abs=1e-5)


def test_halving_takes_the_mean_of_each_block_of_four(stack):
    expected = stack.reshape(3, 2, 3, 2, 5, 2).mean(axis=(3, 5))
    assert resizing.averaged(stack, (3, 5)) == pytest.approx(expected, abs=1e-5)


def test_texture_is_the_log_strength_of_the_haar_bands(stack):
    blocks = stack.reshape(3, 2, 3, 2, 5, 2).transpose(0, 1, 2, 4, 3, 5).reshape(3, -1, 4)
    bands = blocks @ linalg.hadamard(4) / 2
    assert texture.texture_of(stack) == pytest.approx(np.log(np.sqrt((bands**2).mean(axis=1)) + 0.01), abs=1e-5)


def test_texture_noise_has_the_texture_and_the_channel_correlation_that_it_was_asked_for():
    covariance = [[1, 0.8], [0.8, 1]]
    real = np.moveaxis(np.random.default_rng(0).multivariate_normal([0, 0], covariance, (4, 64, 64)), 3, 1)
    wanted = np.log([[1.0, 0.5, 0.25, 0.1], [0.2, 1.5, 0.6, 1.0]])
    noise = texture.texture_noise(wanted, 0, np.arange(2), texture.channel_mixing(real), (128, 128))
    assert texture.texture_of(noise) == pytest.approx(wanted, abs=0.05)
    assert np.corrcoef(noise[:, 0].ravel(), noise[:, 1].ravel())[0, 1] == pytest.approx(0.8, abs=0.02)
