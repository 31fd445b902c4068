"""The table of the benchmarks that run a test on sound and on buggy code, with real data, a twin and noise."""

import numpy as np
from report import met, table

#: The share of the bugs' runs that must get the real verdict on the twin.
LEAST_AGREEMENT = 0.9


def verdict_row(title, scores, sound, passes):
    """The cells for one test, by their headings.

    Args:
        title: The test's name.
        scores: By variant, and then by data ("real", "twin", "noise"), the score with each seed. NaN is a crash.
        sound: The variants that have no bug.
        passes: Tells which of an array of scores pass the test.
    """
    first, variants = scores[next(iter(sound))], list(scores)
    passed = {data: passes(np.array([scores[variant][data] for variant in variants])) for data in first}
    same = {data: each == passed["real"] for data, each in passed.items() if data != "real"}
    is_sound = np.array([variant in sound for variant in variants])
    sound_runs, bug_runs = passed["twin"][is_sound], same["twin"][~is_sound]
    counts = zip(variants, passed["real"].sum(axis=1), passed["twin"].sum(axis=1), strict=True)
    return {
        "Test": title,
        "Score: real, twin": f"{np.mean(first['real']):.2f}, {np.mean(first['twin']):.2f}",
        **{f"Agreement: {data}": _count(each) for data, each in same.items()},
        "Sound runs that pass": f"{_count(sound_runs)}, {met(sound_runs.all())}",
        "Bug runs that agree": f"{_count(bug_runs)}, {met(bug_runs.mean() >= LEAST_AGREEMENT)}",
        "Passes that differ: real, twin": "<br>".join(
            f"{variant}: {real}, {twin}" for variant, real, twin in counts if real != twin
        ),
    }


def verdict_table(rows):
    return table(list(rows[0]), [row.values() for row in rows])


def _count(flags):
    return f"{flags.sum()}/{flags.size}"
