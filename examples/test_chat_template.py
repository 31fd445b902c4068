"""Masking the loss by a chat template, with BERT's tokenizer. The twin comes from contracts/chats.json."""

import pytest
from questions import ids_of, read_chats

IGNORED, END_OF_TURN = -100, "[SEP]"


def encode(messages, bug=None):
    """The code under test: a chat's ids, and labels that ignore all but what the assistant says."""
    if bug == "the first turn is taken for a system prompt":
        messages = messages[1:]
    ids, labels = [], []
    for number, message in enumerate(messages):
        header, body = ids_of(f"{message['role']}:"), ids_of(f"{message['content']} {END_OF_TURN}")
        is_learnt = {
            "every second turn is taken for the assistant's": number % 2 == 1,
            "only the last answer is learnt": number == len(messages) - 1,
            "all but the user's turns are learnt": message["role"] != "user",
        }.get(bug, message["role"] == "assistant")
        ids += header + body
        labels += header if is_learnt and bug == "the header is learnt" else [IGNORED] * len(header)
        labels += body if is_learnt else [IGNORED] * len(body)
    width = 128 if bug == "long chats are cut" else None
    return ids[:width], labels[:width]


def encode_by_prefixes(messages):
    """Another sound way: an answer's tokens are those that it adds to the rendered chat."""
    text, labels = "", []
    for message in messages:
        text += f"{message['role']}: "
        labels += [IGNORED] * (len(ids_of(text)) - len(labels))
        text += f"{message['content']} {END_OF_TURN} "
        added = ids_of(text)[len(labels) :]
        labels += added if message["role"] == "assistant" else [IGNORED] * len(added)
    return ids_of(text), labels


def is_sound(messages, ids, labels):
    """The model sees the user's first turn, learns the answers and nothing else, and learns to stop at the end."""
    answers = " ".join(f"{each['content']} {END_OF_TURN}" for each in messages if each["role"] == "assistant")
    learns_the_answers = [each for each in labels if each != IGNORED] == ids_of(answers)
    opening = ids_of(f"{messages[0]['role']}:")
    is_asked = messages[0]["role"] == "system" or ids[: len(opening)] == opening
    return learns_the_answers and is_asked and labels[-1:] == ids_of(END_OF_TURN)


@pytest.fixture(scope="module")
def chats(dataset_lookalike):
    rows = dataset_lookalike("chats", read_chats, size=60, text_values=["messages.role"])
    return [row["messages"] for row in rows]


@pytest.mark.parametrize("method", [encode, encode_by_prefixes])
def test_only_the_answers_are_learnt(chats, method):
    assert all(is_sound(chat, *method(chat)) for chat in chats)


@pytest.mark.parametrize(
    "bug",
    [
        "the first turn is taken for a system prompt",
        "every second turn is taken for the assistant's",
        "only the last answer is learnt",
        "all but the user's turns are learnt",
        "the header is learnt",
        "long chats are cut",
    ],
)
def test_a_bug_spoils_the_labels(chats, bug):
    assert not all(is_sound(chat, *encode(chat, bug)) for chat in chats)
