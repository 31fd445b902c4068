"""Ordinary code that trains on train.csv and scores on test.csv, with ten bugs for tables and ten for text.

Many of the bugs only show on data that has a certain sort of row. On other data the buggy code is right to pass.
"""

import csv
import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.preprocessing import OneHotEncoder

STEPS = 200
MOST_WORDS = 256


def linear_model(x, y, rate, classify, sign):
    """Gradient descent on targets of shape (rows, outputs). Returns the function that predicts."""
    weights, bias, transposed = np.zeros((x.shape[1], y.shape[1])), np.zeros(y.shape[1]), x.T

    def predict(x):
        return softmax(x @ weights + bias, axis=1) if classify else x @ weights + bias

    for _ in range(STEPS):
        error = (predict(x) - y) / len(y)
        weights -= sign * rate * (transposed @ error)
        bias -= sign * rate * error.sum(axis=0)
    return predict


class TableCode:
    """Scores by AUC or R². The lists of columns, which a user would write out, are taken from all the training rows."""

    BUGS = (
        "The encoder refuses an unseen category",
        "`get_dummies` on each split apart",
        "Missing numbers are not filled",
        "`str.lower` on a missing category",
        "`log` for `log1p`",
        "Whole numbers are cast to int16",
        "Scaling is fitted on each split apart",
        "Targets misaligned after `dropna`",
        "The target is among the features",
        "The gradient has the wrong sign",
    )

    def __init__(self, root, predicted, unused=()):
        rows = pd.read_csv(root / "train.csv")
        inputs = rows.drop(columns=[predicted, *unused])
        numbers = inputs.select_dtypes("number")
        self.predicted, self.numbers = predicted, list(numbers)
        self.categories = [name for name in inputs if name not in numbers]
        self.whole = [name for name in numbers if (numbers[name].dropna() % 1 == 0).all()]
        self.skewed = [name for name in numbers if numbers[name].min() >= 0 and numbers[name].skew() > 2]
        self.positive = None if pd.api.types.is_numeric_dtype(rows[predicted]) else rows[predicted].min()
        self.metric, self.chance = ("AUC", 0.5) if self.positive else ("R²", 0.0)

    def read(self, file):
        rows = pd.read_csv(file, dtype=dict.fromkeys(self.categories, object))
        y = rows[self.predicted] == self.positive if self.positive else rows[self.predicted]
        return rows[self.numbers + self.categories], y.astype(float)

    def numeric(self, rows, y, medians, bug):
        x = rows[self.numbers].copy() if bug == "Missing numbers are not filled" else rows[self.numbers].fillna(medians)
        if bug == "Whole numbers are cast to int16":
            x[self.whole] = x[self.whole].astype("int16")
        x = x.astype(float)
        x[self.skewed] = (np.log if bug == "`log` for `log1p`" else np.log1p)(x[self.skewed])
        return np.column_stack([x, y]) if bug == "The target is among the features" else x.to_numpy()

    def encoded(self, train, test, bug):
        splits = [rows[self.categories] for rows in (train, test)]
        if bug != "`str.lower` on a missing category":
            splits = [rows.fillna("unknown") for rows in splits]
        splits = [rows.map(str.lower) for rows in splits]
        if bug == "`get_dummies` on each split apart":
            return [sparse.csr_matrix(pd.get_dummies(rows).to_numpy()) for rows in splits]
        encoder = OneHotEncoder(handle_unknown="error" if bug == "The encoder refuses an unseen category" else "ignore")
        return encoder.fit_transform(splits[0]), encoder.transform(splits[1])

    def score(self, root, bug=None):
        (train, y), (test, truth) = self.read(root / "train.csv"), self.read(root / "test.csv")
        if bug == "Targets misaligned after `dropna`":
            train = train.dropna().reset_index(drop=True)
            y = y.loc[train.index]
        medians = train[self.numbers].median().fillna(0)
        numbers = [self.numeric(train, y, medians, bug), self.numeric(test, truth, medians, bug)]
        fitted = numbers if bug == "Scaling is fitted on each split apart" else [numbers[0]] * 2
        x, x_test = (
            sparse.hstack([(values - fit.mean(0)) / np.where(fit.std(0) > 1e-9, fit.std(0), 1), categories], "csr")
            for values, fit, categories in zip(numbers, fitted, self.encoded(train, test, bug), strict=True)
        )
        sign = -1 if bug == "The gradient has the wrong sign" else 1
        if self.positive:
            predict = linear_model(x, np.column_stack([1 - y, y]), 0.2, True, sign)
            return roc_auc_score(truth, predict(x_test)[:, 1])
        return r2_score(truth, linear_model(x, y.to_numpy()[:, None], 0.05, False, sign)(x_test))


