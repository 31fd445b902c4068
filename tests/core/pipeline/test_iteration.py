import json
import subprocess
import sys

import numpy as np
import pytest

import datasets_core as dc
import stubs


@pytest.mark.parametrize("batch_size", [1, 10])
def test_a_completed_pass_advances_the_epoch_and_nothing_else_does(numbers, values, batch_size):
    ds = numbers(10).shuffle().batch(batch_size)
    next(iter(ds)), ds.output_shapes(), list(ds.epoch(5)), list(ds.take(1)), ds.reset()
    assert [values(ds), values(ds)] == [values(ds.epoch(0)), values(ds.epoch(1))]


def test_taking_the_last_item_completes_a_pass(numbers, values):
    ds = numbers(10).shuffle()
    iterator = iter(ds)
    for _ in range(len(ds)):
        next(iterator)
    assert values(ds) == values(ds.epoch(1))


def test_a_plain_iterator_stays_exhausted_and_mindspores_goes_on(numbers):
    plain, counted = iter(numbers(2)), numbers(2).create_dict_iterator(num_epochs=2, output_numpy=True)
    assert [len(list(each)) for each in (plain, plain, counted, counted)] == [2, 0, 2, 2]
    with pytest.raises(dc.StateError, match="All 2 epochs"):
        next(counted)


def test_another_process_repeats_the_same_epochs(numbers, values):
    code = "import datasets_core as dc; print([int(x) for x, in dc.ArrayDataset({'x': range(30)}).shuffle().epoch(2)])"
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == values(numbers(30).shuffle().epoch(2))


@pytest.mark.parametrize("prefetch", [False, True])
@pytest.mark.parametrize("steps", range(5))
def test_a_plain_loop_resumes_and_then_goes_on_to_the_next_epoch(numbers, values, steps, prefetch):
    def make():
        return numbers(10).shuffle().batch(3)

    first = make().prefetch() if prefetch else make()
    list(first)
    iterator = iter(first)
    before = values(next(iterator) for _ in range(steps))
    second = make()
    resumed = iter(second)
    resumed.load_state_dict(json.loads(json.dumps(iterator.state_dict())))
    assert before + values(resumed) == values(make().epoch(1)) and values(second) == values(make().epoch(2))


def test_restoring_reads_a_few_rows_to_compare_and_not_all_that_it_skips(counting_source):
    iterator = iter(dc.Pipeline(counting_source(600)).batch(200))
    next(iterator), next(iterator)
    source = counting_source(600)
    resumed = iter(dc.Pipeline(source).batch(200))
    resumed.load_state_dict(iterator.state_dict())
    list(resumed)
    assert len(source.reads[0]) == 16 and source.reads[1:] == [list(range(400, 600))]


def test_a_state_is_refused_by_a_different_pipeline(numbers):
    state = iter(numbers(10).shuffle().batch(2)).state_dict()
    for other in (
        numbers(10).shuffle(seed=1).batch(2),
        numbers(10).shuffle().batch(3),
        numbers(9).shuffle().batch(2),
        dc.ArrayDataset({"x": np.arange(10) + 1}).shuffle().batch(2),
    ):
        with pytest.raises(dc.ArgumentError, match="different pipeline"):
            iter(other).load_state_dict(state)
    for broken, message in (
        ({**state, "version": 2}, "Upgrade"),
        ({**state, "position": -1}, "not an"),
        ([], "not an"),
    ):
        with pytest.raises(dc.ArgumentError, match=message):
            iter(numbers(10).shuffle().batch(2)).load_state_dict(broken)


def every_operation():
    ds = dc.load("fashion-mnist-mini", size=200).shuffle(seed=3).filter(bool, "label")
    ds = ds.split([0.5, 0.5], stratify="label")[0].split([60, 30])[0].concat(stubs.twin("fashion-mnist", size=10))
    ds = ds.zip(stubs.SyntheticDataset({"z": stubs.Uniform()}, 70)).format_images("unit").cast("label", "int64")
    ds = ds.map(abs, "z").map_batches(dict).rename("z", "w").project(["label", "w"]).shard(2, 1).skip(1).take(30)
    return ds.repeat(2).batch(2, True).padded_batch(2, pad_info={"w": (None, 1)})


def test_a_state_of_format_version_1_still_opens():
    iterator = iter(every_operation())
    iterator.load_state_dict(
        {"version": 1, "pipeline": "0ceb99615127847b", "epoch": 2, "position": 5, "epochs_done": 0}
    )
    assert next(iterator)[0].tolist() == [[4, 7], [4, 8]]


