"""Results as the tables and the chart of docs/performance.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from measure import OURS

DOCS = Path(__file__).parents[1] / "docs"
PACKAGES = ("numpy", "mindspore", "torch", "torchvision", "mlx-data", "grain", "pandas", "faker", "isal", "pytest")


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def met(verdict):
    return "met" if verdict else "**missed**"


def races(results):
    def outcome(race, target):
        ratio, who = race.seconds[target.ours] / race.seconds[target.peer], target.ours.removeprefix(OURS).lstrip(", ")
        peer = target.peer.removeprefix(f"{OURS}, ")
        if target.ratio < 1:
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


def growth(results):
    return table(
        ["Work", "Found", "Target"], [[work, found, f"{goal} ({met(ok)})"] for work, found, goal, ok in results]
    )


def fidelity(results):
    gap = abs(results["twin"][1] - results["real"][0])
    rows = [[name, f"{real:.3f}", f"{own:.3f}"] for name, (real, own) in results.items()]
    return table(["Trained on", "Accuracy on the real test set", "On its own test split"], rows) + (
        f"\n\nTargets: at least 0.77 on the real test set from the twin ({met(results['twin'][0] >= 0.77)}), and the "
        f"twin's own score within 0.07 of the real one ({gap:.3f}, {met(gap <= 0.07)})."
    )


def verdicts(results):
    variants, threshold = results

    def passes(score):
        return score is not None and score > threshold

    def cell(score):
        return "fails (error)" if score is None else f"{'passes' if passes(score) else 'fails'} ({score:.2f})"

    rows = [
        [name, kind, *map(cell, scores.values())] for kind, each in variants.items() for name, scores in each.items()
    ]
    sound, bugs = variants["sound"].values(), variants["bug"].values()
    passed = {data: sum(passes(scores[data]) for scores in sound) for data in ("real", "twin", "noise")}
    agreed = sum(passes(scores["twin"]) == passes(scores["real"]) for scores in bugs)
    return table(["Variant", "Kind", "Real", "Twin", "Noise"], rows) + (
        f"\n\nOf {len(sound)} sound variants, {passed['real']} pass on real data, {passed['twin']} on the twin "
        f"(target all, {met(passed['twin'] == len(sound))}) and {passed['noise']} on noise. The twin gives the real "
        f"verdict on {agreed} of {len(bugs)} bugs (target 90%, {met(agreed >= 0.9 * len(bugs))})."
    )


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    processor = model[1] if model else platform.machine()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"Measured on {os.cpu_count()} cores ({processor}), {system}; {versions}."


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


def write(sections):
    """Replace each named section of the page, between its two comment lines."""
    page = DOCS / "performance.md"
    text = page.read_text()
    for name, content in sections.items():
        start, end = text.index(f"<!-- {name} -->"), text.index(f"<!-- end {name} -->")
        text = f"{text[:start]}<!-- {name} -->\n{content}\n{text[end:]}"
    page.write_text(text)
