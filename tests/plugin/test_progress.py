"""Long work shows its progress on the terminal, though pytest captures the output."""

import os
import struct
import subprocess
import sys
from contextlib import suppress

import pytest

fcntl, pty, termios = map(pytest.importorskip, ("fcntl", "pty", "termios"))

TESTS = """
import time
from datasets_core.host import progress

def test_it(dataset_mode, monkeypatch, capfd):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    with progress.bar("Reading rows"):
        time.sleep(0.3)
    assert capfd.readouterr() == ("", "")
"""


def test_a_bar_reaches_the_terminal_and_not_the_captured_output(pytester, few_plugins):
    pytester.makepyfile(TESTS)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    done = subprocess.run([sys.executable, "-m", "pytest", *few_plugins], stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        shown = os.read(screen, 1 << 16)
    os.close(screen)
    assert done.returncode == 0, done.stdout.decode()
    assert b"Reading rows" in shown
