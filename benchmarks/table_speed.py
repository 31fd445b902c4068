"""How long a table takes to record and to make, beside SDV and pandas, and how that grows with the table."""

import io
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import report
from measure import OURS, Race, Target, race
from real_tables import TABLES
from recording_cost import made_up
from table_makers import Copula, Ours

import datasets_core as dc

SDV, READ_CSV = "SDV", "`read_csv` of real rows"


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def beside_peers():
    halves = {table: (frame := table.read())[: len(frame) // 2] for table in TABLES}
    # Neither side is charged for its imports.
    Ours(TABLES[-1], halves[TABLES[-1]]), Copula(TABLES[-1], halves[TABLES[-1]])
    fits, samples = [], []
    for table, frame in halves.items():
        (ours, our_time), (sdv, sdv_time) = (timed(partial(maker, table, frame)) for maker in (Ours, Copula))
        fits.append(Race(table.name, {OURS: our_time, SDV: sdv_time}, [Target(OURS, SDV, 2)]))
        if table.name == "flights":
            text = frame[:1000].to_csv(index=False)
            contenders = {OURS: partial(ours.sample, 1000, 0), SDV: partial(sdv.sample, 1000, 0)}
            contenders[READ_CSV] = lambda text=text: pd.read_csv(io.StringIO(text))
            targets = [Target(OURS, SDV, 1 / 5), Target(OURS, READ_CSV, 8)]
            samples.append(race("1,000 twin rows of flights (20 columns), as a DataFrame", contenders, targets, 25))
    totals = {name: sum(fit.seconds[name] for fit in fits) for name in (OURS, SDV)}
    worst = max(fits, key=lambda fit: fit.seconds[OURS] / fit.seconds[SDV])
    worst.work = f"Record the one that does worst, {worst.work}"
    return [*samples, Race("Record all nine tables", totals, [Target(OURS, SDV, 2)]), worst]


def cost(data):
    """Seconds, and then in another run the peak of the heap, since tracing slows it."""
    _, seconds = timed(partial(dc.Contract.record, data))
    tracemalloc.start()
    dc.Contract.record(data)
    heap = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, heap / 1e6])


def growth():
    steps = {
        "20 columns, from 2,000 rows to 20,000": [(2000, 20), (20_000, 20)],
        "20 columns, from 20,000 rows to 200,000": [(20_000, 20), (200_000, 20)],
        "1,000 rows, from 10 columns to 100": [(1000, 10), (1000, 100)],
        "1,000 rows, from 500 columns to 5,000": [(1000, 500), (1000, 5000)],
        "1,000 rows, from one vector of 768 to ten": [(1000, 768, 1), (1000, 7680, 10)],
    }
    costs = {shape: cost(made_up(*shape)) for shape in {shape for pair in steps.values() for shape in pair}}
    rows = []
    for work, (small, large) in steps.items():
        ratios = costs[large] / costs[small]
        found = [
            f"{each:,.{0 if each >= 100 else 1}f} {unit}, {ratio:.1f} times"
            for each, unit, ratio in zip(costs[large], ("s", "MB"), ratios, strict=True)
        ]
        rows.append([work, *found, f"at most 15 times ({report.met(ratios.max() <= 15)})"])
    return report.table(["Recording", "Time", "Peak heap", "Target"], rows)


def section():
    warnings.simplefilter("ignore", dc.TwinWarning)
    return f"{report.races(beside_peers())}\n\n{growth()}"
