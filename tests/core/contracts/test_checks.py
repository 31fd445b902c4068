"""A check is quiet on fresh rows, catches everyday faults, and gives one true finding for each cause.

The faults of images, text and signals are tested beside their kinds.
"""

import json
import re

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.drift.significance import FALSE_ALARMS, Shares, bonferroni_threshold, log_likelihood_ratio

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

ROWS = 2000


def orders(seed, rows=ROWS, month=1):
    rng = np.random.default_rng(seed)
    channel = rng.choice(["app", "shop", "web"], rows, p=[0.5, 0.3, 0.2])
    price = rng.lognormal(3 + 0.8 * (channel == "shop"), 0.5).round(2)
    postage = rng.choice([0, 2.5, 4], rows)
    return pd.DataFrame(
        {
            "order_id": month * 10**5 + np.arange(rows),
            "customer_id": month * 1000 + rng.integers(0, 500, rows),
            "placed": pd.Timestamp(2025, month, 1) + pd.to_timedelta(rng.integers(0, 28 * 86_400, rows), "s"),
            "month": month,
            "channel": channel,
            "price": price,
            "postage": postage,
            "total": (price + postage).round(2),
            "items": rng.poisson(30, rows).astype(float),
            "weight": rng.gamma(2, 300, rows),
            "age": np.where(rng.random(rows) < 0.05, np.nan, rng.normal(45, 9, rows)),
            "returned": (rng.normal(np.log(price), 0.4) > 3.3).astype(int),
        }
    )


def every(step, rows=ROWS):
    return np.arange(rows) % step == 0


def shuffled(column):
    return np.random.default_rng(0).permutation(column)


def record(data, **options):
    return dc.Contract.record(data, **{"label": None, **options})


@pytest.fixture(scope="module")
def named():
    return record(orders(0), label="returned", text_values=True)


@pytest.fixture(scope="module")
def nameless():
    return record(orders(0), label="returned")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def edited(named, tmp_path):
    def edit(column, **keys):
        named.save(file := tmp_path / "orders.json")
        document = json.loads(file.read_text())
        next(line for line in document["columns"] if line["name"] == column).update(keys)
        file.write_text(json.dumps(document))
        return dc.Contract.load(file)

    return edit


# No false alarms


@pytest.mark.parametrize("rows", [1, 20, 300, 5000])
def test_fresh_rows_pass_however_many_they_are(named, nameless, rows):
    found = [contract.differences(orders(seed, rows)) for contract in (named, nameless) for seed in (1, 2, 3)]
    assert found == [[]] * 6


def test_next_months_rows_pass(named):
    assert named.differences(orders(1, month=2)) == []


@pytest.mark.parametrize(("share", "recorded", "rows"), [(0.5, 100, 100), (0.002, 500, 20_000), (0.1, 5000, 30)])
def test_chance_gives_a_share_no_more_evidence_than_the_stated_rate_allows(rng, share, recorded, rows):
    before, after = (rng.binomial(each, share, 200_000) / each for each in (recorded, rows))
    ratios = log_likelihood_ratio(Shares.exactly(before, recorded), Shares.exactly(after, rows))
    for subjects in (1, 20):
        assert subjects * np.mean(ratios > bonferroni_threshold(subjects)) <= FALSE_ALARMS


FRESH = {
    "counts": (lambda rng, rows: rng.poisson(np.geomspace(0.02, 5, 20), (rows, 20)), 2000, 2000),
    "heavy tails": (lambda rng, rows: rng.pareto(1.16, (rows, 5)), 1000, 10_000),
    "a small recording": (lambda rng, rows: rng.lognormal(size=(rows, 5)), 30, 3000),
    "many columns": (lambda rng, rows: rng.normal(size=(rows, 60)), 100, 300),
    "mostly missing": (
        lambda rng, rows: np.where(rng.random((rows, 10)) < 0.95, np.nan, rng.normal(size=(rows, 10))),
        1000,
        10_000,
    ),
    "many rare values": (lambda rng, rows: np.char.add("shop ", rng.zipf(1.5, (rows, 2)).astype(str)), 1000, 3000),
}


