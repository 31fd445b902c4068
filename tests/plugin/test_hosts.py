"""Caches that cannot be used, other runs that share one, and plugins that run a test again."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.host import partial_files

TWINS = ".pytest_cache/d/datasets-core-twins"
ONE_TWIN = "def test_twin(dataset_path): assert len(list(dataset_path('mnist', size=10).iterdir())) == 4"


@contextmanager
def read_only(*folders):
    """Gives what to put before a command so that file modes bind it."""
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("needs file modes, and as root setpriv")
    subprocess.run(["chmod", "-R", "a-w", *folders], check=True)
    try:
        yield ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    finally:
        subprocess.run(["chmod", "-R", "u+w", *folders], check=True)


def test_caches_that_were_filled_and_then_made_read_only_are_no_obstacle(pytester, run, few_plugins, monkeypatch):
    monkeypatch.setenv("DATASETS_CORE_CACHE", str(cache := pytester.path / "cache"))
    for name in ("cached.gz", "new.gz"):
        dc.write_idx(name, np.ones(2_000_000, "uint8"))
    dc.read_idx("cached.gz")
    pytester.makepyfile(test_twin=ONE_TWIN)
    run().assert_outcomes(passed=1)
    pytester.makepyfile(
        test_idx="""
        import datasets_core as dc
        def test_idx(): assert dc.read_idx("cached.gz").sum() == dc.read_idx("new.gz").sum() == 2_000_000
        """
    )
    with read_only(cache, pytester.path / ".pytest_cache") as bound:
        flags = [*few_plugins, "-pno:randomly", "--dataset-seeds=2", "--basetemp=temporary"]
        pytester.run(*bound, sys.executable, "-m", "pytest", *flags).assert_outcomes(passed=3)


def test_a_cache_that_cannot_be_entered_holds_no_dataset(tmp_path, monkeypatch):
    (cache := tmp_path / "cache").mkdir(0o400)
    monkeypatch.setenv("DATASETS_CORE_CACHE", str(cache))
    with read_only(cache) as bound:
        done = subprocess.run([*bound, sys.executable, "-m", "datasets_core", "list"], capture_output=True, text=True)
    assert done.returncode == 0 and "cifar100" in done.stdout


def test_a_cache_entry_that_is_only_partly_there_is_passed_over(pytester, run):
    pytester.makepyfile(ONE_TWIN)
    run().assert_outcomes(passed=1)
    next((pytester.path / TWINS).rglob("facts.json")).unlink()
    run().assert_outcomes(passed=1)


def test_stale_twins_are_dropped_unless_another_run_is_writing_one(pytester, run):
    pytester.makepyfile(ONE_TWIN)
    idle, busy = (pytester.path / TWINS / "mnist" / name for name in ("idle", "busy"))
    (idle / f".{'a' * 16}.d.part").mkdir(parents=True)
    busy.mkdir()
    with partial_files.created_folder(busy) as stage:
        run().assert_outcomes(passed=1)
        assert stage.is_dir() and not idle.exists() and len(list(busy.parent.iterdir())) == 2


@pytest.mark.parametrize("workers", ["0", "1"])
def test_each_attempt_of_a_test_counts_its_number_once(pytester, workers):
    pytester.makepyfile(
        """
        scores = [0.9, 0.2, 0.1]

        def test_score(dataset_mode, record_property):
            record_property("score", score := scores.pop())
            assert score > 0.5
        """
    )
    result = pytester.runpytest_subprocess("--reruns=2", "-n", workers)
    result.stdout.fnmatch_lines(["  score: fake 0.1 to 0.9 (median 0.2 of 3)"])
