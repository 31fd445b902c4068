"""What a contract holds of the data, and what it must not."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

PLANTED = {"city": "Quixotica", "note": "Zebulon has lumbago", "pay": 987654.31, "visits": 73519, "label": "unicorn"}


@pytest.fixture(scope="module")
def real():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "city": rng.choice(["Oslo", "Lima"], 600),
            "note": [f"the parcel number {number} was late again" for number in range(600)],
            "pay": rng.normal(5e4, 1e4, 600).round(2),
            "visits": rng.poisson(3, 600),
            "label": rng.choice(["cat", "dog"], 600),
        }
    )
    for row in (5, 50, 500):
        frame.loc[row] = PLANTED
    return frame


@pytest.mark.parametrize("text_values", [False, True])
def test_a_rare_value_is_in_neither_the_file_nor_the_twin(real, tmp_path, text_values):
    contract = dc.Contract.record(real, text_values=text_values)
    contract.save(tmp_path / "c.json")
    shown = (tmp_path / "c.json").read_text() + stubs.lookalike(contract, size=5000).to_csv()
    assert not any(
        secret in shown for secret in ("Quixotica", "Zebulon", "lumbago", "98765431", "987654.31", "unicorn")
    )
    assert "73519" not in str(contract.literals()) and 73519 not in stubs.lookalike(contract, size=5000).visits.values
    # With the words that all notes share, a twin's made-up number is now and then a real one.
    assert not any(note in ((tmp_path / "c.json").read_text() if text_values else shown) for note in real.note)


def test_without_text_values_only_the_labels_names_are_stored_and_recording_says_so(real, tmp_path, caplog):
    contract = dc.Contract.record(real)
    contract.save(tmp_path / "c.json")
    assert not any(word in (tmp_path / "c.json").read_text() for word in ("Oslo", "Lima", "parcel"))
    texts = {name: values for name, values in contract.literals().items() if isinstance(values[0], str)}
    del texts["[fields]"]
    assert texts == {"label": ["cat", "dog"]} and "'city'" in caplog.text and "text_values=True" in caplog.text


def test_literals_lists_the_common_values(real):
    literals = dc.Contract.record(real, text_values=["city"]).literals()
    assert literals["city"] == ["Lima", "Oslo"] and {0, 1, 2, 3} <= set(literals["visits"]) and "pay" not in literals


def test_a_guessed_label_without_a_telling_name_keeps_its_names_out():
    contract = dc.Contract.record({"ward": ["Zebulon", "Quixote"] * 60})
    assert contract.label == "ward" and contract.literals() == {"[fields]": ["ward"]}
