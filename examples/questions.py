"""The real questions of these examples, chats that are made from them, and BERT's tokenizer.

The text is XQuAD's English part: passages from Wikipedia, with the questions and answers of SQuAD's crowd workers
(Artetxe, Ruder and Yogatama, 2019; CC BY-SA 4.0). Nobody held the chats. Only their system prompt is ours.
"""

import json
import os
import zipfile
from functools import cache
from pathlib import Path

import pytest
import tokenizers

SYSTEM_PROMPT = "Answer each question from the passage that the user gives you."


def read_paragraphs():
    path = Path(os.environ.get("MNIST_FILES_DIR", ""), "xquad.zip")
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Set MNIST_FILES_DIR to a folder with xquad.zip.")
    with zipfile.ZipFile(path) as files:
        document = json.loads(files.read(next(name for name in files.namelist() if name.endswith(".en.json"))))
    return [paragraph for article in document["data"] for paragraph in article["paragraphs"]]


def read_questions():
    return [
        {"context": paragraph["context"], "question": each["question"], "answers": each["answers"]}
        for paragraph in read_paragraphs()
        for each in paragraph["qas"]
    ]


def read_chats():
    """A chat for each passage. The user pastes it and asks up to four of its questions, and the assistant answers."""
    chats = []
    for number, paragraph in enumerate(read_paragraphs()):
        messages = [{"role": "system", "content": SYSTEM_PROMPT}] if number % 3 else []
        for turn, each in enumerate(paragraph["qas"][: 1 + number % 4]):
            asked = each["question"] if turn else f"{paragraph['context']}\n\n{each['question']}"
            messages.append({"role": "user", "content": asked})
            messages.append({"role": "assistant", "content": each["answers"][0]["text"]})
        chats.append({"messages": messages})
    return chats


@cache
def tokenizer():
    """From the Hugging Face hub, or from its cache."""
    return tokenizers.Tokenizer.from_pretrained("google-bert/bert-base-uncased").compile()


def ids_of(text):
    return list(tokenizer().encode(text, add_special_tokens=False).ids)
