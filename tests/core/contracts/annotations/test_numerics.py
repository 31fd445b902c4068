"""The numerical code of boxes and masks, against SciPy, scikit-learn and plain formulas."""

import numpy as np
import pytest
from scipy import ndimage, stats
from sklearn.metrics import r2_score

from datasets_core.contracts.annotations import random_fields
from datasets_core.contracts.annotations.appearance_fitting import fit_appearance
from datasets_core.contracts.annotations.box_masks import BoxMasks
from datasets_core.contracts.annotations.placement import BoxPlacement, Objects
from datasets_core.contracts.annotations.scene import Scene, dilated, explained_variance


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_dilation_is_scipys(rng):
    cells = rng.random((9, 14)) < 0.1
    assert (dilated(cells) == ndimage.binary_dilation(cells)).all()


def test_explained_variance_is_the_r2_of_the_class_means(rng):
    classes = rng.integers(0, 3, (2, 8, 9))
    pixels = rng.normal(classes[..., None] * [1, 0.2], [1, 2])
    for found, image, labels in zip(explained_variance(pixels, classes), pixels, classes, strict=True):
        means = np.array([image[labels == each].mean(axis=0) for each in range(3)])
        expected = r2_score(image.reshape(-1, 2), means[labels.ravel()], multioutput="variance_weighted")
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("spacing", [1, 4, 8])
def test_value_noise_is_standard_normal_and_has_its_stated_autocorrelation(spacing):
    field = random_fields.value_noise(0, np.arange(1000), 1, (32, 32), (spacing, spacing))[:, 0]
    assert stats.kstest(field[:, ::4, ::4].ravel(), "norm").statistic < 0.02
    for lag in (1, 3, 6):
        found = np.corrcoef(field[:, lag:].ravel(), field[:, :-lag].ravel())[0, 1]
        assert found == pytest.approx(random_fields.autocorrelation(spacing, lag), abs=0.04)


def test_an_ellipse_in_a_box_comes_back_as_one():
    down, across = np.mgrid[-1:1:40j, -1:1:60j]
    ellipse = down**2 + across**2 <= 1
    objects = Objects(np.array([1]), np.array([[0.0, 0, 1, 1]]), np.array([0]))
    masks = BoxMasks.of_classes("boxes", objects, [ellipse.astype(int)], 2)
    ((*_, drawn),) = masks.shapes(objects, ellipse.shape)
    assert (drawn & ellipse).sum() / (drawn | ellipse).sum() > 0.85


def test_drawn_boxes_follow_the_fitted_sizes_and_places(rng):
    sides = rng.uniform(0.1, 0.3, (600, 1)) * [1.5, 1]
    starts = rng.beta([2, 5], [5, 2], (600, 2)) * (1 - sides)
    real = Objects(np.ones(600, int), np.hstack([starts, starts + sides]), np.zeros(600, int))
    twin = BoxPlacement.fit(real, 1, None, 5).draw(real.counts, None, 0, np.arange(600))
    assert stats.ks_2samp(real.corners, twin.corners).statistic.max() < 0.1


def test_painted_classes_have_the_real_colours_and_smoothness(rng):
    classes = np.zeros((40, 32, 32), np.uint8)
    classes[:, 4:28, 4:28] = 1
    smooth = ndimage.gaussian_filter(rng.normal(size=(40, 32, 32, 1)), (0, 1.5, 1.5, 0), mode="wrap")
    real = np.where(classes[..., None], 5 + np.exp(4 * smooth), rng.normal(size=smooth.shape))
    scene = Scene.of_classes(classes)
    twin = fit_appearance([(real, scene)], 2, 5).colours(scene, 0, np.arange(40))
    for number in (0, 1):
        assert stats.ks_2samp(real[classes == number].ravel(), twin[classes == number].ravel()).statistic < 0.05

    def neighbour_correlation(pixels):
        return stats.spearmanr(pixels[:, 4:27, 4:28].ravel(), pixels[:, 5:28, 4:28].ravel()).statistic

    assert neighbour_correlation(twin) == pytest.approx(neighbour_correlation(real), abs=0.06)
