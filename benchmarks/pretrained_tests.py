"""A linear head on a frozen pretrained encoder, sound and with bugs: for class folders, and for texts in a CSV file."""

import io
from functools import cache

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pretrained_models import MINILM, minilm, resnet
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from tokenizers import Tokenizer, Truncation

SIDE, TOKENS, BATCH, FOLDS = 96, 32, 32, 3
IMAGENET_MEAN, IMAGENET_STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
MISALIGNED = "Labels misaligned after a shuffle"


class FrozenEncoder:
    """`BUGS` gives, for each bug, what is wrong with the encoding of the training rows and of the test rows."""

    def __init__(self):
        self.embeddings = {}

    def embedded(self, contents, fault):
        """Each content is encoded once, since samples share their rows. Like lengths make batches with less padding."""
        new = sorted({each for each in contents if (each, fault) not in self.embeddings}, key=lambda x: (len(x), x))
        for start in range(0, len(new), BATCH):
            with torch.inference_mode():
                found = self.encode(batch := new[start : start + BATCH], fault).numpy()
            self.embeddings.update({(each, fault): row for each, row in zip(batch, found, strict=True)})
        return np.array([self.embeddings[each, fault] for each in contents])

    def score(self, root, bug=None):
        """Balanced accuracy, cross-validated."""
        contents, labels = self.read(root)
        x, x_test = (self.embedded(contents, fault) for fault in self.BUGS.get(bug, (None, None)))
        if bug == MISALIGNED:
            x = np.random.default_rng(0).permutation(x)
        predicted = labels.copy()
        for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(x, labels):
            predicted[test] = (
                LogisticRegression(class_weight="balanced").fit(x[train], labels[train]).predict(x_test[test])
            )
        return balanced_accuracy_score(labels, predicted)


class ImageCode(FrozenEncoder):
    BUGS = {  # noqa: RUF012
        "The weights are not loaded": ("untrained", "untrained"),
        "Pixels are not divided by 255": ("unscaled", "unscaled"),
        "Test pixels are not divided by 255": (None, "unscaled"),
        "Channels in the order BGR": ("bgr", "bgr"),
        "`reshape` for `transpose`": ("reshaped", "reshaped"),
        MISALIGNED: (None, None),
    }

    def read(self, root):
        files = sorted(root.glob("*/*.jpg"))
        return [file.read_bytes() for file in files], np.array([file.parent.name for file in files])

    def encode(self, contents, fault):
        x = np.float32([Image.open(io.BytesIO(each)).convert("RGB").resize((SIDE, SIDE)) for each in contents])
        x = x[..., ::-1] if fault == "bgr" else x
        x = (x / (1 if fault == "unscaled" else 255) - IMAGENET_MEAN) / IMAGENET_STD
        x = x.reshape(-1, 3, SIDE, SIDE) if fault == "reshaped" else x.transpose(0, 3, 1, 2)
        return resnet(fault != "untrained")(torch.from_numpy(x))


@cache
def tokenizer(name):
    return Tokenizer.from_pretrained(name).compile()


class SentenceCode(FrozenEncoder):
    BUGS = {  # noqa: RUF012
        "The weights are not loaded": ("untrained", "untrained"),
        "Another model's tokenizer": ("cased", "cased"),
        "Another model's tokenizer on the test rows": (None, "cased"),
        "Padding is not masked": ("unmasked", "unmasked"),
        "Texts are cut to 4 tokens": ("cut", "cut"),
        MISALIGNED: (None, None),
    }

    def read(self, root):
        rows = pd.read_csv(root / "sayings.csv", keep_default_na=False)
        return list(rows.text), rows.label.to_numpy(str)

    def encode(self, texts, fault):
        cut = Truncation(4 if fault == "cut" else TOKENS)
        rows = tokenizer("google-bert/bert-base-cased" if fault == "cased" else MINILM).encode_batch(
            texts, padding=None, truncation=cut
        )
        width = TOKENS if fault == "unmasked" else max(len(row.ids) for row in rows)
        ids = torch.tensor([[*row.ids, *[0] * (width - len(row.ids))] for row in rows])
        return minilm(fault != "untrained")(ids, (ids != 0) | (fault == "unmasked"))