class TextCode:
    """A bag of words on the columns "text" and "label"."""

    BUGS = (
        "`str.lower` on a missing text",
        "Division by the words of a text that has none",
        f"A buffer of {MOST_WORDS} words",
        "The file is read as ASCII",
        "The file is parsed line by line",
        "The vocabulary refuses an unseen word",
        "The vocabulary is built on each split apart",
        "Labels misaligned after a shuffle",
        "The label is joined to the text",
        "The gradient has the wrong sign",
    )
    metric, predicted = "Balanced accuracy", "label"

    def __init__(self, root):
        self.classes = sorted(pd.read_csv(root / "train.csv", dtype=str).label.unique())
        self.chance = 1 / len(self.classes)

    def read(self, file, bug):
        if bug == "The file is parsed line by line":
            header, *lines = (next(csv.reader([line])) for line in file.read_text("utf-8").splitlines())
            rows = pd.DataFrame([dict(zip(header, line, strict=True)) for line in lines])
        else:
            rows = pd.read_csv(file, dtype=object, encoding="ascii" if bug == "The file is read as ASCII" else "utf-8")
        texts = rows.text if bug == "`str.lower` on a missing text" else rows.text.fillna("")
        if bug == "The label is joined to the text":
            texts = texts + " class_" + rows.label.str.replace(r"\W", "_", regex=True)
        return [re.findall(r"\w+", text.lower()) for text in texts], np.array(list(map(self.classes.index, rows.label)))

    def bags(self, texts, vocabulary, width, bug):
        find = vocabulary.__getitem__ if bug == "The vocabulary refuses an unseen word" else vocabulary.get
        rows, columns, values = [], [], []
        for row, words in enumerate(texts):
            ids = [find(word) or 0 for word in words]
            if bug == f"A buffer of {MOST_WORDS} words":
                ids = np.pad(ids, (0, MOST_WORDS - len(ids)))
            if not words and bug != "Division by the words of a text that has none":
                continue
            known = set(ids) - {0}
            rows += [row] * len(known)
            columns += known
            values += [1 / len(set(words)) ** 0.5] * len(known)
        return sparse.csr_matrix((values, (rows, columns)), (len(texts), width))

    def score(self, root, bug=None):
        (train, y), (test, truth) = self.read(root / "train.csv", bug), self.read(root / "test.csv", bug)
        if bug == "Labels misaligned after a shuffle":
            train = [train[row] for row in np.random.default_rng(0).permutation(len(train))]
        vocabularies = [
            {word: number for number, word in enumerate(sorted({word for words in texts for word in words}), 1)}
            for texts in (train, test if bug == "The vocabulary is built on each split apart" else train)
        ]
        width, sign = 1 + max(map(len, vocabularies)), -1 if bug == "The gradient has the wrong sign" else 1
        x, x_test = self.bags(train, vocabularies[0], width, bug), self.bags(test, vocabularies[1], width, bug)
        targets = np.eye(len(self.classes))[y]
        # Dividing by the classes' shares suits the balanced score.
        chances = linear_model(x, targets, 2.0, True, sign)(x_test) / (targets.mean(axis=0) + 0.01)
        return balanced_accuracy_score(truth, chances.argmax(axis=1))
