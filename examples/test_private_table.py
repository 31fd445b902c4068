"""One test on a private table and on its twin, whose personal columns come from Faker."""

import numpy as np
import pandas as pd
import pytest
from models import classifier, mlp

import datasets_core as dc
import stubs


def read_customers():
    """Stands for a query of your own database. These rows are made up."""
    rng = np.random.default_rng(0)
    months, plan = rng.integers(1, 60, 1000), rng.choice(["free", "basic", "pro"], 1000)
    spend = rng.gamma(4, 10, 1000).round(2)
    risk = (30 - months) / 8 + (40 - spend) / 20 + (plan == "free") + rng.normal(0, 1, 1000)
    return pd.DataFrame(
        {
            "name": [f"Customer {number}" for number in range(1000)],
            "email": [f"customer{number}@private.example" for number in range(1000)],
            "plan": pd.Categorical(plan),
            "months": months,
            "spend": spend,
            "label": pd.Categorical(np.where(risk > 0, "leaves", "stays")),
        }
    )


@pytest.fixture
def customers(dataset_mode, tmp_path):
    real = dc.frames.from_frame(read_customers())
    dc.Contract.record(real).save(tmp_path / "customers.json")
    assert "private.example" not in (tmp_path / "customers.json").read_text()
    personal = {"name": stubs.Fake("name"), "email": stubs.Fake("email", unique=True)}
    return real if dataset_mode == "real" else stubs.twin(tmp_path / "customers.json", size=1000, columns=personal)


def features(batch):
    x = np.c_[batch["months"] / 30 - 1, batch["spend"] / 40 - 1, np.eye(3)[batch["plan"]]]
    return {"x": x.astype("float32"), "y": batch["label"]}


def test_the_churn_model_learns(customers):
    train, test = (part.batch(50).map_batches(features) for part in customers.split([700, 300], stratify="label"))
    model = classifier(mlp(5, 2), learning_rate=0.01)
    model.train(5, train)
    assert 0.8 < model.eval(test)["accuracy"] < 0.95
