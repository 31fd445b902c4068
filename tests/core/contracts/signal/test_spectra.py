"""Band powers and coloured noise, against SciPy."""

import numpy as np
import pytest
from scipy import signal

from datasets_core.contracts.signal.spectra import band_powers, coloured_noise

EDGES = [0.25, 0.5]


def by_welch(values):
    """The mean power in each band, where white noise has its variance."""
    frequencies, powers = signal.welch(values, fs=2, nperseg=1024, detrend=False)
    bands = np.searchsorted(EDGES, frequencies, "right")
    return [powers[..., bands == band].mean() for band in range(3)]


def test_band_powers_are_those_of_welchs_method():
    values = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(40, 2048)))
    assert band_powers(values, EDGES).mean(axis=0) == pytest.approx(by_welch(values), rel=0.05)


def test_coloured_noise_has_the_power_that_it_was_given():
    noise = coloured_noise(np.tile([3.0, 1.0, 2.0], (40, 1, 1)), EDGES, 2048, 0, np.arange(40), None)
    assert by_welch(noise) == pytest.approx([9, 1, 4], rel=0.1)
