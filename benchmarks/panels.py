"""Twins of tables whose groups run over a clock, or whose key has several columns, beside SDV's sequential model."""

import logging
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from panel_data import OTHER_PANELS, PANELS
from report import duration, met, table
from threadpoolctl import threadpool_limits

import datasets_core as dc
import stubs

MOST_GAP, MOST_GROWTH = 0.05, 15
SEEDS = range(4)
#: SDV is run only on these small panels, so that the benchmark ends in minutes.
BESIDE_SDV = ("dietox", "ChickWeight")


def timed(work):
    """The result, and the processor time, which other work on the machine disturbs less than the clock."""
    start = time.process_time()
    return work(), time.process_time() - start


def ours(panel, real):
    contract, seconds = timed(lambda: dc.Contract.record(real, target=panel.target, text_values=True))
    return [stubs.lookalike(contract, size=len(real), seed=seed) for seed in SEEDS], seconds


def par(panel, real):
    """`PARSynthesizer` with detected metadata, told the sequence key, the sequence index and the context columns."""
    import torch
    from sdv.metadata import Metadata
    from sdv.sequential import PARSynthesizer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    metadata = Metadata.detect_from_dataframes({"table": real}, infer_keys=None)
    metadata.update_column(panel.group, "table", sdtype="id")
    metadata.update_column(panel.within[0], "table", sdtype="numerical")
    metadata.set_sequence_key(panel.group, "table")
    metadata.set_sequence_index(panel.within[0], "table")
    model = PARSynthesizer(metadata, context_columns=panel.attributes, cuda=False)
    _, seconds = timed(lambda: model.fit({"table": real}))
    return [model.sample_sequences(real[panel.group].nunique())["table"]], seconds


def measured(panel, real, maker):
    """Repeated keys, the scores of both models, the entities that come back, and the time to record."""
    fakes, seconds = maker(panel, real)
    scores = np.mean([panel.scores(each) for each in fakes], axis=0)
    return max(map(panel.repeated_keys, fakes)), scores, panel.given_back(real, fakes[0]), seconds


def growth():
    """How many times as long ten times the stores take to record, and their twin to make."""
    times = []
    for stores in (30, 300):
        rng = np.random.default_rng(0)
        real = pd.MultiIndex.from_product(
            [range(stores), pd.date_range("2024-01-01", periods=200)], names=["store_id", "day"]
        ).to_frame(index=False)
        real["sales"] = rng.poisson(rng.gamma(9, 10, stores)[real.store_id] * (1 + real.day.dt.dayofweek / 10))
        contract, to_record = timed(partial(dc.Contract.record, real, target="sales"))
        times.append([to_record, timed(partial(stubs.lookalike, contract, size=len(real)))[1]])
    return np.divide(times[1], times[0])


def section():
    warnings.simplefilter("ignore")
    logging.disable()
    rows, found, races = [], [], []
    with threadpool_limits(1):
        # The first recording imports scikit-learn.
        dc.Contract.record({"x": np.arange(200.0)})
        for panel in PANELS + OTHER_PANELS:
            real = panel.read()
            wanted, results = panel.scores(real), {"datasets-core": measured(panel, real, ours)}
            if panel.name in BESIDE_SDV:
                results["SDV's PAR"] = measured(panel, real, par)
                races.append(results["datasets-core"][-1] / results["SDV's PAR"][-1])
            for maker, (repeats, scores, back, seconds) in results.items():
                pairs = (f"{one:.3f} / {other:.3f}" for one, other in zip(wanted, scores, strict=True))
                shown = "no attributes" if back is None else back
                rows.append([panel.name, f"{len(real):,}", maker, repeats, *pairs, shown, duration(seconds)])
            repeats, scores, back, _ = results["datasets-core"]
            found.append([repeats, np.abs(scores - wanted).max(), back or 0])
        grown = growth()
    repeats, gap, back = np.max(found, axis=0)
    targets = [
        ["Repeated keys", f"{repeats:.0f}", f"none: {met(not repeats)}"],
        ["Largest gap", f"{gap:.3f}", f"at most {MOST_GAP}: {met(gap <= MOST_GAP)}"],
        ["Entities reproduced", f"{back:.0f}", f"none: {met(not back)}"],
        ["Time to record, over SDV's", f"{max(races):.2f}", f"at most 1: {met(max(races) <= 1)}"],
        [
            "Ten times the rows: to record, to make",
            f"{grown[0]:.1f} and {grown[1]:.1f} times",
            f"at most {MOST_GROWTH}: {met(grown.max() <= MOST_GROWTH)}",
        ],
    ]
    header = ["Table", "Rows", "Generator", "Repeated keys", "Linear: real / fake", "Trees: real / fake", "Reproduced"]
    return f"{table(['', 'datasets-core', 'Target'], targets)}\n\n{table([*header, 'To record'], rows)}"
