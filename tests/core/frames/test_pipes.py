import io
import random
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datasets_core as dc
from datasets_core.frames import FramePipe, to_frames

TYPED = pd.DataFrame(
    {
        "n": np.arange(12, dtype="int16"),
        "x": np.linspace(0, 1, 12, dtype="float32"),
        "plan": pd.Categorical(list("abc") * 4, ["c", "b", "a"], ordered=True),
        "maybe": pd.array([1, None] * 6, "Int64"),
        "when": pd.date_range("2024-01-01", periods=12, tz="UTC"),
        "text": pd.array(list("abcdefghijkl"), "string"),
    }
)
OPERATIONS = {
    "per_row": FramePipe.per_row,
    "concat": FramePipe.concat,
    "shuffle": FramePipe.shuffle,
    "buffered": lambda pipe: pipe.shuffle(buffer_size=4),
    "filter": lambda pipe: pipe.filter(lambda row: True),
    "where": lambda pipe: pipe.where(lambda frame: frame.n >= 0),
}


def column(pipe):
    return [frame.iloc[:, 0].tolist() for frame in pipe]


def counting(sizes):
    numbers = count()
    return FramePipe([pd.DataFrame({"n": list(islice(numbers, size))}) for size in sizes])


def test_rows_may_be_tuples_dicts_scalars_or_strings():
    assert list(to_frames([(1, "a"), (2, "b")], columns=["n", "s"]).as_tuples()) == [(1, "a"), (2, "b")]
    assert list(to_frames([{"n": 1, "s": "a"}, {"s": "b", "n": 2}], 1).as_tuples()) == [(1, "a"), (2, "b")]
    assert list(to_frames([{"n": 1, "s": "a"}], columns=["s"]).as_tuples()) == [("a",)]
    assert column(to_frames(["one", "two", "three"], 2)) == [["one", "two"], ["three"]]
    assert column(to_frames(np.arange(6).reshape(3, 2), 2)) == [[0, 2], [4]]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_types_and_rows_survive_beside_empty_frames(operation):
    frames = [pd.DataFrame(), TYPED[:5], pd.DataFrame(columns=TYPED.columns), TYPED[5:][TYPED.columns[::-1]]]
    result = [frame for frame in OPERATIONS[operation](FramePipe(frames)) if len(frame)]
    pd.testing.assert_frame_equal(pd.concat(result).sort_index(), TYPED, check_index_type=False)
    assert list(OPERATIONS[operation](to_frames([]))) == []


def test_categoricals_of_csv_chunks_stay_categorical():
    pipe = FramePipe(
        lambda: pd.read_csv(io.StringIO("n,plan\n1,b\n2,c\n3,a\n4,\n"), chunksize=1, dtype={"plan": "category"})
    )
    (joined,) = pipe.concat(4)
    assert list(joined.plan.cat.categories) == ["a", "b", "c"] and joined.plan.cat.codes.tolist() == [1, 2, 0, -1]


@given(st.lists(st.integers(0, 9), max_size=12), st.none() | st.integers(1, 30))
def test_results_are_cut_to_the_first_frames_size(sizes, buffer_size):
    size, rows = next(filter(None, sizes), 1), list(range(sum(sizes)))
    kept = [n for n in rows if n % 3]
    wanted = [kept[start : start + size] for start in range(0, len(kept), size)]
    assert column(counting(sizes).where(lambda frame: frame.n % 3 > 0)) == wanted
    assert column(counting(sizes).filter(lambda row: row.n % 3)) == wanted
    shuffled = column(counting(sizes).shuffle(buffer_size=buffer_size))
    assert sorted(n for frame in shuffled for n in frame) == rows and all(len(frame) == size for frame in shuffled[:-1])


def test_shuffle_is_seeded_mixes_frames_and_leaves_global_state_alone():
    state, pipe = random.getstate(), counting([10] * 10)
    assert column(pipe.shuffle()) == column(pipe.shuffle()) != column(pipe.shuffle(seed=1))
    assert len({n // 10 for n in column(pipe.shuffle())[0]}) > 3 and random.getstate() == state


def test_filter_where_and_a_buffered_shuffle_stream_an_endless_source():
    for operate, lead in (
        (lambda pipe: pipe.filter(lambda row: row.n % 2 == 0), 700),
        (lambda pipe: pipe.where(lambda rows: rows.n % 2 == 0), 700),
        (lambda pipe: pipe.shuffle(buffer_size=100), 0),
    ):
        numbers = count()
        frames = list(islice(operate(to_frames(numbers, 10, ["n"])), 50))
        assert [len(frame) for frame in frames] == [10] * 50 and next(numbers) <= (1000 + lead if lead else 610)


def test_an_integer_beside_a_float_stays_an_integer_in_a_row():
    big = 2**60 + 1
    seen = []
    list(to_frames([(big, 0.5)], columns=["n", "x"]).filter(lambda row: seen.append((row["n"], row.x))))
    assert seen == [(big, 0.5)] and type(seen[0][0]) is int


def test_one_frame_is_a_pipe_of_one_frame():
    assert [len(frame) for source in (TYPED, lambda: TYPED) for frame in FramePipe(source)] == [12, 12]


def test_a_missing_verdict_counts_as_false():
    assert column(FramePipe(TYPED).where(lambda frame: frame.maybe > 0)) == [[0, 2, 4, 6, 8, 10]]
    assert column(FramePipe(TYPED).filter(lambda row: row.maybe > 0)) == [[0, 2, 4, 6, 8, 10]]


def test_a_pipe_can_be_iterated_again_unless_its_source_is_spent():
    tuples = counting([2, 2]).shuffle().as_tuples()
    assert list(tuples) == list(tuples) and len(list(tuples)) == 4
    for pipe in (to_frames(iter(range(3))).concat(), FramePipe(pd.read_csv(io.StringIO("n\n1\n"), chunksize=1))):
        assert len(list(pipe)) == 1
        with pytest.raises(dc.StateError, match="only once"):
            list(pipe)


def test_a_predicates_error_comes_after_the_frames_before_it():
    seen = []
    with pytest.raises(dc.OperationError, match="filter failed on frame 4") as caught:
        seen.extend(counting([1] * 6).filter(lambda row: row.n < 4 or next(iter(()))))
    assert len(seen) == 4 and isinstance(caught.value.__cause__, StopIteration)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: FramePipe([TYPED[["n", "x"]], TYPED[["n", "text"]]]), r"lacks \['x'\] and adds \['text'\]"),
        (lambda: to_frames([{"a": 1}, {"b": 1}]), r"Row 1 .* lacks \['a'\] and adds \['b'\]"),
        (lambda: to_frames([(1, 2), (3,)]), "Row 1 has 1 values"),
        (lambda: FramePipe([(1, 2)]), "to_frames"),
        (lambda: FramePipe("table.csv"), "Expected an iterable"),
        (lambda: FramePipe(TYPED).where(lambda frame: frame.n), "12 booleans"),
        (lambda: FramePipe(TYPED).concat(0), "at least 1"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(dc.DatasetError, match=message):
        list(mistake())
