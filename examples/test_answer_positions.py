"""From an answer's offset to its positions among BERT's tokens. The twin comes from contracts/questions.json."""

import numpy as np
import pytest
from questions import ids_of, read_questions, tokenizer

# A few real answers begin or end within a token.
LEAST_FOUND = 0.95


def positions(row, bug=None):
    """The code under test: the ids of "[CLS] question [SEP] context [SEP]", and the answer's first and last."""
    context, (answer,) = row["context"], row["answers"]
    start = answer["answer_start"] + (bug == "offsets are taken to count from 1")
    if bug == "punctuation is removed after labelling":
        context = context.replace(",", "")
    ids = list(tokenizer().encode((row["question"], context)).ids)
    before = 1 if bug == "the question is not counted" else len(ids_of(row["question"])) + 2
    count = (lambda text: len(text.split())) if bug == "words are taken for tokens" else lambda text: len(ids_of(text))
    first, after = before + count(context[:start]), before + count(context[: start + len(answer["text"])])
    last = after if bug == "the end is one too far" else after - 1
    return ids[: 128 if bug == "long passages are cut" else None], first, last


def positions_from_the_end(row):
    """Another sound way: count the tokens that follow the answer."""
    context, (answer,) = row["context"], row["answers"]
    ids = list(tokenizer().encode((row["question"], context)).ids)
    start, end = answer["answer_start"], answer["answer_start"] + len(answer["text"])
    return ids, len(ids) - 1 - len(ids_of(context[start:])), len(ids) - 2 - len(ids_of(context[end:]))


def share_found(rows, method):
    """Of the answers, those whose tokens stand at their positions."""
    found = ((row, *method(row)) for row in rows)
    return np.mean([ids[first : last + 1] == ids_of(row["answers"][0]["text"]) for row, ids, first, last in found])


@pytest.fixture(scope="module")
def questions(dataset_lookalike):
    return dataset_lookalike("questions", read_questions, size=200)


@pytest.mark.parametrize("method", [positions, positions_from_the_end])
def test_the_positions_hold_the_answer(questions, method, record_property):
    record_property("found", found := share_found(questions, method))
    assert found > LEAST_FOUND


@pytest.mark.parametrize(
    "bug",
    [
        "offsets are taken to count from 1",
        "punctuation is removed after labelling",
        "the question is not counted",
        "words are taken for tokens",
        "the end is one too far",
        "long passages are cut",
    ],
)
def test_a_bug_misses_the_answer(questions, bug):
    assert not share_found(questions, lambda row: positions(row, bug)) > LEAST_FOUND
