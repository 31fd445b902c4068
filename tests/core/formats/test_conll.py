import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_of
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
CONLL_2003 = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\n# # I-NP O\n\n# # B-NP O\nLee NNP I-NP B-PER\nran VBD O O\n\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.conll"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def treebank(count):
    random, blocks = np.random.default_rng(0), []
    for number in range(count):
        words = ["".join(each) for each in random.choice(list("aeioklmnst"), (random.integers(3, 9), 5))]
        lines = [f"# sent_id = letter-of-ann-{number}", f"# text = {' '.join(words)}", "1-2\tdu" + "\t_" * 8]
        for place, word in enumerate(words):
            tag, head = random.choice(["NOUN", "VERB"]), random.integers(1, place + 1) if place else 0
            lines.append(f"{place + 1}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{'dep' if head else 'root'}\t_\t_")
        blocks.append("\n".join(lines) + "\n\n")
    return blocks


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        (
            "train.txt",
            CONLL_2003,
            {
                "tokens": [["EU", "#"], ["#", "Lee", "ran"]],
                "column_1": [["NNP", "#"], ["#", "NNP", "VBD"]],
                "column_2": [["B-NP", "I-NP"], ["B-NP", "I-NP", "O"]],
                "tags": [["B-ORG", "O"], ["O", "B-PER", "O"]],
            },
        ),
        (
            "a.txt",
            '#tag\tO\r\n"\tO\r\n\t\r\nLee\tB-PER\r\n',
            {"tokens": [["#tag", '"'], ["Lee"]], "tags": [["O", "O"], ["B-PER"]]},
        ),
        ("a.bio", "O\tsee\nB-FILM\tUp\n\n", {"tags": [["O", "B-FILM"]], "tokens": [["see", "Up"]]}),
        ("a.iob", "1 a\xa0b O\n2 c O\n\n", {"tokens": [["a\xa0b", "c"]], "tags": [["O", "O"]]}),
        ("a.conll", "a\nb\n\nc\n", {"tokens": [["a", "b"], ["c"]]}),
    ],
)
def test_sentences_are_read_and_written_in_their_dialect(saved, lists, copied, name, text, columns):
    path = saved(text, name)
    assert lists(dc.from_path(path)) == columns and copied(path).read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.tsv", "a\tO\nb\tB-X\n\nc\tO\n", "csv"),
        ("a.txt", "O\tsee you\n\nO\tcall me\n\n" * 9, "csv"),
        ("a.txt", "Good day\nGood night\n\n" * 9, "text"),
        ("a.txt", "the DT\ncat NN\n\n" * 9, "conll"),
    ],
)
def test_another_suffix_is_conll_only_if_that_is_plain(saved, name, text, format):
    assert format_of(saved(text, name)).name == format


def test_spaces_at_the_end_of_a_line_are_no_part_of_its_tag(saved, lists):
    assert lists(dc.from_path(saved("a\tO  \nb\tB-X \n")))["tags"] == [["O", "B-X"]]


def test_faults_are_named(saved):
    with pytest.raises(dc.DamagedFileError, match="Line 3 of .*data.conll has 3 fields, and most have 2"):
        dc.from_path(saved("a O\nb O\nNew York B-LOC\n"))
    with pytest.raises(dc.ArgumentError, match="have 4 fields, but names="):
        dc.from_path(saved(CONLL_2003), names=["tokens", "ner"])


def test_a_subset_has_whole_sentences_with_their_own_comments(saved, tmp_path):
    blocks = treebank(30)
    subset = write_subset(DataFiles(saved("".join(blocks), "a.conllu")), tmp_path / "few", 4).read_text()
    assert sum(block in subset for block in blocks) == 4 and subset == "".join(b for b in blocks if b in subset)


def test_a_twin_of_a_treebank_has_trees_and_no_real_comment(saved, tmp_path):
    blocks = treebank(150)
    contract = dc.Contract.record(saved("".join(blocks), "a.conllu"))
    contract.save(tmp_path / "contract.json")
    stored = (tmp_path / "contract.json").read_text() + str(contract.literals())
    assert "letter-of" not in stored and not any(block.split("\n")[1][9:] in stored for block in blocks)
    twin = stubs.write_files(contract, tmp_path / "twin", size=40)
    assert contract.differences(twin) == []
    for block in twin.read_text().split("\n\n")[:-1]:
        _, text, *lines = block.split("\n")
        numbers, words, *_, heads, _, _, _ = zip(*(line.split("\t") for line in lines), strict=True)
        assert text == f"# text = {' '.join(words)}" and numbers == tuple(str(n + 1) for n in range(len(lines)))
        head_of, reached = dict(zip(numbers, heads, strict=True)) | {"0": "0"}, set(numbers)
        for _ in lines:
            reached = {head_of[each] for each in reached}
        assert reached == {"0"} and heads.count("0") == 1


def test_a_check_names_a_new_separator(saved):
    contract = dc.Contract.record(saved(CONLL_2003 * 20))
    assert "the separator is '\\t'" in " ".join(contract.differences(saved(CONLL_2003.replace(" ", "\t") * 20)))
