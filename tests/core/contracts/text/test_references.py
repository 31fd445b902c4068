"""Texts that are a span or a prefix of another."""

import json
import random
import zipfile
from functools import cache
from itertools import pairwise
from os.path import commonprefix

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

WORDS = ["".join(random.Random(n).choices("abcdefghiklmnoprstu", k=2 + n % 6)) for n in range(300)]
CHINESE = [chr(0x4E00 + 7 * n) for n in range(300)]


def words(rng, least=8, known=WORDS):
    return rng.choices(known, [1 / rank for rank in range(1, 301)], k=rng.randint(least, 3 * least))


def say(rng):
    return " ".join(words(rng)).capitalize() + "."


def passage(rng, count, known=WORDS, gap=" "):
    """A text, and the start and end of `count` spans that do not overlap."""
    own = words(rng, 12, known)
    firsts = sorted(rng.sample(range(0, len(own) - 1, 2), count))
    starts = [len(gap.join([*own[:first], ""])) for first in firsts]
    ends = [len(gap.join(own[: first + rng.randint(1, 2)])) for first in firsts]
    return gap.join(own), list(zip(starts, ends, strict=True))


def question(rng, **script):
    text, spans = passage(rng, rng.choice([0, 1, 1, 3]), **script)
    spans = rng.choices(spans, k=len(spans))
    answers = {"text": [text[start:end] for start, end in spans], "answer_start": [start for start, _ in spans]}
    return {"context": text, "answers": answers, "is_impossible": not spans}


def flat_question(rng):
    text, ((start, end),) = passage(rng, 1)
    if rng.random() < 0.3:
        return {"context": text, "answer": "", "first": -1, "last": -1}
    return {"context": text, "answer": text[start:end], "first": start, "last": end - 1}


def entities(rng, **script):
    text, spans = passage(rng, rng.randint(0, 4), **script)
    return {"text": text, "spans": [{"start": a, "end": b, "label": rng.choice(["PER", "LOC"])} for a, b in spans]}


def tuples(rng):
    row = entities(rng)
    return {"text": row["text"], "spans": [tuple(each.values()) for each in row["spans"]]}


def quotation(rng):
    text, ((start, _),) = passage(rng, 1)
    return {"text": text, "quote": " ".join(text[start:].split()[:4])}


def pair(rng):
    prompt = say(rng)
    return {"prompt": prompt, "chosen": f"{prompt}\n{say(rng)}", "rejected": f"{prompt}\n{say(rng)}"}


ROWS = {
    "questions": question,
    "Chinese questions": lambda rng: question(rng, known=CHINESE, gap=""),
    "flat questions": flat_question,
    "entities": entities,
    "Chinese entities": lambda rng: entities(rng, known=CHINESE, gap=""),
    "tuples": tuples,
    "quotations": quotation,
    "pairs": pair,
    "pairs alone": lambda rng: {name: text for name, text in pair(rng).items() if name != "prompt"},
}


def rows_of(name, seed=0, count=130):
    rng = random.Random(seed)
    return [ROWS[name](rng) for _ in range(count)]


@cache
def contract_of(name):
    return dc.Contract.record(rows_of(name), label=None)


@cache
def twin_of(name):
    return stubs.lookalike(contract_of(name), size=200)


def answers_of(row):
    return list(zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True))


def are_in_place(row):
    return all(text and row["context"][start:].startswith(text) for text, start in answers_of(row))


@pytest.mark.parametrize("name", ROWS)
def test_the_twin_and_fresh_rows_pass_a_check(name):
    assert contract_of(name).differences(twin_of(name)) == contract_of(name).differences(rows_of(name, seed=1)) == []


@pytest.mark.parametrize("name", ["questions", "Chinese questions"])
def test_answers_lie_at_their_offsets(name):
    twin = twin_of(name)
    assert all(are_in_place(row) and row["is_impossible"] == (not answers_of(row)) for row in twin)
    assert {len(answers_of(row)) for row in twin} == {0, 1, 3}
    assert {len(set(answers_of(row))) for row in twin} == {0, 1, 2, 3}


def test_an_unanswerable_question_keeps_its_empty_answer_and_an_end_may_be_inclusive():
    twin = twin_of("flat questions")
    real_share, share = (np.mean([row["answer"] == "" for row in rows]) for rows in (rows_of("flat questions"), twin))
    assert share == pytest.approx(real_share, abs=0.08)
    for row in twin:
        assert row["context"][row["first"] : row["last"] + 1] == row["answer"]
        assert (row["first"] == row["last"] == -1) == (row["answer"] == "")


