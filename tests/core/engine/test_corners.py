import numpy as np
import pytest

from datasets_core.engine.corners import SORTS, Corner, find_corners
from datasets_core.schema import blocks
from datasets_core.schema.spec import Column

ROWS, PLANTED = 3000, 1234
RNG = np.random.default_rng(0)


def planted(usual, value):
    cells = [usual(row) for row in range(ROWS)]
    cells[PLANTED] = value
    return blocks.pack([np.asarray(cell) for cell in cells])


def in_blocks(block, step=700):
    return [{name: column[start : start + step] for name, column in block.items()} for start in range(0, ROWS, step)]


def word(row):
    return f"word{row:04}"


def town(row):
    return ["Ayr", "Bath"][row % 2]


def boxes(row):
    return np.arange(1, 3 + row % 3)


CASES = [
    (lambda row: row + 1.0, np.nan, "missing", None),
    (lambda row: row + 1.0, np.inf, "infinite", None),
    (lambda row: row + 1.0, 7.5, "fraction", None),
    (lambda row: row + 1, 0, "zero", None),
    (lambda row: row + 1, -3, "negative", None),
    (lambda row: row + 1, 10**6, "largest", None),
    (lambda row: row % 3, 9, "category", 9),
    (lambda row: False, True, "category", True),
    (lambda row: np.datetime64(row, "D"), np.datetime64(-5, "D"), "smallest", None),
    (lambda row: np.datetime64(row, "D"), np.datetime64("NaT", "D"), "missing", None),
    (lambda row: np.timedelta64(row, "s"), np.timedelta64(-1, "s"), "negative", None),
    (town, "Crewe", "category", "Crewe"),
    (town, "", "empty", None),
    (town, "Ayr ", "padded", None),
    (word, " \t", "blank", None),
    (word, "wörd", "non_ascii", None),
    (word, "a\nb", "character", "a line break"),
    (word, "7 words", "initial", "a digit"),
    (word, "w" * 90, "longest", None),
    (word, "w", "shortest", None),
    (word, word(3), "repeat", 1),
    (lambda row: word(row).encode(), b"\xff", "non_ascii", None),
    (boxes, np.empty(0, int), "empty_list", None),
    (boxes, np.arange(1, 4).repeat(9), "longest", 0),
    (boxes, np.array([1, 77]), "category", 77),
    (lambda row: ["O"] * (1 + row % 4), ["O", "B-rare"], "category", "B-rare"),
    (lambda row: np.eye(4, dtype=np.uint8), np.zeros((4, 4), np.uint8), "uniform", None),
    (lambda row: np.eye(4, dtype=np.uint8), np.eye(4, dtype=np.uint8) * 255, "category", 255),
    (lambda row: RNG.random(3), np.array([0.5, np.nan, 0.1]), "missing", None),
]


@pytest.mark.parametrize(("usual", "value", "sort", "detail"), CASES, ids=[case[2] for case in CASES])
def test_the_one_row_that_has_a_corner_is_found(usual, value, sort, detail):
    found = find_corners(in_blocks({"x": planted(usual, value)}), {})
    assert found[Corner("x", sort, detail)].tolist() == [PLANTED]


def test_text_that_is_held_ragged_has_the_same_corners():
    dense = planted(word, "é" * 500)
    ragged = blocks.ragged([np.array(text) for text in dense.tolist()])
    first, second = (find_corners(in_blocks({"x": each}), {}) for each in (dense, ragged))
    assert {key: rows.tolist() for key, rows in first.items()} == {key: rows.tolist() for key, rows in second.items()}


def test_the_size_of_the_blocks_changes_nothing():
    block = {"a": RNG.integers(0, 9, ROWS), "b": RNG.normal(size=ROWS), "c": planted(town, "")}
    block["d"] = planted(lambda row: "two words", "a")
    first, second = (find_corners(in_blocks(block, step), {}) for step in (97, ROWS))
    assert {key: rows.tolist() for key, rows in first.items()} == {key: rows.tolist() for key, rows in second.items()}


def test_classes_come_first_and_a_marker_is_missing_and_no_value():
    block = {"x": planted(lambda row: row + 1, -1), "y": np.arange(ROWS) % 300}
    found = find_corners(in_blocks(block), {"x": Column((), int, missing=-1), "y": Column((), int, 300)})
    assert {corner.value for corner in list(found)[:300] if corner.sort == "class"} == set(range(300))
    assert found[Corner("x", "missing")].tolist() == [PLANTED] and Corner("x", "negative") not in found


def test_each_pattern_of_missing_values_is_a_corner():
    a, b = np.ones((2, ROWS))
    a[:100], b[99:200] = np.nan, np.nan
    found = find_corners(in_blocks({"a": a, "b": b}), {})
    assert {each.value for each in found if each.sort == "missing_pattern"} == {(), ("a",), ("b",), ("a", "b")}
    assert found[Corner("", "missing_pattern", ("a", "b"))].tolist() == [99]


def test_names_and_measurements_are_no_categories_and_a_constant_has_no_extremes():
    found = find_corners([{"name": np.array(list("abcdef")), "kg": np.arange(6.0), "one": np.ones((6, 2))}], {})
    assert not [each for each in found if each.sort == "category" or (each.column, each.sort) == ("one", "largest")]


def test_a_phrase_shows_no_real_value():
    found = find_corners(in_blocks({"town": planted(town, "Secret"), "pin": planted(lambda row: 1, 4711)}), {})
    phrases = " ".join(corner.phrase for corner in found)
    assert "a rare category of 'town'" in phrases and "Secret" not in phrases and "4711" not in phrases
    assert {corner.sort for corner in found} <= set(SORTS)
