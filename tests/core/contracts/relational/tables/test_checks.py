"""Checks, comparisons and real subsets of related tables."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.samples.subsets import real_subset


def test_the_data_other_data_like_it_and_twins_pass(shop, new_shop, shop_contract):
    for tables in (shop, new_shop(1), stubs.lookalike(shop_contract, size=shop_contract.rows)):
        assert shop_contract.differences(tables) == []


def with_a_cycle(users):
    return users.assign(referred_by=np.r_[2, 1, users.referred_by[2:]])


@pytest.mark.parametrize(
    ("table", "spoil", "expected"),
    [
        (
            "users",
            lambda users: users[users.id != 7],
            "Table 'orders': Column 'user' holds a value that 'users.id' lacks",
        ),
        ("users", lambda users: pd.concat([users, users[:1].assign(age=30)]), "Table 'users': Column 'id' repeats"),
        ("users", with_a_cycle, "Table 'users': Column 'referred_by' leads in a circle"),
        (
            "products",
            lambda products: products[:40],
            "Table 'lines': Column 'sku' holds a value that 'products.sku' lacks in 6",
        ),
        (
            "lines",
            lambda lines: pd.concat([lines, lines[:1]]),
            "Table 'lines': Columns 'order_id' and 'sku' repeat a pair in 1 row",
        ),
        (
            "lines",
            lambda lines: lines.drop_duplicates("order_id"),
            "Table 'lines': Column 'order_id' has other numbers of children",
        ),
        ("orders", lambda orders: orders.assign(total=orders.total * 100), "Table 'orders': Column 'total'"),
    ],
)
def test_a_fault_is_found_in_its_table(shop, shop_contract, table, spoil, expected):
    found = shop_contract.differences(shop | {table: spoil(shop[table]).reset_index(drop=True)})
    assert any(each.startswith(expected) for each in found), found


def test_a_missing_table_and_an_ignored_column(shop, shop_contract):
    renamed = {name.replace("categories", "kinds"): each for name, each in shop.items()}
    assert shop_contract.differences(renamed) == [
        "The table 'categories' is missing.",
        "The table 'kinds' is not in the contract.",
    ]
    assert shop_contract.differences(shop | {"lines": shop["lines"].assign(sku="P1")}, ignore="lines.sku") == []
    with pytest.raises(dc.ArgumentTypeError, match="pass a dict of DataFrames or their folder"):
        shop_contract.check(shop["users"])


def test_a_subset_has_whole_groups_and_all_that_they_refer_to(shop, shop_contract):
    subset, other = (real_subset(shop_contract, shop, 200, seed) for seed in (0, 1))
    users, orders, lines, products, _ = subset.values()
    assert abs(len(lines) - 200) < 25 and len(products) == 100 and len(users) < 100
    assert orders.equals(shop["orders"][shop["orders"].user.isin(orders.user)].reset_index(drop=True))
    assert lines.equals(shop["lines"][shop["lines"].order_id.isin(orders.order_id)].reset_index(drop=True))
    assert {*orders.user, *orders.gift_for_user_id.dropna(), *users.referred_by.dropna()} <= set(users.id)
    assert set(other["orders"].user) != set(orders.user) and shop_contract.differences(subset) == []


def test_a_comparison_names_the_table_and_the_reference(shop, shop_contract, record):
    lines = shop["lines"].drop_duplicates("order_id", ignore_index=True)
    new = record(shop | {"lines": lines}, target="orders.total", references={"users.referred_by": None})
    changes = " ".join(shop_contract.compare(new))
    assert "Table 'users': Column 'referred_by' no longer refers to 'users.id'." in changes
    assert "Table 'lines': Column 'order_id' has other numbers of children" in changes
    assert shop_contract.compare(shop_contract) == []
