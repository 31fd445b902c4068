"""`datasets-core report`, in the terminal and as a page."""

import html
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc
from datasets_core.cli import main
from datasets_core.contracts.api.reporting import read_new_data, report_on
from datasets_core.contracts.base.kind import Kind
from datasets_core.contracts.base.profile import Audit
from datasets_core.contracts.base.views.types import ImagesView, TextsView, WaveformsView
from datasets_core.contracts.report import cards
from datasets_core.contracts.report.terminal import as_text

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

PINS = Path(__file__).parents[2] / "released" / "contracts-1"
HOSTILE = ["<script>alert(1)</script>", '"><img src=//x>', "\x1b[2J\x07", "$\\frac{$", "{{ 7*7 }}", "\u202eabc"]


class Page(HTMLParser):
    def __init__(self, file="page.html"):
        super().__init__()
        self.tags, self.source = [], Path(file).read_text("utf-8")
        self.feed(self.source)
        #: The HTML of each column's card, in the page's order.
        self.cards = {
            re.search("<h3><span>(.*?)</span>", card)[1]: card
            for card in re.findall("<article.*?</article>", self.source, re.DOTALL)
        }

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def cards_of(contract, new=None, **options):
    return cards.cards_of(report_on(contract, "old", new and read_new_data(contract, new, "new")), **options)


def write_csv(file, seed, factor=1, rows=600):
    rng = np.random.default_rng(seed)
    late, price = rng.integers(0, 2, rows), rng.gamma(9, 10, rows)
    days = np.datetime64("2024-01-01") + rng.integers(0, 300, rows)
    towns = rng.choice(["Oslo", "Lima"], rows, p=[0.75, 0.25])
    cells = zip(towns, days, (price + 200 * late) * factor, price * rng.random(rows), late, strict=True)
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("town,day,price,paid,late\n" + "".join("{},{},{:.2f},{:.2f},{}\n".format(*c) for c in cells))


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    for seed, split in enumerate(("train", "test")):
        write_csv(folder / "data" / f"{split}.csv", seed)
    dc.Contract.record(folder / "data", label="late").save(folder / "orders.json")
    return str(folder / "orders.json")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_terminal_gets_the_verdict_the_scores_the_rules_and_every_stored_value(orders, capsys):
    assert main(["report", orders]) == 0
    lines, contract = capsys.readouterr().out.splitlines(), dc.Contract.load(orders)
    assert lines[0] == "orders.json: 600 rows, 5 columns, label 'late'"
    assert re.match(r"This twin can be trusted for a [a-z ]+ predicting 'late' from 4 columns. Its AUC is", lines[1])
    assert "pretrained" not in lines[1]
    assert f"  Transfer  {contract.fidelity.transfer:.3f}  trained on the twin, tested on real rows" in lines
    assert any(re.fullmatch("  'paid' is .* than 'price'.", line) for line in lines)
    stored = lines[lines.index("Stored word for word") :]
    assert "  'town': 'Lima', 'Oslo'" in stored and "'train.csv'" in stored[-1]
    assert all(repr(value) in "".join(stored) for values in contract.literals().values() for value in values)


def test_a_twin_with_a_warning_is_distrusted_and_one_with_nothing_to_predict_is_not_measured(capsys):
    dc.Contract.record({"x": np.arange(30) / 7}).save("few.json")
    dc.Contract.record({"x": np.arange(300) / 7}).save("plain.json")
    assert main(["report", "few.json"]) == 0
    assert re.search("Do not rely on this twin.*Warnings\n  The data has 30 rows", capsys.readouterr().out, re.DOTALL)
    assert main(["report", "plain.json"]) == 0
    assert "This twin was not measured" in capsys.readouterr().out


def test_the_report_names_the_entities_that_were_found(orders, capsys):
    rng = np.random.default_rng(0)
    visits = {"patient": np.arange(60).repeat(5), "salary": rng.lognormal(10, 1, 60).round(2).repeat(5)}
    dc.Contract.record({**visits, "pulse": rng.normal(70, 9, 300).round()}, label=None).save("visits.json")
    line = "300 sampled rows belong to 60 entities ('patient'), and the threshold for storing a value is 10. The audit"
    assert main(["report", "visits.json"]) == 0 and f"Privacy\n  {line}" in capsys.readouterr().out
    assert main(["report", "visits.json", "--html", "page.html"]) == 0 and line in html.unescape(Page().source)
    assert main(["report", orders]) == 0 and "Each of 600 sampled rows counts as an entity" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("audit", "words"),
    [
        (Audit(600, 10), "called for no trial"),
        (Audit(600, 20, (3, 1)), "20. The audit passed: a twin of half the entities matched those 3 times, and the"),
        (Audit(600, 640, (40, 1), passed=False), "The audit FAILED"),
        (Audit(600, 1), "the values of a single one may be stored"),
        (None, "There was no audit"),
    ],
)
def test_the_report_gives_the_result_of_the_audit(orders, audit, words):
    report = report_on(dc.Contract.load(orders), "title")
    report.profile.audit = audit
    assert words in as_text(report)


