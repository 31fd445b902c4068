import io
import tracemalloc
import wave
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.signal import resample_poly, spectrogram
from sklearn.linear_model import RidgeClassifier

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.audio import spectrogram as mel
from datasets_core.contracts.audio.drawing import image_of
from datasets_core.contracts.audio.kinds.audio import AudioKind
from datasets_core.contracts.base.excerpts import MOST_FRAMES
from datasets_core.contracts.base.registry import tag_of
from datasets_core.contracts.base.sample import Sample
from datasets_core.formats.codecs import audio
from datasets_core.forms.registry import take_in

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

RATE = 8000


def sweeps(rows=120, seed=0, longer=0):
    """The pitch rises in class 0 and falls in class 1, so only a spectrogram tells them apart. Class 1 is longer."""
    rng, labels, clips = np.random.default_rng(seed), np.arange(rows) % 2, []
    for label in labels:
        pitch = np.linspace(0.3, 1.5, rng.integers(1200, 1800) + 500 * label + longer) * rng.uniform(0.9, 1.1)
        tone = np.sin((pitch[::-1] if label else pitch).cumsum()) + rng.normal(0, 0.1, len(pitch))
        clips.append((rng.uniform(0.05, 0.2) * tone).astype(np.float32))
    return {"audio": clips, "sample_rate": np.full(rows, RATE), "label": labels}


@cache
def contract():
    return dc.Contract.record(sweeps())


def changed(change, rows=120):
    data = sweeps(rows, seed=1)
    return data | {"audio": [change(each) for each in data["audio"]]}


def kind_of(data, name="audio", **options):
    return tag_of(profile_of(dc.Contract.record(data, **options)).kinds[name])


def features(clips):
    def of(clip):
        powers = np.log(spectrogram(clip, nperseg=32)[2] + 1e-9)
        return np.concatenate([part.mean(axis=1) for part in np.array_split(powers, 4, axis=1)])

    return np.array([of(each) for each in clips])


def test_a_model_of_the_twin_tells_real_clips_apart():
    twin, real = stubs.lookalike(contract(), size=100), sweeps(seed=1)
    model = RidgeClassifier().fit(features(twin["audio"]), twin["label"])
    assert model.score(features(real["audio"]), real["label"]) > 0.95 and contract().fidelity.trusted


def test_the_twin_has_each_class_s_durations_and_the_loudness():
    twin = stubs.lookalike(contract(), size=200)
    lengths = np.array([len(each) for each in twin["audio"]])
    assert [lengths[twin["label"] == label].mean() for label in (0, 1)] == pytest.approx([1500, 2000], abs=120)
    assert np.median([each.std() for each in twin["audio"]]) == pytest.approx(0.125 / 2**0.5, rel=0.2)
    assert twin["audio"][0].dtype == np.float32 and set(twin["sample_rate"]) == {RATE}


def test_labels_that_mean_nothing_cannot_be_learnt_from_the_twin():
    data = sweeps(200) | {"label": np.random.default_rng(0).integers(0, 2, 200)}
    twin = stubs.lookalike(dc.Contract.record(data), size=500)
    x, y = features(twin["audio"]), twin["label"]
    assert RidgeClassifier(100).fit(x[:250], y[:250]).score(x[250:], y[250:]) < 0.62


def test_shaped_noise_has_the_spectrogram_that_it_was_given():
    grid = np.add.outer(np.linspace(0, -1, mel.STEPS), np.linspace(1, -3, mel.BANDS))
    noise = mel.shaped_noise(grid, 100_000, RATE, RATE, key=1)
    assert np.abs(mel.spectrogram(noise[None], RATE, RATE) - grid).mean() < 0.1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x * 0, "silent"),
        (lambda x: x.clip(-0.03, 0.03) * 3, "at the peak"),
        (lambda x: x * 32768, "full scale"),
        (lambda x: resample_poly(x, 2, 1)[: len(x)], "centroid"),
        (lambda x: np.where(np.arange(len(x)) == 9, np.float32("nan"), x), "NaN"),
    ],
)
def test_a_check_names_the_fault(change, words):
    assert words in " ".join(contract().differences(changed(change)))


def test_other_clips_pass_unless_they_are_longer():
    assert contract().differences(sweeps(seed=1)) == []
    assert "length" in " ".join(contract().differences(sweeps(seed=1, longer=600)))


def test_integers_in_a_dict_with_their_rate_keep_their_scale():
    clips = changed(lambda x: (x * 32768).astype(np.int16), 40)["audio"]
    recorded = dc.Contract.record([{"audio": {"array": each, "sampling_rate": 16_000}} for each in clips])
    twin = [row["audio"]["array"] for row in stubs.lookalike(recorded, size=20)]
    assert tag_of(profile_of(recorded).kinds["audio.array"]) == "audio"
    assert twin[0].dtype == np.int16 and 1500 < np.median([each.std() for each in twin]) < 4500


