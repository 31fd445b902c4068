import json

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
ROWS = [{"a": 1, "b": "é"}, {"a": 2, "b": "y"}]
NESTED = [
    {"id": 7, "turns": [{"id": 1, "words": ["a"]}, {"id": 2, "words": ["b", "c"]}], "topic": "x"},
    {"id": 8, "turns": [{"id": 3, "words": ["d"]}], "topic": "x"},
]


@pytest.fixture
def saved(tmp_path):
    def save(value, name="data.json", **spelling):
        (tmp_path / name).write_text(json.dumps(value, **spelling), "utf-8")
        return tmp_path / name

    return save


def squad():
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("aeioklmnst"), (300, 5))]

    def say(count):
        return " ".join(random.choice(words, count))

    def paragraph():
        answers = ([{"text": say(2), "answer_start": 3}] for _ in range(random.integers(3, 9)))
        return {"context": say(40), "qas": [{"question": say(7), "answers": each} for each in answers]}

    articles = [{"title": say(1), "paragraphs": [paragraph() for _ in range(5)]} for _ in range(12)]
    return {"version": "v2.0", "author": "Ann Lee", "phone": 5550123, "data": articles, "by": {"ann@x.org": 1}}


def paragraphs(document):
    return [paragraph for article in document["data"] for paragraph in article["paragraphs"]]


@pytest.mark.parametrize("spelling", [{}, {"indent": "\t", "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize(
    ("document", "columns"),
    [
        (ROWS, {"a": [1, 2], "b": ["é", "y"]}),
        ({"version": 2, "rows": ROWS, "next": None}, {"a": [1, 2], "b": ["é", "y"]}),
        ({"k": ROWS[0], "j": ROWS[1]}, {"id": ["k", "j"], "a": [1, 2], "b": ["é", "y"]}),
        ({"k": {"id": 5}, "j": {"id": 6}}, {"key": ["k", "j"], "id": [5, 6]}),
        ([{"turns": ROWS}, {"turns": ROWS[:1]}], {"turns.a": [[1, 2], [1]], "turns.b": [["é", "y"], ["é"]]}),
        (NESTED, {"outer_id": [7, 7, 8], "topic": ["x"] * 3, "id": [1, 2, 3], "words": [["a"], ["b", "c"], ["d"]]}),
    ],
)
def test_each_shape_is_read_and_written_again(saved, lists, copied, document, columns, spelling):
    path = saved(document, **spelling)
    assert lists(dc.from_path(path)) == columns and copied(path).read_bytes() == path.read_bytes()


def test_an_object_keyed_by_id_may_be_nested_too(saved, copied, tmp_path):
    path = saved({"k": NESTED[0], "j": NESTED[1]})
    assert len(dc.from_path(path)) == 3 and copied(path).read_bytes() == path.read_bytes()
    assert len(dc.from_path(write_subset(DataFiles(path), tmp_path / "few", 2), record_path=["turns"])) == 2


@pytest.mark.parametrize(
    ("document", "options", "fault"),
    [
        ({"train": ROWS, "test": ROWS}, {}, "several lists of objects: train, test.*record_path="),
        ({"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}, {}, "orient='records'"),
        ({"rate": 0.1}, {}, "holds no rows"),
        ([], {}, "holds no rows"),
        (ROWS, {"record_path": ["a"]}, "no list of objects under 'a'"),
        ([{"a": 1}, {"a": "x"}], {}, "'a'.*columns="),
    ],
)
def test_what_is_not_plainly_rows_is_refused(saved, document, options, fault):
    with pytest.raises(dc.DatasetError, match=f"data.json.*{fault}"):
        dc.from_path(saved(document), **options)


def test_settings_are_no_rows_and_tables_come_first(saved, tmp_path):
    saved(ROWS, "train.json")
    saved({"rate": 0.1}, "train_config.json")
    saved(["cat", "dog"], "names.json")
    data = DataFiles(tmp_path)
    assert data.format.name == "json" and data.splits == ["train"] and len(data.files("train")) == 1
    (tmp_path / "a.csv").write_text("x\n1\n")
    assert DataFiles(tmp_path).format.name == "csv"


def test_a_nested_twin_has_whole_paragraphs_and_nothing_real(saved, tmp_path):
    real = squad()
    contract = dc.Contract.record(saved(real), label=None, text_values=True)
    contract.save(tmp_path / "contract.json")
    stored = (tmp_path / "contract.json").read_text() + str(contract.literals())
    texts = [each["context"][:30] for each in paragraphs(real)]
    assert not any(text in stored for text in [*texts, "Ann Lee", "5550123", "ann@x.org"])
    path = stubs.write_files(contract, tmp_path / "twin", size=30)
    twin = json.loads(path.read_text())
    assert list(twin) == list(real) and [twin[key] for key in ("version", "author", "by")] == ["v2.0", "", {}]
    sizes = [len(each["qas"]) for each in paragraphs(twin)]
    assert sum(sizes) == 30 and np.mean(sizes) > 3 and contract.differences(path) == []
    del real["version"]
    assert contract.differences(saved(real)) == ["data.json lacks these outer keys: version."]


def test_a_nested_subset_is_the_real_text_less_other_rows(saved, tmp_path):
    real = squad()
    subset = write_subset(DataFiles(saved(real, indent=3)), tmp_path / "few", 9).read_text()
    for article in real["data"]:
        for paragraph in article["paragraphs"]:
            paragraph["qas"] = [each for each in paragraph["qas"] if each["question"] in subset]
        article["paragraphs"] = [each for each in article["paragraphs"] if each["qas"]]
    real["data"] = [each for each in real["data"] if each["paragraphs"]]
    assert subset == json.dumps(real, indent=3) and sum(len(each["qas"]) for each in paragraphs(real)) == 9
