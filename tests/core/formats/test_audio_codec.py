import io
import wave

import numpy as np
import pytest

from datasets_core import DamagedFileError
from datasets_core.formats.codecs import audio

TONE = (0.5 * np.sin(np.arange(16_000)[:, None] * [0.1, 0.23])).astype(np.float32)
DIALECTS = [
    ("WAV", "PCM_16"),
    ("WAV", "FLOAT"),
    ("FLAC", "PCM_24"),
    ("AIFF", "PCM_16"),
    ("OGG", "VORBIS"),
    ("MP3", "MPEG_LAYER_III"),
]


def written(folder, content):
    (folder / "clip.wav").write_bytes(content)
    return str(folder / "clip.wav")


def test_audio_is_told_by_its_suffix():
    assert all(map(audio.is_audio, ["a.wav", "b.FLAC", "c.d.mp3"]))
    assert not any(map(audio.is_audio, ["._a.wav", "wav", "a.wav.txt"]))


@pytest.mark.parametrize(("format", "subtype"), DIALECTS)
def test_a_clip_comes_back_and_its_bytes_repeat(tmp_path, format, subtype):
    content = audio.encode(TONE, 8000, format, subtype)
    samples, rate = audio.decode(written(tmp_path, content))
    assert audio.header_of(written(tmp_path, content)) == (format, subtype, 8000, 2, len(TONE))
    assert (samples.dtype, rate) == (np.float32, 8000)
    assert np.abs(samples - TONE).mean() < (0.02 if format in ("OGG", "MP3") else 1e-4)
    assert content == audio.encode(TONE, 8000, format, subtype)


def test_a_file_of_floats_holds_no_time_of_writing():
    assert audio.encode(TONE, 8000, "WAV", "FLOAT").partition(b"PEAK")[2][8:12] == bytes(4)


@pytest.mark.parametrize("format", ["WAV", "WAVEX"])
def test_wave_reads_clipped_samples(format):
    with wave.open(io.BytesIO(audio.encode(np.array([-3, 0.5, 3]), 8000, format, "PCM_16"))) as file:
        assert np.frombuffer(file.readframes(3), "<i2").tolist() == [-32768, 16384, 32767]


@pytest.mark.parametrize(("format", "subtype"), DIALECTS)
def test_a_truncated_file_is_named(tmp_path, format, subtype):
    content = audio.encode(TONE, 8000, format, subtype)
    with pytest.raises(DamagedFileError, match=r"clip\.wav is"):
        audio.decode(written(tmp_path, content[: len(content) * 2 // 3]))
    assert audio.decode_bytes(content[: len(content) * 2 // 3]) is None


@pytest.mark.parametrize(("content", "fault"), [(b"", "empty"), (b"<html>", "an HTML"), (b"words" * 40, "not audio")])
@pytest.mark.parametrize("read", [audio.decode, audio.header_of])
def test_a_foreign_file_is_named(tmp_path, read, content, fault):
    with pytest.raises(DamagedFileError, match=rf"clip\.wav is {fault}"):
        read(written(tmp_path, content))


def test_a_file_written_to_a_pipe_is_not_truncated(tmp_path):
    content = audio.encode(TONE, 8000, "WAV", "PCM_16")
    assert audio.decode(written(tmp_path, content[:40] + b"\xff" * 4 + content[44:]))[0].shape == TONE.shape


def test_a_clip_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_SAMPLES", 1000)
    with pytest.raises(DamagedFileError, match="limit of 1,000"):
        audio.decode(written(tmp_path, audio.encode(TONE, 8000, "FLAC", "PCM_16")))
