import pickle
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from stubs._twins.stored import StoredTwin

CONTRACTS = Path(__file__).parents[3] / "examples" / "contracts"


def through_bytes(stored):
    return StoredTwin.decode(stored.encode())


def described(value):
    if isinstance(value, dict):
        return {key: described(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(described, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.flags.writeable, value.tolist()
    return type(value), value


@pytest.mark.parametrize("name", ["flights", "sunspots", "sayings", "smears", "token_ids", "power_demand", "chats"])
def test_a_stored_lookalike_equals_a_new_one(name):
    contract = dc.Contract.load(CONTRACTS / f"{name}.json")
    served = through_bytes(StoredTwin.of_lookalike(contract, "test", 20, 3)).served()
    new = stubs.lookalike(contract, "test", size=20, seed=3)
    if isinstance(new, pd.DataFrame):
        pd.testing.assert_frame_equal(served, new, check_exact=True)
    else:
        assert described(served) == described(new)


def test_a_change_to_one_lookalike_does_not_reach_the_next():
    stored = StoredTwin.of_lookalike(dc.Contract.load(CONTRACTS / "smears.json"), "train", 2, 0)
    stored.served()[0]["image"][:] = 0
    assert stored.served()[0]["image"].any()


def test_a_stored_pipeline_goes_on_from_the_state_of_a_new_one():
    new = stubs.twin("fashion-mnist", size=30, seed=1)
    served = pickle.loads(pickle.dumps(through_bytes(StoredTwin.of_pipeline(new)).served()))
    assert served.spec == new.spec
    first, second = (iter(each.shuffle().batch(8)) for each in (new, served))
    next(first)
    second.load_state_dict(first.state_dict())
    assert described(list(second)) == described(list(first)) != []


def test_large_and_batched_twins_are_left_to_make_their_rows_as_they_are_read():
    assert StoredTwin.of_pipeline(stubs.twin("fashion-mnist", size=10**9)) is None
    assert StoredTwin.of_pipeline(stubs.twin("fashion-mnist", size=10).batch(2)) is None


def test_half_a_file_is_refused():
    content = StoredTwin.of_pipeline(stubs.twin("mnist", size=2)).encode()
    with pytest.raises(msgspec.DecodeError):
        StoredTwin.decode(content[: len(content) // 2])


def test_serving_imports_no_model():
    stored = StoredTwin.of_lookalike(dc.Contract.load(CONTRACTS / "sayings.json"), "train", 3, 0)
    code = (
        "import sys; from stubs._twins.stored import StoredTwin;"
        "rows = StoredTwin.decode(sys.stdin.buffer.read()).served();"
        "print(len(rows), 'datasets_core.contracts' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input=stored.encode()).split() == [b"3", b"False"]
