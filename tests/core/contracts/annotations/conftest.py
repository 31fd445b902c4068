import numpy as np
import pytest

COLOURS = np.array([(30, 30, 30), (200, 40, 40), (40, 40, 200)])


@pytest.fixture(scope="session")
def scenes():
    """Rows of dark images with up to three boxes, red for label 1 and blue for label 2, and their mask."""

    def make(count=60, seed=0, wider=0):
        rng, rows = np.random.default_rng(seed), []
        for width, boxes in rng.integers([24, 0], [25 + wider, 4], (count, 2)):
            sides, mask = rng.integers(4, [10, 8], (boxes, 2)), np.zeros((16, width), np.uint8)
            starts, labels = rng.integers(0, [width + 1, 17] - sides), rng.integers(1, 3, boxes)
            corners = np.hstack([starts, starts + sides])
            for (left, top, right, bottom), label in zip(corners, labels, strict=True):
                mask[top:bottom, left:right] = label
            image = (COLOURS[mask] + rng.integers(-20, 20, (16, width, 3))).astype(np.uint8)
            rows.append({"image": image, "boxes": corners.astype(np.float32), "labels": labels, "mask": mask})
        return rows

    return make


@pytest.fixture(scope="session")
def shown_classes():
    """The class of each pixel of such an image, by its colour."""
    return lambda image: np.abs(np.asarray(image)[:, :, None].astype(int) - COLOURS).sum(axis=3).argmin(axis=2)
