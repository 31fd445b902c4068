"""The numerical parts of the text models, each against SciPy, scikit-learn or a plain loop."""

from collections import Counter
from itertools import takewhile

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import homogeneity_score

from datasets_core.contracts.text import bigram_fitting, detection, features, scripts
from datasets_core.contracts.text.bigram_model import BigramModel
from datasets_core.contracts.text.ragged import Ragged, frequent_values, index_in
from datasets_core.contracts.text.rules.token_labels import _fit_stretches
from datasets_core.contracts.text.sparse_counts import SparseCounts
from datasets_core.contracts.text.tags import TagModel
from datasets_core.contracts.text.word_classes import WordClasses

ONE_CLASS = WordClasses(1, [], [], SparseCounts())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def markov_rows(rng, transitions, rows=600, width=30):
    states = [rng.integers(0, len(transitions), rows)]
    for _ in range(width - 1):
        states.append((transitions[states[-1]].cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1))
    return np.column_stack(states)


def transition_shares(rows, size):
    table = np.zeros((size, size))
    np.add.at(table, (rows[:, :-1], rows[:, 1:]), 1)
    return table / table.sum(axis=1, keepdims=True)


def fitted(rows, size, groups=None):
    words = Ragged.of(rows)
    return bigram_fitting.fit_bigram_model(words, words.items, size, 0, groups, 10, 1)


def drawn(model, rows, width, groups=None):
    return model.draw(0, np.arange(rows), np.full(rows, width), groups).symbols.items.reshape(rows, width)


def test_runs_at_the_ends_of_rows_are_those_of_a_loop(rng):
    lengths = rng.integers(0, 6, 200)
    flags = Ragged(rng.random(lengths.sum()) < 0.7, lengths)
    assert flags.leading(flags.items).tolist() == [len(list(takewhile(bool, row))) for row in flags.split()]
    assert flags.trailing(flags.items).tolist() == [len(list(takewhile(bool, row[::-1]))) for row in flags.split()]


def test_a_value_is_frequent_by_its_entities_and_counted_by_its_uses(rng):
    values, entities = rng.integers(-20, 20, 300), rng.integers(0, 8, 300)
    holders, uses = Counter(value for value, _ in set(zip(values, entities, strict=True))), Counter(values)
    expected = {value: uses[value] for value in uses if holders[value] >= 5}
    assert dict(zip(*frequent_values(values, entities, 5), strict=True)) == expected and 0 < len(expected) < len(uses)


def test_index_in_finds_what_list_index_does(rng):
    values, listed = rng.integers(0, 30, 100), rng.integers(5, 25, 15).tolist()
    assert index_in(values, np.array(listed)).tolist() == [listed.index(v) if v in listed else -1 for v in values]


def test_features_are_the_tf_idf_of_scikit_learn(rng):
    found = features.bag_of_words(Ragged.of(rng.zipf(1.5, (50, 4))), short=True)
    np.testing.assert_allclose(found, TfidfTransformer().fit_transform(found > 0).toarray(), atol=1e-6)


def test_rank_autocorrelation_is_spearmans(rng):
    noise = rng.integers(0, 20, (100, 41))
    rows = (noise[:, 1:] + noise[:, :-1]) ** 3
    expected = stats.spearmanr(rows[:, 1:].ravel(), rows[:, :-1].ravel()).statistic
    assert detection._rank_autocorrelation(Ragged.of(rows)) == pytest.approx(expected, abs=0.01)


def test_drawn_rows_have_the_real_transitions(rng):
    real = markov_rows(rng, rng.dirichlet(np.full(6, 0.7), 6))
    twin = drawn(fitted(real, 6), 2000, 30)
    np.testing.assert_allclose(transition_shares(twin, 6), transition_shares(real, 6), atol=0.025)


