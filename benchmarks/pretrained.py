"""Whether stand-ins give the full data's verdict on a frozen pretrained model, and whether recording tells when not."""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from image_data import FILES
from pretrained_tests import ImageCode, SentenceCode
from report import met, table
from stand_in_data import fortune_rows
from stand_ins import (
    COVERING,
    RANDOM,
    SEEDS,
    SOUND,
    STAND_INS,
    TARGET,
    TWIN,
    Trial,
    random_sample,
    scores_by_stand_in,
    scores_on,
    summary,
    summary_row,
)

import datasets_core as dc
import stubs

#: The default of `sample=True`.
SIZE = 256
#: A test must fail each bug that loses this much accuracy on all rows.
HARM = 0.1
#: The seeds draw their rows from one twin that is this many times as large, so that fewer rows are encoded.
TWIN_POOL = 3
TEST_MODULE = """
from pretrained_tests import {code}

def test_the_head_learns(dataset_path, record_property):
    accuracy = {code}().score(dataset_path("data", {root!r}, size={size}, sample={sample}))
    record_property("accuracy", accuracy)
    assert accuracy > {low}
"""


def flowers(root):
    shutil.unpack_archive(FILES / "flowers.zip", root)


def sayings(root):
    root.mkdir()
    fortune_rows().sample(frac=1, random_state=0).to_csv(root / "sayings.csv", index=False)


#: How the files are written, and the code that reads them.
TESTS = {"ResNet-18 on flowers": (flowers, ImageCode), "MiniLM on fortunes": (sayings, SentenceCode)}


def trial(name, root, code):
    full = scores_on(root, code)
    low = round((full[0] + full[full <= full[0] - HARM].max()) / 2, 2)
    pool = stubs.write_files(dc.Contract.record(root), root.with_name("pool"), size=TWIN_POOL * SIZE)
    writers = {
        TWIN: lambda to, seed: random_sample(pool, to, SIZE, seed),
        COVERING: lambda to, seed: dc.write_sample(root, to, size=SIZE, seed=seed),
        RANDOM: lambda to, seed: random_sample(root, to, SIZE, seed),
    }
    scores = scores_by_stand_in(root, code, writers)
    return Trial(f"{name}: accuracy > {low:.2f}", [SOUND, *code.BUGS], low, np.inf, full, scores)


def recording(root, code, low, sample):
    """A real `pytest --dataset-record` of the sound test, in a new project."""
    (project := root.with_name(f"project{sample}")).mkdir()
    module = TEST_MODULE.format(code=code.__name__, root=str(root), size=SIZE, sample=sample, low=low)
    (project / "test_head.py").write_text(module)
    paths = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "pytest", "--dataset-record", "--tb=line"]
    return subprocess.run(command, cwd=project, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)


def details(trial):
    def cell(scores):
        return f"{trial.passes(scores).sum()} of {len(scores)} ({scores.mean():.2f})"

    rows = [
        [variant, f"{'passes' if trial.passes(full) else 'fails'} ({full:.2f})"]
        + [cell(trial.scores[stand_in][:, number]) for stand_in in STAND_INS]
        for number, (variant, full) in enumerate(zip(trial.variants, trial.full, strict=True))
    ]
    return table([trial.title, "All rows", *(f"{each}: passes (mean accuracy)" for each in STAND_INS)], rows)


def section():
    warnings.simplefilter("ignore")
    trials, targets = [], []
    for name, (write, code) in TESTS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(root := Path(folder, "real"))
            trials.append(found := trial(name, root, code()))
            twin, sample = (recording(root, code, found.low, sample) for sample in (False, True))
        advised = "sample=True" in twin.stdout.partition("stand-ins against real rows")[2]
        targets.append(
            [
                name,
                met(found.agrees(COVERING).mean() >= TARGET),
                f"exit code {twin.returncode}, {'advises' if advised else 'does not advise'} `sample=True`: "
                + met(twin.returncode == 1 and advised),
                f"exit code {sample.returncode}: {met(sample.returncode == 0)}",
            ]
        )
    header = [f"Covering sample, target of {TARGET:.0%}", "`pytest --dataset-record` with the twin", "With the sample"]
    return "\n\n".join(
        [
            f"Verdicts as on all rows, with {SIZE} rows and {len(SEEDS)} seeds. Accuracy is balanced and "
            "cross-validated. A test's bound comes from all rows: halfway between sound code and the best bug that "
            f"loses {HARM} or more. The seeds draw the twin's rows from one twin of {TWIN_POOL * SIZE}.",
            summary([summary_row(each.title, [each]) for each in trials]),
            table(["Model", *header], targets),
            *map(details, trials),
        ]
    )
