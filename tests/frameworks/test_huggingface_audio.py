"""Hugging Face's `Audio`, without torchcodec."""

import io

import datasets
import numpy as np
import pytest
import soundfile

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

UNDECODED = datasets.Audio(decode=False)


def clips(folder, feature=UNDECODED, gain=0.1, embed=True):
    rng, cells = np.random.default_rng(0), []
    for number in range(40):
        path = folder / f"rosalind_{number}.flac"
        soundfile.write(path, rng.normal(0, gain, rng.integers(900, 1200)), 8000)
        cells.append({"bytes": path.read_bytes() if embed else None, "path": str(path)})
    return datasets.Dataset.from_dict({"audio": cells}).cast_column("audio", feature)


def assert_is_a_twin(dataset):
    for row in dataset.cast_column("audio", UNDECODED):
        found = soundfile.info(io.BytesIO(row["audio"]["bytes"]))
        assert (found.format, found.samplerate) == ("FLAC", 8000) and "rosalind" not in row["audio"]["path"]


@pytest.mark.parametrize(("feature", "embed"), [(UNDECODED, True), (datasets.Audio(sampling_rate=16_000), False)])
def test_a_twin_has_the_feature_and_files_that_decode(tmp_path, feature, embed):
    dc.Contract.record(clips(tmp_path, feature, embed=embed)).save(tmp_path / "c.json")
    contract, twin = dc.Contract.load(tmp_path / "c.json"), stubs.lookalike(tmp_path / "c.json", size=20)
    assert twin.features["audio"] == feature and "rosalind" not in (tmp_path / "c.json").read_text()
    assert_is_a_twin(twin)
    assert contract.differences(twin) == []
    assert "loudness" in " ".join(contract.differences(clips(tmp_path, feature, 0.003, embed)))


def test_a_parquet_twin_has_the_feature(tmp_path):
    clips(tmp_path).to_parquet(tmp_path / "train.parquet")
    written = stubs.write_files(dc.Contract.record(tmp_path / "train.parquet"), tmp_path / "twin", size=20)
    twin = datasets.Dataset.from_parquet(str(written), cache_dir=str(tmp_path / "cache"))
    assert twin.features["audio"] == UNDECODED
    assert_is_a_twin(twin)


def test_a_clip_whose_file_is_gone_is_named(tmp_path):
    dataset = clips(tmp_path, embed=False)
    (tmp_path / "rosalind_7.flac").unlink()
    with pytest.raises(dc.DatasetNotFoundError, match=r"rosalind_7\.flac"):
        dc.Contract.record(dataset)
