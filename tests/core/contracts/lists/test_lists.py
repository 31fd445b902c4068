"""Lists of records: how they start, go on and end, the fields of each role, and lists that repeat each other."""

import json
import random
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

WORDS = ["".join(random.Random(n).choices("abcdefghiklmnoprstu", k=2 + n % 6)) for n in range(300)]
SYSTEM = "You are a helpful assistant."


def say(rng):
    return " ".join(rng.choices(WORDS, [1 / rank for rank in range(1, 301)], k=rng.randint(6, 16))).capitalize() + "."


def turn(role, rng):
    return {"role": role, "content": say(rng)}


def chat(rng, system=SYSTEM):
    opening = [{"role": "system", "content": system}] if rng.random() < 0.5 else []
    return opening + [turn(role, rng) for role in ["user", "assistant"] * rng.choice([1, 1, 2, 3])]


def chat_with_tools(rng):
    messages = [turn("user", rng)]
    if count := rng.choice([0, 1, 2]):
        calls = [tool_call(rng) for _ in range(count)]
        messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        messages += [turn("tool", rng) | {"tool_call_id": call["id"]} for call in calls]
    return [*messages, turn("assistant", rng)]


def tool_call(rng):
    name, arguments = rng.choice([("search", {"query": say(rng)}), ("roll", {"sides": rng.randint(2, 90)})])
    return {"id": f"call_{rng.randrange(10**8):08}", "function": {"name": name, "arguments": json.dumps(arguments)}}


def chat_about_an_image(rng):
    messages = [turn(role, rng) for role in ["human", "gpt"] * rng.randint(1, 3)]
    asked = rng.choice(messages[::2])
    asked["content"] = rng.choice(["<image>\n{}", "{}\n<image>"]).format(asked["content"])
    return messages


def preference(rng):
    start = chat(rng)[:-1]
    pair = {name: [*start, turn("assistant", rng)] for name in ("chosen", "rejected")}
    return {"prompt": next(each["content"] for each in start if each["role"] == "user"), **pair}


def session(rng):
    buys = rng.random() < 0.5
    views = [{"type": "view", "amount": rng.randint(1, 9) + 5 * buys} for _ in range(rng.randint(1, 4))]
    return {"events": [{"type": "login"}, *views, {"type": "leave", "amount": -rng.randint(1, 9)}], "label": int(buys)}


ROWS = {
    "chats": lambda rng: {"messages": chat(rng)},
    "tools": lambda rng: {"messages": chat_with_tools(rng)},
    "images": lambda rng: {"messages": chat_about_an_image(rng)},
    "preferences": preference,
    "sessions": session,
}


def rows_of(name, seed=0, count=160):
    rng = random.Random(seed)
    return json.loads(json.dumps([ROWS[name](rng) for _ in range(count)]))


@cache
def contract_of(name, text_values=True):
    return dc.Contract.record(rows_of(name), text_values=text_values)


@cache
def twin_of(name, text_values=True):
    return stubs.lookalike(contract_of(name, text_values), size=160)


def roles_of(rows):
    return {tuple(each["role"] for each in row["messages"]) for row in rows}


def through_a_file(rows, folder, **options):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    contract = dc.Contract.record(folder / "rows.jsonl", **options)
    contract.save(folder / "contract.json")
    twin = stubs.write_files(folder / "contract.json", folder / "twin", size=100)
    return (folder / "contract.json").read_text(), list(map(json.loads, twin.read_text().splitlines()))


def system_prompts(rows):
    return {each["content"] for row in rows for each in row["messages"] if each["role"] == "system"}


@pytest.mark.parametrize("name", ["chats", "tools", "images"])
def test_the_twin_has_the_real_sequences_of_roles(name):
    assert roles_of(twin_of(name)) == roles_of(rows_of(name))


@pytest.mark.parametrize("name", ROWS)
def test_the_twin_and_fresh_rows_pass_a_check(name):
    assert contract_of(name).differences(twin_of(name)) == contract_of(name).differences(rows_of(name, seed=1)) == []


