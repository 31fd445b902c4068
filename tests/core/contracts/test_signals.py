import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.registry import tag_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")]

ROWS = 160


def kind_of(contract, name="x"):
    return tag_of(profile_of(contract).kinds[name])


def gestures(seed, rows=ROWS):
    """A bump that comes early or late with the class, beside a channel of a far larger scale. Class 1 takes longer."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 2, rows)

    def row(label):
        time = np.linspace(0, 1, rng.integers(30, 36) + 10 * label)
        bump = np.exp(-(((time - 0.2 - 0.25 * label - rng.normal(0, 0.03)) / 0.08) ** 2))
        noise = rng.normal(size=(2, len(time)))
        return np.stack([bump + 0.05 * noise[0], 500 + 100 * time + 10 * noise[1]], axis=1).astype("float32")

    return {"x": [row(label) for label in labels], "label": labels}


@pytest.fixture(scope="module")
def contract():
    return dc.Contract.record(gestures(0))


def test_each_class_keeps_its_shape_and_length_and_each_channel_its_scale(contract):
    twin = stubs.lookalike(contract, size=200)
    for label, (place, length) in enumerate([(0.2, 32.5), (0.45, 42.5)]):
        rows = [row for row, each in zip(twin["x"], twin["label"], strict=True) if each == label]
        assert np.median([row[:, 0].argmax() / (len(row) - 1) for row in rows]) == pytest.approx(place, abs=0.04)
        assert np.mean([len(row) for row in rows]) == pytest.approx(length, abs=1.5)
    assert np.mean([row[[0, -1], 1] for row in twin["x"]], axis=0) == pytest.approx([500, 600], abs=8)
    assert twin["x"][0].dtype == np.float32 and max(row[:, 0].max() for row in twin["x"]) < 1.3
    assert contract.fidelity.trusted and contract.fidelity.transfer > 0.95


@pytest.mark.parametrize(
    ("change", "is_found"),
    [
        (lambda row: row, False),
        (lambda row: row[::-1], True),
        (lambda row: row[:, ::-1], True),
        (lambda row: row * np.float32([2, 1]), True),
        (lambda row: row[np.random.default_rng(0).permutation(len(row))], True),
        (lambda row: np.where(row > 620, np.float32("nan"), row), True),
    ],
    ids=["fresh", "reversed", "channels swapped", "one channel doubled", "steps shuffled", "NaN"],
)
def test_a_check_finds_what_was_done_to_the_signals(contract, change, is_found):
    fresh = gestures(1)
    found = contract.differences({**fresh, "x": list(map(change, fresh["x"]))})
    assert len(found) == is_found and all("'x'" in each for each in found)


def test_no_row_comes_back(contract):
    def nearest(rows, others):
        return np.array([[np.abs(row[:30, 0] - other[:30, 0]).mean() for other in others] for row in rows]).min(axis=1)

    recorded, twin = gestures(0)["x"], stubs.lookalike(contract, size=60)["x"]
    assert nearest(twin, recorded).min() > 0.7 * nearest(gestures(1, 60)["x"], recorded).min()


def test_padding_and_normalising_are_kept():
    rng = np.random.default_rng(0)
    walks = [rng.normal(size=length).cumsum() for length in rng.integers(20, 48, ROWS)]
    real = np.array([np.pad((walk - walk.mean()) / walk.std(), (0, 48 - len(walk))) for walk in walks])
    contract = dc.Contract.record({"x": real})
    rows = [np.trim_zeros(row, "b") for row in stubs.lookalike(contract, size=50)["x"]]
    assert 20 <= min(map(len, rows)) < 26 and np.allclose([(row.mean(), row.std()) for row in rows], (0, 1), atol=1e-3)
    assert "next step" in contract.fidelity.task and abs(contract.fidelity.twin - contract.fidelity.real) < 0.08


def test_stereo_audio_keeps_its_pitch_its_type_and_its_channels_together(tmp_path):
    rng, time = np.random.default_rng(0), np.arange(3000)
    labels = np.arange(60) % 2
    tones = np.sin((0.2 + 0.5 * labels[:, None]) * time + 6 * rng.random((60, 1))) * np.hanning(3000) * 9000
    real = (tones[..., None] * [1, 0.5] + rng.normal(0, 200, (60, 3000, 2))).astype("int16")
    dc.Contract.record({"x": real, "label": labels}).save(tmp_path / "c.json")
    twin = stubs.lookalike(tmp_path / "c.json", size=20)
    pitch = np.abs(np.fft.rfft(twin["x"][..., 0])).argmax(axis=1) * 2 * np.pi / 3000
    assert np.median(np.abs(pitch - 0.2 - 0.5 * twin["label"])) < 0.05 and twin["x"].dtype == np.int16
    assert np.corrcoef(twin["x"].reshape(-1, 2).T)[0, 1] > 0.7 and (tmp_path / "c.json").stat().st_size < 100_000


def windows(rng):
    series = rng.normal(size=2000).cumsum() + 3 * np.sin(np.arange(2000) / 2)
    return np.lib.stride_tricks.sliding_window_view(series, 21)[::16]


@pytest.mark.parametrize(
    ("make", "tag"),
    [
        (lambda rng: {"x": windows(rng)}, "signal"),
        (lambda rng: {"x": windows(rng)[:, :-1], "z": windows(np.random.default_rng(0))[:, -1:]}, "features"),
        (lambda rng: {"x": rng.normal(size=(100, 1)) + rng.normal(size=(100, 18))}, "features"),
        (lambda rng: {"x": rng.normal(size=(12, 9000)).astype("float32")}, "signal"),
        (lambda rng: {"x": [rng.normal(size=(frames, 20)) for frames in rng.integers(9, 14, 30)]}, "signal"),
    ],
    ids=["windows", "windows with their sequel", "related features", "long noise", "frames of a spectrogram"],
)
def test_a_signal_is_told_from_features(make, tag):
    assert kind_of(dc.Contract.record(make(np.random.default_rng(0)))) == tag


def test_a_role_corrects_the_guess_either_way():
    noise = {"x": np.random.default_rng(0).normal(size=(40, 17))}
    assert kind_of(dc.Contract.record(noise, roles={"x": "signal"})) == "signal"
    assert kind_of(dc.Contract.record({"x": noise["x"].cumsum(axis=1)}, roles={"x": "features"})) == "features"
    with pytest.raises(dc.ArgumentError, match="cannot have the role 'signal'"):
        dc.Contract.record({"x": noise["x"][:, 0]}, roles={"x": "signal"})


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: {"x": rng.integers(20, 200, (ROWS, 4, 6, 6, 3), "uint8")},
        lambda rng: {"x": [rng.integers(20, 200, (frames, 6, 6, 3), "uint8") for frames in rng.integers(2, 5, ROWS)]},
        lambda rng: {"x": rng.uniform(20, 200, (ROWS, 40, 3)).astype("float32"), "label": rng.integers(0, 2, ROWS)},
        lambda rng: {"x": [rng.uniform(20, 200, (points, 3)) for points in rng.integers(20, 50, ROWS)]},
    ],
    ids=["clips", "clips of varying length", "clouds", "clouds of varying size"],
)
def test_what_cannot_be_learnt_has_its_shapes_types_and_ranges_and_a_warning(make):
    real = dc.ArrayDataset(make(np.random.default_rng(0)))
    with pytest.warns(dc.TwinWarning):
        contract = dc.Contract.record(real)
    twin = stubs.twin(contract, size=50)
    values = np.concatenate([row[0].ravel() for row in twin])
    assert twin.spec == contract.spec and 20 <= values.min() < 30 and 190 < values.max() <= 200
    assert contract.fidelity is None or not contract.fidelity.trusted


def few_waves():
    rng, time = np.random.default_rng(0), np.linspace(0, 1, 120)
    return np.sin(2 * np.pi * time) * rng.normal(1, 0.1, (30, 1)) + rng.normal(0, 0.02, (30, 120)), time


def test_a_row_that_is_unlike_all_others_does_not_show_in_the_twin():
    waves, time = few_waves()
    mark = np.sin(14 * np.pi * time**2)
    waves[7] += mark
    twin = stubs.lookalike(dc.Contract.record({"x": waves, "label": np.arange(30) % 2}), size=300)["x"]
    direction = np.linalg.svd(twin - twin.mean(axis=0), full_matrices=False)[2][:3]
    assert np.linalg.norm(direction @ mark) < 0.5 * np.linalg.norm(mark)


def test_a_value_at_which_one_row_rests_is_not_stored():
    waves, _ = few_waves()
    waves[7, 20:] = 0.731977
    assert "731977" not in str(dc.Contract.record({"x": waves}, roles={"x": "signal"})._content)


def test_a_label_that_is_noise_cannot_be_learnt_from_the_twin():
    rng = np.random.default_rng(0)
    contract = dc.Contract.record({"x": rng.normal(size=(300, 40)).cumsum(axis=1), "label": rng.integers(0, 3, 300)})
    train, test = (stubs.lookalike(contract, split, size=1000) for split in ("train", "test"))
    assert KNeighborsClassifier().fit(train["x"], train["label"]).score(test["x"], test["label"]) < 0.42
