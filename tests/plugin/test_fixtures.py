import pytest

import datasets_core as dc
import stubs


def test_wider_scopes_share_data_and_queues_last_as_long_as_their_maker(pytester, run):
    pytester.makepyfile(
        """
        import pytest, datasets_core as dc

        made, left = [], []

        @pytest.fixture(scope="session")
        def data(dataset_factory, dataset_mode):
            made.append(dataset_mode)
            return dataset_factory("fashion-mnist-mini").batch(10)

        @pytest.fixture(scope="module")
        def shared_queue(data):
            queue = data.device_que()
            queue.send()
            return queue

        @pytest.fixture
        def own_queue(data):
            yield (queue := data.device_que())
            queue.send()

        @pytest.mark.parametrize("turn", range(3))
        def test_it(turn, data, shared_queue, own_queue, dataset_mode):
            assert made.count(dataset_mode) == 1 and ("twin" in repr(data)) == (dataset_mode == "fake")
            next(shared_queue)
            for queue in left:
                with pytest.raises(dc.StateError, match="released"):
                    next(queue)
            left.extend([own_queue, data.shuffle().device_que()])
            left[-1].send()
        """
    )
    pytester.makeconftest(
        """
        import threading

        def pytest_terminal_summary(terminalreporter):
            terminalreporter.line(f"threads: {threading.active_count()}")
        """
    )
    result = run("--dataset-mode=both")
    result.assert_outcomes(passed=6)
    assert "threads: 1" in result.outlines


def test_swap_datasets_makes_unchanged_code_follow_the_mode(pytester, run):
    stubs.write_idx_folder(pytester.path / "data", train_size=33, test_size=5)
    pytester.makepyfile(
        production="""
        from concurrent.futures import ThreadPoolExecutor
        from datasets_core import load, mnist

        def rows():
            with ThreadPoolExecutor() as pool:
                loaded = pool.submit(load, "mnist", root="/srv/data").result()
            return len(loaded), len(mnist.load_dir("/srv").train_labels)
        """,
        test_it="""
        import pytest, production

        def test_swapped(swap_datasets, dataset_mode):
            assert production.rows() == {"fake": (256, 256), "real": (33, 33)}[dataset_mode]

        def test_not_swapped():
            with pytest.raises(FileNotFoundError):
                production.rows()
        """,
    )
    run("--dataset-mode=both", "--dataset-root=data", randomly=True).assert_outcomes(passed=3)


OWN_DATA = """
import os, pathlib, numpy as np, pytest

def load():
    pathlib.Path("loader-was-called").touch()
    y = np.arange(400) % 2
    return {"x": np.random.default_rng(0).normal(3 * y + int(os.environ.get("DRIFT", 0))), "y": y}

@pytest.mark.parametrize("turn", range(4))
def test_it(dataset_contract, turn):
    x, y = next(iter(dataset_contract("mine", load, size=100).batch(500)))
    assert len(y) == 100 and ((x > 1.5) == y).mean() > 0.8
"""


def test_the_contract_workflow_from_recording_to_drift(pytester, run, monkeypatch):
    pytester.makepyfile(OWN_DATA)
    called, contract = pytester.path / "loader-was-called", pytester.path / "contracts" / "mine.json"
    for mode in ("fake", "real"):
        run(f"--dataset-mode={mode}").stdout.fnmatch_lines(["*no contract at *mine.json. Run pytest --dataset-record*"])
    assert not contract.parent.exists()

    run("--dataset-record", "-n", "2", randomly=True).assert_outcomes(passed=8)
    recorded = contract.read_bytes()
    assert list(contract.parent.iterdir()) == [contract]
    called.unlink()
    run().assert_outcomes(passed=4)
    assert not called.exists()
    run("--dataset-mode=real", "--dataset-record").assert_outcomes(passed=4)

    monkeypatch.setenv("DRIFT", "2")
    result = run("--dataset-mode=both")
    result.assert_outcomes(passed=4, failed=4)
    result.stdout.fnmatch_lines(["E *'mine' has drifted*--dataset-record*", "E *'x' is distributed differently*"])
    assert contract.read_bytes() == recorded


def test_a_contracts_name_cannot_leave_its_folder(pytester, run):
    pytester.makepyfile("def test_it(dataset_contract): dataset_contract('../x', lambda: {'x': [1]})")
    run("--dataset-record").stdout.fnmatch_lines(["E *becomes part of a file name*"])
    assert not list(pytester.path.rglob("*.json"))


def test_a_loaders_backend_does_not_make_the_modes_differ(pytester, run):
    pytester.makepyfile(
        """
        import numpy as np, datasets_core as dc

        class Lists(dc.Backend):
            convert = staticmethod(np.ndarray.tolist)

        dc.register_backend("lists", Lists)

        def test_it(dataset_contract):
            (x,) = next(iter(dataset_contract("mine", lambda: dc.ArrayDataset({"x": range(300)}).to("lists"))))
            assert isinstance(x, np.ndarray)
        """
    )
    run("--dataset-mode=both", "--dataset-record").assert_outcomes(passed=2)


def test_fake_datasets_serves_no_more_rows_than_the_real_split_has():
    with stubs.fake_datasets(size=700):
        assert [len(dc.load("fashion-mnist-mini", split)) for split in ("train", "test")] == [700, 500]
        assert len(dc.load("fashion-mnist-mini", size=1000)) == 1000
        with pytest.raises(dc.ArgumentError, match="more than the 1000 rows"):
            dc.load("fashion-mnist-mini", size=1001)
