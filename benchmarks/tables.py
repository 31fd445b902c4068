"""How true the twins of nine real tables are, beside SDV's."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import report
from measure import OURS
from real_tables import OTHER_TABLES, TABLES
from table_makers import Copula, Ours
from table_scores import models, own_score, score, told_apart

SEEDS = (0, 1)
MAKERS = {OURS: Ours, "SDV's Gaussian copula": Copula}


class Result(NamedTuple):
    """Each is the mean over the models, of what they score on average over the seeds."""

    twin: float
    gap: float
    lost: float
    told_apart: float


class Trial:
    """Half of a table is recorded, and the other half is only ever tested on."""

    def __init__(self, table):
        frame = table.read()
        self.table, self.recorded, self.unrecorded = table, frame[: len(frame) // 2], frame[len(frame) // 2 :]
        self.own, self.on_unrecorded = self._scores(self.recorded)

    def result(self, maker):
        twins = [maker.sample(len(self.recorded), seed) for seed in SEEDS]
        own, on_unrecorded = np.mean([self._scores(twin) for twin in twins], axis=0)
        apart = np.mean([told_apart(twin, self.unrecorded) for twin in twins])
        return Result(own.mean(), np.abs(own - self.own).mean(), (self.on_unrecorded - on_unrecorded).mean(), apart)

    def _scores(self, frame):
        each = models(self.table).values()
        own = [own_score(self.table, model, frame) for model in each]
        return np.array([own, [score(self.table, model, frame, self.unrecorded) for model in each]])


def kilobytes(contract):
    with tempfile.TemporaryDirectory() as folder:
        contract.save(Path(folder, "contract.json"))
        return Path(folder, "contract.json").stat().st_size / 1000


def _row(trial, contract, ours):
    scores = [f"{each:.3f}" for each in (trial.own.mean(), *ours)]
    shape, trusted = "{:,} by {}".format(*trial.recorded.shape), "yes" if contract.fidelity.trusted else "no"
    return [trial.table.name, shape, *scores, trusted, f"{kilobytes(contract):.0f} KB"]


def section():
    results, rows, other_rows, trusted_but_off, sizes = {name: [] for name in MAKERS}, [], [], 0, []
    for table in TABLES:
        trial = Trial(table)
        makers = {name: maker(table, trial.recorded) for name, maker in MAKERS.items()}
        for name, maker in makers.items():
            results[name].append(trial.result(maker))
        ours, contract = results[OURS][-1], makers[OURS].contract
        trusted_but_off += contract.fidelity.trusted and ours.gap > 0.08
        sizes += [kilobytes(contract)] if trial.recorded.shape[1] <= 20 else []
        rows.append(_row(trial, contract, ours))
    for table in OTHER_TABLES:
        trial = Trial(table)
        maker = Ours(table, trial.recorded)
        other_rows.append(_row(trial, maker.contract, trial.result(maker)))
    header = ["Recorded", "Real", "Twin", "Gap", "TSTR loss", "Detection AUC", "Trusted", "File"]
    tables = [report.table(["Table", *header], rows), report.table(["Other table", *header], other_rows)]
    return "\n\n".join([_summary(results, trusted_but_off, max(sizes)), *tables])


def _summary(results, trusted_but_off, largest):
    def row(title, figure, most, spelling="{:.3f}"):
        figures = [figure(each) for each in results.values()]
        return [title, *map(spelling.format, figures), f"at most {most:g}: {report.met(figures[0] <= most)}"]

    peers = [""] * (len(results) - 1)
    return report.table(
        ["", *results, "Target"],
        [
            row("Mean gap", lambda each: np.mean([result.gap for result in each]), 0.025),
            row("Tables with a gap above 0.05", lambda each: sum(result.gap > 0.05 for result in each), 1, "{}"),
            row("TSTR loss", lambda each: np.mean([result.lost for result in each]), 0.02),
            row("Detection AUC", lambda each: np.mean([result.told_apart for result in each]), 0.6),
            ["Trusted, but off by over 0.08", trusted_but_off, *peers, f"none: {report.met(not trusted_but_off)}"],
            ["Largest file of up to 20 columns", f"{largest:.0f} KB", *peers, f"100 KB: {report.met(largest <= 100)}"],
        ],
    )
