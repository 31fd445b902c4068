import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.testing import DatasetConformance

SHAPED = {"np_types": ("float32", "int32"), "output_shapes": ((4, 3), (4,)), "backend": "numpy"}


class TestOurDatasets(DatasetConformance):
    @pytest.fixture(params=["idx", "arrays", "synthetic", "padded", "twin", "minddata"])
    def dataset(self, request, idx_folder_factory):
        return {
            "idx": lambda: dc.IdxDataset.from_dir(idx_folder_factory(train_size=10)).shuffle().batch(4),
            "arrays": lambda: dc.ArrayDataset({"x": np.ones((5, 2)), "name": list("abcde")}).repeat(2),
            "synthetic": lambda: stubs.SyntheticDataset({"x": stubs.Normal(3)}, 9).batch(2).shuffle().prefetch(),
            "padded": lambda: stubs.SyntheticDataset({"x": stubs.Integers("n")}, 9).padded_batch(2),
            "twin": lambda: stubs.twin("mnist", size=6).format_images("unit", "chw").batch(8),
            "minddata": lambda: stubs.MindData(3, 4, **SHAPED),
        }[request.param]()


class OneTooMany(stubs.MindData):
    def get_dataset_size(self):
        return self._size - 1

    __len__ = get_dataset_size


class EmptySecondEpoch(stubs.MindData):
    def reset(self):
        pass


class UntrueShapes(stubs.MindData):
    def output_shapes(self):
        return (4, 2), (4,)


class UntrueTypes(stubs.MindData):
    def output_types(self):
        return "float64", "int32"


class SharedBuffers(stubs.MindData):
    buffers = (np.zeros((4, 3), "float32"), np.zeros(4, "int32"))

    def __next__(self):
        super().__next__()
        return self.buffers


@pytest.mark.parametrize(
    ("broken", "check", "message"),
    [
        (OneTooMany, "a_loop_yields_the_promised_number_of_items", "should yield 2 items, but yielded more"),
        (EmptySecondEpoch, "a_second_loop_yields_as_many", "second for loop should yield 3 items, but yielded 0"),
        (EmptySecondEpoch, "one_iterator_serves_every_epoch_with_resets_as_in_model_train", "Epoch 1"),
        (UntrueShapes, "items_have_the_declared_shapes", r"has the shapes \[\[4, 3\]"),
        (UntrueTypes, "items_have_the_declared_types", "has the types"),
        (SharedBuffers, "changing_an_item_changes_no_other", "changed those of the next"),
    ],
)
def test_a_broken_dataset_fails(broken, check, message):
    with pytest.raises(AssertionError, match=message):
        getattr(DatasetConformance(), f"test_{check}")(broken(3, 4, **SHAPED))
