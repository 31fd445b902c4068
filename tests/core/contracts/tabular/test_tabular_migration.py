"""Version 2 stored some things about tables that today's models lack."""

import numpy as np
import pytest

from datasets_core.contracts.api.migrations import version_2_tabular
from datasets_core.contracts.stats.quantization import Quantized, pack


def test_the_weight_of_an_outcomes_trees_goes_into_their_leaves():
    leaves = np.array([[0.5, -1.0], [0.25, 2.0]])
    step = {"step": "outcome", "leaves": pack(leaves), "tree_weight": 1.5}
    version_2_tabular.migrate({"joint": {"steps": {"y": step}}})
    assert "tree_weight" not in step and Quantized(step["leaves"], 2).values == pytest.approx(1.5 * leaves, rel=0.01)
