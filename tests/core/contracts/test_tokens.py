"""Twins of token ids, and of the masks, lengths and labels that go with them. The rows are real sentences."""

import re
import warnings
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of

pytestmark = pytest.mark.slow

PAD, START, END, SEPARATOR, MASK, WIDTH, IGNORED = 0, 1, 2, 3, 4, 24, -100


@pytest.fixture(scope="module")
def sentences(fortunes):
    """Lists of ids from 5 up, which are in no order of frequency."""
    texts = [re.findall(r"\w+|[^\w\s]", text.lower()) for text in fortunes("people")]
    ids = {word: 5 + number for number, word in enumerate(sorted({word for text in texts for word in text}))}
    rows = [[ids[word] for word in text] for text in texts if len(text) > 5]
    return [rows[number] for number in np.random.default_rng(0).permutation(len(rows))]


def padded(rows, value=PAD, left=False, width=WIDTH):
    rows = [list(row[:width]) for row in rows]
    paddings = [[value] * (width - len(row)) for row in rows]
    return np.array([pad + row if left else row + pad for row, pad in zip(rows, paddings, strict=True)], np.int32)


def with_special_tokens(rows):
    return [[START, *row[: WIDTH - 2], END] for row in rows]


def ragged(rows):
    return [np.array(row, np.int64) for row in rows]


def bert(rows):
    ids = padded(with_special_tokens(rows))
    return {"input_ids": ids, "attention_mask": (ids != PAD).astype(np.int8), "n": (ids != PAD).sum(axis=1)}


