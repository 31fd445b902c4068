"""The promise beneath a user's own loader: the tests in own_loaders.py give one verdict on real files and on twins."""

import argparse
import inspect
import os
import pydoc_data.topics
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from mindspore.mindrecord import FileWriter
from sklearn.datasets import load_breast_cancer

import datasets_core as dc

TOKENS, VOCABULARY = 16, 1000


def write_cifar(folder, archive):
    """Real images from a JPEG copy, repeated to fill the published files."""
    shutil.unpack_archive(archive, folder / "jpeg")
    for split, name in (("train", "data_batch_1.bin"), ("test", "test_batch.bin")):
        images, labels = next(iter(dc.from_path(folder / "jpeg", split, shape=(32, 32)).shuffle().batch(2000)))
        records = np.column_stack([labels.astype(np.uint8), images.transpose(0, 3, 1, 2).reshape(len(images), -1)])
        np.tile(records, (5, 1)).tofile(folder / name)
    for number in range(2, 6):
        os.link(folder / "data_batch_1.bin", folder / f"data_batch_{number}.bin")
    shutil.rmtree(folder / "jpeg")


def write_lines(folder):
    """Lines of Python's manual and of its source code, as padded token ids. The label tells which is which."""
    rows = []
    for label, text in enumerate(["\n".join(pydoc_data.topics.topics.values()), inspect.getsource(argparse)]):
        lines = [re.findall(r"\w+|\S", line)[:TOKENS] for line in dict.fromkeys(text.splitlines())]
        rows += [(words, label) for words in lines if len(words) > 4][:700]
    common = Counter(word for words, _ in rows for word in words).most_common(VOCABULARY - 2)
    ids = {word: number for number, (word, _) in enumerate(common, 2)}
    records = [
        {"input_ids": np.int32([ids.get(word, 1) for word in words] + [0] * (TOKENS - len(words))), "label": label}
        for words, label in map(rows.__getitem__, np.random.default_rng(0).permutation(len(rows)))
    ]
    folder.mkdir()
    for split, part in (("train", records[:1000]), ("test", records[1000:])):
        writer = FileWriter(str(folder / f"{split}.mindrecord"), shard_num=2)
        writer.set_header_size(2**16)
        writer.set_page_size(2**20)
        writer.add_schema({"input_ids": {"type": "int32", "shape": [-1]}, "label": {"type": "int64"}})
        writer.write_raw_data(part)
        writer.commit()


def write_tumours(file):
    tumours = load_breast_cancer(as_frame=True)
    frame = tumours.data.iloc[:, :10].assign(diagnosis=tumours.target_names[tumours.target])
    frame.to_csv(file, sep=";", decimal=",", index=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory, mnist_files, fashion_dir):
    folder = tmp_path_factory.mktemp("data")
    shutil.copytree(fashion_dir, folder / "fashion")
    shutil.unpack_archive(mnist_files / "flowers.zip", folder / "flowers")
    write_cifar(folder / "cifar", mnist_files / "cifar10-jpeg.zip")
    write_lines(folder / "lines")
    write_tumours(folder / "tumours.csv")
    return folder


def verdicts(result):
    return dict(re.findall(r"^test_user.py::(\S+) (PASSED|FAILED|ERROR)", result.stdout.str(), re.MULTILINE))


def test_verdicts_agree_in_both_modes_and_once_the_real_data_is_gone(data, pytester):
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_user=Path(__file__).with_name("own_loaders.py").read_text())
    data.rename(pytester.path / "data")
    flags = ["-v", "-p", "no:randomly", "--tb=line", "-rP"]

    both = pytester.runpytest_subprocess("--dataset-record", "--dataset-mode=both", *flags)
    both.assert_outcomes(passed=10, failed=2)
    failed = [test for test, verdict in verdicts(both).items() if verdict == "FAILED"]
    assert failed == [f"test_quick_start[{mode}-forgets_type_cast]" for mode in ("fake", "real")]
    assert len(re.findall(r"(?m)^\S+: TypeError: .*should be Int32, but got .*uint32", both.stdout.str())) == 2

    shutil.rmtree(pytester.path / "data")
    fake = pytester.runpytest_subprocess(*flags)
    fake.assert_outcomes(passed=5, failed=1)
    assert verdicts(fake)["test_quick_start[forgets_type_cast]"] == "FAILED"
