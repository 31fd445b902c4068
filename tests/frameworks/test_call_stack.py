"""What is guessed from the frameworks' frames is bound to the versions that it was tested on."""

import mindspore
import torch
from torch.utils.data import DataLoader

from datasets_core.frameworks import call_stack


def test_the_bounds_end_at_the_versions_under_test():
    for framework in (mindspore, torch):
        oldest, newest = call_stack.TESTED_VERSIONS[framework.__name__]
        assert oldest <= tuple(map(int, framework.__version__.split(".")[:2])) <= newest


def test_a_version_beyond_them_is_named_once(numbers, monkeypatch, caplog):
    assert len(list(DataLoader(numbers(4).shuffle().to_torch()))) == 4 and not caplog.records
    monkeypatch.setattr(torch, "__version__", "9.1.0+cpu")
    assert len(list(DataLoader(numbers(4).shuffle().to_torch()))) == 4
    assert len(caplog.records) == 1 and "tested on 2.3 to 2.13, and this is 9.1.0+cpu" in caplog.text
