"""A twin and a cut tell of themselves what the real PyTorch or Hugging Face dataset does."""

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.forms.registry import cut

torch = pytest.importorskip("torch")
datasets = pytest.importorskip("datasets")

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

LABELS = np.random.default_rng(0).integers(0, 2, 120).tolist()


def row(n):
    return torch.full((3,), n / 7), n % 3, LABELS[n]


class Scans(torch.utils.data.Dataset):
    def __len__(self):
        return 120

    def __getitem__(self, n):
        return row(n)


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return map(row, range(120))


class SizedStream(Stream):
    def __len__(self):
        return 120


@pytest.fixture(params=["twin", "cut"])
def smaller(request, tmp_path):
    def twin(real):
        dc.Contract.record(real, label=None).save(tmp_path / "c.json")
        assert dc.Contract.load(tmp_path / "c.json").differences(real) == []
        return stubs.lookalike(tmp_path / "c.json", size=40)

    return twin if request.param == "twin" else lambda real: cut(real, 40)


def test_a_stream_has_a_length_only_if_the_real_one_has(smaller):
    assert len(smaller(SizedStream())) == 40 and len(smaller(torch.utils.data.DataLoader(SizedStream(), 10))) == 4
    assert not hasattr(smaller(Stream()), "__len__")
    with pytest.raises(TypeError):
        len(smaller(torch.utils.data.DataLoader(Stream(), 10)))


@pytest.mark.parametrize(
    "attributes",
    [
        {"classes": ["cancer", "healthy"], "class_to_idx": {"cancer": 1, "healthy": 0}},
        {"classes": ["cancer", "healthy"], "class_to_idx": {"cancer": 0, "healthy": 1}},
        {"classes": ("cancer", "healthy")},
        {"classes": [3, 8]},
        {"class_to_idx": {"cancer": 1, "healthy": 0}},
        {},
    ],
)
def test_the_classes_are_the_real_ones_and_none_are_invented(smaller, attributes):
    vars(real := Scans()).update(attributes)
    made = smaller(real)
    assert {
        name: getattr(made, name) for name in ("classes", "class_to_idx", "targets") if hasattr(made, name)
    } == attributes


@pytest.mark.parametrize("targets", [LABELS, np.array(LABELS, "int32"), torch.tensor(LABELS)], ids=type)
@pytest.mark.parametrize("kind", [Scans, SizedStream, "loader"])
def test_targets_have_the_real_type_and_follow_the_rows(smaller, kind, targets):
    real = Scans() if kind == "loader" else kind()
    real.targets = targets
    made = smaller(torch.utils.data.DataLoader(real, 8, shuffle=True)).dataset if kind == "loader" else smaller(real)
    assert type(made.targets) is type(targets) and getattr(made.targets, "dtype", 0) == getattr(targets, "dtype", 0)
    assert list(map(int, made.targets)) == [int(label) for _, _, label in made]


def plain():
    rng = np.random.default_rng(0)
    table = datasets.Dataset.from_dict({"n": rng.integers(0, 5, 120), "x": rng.random(120), "y": LABELS})
    return table.cast_column("y", datasets.ClassLabel(names=["no", "yes"]))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("torch", {"columns": ["x"], "dtype": torch.float64}),
        ("torch", {"columns": ["x"], "output_all_columns": True}),
        ("torch", {"dtype": torch.float32, "requires_grad": True}),
        ("numpy", {"columns": ["x", "y"], "dtype": np.float16}),
        (None, {"columns": ["x"]}),
        ("pandas", {"columns": ["x"]}),
    ],
)
def test_a_format_keeps_its_options_and_the_columns_that_it_hides(smaller, name, options):
    real = plain().with_format(name, **options)
    made = smaller(real)
    assert (made.format, made.features, made.column_names) == (real.format, real.features, real.column_names)
    was, now = ({key: getattr(value, "dtype", type(value)) for key, value in each[0].items()} for each in (real, made))
    assert was == now and dc.Contract.record(real, label=None).differences(made) == []


def test_a_stream_keeps_its_shards(smaller):
    made = smaller(plain().to_iterable_dataset(num_shards=4))
    assert made.num_shards == 4 and [len(list(made.shard(2, n))) for n in range(2)] == [20, 20]
