"""A made-up shop with every sort of reference."""

import warnings

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc


def make_shop(seed=0, users=150):
    """Users in a hierarchy, their orders, the orders' lines of distinct products, and the products' categories."""
    rng = np.random.default_rng(seed)
    ids = np.arange(1, users + 1)
    age, taste = rng.integers(18, 80, users), rng.normal(0, 1, users)
    referrer = np.where(rng.random(users) < 0.5, np.ceil(rng.random(users) * (ids - 1)), 0)
    people = pd.DataFrame({"id": ids, "age": age, "salary": rng.lognormal(10, 1, users).round(2)})
    people["referred_by"] = pd.Series(referrer).mask(referrer == 0)
    # The old order more, and a fifth of the users never do.
    buyers = np.repeat(ids, (1 + rng.poisson(age / 12)) * (rng.random(users) < 0.8))
    orders = pd.DataFrame({"order_id": np.arange(len(buyers)) + 1000, "user": buyers})
    orders["total"] = (age[buyers - 1] + 15 * taste[buyers - 1] + rng.normal(60, 10, len(buyers))).round(2)
    orders["gift_for_user_id"] = (buyers + rng.integers(0, users - 1, len(buyers))) % users + 1.0
    orders.loc[rng.random(len(orders)) < 0.7, "gift_for_user_id"] = np.nan
    categories = pd.DataFrame({"code": ["food", "toys", "tools", "books"], "tax": [0.07, 0.19, 0.19, 0.07]})
    products = pd.DataFrame({"sku": [f"P{n:04}" for n in rng.permutation(9000)[:100]], "weight": rng.random(100)})
    products["category"] = rng.choice(categories.code[:3], 100)
    skus = [*products.sku, *(f"P{n}" for n in range(9000, 9010))]
    pairs = [(order, sku) for order in orders.order_id for sku in rng.choice(skus, rng.integers(1, 4), replace=False)]
    lines = pd.DataFrame(pairs, columns=["order_id", "sku"]).assign(amount=rng.integers(1, 6, len(pairs)))
    return {"users": people, "orders": orders, "lines": lines, "products": products, "categories": categories}


def quietly(data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.TwinWarning)
        return dc.Contract.record(data, **options)


@pytest.fixture(scope="session")
def record():
    return quietly


@pytest.fixture(scope="session")
def new_shop():
    return make_shop


@pytest.fixture(scope="session")
def shop():
    return make_shop()


@pytest.fixture(scope="session")
def shop_contract(shop):
    return quietly(shop, target="orders.total")