class Unviewed(Kind, tag="unviewed"):
    def generate(self, name, column, draw):
        return np.ones((len(draw), *column.shape), column.dtype)


@pytest.mark.parametrize(
    ("shape", "dtype", "view"),
    [((), "f4", TextsView), ((40,), "i4", TextsView), ((40, 2), "f4", WaveformsView), ((20, 20), "u1", ImagesView)],
)
def test_a_kind_without_a_view_is_shown_by_the_shape_of_its_rows(shape, dtype, view):
    report = report_on(dc.Contract.record({"x": np.ones((20, *shape), dtype)}, roles={"x": "ignore"}), "title")
    assert cards.cards_of(report)[0].note == "Nothing of it is stored or checked."
    report.profile.entries["x"].kind = report.profile.kinds["x"] = Unviewed()
    [card] = cards.cards_of(report)
    assert [type(each) for each in card.views] == [view] and card.views[0].rows["twin"]


def test_making_a_twin_imports_no_view(orders):
    code = (
        f"import sys, stubs; stubs.lookalike({orders!r}, size=3); "
        "print([name for name in sys.modules if '.views' in name or 'contracts.report' in name])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_page_needs_only_the_contract_and_starts_with_the_verdict(orders):
    assert main(["report", orders, "--html", "page.html"]) == 0 == main(["report", orders, "--html", "again.html"])
    page = Page()
    assert page.source == Page("again.html").source
    assert page.source.index("<h1>This twin can be trusted") < page.source.index("<article")
    assert list(page.cards) == ["late", "town", "day", "price", "paid"]
    assert all("<svg" in page.cards[name] for name in ("day", "price", "paid")) and ">2024-0" in page.cards["day"]
    addresses = [value for _, each in page.tags for key, value in each.items() if key in ("src", "href")]
    assert addresses and all(each.startswith(("#", "data:")) for each in addresses)
    assert not re.search(r"url\(|@import|https?:|<script|<link", page.source)


def test_new_data_is_laid_over_the_split_that_differs_with_each_finding_beside_its_plot(orders, capsys):
    write_csv("new/train.csv", 2)
    write_csv("new/test.csv", 3, factor=100)
    assert main(["report", orders, "--against", "new", "--html", "page.html"]) == 0
    page, findings = Page(), dc.Contract.load(orders).differences("new")
    assert findings and {f"  {each}" for each in findings} < set(capsys.readouterr().out.splitlines())
    assert next(iter(page.cards)) == "price" and "600 rows of the test split" in page.source
    assert "test.csv: Column &#39;price&#39;" in page.cards["price"] and 'class="findings"' not in page.cards["town"]
    assert "#d55e00" in page.cards["day"] and '<i class="new"' in page.cards["town"]
    assert main(["report", orders, "--against", "new", "--split", "train"]) == 0
    assert "new meets the contract" in capsys.readouterr().out


def test_the_plots_hold_the_shares_of_the_recording_the_twin_and_the_new_rows():
    def rows(share, shift):
        return {"town": np.where(np.arange(400) < 400 * share, "Oslo", "Lima"), "x": np.arange(400) % 4 + shift}

    contract = dc.Contract.record(rows(0.75, 0), label=None, text_values=True)
    new = rows(0.25, 4)
    new["town"][-4:] = "Rome"
    views = {card.name: card.views[0] for card in cards_of(contract, new)}
    shares = {bar.name: bar.shares for bar in views["town"].bars}
    assert shares["Oslo"] == pytest.approx({"recorded": 0.75, "twin": 0.75, "new": 0.25}, abs=0.03)
    assert shares["Rome"] == {"recorded": 0, "twin": 0, "new": 0.01}
    assert views["x"].edges.tolist() == (np.arange(9) - 0.5).tolist()
    for origin, expected in (("recorded", [0.25] * 4 + [0] * 4), ("new", [0] * 4 + [0.25] * 4)):
        assert views["x"].shares[origin].tolist() == expected
    assert views["x"].shares["twin"] == pytest.approx(views["x"].shares["recorded"], abs=0.03)


def test_users_text_stays_text_in_the_terminal_and_on_the_page(capsys):
    rows = np.array(HOSTILE * 30)
    columns = {HOSTILE[0]: rows, HOSTILE[2]: np.arange(180) / 7, HOSTILE[3]: np.arange(180) / 3, HOSTILE[1]: rows[::-1]}
    dc.Contract.record(columns, label=HOSTILE[0], text_values=True).save("<b>.json")
    np.savez("new.npz", **{"<i onclick=x>": rows})
    assert main(["report", "<b>.json", "--against", "new.npz"]) == 0
    assert main(["report", "<b>.json", "--against", "new.npz", "--html", "page.html"]) == 0
    printed, page = capsys.readouterr().out, Page()
    assert all(text.replace("\n", "").isprintable() for text in (printed, page.source))
    assert "\\x1b[2J\\x07" in printed and "<script>alert(1)</script>" in printed
    assert not {"script", "img"} & {tag for tag, _ in page.tags} and not any("onclick" in each for _, each in page.tags)
    assert "<title>&lt;b&gt;.json" in page.source and "{{ 7*7 }}" in page.source
    assert {"$\\frac{$", "\\x1b[2J\\x07", "&lt;script&gt;alert(1)&lt;/script&gt;"} < set(page.cards)


@pytest.mark.parametrize(
    "name", ["table", "image", "large-image", "tokens", "listed-text", "instants", "one-hot-label", "all-nan"]
)
def test_a_version_1_contract_has_a_report_too(name, capsys):
    assert main(["report", str(PINS / f"{name}.json"), "--html", "page.html"]) == 0
    assert "A version 1 contract holds no fidelity" in capsys.readouterr().out
    assert set(Page().cards) == set(dc.Contract.load(PINS / f"{name}.json").spec)
    assert ("<img" in Page().source) == (name == "large-image")


def test_files_that_cannot_be_read_are_a_finding(orders):
    write_csv("new/train.csv", 2)
    Path("new/test.csv").write_bytes(b"\0\1\2")
    assert main(["report", orders, "--against", "new", "--html", "page.html"]) == 0
    assert "new differs from the contract" in Page().source


def test_columns_beyond_the_limit_are_listed_without_plots(orders, monkeypatch):
    monkeypatch.setattr(cards, "MOST_PLOTTED", 3)
    assert [bool(card.views) for card in cards_of(dc.Contract.load(orders))] == [True] * 3 + [False] * 2


def test_the_page_replaces_no_other_sort_of_file(orders, capsys):
    before = Path(orders).read_bytes()
    assert main(["report", orders, "--html", orders]) == 1
    assert "is not a report" in capsys.readouterr().err and Path(orders).read_bytes() == before


def test_only_the_page_needs_the_extra_and_it_is_named(orders):
    code = (
        "import sys; sys.modules.update(matplotlib=None, jinja2=None); from datasets_core.cli import main; "
        f"print(main(['report', {orders!r}]), main(['report', {orders!r}, '--html', 'page.html']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.endswith("0 1\n") and 'pip install ".[report]"' in done.stderr
    assert not Path("page.html").exists()


def test_boxes_lie_where_they_are_in_images_that_are_held_at_a_smaller_size():
    def scene(left):
        image = np.zeros((200, 400, 3), np.uint8)
        image[40:140, left : left + 100] = 150
        return {"image": image, "boxes": np.array([[left, 40, left + 100, 140]])}

    rows = [scene(20 * (row % 15)) for row in range(30)]
    contract = dc.Contract.record(rows, roles={"image": "picture", "boxes": "boxes"})
    (card,) = (each for each in cards_of(contract, rows, twin_rows=8) if each.name == "boxes")
    assert [tile.outlines[0][0][1:] for tile in card.views[0].rows["new"]] == [pytest.approx([20, 25, 50])] * 8


def test_boxes_and_masks_lie_where_they_are_in_their_images_and_a_swapped_box_comes_first():
    def scene(left, swapped=False):
        mask = np.zeros((10, 20), np.uint8)
        mask[2:7, left : left + 5] = 1
        box = [left + 5, 2, left, 7] if swapped else [left, 2, left + 5, 7]
        return {"image": (mask * 150 + np.arange(20, dtype="uint8"))[..., None], "boxes": np.array([box]), "mask": mask}

    roles = {"image": "picture", "boxes": "boxes", "mask": "mask"}
    contract = dc.Contract.record([scene(row % 15) for row in range(120)], roles=roles)
    new = [scene(row % 15, swapped=row == 34) for row in range(120)]
    sheets = {card.name: card.views[0].rows for card in cards_of(contract, new, twin_rows=50)}
    first = sheets["boxes"]["new"][0]
    assert first.caption == "row 34" and first.outlines == [(pytest.approx([20, 20, 25, 50]), True)]
    for tile in sheets["mask"]["new"] + sheets["mask"]["twin"]:
        assert tile.pixels[tile.mask == 1].mean() > 100 > tile.pixels[tile.mask == 0].mean()
    assert all(not swapped for tile in sheets["boxes"]["twin"] for _, swapped in tile.outlines)
