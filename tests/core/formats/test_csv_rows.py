"""Which lines of a CSV file are rows. None is lost to a header, a title, a comment, a footer or a quote."""

import csv
import random

import pandas as pd
import pytest
from faker import Faker

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="data.csv"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def people():
    fake = Faker()
    fake.seed_instance(0)
    makers = {
        "name": fake.name,
        "Surname": fake.last_name,
        "E-Mail": fake.email,
        "City": fake.city,
        "JOB": fake.job,
        "review": fake.sentence,
        "homepage": fake.url,
        "sku": lambda: fake.bothify("??-####").upper(),
        "plan": lambda: fake.random_element(["free", "basic", "pro"]),
        "age": lambda: fake.random_int(18, 90),
    }
    return pd.DataFrame({name: [make() for _ in range(150)] for name, make in makers.items()})


def rows_unless_in_doubt(path):
    try:
        return len(dc.from_path(path))
    except dc.ArgumentError as error:
        if "header=True or False" not in str(error):
            raise
        return None


def test_a_real_header_is_found_and_a_first_row_is_never_taken_for_one(people, tmp_path):
    draw, file, read = random.Random(0), tmp_path / "people.csv", 0
    for seed in range(60):
        frame = people[draw.sample(list(people), draw.randint(2, 5))].sample(100, random_state=seed)
        frame.to_csv(file, index=False)
        assert list(dc.from_path(file).spec) == list(frame)
        frame.to_csv(file, index=False, header=False)
        count = rows_unless_in_doubt(file)
        assert count in (100, None), list(frame.iloc[0])
        read += count == 100
    assert read >= 45


@pytest.mark.parametrize(
    ("first", "others"),
    [
        ("Zelda Quenneville,zelda.q@example.org,South Lorn", "Ann {0},{0}@example.org,Ely{0}"),
        ("Zelda Quenneville,South Lorn", "Ann {0},Ely{0}"),
        ("Zelda Quenneville,NA", "Ann {0},{1}"),
        ("Zelda Quenneville,unknown", "Ann {0},{1}"),
        ("Zelda Quenneville,<5", "Ann {0},{1}"),
        ("Zelda Quenneville,refused,52000", "Ann {0},{1},{1}000"),
        ("zelda.q@example.org", "{0}@example.org"),
    ],
)
def test_an_odd_first_row_does_not_enter_the_contract(saved, stored_layout, first, others):
    path = saved([first, *(others.format("".join("abcdefghij"[int(d)] for d in str(n)), n) for n in range(8, 60))])
    assert rows_unless_in_doubt(path) in (53, None)
    assert len(dc.from_path(path, header=False)) == 53 and "elda" not in stored_layout(path, header=False)


@pytest.mark.parametrize("header", ["country,2019,2020", "sample,400.5,401.0,401.5", "姓名,1月,2月"])
def test_numbers_that_rise_in_steps_are_names(saved, header):
    rows = [",".join([f"Land {n}", *[str(1000 + 7 * n)] * header.count(",")]) for n in range(20)]
    assert list(dc.from_path(saved([header, *rows])).spec) == header.split(",")


@pytest.mark.parametrize("options", [{}, {"sep": "::", "header": False}])
def test_a_separator_of_two_characters(saved, tmp_path, options):
    lines = [f'{n}::{"FM"[n % 2]}::"Cats" {n % 3}: a film::{20 + n % 7}' for n in range(60)]
    path = saved(lines, "users.dat")
    real = pd.read_csv(path, sep="::", engine="python", header=None)
    assert [
        [cell.tolist() for cell in row] for row in dc.from_path(path, format="csv", **options)
    ] == real.values.tolist()
    contract = dc.Contract.record(path, format="csv", label=None, **options)
    twin = pd.read_csv(stubs.write_files(contract, tmp_path / "twin", size=20), sep="::", engine="python", header=None)
    assert twin.shape == (20, 4) and set(twin[1]) == {"F", "M"}


def test_a_long_separator_may_stand_inside_quotes(saved, lists):
    assert lists(dc.from_path(saved(["a||b", '"x||y"||1']), sep="||", quotechar='"')) == {"a": ["x||y"], "b": [1]}


POSTS = ["text,label", *(f"nice day {n},1" for n in range(40))]


