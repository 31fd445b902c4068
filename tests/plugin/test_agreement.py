"""Plain --dataset-record runs each test of a recorded contract on its stand-in and on real rows."""

import pytest

LOADERS = """
import numpy as np
import pytest

def load():
    label = np.arange(600) % 2
    town = np.array(["Ayr", "Oban", "Wick"])[np.arange(600) % 3]
    return {"x": np.random.default_rng(0).normal(3 * label), "town": town, "label": label}
"""

AGREEING = """
import unittest

@pytest.fixture(scope="module")
def rows(dataset_lookalike):
    return dataset_lookalike("rows", load)

def test_accuracy(rows, record_property):
    record_property("accuracy", ((rows["x"] > 1.5) == rows["label"]).mean())
    assert len(rows["x"]) == 256

def test_beside_the_catalogue(dataset_lookalike, dataset_factory):
    assert len(dataset_lookalike("rows", load, size=20)["x"]) == len(dataset_factory("mnist", size=20))

def test_files_of_the_catalogue(dataset_path):
    assert any(dataset_path("mnist", size=10).iterdir())

def test_only_the_catalogue(dataset_factory):
    assert len(dataset_factory("mnist")) == 256

class TestOld(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def give(self, dataset_lookalike):
        self.rows = dataset_lookalike("rows", load)

    def test_runs_once(self):
        assert len(self.rows["x"]) == 256
"""

DISAGREEING = """
def test_a_town(dataset_lookalike):
    assert "Oban" in dataset_lookalike("rows", load, size=100)["town"]

def test_that_agrees(dataset_lookalike):
    dataset_lookalike("rows", load, size=100)
"""


@pytest.mark.parametrize("flags", [(), ("-n", "2")])
def test_the_summary_says_which_tests_agreed_and_how_far_their_numbers_lie_apart(pytester, run, flags):
    pytester.makepyfile(test_it=LOADERS + AGREEING)
    result = run("--dataset-record", *flags)
    result.assert_outcomes(passed=7, skipped=1)
    result.stdout.fnmatch_lines(
        [
            "rows.json: 2 of 2 tests agreed on the twin and on real rows",
            "  test_it.py::test_accuracy: passed on both",
            "    accuracy: 0.9* on the twin, 0.9* on real rows (* apart)",
            "  test_it.py::test_beside_the_catalogue: passed on both",
        ],
        consecutive=True,
    )
    result.stdout.fnmatch_lines(["rows.json: 600 rows, label 'label', AUC * predicting 'label' *"])
    result.stdout.no_fnmatch_line("*verdicts differ*")


def test_a_disagreement_fails_the_run_and_says_what_the_twin_lacks(pytester, run):
    pytester.makepyfile(test_it=LOADERS + DISAGREEING)
    result = run("--dataset-record")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(
        [
            "replay: pytest 'test_it.py::test_a_town[[]fake]' --dataset-record --dataset-seed=0",
            "rows.json: 1 of 2 tests agreed*",
            "  test_it.py::test_a_town: DISAGREED: failed on the twin, passed on real rows",
            "  The twin has stand-ins for the text of 'town'. text_values=True*",
            "  *pass sample=True*",
        ]
    )
    given = run("--dataset-record", "--dataset-mode=fake", "-k", "agrees")
    given.assert_outcomes(passed=1)
    given.stdout.no_fnmatch_line("*real rows*")


def test_a_corner_that_the_stand_in_lacks_is_named(pytester, run):
    pytester.makepyfile(
        """
        import numpy as np, stubs

        def load():
            return {"x": np.random.default_rng(0).normal(size=300)}

        def test_logarithm(dataset_lookalike):
            assert (dataset_lookalike("x", load, columns={"x": stubs.Uniform((), "float64", 1, 2)})["x"] > 0).all()
        """
    )
    lines = [
        "*passed on the twin, failed on real rows",
        "  The real rows have, and the twin lacks: a negative value in 'x'.",
    ]
    run("--dataset-record").stdout.fnmatch_lines(lines)


def test_a_disagreement_without_a_failed_run_fails_too(pytester, run):
    pytester.makepyfile(LOADERS + "\n@pytest.mark.xfail" + DISAGREEING)
    result = run("--dataset-record")
    result.assert_outcomes(passed=2, xfailed=1, xpassed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED


def test_without_a_size_the_real_run_gets_as_many_rows_as_the_twin(pytester, run):
    for split, rows in {"train": 400, "test": 100}.items():
        pytester.makefile(".csv", **{f"data/{split}": "x\n" + "".join(f"{n * n % 97}.5\n" for n in range(rows))})
    pytester.makepyfile(
        """
        def test_it(dataset_path):
            folder = dataset_path("rows", "data")
            assert [len((folder / f"{each}.csv").read_text().split()[1:]) for each in ("train", "test")] == [256, 100]
        """
    )
    run("--dataset-record").assert_outcomes(passed=2)


def test_a_recording_that_fails_is_no_agreement_and_shows_none_of_our_frames(pytester, run):
    pytester.makefile(".csv", rows="<!DOCTYPE html><html>")
    pytester.makepyfile(test_it="def test_rows(dataset_path):\n    dataset_path('rows', 'rows.csv')\n")
    result = run("--dataset-record")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E * */rows.csv is an HTML page*"])
    result.stdout.no_fnmatch_line("*agreed*")
    result.stdout.no_fnmatch_line("*datasets_core/*.py:*")


def test_a_disagreement_shows_the_twins_warning_once(pytester, run):
    pytester.makepyfile(test_it=LOADERS.replace("600", "60") + DISAGREEING.replace("100", "50"))
    result = run("--dataset-record", "-W", "default::datasets_core.TwinWarning")
    result.assert_outcomes(passed=3, failed=1)
    assert result.stdout.str().count("The data has 60 rows") == 1
    result.stdout.fnmatch_lines(["*with a warning: see the warnings summary.", "  The twin is not trusted. The warn*"])
