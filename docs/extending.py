"""A small kind, rule, form, format and operation. CI runs this file. It imports internal names, which may change."""

import re
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

import datasets_core as dc
import stubs
from datasets_core.contracts.base.field import Field
from datasets_core.contracts.base.kind import Kind, kinds
from datasets_core.contracts.base.rule import Rule, rules
from datasets_core.contracts.base.violations import Violation
from datasets_core.engine.node import Operation
from datasets_core.formats.damages import ANY_FILE
from datasets_core.formats.layout import Layout, named_file, relative_splits
from datasets_core.formats.parts import OpenedSource, PartsFormat, shared_out
from datasets_core.formats.registry import formats
from datasets_core.forms import registry
from datasets_core.forms.readable import ReadableForm
from datasets_core.forms.row_reader import ColumnReader, all_rows
from datasets_core.pipeline.dataset import node_of
from datasets_core.pipeline.pipeline import with_node

# A kind models one sort of column. This one splits colours such as #ff8800 into three numbers, so the joint model
# keeps their relations and checks compare their distributions. A kind does no statistics for checks: it gives exact
# `violations`, and `summaries` of each row. It must store nothing that fewer than `recording.min_rows` entities
# share, and must validate its stored fields, since a contract file comes from outside.

CHANNELS = ("red", "green", "blue")


def is_colour(field):
    return np.array([re.fullmatch("#[0-9a-f]{6}", text) is not None for text in field.values])


@kinds.register
class Colour(Kind, tag="colour"):  # the tag is its name in the file and in roles=
    priority = 70  # of the kinds that claim a column, the highest takes it

    @classmethod
    def accepts(cls, field):
        return field.single and field.is_text and is_colour(field).all()

    @classmethod
    def fit(cls, field, recording):
        return cls()  # annotated attributes of the class would be stored in the contract

    def parts(self, field):
        texts = np.where(is_colour(field), field.values, "#000000")
        levels = np.array([list(bytes.fromhex(text[1:])) for text in texts])
        return [Field.numbers(f"{field.name}[{each}]", levels[:, n]) for n, each in enumerate(CHANNELS)]

    def generate(self, name, column, draw):
        levels = np.stack([draw.field(f"{name}[{each}]").values for each in CHANNELS], axis=1)
        return np.array([f"#{row.tobytes().hex()}" for row in levels.clip(0, 255).astype(np.uint8)], object)

    def violations(self, field):
        return {Violation("not_a_colour", "is not a colour"): ~is_colour(field) & ~field.missing}


rng = np.random.default_rng(0)
paints = {"paint": [f"#{rng.integers(200, 256):02x}{rng.bytes(2).hex()}" for _ in range(400)]}
contract = dc.Contract.record(paints)

assert all(int(text[1:3], 16) >= 190 for text in stubs.lookalike(contract)["paint"])  # as red as the real ones
assert "is not a colour" in " ".join(contract.differences({"paint": ["crimson", *paints["paint"]]}))


# A rule is one sort of exact fact across columns: how to find it, how a twin keeps it, and which rows break it.
# A real one also allows for missing values, asks whether chance explains what it found (`search.EVIDENCE`), and keeps
# its search short on a wide table (`search.windows`).


@rules.register
class Larger(Rule, tag="larger"):
    priority = 40  # before the rule that one column is at most another

    larger: str
    pair: list[str]

    @classmethod
    def discover(cls, search):
        names = search.varying(search.quantities)
        for larger in names:
            for pair in combinations([name for name in names if name != larger], 2):
                rule = cls(larger, list(pair), support=len(search.table))
                if not rule.violations(search.table).any():
                    yield rule

    @property
    def inputs(self):
        return self.pair

    @property
    def outputs(self):
        return [self.larger]

    @property
    def sentence(self):
        return f"{self.larger!r} is the larger of {self.pair[0]!r} and {self.pair[1]!r}."

    def enforce(self, name, drawn, draw):
        return np.maximum(*map(draw.amounts, self.pair)).astype(draw.column(name).dtype)

    def violations(self, table):
        return table.amounts(self.larger) != np.maximum(*map(table.amounts, self.pair))


