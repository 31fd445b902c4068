"""The class names that other libraries' datasets declare get stand-ins where they are people's."""

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

PEOPLE = ["Alice_Quenneville", "Bob_Okoro", "Carlos_Zyx"]
RARE = [f"Q{first}{second}x" for first in "abcdefghij" for second in "klmnopqr"]


def recorded_without(names, data, folder, **options):
    dc.Contract.record(data, **options).save(folder / "contract.json")
    assert not [name for name in names if name in (folder / "contract.json").read_text()]
    contract = dc.Contract.load(folder / "contract.json")
    twin = stubs.lookalike(contract, size=80)
    assert contract.differences(data) == contract.differences(twin) == []
    return twin


def torch_dataset(names, rows):
    torch = pytest.importorskip("torch")
    dataset = torch.utils.data.TensorDataset(torch.arange(rows) / 7, torch.arange(rows) % len(names))
    dataset.classes, dataset.class_to_idx = names, {name: number for number, name in enumerate(names)}
    return dataset


@pytest.mark.parametrize("names", [PEOPLE, RARE])
def test_of_a_torch_dataset(names, tmp_path):
    assert len(recorded_without(names, torch_dataset(names, 80), tmp_path).classes) == len(names)


def test_well_filled_or_named_classes_of_a_torch_dataset_stay():
    assert dc.Contract.record(torch_dataset(RARE, 800), label=None).literals()["[classes]"] == RARE
    named = dc.Contract.record(torch_dataset(PEOPLE, 80), text_values=["column_1"])
    assert stubs.lookalike(named).classes == PEOPLE


@pytest.mark.parametrize("roles", [{}, {"who": "ignore", "seen": "ignore"}])
def test_of_hugging_face_class_labels(roles, tmp_path):
    datasets = pytest.importorskip("datasets")
    features = {"who": datasets.ClassLabel(names=RARE), "seen": datasets.List(datasets.ClassLabel(names=PEOPLE))}
    rows = {"who": list(range(80)), "seen": [[row % 3] * (1 + row % 2) for row in range(80)]}
    real = datasets.Dataset.from_dict(rows, datasets.Features(features))
    twin = recorded_without([*RARE, *PEOPLE], real, tmp_path, label=None, roles=roles)
    assert (twin.features["who"].num_classes, twin.features["seen"].feature.num_classes) == (80, 3)
    real.to_parquet(tmp_path / "real.parquet")
    recorded_without([*RARE, *PEOPLE], tmp_path / "real.parquet", tmp_path, label=None, roles=roles)


def test_of_a_mindspore_image_folder(tmp_path):
    source = pytest.importorskip("mindspore.dataset")
    for row, pixels in enumerate(np.random.default_rng(0).integers(0, 255, (36, 6, 6, 3), np.uint8)):
        (folder := tmp_path / "real" / PEOPLE[row % 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{row}.png")
    real = source.ImageFolderDataset(str(tmp_path / "real"), decode=True, shuffle=False)
    assert list(recorded_without(PEOPLE, real, tmp_path).get_class_indexing().values()) == [0, 1, 2]
