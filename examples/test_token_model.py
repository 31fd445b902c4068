"""A text classifier on sequences of differing length."""

import mindspore as ms
from mindspore import nn
from models import classifier

import stubs

PAD, VOCABULARY = 0, 100


class BagOfTokens(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(VOCABULARY, 8), nn.Dense(8, 2)

    def construct(self, tokens):
        mask = (tokens != PAD).astype(ms.float32).expand_dims(-1)
        return self.head((self.embedding(tokens) * mask).sum(axis=1) / mask.sum(axis=1))


def sentences(split):
    columns = {"tokens": stubs.Integers("n", low=1, high=VOCABULARY), "label": stubs.Labels(2)}
    rows = stubs.SyntheticDataset(columns, 256, split=split, axes={"n": (3, 20)}, learnable=True)
    return rows.shuffle().padded_batch(32, pad_info={"tokens": ([20], PAD)})


def test_a_padded_token_model_learns():
    ms.set_seed(0)
    model = classifier(BagOfTokens(), learning_rate=0.03)
    model.train(3, sentences("train"))
    assert model.eval(sentences("test"))["accuracy"] > 0.9