@pytest.mark.parametrize("name", ["tools", "preferences"])
def test_a_row_does_not_depend_on_the_others(name):
    assert stubs.lookalike(contract_of(name), size=3) == twin_of(name)[:3]


def test_a_short_system_prompt_in_a_file_is_stored(tmp_path):
    assert system_prompts(through_a_file(rows_of("chats"), tmp_path)[1]) == {SYSTEM}
    assert SYSTEM in contract_of("chats").literals()["messages.content"]


def test_a_long_system_prompt_has_one_stand_in_that_is_as_long(tmp_path):
    rng, secret = random.Random(0), "You advise the clients of Northwind on their debts and never mention our fees."
    stored, twin = through_a_file([{"messages": chat(rng, secret)} for _ in range(200)], tmp_path)
    (prompt,) = system_prompts(twin)
    assert "Northwind" not in stored and len(prompt.split()) == len(secret.split())


def test_what_one_entity_repeats_is_not_stored(tmp_path):
    rng = random.Random(0)
    rows = [{"user_id": f"u{n % 60:03}", "messages": chat(rng)} for n in range(300)]
    for row in rows:
        if row["user_id"] in ("u001", "u002", "u003", "u004", "u005"):
            private = [{"role": "system", "content": "Zanzibar <scan>"}, {"role": "confessor", "content": "Zanzibar"}]
            row["messages"] = private * 3 + chat(rng)[-2:]
    stored = through_a_file(rows, tmp_path, text_values=True)[0].lower()
    assert "helpful" in stored and not any(word in stored for word in ("zanzibar", "confessor", "<scan>"))


def test_rows_in_memory_store_no_text_and_keep_their_structure():
    contract, twin = contract_of("images", False), twin_of("images", False)
    assert "messages.role" not in contract.literals()
    assert not any(isinstance(each, str) for each in contract.literals()["messages.content"])
    assert {sum(each["content"].count("<marker>") for each in row["messages"]) for row in twin} == {1}
    assert len(roles_of(twin)) == 3 and contract.differences(rows_of("images", seed=1)) == []
    cut = [{"messages": row["messages"][: -1 if n < 9 else None]} for n, row in enumerate(rows_of("images", seed=1))]
    assert "ends with a value" in " ".join(contract.differences(cut))


def test_a_marker_occurs_once_and_in_its_role():
    for row in twin_of("images"):
        (marked,) = [each for each in row["messages"] if "<image>" in each["content"]]
        assert marked["role"] == "human"
        assert marked["content"].startswith("<image>\n") != marked["content"].endswith("\n<image>")


def test_fields_follow_their_role_and_replies_their_calls():
    for row in twin_of("tools"):
        calls = [call for each in row["messages"] for call in each.get("tool_calls", [])]
        assert [each["tool_call_id"] for each in row["messages"] if each["role"] == "tool"] == [c["id"] for c in calls]
        assert len({call["id"] for call in calls}) == len(calls)
        for each in row["messages"]:
            assert (each["content"] is None) == ("tool_calls" in each)
            assert ("tool_call_id" in each) == (each["role"] == "tool")


def test_an_empty_text_beside_a_call_stays_empty_in_a_parquet_file(tmp_path):
    rows = json.loads(json.dumps(rows_of("tools", count=150)).replace('"content": null', '"content": ""'))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows.parquet")
    twin = stubs.write_files(dc.Contract.record(tmp_path / "rows.parquet"), tmp_path / "twin", size=60)
    records = [each for row in pq.read_table(twin).to_pylist() for each in row["messages"]]
    assert {(each["content"] == "", len(each["tool_calls"] or ())) for each in records} == {(0, 0), (1, 1), (1, 2)}


def test_arguments_parse_and_are_those_of_their_function():
    calls = [call["function"] for row in twin_of("tools") for call in row["messages"][1].get("tool_calls", [])]
    assert {(each["name"], *json.loads(each["arguments"])) for each in calls} == {
        ("search", "query"),
        ("roll", "sides"),
    }


