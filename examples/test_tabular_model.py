"""A model on a table with realistic text columns."""

import numpy as np
from models import classifier, mlp

import stubs

CUSTOMERS = {
    "name": stubs.Fake("name", locale="zh_CN", pool=100),
    "email": stubs.Fake("email", unique=True),
    "spend": stubs.Normal(4, mean=100, std=20),
    "churned": stubs.Labels(["no", "yes"], weights=[3, 1]),
}


def features(batch):
    is_org = np.char.endswith(batch["email"], ".org")
    return {"x": np.c_[(batch["spend"] - 100) / 20, is_org].astype("float32"), "y": batch["churned"]}


def customers(split):
    return stubs.SyntheticDataset(CUSTOMERS, 256, split=split, learnable="churned").batch(32).map_batches(features)


def test_a_churn_model_beats_always_saying_no():
    model = classifier(mlp(5, 2), learning_rate=0.01)
    model.train(4, customers("train"))
    assert model.eval(customers("test"))["accuracy"] > 0.9