def test_a_twins_state_is_refused_by_another_twin_of_this_release():
    state = iter(stubs.twin("mnist", size=9)).state_dict()
    with pytest.raises(dc.ArgumentError, match="different pipeline"):
        iter(stubs.twin("mnist", size=9, seed=1)).load_state_dict(state)
    with pytest.raises(dc.ArgumentError, match="different pipeline"):
        iter(stubs.twin("mnist", size=9)).load_state_dict({**state, "release": "0.2.0", "position": 10})


def test_an_iterator_retries_the_item_that_failed(numbers, values):
    iterator = iter(stubs.with_error(numbers(4), 2, once=True).prefetch())
    next(iterator), next(iterator)
    with pytest.raises(OSError, match="injected"):
        next(iterator)
    assert values(iterator) == [2, 3]


def test_reading_ahead_does_not_swallow_the_items_before_an_error():
    columns = {"x": stubs.Integers(high=400), "y": stubs.Computed(lambda x: 1 // (int(x) - 399))}
    bad = [int(x) for (x,) in stubs.SyntheticDataset({"x": columns["x"]}, 5000)].index(399)
    seen = []
    with pytest.raises(dc.OperationError, match=f"column 'y' failed on row {bad}:"):
        seen.extend(stubs.SyntheticDataset(columns, 5000))
    assert len(seen) == bad > 5


def test_set_init_step_starts_the_next_pass_there(numbers, values):
    ds = numbers(4).shuffle()
    ds.set_init_step(9)
    assert ds.get_init_step() == 9
    assert [values(ds), values(ds)] == [values(ds.epoch(2))[1:], values(ds.epoch(3))]


def test_a_derived_pipeline_does_not_inherit_what_mindspore_sets(numbers):
    ds = numbers(4)
    ds.__model_hash__ = 1
    assert isinstance(ds, dc.Dataset) and not hasattr(ds.batch(2), "__model_hash__")


def test_a_third_party_can_add_a_backend(numbers):
    dc.register_backend("lists", Lists)
    ds = numbers(3).to("lists").batch(2)
    assert list(ds) == list(ds.create_tuple_iterator(num_epochs=1)) == [([0, 1],), ([2],)]
    with ds.device_que() as queue:
        queue.send()
        assert next(queue) == ([0, 1],)
    with pytest.raises(dc.ArgumentError, match="already"):
        dc.register_backend("torch", Lists)


class Lists(dc.Backend):
    def convert(self, array):
        return array.tolist()


class Shifted:
    """x is the data. `noise` is an augmentation, which draws from the global generator."""

    spec = dc.Spec(x=((), "int64"), noise=((), "float64"))

    def __init__(self, shift):
        self.shift = shift

    def __len__(self):
        return 40

    def read(self, indices):
        return {"x": indices + self.shift, "noise": np.random.random(len(indices))}


@pytest.mark.parametrize("prefetch", [False, True])
def test_a_state_tells_the_data_of_a_users_source_but_not_its_augmentation(values, prefetch):
    def make(shift):
        rows = dc.Pipeline(Shifted(0)) + dc.Pipeline(Shifted(shift))
        return iter(rows.prefetch() if prefetch else rows)

    next(iterator := make(40))
    state = json.loads(json.dumps(iterator.state_dict()))
    (same := make(40)).load_state_dict(state)
    assert values(same) == values(iterator) == list(range(1, 80))
    with pytest.raises(dc.ArgumentError, match=r"column 'x' of Shifted\[40 rows\] held other data"):
        make(41).load_state_dict(state)


def test_a_state_of_release_1_opens_on_a_users_source():
    iterator = iter(dc.Pipeline(Shifted(0)))
    iterator.load_state_dict(
        {"version": 1, "pipeline": "febb395331b206bd", "epoch": 0, "position": 7, "epochs_done": 0}
    )
    assert next(iterator)[0] == 7


def test_saving_a_state_draws_nothing_from_the_global_generator():
    before = repr(np.random.get_state())
    iter(dc.Pipeline(Shifted(0))).state_dict()
    assert repr(np.random.get_state()) == before


def test_a_count_beyond_64_bits_is_refused_by_name(numbers):
    iterator = iter(numbers(3).shuffle().repeat())
    for key in ("epoch", "position"):
        with pytest.raises(dc.ArgumentError, match=rf"'{key}' .* below 2\*\*62"):
            iterator.load_state_dict({**iterator.state_dict(), key: 2**64})
    with pytest.raises(dc.ArgumentError, match="epoch must be below"):
        numbers(3).epoch(2**64)
