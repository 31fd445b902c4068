"""What every registered kind and rule must do. A new one needs a case here, or these tests fail."""

import json
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.api.reporting import read_new_data, report_on
from datasets_core.contracts.base.kind import kinds
from datasets_core.contracts.base.registry import tag_of
from datasets_core.contracts.base.rule import rules
from datasets_core.contracts.report.page import Page
from datasets_core.contracts.report.plots import COLOURS
from datasets_core.forms.row_reader import all_rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

ROWS = 240


def words(rng, rows):
    return np.array(["".join(rng.choice(list("abcdefgh"), 7)) for _ in range(rows)])


def with_missing(values, where):
    return np.where(where, np.nan, values)


def ids(rng, rows):
    """Padded to 12. Each id is often followed by the next."""
    tokens = (rng.integers(0, 30, (rows, 1)) + rng.choice([1, 1, 11, 17], (rows, 12)).cumsum(axis=1)) % 30 * 7 % 31 + 1
    return np.where(np.arange(12) < rng.integers(4, 13, (rows, 1)), tokens, 0)


def sentences(rng, rows):
    return np.array(
        [" ".join("abcdefgh"[each % 8] * (1 + each // 8) for each in row if each) for row in ids(rng, rows)]
    )


def scenes(rng, rows, most=0, **columns):
    """Images with one or two bright boxes, up to `most` pixels wider. `columns` names those that are wanted."""
    made = []
    for width, count in rng.integers([12, 1], [13 + most, 3], (rows, 2)):
        starts, mask = rng.integers(0, [width - 4, 6], (count, 2)), np.zeros((10, width), np.uint8)
        boxes, labels = np.hstack([starts, starts + rng.integers(3, 6, (count, 2))]), rng.integers(1, 3, count)
        for (left, top, right, bottom), label in zip(boxes, labels, strict=True):
            mask[top:bottom, left:right] = label
        image = (rng.integers(0, 40, (10, width, 1)) + 90 * mask[..., None]).astype(np.uint8)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        made.append({"image": image, "boxes": boxes, "labels": labels, "mask": mask, "areas": areas})
    return {new: [row[old] for row in made] for new, old in columns.items()}


def hums(rng, rows):
    """Noisy tones of about a fifth of a second, at 4 kHz."""
    tones = (np.sin(np.arange(size) * rng.uniform(0.4, 0.8)) for size in rng.integers(600, 900, rows))
    return [(rng.uniform(0.1, 0.3) * (tone + rng.normal(0, 0.2, len(tone)))).astype("float32") for tone in tones]


def halved(rng, rows, widths=(16,)):
    patches = rng.integers(0, 256, (rows, 3, 3, 3), "uint8")
    large = [Image.fromarray(each).resize((rng.choice(widths), 16)) for each in patches]
    return {"a": list(map(np.array, large)), "x": [np.array(each.resize((each.width // 2, 8))) for each in large]}


def joined(*columns):
    return np.array(list(map(" ".join, zip(*columns, strict=True))))


def answers(rng, rows):
    """Each "x" is a word of its passage."""
    x = words(rng, rows)
    return {"passage": joined(sentences(rng, rows), x, sentences(rng, rows)), "x": x}


def turns(rng, rows, path="chat"):
    """A list of records whose roles alternate."""
    lengths = rng.integers(1, 3, rows) * 2
    roles = [np.resize(["customer", "assistant"], length) for length in lengths]
    return {f"{path}.role": roles, f"{path}.text": [sentences(rng, length) for length in lengths]}


#: For each kind: columns of which "x" has it, from a random generator and a row count.
KINDS = {
    "audio": lambda rng, n: {"x": hums(rng, n), "sample_rate": np.full(n, 4000)},
    "audio_path": lambda rng, n: {"x": np.array([f"{each:012x}.wav" for each in rng.integers(0, 2**48, n)])},
    "boxes": lambda rng, n: scenes(rng, n, image="image", x="boxes"),
    "category": lambda rng, n: {"x": rng.choice(["red", "green", "blue"], n, p=[0.6, 0.3, 0.1])},
    "features": lambda rng, n: {"x": rng.normal(size=(n, 3)) * [1, 10, 100]},
    "id": lambda rng, n: {"x": np.array([f"AB-{each:06}" for each in rng.choice(10**6, n, replace=False)])},
    "ignore": lambda rng, n: {"x": words(rng, n), "other": rng.random(n)},
    "items": lambda rng, n: {"chat.role": (a := turns(rng, n))["chat.role"], "chat.x": a["chat.text"]},
    "letters": lambda rng, n: {"x": words(rng, n)},
    "mask": lambda rng, n: scenes(rng, n, image="image", x="mask"),
    "number": lambda rng, n: {"x": with_missing(rng.gamma(2, 10, n).round(2), rng.random(n) < 0.2)},
    "one_hot": lambda rng, n: {"x": np.eye(3, dtype="float32")[rng.integers(0, 3, n)]},
    "per_token": lambda rng, n: {"ids": (a := ids(rng, n)), "x": np.where(a, a % 3, -100)},
    "picture": lambda rng, n: {
        "x": [
            rng.integers(0, 99, (side, 12, 3), "uint8") + rng.integers(0, 150, 3, "uint8")
            for side in rng.integers(8, 12, n)
        ]
    },
    "per_box": lambda rng, n: scenes(rng, n, boxes="boxes", x="labels"),
    "keys": lambda rng, n: {
        "x": [np.char.add("u-", rng.integers(1000, 9999, size).astype(str)) for size in rng.integers(1, 4, n)]
    },
    "list_lengths": lambda rng, n: {"x": [rng.integers(0, 9, size) for size in rng.integers(1, 4, n)]},
    "sequence": lambda rng, n: {"x": [rng.random((size, 2, 2)) for size in rng.integers(0, 5, n)]},
    "signal": lambda rng, n: {"x": [rng.normal(size=(2, size)).cumsum(axis=1) for size in rng.integers(20, 30, n)]},
    "span": answers,
    "template": lambda rng, n: {"x": np.array([f"{each} kg" for each in rng.integers(100, 300, n)])},
    "tensor": lambda rng, n: {"x": rng.normal(size=(n, 2, 3, 4, 5)).astype("float32")},
    "text": lambda rng, n: {"x": sentences(rng, n)},
    "texts": lambda rng, n: {"x": [sentences(rng, size) for size in rng.integers(1, 4, n)]},
    "tokens": lambda rng, n: {"x": ids(rng, n)},
    "time": lambda rng, n: {"x": np.datetime64("2024-01-01", "s") + rng.integers(0, 9000, n) * 900},
}
#: For each kind: a change to one row's "x" that a check must find if all rows have it.
DRIFTS = {
    "audio": lambda x: x / 10,
    "audio_path": lambda x: x.replace("wav", "txt"),
    "boxes": lambda x: np.hstack([x[:, :2] * 0, x[:, :2] * 0 + 1]),
    "category": lambda x: "red",
    "features": lambda x: x[::-1],
    "id": lambda x: "AB-000001",
    "items": lambda x: np.char.upper(x),
    "keys": lambda x: np.resize(x, 9),
    "letters": lambda x: x[:3],
    "list_lengths": lambda x: np.resize(x, 9),
    "mask": lambda x: x * 0 + 1,
    "number": lambda x: x * 10,
    "one_hot": lambda x: np.sort(x),
    "per_box": lambda x: x * 0 + 1,
    "per_token": lambda x: np.where(x < 0, x, 0),
    "picture": lambda x: x // 4,
    "sequence": lambda x: x + 0.5,
    "signal": lambda x: np.random.default_rng(0).permuted(x, axis=1),
    "span": lambda x: x[:2],
    "template": lambda x: x.replace(" ", ""),
    "tensor": lambda x: x + 3,
    "text": lambda x: " ".join(x.split()[:2]),
    "texts": lambda x: np.char.upper(x),
    "time": lambda x: np.datetime64(0, "s"),
    "tokens": lambda x: np.where(x, x[0], 0),
}
#: The kinds that the case's data does not get unless it is asked for.
BY_ROLE = {"audio_path", "ignore", "keys", "letters", "list_lengths", "sequence", "tensor"}


def sum_of(rng, n):
    net, tax = rng.gamma(3, 20, n).round(2), rng.gamma(2, 4, n).round(2)
    return {"net": net, "tax": tax, "x": (net + tax).round(2)}


def one_hot_group(rng, n):
    which = rng.integers(0, 3, n)
    return {"a": which == 0, "b": which == 1, "x": which == 2}


def amounts_by_role(rng, n):
    """Only a refund has an amount. The rows are equally long, so that shuffling them breaks nothing else."""
    roles = rng.choice(["purchase", "refund"], (n, 3), p=[0.7, 0.3])
    return {"log.type": roles, "log.x": np.where(roles == "refund", rng.random((n, 3)), np.nan)}


def replies(rng, n):
    calls = np.stack([words(rng, n), np.full(n, "")], axis=1)
    return {"log.type": np.tile(["request", "response"], (n, 1)), "log.call": calls, "log.x": calls[:, ::-1]}


def first_turns(rng, n):
    """The first row is the longest, so that the twin needs no wider columns."""
    chats = turns(rng, n)
    chats["chat.text"][0] = np.append("abc " * 20 + "a", chats["chat.text"][0][1:])
    return {**chats, "x": np.array([texts[0] for texts in chats["chat.text"]])}


def preferred(rng, n):
    chosen = turns(rng, n, "a")
    rejected = [np.append(texts[:-1], sentences(rng, 1)) for texts in chosen["a.text"]]
    return {"a.role": chosen["a.role"], "a.x": chosen["a.text"], "b.role": chosen["a.role"], "b.x": rejected}


def hours(n):
    return np.datetime64("2024-01-01", "s") + np.arange(n) * 3600


#: For each rule: columns that follow it until "x" is shuffled.
RULES = {
    "at_most": lambda rng, n: {"a": (a := rng.random(n)), "x": a + rng.random(n) / 2},
    "attribute": lambda rng, n: {
        "user": (a := rng.integers(0, 80, n)),
        "x": rng.normal(size=80)[a],
        "b": rng.random(n),
    },
    "calendar": lambda rng, n: {"a": hours(n), "x": np.arange(n) % 24 < 6, "b": rng.random(n)},
    "clock": lambda rng, n: {"x": hours(n), "a": rng.random(n)},
    "continuity": lambda rng, n: {"x": np.convolve(rng.normal(size=n + 9), np.ones(10), "valid")},
    "box_area": lambda rng, n: scenes(rng, n, boxes="boxes", x="areas"),
    "boxes_inside": lambda rng, n: scenes(rng, n, 12, image="image", x="boxes"),
    "copy": lambda rng, n: {"a": (a := rng.integers(0, 90, n)), "x": a.astype(float)},
    "copy_of_item": first_turns,
    "cycle": lambda rng, n: {"x": np.resize(["north", "east", "south"], n), "a": rng.random(n)},
    "decides": lambda rng, n: {"a": (a := rng.integers(0, 12, n)).astype(str), "x": (a % 3).astype(str)},
    "divisible": lambda rng, n: halved(rng, n, (16, 20, 26)),
    "follows_role": amounts_by_role,
    "formula": lambda rng, n: {
        "price": (a := rng.gamma(4, 5, n).round(2)),
        "litres": (b := rng.gamma(9, 4, n).round(1)),
        "x": (a * b).round(2),
    },
    "inside_optional": lambda rng, n: {"x.present": (a := rng.random(n) < 0.7), "x": with_missing(rng.random(n), ~a)},
    "mask_in_boxes": lambda rng, n: scenes(rng, n, image="image", boxes="boxes", x="mask"),
    "matches_picture": lambda rng, n: scenes(rng, n, image="image", x="mask"),
    "missing_follows": lambda rng, n: {"a": (a := rng.integers(0, 90, n)), "x": with_missing(rng.random(n), a < 30)},
    "missing_together": lambda rng, n: {
        "a": (a := with_missing(rng.random(n), rng.random(n) < 0.3)),
        "x": a * rng.normal(size=n),
    },
    "missing_with": lambda rng, n: {
        "a": (a := with_missing(rng.normal(size=n), rng.random(n) < 0.3)),
        "x": with_missing(a * rng.normal(size=n), rng.random(n) < 0.2),
    },
    "one_hot_group": one_hot_group,
    "resized": halved,
    "panel_clock": lambda rng, n: {
        "user": (a := rng.permutation(n)) // 8,
        "x": np.datetime64("2024-01-01") + a % 8,
        "b": rng.random(n),
    },
    "same_items": replies,
    "shared_prefix": lambda rng, n: {"a": (a := sentences(rng, n)), "x": joined(a, sentences(rng, n))},
    "shared_records": preferred,
    "spans_in_text": answers,
    "sum": sum_of,
    "unique": lambda rng, n: {
        "user": (a := rng.permutation(480)[:n]) // 12,
        "x": np.array(list("abcdefghijkl"))[a % 12],
        "b": rng.random(n),
    },
    "token_count": lambda rng, n: {"ids": (a := ids(rng, n)), "x": (a > 0).sum(axis=1) + 1},
    "token_labels": lambda rng, n: {"ids": (a := ids(rng, n)), "x": np.where(a, a, -100)},
    "token_mask": lambda rng, n: {"ids": (a := ids(rng, n)), "x": a > 0},
    "token_positions": lambda rng, n: {"ids": (a := ids(rng, n)), "x": np.where(a, np.arange(12), 0)},
}
#: The rules that only a series has.
ORDERED = {"calendar", "clock", "continuity", "cycle"}
#: The cases that repeat entities. A smaller twin has fewer, and so is not the start of a larger one.
GROUPED = {"attribute", "panel_clock", "unique"}

every_kind = pytest.mark.parametrize("tag", kinds.by_tag())
every_rule = pytest.mark.parametrize("tag", rules.by_tag())
every_member = pytest.mark.parametrize("tag", [*kinds.by_tag(), *rules.by_tag()])


def data_of(tag, seed=0):
    return dc.ArrayDataset((KINDS | RULES)[tag](np.random.default_rng(seed), ROWS))


def x_of(tag):
    """The column that a case is about. A field of a list of records has the list's name before its own."""
    return [name for name in data_of(tag).spec if name.rpartition(".")[2] == "x"][-1]


def options_of(tag):
    return {"label": None, "roles": {"x": tag} if tag in BY_ROLE else None, "ordered": tag in ORDERED}


def record(tag, data):
    return dc.Contract.record(data, **options_of(tag))


@cache
def contract_of(tag):
    return record(tag, data_of(tag))


def rows_of(pipeline):
    return [[(value.shape, value.tobytes()) for value in row] for row in pipeline]


@every_kind
def test_a_kind_is_found_and_can_be_named(tag):
    x = x_of(tag)
    assert tag_of(profile_of(contract_of(tag)).kinds[x]) == tag
    assert tag_of(profile_of(dc.Contract.record(data_of(tag), label=None, roles={x: tag})).kinds[x]) == tag


@every_member
def test_the_order_of_the_rows_matters_only_in_a_series(tag):
    assert (record(tag, data_of(tag).shuffle(seed=1)) == contract_of(tag)) == (tag not in ORDERED)


@every_member
def test_the_file_gives_the_same_twin_whatever_the_order_of_its_keys(tag, tmp_path):
    contract_of(tag).save(tmp_path / "c.json")
    turned = json.loads((tmp_path / "c.json").read_text(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    (tmp_path / "c.json").write_text(json.dumps(turned))
    assert rows_of(stubs.twin(tmp_path / "c.json", size=20)) == rows_of(stubs.twin(contract_of(tag), size=20))


@every_member
def test_a_row_depends_on_its_number_alone(tag):
    twin = stubs.twin(contract_of(tag), size=40)
    together = rows_of(twin)
    assert [rows_of(twin.skip(row).take(1))[0] for row in (0, 1, 17, 39)] == [together[row] for row in (0, 1, 17, 39)]
    size = 40 if tag in GROUPED else 9
    assert rows_of(pickle.loads(pickle.dumps(stubs.twin(contract_of(tag), size=size)))) == together[:size]


@every_member
def test_seeds_and_splits_give_other_rows(tag):
    asked = [{}, {"seed": 1}, {"split": "test"}]
    first, *others = (rows_of(stubs.twin(contract_of(tag), size=40, **options)) for options in asked)
    assert first not in others


@every_member
def test_the_twin_and_fresh_rows_have_the_spec_and_pass(tag):
    contract, twin = contract_of(tag), stubs.twin(contract_of(tag), size=600)
    assert twin.spec == contract.spec
    assert [contract.differences(each) for each in (twin, data_of(tag), data_of(tag, seed=1))] == [[], [], []]


@every_kind
def test_a_check_finds_drift_in_every_column_that_is_not_ignored(tag):
    real = KINDS[tag](np.random.default_rng(1), ROWS)
    change = (lambda x: "same") if tag == "ignore" else DRIFTS[tag]
    x = x_of(tag)
    found = contract_of(tag).differences(dc.ArrayDataset({**real, x: [change(each) for each in real[x]]}))
    assert any(f"'{x}" in each for each in found) == (tag != "ignore")


@every_kind
def test_only_chance_separates_the_contracts_of_other_rows(tag):
    assert contract_of(tag).compare(record(tag, data_of(tag, seed=1))) == []


@every_rule
def test_a_rule_is_found_kept_exactly_and_checked(tag):
    description = profile_of(contract_of(tag))
    found = [rule for rule in description.rules if tag_of(rule) == tag and rule.kept]
    block = all_rows(stubs.twin(contract_of(tag), size=1500))
    assert found and not any(rule.violations(description.table_of(block)).any() for rule in found)

    real = (KINDS | RULES)[tag](np.random.default_rng(1), ROWS)
    x = x_of(tag)
    shuffled = {**real, x: [real[x][row] for row in np.random.default_rng(0).permutation(ROWS)]}
    if tag == "box_area":
        # Another row's areas are too many or too few, and a check tells of that first.
        shuffled["x"] = [areas[::-1] for areas in real["x"]]
    if tag == "divisible":
        # No order of the rows makes a side odd.
        shuffled = {**real, "a": [np.hstack([each, each[:, -1:]]) for each in real["a"][:3]] + real["a"][3:]}
    report = " ".join(contract_of(tag).differences(dc.ArrayDataset(shuffled)))
    assert any(rule.sentence.rstrip(".") in report for rule in found)


FAKE_MODE_TEST = """
import sys

def test_every_twin(dataset_contract, dataset_lookalike, dataset_path, dataset_factory):
    for tag, options in OPTIONS.items():
        assert len(list(dataset_contract(f"member-{tag}", print, size=20, **options))) == 20
        assert len(dataset_lookalike(f"member-{tag}", print, size=20, **options)) == 20
    assert len(dataset_path("table", size=20).read_text().splitlines()) == 21
    assert len(list(dataset_path("pictures", size=20).glob("*/*.png"))) == 20
    assert len(list(dataset_factory("cifar10", size=20))) == 20
    assert not {"scipy", "sklearn"} & set(sys.modules)
"""


def test_no_fake_mode_test_imports_scikit_learn_or_scipy(pytester):
    for tag in KINDS | RULES:
        contract_of(tag).save(pytester.path / "contracts" / f"member-{tag}.json")
    table = pytester.makefile(".csv", table="x,label\n" + "".join(f"{n % 7},{n % 2}\n" for n in range(60)))
    for number, picture in enumerate(KINDS["picture"](np.random.default_rng(0), 60)["x"]):
        (folder := pytester.path / "pictures" / f"class{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / f"{number}.png")
    for path in (table, pytester.path / "pictures"):
        dc.Contract.record(path).save(pytester.path / "contracts" / f"{path.stem}.json")
    pytester.makepyfile(f"{FAKE_MODE_TEST}\nOPTIONS = { {tag: options_of(tag) for tag in KINDS | RULES} }")
    # pytest-randomly would import whatever offers to be seeded.
    pytester.runpytest_subprocess("-p", "no:randomly").assert_outcomes(passed=1)


def test_a_table_is_served_without_importing_the_other_kinds(tmp_path):
    contract_of("sum").save(tmp_path / "c.json")
    program = "import sys, stubs; list(stubs.twin('c.json')); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
    assert "datasets_core.contracts.tabular.rules.sum" in imported
    assert not {f"datasets_core.contracts.{name}" for name in ("annotations", "image.kinds.image", "text.kinds")} & set(
        imported
    )


@every_member
def test_no_value_in_the_file_causes_a_raw_error(tag, survives_changes):
    survives_changes(contract_of(tag), data_of(tag), seed=tag, count=10)


@every_kind
def test_the_report_shows_the_twin_and_new_data(tag):
    new = read_new_data(contract_of(tag), data_of(tag, seed=1), "new")
    page = Page().html(report_on(contract_of(tag), "title", new))
    card = next(each for each in page.split("<article") if f"<span>{x_of(tag)}</span>" in each).partition("</article>")[
        0
    ]
    for origin, colour in list(COLOURS.items())[1:]:
        assert (colour in card or f'class="{origin}"' in card) == (tag != "ignore")


@every_kind
def test_no_length_in_the_file_exhausts_memory(tag, survives_huge_parts):
    survives_huge_parts(contract_of(tag))
