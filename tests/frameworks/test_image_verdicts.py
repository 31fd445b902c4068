"""Real photographs, freshly recorded: sound MindSpore code passes on the twin, and buggy code fails."""

import numpy as np
from mindspore.dataset import ImageFolderDataset, vision
from models import classifier, mlp

import datasets_core as dc
import stubs


def prepared(rows):
    resize = vision.Resize((12, 12), vision.Inter.AREA)
    images = np.array([resize(image) for image, _ in rows], "float32")
    return dc.ArrayDataset({"image": (images - 100) / 70, "label": np.array([label for _, label in rows], "int32")})


def test_red_and_blue_swapped_for_the_test_fail_on_real_photographs_and_on_the_twin(flowers):
    # Thumbnails, with their shorter side at 24, are quicker to record.
    folder = ImageFolderDataset(str(flowers), decode=True, shuffle=False).map(vision.Resize(24, vision.Inter.AREA))
    real = list(folder.create_tuple_iterator(output_numpy=True))
    contract = dc.Contract.record(real, label="column_1")
    scores = []
    for rows in (real, stubs.lookalike(contract, size=750)):
        assert len({image.shape for image, _ in rows}) > 10
        train, test = prepared(rows).split([500, 250])
        model = classifier(mlp(3 * 12 * 12, 5), learning_rate=1e-3)
        model.train(4, train.batch(50))
        swapped = test.map(lambda image: image[..., ::-1], "image")
        scores.append([model.eval(each.batch(250))["accuracy"] for each in (test, swapped)])
    (sound, buggy), (sound_on_twin, buggy_on_twin) = scores
    assert min(sound, sound_on_twin) > 0.35 > max(buggy, buggy_on_twin)
    assert contract.fidelity.trusted