def test_backing_off_gives_the_product_of_class_and_word_probabilities():
    classes = WordClasses(2, [0, 0, 1, 1], [0, 0, 1, 1], SparseCounts([0, 0, 1, 1], [0, 1, 0, 1], [10, 90, 90, 10]))
    twin = drawn(BigramModel([75, 25, 40, 60], classes), 2000, 30)
    expected = np.array([[0.1, 0.1, 0.9, 0.9]] * 2 + [[0.9, 0.9, 0.1, 0.1]] * 2) * [0.75, 0.25, 0.4, 0.6]
    np.testing.assert_allclose(transition_shares(twin, 4), expected, atol=0.02)


def test_each_group_has_its_own_word_shares(rng):
    shares, groups = np.array([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]), np.arange(1000) % 2
    real = Ragged.of(np.array([rng.choice(3, 20, p=shares[group]) for group in groups]))
    twin = drawn(bigram_fitting.fit_unigram_model(real, 3, groups, 10, 1), 1000, 20, groups)
    found = [np.bincount(twin[groups == group].ravel()) / 10_000 for group in (0, 1)]
    np.testing.assert_allclose(found, shares, atol=0.025)


def test_a_heading_stands_in_every_row_of_its_group(rng):
    real, groups = rng.integers(1, 30, (400, 12)), np.arange(400) % 2
    real[np.flatnonzero(groups), rng.integers(0, 12, 200)] = 0
    has_heading = (drawn(fitted(real, 30, groups), 400, 12, groups) == 0).any(axis=1)
    # Independent draws would give it to 65% of the rows.
    assert has_heading[groups == 1].mean() > 0.95 and not has_heading[groups == 0].any()


def test_no_bigram_is_stored_if_the_order_is_random(rng):
    assert fitted(rng.integers(0, 30, (1000, 10)), 30).bigrams.counts == []


def test_clustering_separates_planted_word_classes(rng):
    planted = np.arange(40) % 4
    transitions = np.where(planted == (planted[:, None] + 1) % 4, 0.07, 0.01)
    words = Ragged.of(markov_rows(rng, transitions))
    found = WordClasses.fit(np.where(words.positions == 0, 40, np.roll(words.items, 1)), words, 40, 10)
    assert homogeneity_score(planted, found.as_first) > 0.9 and homogeneity_score(planted, found.as_second) > 0.9


@pytest.mark.parametrize("planted", [0, 0.4, 0.9])
def test_class_specificity_recovers_the_planted_probability(rng, planted):
    words = rng.integers(0, 600, 20_000)
    classes = np.where(rng.random(len(words)) < planted, words % 3, rng.integers(0, 3, len(words)))
    assert bigram_fitting.class_specificity(words, classes) == pytest.approx(planted, abs=0.05)


@pytest.mark.parametrize("distinct", [1000, 4000])
def test_a_pool_gives_the_wanted_number_of_distinct_words(distinct):
    model = BigramModel([5000], ONE_CLASS, pools=[bigram_fitting.pool_size(distinct, 5000)])
    stand_ins = model.draw(0, np.arange(500), np.full(500, 10), None).stand_ins
    assert len(np.unique(stand_ins)) == pytest.approx(distinct, rel=0.06)


def test_tags_have_their_real_shares_on_each_token(rng):
    shares = np.array([0.1, 0.5, 0.8])
    tokens = Ragged.of(rng.integers(0, 3, (500, 20)))
    tags = tokens.with_items((rng.random(10_000) < shares[tokens.items]).astype(np.int64))
    model = TagModel.fit(tags, 2, tokens.items, tokens.items, None, 10)
    twin = model.draw(tokens, tokens.items, rng.random(10_000))
    np.testing.assert_allclose([twin[tokens.items == token].mean() for token in range(3)], shares, atol=0.03)


def test_stretches_are_the_two_state_chain_that_made_them(rng):
    rows = markov_rows(rng, np.array([[0.9, 0.1], [0.3, 0.7]])) == 1
    assert _fit_stretches(Ragged.of(rows)) == pytest.approx((0.1 / 0.4, 0.5, 0.4), abs=0.04)


def test_ascii_is_split_as_it_is_beside_other_letters(rng):
    for _ in range(300):
        text = "".join(rng.choice([*map(chr, range(128)), *"a1'_ " * 20], 30))
        assert scripts.split(f"{text} é", 99)[:-3] == scripts.split(text, 99)[:-1]