@pytest.mark.parametrize(
    ("lines", "cause", "counts"),
    [
        (
            [*POSTS[:9], "#love it", *POSTS[9:]],
            "pad_rows=True.*comment='#'",
            {"pad_rows": (True, 41), "comment": ("#", 40)},
        ),
        ([*POSTS, "# 1 fan"], "pad_rows=True.*comment='#'", {"pad_rows": (True, 41), "comment": ("#", 40)}),
        (["n,x", *["1,2"] * 40, "#N/A"], "pad_rows=True", {"pad_rows": (True, 41)}),
        ([*POSTS, "no label,", "good day,0", "", "last day,"], "a note or a row", {"skipfooter": (0, 43)}),
        (["Ann,,,", *["Bob,1.5,2,3"] * 40], "a title or a part", {"skiprows": (1, 40)}),
        (["n,x", "1,2", "", "n,x", *["3,4"] * 40], "a title or a part", {"skiprows": (3, 40)}),
    ],
)
def test_a_line_that_may_be_a_row_is_not_left_out(saved, lines, cause, counts):
    with pytest.raises(dc.DatasetError, match=cause):
        dc.from_path(saved(lines))
    for option, (value, count) in counts.items():
        assert len(dc.from_path(saved(lines), **{option: value})) == count


def test_among_rows_that_start_with_a_number_a_comment_needs_no_option(saved, lists):
    lines = ["n,x", *["1,2"] * 20, "#paused", "# checked, twice", *["3,4"] * 20]
    assert lists(dc.from_path(saved(lines)))["n"] == [1] * 20 + [3] * 20
    assert len(dc.from_path(saved(["colour,n", "#ff0000,1", "#00ff00,2"]), comment="#")) == 2


@pytest.mark.parametrize("line", ["clip{0}\t{1}\t{0}", "clip{0}\t{1}", "{1}"])
@pytest.mark.parametrize("closes", [6, 9])
def test_stray_quotes_swallow_no_rows(saved, line, closes):
    texts = {5: '"so it began', closes: 'and so it ends"'}
    lines = [line.format(n, texts.get(n, f"the cat sat {n} times")) for n in range(40)]
    path = saved(lines, "speech.tsv")
    with pytest.raises(dc.ArgumentError, match=f"opens in line 6 .* closes in line {closes + 1}.*quotechar=''"):
        dc.from_path(path, header=False)
    assert len(dc.from_path(path, header=False, quotechar="")) == 40
    assert len(dc.from_path(path, header=False, quotechar='"')) == 45 - closes


@pytest.mark.parametrize("columns", [["question", "answer"], ["answer"]])
def test_texts_of_several_lines_need_no_option(tmp_path, columns):
    answers = ["Yes\nor, perhaps, no", "Well\nyes, do", "one\ntwo", "a, b"]
    frame = pd.DataFrame({"question": [f"Why {n}?" for n in range(40)], "answer": answers * 10})[columns]
    frame.to_csv(tmp_path / "a.csv", index=False, quoting=csv.QUOTE_MINIMAL)
    assert len(dc.from_path(tmp_path / "a.csv")) == 40


@pytest.mark.parametrize(("sep", "line"), [(",", "We walked along the shore"), (";", "x = next(x)")])
def test_a_text_whose_lines_end_in_the_separator_is_one_row(tmp_path, lists, sep, line):
    texts = [f"{line}{sep}\n" * 5 + "and so it ends", f"one{sep} two", *(f"text {n}" for n in range(38))]
    pd.DataFrame({"text": texts, "label": range(40)}).to_csv(tmp_path / "a.csv", index=False, sep=sep)
    assert lists(dc.from_path(tmp_path / "a.csv"))["text"] == texts


def test_a_stray_quote_is_noticed_beside_a_longer_text_of_that_sort(saved):
    verse = ['"We walked,', *["and we talked,"] * 5, 'and so it ends",1']
    swallowed = ['"so it began,1', "it went on,2", 'and it ended",3']
    with pytest.raises(dc.ArgumentError, match="opens in line 50 .* closes in line 52"):
        dc.from_path(saved(["text,n", *[f"text {n},{n}" for n in range(40)], '"a, b",1', *verse, *swallowed]))
