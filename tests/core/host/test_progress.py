import io
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.host import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.01)


@pytest.fixture(autouse=True)
def _own_stream(monkeypatch):
    monkeypatch.setattr(progress, "_terminal", None)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0.01)


@pytest.fixture
def no_delay(monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.001)


def test_a_bar_counts_what_is_done_and_is_wiped_at_the_end(monkeypatch, no_delay):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    for item in progress.track(["a", "b", "c", "d"], "Copying", "file"):
        if item == "d":
            terminal.wait_for("3/4")
    assert terminal.getvalue().startswith("\rCopying")
    assert not terminal.getvalue().split("\r")[-2].strip()


def test_short_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 1000)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress.bar("Reading", "row", 10) as advance:
        advance(5)
        time.sleep(0.15)
    assert terminal.getvalue() == ""


def test_nothing_is_written_to_a_file_or_a_pipe(capsys, no_delay):
    with progress.bar("Reading", "row", 10) as advance:
        advance(5)
        time.sleep(0.15)
    assert capsys.readouterr() == ("", "")


def test_one_long_call_shows_below_the_text_of_a_named_stream(no_delay):
    progress.show_on(terminal := Terminal())
    for step in ("Auditing", "Scoring"):
        with progress.bar(step):
            terminal.wait_for(f"\n\r{step} [00:")
    assert terminal.getvalue().count("\n") == 2


def test_an_error_ends_the_bar():
    progress.show_on(Terminal())
    with pytest.raises(KeyError), progress.bar("Reading"):
        raise KeyError
    assert "datasets-core-progress" not in [each.name for each in threading.enumerate()]


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_each_long_step_of_a_recording_has_a_bar_that_reaches_its_total(monkeypatch):
    bars = {}

    @contextmanager
    def counted(description, unit=None, total=None):
        amounts = []
        yield amounts.append
        bars[description] = sum(amounts), total or 0

    monkeypatch.setattr(progress, "bar", counted)
    images = np.random.default_rng(0).integers(0, 256, (30, 20, 20, 3), np.uint8)
    dc.Contract.record({"image": images, "label": np.arange(30) % 2})
    assert bars.keys() >= {"Recording", "Describing", "Making thumbnails", "Making a trial twin", "Measuring"}
    assert all(done == total for done, total in bars.values()), bars
