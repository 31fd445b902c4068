"""MindSpore's and Hugging Face's readers take the twins and the subsets of text, CoNLL and JSON files."""

import json
import zipfile
from functools import partial
from itertools import pairwise

import mindspore.dataset as msd
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
SIZE = 60
SQUAD, CONLL_2000 = partial(msd.SQuADDataset, usage="train"), partial(msd.CoNLL2000Dataset, usage="train")


@pytest.fixture
def real_file(mnist_files, tmp_path):
    def extract(archive, name):
        with zipfile.ZipFile(mnist_files / archive) as zipped:
            (tmp_path / name).write_bytes(zipped.read(next(each for each in zipped.namelist() if each.endswith(name))))
        return tmp_path / name

    return extract


@pytest.fixture
def stand_ins(tmp_path):
    """A file's twin and a subset of it. None of the texts `private` may be in its contract."""

    def write(path, private):
        contract = dc.Contract.record(path, label=None)
        contract.save(tmp_path / "contract.json")
        stored = (tmp_path / "contract.json").read_text("utf-8") + str(contract.literals())
        assert not [text for text in private if len(text) > 20 and text[:40] in stored]
        twin = stubs.write_files(contract, tmp_path / "twin", size=SIZE)
        return twin, write_subset(DataFiles(path), tmp_path / "subset", SIZE)

    return write


def theirs(reader, path, *names):
    rows = reader(str(path), shuffle=False, num_parallel_workers=1).create_dict_iterator(1, output_numpy=True)
    return [[row[name].tolist() for name in names] for row in rows]


def ours(path, *names):
    return [[value.tolist() for value in row] for row in dc.from_path(path).project(list(names))]


def test_mindspore_reads_squad(real_file, stand_ins, tmp_path):
    path = real_file("xquad.zip", "xquad.en.json").rename(tmp_path / "train-v1.1.json")
    twin, subset = stand_ins(path, [text for row in ours(path, "context", "question") for text in row])
    for each in (twin, subset):
        rows = theirs(SQUAD, each.parent, "context", "question", "text", "answer_start")
        assert len(rows) == SIZE and rows == ours(each, "context", "question", "answers.text", "answers.answer_start")
    assert len({context for (context,) in ours(twin, "context")}) < SIZE / 3


def test_mindspore_reads_lines(real_file, stand_ins, tmp_path):
    questions = [text for (text,) in ours(real_file("xquad.zip", "xquad.zh.json"), "question")][:300]
    (path := tmp_path / "corpus.txt").write_text("".join(f"{text}\n" for text in questions), "utf-8")
    for each in stand_ins(path, questions):
        assert theirs(msd.TextFileDataset, each, "text") == ours(each, "text") and len(ours(each, "text")) == SIZE


def test_mindspore_reads_conll_and_the_tags_are_valid(real_file, stand_ins, tmp_path):
    real = ours(real_file("wnut17.zip", "emerging.dev.conll"), "tokens", "tags")[:400]
    # CoNLL-2000 has a part of speech between each token and its tag.
    blocks = ("".join(f"{token} NN {tag}\n" for token, tag in zip(*row, strict=True)) for row in real)
    (path := tmp_path / "train.txt").write_text("".join(f"{block}\n" for block in blocks), "utf-8")
    for each in stand_ins(path, [" ".join(tokens) for tokens, _ in real]):
        rows = theirs(CONLL_2000, each.parent, "word", "chunk_tag")
        assert len(rows) == SIZE and rows == ours(each, "tokens", "tags")
        inside = [pair for _, tags in rows for pair in pairwise(["O", *tags]) if pair[1].startswith("I-")]
        assert inside and all(before[2:] == tag[2:] for before, tag in inside)


def test_hugging_face_reads_a_list_of_records(real_file, stand_ins, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    real = ours(real_file("xquad.zip", "xquad.en.json"), "question", "answers.text")[:300]
    records = [{"instruction": question, "output": answers[0]} for question, answers in real]
    (path := tmp_path / "tasks.json").write_text(json.dumps(records, indent=4))
    for each in stand_ins(path, [question for question, _ in real]):
        # Unlike load_dataset, this never asks the hub for a builder.
        rows = datasets.Dataset.from_json(str(each), cache_dir=str(tmp_path / "cache"))
        assert [list(row.values()) for row in rows] == ours(each, "instruction", "output") and len(rows) == SIZE