@pytest.mark.parametrize(("make", "recorded", "rows"), FRESH.values(), ids=FRESH)
def test_awkward_distributions_raise_no_alarm(rng, make, recorded, rows):
    def table(rows):
        return pd.DataFrame(make(rng, rows)).add_prefix("c")

    contract = record(table(recorded), text_values=True)
    assert [contract.differences(table(rows)) for _ in range(4)] == [[]] * 4


def test_a_mostly_missing_column_is_judged_by_the_values_that_it_has(rng):
    def table(mean):
        return {"x": np.where(rng.random(3000) < 0.95, np.nan, rng.normal(mean, 1, 3000))}

    (found,) = record(table(0)).differences(table(1.5))
    assert "'x'" in found and "missing" not in found


def test_a_rare_category_may_be_absent(rng):
    real = pd.DataFrame({"channel": rng.choice(["app", "fax", "web"], 10_000, p=[0.5, 0.002, 0.498])})
    sample = real[real.channel != "fax"].head(500)
    assert record(real.astype("category")).differences(sample.astype("category")) == []


def test_new_rare_values_may_not_come_faster_than_the_recording_predicts(rng):
    def shops(new):
        return {"shop": np.char.add("shop ", (rng.zipf(1.8, ROWS) + new * rng.integers(10**6, size=ROWS)).astype(str))}

    contract = record(shops(False), text_values=True)
    assert contract.differences(shops(False)) == []
    assert "rare or new values" in contract.differences(shops(every(3)))[0]


def test_a_rule_from_few_rows_tolerates_the_exceptions_that_chance_explains():
    columns = ["price", "postage", "total"]
    contract, fresh = record(orders(0, 150)[columns]), orders(1)[columns]
    assert contract.differences(fresh.assign(total=fresh.total + every(200))) == []
    assert "A rule is broken" in contract.differences(fresh.assign(total=fresh.total + every(3)))[0]


def test_ignore_leaves_out_a_column_with_its_rules_and_correlations(named):
    fresh = orders(1)
    assert named.differences(fresh.assign(price=shuffled(fresh.price) * -100), ignore="price") == []
    assert named.differences(fresh.drop(columns="price").assign(extra=1), ignore=["price", "extra"]) == []
    assert len(named.differences(fresh.assign(price=-1.0, weight=-1.0), ignore="price")) == 1
    with pytest.raises(dc.ArgumentError, match="'prize'.*'price'"):
        named.differences(fresh, ignore="prize")


def test_roles_narrow_a_check(rng):
    def table(start):
        return {"ticket": start + rng.integers(0, 100, 500), "score": rng.normal(start, 1, 500)}

    assert len(record(table(0)).differences(table(1000))) == 2
    assert record(table(0), roles={"ticket": "id", "score": "ignore"}).differences(table(1000)) == []


