import pytest

import datasets_core as dc


@pytest.mark.parametrize(
    ("name", "called"),
    [
        ("data.mdb", "LMDB"),
        ("train/data.mdb", "LMDB"),
        ("train.H5", "HDF5"),
        ("train.tfrecord-00000-of-00008", "TFRecord"),
        ("mnist.pkl.gz", "a pickle"),
        ("train_32x32.mat", "MATLAB"),
        ("training.pt", "PyTorch"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(tmp_path, name, called):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(dc.DatasetNotFoundError, match=f"{name} is .*{called}.* Load the rows with"):
            dc.Contract.record(path)


def test_such_a_file_beside_a_table_does_not_hide_it(tmp_path):
    (tmp_path / "scaler.pkl").write_bytes(b"\x80")
    (tmp_path / "train.csv").write_text("amount,label\n1,0\n2,1\n")
    assert len(dc.from_path(tmp_path)) == 2
