"""Our frame pipes beside PyTorch's, on the same input."""

import pandas as pd
import pytest
from torch.utils.data.datapipes.dataframe import datapipes as theirs

from datasets_core.frames import to_frames

ROWS, NAMES = [(n, n % 3, f"row {n}") for n in range(23)], ["n", "rest", "text"]


@pytest.fixture
def ours():
    return to_frames(ROWS, 4, NAMES)


@pytest.fixture
def source():
    return list(iter(theirs.ExampleAggregateAsDataFrames(ROWS, 4, NAMES)))


def assert_same(frames, others):
    for frame, other in zip(frames, others, strict=True):
        pd.testing.assert_frame_equal(frame, other, check_index_type=False)


def test_frames_tuples_rows_and_joins_are_the_same(ours, source):
    assert_same(ours, source)
    assert_same(to_frames(range(5), 2), theirs.ExampleAggregateAsDataFrames(range(5), 2))
    assert list(ours.as_tuples()) == list(iter(theirs.DataFramesAsTuplesPipe(source)))
    assert_same(ours.per_row(), theirs.PerRowDataFramesPipe(source))
    assert_same(ours.concat(4), theirs.ConcatDataFramesPipe(source, 4))


def test_filter_and_where_are_the_same(ours, source):
    for pipe in (ours.filter(lambda row: row.rest > 0), ours.where(lambda frame: frame.rest > 0)):
        assert_same(pipe, theirs.FilterDataFramesPipe(source, lambda row: row.rest > 0))


def test_shuffle_gives_the_same_rows_in_frames_of_the_same_sizes(ours, source):
    mine, other = list(ours.shuffle()), list(iter(theirs.ShuffleDataFramesPipe(source)))
    assert list(map(len, mine)) == list(map(len, other))
    assert_same([pd.concat(mine).sort_values("n")], [pd.concat(other).sort_values("n")])
