"""How much of an example test, in fake mode, goes into making its data.

Each example runs in new processes: with an empty pytest cache, and then five times with the one that the first left.
A pipeline's rows are made as they are read, in the middle of the training. So a thread looks at the stacks every
millisecond, and counts the time since its last look if some thread is inside the package. Run as a script, this
file is the pytest run of one example, with itself as a plugin.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
from report import duration, met, table

ROOT = Path(__file__).parents[1]
PACKAGES = tuple(str(ROOT / name) for name in ("datasets_core", "stubs", "pytest_datasets_core"))
MOST_SHARE, CACHED_RUNS = 0.1, 5

#: For each kind of data, a test in examples/.
EXAMPLES = {
    "Images of one size": "test_fashion_mnist.py::test_the_model_learns",
    "Images of one size, as files": "test_own_loader.py::test_it_learns",
    "A table": "test_real_tables.py::test_delays_are_predicted[adam]",
    "Text": "test_text_model.py::test_a_saying_tells_its_topic",
    "Token ids": "test_language_model.py::test_a_token_tells_of_the_next",
    "Signals": "test_signal_model.py::test_a_day_of_demand_tells_its_season",
    "One series": "test_forecast.py::test_sunspots_are_forecast_half_a_year_ahead",
    "Photographs, as JPEG files": "test_image_model.py::test_colours_tell_some_flowers_apart",
    "Boxes": "test_detection.py::test_the_detector_finds_white_cells",
    "Masks": "test_detection.py::test_the_segmenter_outlines_red_and_white_cells",
}


def is_ours(frame):
    """Whether the package, and not a test's own function that it calls, is behind what the frame does."""
    while frame:
        if frame.f_code.co_filename.startswith(PACKAGES):
            return True
        if frame.f_code.co_filename.startswith(str(ROOT / "examples")):
            return False
        frame = frame.f_back
    return False


def imports_pandas():
    pandas = sys.modules.get("pandas")
    return getattr(getattr(pandas, "__spec__", None), "_initializing", False)


class Stopwatch:
    """Times a test with its fixtures, but not its collection, in which the framework is imported.

    Most tests of a DataFrame import pandas there too. Where its fixture has to, that time is kept apart.
    """

    def __init__(self):
        self.data = self.whole = self.pandas = 0.0

    def look_until(self, done):
        last = time.perf_counter()
        while not done.wait(0.001):
            passed = time.perf_counter() - last
            last += passed
            if imports_pandas():
                self.pandas += passed
            else:
                self.whole += passed
                self.data += passed * any(map(is_ours, sys._current_frames().values()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self):
        done = threading.Event()
        looker = threading.Thread(target=self.look_until, args=(done,))
        sys.setswitchinterval(0.001)
        looker.start()
        try:
            return (yield)
        finally:
            done.set()
            looker.join()


def run(test, folder):
    """The seconds that go on the data, on the whole test, and on importing pandas."""
    subprocess.run([sys.executable, __file__, f"examples/{test}", folder], cwd=ROOT, check=True)
    return json.loads(Path(folder, "seconds").read_text())


def row(kind, test):
    with tempfile.TemporaryDirectory() as folder:
        (first_data, first_whole, _), *cached = (run(test, folder) for _ in range(1 + CACHED_RUNS))
    data, whole, pandas = sorted(cached, key=lambda seconds: seconds[0] / seconds[1])[CACHED_RUNS // 2]
    shares = f"{data / whole:.1%} ({met(data / whole < MOST_SHARE)})", f"{first_data / first_whole:.1%}"
    making = duration(data) + (f" (and {duration(pandas)} to import pandas, not counted)" if pandas else "")
    return [kind, f"`{test.partition('::')[0]}`", making, duration(whole), *shares]


def section():
    shares = f"Share (target: under {MOST_SHARE:.0%})", "Share with an empty cache"
    header = ["Data", "Example", "Making the data", "The whole test", *shares]
    return table(header, [row(kind, test) for kind, test in EXAMPLES.items()])


if __name__ == "__main__":
    stopwatch, (test, folder) = Stopwatch(), sys.argv[1:]
    status = pytest.main([test, "-qq", "--dataset-mode", "fake", "-o", f"cache_dir={folder}/cache"], [stopwatch])
    Path(folder, "seconds").write_text(json.dumps([stopwatch.data, stopwatch.whole, stopwatch.pandas]))
    sys.exit(status)