def pairs(rows):
    halves = [(row[: len(row) // 3][:10], row[len(row) // 3 :][:11]) for row in rows]
    ids = padded([[START, *first, END, *second, END] for first, second in halves])
    seen = np.cumsum(ids == END, axis=1) - (ids == END)
    return {"a": ids, "b": (seen == 1).astype(np.int32), "c": ids == PAD, "d": (ids <= END).astype(np.float32)}


def left_padded(rows):
    ids = padded(with_special_tokens(rows), 9000, left=True)
    mask = (ids != 9000).astype(np.int64)
    positions = np.where(mask, mask.cumsum(axis=1) - 1, 1)
    return {"labels": np.where(mask, ids, IGNORED), "mask": mask, "input_ids": ids, "position_ids": positions}


def end_as_padding(rows):
    rows = [[*row, END] for row in rows]
    mask = padded([[1] * len(row) for row in rows])
    return {"input_ids": padded(rows, END), "mask": mask, "labels": padded(rows, IGNORED)}


def shifted_then_padded(rows):
    rows = with_special_tokens(rows)
    return {"x": padded([row[:-1] for row in rows]), "y": padded([row[1:] for row in rows], IGNORED)}


def padded_then_shifted(rows):
    ids = padded([[*row, END] for row in rows], width=WIDTH + 1)
    return {"y": ids[:, 1:], "x": ids[:, :-1], "weights": (ids[:, 1:] != PAD).astype(np.float32)}


def stream(rows):
    ids = np.concatenate(rows)[: 300 * 17].reshape(-1, 17)
    return {"x": ids[:, :-1], "y": ids[:, 1:]}


def prompted(rows):
    rows = with_special_tokens(rows)
    lengths = [1 + sum(row) % (len(row) - 2) for row in rows]
    labels = padded([[IGNORED] * size + row[size:] for row, size in zip(rows, lengths, strict=True)], IGNORED)
    return {"input_ids": padded(rows), "labels": labels, "loss_mask": (labels != IGNORED).astype(np.float32)}


def prompt_of_a_given_length(rows):
    data = prompted(rows)
    return {"input_ids": data["input_ids"], "labels": data["labels"], "asked": data["loss_mask"].argmax(axis=1)}


def prompt_in_the_mask_alone(rows):
    return {name: values for name, values in prompted(rows).items() if name != "labels"}


def answered(rows):
    halves = [([START, *row[: len(row) // 2][:9], SEPARATOR, MASK], [*row[len(row) // 2 :][:9], END]) for row in rows]
    return {
        "input_ids": ragged([question + answer for question, answer in halves]),
        "labels": ragged([[IGNORED] * len(question) + answer for question, answer in halves]),
        "asked": np.array([len(question) for question, _ in halves]),
    }


def turns(rows):
    ids = padded(with_special_tokens(rows))
    users = (np.arange(WIDTH) + ids[:, 1:2]) // 5 % 2 == 0
    return {"input_ids": ids, "labels": np.where(users | (ids == PAD), IGNORED, ids)}


def zero_is_a_token(rows):
    rows = [[token % 7 for token in row[:WIDTH]] for row in rows]
    return {
        "chars": padded(rows),
        "mask": padded([[1] * len(row) for row in rows]),
        "n": np.array(list(map(len, rows))),
    }


def labels_follow_a_prompt(d):
    counted, real = d["labels"] != IGNORED, d["input_ids"] != PAD
    first = counted.argmax(axis=1)
    return (first > 0).all() and (
        d["labels"] == np.where(real & (np.arange(WIDTH) >= first[:, None]), d["input_ids"], IGNORED)
    ).all()


def ends_of(ids):
    return ids[np.arange(len(ids)), (ids != PAD).sum(axis=1) - 1]


#: For each way of holding tokens: the number of rules that it has, and what must be true of real and twin rows alike.
CASES = {
    bert: (2, lambda d: [
        (d["input_ids"][:, 0] == START) & (ends_of(d["input_ids"]) == END),
        d["attention_mask"] == (d["input_ids"] != PAD),
        d["attention_mask"] == (np.arange(WIDTH) < d["n"][:, None]),
    ]),
    pairs: (3, lambda d: [
        (d["a"] == END).sum(axis=1) == 2,
        d["b"] == (np.cumsum(d["a"] == END, axis=1) - (d["a"] == END) == 1),
        d["c"] == (d["a"] == PAD),
        d["d"] == (d["a"] <= END),
    ]),
    left_padded: (3, lambda d: [
        np.diff(d["mask"]) >= 0,
        d["mask"] == (d["input_ids"] != 9000),
        d["labels"] == np.where(d["mask"], d["input_ids"], IGNORED),
        (d["input_ids"] == START) == ((d["position_ids"] == 0) & (d["mask"] == 1)),
        d["position_ids"][:, -1] == d["mask"].sum(axis=1) - 1,
    ]),
    end_as_padding: (2, lambda d: [
        d["mask"].sum(axis=1) == np.minimum((d["input_ids"] != END).sum(axis=1) + 1, WIDTH),
        d["labels"] == np.where(d["mask"], d["input_ids"], IGNORED),
    ]),
    shifted_then_padded: (1, lambda d: [
        (d["y"] == IGNORED) == (d["x"] == PAD),
        (d["y"][:, :-1] == d["x"][:, 1:]) | (d["x"][:, 1:] == PAD),
        ends_of(d["y"].clip(0)) == END,
    ]),
    padded_then_shifted: (2, lambda d: [d["y"][:, :-1] == d["x"][:, 1:], d["weights"] == (d["y"] != PAD)]),
    stream: (1, lambda d: [d["y"][:, :-1] == d["x"][:, 1:], len(set(d["y"][:, -1])) > 20]),
    prompted: (2, lambda d: [labels_follow_a_prompt(d), d["loss_mask"] == (d["labels"] != IGNORED)]),
    prompt_of_a_given_length: (1, lambda d: [
        labels_follow_a_prompt(d),
        d["asked"] == (d["labels"] != IGNORED).argmax(axis=1),
    ]),
    prompt_in_the_mask_alone: (1, lambda d: [
        np.abs(np.diff(d["loss_mask"], append=0)).sum(axis=1) == 2,
        d["loss_mask"][d["input_ids"] == END] == 1,
    ]),
    answered: (2, lambda d: [
        ids[size - 2 : size].tolist() == [SEPARATOR, MASK] and labels.tolist() == [IGNORED] * size + ids[size:].tolist()
        for ids, labels, size in zip(d["input_ids"], d["labels"], d["asked"], strict=True)
    ]),
    turns: (1, lambda d: [
        (d["labels"] == d["input_ids"]) & (d["input_ids"] != PAD) | (d["labels"] == IGNORED),
        0.4 < (d["labels"] != IGNORED).sum() / (d["input_ids"] != PAD).sum() < 0.6,
    ]),
    zero_is_a_token: (2, lambda d: [
        d["mask"] == (np.arange(WIDTH) < d["n"][:, None]),
        d["chars"][d["mask"] == 0] == PAD,
        (d["chars"][d["mask"] == 1] == PAD).any(),
    ]),
}  # fmt: skip


def record(data, **options):
    """Few rows leave the evaluation in doubt, which is not what these tests are about."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.TwinWarning)
        return dc.Contract.record(data, **options)


def kinds_of(contract):
    return {name: tag_of(profile_of(contract).kinds[name]) for name in contract.spec}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_the_twins_columns_are_aligned_as_the_real_ones_are(sentences, case):
    (rules, facts), real, fresh = CASES[case], case(sentences[:300]), case(sentences[300:700])
    contract = record(real)
    twin = stubs.lookalike(contract, size=500)
    assert (
        contract.label is None
        and len([each for each in profile_of(contract).rules if "token" in tag_of(each)]) == rules
    )
    for data in (real, twin):
        assert [bool(np.all(fact)) for fact in facts(data)] == [True] * len(facts(data))
    assert (contract.differences(twin), contract.differences(fresh)) == ([], [])


@pytest.fixture(scope="module")
def language_model(sentences):
    return dc.Contract.record(bert(sentences[:800]) | {"labels": next_token_labels(bert(sentences[:800]))})


def next_token_labels(data):
    ahead = np.pad(data["input_ids"][:, 1:], [(0, 0), (0, 1)])
    return np.where(ahead == PAD, IGNORED, ahead)


def changed(data, change):
    data = data | {"labels": next_token_labels(data)}
    return data | change(data)


def reversed_bodies(ids):
    return padded([[START, *row[row > END][::-1], END] for row in ids])


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda d: {"attention_mask": np.ones_like(d["attention_mask"])}, "'attention_mask' is 1 on the tokens"),
        (lambda d: {"labels": np.where(d["input_ids"] == PAD, IGNORED, d["input_ids"])}, "one step ahead"),
        (lambda d: {"labels": d["labels"].clip(0)}, "with -100 on padding"),
        (lambda d: {"n": d["n"] - 1}, "'n' is the number of tokens"),
        (lambda d: {"input_ids": padded([row[row > 0] for row in d["input_ids"]], left=True)}, "padding elsewhere"),
        (lambda d: {"input_ids": np.where(d["input_ids"] == END, PAD, d["input_ids"])}, "not end with the token 2"),
        (lambda d: {"input_ids": np.where(d["input_ids"] > END, d["input_ids"] + 1, d["input_ids"])}, "common tokens"),
        (lambda d: {"input_ids": reversed_bodies(d["input_ids"])}, "common transitions"),
    ],
)
def test_a_check_names_what_is_misaligned(sentences, language_model, change, finding):
    assert language_model.differences(changed(bert(sentences[800:]), lambda d: {})) == []
    assert finding in " ".join(language_model.differences(changed(bert(sentences[800:]), change)))


def test_common_transitions_teach_a_language_model_about_real_rows(sentences, language_model):
    def transitions(ids):
        return [(a, b) for row in ids.tolist() for a, b in pairwise(row) if b != PAD]

    taught = Counter(transitions(stubs.lookalike(language_model, size=2000)["input_ids"]))
    best = {first: second for (first, second), _ in reversed(taught.most_common())}
    real = transitions(bert(sentences[800:])["input_ids"])
    blind = Counter(second for _, second in real).most_common(1)[0][1]
    assert sum(best.get(first) == second for first, second in real) > 1.5 * blind
    fidelity = language_model.fidelity
    assert fidelity.trusted and "next token" in fidelity.task and min(fidelity.twin, fidelity.transfer) > 0.58


def test_transitions_that_always_hold_do_in_the_twin():
    rng = np.random.default_rng(0)
    rows = [(start + 7 * np.arange(size)) % 50 for start, size in rng.integers(6, 30, (400, 2))]
    twin = stubs.lookalike(record({"tokens": rows}))["tokens"]
    assert all((np.diff(row) % 50 == 7).all() for row in twin)


def test_no_id_is_beyond_the_real_ones_and_only_shared_ones_are_stored(sentences, language_model):
    real, twin = bert(sentences[:800])["input_ids"], stubs.lookalike(language_model, size=3000)["input_ids"]
    rows_with = Counter(token for row in real.tolist() for token in set(row))
    assert 0 <= twin.min() <= twin.max() <= real.max()
    assert min(rows_with[token] for token in language_model.literals()["input_ids"]) == 10


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_rows_of_one_token_have_no_shifted_labels_to_look_for():
    ids = padded([[START, token, END] for token in np.random.default_rng(0).integers(5, 15, 200)], width=8)
    ids[::2, 1:3] = END, PAD
    contract = record({"input_ids": ids, "labels": np.where(ids > END, ids % 2, IGNORED)})
    assert kinds_of(contract) == {"input_ids": "tokens", "labels": "per_token"}


def test_labels_on_their_own_keep_the_ignore_index():
    rng = np.random.default_rng(0)
    labels = np.minimum(rng.zipf(1.3, (600, 64)) + 2, 31999).astype("int32")
    labels[np.arange(64) >= rng.integers(8, 60, (600, 1))] = IGNORED
    contract = record({"labels": labels})
    twin = stubs.lookalike(contract)["labels"]
    assert set(twin[twin < 3]) == {IGNORED} and (np.diff((twin < 0).astype(int)) >= 0).all()
    twin[5, 0] = -99
    assert "negative id that was not recorded" in contract.differences({"labels": twin})[0]


@pytest.mark.parametrize("padding", [0, 9000])
def test_a_padded_batch_pipeline_passes_its_own_contract(sentences, padding):
    def pipeline(rows, size):
        rows = [[START, *row[:60], END] for row in rows]
        columns = {"x": ragged([row[:-1] for row in rows]), "y": ragged([row[1:] for row in rows])}
        columns |= {"mask": [np.ones(len(row), np.int8) for row in columns["x"]], "n": list(map(len, columns["x"]))}
        return dc.ArrayDataset(columns).padded_batch(size, pad_info={"x": (None, padding), "y": (None, IGNORED)})

    real = pipeline(sentences[:400], 16)
    contract = record(real)
    twin = stubs.twin(contract)
    for data in (real, real.shuffle(), pipeline(sentences[400:], 16), pipeline(sentences[400:], 64), twin):
        assert contract.differences(data) == []
    assert len({x.shape[1] for x, *_ in twin}) > 2
    for x, y, mask, n in twin:
        assert x.shape[1] == n.max() and (mask == (x != padding)).all() and (mask == (y != IGNORED)).all()


@pytest.fixture(scope="module")
def tagged(fortunes):
    """Words in small letters, each tagged as the beginning (1) or the inside (2) of a run of capitalised ones."""
    rows = [re.findall(r"[A-Za-z]+", text)[-WIDTH:] for text in fortunes("people")[:700]]
    capitals = [np.array([word.istitle() for word in row], int) for row in rows]
    return [[word.lower() for word in row] for row in rows], [each * (1 + np.append(0, each[:-1])) for each in capitals]


def test_tags_follow_their_tokens_and_each_other(tagged):
    words, tags = tagged
    ids = {word: 5 + number for number, word in enumerate(sorted({word for row in words for word in row}))}
    real = {
        "input_ids": padded(with_special_tokens([[ids[word] for word in row] for row in words])),
        "labels": padded([[IGNORED, *row[: WIDTH - 2]] for row in tags], IGNORED),
    }
    contract = dc.Contract.record(real)
    twin = stubs.lookalike(contract, size=600)
    assert ((twin["labels"] == IGNORED) == (twin["input_ids"] <= END)).all() and twin["labels"].max() == 2
    assert (twin["labels"][:, :-1][twin["labels"][:, 1:] == 2] > 0).all()
    assert (twin["labels"][twin["input_ids"] == ids["i"]] > 0).mean() > 0.9
    assert contract.fidelity.task == "predicting 'labels'" and contract.fidelity.twin > 0.75
    assert contract.differences(twin) == []
    assert contract.differences(real | {"labels": np.minimum(real["labels"], 0)}) != []


@pytest.mark.parametrize("text_values", [False, True])
def test_lists_of_words_and_of_their_tags_stay_aligned(tagged, text_values):
    real = [{"words": row, "tags": [("O", "B", "I")[tag] for tag in tags]} for row, tags in zip(*tagged, strict=True)]
    contract = record(real[:400], text_values=text_values)
    twin = stubs.lookalike(contract)
    assert all(len(row["words"]) == len(row["tags"]) and all(row["words"]) for row in twin)
    assert len({tag for row in twin for tag in row["tags"]}) == 3 and contract.differences(twin) == []
    assert (
        ("the" in contract.literals().get("words", [])) == ("B" in contract.literals().get("tags", [])) == text_values
    )


def test_a_masked_language_models_labels_stand_on_its_masks(sentences):
    ids = padded(with_special_tokens(sentences[:500]))
    chosen = (np.random.default_rng(0).random(ids.shape) < 0.15) & (ids > END)
    contract = record({"input_ids": np.where(chosen, MASK, ids), "labels": np.where(chosen, ids, IGNORED)})
    twin = stubs.lookalike(contract)
    assert np.mean((twin["labels"] != IGNORED) == (twin["input_ids"] == MASK)) > 0.995
    assert len(np.unique(twin["labels"])) > 100 and twin["labels"].max() <= ids.max()


def test_the_two_sides_of_a_summary_are_not_aligned_and_recording_says_what_the_twin_lacks(sentences):
    real = {"source": padded(sentences[:300]), "target": padded([row[:WIDTH:2] for row in sentences[:300]], IGNORED)}
    with pytest.warns(dc.TwinWarning, match="'target' repeats words of 'source'"):
        contract = dc.Contract.record(real)
    assert kinds_of(contract) == {"source": "tokens", "target": "tokens"}


def test_a_label_that_lies_in_the_order_alone_is_warned_of(sentences):
    label = np.arange(600) % 2
    rows = [row[:WIDTH][:: -1 if backwards else 1] for row, backwards in zip(sentences, label, strict=False)]
    with pytest.warns(dc.TwinWarning, match="harder than the real data"):
        assert not dc.Contract.record({"tokens": padded(rows), "label": label}).fidelity.trusted


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.integers(1, 6, (120, 12)),
        lambda rng: rng.poisson(0.2, (120, 20)),
        lambda rng: rng.integers(0, 9, (120, 10)) + 100 * np.arange(10),
        lambda rng: (rng.normal(size=(120, 64)).cumsum(axis=1) * 9 + 500).astype(np.int16),
        lambda rng: [rng.integers(0, 10**7, size) for size in rng.integers(1, 9, 120)],
    ],
    ids=["survey", "counts", "features", "signal", "prices"],
)
def test_other_whole_numbers_are_not_tokens_unless_a_role_says_so(make):
    data = {"x": make(np.random.default_rng(0))}
    assert kinds_of(record(data))["x"] != "tokens" and kinds_of(record(data, roles={"x": "tokens"}))["x"] == "tokens"


def test_a_value_for_each_token_needs_tokens():
    with pytest.raises(dc.ArgumentError, match="no column of tokens has its length"):
        dc.Contract.record({"mask": np.ones((30, 9), int)}, roles={"mask": "per_token"})
