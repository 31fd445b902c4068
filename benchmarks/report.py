"""Results as the tables and the chart of the docs."""

import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from measure import OURS

DOCS = Path(__file__).parents[1] / "docs"
#: The modules whose version is worth giving where a part has imported them, and the package of each.
PACKAGES = {
    name: name
    for name in ["numpy", "pandas", "mindspore", "torch", "torchvision", "grain", "isal", "sdv", "evidently", "pandera"]
} | {"anonymeter": "anonymeter", "mlx.data": "mlx-data", "sklearn": "scikit-learn"}


def table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def met(verdict):
    return "met" if verdict else "**missed**"


def races(results):
    def outcome(race, target):
        ratio, who = race.seconds[target.ours] / race.seconds[target.peer], target.ours.removeprefix(OURS).lstrip(", ")
        peer = target.peer.removeprefix(f"{OURS}, ")
        if target.ratio <= 1 / 2:
            found = f"{1 / ratio:.0f} times as fast as {peer} (target {1 / target.ratio:.0f}"
        else:
            found = f"{ratio:.2f} times the time of {peer} (target {target.ratio:g}"
        return f"{who}: " * bool(who) + f"{found}, {met(ratio <= target.ratio)})"

    return table(
        ["Work", "Times", "Ratio"],
        [
            [
                race.work,
                "<br>".join(f"{name}: {duration(seconds)}" for name, seconds in race.seconds.items()),
                "<br>".join(outcome(race, target) for target in race.targets),
            ]
            for race in results
        ],
    )


def provenance(part):
    """The command, the machine and the versions that a table came from."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.machine()
    used = [package for module, package in PACKAGES.items() if module in sys.modules or module == "numpy"]
    versions = ", ".join(f"{package} {version(package)}" for package in used)
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"*From `make bench PARTS={part}` on {os.cpu_count()} cores ({processor}), {system}, {versions}.*"


def chart(results):
    from matplotlib.figure import Figure

    shown = [race for race in results if len(race.seconds) > 3]
    figure = Figure((8, 0.3 * sum(len(race.seconds) + 2 for race in shown)), layout="constrained")
    rows = figure.subplots(len(shown), sharex=True, height_ratios=[len(race.seconds) for race in shown])
    for axes, race in zip(rows, shown, strict=True):
        names, seconds = zip(*sorted(race.seconds.items(), key=lambda pair: -pair[1]), strict=True)
        axes.scatter(seconds, names, color=["#0b6bcb" if name.startswith(OURS) else "#888888" for name in names])
        for name, each in zip(names, seconds, strict=True):
            axes.annotate(duration(each), (each, name), (7, -3), textcoords="offset points", fontsize=9)
        axes.set(xscale="log", ylim=(-0.6, len(names) - 0.4))
        axes.margins(x=0.12)
        axes.set_title(race.work, loc="left", fontsize=10, fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
    rows[-1].set_xlabel("seconds, on a log scale")
    figure.savefig(DOCS / "performance.png", dpi=90)


def write(part, section):
    """Replace what stands between the part's two comment lines, on whichever page has them."""
    start, end = f"<!-- {part} -->", f"<!-- /{part} -->"
    for page in sorted(DOCS.rglob("*.md")):
        before, _, rest = page.read_text().partition(start)
        if end in rest:
            page.write_text(f"{before}{start}\n\n{section}\n\n{end}{rest.partition(end)[2]}")
            return
    sys.exit(f"No page of {DOCS} has a place for this table. Add the lines {start} and {end} to one.")
