"""What is particular to each library's datasets, beyond the conformance suite."""

import datasets
import mindspore as ms
import mindspore.dataset as msd
import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset, Subset, SubsetRandomSampler, TensorDataset

import datasets_core as dc
from datasets_core.forms.registry import cut, take_in


def there_and_back(data):
    reader = take_in(data)
    pipeline = reader.pipeline()
    return reader.form.rebuild(pipeline)


@pytest.fixture
def folder(tmp_path):
    for name in ("cat", "dog", "fox"):
        (tmp_path / name).mkdir()
        for number in range(4):
            Image.new("RGB", (6 + number, 8), "red").save(tmp_path / name / f"{number}.jpg")
    return msd.ImageFolderDataset(str(tmp_path), shuffle=False)


def test_a_mindspore_dataset_comes_back_with_its_class_names_and_its_pictures_decode(folder):
    assert dc.from_dataset(folder).spec["label"].classes == ("cat", "dog", "fox")
    assert take_in(there_and_back(folder)).pipeline().spec["label"].classes == ("cat", "dog", "fox")
    for back in (there_and_back(folder), cut(folder, 12)):
        assert isinstance(back, msd.Dataset) and back.num_classes() == 3
        batches = back.map([msd.vision.Decode(), msd.vision.Resize((4, 4))], "image").batch(5)
        assert batches.get_class_indexing() == {"cat": 0, "dog": 1, "fox": 2}
        assert [image.shape for image, _ in batches] == [(5, 4, 4, 3), (5, 4, 4, 3), (2, 4, 4, 3)]


def test_a_batched_mindspore_dataset_comes_back_batched_alike(folder):
    data = folder.map([msd.vision.Decode(), msd.vision.Resize((4, 4))], "image")
    data = data.map(msd.transforms.TypeCast(ms.int64), "label").batch(5, drop_remainder=True)
    assert dc.from_dataset(data).spec["label"].classes == ("cat", "dog", "fox")
    back = there_and_back(data)
    for question in ("get_batch_size", "get_dataset_size", "output_shapes", "output_types", "num_classes"):
        assert getattr(back, question)() == getattr(data, question)(), question
    assert cut(data, 7).get_dataset_size() == 1


def test_labels_that_a_map_has_changed_get_no_class_names(folder):
    assert dc.from_dataset(folder.map(lambda label: 2 - label, "label")).spec["label"].classes is None


class Indexed:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return np.full(2, index), float(index), f"row {index}", {"n": np.int32(index)}


class OwnIterator:
    def __iter__(self):
        self.index = -1
        return self

    def __next__(self):
        self.index += 1
        if self.index == 3:
            raise StopIteration
        return Indexed()[self.index]


def yielding():
    return (Indexed()[index] for index in range(3))


@pytest.mark.parametrize("make", [Indexed, OwnIterator, yielding, lambda: yielding, lambda: list(yielding())])
def test_from_dataset_takes_what_generator_dataset_takes(make):
    theirs = msd.GeneratorDataset(make(), ["a", "b", "c", "d"], shuffle=False)
    wanted = [[[n, n], n, f"row {n}", n] for n in range(3)]
    for data in (make(), theirs):
        assert [[value.tolist() for value in row] for row in dc.from_dataset(data)] == wanted


@pytest.mark.parametrize("in_a_dict", [False, True])
def test_a_map_that_works_in_place_spoils_no_later_epoch_of_a_mindspore_dataset(in_a_dict):
    def array_of(value):
        return value["a"] if in_a_dict else value

    def increased(value):
        array_of(value)[:] += 1
        return value

    rows = [({"a": np.full(3, number)} if in_a_dict else np.full(3, number),) for number in range(4)]
    back = there_and_back(msd.GeneratorDataset(rows, ["x"], shuffle=False)).map(increased, "x")
    epochs = back.create_tuple_iterator(num_epochs=2, output_numpy=True)
    assert [[array_of(value)[0] for (value,) in epochs] for _ in range(2)] == [[1, 2, 3, 4]] * 2


