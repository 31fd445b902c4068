"""The audit of structure. Most twins here are more rows of the same source, with one column spoilt."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.base.field import Field
from datasets_core.contracts.base.rule import rules
from datasets_core.contracts.evaluation.structure_audit import lost_facts
from datasets_core.schema import blocks
from datasets_core.schema.spec import Column

ROWS = 300
DAY = np.datetime64("2024-01-01")


def field(name, values):
    if not isinstance(values[0], list):
        return Field.of(name, Column((), np.array(values).dtype), np.array(values))
    rows = [np.array(row) for row in values]
    return Field.of(name, Column((None,), np.result_type(*rows)), blocks.ragged(rows))


def lost(real, twin, **options):
    tables = ({name: field(name, values) for name, values in each.items()} for each in (real, twin))
    return [str(each) for each in lost_facts(*tables, **options)]


def by_row(make):
    def columns(rng):
        rows = [make(rng) for _ in range(ROWS)]
        return {name: [row[name] for row in rows] for name in rows[0]}

    return columns


def text(rng, words=8):
    return " ".join("".join(rng.choice(list("abcdefgh"), 4)) for _ in range(words))


def chat(rng):
    roles = ["system"] * int(rng.integers(2)) + ["user", "assistant"] * int(rng.integers(1, 4))
    return {"role": roles, "x": ["Be brief." if role == "system" else text(rng) for role in roles]}


def span(rng):
    context, start = text(rng, 12), int(rng.integers(40))
    return {"context": context, "answer": [context[start : start + 9]], "x": [start]}


def choices(rng):
    return {"choices": (among := rng.choice(99, rng.integers(2, 5), replace=False).tolist()), "x": rng.choice(among)}


def staff(rng):
    return {"id": (ids := rng.choice(10**6, ROWS, replace=False)), "x": rng.choice(ids[:60], ROWS)}


def prices(rng):
    price, litres = rng.gamma(4, 5, ROWS).round(2), rng.gamma(9, 4, ROWS).round(1)
    return {"price": price, "litres": litres, "x": (price * litres).round(2)}


def shuffled(values):
    return [values[row] for row in np.random.default_rng(0).permutation(len(values))]


def each(change):
    return lambda values: [change(value) for value in values]


#: Words of the fact: its columns, and what spoils "x".
FACTS = {
    "no two have the same 'x'": (lambda rng: {"x": DAY + rng.permutation(ROWS)}, lambda x: np.sort(x)[::2].repeat(2)),
    "no two have the same 'x' and 'a'": (lambda _: {"a": np.arange(ROWS) % 10, "x": np.arange(ROWS) // 10}, shuffled),
    "no two have the same 'x' and 'b' and 'a'": (
        lambda _: dict(zip("abx", np.indices((5, 6, 10)).reshape(3, -1), strict=True)),
        shuffled,
    ),
    "is among the values of 'id'": (staff, each(lambda x: x + 1)),
    "is among the items of 'choices'": (by_row(choices), shuffled),
    "those with the same 'a' have the same 'x'": (
        lambda rng: {"a": (a := rng.integers(0, 30, ROWS)), "x": a * 7 % 4},
        shuffled,
    ),
    "'a' is at most 'x'": (lambda rng: {"a": (a := rng.random(ROWS)), "x": a + rng.random(ROWS) / 4}, shuffled),
    "is on no later day than 'due'": (
        lambda rng: {
            "due": (due := DAY + rng.integers(0, 99, ROWS)),
            "x": due + rng.integers(-99, 24, ROWS, "i8").astype("m8[h]"),
        },
        shuffled,
    ),
    "'x' is 'a' plus 'b' plus 'c'": (
        lambda rng: dict(zip("abcx", [*(parts := rng.integers(0, 99, (3, ROWS))), parts.sum(axis=0)], strict=True)),
        each(lambda x: x + 1),
    ),
    "'x' is 'price' times 'litres'": (prices, each(lambda x: x + 0.02)),
    "is the start of 'x'": (by_row(lambda rng: {"a": (a := text(rng)), "x": a + text(rng)}), shuffled),
    "is a substring of 'x'": (by_row(lambda rng: {"a": (a := text(rng)), "x": text(rng) + a + text(rng)}), shuffled),
    "starts in the same way as": (
        by_row(lambda rng: {"a": (a := text(rng)) + text(rng), "x": a + text(rng)}),
        shuffled,
    ),
    "at the offset that is an item of 'x'": (by_row(span), shuffled),
    "the last item of 'x' is the same": (by_row(lambda rng: {"x": chat(rng)["role"]}), each(lambda x: x[:3])),
    "follow each other": (by_row(lambda rng: {"x": chat(rng)["role"]}), each(lambda x: x[:1] + x)),
    "is the same wherever 'role' has a certain value": (
        by_row(chat),
        lambda x: [[f"{item}{row}" for item in items] for row, items in enumerate(x)],
    ),
    "are in rising order": (by_row(lambda rng: {"x": sorted(rng.random(rng.integers(2, 6)).tolist())}), each(shuffled)),
    "are all different": (by_row(lambda rng: {"x": choices(rng)["choices"]}), each(lambda x: [*x, x[0]])),
    "holds a certain word exactly once": (
        by_row(lambda rng: {"x": f"{text(rng, 20)} IMAGE {text(rng)}"}),
        lambda x: [value.replace("IMAGE", "") if row % 2 else value for row, value in enumerate(x)],
    ),
    "parses as JSON": (by_row(lambda rng: {"x": json.dumps({"q": text(rng)})}), each(lambda x: x[:-1])),
    "parses as a Python literal": (by_row(lambda rng: {"x": str(text(rng).split())}), each(lambda x: x[1:])),
    "parses as a number": (by_row(lambda rng: {"x": str(rng.random())}), each(lambda x: x + ".")),
    "parses as an IP address": (by_row(lambda rng: {"x": f"10.0.{rng.integers(99)}.7"}), each(lambda x: x + "00")),
    "parses as a date in digits": (by_row(lambda rng: {"x": 20240301 + rng.integers(30)}), each(lambda x: x + 20)),
    "parses as a time in the format %d.%m.%Y": (
        by_row(lambda rng: {"x": f"{rng.integers(10, 29)}.03.2024"}),
        each(lambda x: "4" + x[1:]),
    ),
    "has the pattern '9 a'": (by_row(lambda rng: {"x": f"{rng.integers(99)} kg"}), each(lambda x: x + "7")),
    "holds the marks , .": (
        by_row(lambda rng: {"x": f"{text(rng, 1)}, {text(rng, 1)}. {text(rng, 2)}"}),
        each(lambda x: x.replace(".", "")),
    ),
}


@pytest.mark.parametrize("words", FACTS)
def test_a_lost_fact_is_told_once_and_a_kept_one_not_at_all(words):
    make, spoil = FACTS[words]
    real, twin = (make(np.random.default_rng(seed)) for seed in (0, 1))
    assert lost(real, twin) == []
    (sentence,) = lost(real, twin | {"x": spoil(twin["x"])})
    assert sentence.startswith("In all real rows") and words in sentence


def test_the_example_is_a_row_of_the_twin_and_no_real_value_is_told():
    make, _ = FACTS["is the start of 'x'"]
    real, twin = (make(np.random.default_rng(seed)) for seed in (0, 1))
    (sentence,) = lost(real, twin | {"x": ["other", *shuffled(twin["x"])[1:]]})
    assert f"a={twin['a'][0]!r}, x='other'" in sentence and not any(value[:14] in sentence for value in real["a"])


def test_what_holds_by_chance_or_since_ranges_lie_apart_is_no_fact():
    rng = np.random.default_rng(0)
    real = {"low": rng.random(ROWS), "high": 1 + rng.random(ROWS), "wide": rng.integers(0, 10**6, ROWS)}
    real |= {"id": np.arange(ROWS), "count": rng.integers(0, 40, ROWS)}
    twin = real | {"low": real["low"] * 2, "wide": real["wide"] // 5000, "id": real["id"] + 1000}
    assert lost(real, twin) == []


def test_a_few_broken_rows_are_within_chance():
    real, twin = (prices(np.random.default_rng(seed)) for seed in (0, 1))
    twin["x"][:5] += 1
    assert lost(real, twin) == []


def test_a_fact_must_hold_in_the_real_rows_beyond_those_that_were_probed():
    real = prices(np.random.default_rng(0))
    twin = {name: values[:100] + 1 for name, values in real.items()}
    assert lost(real, twin)
    real["x"][-1] += 1
    assert not any("times" in each for each in lost(real, twin))


def test_codes_that_nearly_all_parse_are_told_only_if_the_twin_is_far_off():
    def codes(odd):
        return {"x": [f"A{row}" if row % odd == odd - 1 else f"{row % 90:05}" for row in range(ROWS)]}

    assert lost(codes(50), codes(10)) == []
    assert lost(codes(50), codes(2))[0].startswith("In 98% of the real rows, 'x' parses as a number")


def test_stand_ins_for_hidden_or_rare_categories_lose_no_fact():
    grades = np.random.default_rng(0).choice(["1a", "1b", "2a", "2b"], ROWS)
    real = {"grade": grades.astype("U1"), "x": grades}
    assert lost(real, real | {"x": np.where(np.arange(ROWS) % 8, grades, "7z")}) == []
    hidden = {name: np.char.add(name, values) for name, values in real.items()}
    assert lost(real, hidden) and lost(real, hidden, hidden=["grade", "x"]) == []


def test_recording_warns_and_distrusts_only_where_no_rule_keeps_the_fact(monkeypatch):
    real = pd.DataFrame(prices(rng := np.random.default_rng(0)))
    real["label"] = real.price + rng.normal(size=ROWS) > 20
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert dc.Contract.record(real).fidelity.trusted

    monkeypatch.setattr(rules.by_tag()["formula"], "discover", lambda search: iter(()))
    with pytest.warns(dc.TwinWarning, match=r"'x' is 'price' times 'litres'.*columns=\{'x': stubs.Computed"):
        contract = dc.Contract.record(real)
    assert not contract.fidelity.trusted and len(contract.warnings) == 1
    twin = stubs.lookalike(contract, columns={"x": stubs.Computed(lambda price, litres: price * litres)})
    assert (twin.x == twin.price * twin.litres).all()


def test_sorted_rows_need_a_sorted_twin(monkeypatch):
    real = {"shop": np.arange(ROWS) // 100, "x": np.random.default_rng(0).random(ROWS)}
    assert not dc.Contract.record(real, label=None).warnings
    monkeypatch.setattr("datasets_core.contracts.api.record.find_sort_keys", lambda *_: [])
    with pytest.warns(dc.TwinWarning, match="'shop' is in rising order"):
        dc.Contract.record(real, label=None)


def test_a_foreign_key_that_was_not_found_is_told(monkeypatch):
    people = pd.DataFrame(staff(rng := np.random.default_rng(0)))
    real = {"people": people[["id"]], "calls": pd.DataFrame({"to": people.x, "minutes": rng.random(ROWS)})}
    assert not dc.Contract.record(real, label=None).warnings
    monkeypatch.setattr("datasets_core.contracts.relational.tables.finding._matches", lambda *_: [])
    real["notes"] = pd.DataFrame({"about": people.x, "words": rng.random(ROWS)})
    with pytest.warns(dc.TwinWarning, match="'calls.to' is among the values of 'people.id'"):
        dc.Contract.record(real, label=None, references={"notes.about": "people.id"})
