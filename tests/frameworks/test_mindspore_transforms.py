"""MindSpore's random transforms inside a pipeline, after `set_seed`."""

import random

import mindspore as ms
import numpy as np
import pytest
from mindspore.dataset import config, transforms, vision

import datasets_core as dc

ROWS = 100
PICTURE = np.arange(192, dtype="uint8").reshape(8, 8, 3)
PICTURES = np.stack([PICTURE] * ROWS)
# The value in the top left corner tells how an image was flipped.
UNFLIPPED, MIRRORED, UPSIDE_DOWN, BOTH = PICTURE[[0, 0, -1, -1], [0, -1, 0, -1], 0].tolist()


@pytest.fixture(autouse=True)
def seeded():
    before = config.get_seed()
    ms.set_seed(1)
    yield
    config.set_seed(before)


def pictures():
    return dc.ArrayDataset({"image": PICTURES, "mask": PICTURES})


def corners(items, column=0):
    return [value for item in items for value in np.ravel(item[column][..., 0, 0, 0]).tolist()]


def mirror(probability=0.5):
    return vision.RandomHorizontalFlip(probability)


def each_of(images):
    return [mirror()(image) for image in images]


WAYS = {
    "alone": lambda ds: ds.map(mirror()),
    "list": lambda ds: ds.map([np.copy, mirror()]),
    "compose": lambda ds: ds.map(transforms.Compose([mirror(), vision.CenterCrop(8)])),
    "compose with python": lambda ds: ds.map(transforms.Compose([lambda image: image, mirror()])),
    "random apply": lambda ds: ds.map(transforms.RandomApply([mirror(1.0)], 0.5)),
    "random choice": lambda ds: ds.map(transforms.RandomChoice([mirror(1.0), mirror(0.0)])),
    "in a function": lambda ds: ds.map(lambda image: transforms.Compose([mirror()])(image)),
    "twice": lambda ds: ds.map(mirror()).map(mirror()),
    "map_batches": lambda ds: ds.batch(10).map_batches(lambda batch: {"image": each_of(batch["image"])}),
    "per_batch_map": lambda ds: ds.batch(10, input_columns="image", per_batch_map=lambda x, info: (each_of(x),)),
}


@pytest.mark.parametrize("way", WAYS)
def test_draws_differ_by_row_epoch_and_seed_and_repeat_for_the_same_seed(way):
    first, second = (corners(WAYS[way](pictures()).epoch(epoch)) for epoch in (0, 1))
    assert set(first) == {UNFLIPPED, MIRRORED} and 30 < first.count(MIRRORED) < 70
    assert second != first == corners(WAYS[way](pictures()))
    ms.set_seed(2)
    assert corners(WAYS[way](pictures())) != first


@pytest.mark.parametrize("group", [list, transforms.Compose])
def test_the_members_of_a_group_draw_apart(group):
    flipped = pictures().map(group([mirror(), vision.RandomVerticalFlip(0.5)]))
    assert set(corners(flipped)) == {UNFLIPPED, MIRRORED, UPSIDE_DOWN, BOTH}


def test_a_picture_and_its_mask_are_flipped_alike_as_in_mindspore():
    items = list(pictures().map(mirror(), "image").map(mirror(), "mask"))
    assert corners(items, 0) == corners(items, 1) and len(set(corners(items))) == 2


def test_shards_do_not_share_their_draws():
    assert corners(pictures().shard(2, 0).map(mirror())) != corners(pictures().shard(2, 1).map(mirror()))


def test_every_route_and_a_resumed_run_get_the_same_draws():
    def make():
        return pictures().map(vision.RandomCrop(4)).batch(10)

    wanted, resumed = corners(make()), make()
    resumed.set_init_step(7)
    assert len(set(wanted)) > 15 and corners(resumed) == wanted[70:]
    assert corners(make().prefetch()) == wanted
    assert corners(make().to_mindspore().create_tuple_iterator(num_epochs=1, output_numpy=True)) == wanted


def test_global_seeds_and_generators_are_left_as_they_were_even_after_an_error():
    def state():
        return ms.get_seed(), config.get_seed(), random.getstate(), np.random.get_state()[1].tolist()

    before, eager = state(), vision.RandomCrop(4)(PICTURE)
    list(pictures().map(mirror()))
    with pytest.raises(dc.OperationError, match="RandomCrop"):
        list(pictures().map(vision.RandomCrop(99)))
    assert state() == before and np.array_equal(vision.RandomCrop(4)(PICTURE), eager)


def test_without_a_seed_every_run_draws_anew():
    config.set_seed(5489)  # what MindSpore starts with
    assert corners(pictures().map(mirror())) != corners(pictures().map(mirror()))
