"""MindSpore opens its files in C++, and fake mode notices all the same."""

import numpy as np
from PIL import Image

TESTS = """
import mindspore.dataset as ds
import pytest

@pytest.mark.parametrize("hard_coded", [False, True])
def test_it(dataset_path, hard_coded):
    folder = dataset_path("images", "data", size=10)
    assert ds.ImageFolderDataset("data" if hard_coded else str(folder)).get_dataset_size()
"""


def test_mindspores_reader_is_refused_the_real_folder(pytester, few_plugins):
    random = np.random.default_rng(0)
    for name in ("cat", "dog"):
        (folder := pytester.path / "data" / name).mkdir(parents=True)
        for number in range(20):
            Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(folder / f"{number}.png")
    pytester.makepyfile(test_it=TESTS)
    result = pytester.runpytest_subprocess("--dataset-record", "-pno:randomly", *few_plugins)
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["Fake mode read the real files of 'images'*", "*test_it.py:7 opens *data:"])
