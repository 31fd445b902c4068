"""The twin of a dict of DataFrames."""

import json

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.relational.tables.graph import ORPHAN, rows_in_cycles
from datasets_core.contracts.relational.tables.pairs import repeated_pairs, without_clashes


@pytest.fixture(scope="module")
def twin(shop_contract):
    return stubs.lookalike(shop_contract, size=shop_contract.rows)


@pytest.fixture(scope="module")
def large(shop_contract):
    return stubs.lookalike(shop_contract, size=4 * shop_contract.rows)


def assert_joins(tables):
    users, orders, lines, products, categories = tables.values()
    assert users.id.is_unique and orders.order_id.is_unique and products.sku.is_unique and categories.code.is_unique
    assert orders.user.isin(users.id).all() and orders.gift_for_user_id.dropna().isin(users.id).all()
    assert users.referred_by.dropna().isin(users.id).all() and products.category.isin(categories.code).all()
    assert set(lines.order_id) == set(orders.order_id) and not lines.duplicated(["order_id", "sku"]).any()
    assert not (orders.user == orders.gift_for_user_id).any()


def test_recording_says_what_it_found(shop, shop_contract):
    orphans = 1 - shop["lines"].sku.isin(shop["products"].sku).mean()
    assert "'orders.user' refers to 'users.id'." in shop_contract.notes
    assert f"'lines.sku' refers to 'products.sku', but for {orphans:.1%} of its rows." in shop_contract.notes
    assert shop_contract.target == "orders.total" and "users.age" in shop_contract.spec


def test_a_twin_of_the_recorded_size_has_the_tables_and_their_rows(shop, twin):
    assert list(twin) == list(shop)
    for name, real in shop.items():
        assert len(twin[name]) == len(real) and twin[name].dtypes.equals(real.dtypes)


@pytest.mark.parametrize("size", [1, 200])
def test_a_small_twin_joins_and_keeps_its_lookup_tables_whole(shop_contract, size):
    small = stubs.lookalike(shop_contract, size=size, seed=size)
    assert_joins(small)
    assert abs(len(small["lines"]) - size) < 25 and (len(small["products"]), len(small["categories"])) == (100, 4)


def test_a_twin_larger_than_the_data_joins(shop, large):
    assert_joins(large)
    assert len(large["users"]) == 4 * len(shop["users"]) and len(large["products"]) == 100


def test_orphans_missing_references_and_childless_parents_have_their_real_shares(shop, twin):
    def shares(tables):
        users, orders, lines, products, _ = tables.values()
        masks = lines.sku.isin(products.sku), orders.gift_for_user_id.isna(), users.id.isin(orders.user)
        return [each.mean() for each in (*masks, users.referred_by.isna())]

    assert shares(twin) == pytest.approx(shares(shop), abs=0.002)
    real, fake = (each["orders"].user.value_counts().quantile([0.1, 0.5, 0.9]) for each in (shop, twin))
    assert np.abs(real - fake).max() <= 1


def test_children_follow_their_parent_and_each_other(shop, large):
    def measures(tables):
        rows = tables["orders"].merge(tables["users"], left_on="user", right_on="id")
        by_user = rows.groupby("user")
        return [rows.total.corr(other) for other in (rows.age, by_user.total.shift())] + [
            by_user.size().corr(by_user.age.first())
        ]

    assert min(measures(shop)) > 0.5
    assert measures(large) == pytest.approx(measures(shop), abs=0.12)


def test_a_table_that_refers_to_itself_has_no_cycle(large):
    users = large["users"]
    parents = pd.Index(users.id).get_indexer(users.referred_by)
    assert not rows_in_cycles(np.where(parents < 0, ORPHAN, parents)).any()
    assert rows_in_cycles(np.array([1, 2, 1, ORPHAN, 3, 5])).tolist() == [True, True, True, False, False, False]


def test_a_row_is_the_same_at_any_size_and_differs_by_seed_and_split(shop_contract, twin, large):
    small = stubs.lookalike(shop_contract, size=150)
    for name, rows in small.items():
        assert len(rows.merge(twin[name].drop_duplicates())) == len(rows.merge(large[name])) == len(rows)
    assert not stubs.lookalike(shop_contract, size=150, seed=1)["users"].equals(small["users"])
    assert not set(stubs.lookalike(shop_contract, "test", size=150)["users"].id) & set(twin["users"].id)


