"""A twin invents nothing, and says how true it is."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import datasets_core as dc
import stubs
from datasets_core.cli import main
from datasets_core.contracts.api.reporting import verdict_line

pytestmark = pytest.mark.slow


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def quietly(data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return dc.Contract.record(data, **options)


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
@pytest.mark.parametrize("seed", range(3))
def test_boosted_trees_learn_nothing_from_the_twin_of_a_label_that_is_noise(seed):
    rng = np.random.default_rng(seed)
    contract = dc.Contract.record({"x": rng.normal(size=(600, 8)), "label": rng.integers(0, 2, 600)})
    train, test = (stubs.lookalike(contract, split, size=2000) for split in ("train", "test"))
    model = GradientBoostingClassifier(n_estimators=25, random_state=0).fit(train["x"], train["label"])
    assert abs(roc_auc_score(test["label"], model.decision_function(test["x"])) - 0.5) < 0.04


def test_a_true_twin_is_trusted_and_its_figures_are_stored(rng, tmp_path):
    x = rng.normal(size=(1500, 3))
    contract = quietly({"x": x, "cost": x @ [2, -1, 0] + rng.normal(size=1500)}, target="cost")
    contract.save(tmp_path / "c.json")
    fidelity = dc.Contract.load(tmp_path / "c.json").fidelity
    assert (fidelity.metric, fidelity.chance, fidelity.trusted) == ("r2", 0, True)
    assert np.allclose([fidelity.real, fidelity.twin, fidelity.transfer], 5 / 6, atol=0.04)
    line = (
        f"R² {fidelity.real:.2f} real, {fidelity.twin:.2f} twin (trusted) for a linear model predicting 'cost' from 'x'"
    )
    assert str(fidelity) == verdict_line(contract) == line


def sentence(rng):
    return " ".join(rng.choice(["the", "a", "cat", "dog", "sat", "ran", "on", "far", "off"], rng.integers(5, 12)))


MEDIA = {
    "images": lambda rng: {"image": rng.integers(0, 256, (8, 8), "uint8")},
    "text": lambda rng: {"text": sentence(rng)},
    "tokens": lambda rng: {"input_ids": rng.zipf(1.5, rng.integers(8, 20)) % 500},
    "chats": lambda rng: {"turns": [{"role": each, "content": sentence(rng)} for each in ("user", "assistant")]},
}


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
@pytest.mark.parametrize(
    ("sort", "rows"), [("images", 12), ("images", 60), ("text", 60), ("tokens", 60), ("chats", 60)]
)
def test_the_verdict_on_media_says_that_a_pretrained_model_is_not_covered(rng, tmp_path, capsys, sort, rows):
    contract = dc.Contract.record([MEDIA[sort](rng) | {"label": row % 2} for row in range(rows)])
    assert (contract.fidelity is None) == (rows == 12)
    contract.save(tmp_path / "c.json")
    main(["report", str(tmp_path / "c.json")])
    for line in (verdict_line(contract), capsys.readouterr().out.splitlines()[1]):
        assert "pretrained model is not covered" in line and "sample=True" in line


def test_a_relation_that_the_twin_loses_is_warned_of(rng):
    # Each shelf has a habit, but too few rows for the contract to hold it.
    shelf = rng.integers(0, 500, 2000)
    data = {"shelf": [f"C{each:04}" for each in shelf], "label": rng.normal(shelf % 2, 0.4) > 0.5}
    with pytest.warns(dc.TwinWarning, match="harder than the real data.* 'shelf' .* too rare to store"):
        contract = dc.Contract.record(data)
    assert not contract.fidelity.trusted and contract.fidelity.real - contract.fidelity.twin > 0.05


def test_the_habits_of_entities_are_as_easy_to_learn_from_the_twin(rng):
    customer = rng.integers(0, 500, 2000)
    data = {"customer": [f"C{each:04}" for each in customer], "label": rng.normal(customer % 2, 0.4) > 0.5}
    fidelity = dc.Contract.record(data).fidelity
    assert fidelity.trusted and fidelity.twin > 0.75


def test_too_few_rows_are_warned_of(rng):
    with pytest.warns(dc.TwinWarning) as caught:
        contract = dc.Contract.record({"x": rng.normal(size=60), "label": np.arange(60) % 2})
    assert "60 rows, too few" in str(caught[0].message) and not contract.fidelity.trusted


def test_a_weak_kind_is_warned_of_until_it_is_ignored(rng):
    label = rng.integers(0, 2, 800)
    data = {"x": rng.normal(4 * label), "blob": [rng.bytes(9).hex() for _ in label], "label": label}
    with pytest.warns(dc.TwinWarning, match="'blob' is random letters .* 'ignore'"):
        assert not dc.Contract.record(data, roles={"blob": "letters"}).fidelity.trusted
    assert quietly(data, roles={"blob": "ignore"}).fidelity.trusted


def test_there_is_no_fidelity_where_nothing_is_predicted(rng):
    assert quietly({"x": rng.normal(size=200)}).fidelity is None


def test_making_a_twin_imports_neither_scikit_learn_nor_scipy(rng, tmp_path):
    label = rng.integers(0, 2, 800)
    quietly({"x": rng.normal(4 * label), "label": label}).save(tmp_path / "c.json")
    program = "import stubs, sys; stubs.lookalike(sys.argv[1]); print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "c.json"], text=True) == "set()\n"


def test_a_rare_class_is_as_hard_to_find_as_it_really_is(rng):
    x = rng.normal(size=(4000, 2))
    fidelity = dc.Contract.record({"a": x[:, 0], "b": x[:, 1], "label": rng.logistic(2.7 * x[:, 0]) > 5.5}).fidelity
    assert fidelity.real > 0.9 and abs(fidelity.twin - fidelity.real) < 0.035


def test_a_text_that_repeats_another_column_is_named_as_the_cause_of_an_easy_twin():
    rng = np.random.default_rng(0)
    woman = rng.random(3000) < 0.5
    words = ["Ann", "Bo", "Cy", "Di", "Eli", "Flo", "Gus", "Hal"]
    names = [f"{'Mrs' if each else 'Mr'} {' '.join(rng.choice(words, 4))}" for each in woman]
    table = {"name": names, "woman": woman, "label": woman ^ (rng.random(3000) < 0.25)}
    with pytest.warns(dc.TwinWarning, match="easier.*draws 'name' from what is predicted alone"):
        dc.Contract.record(table, roles={"name": "text"})
    assert dc.Contract.record(table, roles={"name": "ignore"}).fidelity.trusted


@pytest.mark.parametrize("options", [{"label": "answer"}, {"target": "answer"}])
@pytest.mark.parametrize("shape", [(), (8, 8)])
def test_no_twin_is_trusted_where_the_answer_is_always_the_same(rng, options, shape):
    data = {"x": rng.integers(0, 256, (300, *shape), "uint8"), "answer": np.zeros(300, np.int64)}
    with pytest.warns(dc.TwinWarning) as caught:
        assert not dc.Contract.record(data, **options).fidelity.trusted
    assert any("guessing cannot be beaten" in str(each.message) for each in caught)


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_a_rare_class_beside_arrays_is_not_scored_by_accuracy(rng):
    label = (np.arange(600) % 25 == 0).astype(np.int64)
    images = rng.integers(0, 100, (600, 8, 8), "uint8") + 100 * label.astype("uint8")[:, None, None]
    fidelity = dc.Contract.record({"image": images, "label": label}).fidelity
    assert (fidelity.metric, fidelity.chance) == ("auc", 0.5) and fidelity.real > 0.9


def test_no_twin_is_trusted_while_a_column_named_as_a_label_goes_unscored(rng):
    x = rng.normal(size=(1500, 3))
    data = {"x": x, "labels": x[:, :2] > [0, 1], "member": rng.logistic(3 * x[:, 2]) > 0}
    with pytest.warns(dc.TwinWarning, match="'labels' is that of a label"):
        contract = dc.Contract.record(data)
    assert contract.label == "member" and not contract.fidelity.trusted
    assert quietly(data, label="member").fidelity.trusted and quietly(data, roles={"labels": "ignore"}).fidelity.trusted


@pytest.mark.parametrize("strays", [[12, 90, 133, 251], [255, 255, 255], range(1, 16)])
def test_a_nearly_constant_column_is_not_guessed_to_be_the_label(rng, strays):
    digit, edge = rng.integers(0, 5, 400), np.zeros(400, np.int64)
    edge[: len(strays)] = strays
    assert quietly({"digit": digit, "middle": rng.normal(20 * digit), "edge": edge}).label == "digit"


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_a_rare_class_is_still_guessed_to_be_the_label(rng):
    assert dc.Contract.record({"x": rng.normal(size=600), "late": np.arange(600) % 30 == 0}).label == "late"