width, height = rng.integers(2, 90, (2, 400))
contract = dc.Contract.record({"width": width, "height": height, "side": np.maximum(width, height)}, label=None)

twin = stubs.lookalike(contract)
assert (twin["side"] == np.maximum(twin["width"], twin["height"])).all()
assert "larger" in " ".join(contract.differences({"width": width, "height": height, "side": width}))


# A form is one way of holding data in memory. `claims` reads no row and imports no library. Its fields are stored in
# the contract, so they are plain data and never name a class. Override `cut` to take real rows without rebuilding
# them, and `literals` if the fields hold categories or class names.


@registry.register
class NamespaceForm(ReadableForm, frozen=True, tag="namespace"):
    @classmethod
    def claims(cls, data):
        return isinstance(data, SimpleNamespace)

    @classmethod
    def flatten(cls, data):
        return ColumnReader(lambda: (cls(), dc.ArrayDataset(vars(data))))

    def rebuild(self, pipeline):
        return SimpleNamespace(**all_rows(pipeline))


twin = stubs.lookalike(SimpleNamespace(width=width, height=height), size=5)
assert twin.width.shape == (5,)


# A format reads one sort of file, describes it as a `Layout`, and writes other rows in that layout. This one takes
# fastText's files. A format skips `self.left_out` wherever it lists a folder, and overrides `unread_files` if it
# writes more than its splits' files. A real subset must be the real bytes, so a format that parses its values
# subclasses `CopyingFormat`, and says where each row lies.


class FastTextLayout(Layout, frozen=True, kw_only=True, tag="fasttext"):
    """Further fields would say how the files are spelt."""


def read_lines(files):
    rows = []
    for file in files:
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            if not line.startswith("__label__"):
                raise dc.DamagedFileError(f"{file} has no label in line {number}. Add one, or remove the line.")
            rows.append(line.removeprefix("__label__").partition(" "))
    return dc.ArrayDataset({"label": [row[0] for row in rows], "text": [row[2] for row in rows]})


class FastText(PartsFormat):  # the base class finds the splits and parts by their names
    layout_type = FastTextLayout
    files_called = ".ftxt"
    damages: ClassVar = {"html": ANY_FILE["html"]}  # reading must notice each of these

    def is_data(self, file):
        return file.suffix == ".ftxt"

    def open(self, path, split):
        return dc.Pipeline(OpenedSource(read_lines, self.files(path, split)))

    def layout(self, path):
        return FastTextLayout(splits=relative_splits(path, self.splits(path)), named_file=named_file(path))

    def usual_layout(self, spec, splits):
        return FastTextLayout(splits={split: (f"{split}.ftxt",) for split in splits})

    def write(self, rows, layout, folder):
        for split, names in layout.splits.items():
            for name, part in zip(names, shared_out(rows[split], len(names)), strict=True):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("".join(f"__label__{label} {text}\n" for label, text in part), "utf-8")


FORMAT = FastText()
formats()[FORMAT.name] = FORMAT  # not needed in formats/, where the registry finds each module's FORMAT

Path("reviews.ftxt").write_text("__label__good a fine film\n__label__bad a dull film\n" * 100)
assert len(dc.from_path("reviews.ftxt")) == 200


# An operation rewrites positions in `route`. One that changes values subclasses `Elementwise`, and overrides
# `transform` and `make_spec`. One that runs a user's function sets `pure = False`, and calls it through `self.call`.
# One that needs more writes `reading` as a generator, with `block = yield self.child.reading(request)`, so that a
# chain of any length fits Python's stack.


class Reverse(Operation):
    def __init__(self, child):
        super().__init__(child, "reverse()")
        child.finite("reverse")

    def route(self, request):
        return request.at(self.length - 1 - request.positions)


counting = dc.ArrayDataset({"n": range(100)})
assert next(iter(with_node(counting, Reverse(node_of(counting)))))[0] == 99
