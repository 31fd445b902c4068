"""Twins of free text. The rows are Debian's fortunes, and the learner is one that recording never uses."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

import datasets_core as dc
import stubs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]


def labelled(fortunes, files, rows=slice(None)):
    texts = [fortunes(file)[rows] for file in files]
    return pd.DataFrame({"text": np.concatenate(texts), "label": np.repeat(range(len(files)), list(map(len, texts)))})


def accuracy(frame, **options):
    return cross_val_score(LinearSVC(), TfidfVectorizer(**options).fit_transform(frame.text), frame.label, cv=3).mean()


def words_of(text):
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*", text.lower())


@pytest.fixture(scope="module")
def english(fortunes):
    return labelled(fortunes, ["linux", "startrek", "law"]).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def stand_ins(english):
    return dc.Contract.record(english)


@pytest.fixture(scope="module")
def real_words(english):
    return dc.Contract.record(english[:450], text_values=True)


def test_the_twin_is_words_of_the_real_lengths_and_as_hard_to_learn(english, stand_ins):
    twin = stubs.lookalike(stand_ins, size=len(english))
    assert accuracy(twin) == pytest.approx(accuracy(english), abs=0.05)
    # With so few rows, whether the quick learners' gap stays within 0.05 depends on which rows calibrate the twin.
    assert stand_ins.fidelity.twin == pytest.approx(stand_ins.fidelity.real, abs=0.08)
    for measure in (len, lambda text: len(text.split())):
        assert twin.text.map(measure).median() == pytest.approx(english.text.map(measure).median(), rel=0.15)
    assert stand_ins.differences(twin) == []


def test_by_default_no_word_is_stored_and_recording_says_so(stand_ins, tmp_path):
    stand_ins.save(tmp_path / "c.json")
    shown = set(words_of((tmp_path / "c.json").read_text() + " ".join(stubs.lookalike(stand_ins).text)))
    assert not shown & {"linux", "spock", "stardate", "lawyer"} and "text" not in stand_ins.literals()
    assert "text_values=True" in stand_ins.notes[0]


def test_text_values_keeps_just_the_words_that_enough_rows_share(english, real_words):
    rows_with = Counter(word for text in english.text[:450] for word in set(words_of(text)))
    stored = {each for each in real_words.literals()["text"] if each[0].isalnum()}
    assert stored == {word for word, rows in rows_with.items() if rows >= 10} and "spock" in stored
    assert real_words.fidelity.transfer > real_words.fidelity.chance + 0.25


def test_copies_of_one_sentence_do_not_count_as_rows_that_share_its_words(english):
    texts = [*english.text[:120], *["Zebulon Quixote was told on Monday that he has lumbago"] * 25]
    assert "lumbago" not in dc.Contract.record({"text": texts}, text_values=True).literals()["text"]


FILLER = words_of("lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore")


@pytest.mark.parametrize(
    "change",
    [
        lambda text, rng: " ".join(rng.choice(FILLER, len(words_of(text)))),
        lambda text, rng: re.sub(r"[a-z]", lambda _: chr(rng.integers(97, 123)), text),
        lambda text, rng: re.sub(r"[a-z]", lambda letter: chr(ord(letter[0]) + 975), text),
        lambda text, rng: text.upper(),
        lambda text, rng: text[:30],
    ],
    ids=["filler", "random letters", "another script", "capitals", "cut short"],
)
def test_a_check_passes_other_real_text_and_finds_what_replaced_it(english, real_words, stand_ins, change):
    fresh, rng = english[450:], np.random.default_rng(0)
    assert real_words.differences(fresh) == []
    changed = fresh.assign(text=[change(text, rng) for text in fresh.text])
    assert all("'text" in contract.differences(changed)[0] for contract in (real_words, stand_ins))


def test_chinese_stays_chinese_without_spaces(fortunes):
    real = labelled(fortunes, ["tang300", "song100"])
    twin = stubs.lookalike(real, size=len(real))
    letters = "".join(re.findall(r"[^\W\d]", "".join(twin.text)))
    assert len(re.findall("[\u4e00-\u9fff]", letters)) > 0.99 * len(letters)
    assert not any(re.search(r"[^\W\d] [^\W\d]", text) for text in twin.text)
    assert accuracy(twin, analyzer="char") == pytest.approx(accuracy(real, analyzer="char"), abs=0.07)


def test_bytes_stay_valid_utf_8_in_their_script(fortunes):
    twin = stubs.lookalike({"text": np.array([text.encode() for text in fortunes("ru/art")[:150]])})["text"]
    letters = "".join(re.findall(r"[^\W\d]", "".join(text.decode() for text in twin)))
    assert len(re.findall("[\u0400-\u04ff]", letters)) > 0.9 * len(letters)


def test_each_class_keeps_its_own_punctuation(fortunes):
    real = labelled(fortunes, ["startrek", "linux"], slice(200))
    twin = stubs.lookalike(real, size=1000)
    for frame in (real, twin):
        many, few = frame.text.str.count('"').groupby(frame.label).mean()
        assert 1.5 < many < 3 and few < many / 3


def test_without_a_label_the_twin_is_evaluated_by_the_next_word(english):
    fidelity = dc.Contract.record({"text": english.text.tolist()}).fidelity
    assert fidelity.task == "predicting the next word of 'text'" and fidelity.twin > 0.6 and fidelity.trusted


def test_names_in_a_table_stay_unique_and_missing_and_leave_it_trusted(fortunes):
    found = (re.search(r"-- ([A-Z]\w+(?: [A-Z]\w*\.?){1,2})", text) for text in fortunes("people") + fortunes("art"))
    names = list(dict.fromkeys(match[1] for match in found if match))
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"author": names, "age": rng.integers(20, 80, len(names))})
    real = real.assign(label=real.age + rng.normal(0, 10, len(real)) > 50, author=real.author.mask(real.index % 5 == 0))
    contract = dc.Contract.record(real)
    twin = stubs.lookalike(contract, size=2000)
    assert contract.warnings == () and contract.fidelity.metric == "auc"
    assert twin.author.dropna().is_unique and twin.author.isna().mean() == pytest.approx(0.2, abs=0.04)
    assert twin.author.dropna().str.istitle().mean() > 0.9


def test_conversations_in_nested_rows_keep_their_turns(english):
    texts = iter(english.text)

    def turns(count):
        return [{"role": ("user", "assistant")[turn % 2], "content": next(texts)} for turn in range(count)]

    real = [{"meta": {"title": next(texts)}, "messages": turns(2 + row % 3)} for row in range(150)]
    contract = dc.Contract.record(real, text_values=True)
    twin = stubs.lookalike(contract)
    roles = {tuple(turn["role"] for turn in row["messages"]) for row in twin}
    assert roles == {tuple(turn["role"] for turn in row["messages"]) for row in real}
    assert (
        np.mean(["the" in words_of(row["messages"][0]["content"] + " " + row["meta"]["title"]) for row in twin]) > 0.5
    )
    assert contract.differences(twin) == []


def test_a_label_that_lies_in_what_two_texts_share_is_warned_of(english):
    first, label = english.text[:300].to_numpy(), np.arange(300) % 2
    second = np.where(label, [" ".join(text.split()[::2]) for text in first], english.text[300:600])
    with pytest.warns(dc.TwinWarning, match="'second' repeats words of 'first'"):
        dc.Contract.record({"first": list(first), "second": list(second), "label": label})
