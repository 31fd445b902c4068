"""How well spoken digits are learnt from a twin, beside a small real sample and noise."""

import io
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
import report
import soundfile
from image_data import FILES
from scipy.signal import spectrogram
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import datasets_core as dc
import stubs

RATE, BANDS, SAMPLE, SEEDS, TARGET = 8000, 24, 200, range(3), 0.08
MODELS = {
    "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500)),
    "Extra trees": ExtraTreesClassifier(60, random_state=0),
}


def spoken_digits():
    with zipfile.ZipFile(FILES / "spoken-digits.zip") as opened:
        names = sorted(name for name in opened.namelist() if name.endswith(".wav"))
        clips = [soundfile.read(io.BytesIO(opened.read(name)), dtype="float32")[0] for name in names]
    return clips, np.array([int(Path(name).name[0]) for name in names])


def log_mel(clip):
    """Of the first second, padded with zeros: windows of 25 ms every 10 ms, averaged in fours."""
    padded = np.pad(clip[:RATE], (0, max(RATE - len(clip), 0)))
    hertz, _, powers = spectrogram(padded, RATE, "hann", 200, 120, 512, scaling="spectrum")
    mels = np.log1p(hertz / 700)
    centres = np.linspace(0, mels[-1], BANDS + 2)[1:-1]
    filters = (1 - np.abs(mels - centres[:, None]) / centres[0]).clip(0)
    return np.log(filters @ powers + 1e-9)[:, :96].reshape(BANDS, -1, 4).mean(axis=2).ravel()


def scores(clips, labels):
    features, folds = np.array([log_mel(each) for each in clips]), StratifiedKFold(4, shuffle=True, random_state=0)
    return np.array([cross_val_score(model, features, labels, cv=folds).mean() for model in MODELS.values()])


def section():
    clips, labels = spoken_digits()
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.TwinWarning)
        contract = dc.Contract.record({"audio": clips, "sample_rate": np.full(len(clips), RATE), "label": labels})
    seconds = time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        contract.save(Path(folder) / "contract.json")
        size = (Path(folder) / "contract.json").stat().st_size

    def twin(seed):
        rows = stubs.lookalike(contract, size=len(clips), seed=seed)
        return rows["audio"], rows["label"]

    def sample(seed):
        rows = np.random.default_rng(seed).choice(len(clips), SAMPLE, replace=False)
        return [clips[row] for row in rows], labels[rows]

    def noise(seed):
        rng = np.random.default_rng(seed)
        return [rng.normal(0, 0.05, len(clips[row])) for row in rng.permutation(len(clips))], labels

    real = scores(clips, labels)
    rows = [[f"All {len(clips)} real clips", *(f"{each:.2f}" for each in real), "", ""]]
    for title, make in {"Twin": twin, f"Random sample of {SAMPLE}": sample, "White noise": noise}.items():
        found = np.mean([scores(*make(seed)) for seed in SEEDS], axis=0)
        gap = np.abs(found - real).max()
        rows.append([title, *(f"{each:.2f}" for each in found), f"{gap:.3f}", report.met(gap <= TARGET)])
    table = report.table(["Data", *MODELS, "Larger gap", f"Target of {TARGET}"], rows)
    trust = "is trusted" if contract.fidelity.trusted else "is not trusted"
    cost = f"Recording takes {report.duration(seconds)} of CPU time. The contract has {size / 1000:.0f} KB"
    return f"{table}\n\n{cost}, and its twin {trust}."
