"""Fake mode means no real data."""

import pytest

TRAIN = """
import os
import pandas as pd

def hard_coded():
    return pd.read_csv("data/rows/train.csv")

def listed():
    return os.listdir("link")

def swallowed():
    try:
        return open("data/rows/train.csv").close()
    except OSError:
        return None

def asks_first():
    return os.access("data/rows", os.R_OK)
"""

TESTS = """
import shutil, threading
import pandas as pd
import pytest
import train

@pytest.fixture(scope="module")
def folder(dataset_path):
    return dataset_path("rows", "data/rows", size=20)

@pytest.mark.parametrize("name", ["hard_coded", "listed", "swallowed", "asks_first"])
def test_reads(folder, name):
    getattr(train, name)()

@pytest.fixture
def loaded(folder):
    return train.hard_coded()

def test_in_a_fixture(loaded):
    pass

def test_in_a_thread(folder):
    thread = threading.Thread(target=train.swallowed)
    thread.start()
    thread.join()

def test_sound(folder, dataset_path, tmp_path):
    assert len(pd.read_csv(folder / "train.csv")) == 20
    assert len(pd.read_csv(dataset_path("rows", "data/rows", size=30) / "train.csv")) == 30
    assert open("data/rows-notes.txt").close() is None
    (tmp_path / "a" / "link").mkdir(parents=True)
    shutil.rmtree(tmp_path / "a")

def test_without_the_fixture():
    train.hard_coded()
"""


@pytest.fixture
def project(pytester):
    folder = pytester.mkdir("data") / "rows"
    folder.mkdir()
    (folder / "train.csv").write_text("x\n" + "".join(f"{n * n % 97}.5\n" for n in range(200)))
    (pytester.path / "data" / "rows-notes.txt").touch()
    (pytester.path / "link").symlink_to(folder)
    pytester.makepyfile(train=TRAIN, test_it=TESTS)


def test_a_fake_mode_test_that_reads_the_real_path_fails_and_the_line_is_named(project, run):
    run("--dataset-record", "--dataset-mode=real").assert_outcomes(passed=8)
    result = run("--dataset-mode=both")
    result.assert_outcomes(passed=9, failed=5, errors=1)
    result.stdout.fnmatch_lines(
        [
            "Fake mode read the real files of 'rows'*",
            "*train.py:5 opens *data?rows?train.csv:",
            '    return pd.read_csv("data/rows/train.csv")',
            "Give that code the path that dataset_path returns*",
        ],
        consecutive=True,
    )
    result.stdout.no_fnmatch_line("FAILED*real*]*")
