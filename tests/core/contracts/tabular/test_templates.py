"""Strings with a shape: whatever parses in the real rows parses in the twin, and no person's text is stored."""

import ast
import datetime as dt
import ipaddress
import json
import random
import re
import uuid

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def word(rng):
    return "".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(rng.randint(3, 4)))


def day(rng):
    return dt.date(2020, 1, 1) + dt.timedelta(rng.randrange(1400))


def arguments(rng):
    query = {"q": f'the "{word(rng)}" of {word(rng)}'}
    return json.dumps(rng.choice([query, {"n": rng.randrange(9), "options": {"a": rng.random() < 0.5, "b": None}}, {}]))


def matches(pattern):
    return re.compile(pattern).fullmatch


#: How to make a value, and a parser that gives something true or else fails.
SHAPES = {
    "weight": (lambda rng: f"{rng.lognormvariate(3, 1):.1f} kg", matches(r"\d+\.\d kg")),
    "price": (lambda rng: f"${rng.lognormvariate(7, 1):,.2f}", matches(r"\$\d{1,3}(,\d{3})*\.\d\d")),
    "duration": (lambda rng: f"{rng.randrange(3)}h {rng.randrange(60)}m", matches(r"\dh [1-5]?\dm")),
    "phone": (
        lambda rng: f"+1 ({rng.randrange(200, 999)}) {rng.randrange(1000):03}-{rng.randrange(10000):04}",
        matches(r"\+1 \(\d{3}\) \d{3}-\d{4}"),
    ),
    "ip": (lambda rng: str(ipaddress.IPv4Address(rng.getrandbits(32))), ipaddress.ip_address),
    "ipv6": (lambda rng: str(ipaddress.IPv6Address(rng.getrandbits(128))), ipaddress.ip_address),
    "email": (lambda rng: f"{word(rng)}@{rng.choice(['a.org', 'b.co.uk'])}", matches(r"\w+@(a\.org|b\.co\.uk)")),
    "url": (
        lambda rng: f"https://{word(rng)}.org/{word(rng)}" + rng.choice(["", f"?id={rng.randrange(999)}"]),
        matches(r"https://\w+\.org/\w+(\?id=\d+)?"),
    ),
    "uuid": (lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)), lambda x: uuid.UUID(x).version == 4),
    "cabin": (lambda rng: f"{rng.choice('ABC')}{rng.randint(1, 240)}", matches(r"[ABC]\d{1,3}")),
    "plate": (lambda rng: f"N{rng.randrange(10 ** rng.randint(6, 7))}", matches(r"N\d+")),
    "title": (
        lambda rng: " ".join(word(rng) for _ in range(rng.randint(1, 4))) + f" ({rng.randint(1950, 2020)})",
        matches(r"[a-z ]+ \((19|20)\d\d\)"),
    ),
    "file": (lambda rng: f"report_{day(rng)}.csv", lambda x: dt.datetime.strptime(x, "report_%Y-%m-%d.csv")),
    "genres": (
        lambda rng: "|".join(sorted(rng.sample("abcdefghijkl", rng.randint(1, 4)))),
        lambda x: x and x.split("|") == sorted(set(x.split("|"))),
    ),
    "box": (lambda rng: str([float(rng.randrange(900)) for _ in range(4)]), matches(r"\[(\d+\.0, ){3}\d+\.0\]")),
    "objects": (
        lambda rng: str([{"id": rng.randrange(50), "tag": word(rng)} for _ in range(rng.randrange(4))]),
        lambda x: all(each.keys() == {"id", "tag"} for each in ast.literal_eval(x)),
    ),
    "arguments": (arguments, lambda x: set(json.loads(x)) in ({"q"}, {"n", "options"}, set())),
}


def column(make, rows=300, seed=0):
    rng = random.Random(seed)
    return {"x": [make(rng) for _ in range(rows)]}


def record(data, **options):
    return dc.Contract.record(data, **{"label": None, **options})


def record_file(data, folder):
    pd.DataFrame(data).to_csv(folder / "data.csv", index=False)
    contract = record(folder / "data.csv")
    contract.save(folder / "contract.json")
    return contract, (folder / "contract.json").read_text()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_twin_parses_stays_unique_and_passes_as_fresh_rows_do(shape):
    make, parse = SHAPES[shape]
    real = column(make)
    contract = record(real, text_values=True)
    twin = stubs.lookalike(contract, size=1000)
    assert all(parse(str(text)) for text in twin["x"])
    assert len(set(twin["x"])) == 1000 or len(set(real["x"])) < 300
    assert contract.differences(twin) == contract.differences(column(make, seed=1)) == []


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (lambda size, rng: f"{size} kg", lambda text: int(text.split()[0])),
        (lambda size, rng: json.dumps({"a": word(rng), "b": size}), lambda text: json.loads(text)["b"]),
        (lambda size, rng: f"{'AB'[size > 50]}{rng.randrange(999)}", lambda text: text[0] == "B"),
        (lambda size, rng: "|".join(rng.sample("abcdefghijklm", 2) + ["z"] * (size > 50)), lambda text: "z" in text),
    ],
)
def test_a_slot_still_predicts_the_label(write, read):
    rng = random.Random(0)
    sizes = [rng.randrange(100) for _ in range(300)]
    real = {"x": [write(size, rng) for size in sizes], "y": [size + rng.gauss(0, 5) > 50 for size in sizes]}
    twin = stubs.lookalike(record(real, label="y", text_values=True))
    assert np.corrcoef(list(map(read, twin["x"])), twin["y"])[0, 1] > 0.7