WIDENED = {
    "a lower limit": ("weight", {"allowed": [-1, None]}, lambda x: x.mask(every(5), -1)),
    "an upper limit": ("weight", {"allowed": [0, None]}, lambda x: x.mask(every(5), 1e12)),
    "a limit of a column in a rule": ("price", {"allowed": [-1, None]}, lambda x: x.mask(every(3), -1)),
    "the usual range": ("weight", {"usual": [0, 20_000]}, lambda x: x.mask(every(5), x + 9000)),
    "new missing values": ("price", {"missing": 0.4}, lambda x: x.mask(every(3))),
    "more missing values": ("age", {"missing": 0.4}, lambda x: x.mask(every(4))),
    "a category": ("channel", {"values": ["app", "shop", "web", "kiosk"]}, lambda x: x.mask(every(3), "kiosk")),
    "fractions": ("items", {"whole": False}, lambda x: x + 0.25 * every(3)),
    "growth": ("items", {"moves_on": True}, lambda x: x + 20),
    "a tolerance": ("weight", {"tolerance": 0.2}, lambda x: x * 1.4),
    "keys": ("order_id", {"repeats": "freely"}, lambda x: x // 2),
}


@pytest.mark.parametrize(("column", "keys", "change"), WIDENED.values(), ids=WIDENED)
def test_what_the_file_was_edited_to_allow_passes_every_part_of_the_check(named, edited, column, keys, change):
    fresh, contract = orders(1), edited(column, **keys)
    changed = fresh.assign(**{column: change(fresh[column])})
    assert named.differences(changed) != []
    assert (contract.differences(changed), contract.differences(fresh)) == ([], [])


# No sleeping

FAULTS = {
    "a sentinel": ("weight", lambda x: x.mask(every(1000), -1), "below its limit of 0 in 2 of 2,000 rows"),
    "fractions": ("items", lambda x: x + 0.5 * every(20), "not a whole number in 100 of 2,000 rows"),
    "another unit": ("weight", lambda x: x / 1000, "times the recorded ones: has the unit changed?"),
    "a doubled part of a sum": ("price", lambda x: x * 2, "about 2 times the recorded ones"),
    "a stuck value": ("weight", lambda x: x.mask(every(10), 512.5), "is 512.5 in 10.0% of its values"),
    "a stopped clock": ("placed", lambda x: x.mask(every(5), x[0]), "in 20.0% of its values"),
    "the epoch": ("placed", lambda x: x.mask(every(50), pd.Timestamp(0)), "below its usual range"),
    "a sentinel among keys": ("customer_id", lambda x: x.mask(every(20), -1), "in 100 of 2,000 rows"),
    "missing values that appear": ("channel", lambda x: x.mask(every(20)), "has no value in 100 of 2,000 rows"),
    "missing values that grow": ("age", lambda x: x.mask(every(8)), "is 17.1% missing, but 4.8% in the contract"),
    "a respelt category": ("channel", lambda x: x.replace("web", "Web"), "holds 'Web' in"),
    "a new category": ("channel", lambda x: x.mask(every(10), "kiosk"), "holds 'kiosk' in 200 of 2,000 rows"),
    "shifted shares": ("channel", lambda x: x.mask(every(2) & (x == "web"), "app"), "is distributed differently"),
    "a shuffled label": ("returned", shuffled, "no longer fits its rows"),
    "a repeated key": ("order_id", lambda x: x.replace(x[1500], x[3]), "a key in 1 of 2,000 rows. See row 1500."),
    "a broken rule": ("total", lambda x: x + (x.index == 77), "A rule is broken in 1 of 2,000 rows"),
}


@pytest.mark.parametrize(("column", "change", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_gives_one_finding_that_names_its_column(named, nameless, column, change, words):
    fresh = orders(1)
    for contract in (named, nameless):
        (found,) = contract.differences(fresh.assign(**{column: change(fresh[column])}))
        assert repr(column) in found and words in found


def test_a_sentinel_among_small_counts_is_told_from_their_tail(rng):
    def beds():
        return 1 + rng.binomial(5, 0.5, 300)

    contract, fresh = record({"beds": beds()}), beds()
    fresh[:5] = -1
    assert "is -1 in 5 of 300 rows" in contract.differences({"beds": fresh})[0]
    fresh[1:5] = 0
    assert contract.differences({"beds": fresh}) == []


def test_a_shuffled_target_is_caught():
    contract, fresh = record(orders(0, 500)[["channel", "price"]], target="price"), orders(1, 500)[["channel", "price"]]
    (found,) = contract.differences(fresh.assign(price=shuffled(fresh.price)))
    assert "'price'" in found and "no longer" in found


@pytest.mark.parametrize("new_keys", [0, ROWS])
def test_duplicated_rows_are_one_finding_whatever_their_keys(named, new_keys):
    fresh = orders(1)
    (found,) = named.differences(pd.concat([fresh, fresh[:200].assign(order_id=fresh.order_id[:200] + new_keys)]))
    assert "200 of 2,200 rows repeat an earlier one" in found and "row 2000" in found


def test_a_recording_of_nine_rows_still_catches_the_absurd(rng):
    assert record({"x": rng.normal(100, 1, 9)}).differences({"x": rng.normal(-1e9, 1, 900)}) != []


def test_a_month_in_other_capitals_is_caught(rng):
    months = pd.DataFrame({"issued": rng.choice(["Jan-2018", "Feb-2018", "Mar-2018"], 500)})
    contract = record(months)
    assert contract.differences(months.replace("Jan-2018", "Apr-2018")) == []
    assert "capitals" in contract.differences(months.replace("Jan-2018", "JAN-2018"))[0]


# True messages


def test_a_new_class_that_renumbers_the_others_is_one_finding_by_name():
    real, fresh = (orders(seed)[["channel", "price"]] for seed in (0, 1))
    fresh["channel"] = fresh.channel.mask(every(10), "kiosk")
    assert record(real.astype({"channel": "category"})).differences(fresh.astype({"channel": "category"})) == [
        "Column 'channel' holds 'kiosk' in 200 of 2,000 rows, which the contract does not list. "
        "See row 0, row 10, row 20 and 197 more."
    ]


def test_values_out_of_range_are_no_lost_correlation(rng):
    def pair(shift):
        x = rng.normal(shift, 1, 1000)
        return {"x": x, "y": x + rng.normal(0, 0.01, 1000)}

    found = record(pair(0)).differences(pair(1000))
    assert len(found) == 2 and all("above its limit" in each and "correlation" not in each for each in found)


@pytest.mark.parametrize("kept", [0, 0.25], ids=["vanished", "thinned"])
def test_columns_that_only_move_with_a_category_are_named_in_its_finding(named, nameless, rng, kept):
    fresh = orders(1, 4000)
    fewer = fresh[(fresh.channel != "shop") | (rng.random(4000) < kept)]
    for contract in (named, nameless) if not kept else (named,):
        (found,) = contract.differences(fewer)
        assert found.startswith("Column 'channel'") and re.search("may be why .*'price'.* moved too", found)
    assert "'shop'" in named.differences(fewer)[0]


def test_a_vanished_category_hides_no_fault_that_it_cannot_explain(named):
    fresh = orders(1)
    fresh = fresh.assign(weight=fresh.weight / 10, items=fresh["items"] + 0.5 * every(8), age=fresh.age.mask(every(5)))
    found = named.differences(fresh[fresh.channel != "shop"])
    assert [each.split("'")[1] for each in found] == ["channel", "items", "weight", "age"]


def test_the_limit_that_is_quoted_is_the_one_that_was_applied(edited):
    contract, fresh = edited("weight", allowed=[0, 7000]), orders(1)
    fresh.loc[[5, 9], "weight"] = 7000, 7000.5
    assert contract.differences(fresh) == ["Column 'weight' is above its limit of 7000 in 1 of 2,000 rows. See row 9."]


def test_a_quoted_range_of_shares_is_where_the_verdict_turns(named):
    def missing(rows):
        return named.differences(orders(1).fillna(45.1).assign(age=lambda frame: frame.age.mask(frame.index < rows)))

    most = float(re.search(r"accepts .* to ([\d.]+)%", missing(600)[0])[1]) / 100 * ROWS
    assert not any("missing" in each for each in missing(most - 3)) and "missing" in missing(most + 3)[0]


def test_one_bad_row_is_named_even_beyond_the_sample(rng):
    def readings(rows):
        return {"volts": rng.normal(230, 3, rows), "amps": rng.uniform(0, 16, rows)}

    contract, later = record(readings(2000)), readings(200_000)
    later["volts"][183_817], later["amps"][1294] = 9000, np.nan
    volts, amps = contract.differences(later)
    assert volts.endswith("in 1 of 200,000 rows. See row 183817.") and amps.endswith("See row 1294.")


def test_a_finding_among_files_names_them(tmp_path):
    contract = record(orders(0, 1000)[["weight"]])
    stubs.lookalike(contract, size=50).to_csv(tmp_path / "train.csv", index=False)
    of_files = record(tmp_path)
    pd.DataFrame({"weight": [-1.0] * 50}).to_csv(tmp_path / "train.csv", index=False)
    assert of_files.differences(tmp_path)[0].startswith("train.csv: Column 'weight'")


def test_terminal_escapes_in_names_and_values_stay_text(named):
    fresh, escape = orders(1), "\x1b[2J\x9b\r"
    with pytest.raises(dc.ContractError) as error:
        named.check(fresh.assign(channel=fresh.channel.mask(every(5), escape), **{escape: 1}))
    assert len(error.value.differences) == 2
    assert all(r"\x1b[2J" in each and each.isprintable() for each in error.value.differences)