@pytest.mark.parametrize("time_axis", [0, 1])
def test_mono_and_stereo_may_be_mixed(time_axis):
    data = changed(lambda x: np.moveaxis(np.column_stack([x] * (1 + len(x) % 2)), 0, time_axis), 60)
    twin = [np.moveaxis(each, time_axis, 0) for each in stubs.lookalike(dc.Contract.record(data), size=30)["audio"]]
    assert {each.shape[1] for each in twin} == {1, 2} and all((each == each[:, :1]).all() for each in twin)


def test_a_pitch_is_the_same_at_every_rate():
    rng, rates = np.random.default_rng(0), np.tile([8000, 16_000], 30)
    clips = [np.sin(np.arange(rate // 4) * 2 * np.pi * rng.normal(1000, 20) / rate) / 4 for rate in rates]
    twin = stubs.lookalike(dc.Contract.record({"audio": clips, "sample_rate": rates}), size=20)
    pairs = zip(twin["audio"], twin["sample_rate"], strict=True)
    pitches = [np.abs(np.fft.rfft(clip)).argmax() * rate / len(clip) for clip, rate in pairs]
    assert set(twin["sample_rate"]) == {8000, 16_000} and np.allclose(pitches, 1000, atol=150)


@pytest.mark.parametrize(
    "data",
    [
        lambda: {"audio": sweeps(30)["audio"]},
        lambda: sweeps(30) | {"sample_rate": np.full(30, 100)},
        lambda: changed(lambda x: x[:192], 30),
        lambda: changed(np.abs, 30),
    ],
    ids=["no rate", "a sensor's rate", "an embedding", "one sign"],
)
def test_other_arrays_are_not_taken_for_audio(data):
    assert kind_of(data()) != "audio"


def test_files_in_parquet_keep_their_encoding_and_lose_their_names(tmp_path):
    def write(name, subtype="PCM_16", damaged=0):
        files = [audio.encode(each, RATE, "WAV", subtype) for each in sweeps(60)["audio"]]
        files[:damaged] = [each[:99] for each in files[:damaged]]
        cells = [{"bytes": each, "path": f"/home/rosalind/{number}.wav"} for number, each in enumerate(files)]
        (tmp_path / name).mkdir()
        pq.write_table(pa.table({"audio": cells}), tmp_path / name / "clips.parquet")
        return tmp_path / name / "clips.parquet"

    recorded = dc.Contract.record(write("real"))
    twin = stubs.write_files(recorded, tmp_path / "twin", size=30)
    for cell in pq.read_table(twin)["audio"].to_pylist():
        with wave.open(io.BytesIO(cell["bytes"])) as file:
            assert file.getparams()[:3] == (1, 2, RATE) and 1100 < file.getnframes() < 2400
        assert "rosalind" not in cell["path"] and cell["path"].endswith(".wav")
    assert recorded.differences(twin) == []
    assert "another format, depth" in " ".join(recorded.differences(write("deeper", "PCM_24")))
    assert "no audio" in " ".join(recorded.differences(write("cut", damaged=2)))


def test_a_rising_pitch_is_drawn_from_the_bottom_left_to_the_top_right():
    clip = sweeps(1)["audio"][0]
    file = np.frombuffer(audio.encode(clip, RATE, "FLAC", "PCM_16"), np.uint8)
    for image in (image_of(clip, RATE), image_of(file, 0)):
        assert image[:, 0].argmax() > image[:, -1].argmax() + 8
    assert image_of(clip, 0) is None


def test_nothing_is_stored_of_the_sound_of_few_speakers():
    data = sweeps() | {"speaker": np.repeat(["ann", "bob", "cat"], 40)}
    recorded = dc.Contract.record(data, group="speaker")
    assert profile_of(recorded).kinds["audio"].model.mixture is None and "white noise" in " ".join(recorded.warnings)


def test_a_clean_and_a_noisy_clip_keep_one_length_and_are_warned_of():
    data, rng = sweeps(40), np.random.default_rng(0)
    noisy = [each + rng.normal(0, 0.05, len(each)).astype(np.float32) for each in data["audio"]]
    recorded = dc.Contract.record(data | {"noisy": noisy})
    twin = stubs.lookalike(recorded, size=10)
    assert list(map(len, twin["noisy"])) == list(map(len, twin["audio"]))
    assert "same sound as 'audio'" in " ".join(recorded.warnings)


def test_long_clips_are_held_as_excerpts_and_made_whole(monkeypatch):
    def rows():
        for seed in range(10):
            yield {"audio": np.random.default_rng(seed).random(600_000 + seed, np.float32) - 0.5, "sr": RATE}

    field = Sample(take_in(list(rows()))).fields["audio"]
    assert {len(each) for each in field.values} == {MOST_FRAMES} and field.shapes.min() == 600_000
    monkeypatch.setattr(AudioKind, "extra_twin_rows", 0)
    twin = stubs.twin(dc.Contract.record(list(rows())), size=1)
    tracemalloc.start()
    clip, _ = next(iter(twin))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(clip) == pytest.approx(600_000, rel=0.2) and peak < 8 * clip.nbytes