def test_a_check_allows_the_recorded_share_of_misfits_and_no_more():
    def weights(misfits, seed):
        texts = column(SHAPES["weight"][0], seed=seed)["x"]
        return {"x": ["unknown"] * misfits + texts[misfits:]}

    contract = record(weights(8, 0), text_values=True)
    assert contract.differences(weights(12, 1)) == []
    assert "does not have the shape '<number> kg'" in contract.differences(weights(90, 1))[0]
    assert "unknown" not in str(contract.literals())


def test_words_are_stored_only_where_text_is_kept(tmp_path):
    real = column(lambda rng: json.dumps({"weight": f"{rng.randrange(900)} stone", "ok": rng.random() < 0.5}))
    hidden = record(real)
    hidden.save(tmp_path / "hidden.json")
    assert not re.search("stone|weight", (tmp_path / "hidden.json").read_text())
    assert "stand-ins for the text of 'x'" in " ".join(hidden.notes)
    assert all(len(json.loads(text)) == 2 for text in stubs.lookalike(hidden)["x"])
    assert {"weight", "stone"} <= set(record_file(real, tmp_path)[0].literals()["x"])


def test_of_a_name_only_the_title_is_stored(tmp_path):
    names = [word(random.Random(number)).title() for number in range(20)]
    real = column(lambda rng: f"{rng.choice(names)}, {rng.choice(['Mr', 'Mrs'])}. {rng.choice(names)}", 400)
    contract, stored = record_file(real, tmp_path)
    assert not any(name in stored for name in names)
    twin = pd.read_csv(stubs.write_files(contract, tmp_path / "twin"))
    assert twin.x.str.fullmatch(r"[A-Za-z]+, Mrs?\. [A-Za-z]+").all()


@pytest.mark.parametrize(("shape", "frequent"), [("phone", "+1 (617) 253-7391"), ("ip", "18.72.193.41")])
def test_a_frequent_address_does_not_come_back(shape, frequent):
    real = {"x": column(SHAPES[shape][0])["x"] + [frequent] * 100}
    twin = stubs.lookalike(record(real, group=None), size=2000)["x"]
    assert not set(twin) & set(real["x"])
    assert np.mean([text[-3:] == frequent[-3:] for text in twin]) < 0.05


def test_a_person_who_recurs_within_json_counts_once(tmp_path):
    def visit(rng):
        user = rng.randrange(15)
        return json.dumps({"user_id": user, "salary": 50_021 + 1_237 * user, "pulse": rng.randrange(50, 120)})

    stored = record_file(column(visit), tmp_path)[1]
    assert not any(str(50_021 + 1_237 * user) in stored for user in range(15))


def test_codes_that_repeat_stay_a_category_with_stand_ins_of_their_shapes():
    codes = column(lambda rng: rng.choice([f"{rng.randrange(10**5):05}", f"AB{rng.randrange(99)} 1CD"]), 60)["x"]
    contract = record({"x": codes * 5}, group=None)
    assert tag_of(profile_of(contract).kinds["x"]) == "category"
    assert all(re.fullmatch(r"\d{5}|[A-Z]{2}\d+ \d[A-Z]{2}", text) for text in stubs.lookalike(contract)["x"])


@pytest.mark.parametrize("mark", [", ", " | "])
def test_prose_stays_text(mark):
    real = column(lambda rng: mark.join(" ".join(word(rng) for _ in range(6)) for _ in range(rng.randint(2, 3))), 60)
    assert tag_of(profile_of(record(real)).kinds["x"]) == "text"


@pytest.mark.parametrize("dtype", [str, int, float])
def test_dates_in_digits_exist(dtype):
    real = {"x": np.array(column(lambda rng: f"{day(rng):%Y%m%d}")["x"]).astype(dtype)}
    contract = record(real)
    twin = stubs.lookalike(contract)["x"]
    assert twin.dtype == real["x"].dtype and all(dt.datetime.strptime(str(int(each)), "%Y%m%d") for each in twin)
    assert "is not a time" in contract.differences({"x": np.r_[real["x"], [dtype(20210231)]]})[0]


def test_no_value_in_a_template_causes_a_raw_error(survives_changes):
    makers = [SHAPES[shape][0] for shape in ("arguments", "objects")]
    real = dc.ArrayDataset({f"x{number}": column(make, 150)["x"] for number, make in enumerate(makers)})
    survives_changes(record(real, text_values=True), real, seed="template", count=6)
