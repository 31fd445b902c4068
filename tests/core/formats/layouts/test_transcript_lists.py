"""One list names each clip and gives its text, in the dialects that corpora of speech use."""

import numpy as np
import pytest
import soundfile

import datasets_core as dc
import stubs
from datasets_core.formats.codecs.lines import Lines
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

COMMENT = "; Read by Zelda Quenneville\n\n"
#: The list's file, what stands above its lines, and a line.
DIALECTS = {
    "kaldi": ("text", "", "{} {}"),
    "librispeech": ("all.trans.txt", "", "{} {}"),
    "bars": ("list.txt", "", "{}.wav|{}"),
    "bars with comments": ("list.txt", COMMENT, "{}|{}"),
    "tabs": ("list.txt", "", "{}\t{}"),
    "colons": ("sounds.txt", "", "{}: {}"),
    "colons with comments": ("sounds.txt", COMMENT, "{}: {}"),
    "colons between spaces": ("sounds.txt", "", "{} : {}"),
}
WORDS = [first + second for first in ("blo", "cra", "dwi", "fle", "gru") for second in ("nk", "mp", "sh", "zz", "rt")]
NAMES = [f"{['', 'digits/', 'letters/'][number % 3]}say{word}" for number, word in enumerate(WORDS)]
TEXTS = [f"Press {word}: then wait, please" if word < "d" else f"This is {word} speaking" for word in WORDS]


def corpus(root, file, top, line):
    for number, name in enumerate(NAMES):
        (clip := root / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(clip, np.random.default_rng(number).normal(0, 0.1, 400 + number), 8000)
    (root / file).write_text(top + "".join(line.format(*each) + "\n" for each in zip(NAMES, TEXTS, strict=True)))
    return root


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_clip_has_its_text(tmp_path, dialect):
    rows = dc.from_path(corpus(tmp_path, *DIALECTS[dialect]))
    [column] = set(rows.spec) - {"audio", "label", "name_0", "sample_rate"}
    assert [text for (text,) in rows.project([column])] == TEXTS
    assert not any(part.quirks for part in DataFiles(tmp_path).layout().parts["train"].parts)


def test_ljspeechs_list_is_a_table_and_takes_the_options_of_one(tmp_path):
    rows = dc.from_path(corpus(tmp_path, "metadata.csv", "", "{}|{}"), sep="|", header=False)
    assert [text for (text,) in rows.project(["1"])] == TEXTS


@pytest.mark.parametrize("classes", ["0: cat\n1: dog\n2: cow\n", "0 cat\n1 dog\n2 cow\n", "1\tcat\n2\tsea cow\n"])
def test_numbered_classes_are_no_transcripts_of_numbered_clips(tmp_path, classes):
    for number in range(12):
        soundfile.write(tmp_path / f"{number}.wav", np.zeros(100 + number), 8000)
    (tmp_path / "sorts.txt").write_text(classes)
    assert list(dc.from_path(tmp_path).spec) == ["audio", "sample_rate"]
    (tmp_path / "said.txt").write_text("".join(f"{number}: it is {number}\n" for number in range(12)))
    assert "text" in dc.from_path(tmp_path).spec


def test_labels_of_a_few_numbered_clips_are_no_list_of_classes(tmp_path):
    for number in range(12):
        soundfile.write(tmp_path / f"{number}.wav", np.zeros(100 + number), 8000)
    (tmp_path / "said.txt").write_text("0 cat\n1 dog\n2 cat\n3 cow\n")
    assert len(dc.from_path(tmp_path).spec) == 3


def test_the_twins_list_is_in_the_same_dialect_and_holds_nothing_real(tmp_path):
    real = corpus(tmp_path / "real", *DIALECTS["colons with comments"])
    (contract := dc.Contract.record(real)).save(file := tmp_path / "contract.json")
    assert not [word for word in (*WORDS, "Zelda") if word in file.read_text()]
    twin = stubs.write_files(dc.Contract.load(file), tmp_path / "twin", size=20)
    comment, *lines = (twin / "sounds.txt").read_text().splitlines()
    assert comment.startswith(";")
    assert {twin / f"{line.partition(': ')[0]}.wav" for line in lines} == set(twin.rglob("*.wav"))
    assert contract.differences(real) == [] == contract.differences(twin)


def test_a_subset_keeps_the_comment_and_the_lines_of_its_clips(tmp_path):
    real = corpus(tmp_path / "real", *DIALECTS["colons with comments"])
    subset = write_subset(DataFiles(real), tmp_path / "subset", 5)
    assert (subset / "sounds.txt").read_text().startswith(COMMENT)
    assert len(dc.from_path(subset, files=DataFiles(real).layout())) == 5


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a: Note: one\nb: Note: two\nc:\n", [("a", "Note: one"), ("b", "Note: two"), ("c", "")]),
        ("a: one\nb: two\nc d: three\n", [("a", "one"), ("b", "two"), ("c d", "three")]),
        ("a Note: one\nb Note: two\n", [("a", "Note: one"), ("b", "Note: two")]),
        ("C:/a.wav one\nC:/b.wav two\n", [("C:/a.wav", "one"), ("C:/b.wav", "two")]),
        ("a;one\n;two\nc;three\n", [("a", "one"), ("", "two"), ("c", "three")]),
    ],
)
def test_only_a_colon_after_the_name_separates_and_a_separator_starts_no_comment(tmp_path, text, rows):
    (file := tmp_path / "list.txt").write_text(text)
    assert [tuple(each.values()) for each in Lines.of([file], "utf-8", names_samples=True).read(file, "utf-8")] == rows
