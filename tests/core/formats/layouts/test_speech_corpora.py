"""Names and lists as corpora of speech have them."""

import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.layouts.names import NamePattern
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def test_clips_at_another_depth_are_not_taken_for_files_to_keep(build):
    (below := (real := build("manifest")) / "more/of/them").mkdir(parents=True)
    for number, file in enumerate(sorted(real.rglob("*.wav"))[:12]):
        (below / f"unlisted{'x' * number}.wav").write_bytes(file.read_bytes())
    with pytest.warns(dc.TwinWarning, match=r"12 of them may be samples, which keep= would publish.*\{folder\?\}"):
        dc.Contract.record(real)
    assert len(dc.from_path(real, files={"audio": "{folder?}/{stem}.wav"})) == len(list(real.rglob("*.wav")))


def test_a_transcript_may_join_its_folders_with_underscores(build, tmp_path):
    real = build("transcripts_by_chapter")
    for file in list(real.rglob("*.txt")):
        file.rename(file.with_name(file.name.replace("-", "_")))
    assert list(dc.from_path(real).spec) == ["audio", "folder_0", "folder_1", "text", "sample_rate"]
    twin = stubs.write_files(dc.Contract.record(real), tmp_path / "twin", size=8)
    clips = list(twin.rglob("*.flac"))
    assert len(clips) == 8
    for clip in clips:
        assert clip.stem in clip.with_name(f"{clip.parts[-3]}_{clip.parts[-2]}.trans.txt").read_text()


def test_a_table_without_a_header_is_empty_in_a_subset_that_has_none_of_its_samples(build, tmp_path):
    real = build("a_transcript_for_each")
    for file in (real / "txt").iterdir():
        with (real / f"batch{int(file.stem[1:]) // 8}.tsv").open("a") as table:
            table.write(f"{file.stem}.wav\t{file.read_text()}")
        file.unlink()
    subset = write_subset(DataFiles(real), tmp_path / "subset", 1)
    assert sorted(len(file.read_text().splitlines()) for file in subset.glob("*.tsv")) == [0, 0, 1]


def test_a_speakers_hash_is_one_word_though_it_ends_in_digits():
    speakers = ["5111d6f3", "8f6aa413", "bdd96007", "ef807f19"]
    pattern = NamePattern.fit([f"{each}_nohash_{take}" for each in speakers for take in range(6)], True, 10)
    assert pattern.parse("bdd96007_nohash_2") == ("bdd96007", "nohash", "2")