def test_a_pair_shares_all_but_its_last_turn_and_repeats_its_prompt():
    for row in twin_of("preferences"):
        assert row["chosen"][:-1] == row["rejected"][:-1] and row["chosen"][-1] != row["rejected"][-1]
        assert row["prompt"] == next(each["content"] for each in row["chosen"] if each["role"] == "user")
        assert row["rejected"][-1]["role"] == "assistant"


def test_numbers_follow_their_role_and_the_label():
    twin = twin_of("sessions")
    assert all(row["events"][0] == {"type": "login"} and row["events"][-1]["amount"] < 0 for row in twin)
    means = [np.mean([row["events"][1]["amount"] for row in twin if row["label"] == label]) for label in (0, 1)]
    assert means == pytest.approx([5, 10], abs=0.8)


def test_roles_in_no_order_keep_their_fields():
    rng, sorts = random.Random(0), "abcdefghijklmn"

    def record(sort):
        return {"type": sort, "size": sorts.index(sort) * 10 + rng.randrange(5)}

    rows = [{"parts": list(map(record, rng.choices(sorts, k=rng.randint(1, 6))))} for _ in range(200)]
    parts = [each for row in stubs.lookalike(dc.Contract.record(rows, text_values=True)) for each in row["parts"]]
    assert {(each["type"], each["size"] // 10) for each in parts} == {(sort, n) for n, sort in enumerate(sorts)}


def call_in(row):
    return next(each for each in row["messages"] if "tool_calls" in each)


BREAKS = {
    "no last turn": ("chats", lambda row: row["messages"].pop(), "ends with a value that ended no recorded list"),
    "no first turn": ("images", lambda row: row["messages"].pop(0), "begins with a value"),
    "a turn twice": ("chats", lambda row: row["messages"].append(row["messages"][-1]), "after one that it never"),
    "another system prompt": (
        "chats",
        lambda row: row.update(messages=[{"role": "system", "content": "Be rude."}, *row["messages"][-2:]]),
        "Each record is like",
    ),
    "a user without content": ("tools", lambda row: row["messages"][0].update(content=None), "Each record is like"),
    "arguments cut short": (
        "tools",
        lambda row: call_in(row)["tool_calls"][0]["function"].update(arguments='{"query": "a'),
        "'messages.tool_calls.function.arguments'",
    ),
    "a reply to no call": (
        "tools",
        lambda row: row["messages"][2].update(tool_call_id="call_00000001"),
        "are those of",
    ),
    "a marker in an answer": ("images", lambda row: row["messages"][1].update(content="<image>"), "Each record is"),
    "another prompt": ("preferences", lambda row: row.update(prompt="Ab cd ef gh ik lm."), "is a copy of the first"),
    "another start": ("preferences", lambda row: row["rejected"][-2].update(content="Ab cd."), "begins with the rec"),
}


@pytest.mark.parametrize(("name", "spoil", "words"), BREAKS.values(), ids=BREAKS)
def test_a_check_names_the_row_that_breaks_the_structure(name, spoil, words):
    rows = rows_of(name, seed=1, count=60)
    number = next(n for n, row in enumerate(rows) if n > 20 and (name != "tools" or len(row["messages"]) > 2))
    spoil(rows[number])
    assert any(words in each and str(number) in each for each in contract_of(name).differences(rows))


def test_lists_of_differing_length_within_a_list_come_back():
    rows = [{"turns": [{"tags": ["a"]}, {"tags": ["b", "c"]}, {}]}, {"turns": [{"tags": []}]}]
    assert "turns.tags.length1" in dc.from_dataset(rows).spec
    twin = stubs.lookalike(dc.Contract.record(rows * 20, text_values=True, group=None), size=40)
    assert {json.dumps(row) for row in twin} == set(map(json.dumps, rows))
