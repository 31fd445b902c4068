"""A subset of files of fixed records holds the real records, byte for byte."""

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset


def records(content, size):
    return [content[start : start + size] for start in range(0, len(content), size)]


@pytest.mark.parametrize(
    ("name", "labels", "names"), [("test_batch.bin", 1, "batches.meta.txt"), ("test.bin", 2, "fine_label_names.txt")]
)
def test_cifar(tmp_path, name, labels, names):
    content = np.random.default_rng(0).integers(0, 256, (20, labels + 3072), "uint8")
    content[:, :labels] %= 2
    (real := tmp_path / "real/batches").mkdir(parents=True)
    (real / name).write_bytes(content.tobytes())
    (real / names).write_bytes(b"cat\r\ndog\r\n\r\n")
    subset = write_subset(DataFiles(real.parent), tmp_path / "subset", 6) / "batches"
    kept = records((subset / name).read_bytes(), labels + 3072)
    assert len(set(kept)) == 6 and set(kept) <= {row.tobytes() for row in content}
    assert (subset / names).read_bytes() == (real / names).read_bytes()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "float32", "float64"])
def test_idx(tmp_path, dtype):
    size = 3 * np.dtype(dtype).itemsize
    dc.write_idx(
        real := tmp_path / "values.idx", np.frombuffer(np.random.default_rng(0).bytes(20 * size), dtype).reshape(20, 3)
    )
    before, after = real.read_bytes(), write_subset(DataFiles(real), tmp_path / "subset", 6).read_bytes()
    assert after[:4] == before[:4] and len(kept := set(records(after[12:], size))) == 6
    assert kept <= set(records(before[12:], size))
