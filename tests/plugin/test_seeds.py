import shlex
import shutil

import numpy as np
import pytest

import datasets_core as dc

SUITE = """
import numpy as np
import pytest
import stubs

@pytest.fixture(scope="module")
def shared(dataset_factory):
    return dataset_factory("fashion-mnist-mini", size=20)

@pytest.fixture(scope="module")
def seed(minddata_factory):
    def first(stub):
        return next(iter(stub))[0].tolist()

    options = {"np_types": ["f4"], "output_shapes": [(4,)], "backend": "numpy"}
    given = first(minddata_factory(1, **options))
    return next(seed for seed in range(9) if first(stubs.MindData(1, seed=seed, **options)) == given)

@pytest.mark.parametrize("word", ["a"])
def test_threshold(word, dataset_mode, seed, record_property):
    record_property("accuracy", np.float32(seed / 8 + (dataset_mode == "real")))
    record_property("loss", np.array(np.nan if seed == 4 else 2))
    record_property("note", "words")
    record_property("flag", np.True_)
    assert (dataset_mode, seed) != ("fake", 4)

def test_shared(shared, record_property):
    ((images, _),) = shared.batch(20)
    record_property("brightness", images.mean())

def test_no_data(record_property):
    record_property("unrelated", 1)
"""


def section(result, title):
    start = next(n for n, line in enumerate(result.outlines) if f"= {title} =" in line) + 1
    stop = next(n for n, line in enumerate(result.outlines) if n >= start and line.startswith("="))
    return result.outlines[start:stop]


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_seeds_reach_every_fixture_and_are_summarised_and_the_failing_one_is_replayed(pytester, run, workers):
    pytester.makepyfile(test_x=SUITE)
    result = run("--dataset-mode=both", "--dataset-seed=3", "--dataset-seeds=3", *workers, randomly=True)
    result.assert_outcomes(passed=12, failed=1)
    test = "test_x.py::test_threshold[a]"
    assert section(result, "verdicts depend on the seed") == [
        f"{test} on fake: passed with 2 of 3 seeds; failed with 1 of 3 seeds (4)"
    ]
    assert section(result, "fake and real verdicts differ") == [f"{test}: passed or failed on fake, passed on real"]
    shared, brightness, *rest = section(result, "recorded numbers")
    assert shared == "test_x.py::test_shared" and brightness.count(" to ") == 2
    assert rest == [
        test,
        "  accuracy: fake 0.375 to 0.625 (median 0.5 of 3) | real 1.375 to 1.625 (median 1.5 of 3)",
        "  loss: fake 2 in all 2, and 1 not finite | real 2 in all 2, and 1 not finite",
    ]
    (replay,) = (line for line in result.outlines if line.startswith("replay: "))
    again = run(*shlex.split(replay)[2:])
    again.assert_outcomes(failed=1)
    assert "mode: fake, seed: 4" in again.outlines and "  accuracy: fake 0.5" in again.outlines


def test_one_mode_has_one_range_and_numbers_need_no_flag(pytester, run):
    pytester.makepyfile(test_x=SUITE)
    real = run("--dataset-mode=real", "--dataset-seeds=2")
    real.assert_outcomes(passed=5)
    assert "  accuracy: real 1 to 1.125 (median 1.062 of 2)" in real.outlines and "verdicts" not in real.stdout.str()
    assert "  accuracy: fake 0" in run().outlines


def test_a_contract_is_recorded_once_and_each_seed_has_its_own_twin(pytester, run):
    pytester.makepyfile(
        """
        import numpy as np
        calls, sums = [], set()

        def load():
            calls.append(1)
            return {"x": np.linspace(0, 1, 200)}

        def test_it(dataset_lookalike):
            total = dataset_lookalike("line", load)["x"].sum()
            assert total not in sums and calls == [1]
            sums.add(total)
        """
    )
    run("--dataset-record", "--dataset-mode=fake", "--dataset-seeds=3").assert_outcomes(passed=3)


def test_seeds_import_nothing_where_no_test_uses_data_and_a_bad_count_is_refused(pytester, run):
    pytester.makepyfile("import sys\ndef test_it(): assert not {'numpy', 'stubs', 'datasets_core'} & set(sys.modules)")
    run("--dataset-seeds=3").assert_outcomes(passed=1)
    run("--dataset-seeds=0").stderr.fnmatch_lines(["*how many seeds to try, from 1 to 1000, not 0*"])


OWN_DATA = """
import numpy as np

def load():
    return {"x": np.arange(300) * 1.5}

def test_lookalike(dataset_lookalike, record_property):
    record_property("mean", dataset_lookalike("line", load, size=20)["x"].mean())

def test_path(dataset_path, record_property):
    values = np.loadtxt(dataset_path("file", "real.csv", size=20), skiprows=1)
    record_property("mean", values.mean())
    assert int(values.sum()) % 2
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Before pytester, which unloads every module that was imported under it."""
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "real.csv").write_text("x\n" + "".join(f"{row * row % 97}\n" for row in range(300)))
    dc.Contract.record(folder / "real.csv").save(folder / "contracts" / "file.json")
    dc.Contract.record({"x": np.arange(300) * 1.5}).save(folder / "contracts" / "line.json")
    return folder


def test_lookalikes_and_paths_follow_the_seeds_under_workers(recorded, pytester, run):
    shutil.copytree(recorded, pytester.path, dirs_exist_ok=True)
    pytester.makepyfile(test_x=OWN_DATA)
    result = run("--dataset-mode=both", "--dataset-seeds=8", "-n", "2", "--tb=no")
    ranges = r"  mean: fake [\d.]+ to [\d.]+ \(median .* of 8\) \| real [\d.]+ to [\d.]+ \(median .* of 8\)"
    result.stdout.re_match_lines(
        ["test_x.py::test_lookalike", ranges, "test_x.py::test_path", ranges], consecutive=True
    )
    unsteady = [line.split(": ")[0] for line in section(result, "verdicts depend on the seed")]
    assert unsteady == ["test_x.py::test_path on fake", "test_x.py::test_path on real"]
