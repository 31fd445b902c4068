import os
import subprocess
import sys

import pytest

import datasets_core as dc
from datasets_core.formats.staging import staged

STAGE_AND_WAIT = """
import pathlib, sys
from datasets_core.formats.staging import staged
with staged(pathlib.Path(sys.argv[1])) as stage:
    (stage / "half").write_text("")
    print(flush=True)
    input()
"""


def test_of_two_writers_of_one_new_folder_the_later_is_refused(tmp_path):
    def write(text, meanwhile=lambda: None):
        with staged(tmp_path / "out") as stage:
            (stage / "a").write_text(text)
            meanwhile()

    with pytest.raises(dc.OverwriteError):
        write("slow", lambda: write("quick"))
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "a"] and (tmp_path / "out/a").read_text() == "quick"


def test_a_file_written_beside_the_stage_leaves_it_alone(tmp_path):
    with staged(tmp_path / "out") as stage:
        dc.write_idx(stage / "a", [1])
        dc.write_idx(tmp_path / "b", [2])
    assert dc.read_idx(tmp_path / "out/a").tolist() == [1]


def write(folder, name):
    with staged(folder) as stage:
        (stage / name).write_text("")


@pytest.mark.skipif(os.name != "posix", reason="Windows waits a minute")
@pytest.mark.parametrize("exists", [False, True])
def test_a_stage_is_cleared_once_its_writer_is_dead_and_not_before(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    command = [sys.executable, "-c", STAGE_AND_WAIT, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(out, "a")
        assert len(list(tmp_path.rglob("half"))) == 1
        writer.kill()
    write(out, "b")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b", "out"]


def test_a_stage_without_a_lock_is_cleared_only_when_all_in_it_is_old(tmp_path):
    old, busy, mine = (tmp_path / name for name in (f".{'a' * 16}.part", f".{'b' * 16}.part", "film.part"))
    for folder in (old, busy, mine):
        folder.mkdir()
        (folder / "file").write_text("")
        for path in [folder] if folder == busy else [folder, folder / "file"]:
            os.utime(path, (0, 0))
    write(tmp_path / "out", "a")
    assert not old.exists() and (busy / "file").exists() and (mine / "file").exists()