def test_a_dict_in_a_mindspore_column_comes_back():
    data = msd.GeneratorDataset(Indexed(), ["a", "b", "c", "d"], shuffle=False).batch(2)
    found, wanted = (list(each.create_dict_iterator(1, True)) for each in (there_and_back(data), data))
    assert repr(found) == repr(wanted)


class Detection(Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return Image.new("L", (4, 4 + index)), {"boxes": torch.ones(index, 4), "id": index}


def collate(rows):
    pictures, targets = zip(*rows, strict=True)
    return [picture.height for picture in pictures], torch.cat([target["boxes"] for target in targets])


@pytest.mark.parametrize("workers", [0, 2])
def test_a_users_own_collate_fn_runs_on_a_rebuilt_dataset(workers):
    loader = DataLoader(there_and_back(Detection()), 3, collate_fn=collate, num_workers=workers)
    assert [(heights, len(boxes)) for heights, boxes in loader] == [([4, 5, 6], 3), ([7, 8, 9], 12)]


def test_a_cut_loader_keeps_its_collate_fn_and_stays_within_its_sampler():
    dataset = TensorDataset(torch.arange(100))
    loader = DataLoader(dataset, 4, sampler=SubsetRandomSampler(range(50, 100)), collate_fn=list, drop_last=True)
    small = cut(loader, 10)
    assert isinstance(small.dataset, Subset) and small.dataset.dataset is dataset and small.collate_fn is list
    assert len(small) == 2 and min(small.dataset.indices) >= 50
    assert small.dataset.indices == cut(loader, 10).dataset.indices


def test_a_loader_with_a_batch_sampler_yields_the_same_batches_when_rebuilt():
    loader = DataLoader(TensorDataset(torch.arange(6)), batch_sampler=[[0], [1, 2], [3, 4, 5]])
    assert [batch.tolist() for (batch,) in there_and_back(loader)] == [[0], [1, 2], [3, 4, 5]]
    assert [batch.tolist() for (batch,) in cut(loader, 2, ordered=True)] == [[0], [1, 2]]


@pytest.fixture
def reviews():
    features = datasets.Features(stars=datasets.ClassLabel(names=["bad", "good"]), n=datasets.Value("float16"))
    return datasets.Dataset.from_dict({"stars": [0, 1, -1], "n": [1, 2, 3]}, features)


def test_a_hugging_face_dataset_comes_back_with_its_features(reviews):
    assert dc.from_dataset(reviews).spec["stars"] == dc.Column((), "int64", ["bad", "good"], missing=-1)
    back = there_and_back(reviews)
    assert back.features == reviews.features and back.map(lambda row: {"n": row["n"] + 1})["n"] == [2, 3, 4]
    assert there_and_back(reviews.with_format("pandas"))[:].equals(reviews.to_pandas())
    assert there_and_back(reviews.with_transform(dict)).features["stars"].names == ["bad", "good"]


def test_an_added_column_joins_a_hugging_face_dataset(reviews):
    reader = take_in(reviews)
    rows = reader.pipeline().zip(dc.ArrayDataset({"note": ["a", "b", "c"]}))
    assert reader.form.rebuild(rows)[2] == {"stars": -1, "n": 3, "note": "c"}


def test_a_hugging_face_column_may_stand_in_a_dict(reviews, values):
    assert values(dc.from_dataset({"stars": reviews["stars"]})) == [0, 1, -1]


def test_what_hugging_face_data_cannot_be_taken_is_named(reviews):
    with pytest.raises(dc.ArgumentError, match=r"Pass one split, as in data\['train'\]"):
        dc.from_dataset(datasets.DatasetDict(train=reviews))
    features = datasets.Features(both=datasets.TranslationVariableLanguages(["de", "en"]))
    with pytest.raises(dc.ArgumentError, match="'both' has the feature TranslationVariableLanguages"):
        there_and_back(datasets.Dataset.from_list([{"both": {"de": "ja"}}], features))
