"""Version 2 stored some things about text that today's models lack."""

from datasets_core.contracts.api.migrations import version_2_text


def migrated(kind):
    version_2_text.migrate({"fields": {"x": {"kind": kind}}})
    return kind


def test_word_lengths_by_rank_become_one_mean_for_each_script():
    # Nine common Latin words, the last of them in the second range of ranks, and a pool of rare numbers.
    vocabulary = {"styles": [0] * 9 + [3], "rare_lengths": [4], "common_lengths": [[2, 7], [1, 1]]}
    kind = migrated({"kind": "text", "prose": {"vocabulary": vocabulary, "chain": {"counts": [10] * 8 + [20, 500]}}})
    assert kind["prose"]["vocabulary"]["common_lengths"] == [(80 * 2 + 20 * 7) / 100, 1]


def test_closing_tokens_are_dropped():
    assert migrated({"kind": "tokens", "closing": [[0, 0.4]], "sure": []}) == {"kind": "tokens", "sure": []}
