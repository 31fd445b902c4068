"""A training loop's guard, shown to fire by a planted NaN."""

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn
from models import classifier, prepare_images

import stubs


class StopOnNan(ms.Callback):
    def on_train_step_end(self, run_context):
        state = run_context.original_args()
        if not np.isfinite(state.net_outputs.asnumpy()):
            raise FloatingPointError(f"The loss is not finite at step {state.cur_step_num}.")


def test_the_guard_stops_training_at_the_bad_batch(dataset_factory):
    clean = prepare_images(dataset_factory("fashion-mnist-mini", size=200))
    classifier(nn.SequentialCell(nn.Flatten(), nn.Dense(784, 10))).train(1, clean, StopOnNan())

    spy = stubs.Spy(stubs.with_nan(clean, "image", row=120))
    with pytest.raises(FloatingPointError):
        classifier(nn.SequentialCell(nn.Flatten(), nn.Dense(784, 10))).train(1, spy, StopOnNan())
    assert 120 in spy.batches[-1]
