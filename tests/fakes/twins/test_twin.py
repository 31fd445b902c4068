import hashlib
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core import load
from datasets_core.catalogue.locate import DATA
from datasets_core.catalogue.registry import entries
from datasets_core.contracts.api import document
from datasets_core.contracts.base.sample import Sample
from datasets_core.forms.registry import take_in

FASHION_OF_RELEASE_1 = Path(__file__).parents[2] / "core/contracts/version_1/fashion-mnist.json"


def softmax_regression(dataset, classes=10, epochs=3, step=0.1):
    """Trains by plain SGD, and returns a function that gives the accuracy on a dataset."""
    weights, bias = np.zeros((np.prod(dataset.spec["image"].shape), classes), "float32"), np.zeros(classes, "float32")
    batches = dataset.format_images("unit", "flat").shuffle().batch(64)
    for _ in range(epochs):
        for x, y in batches:
            p = np.exp((z := x @ weights + bias) - z.max(axis=1, keepdims=True))
            error = p / p.sum(axis=1, keepdims=True) - np.eye(classes, dtype="float32")[y]
            weights -= step * x.T @ error / len(x)
            bias -= step * error.mean(axis=0)
    return lambda test: np.mean(
        np.concatenate(
            [(x @ weights + bias).argmax(axis=1) == y for x, y in test.format_images("unit", "flat").batch(500)]
        )
    )


@pytest.mark.parametrize("source", ["fashion-mnist", FASHION_OF_RELEASE_1], ids=["shipped", "migrated"])
def test_the_fashion_twin_teaches_the_real_task_and_is_about_as_hard(source, fashion_dir):
    real_test = dc.load("fashion-mnist", "test", root=fashion_dir)
    from_real = softmax_regression(dc.load("fashion-mnist", root=fashion_dir, size=20_000))
    from_twin = softmax_regression(stubs.twin(source, size=20_000))
    assert from_twin(real_test) >= 0.77
    assert abs(from_twin(stubs.twin(source, "test", size=10_000)) - from_real(real_test)) <= 0.07


@pytest.mark.parametrize("name", entries)
def test_every_catalogue_name_has_a_learnable_twin_with_its_spec(name):
    classes = len(entries[name].classes)
    train, test = stubs.twin(name, size=40 * classes), stubs.twin(name, "test")
    # That twin is as hard as real photographs. test_cifar10.py compares it with them.
    # On its 3,072 bright pixels, the usual step overshoots, and the score is a matter of luck.
    least, training = (0.15, {"epochs": 15, "step": 0.005}) if name == "cifar10" else (0.5, {})
    assert train.spec == entries[name].spec() and softmax_regression(train, classes, **training)(test) > least


@pytest.mark.parametrize("name", ["fashion-mnist", "mnist"])
@pytest.mark.parametrize("size", [1, 7, 256, 8000])
def test_a_shipped_twin_passes_its_contract(name, size):
    assert dc.Contract.load(DATA / f"{name}.json").differences(stubs.twin(name, "test", size=size, seed=size)) == []


def digest_of(name, batch_size):
    ds = pickle.loads(pickle.dumps(stubs.twin(name, size=300))).map_batches(dict).batch(batch_size)
    images, labels = map(np.concatenate, zip(*ds, strict=True))
    return hashlib.sha256(images.tobytes() + labels.tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("name", ["fashion-mnist", "mnist", "kmnist"])
def test_rows_are_the_same_whatever_the_batch_size(name):
    assert digest_of(name, 1) == digest_of(name, 7) == digest_of(name, 300)


def test_the_rows_of_a_twin_that_was_not_recorded_are_pinned():
    assert digest_of("kmnist", 300) == "4952619b5b1649ab"


def test_the_shipped_contracts_are_of_todays_version_and_of_the_real_files(fashion_dir, mnist_files):
    assert {json.loads(file.read_bytes())["version"] for file in DATA.glob("*.json")} == {document.VERSION}
    for name, split, root in (("fashion-mnist", "train", fashion_dir), ("mnist", "test", mnist_files)):
        assert Sample(take_in(dc.load(name, split, root=root))).digest == dc.Contract.load(DATA / f"{name}.json").digest


def test_splits_and_seeds_share_no_row(whole):
    images = [whole(stubs.twin("mnist", split, seed=seed))[0] for split in ("train", "test") for seed in (0, 1)]
    assert len(np.unique(np.concatenate(images), axis=0)) == 4 * 256


def test_images_follow_an_overridden_label(whole):
    trousers = stubs.twin("fashion-mnist", columns={"label": stubs.Constant(1, dtype="int32")})
    assert softmax_regression(dc.load("fashion-mnist-mini"))(trousers) > 0.85


def test_a_label_that_images_cannot_follow_leaves_them_as_they_were(whole):
    images, _ = whole(stubs.twin("mnist", size=20))
    for label in (stubs.Computed(lambda image: image.max()), stubs.Labels(10, one_hot=True)):
        assert np.array_equal(whole(stubs.twin("mnist", size=20, columns={"label": label}))[0], images)


def test_overriding_one_column_changes_no_other_and_must_name_one(whole):
    real = {"age": np.arange(100.0), "email": [f"user{n}@corp.example" for n in range(100)]}
    plain, faked = whole(stubs.twin(real)), whole(stubs.twin(real, columns={"email": stubs.Fake("email")}))
    assert np.array_equal(plain[0], faked[0]) and "@" in faked[1][0] and faked[1][0] != plain[1][0]
    with pytest.raises(dc.ArgumentError, match="Did you mean 'email'"):
        stubs.twin(real, columns={"emial": stubs.Fake("email")})


def test_a_spec_alone_gives_a_learnable_twin():
    spec = dc.load("fashion-mnist-mini").spec
    assert softmax_regression(stubs.twin(spec, size=1000))(stubs.twin(spec, "test")) > 0.5


def test_the_twin_of_batches_is_batched_alike():
    real = dc.load("fashion-mnist-mini", size=100).format_images("unit", "chw").batch(48, drop_remainder=True)
    assert [x.shape for x, _ in stubs.twin(real, size=100)] == [(48, 1, 28, 28)] * 2


def test_fake_datasets_reaches_early_imports_other_threads_and_the_mnist_module():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with stubs.fake_datasets(size=30):
            assert len(pool.submit(load, "kmnist", root="/nowhere").result()) == 30
            assert len(load("mnist", size=12)) == 12 and len(list(dc.mnist.train()())) == 30
            assert dc.mnist.load_dir("/nowhere").test_images.shape == (30, 784)
            assert len(load("qmnist", "nist", extra_columns=True).spec) == 9
            with pytest.raises(dc.DatasetNotFoundError, match="Unknown split"):
                load("mnist", "validation")
    with pytest.raises(dc.DatasetNotFoundError):
        load("mnist")