@pytest.mark.parametrize("name", ["entities", "Chinese entities", "tuples"])
def test_entities_are_whole_words_in_order_and_do_not_overlap(name):
    for row in twin_of(name):
        spans = [each[:2] if name == "tuples" else (each["start"], each["end"]) for each in row["spans"]]
        offsets = [0, *(offset for span in spans for offset in span), len(row["text"])]
        assert all(first <= second for first, second in pairwise(offsets))
        if name != "Chinese entities":
            assert all(set(row["text"][start:end].split()) <= set(row["text"].split()) for start, end in spans)
    assert {len(row["spans"]) for row in twin_of(name)} == {0, 1, 2, 3, 4}


def test_a_quotation_without_offsets_is_in_its_text():
    assert all(row["quote"] and row["quote"] in row["text"] for row in twin_of("quotations"))


def test_both_of_a_pair_begin_with_their_prompt():
    assert "repeats words" not in " ".join(contract_of("pairs").warnings)
    for row in twin_of("pairs"):
        assert all(row[name].startswith(row["prompt"] + "\n") for name in ("chosen", "rejected"))
        assert row["chosen"] != row["rejected"]


def test_a_pair_without_a_prompt_has_as_long_a_common_prefix():
    def mean_prefix(rows):
        return np.mean([len(commonprefix([row["chosen"], row["rejected"]]).split()) for row in rows])  # noqa: RUF071

    assert mean_prefix(twin_of("pairs alone")) == pytest.approx(mean_prefix(rows_of("pairs alone")), rel=0.15)
    assert all(row["chosen"] != row["rejected"] for row in twin_of("pairs alone"))


def test_unrelated_numbers_and_a_common_opening_are_no_references():
    rng = random.Random(0)
    rows = [
        {"a": f"Dear all, {say(rng)}", "b": f"Dear all, {say(rng)}", "start": rng.randint(1, 9), "end": 10 + n % 9}
        for n in range(130)
    ]
    assert not [rule for rule in profile_of(dc.Contract.record(rows, label=None)).rules if tag_of(rule) != "at_most"]


def test_recording_warns_of_real_offsets_that_are_wrong():
    rows = rows_of("flat questions")
    for row in [row for row in rows if row["answer"]][:3]:
        row["first"] += 1
    assert "misses its place in 'context' in about 2%" in " ".join(dc.Contract.record(rows, label=None).warnings)


BREAKS = {
    "a stripped context": ("Chinese questions", lambda row: {"context": "\u4e01" + row["context"]}, "The spans in"),
    "an overlap": ("entities", lambda row: {"spans": row["spans"][:1] * 2}, "and do not overlap"),
    "a cut text": ("entities", lambda row: {"text": row["text"][: row["spans"][-1]["end"] - 1]}, "The spans in"),
    "another prompt": ("pairs", lambda row: {"rejected": "Zu " + row["rejected"]}, "begins with 'prompt'"),
}


@pytest.mark.parametrize(("name", "change", "words"), BREAKS.values(), ids=BREAKS)
def test_a_check_names_the_row_that_breaks_a_reference(name, change, words):
    rows = rows_of(name, seed=1, count=60)
    number = next(n for n, row in enumerate(rows) if n > 20 and row.get("spans", 1) and not row.get("is_impossible"))
    rows[number] |= change(rows[number])
    assert any(words in each and str(number) in each for each in contract_of(name).differences(rows))


@pytest.mark.slow
def test_the_answers_of_a_chinese_squad_file_lie_in_their_shared_contexts(mnist_files, tmp_path):
    with zipfile.ZipFile(mnist_files / "xquad.zip") as files:
        path = files.extract(next(name for name in files.namelist() if name.endswith(".zh.json")), tmp_path)
    contract = dc.Contract.record(path)
    twin = stubs.write_files(contract, tmp_path / "twin", size=300)
    paragraphs = [each for article in json.loads(twin.read_text("utf-8"))["data"] for each in article["paragraphs"]]
    answers = [(each["context"], answer) for each in paragraphs for qa in each["qas"] for answer in qa["answers"]]
    assert len(answers) == 300 > 2 * len(paragraphs) and contract.differences(twin) == []
    assert all(answer["text"] and text[answer["answer_start"] :].startswith(answer["text"]) for text, answer in answers)
