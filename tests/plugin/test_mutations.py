"""--dataset-mutate, and the threshold that it proposes."""

import math

import pytest

from pytest_datasets_core._summaries.thresholds import proposal

TESTS = """
import numpy as np
import pandas as pd
import pytest
import datasets_core as dc

def load():
    return pd.read_csv("data/rows.csv")

def score(x, label):
    return ((np.asarray(x) > 1.5) == np.asarray(label)).mean()

def nearest_mean(images, labels):
    images = images.reshape(len(images), -1).astype(float)
    means = np.array([images[:100][labels[:100] == each].mean(axis=0) for each in range(10) if each in labels[:100]])
    guesses = np.unique(labels[:100])[((images[100:, None] - means) ** 2).sum(axis=2).argmin(axis=1)]
    return (guesses == labels[100:]).mean()

@pytest.fixture(scope="module")
def frame(dataset_lookalike):
    return dataset_lookalike("frame", load, size=200)

def test_lookalike(frame, record_property):
    record_property("accuracy", accuracy := score(frame["x"], frame["label"]))
    assert accuracy > 0.8

def test_contract(dataset_contract):
    ((x, label),) = dataset_contract("frame", load, size=200).batch(200)
    assert score(x, label) > 0.8

@pytest.mark.parametrize("sample", [False, True])
def test_path(dataset_path, sample):
    rows = pd.read_csv(dataset_path(f"files{sample:d}", "data/rows.csv", size=200, sample=sample))
    assert score(rows["x"], rows["label"]) > 0.8

def test_factory(dataset_factory):
    assert nearest_mean(*next(iter(dataset_factory("fashion-mnist-mini", size=200).batch(200)))) > 0.4

def test_swap(swap_datasets):
    assert nearest_mean(*next(iter(dc.load("fashion-mnist-mini", size=200).batch(200)))) > 0.4

def test_catalogue_path(dataset_path):
    assert nearest_mean(*next(iter(dc.from_path(dataset_path("fashion-mnist-mini", size=200)).batch(200)))) > 0.4

def test_idx(idx_folder_factory):
    assert nearest_mean(*next(iter(dc.from_path(idx_folder_factory("fashion-mnist")).batch(200)))) > 0.4

def test_blind(frame):
    assert len(frame) == 200

def test_stub(minddata_factory):
    assert len(minddata_factory(2, backend="numpy")) == 2

def test_crashing(frame):
    {True: "fine"}[bool(score(frame["x"], frame["label"]) > 0.8)]

@pytest.mark.no_mutation
def test_exempt(frame):
    assert len(frame) == 200

def test_without_data():
    pass
"""

LEARNING = ["catalogue_path", "contract", "factory", "idx", "lookalike", "path[False]", "path[True]", "swap"]


@pytest.fixture
def project(pytester, run):
    rows = "".join(f"{3 * (n % 2) + math.sin(n * n):.3f},{n % 2}\n" for n in range(400))
    (pytester.mkdir("data") / "rows.csv").write_text(f"x,label\n{rows}")
    pytester.makepyfile(test_it=TESTS)
    assert run("--dataset-record", "--dataset-mode=fake").ret == 0


def section(result, title):
    lines = result.stdout.str().partition(f"= {title} =")[2].partition("\n==")[0].splitlines()[1:]
    return [line.removeprefix("test_it.py::test_") for line in lines]


def named_in(result, title):
    return [line for line in section(result, title) if " " not in line]


@pytest.mark.slow
def test_every_fixture_is_mutated_in_both_modes_and_under_xdist(project, run):
    for flags in [("--dataset-mode=both",), ("-n", "2")]:
        result = run("--dataset-mutate", *flags)
        assert result.ret == 0
        assert named_in(result, "tests that fail on spoilt data") == LEARNING
        assert "passes" not in "".join(section(result, "tests that fail on spoilt data"))
        assert named_in(result, "tests that no mutation fails") == ["blind", "stub"]
        assert section(result, "tests that mutations only crash")[::2] == ["crashing", "  KeyError: False"]
        result.stdout.no_fnmatch_line("*could not be made*")
    assert result.parseoutcomes()["caught"] == 2 * len(LEARNING)


def test_a_threshold_is_proposed_and_a_failing_test_is_not_mutated(project, pytester, run):
    pytester.makepyfile(test_more="def test_failing(dataset_factory):\n    assert not dataset_factory('mnist')")
    result = run("--dataset-mutate", "--dataset-seeds=5", "-k", "lookalike or failing")
    assert (result.parseoutcomes()["failed"], result.parseoutcomes()["caught"]) == (5, 10)
    result.stdout.fnmatch_lines(
        [
            "*= tests that fail on spoilt data =*",
            "test_it.py::test_lookalike",
            "  shuffled_labels: fails 5 of 5; noise: fails 5 of 5",
            "  accuracy: sound * | spoilt 0.4* to 0.5* (median * of 10)",
            "  Proposed threshold: accuracy > 0.[78]*",
        ],
        consecutive=True,
    )
    assert "failing" not in "".join(section(result, "tests that fail on spoilt data"))


@pytest.mark.parametrize(
    ("sound", "spoilt", "words"),
    [
        ([0.92, 0.95], {"noise": [0.5, 0.6]}, "Proposed threshold: score > 0.8"),
        ([0.2, 0.3], {"noise": [2.1, math.nan, math.inf]}, "Proposed threshold: score < 1"),
        ([-0.5, -0.2], {"noise": [0.2, 3]}, "Proposed threshold: score < 0"),
        (
            [0.9, 0.95],
            {"noise": [0.5], "shuffled_time": [0.92]},
            "> 0.7. No threshold separates the runs with shuffled_time",
        ),
        ([0.5, 0.9], {"noise": [0.4, 0.6]}, "No threshold on score separates the sound runs from the spoilt ones."),
        ([0.9, math.nan], {"noise": [0.1]}, "No threshold on score separates the sound runs from the spoilt ones."),
        ([0.9], {"noise": [math.nan]}, "since it is not finite on spoilt data."),
        ([0.9], {}, "Call record_property before the assertion."),
    ],
)
def test_a_threshold_lies_between_the_sound_values_and_the_spoilt_ones(sound, spoilt, words):
    assert list(proposal("score", sound, spoilt, seeds=10))[-1].endswith(words)