def test_columns_overrides_a_column_but_no_key(shop_contract):
    fake = stubs.lookalike(shop_contract, size=50, columns={"users.age": stubs.Integers(low=200, high=210)})
    assert fake["users"].age.between(200, 210).all()
    with pytest.raises(dc.ArgumentError, match="is a key"):
        stubs.lookalike(shop_contract, columns={"users.id": stubs.Integers(low=0, high=9)})
    with pytest.raises(dc.ArgumentError, match="Use lookalike"):
        stubs.twin(shop_contract)


def test_a_saved_contract_is_the_same_and_a_damaged_one_is_refused(shop_contract, tmp_path):
    shop_contract.save(file := tmp_path / "shop.json")
    assert dc.Contract.load(file) == shop_contract
    content = json.loads(file.read_text())
    content["model"]["schema"]["references"][0]["parents"] = 10**6
    file.write_text(json.dumps(content))
    with pytest.raises(dc.ContractFileError, match="damaged"):
        dc.Contract.load(file)


def test_no_user_comes_back(shop, shop_contract, large):
    assert not len(large["users"].merge(shop["users"], on=["age", "salary"]))
    stored = {each for values in shop_contract.literals().values() for each in values}
    assert not stored & {*shop["users"].salary, *shop["products"].sku}


def test_thresholds_count_customers_two_tables_below_them(record):
    rng = np.random.default_rng(0)
    invoices = pd.DataFrame({"id": range(400), "customer_id": np.arange(400) // 20})
    lines = pd.DataFrame({"invoice_id": np.arange(800) // 2, "drug": rng.choice(["aspirin", "iron"], 800)})
    # One customer has it on twenty invoices.
    lines.loc[:39:2, "drug"] = "lithium"
    tables = {"customers": pd.DataFrame({"id": range(20)}), "invoices": invoices, "lines": lines}
    assert record(tables, text_values=True).literals()["lines.drug"] == ["aspirin", "iron"]


def test_keys_in_an_index_or_a_categorical_and_a_shared_key(record):
    rng, names = np.random.default_rng(0), [f"U{n:03}" for n in range(120)]
    users = pd.DataFrame({"age": rng.integers(18, 80, 120)}, pd.Index(names, name="user_id"))
    profiles = pd.DataFrame({"user_id": names[:90], "height": rng.normal(170, 9, 90)})
    visits = pd.DataFrame({"user_id": pd.Categorical(rng.choice(names, 300)), "pulse": rng.normal(70, 9, 300)})
    contract = record(real := {"users": users, "profiles": profiles, "visits": visits})
    fake = stubs.lookalike(contract, size=300)
    assert fake["visits"].user_id.dtype == "category" and fake["profiles"].user_id.is_unique
    assert {*fake["visits"].user_id, *fake["profiles"].user_id} <= set(fake["users"].index)
    assert "U007" not in repr(contract.literals()) and contract.differences(real) == []


def test_a_key_of_a_reference_and_another_column_stays_unique(record):
    rng = np.random.default_rng(0)
    days = [(user, day) for user in range(100) for day in rng.choice(30, 6, replace=False)]
    logins = pd.DataFrame(days, columns=["user_id", "day"]).sample(frac=1, random_state=0, ignore_index=True)
    contract = record({"users": pd.DataFrame({"id": range(100), "age": rng.integers(18, 80, 100)}), "logins": logins})
    users, logins = stubs.lookalike(contract, size=300).values()
    assert not logins.duplicated().any() and set(logins.user_id.value_counts()[users.id]) == {6}


def test_pairs_are_unique_even_in_a_full_grid():
    stores, items = np.divmod(np.arange(1200), 40)
    fixed = without_clashes(np.random.default_rng(0).permutation(items), stores, None, 0)
    assert not repeated_pairs(stores, fixed).any() and (np.bincount(fixed) == 30).all()
