"""The report's histograms and bars, against plain counting."""

import numpy as np
import pytest

from datasets_core.contracts.base.views.distributions import bars_view, histogram_view


@pytest.mark.parametrize("step", [0, 0.25])
def test_each_bin_holds_its_share_of_the_values_and_the_end_bins_also_the_tails(step):
    values = np.random.default_rng(0).standard_t(2, 2000)
    values = np.round(values / step) * step if step else values
    view = histogram_view({"recorded": values, "new": np.array([np.nan])}, step=step)
    edges = [-np.inf, *view.edges[1:-1], np.inf]
    counted = [np.mean((edges[n] <= values) & (values < edges[n + 1])) for n in range(len(edges) - 1)]
    assert list(view.shares) == ["recorded"] and view.shares["recorded"] == pytest.approx(counted)
    assert values.min() < view.edges[0] and view.edges[-1] < values.max()
    if step:
        assert view.edges / step % 1 == pytest.approx(0.5)


def test_a_rare_new_value_gets_a_bar_and_the_other_rare_ones_share_one():
    recorded = {f"v{number}": 20 - number for number in range(20)}
    bars = bars_view({"recorded": recorded, "new": {"v0": 999, "unseen": 1}}).bars
    assert [bar.name for bar in bars] == [*list(recorded)[:7], "unseen", "all others"]
    assert bars[-1].shares == pytest.approx({"recorded": sum(range(14)) / sum(range(21)), "new": 0})
