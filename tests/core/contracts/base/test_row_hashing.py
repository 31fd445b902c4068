import tracemalloc

import numpy as np
import pytest

from datasets_core import Column
from datasets_core.contracts.base import row_hashing
from datasets_core.contracts.base.field import Field
from datasets_core.contracts.base.row_hashing import RowHasher, column_hashes, key_hashes
from datasets_core.schema import blocks

TEXTS = ["", "a", "b", "ab", "ba", "a b", "é" * 15, "é" * 16, "x" * 1000, "x" * 1001]


def test_a_text_has_one_hash_however_it_is_held():
    dense = column_hashes(np.array(TEXTS)).tolist()
    assert len(set(dense)) == len(TEXTS)
    assert column_hashes(blocks.ragged([np.array(text) for text in TEXTS])).tolist() == dense
    assert [column_hashes(np.array([text])).item() for text in TEXTS] == dense


def test_a_key_has_one_hash_whatever_rows_are_beside_it():
    field = Field.of("key", Column((), "U1001"), np.array(TEXTS))
    together = key_hashes([field]).tolist()
    assert len(set(together)) == len(TEXTS)
    assert [key_hashes([field.take([row])]).item() for row in range(len(TEXTS))] == together


@pytest.mark.parametrize("shape", [(), (0,), (3,), (5, 7), (40_000,)])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "datetime64[s]"])
def test_an_array_has_one_hash_whatever_rows_are_beside_it(shape, dtype):
    rows = np.random.default_rng(0).integers(0, 200, (9, *shape)).astype(dtype)
    assert column_hashes(rows).tolist() == [column_hashes(row[None]).item() for row in blocks.unpack(rows)]
    assert len(set(column_hashes(rows).tolist())) == len({row.tobytes() for row in blocks.unpack(rows)})


def test_hashing_images_as_wider_numbers_takes_less_memory_than_the_images():
    images = np.ones((500, 64, 64, 3), np.uint8)
    tracemalloc.start()
    hashes, peak = column_hashes(images, np.int64), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes
    assert hashes[0] == column_hashes(images[:1].astype(np.int64))[0]


def test_copies_of_a_tracked_row_get_priorities_of_their_own_after_tracking_is_full(monkeypatch):
    monkeypatch.setattr(row_hashing, "_DUPLICATES_TRACKED", 10)
    hasher = RowHasher()
    priorities = [hasher.add({"x": np.arange(20)}) for _ in range(3)]
    assert [len(set(each)) for each in zip(*priorities, strict=True)] == [3] * 10 + [1] * 10
