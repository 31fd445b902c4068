"""Which foreign keys are found, and how `references=` corrects that."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.contracts.api.tables.discovery import find_tables
from datasets_core.contracts.base.options import Options


def found(tables, references=None):
    frames = {name: pd.DataFrame(each) for name, each in tables.items()}
    result = find_tables(frames, Options.checked(references=references))
    return result and {each.name: each.target for each in result.references}


def picks(values, rows=400):
    return np.random.default_rng(0).choice(values, rows)


IDS = np.arange(1, 101)


def test_names_and_values_tell_the_references_of_a_shop(shop):
    assert found(shop) == {
        "lines.order_id": "orders.order_id",
        "lines.sku": "products.sku",
        "orders.user": "users.id",
        "orders.gift_for_user_id": "users.id",
        "products.category": "categories.code",
        "users.referred_by": "users.id",
    }


def test_small_numbers_are_no_reference_to_keys_that_count_up():
    sales = {"id": np.arange(1, 401), "age": picks(IDS), "store_id": picks(IDS[:12]), "user_id": picks(IDS)}
    assert found({"films": {"id": IDS, "year": IDS % 7}, "sales": sales}) == {}


def test_sparse_keys_need_no_telling_name():
    keys = np.random.default_rng(0).permutation(10**6)[:100]
    assert found({"a": {"k": keys, "x": IDS % 3}, "b": {"seen": picks(keys)}}) == {"b.seen": "a.k"}


def test_years_are_no_reference_to_keys_that_are_dense_among_them():
    films = {"id": np.r_[1:2100, 10_000:500_000:500], "year": picks(np.arange(1900, 2020), 3079)}
    assert found({"films": films, "other": {"x": IDS % 3}}) == {}


def test_a_copied_attribute_is_no_second_reference():
    users = pd.DataFrame({"id": IDS, "email": [f"u{n}@example.org" for n in IDS]})
    orders = users.sample(300, replace=True, random_state=0, ignore_index=True).rename(columns={"id": "user_id"})
    assert found({"users": users, "orders": orders}) == {"orders.user_id": "users.id"}


def test_of_two_tables_with_the_same_keys_one_is_the_parent():
    tables = {"profiles": {"user_id": IDS, "a": IDS % 2, "b": IDS % 3}, "users": {"user_id": IDS, "c": IDS % 5}}
    assert found(tables) == {"profiles.user_id": "users.user_id"}


def test_frames_of_one_length_that_nothing_links_stay_one_table():
    assert found({"X": {"a": IDS % 7, "b": IDS % 3}, "y": {"c": IDS % 2}}) is None


def test_references_adds_a_link_and_none_removes_one():
    tables = {"users": {"id": IDS, "x": IDS % 3}, "orders": {"user": picks(IDS), "wer": picks(IDS[:9])}}
    assert found(tables, {"orders.wer": "users.id", "orders.user": None}) == {"orders.wer": "users.id"}


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ({"user": "users.id"}, "takes names such as 'table.column'.*'users', 'orders'"),
        ({"orders.usr": "users.id"}, "'usr'.*'user'"),
        ({"users.id": "orders.user"}, "repeats or lacks values.*child on the left"),
        ({"orders.note": "users.id"}, "no row finds another"),
    ],
)
def test_a_wrong_reference_is_refused_with_its_cause(references, message):
    tables = {"users": {"id": IDS}, "orders": {"user": picks(IDS), "note": picks(["a", "b"])}}
    with pytest.raises(dc.ArgumentError, match=message):
        found(tables, references)


def test_references_need_tables():
    with pytest.raises(dc.ArgumentError, match="refers to itself, pass"):
        dc.Contract.record(pd.DataFrame({"id": IDS}), references={"a.b": "a.id"})
