import numpy as np
import pandas as pd
import pytest

from datasets_core.contracts.base.strings import as_strings, factorize


@pytest.mark.parametrize("distinct", [1, 7, 200_000])
def test_texts_keep_their_values_however_many_share_a_slot(distinct):
    numbers = np.random.default_rng(0).integers(distinct, size=100_000)
    texts = np.array([f"é{number}" * (number % 3) for number in numbers.tolist()])
    assert as_strings(texts).tolist() == texts.tolist()
    assert as_strings(texts[::-2]).tolist() == texts[::-2].tolist()


def test_a_category_takes_the_memory_of_its_values_only():
    strings = as_strings(np.array(["north", "south", "east"] * 5000))
    assert len(set(map(id, strings))) == 3


def test_factorize_equals_that_of_pandas():
    words = np.random.default_rng(0).choice(["b", "", "a", "ab"], 50).astype(object)
    codes, distinct = factorize(words.tolist())
    assert [codes.tolist(), distinct] == [each.tolist() for each in pd.factorize(words)]
