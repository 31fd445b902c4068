"""Twins of related tables beside SDV's HMASynthesizer: joins, keys, scores, privacy and time."""

import logging
import multiprocessing
import signal
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import report
from measure import OURS
from related_data import SETS
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from threadpoolctl import threadpool_limits

import datasets_core as dc
import stubs

#: The share of the users and of the planes, so that all of this takes under five minutes.
SHARES = {"MovieLens": 0.2, "nycflights13": 0.05, "Chinook": 1}
#: SDV gets this much processor time to fit and to sample.
SDV_SECONDS = 30
SEEDS = 3


def scores(related, tables):
    """R² of a linear model and of boosted trees, by three folds. The mean target of each key is a feature."""
    features, target, keys = related.task(tables)
    features, target, keys = features.to_numpy(float), target.to_numpy(float), keys.astype(str).to_numpy()
    found = []
    for train, test in KFold(3, shuffle=True, random_state=0).split(features):
        encoder = TargetEncoder(target_type="continuous", cv=KFold(5, shuffle=True, random_state=0))
        known = np.c_[features[train], encoder.fit_transform(keys[train], target[train])]
        new = np.c_[features[test], encoder.transform(keys[test])]
        linear = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), Ridge())
        trees = HistGradientBoostingRegressor(max_iter=40, max_depth=4, early_stopping=False)
        found.append([each.fit(known, target[train]).score(new, target[test]) for each in (linear, trees)])
    return np.mean(found, axis=0)


def column(tables, name):
    table, _, own = name.partition(".")
    return tables[table][own]


def orphan_shares(related, tables):
    shares = [~column(tables, name).dropna().isin(column(tables, key)) for name, key in related.references.items()]
    return np.array([each.mean() for each in shares])


def row_of(related, real, fakes, seconds):
    table, attributes = related.entities
    singled_out = real[table][attributes].dropna().drop_duplicates(keep=False).astype(str)
    return [
        f"{max(np.abs(orphan_shares(related, each) - orphan_shares(related, real)).max() for each in fakes):.1%}",
        max(sum(each[name].duplicated(key).sum() for name, key in related.keys.items()) for each in fakes),
        " / ".join(f"{each:.2f}" for each in np.mean([scores(related, each) for each in fakes], axis=0)),
        max(len(singled_out.merge(each[table][attributes].astype(str).drop_duplicates())) for each in fakes),
        seconds,
    ]


def ours(related, real, seeds=SEEDS):
    """Through CSV files. Returns the contract, its twins, and the seconds to record and to write one."""
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "real")).mkdir()
        for name, frame in real.items():
            frame.to_csv(data / f"{name}.csv", index=False)
        start = time.process_time()
        contract = dc.Contract.record(data, target=related.target)
        recorded = time.process_time()
        written = [stubs.write_files(contract, f"{folder}/{n}", size=contract.rows, seed=n) for n in range(seeds)]
        seconds = recorded - start, (time.process_time() - recorded) / seeds
        return contract, [{name: pd.read_csv(each / f"{name}.csv") for name in real} for each in written], seconds


def fit_sdv(related, real, folder):
    """It is told the true keys. It takes no orphans and no table that refers to itself, so those are left out."""
    from sdv.errors import SynthesizerInputError
    from sdv.metadata import Metadata
    from sdv.multi_table import HMASynthesizer
    from sdv.utils import drop_unknown_references

    warnings.simplefilter("ignore")
    threadpool_limits(1)
    metadata = Metadata.detect_from_dataframes(real, infer_keys=None)
    for table, key in related.keys.items():
        if len(key) == 1:
            metadata.update_column(key[0], table, sdtype="id")
            metadata.set_primary_key(key[0], table)
    for name, key in related.references.items():
        (child, foreign), (parent, primary) = name.split("."), key.split(".")
        if child != parent:
            metadata.update_column(foreign, child, sdtype="id")
            metadata.add_relationship(parent, child, primary, foreign)
    outcome = folder / "outcome"
    try:
        real = drop_unknown_references(real, metadata, verbose=False)
        outcome.write_text(f"over {SDV_SECONDS}")
        # The signal ends this process.
        signal.setitimer(signal.ITIMER_PROF, SDV_SECONDS)
        start = time.process_time()
        synthesizer = HMASynthesizer(metadata, verbose=False)
        synthesizer.fit(real)
        outcome.write_text(f"{time.process_time() - start:.1f}")
        main = related.target.partition(".")[0]
        pd.to_pickle(synthesizer.sample(len(real[main]), main), folder / "tables")
    except SynthesizerInputError:
        outcome.write_text("refuses over 5 tables")


def sdv_row(related, real):
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("spawn").Process(target=fit_sdv, args=(related, real, Path(folder)))
        process.start()
        process.join()
        outcome = Path(folder, "outcome").read_text()
        if Path(folder, "tables").exists():
            return row_of(related, real, [pd.read_pickle(Path(folder, "tables"))], outcome)
        return ["", "", "", "", outcome]


def growth():
    rows = []
    for related, shares in ((SETS[0], (0.07, 1)), (SETS[1], (0.01, 0.115))):
        (few, _, small), (many, _, large) = (ours(related, related.read(share), seeds=1) for share in shares)
        times = (f"{before:.1f} s to {after:.1f} s" for before, after in zip(small, large, strict=True))
        rows.append([related.name, f"{few.rows:,} to {many.rows:,}", *times, f"{sum(large) / sum(small):.1f}"])
    return report.table(
        ["About ten times the rows", "Rows", "Recording", "Writing a twin of them all", "Times the cost"], rows
    )


def section():
    warnings.simplefilter("ignore")
    logging.disable()
    threadpool_limits(1)
    rows = []
    for related in SETS:
        real = related.read(SHARES[related.name])
        contract, twins, (seconds, _) = ours(related, real)
        links = [f"{name!r} refers to {key!r}" for name, key in related.references.items()]
        found = sum(any(note.startswith(link) for note in contract.notes) for link in links)
        wrong = sum(" refers to " in note for note in contract.notes) - found
        real_scores = " / ".join(f"{each:.2f}" for each in scores(related, real))
        rows.append([f"{related.name}, {contract.rows:,} rows", "real", "", "", "", real_scores, "", ""])
        rows.append(
            ["", OURS, f"{found} of {len(links)}, {wrong} wrong", *row_of(related, real, twins, f"{seconds:.1f}")]
        )
        rows.append(["", "SDV's HMA", "told", *sdv_row(related, real)])
    titles = ["Tables", "", "References found", "Orphans off by", "Repeated keys", "R²: linear / trees", "Reproduced"]
    return f"{report.table([*titles, 'Recording, s'], rows)}\n\n{growth()}"
