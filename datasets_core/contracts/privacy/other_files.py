"""Telling of the files that a twin lacks, in words that a contract may store."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ...formats.splits import SPLIT_NAMES

# One name alone does not show whether it is a person's, so only names that are made of these words are stored.
_PLAIN_WORDS = frozenset(SPLIT_NAMES) | frozenset(
    """
    all annotation annotations attributes audio backup bbox boxes captions categories char chars class classes codes
    columns config configs corpus data dataset description dict dictionary doc docs embeddings extra features file
    files fold folds glove groups id ids image images img index info items key keys label labels lexicon list lists log
    lookup manifest map mapping mask masks mean merges meta metadata model name names norm notes old other params part
    plot preview previews processed raw sample samples scaler schema scripts settings source special split splits stats
    std stop stopwords stores submission synset synsets table tags text to token tokenizer tokens trainval types users
    v vectors version vocab vocabulary weights word words
    bin bmp bz cfg csv dat db flac gif gz h hdf html idx ini ipynb jpeg jpg json jsonl lst mat md mdb mp npy npz parquet
    pdf pickle pkl png pt pth py sh sqlite tar tfrecord tgz tif tiff toml tsv txt ubyte wav xls xlsx xml xz yaml yml zip
    """.split()  # noqa: SIM905
)
_MOST_DIGITS = 1
_MOST_PATTERNS, _LONGEST_PATTERN = 6, 60


def storable_names(paths: Sequence[str], columns: Collection[str]) -> str:
    """A short list of the paths, with `*` for each name that could be a person's or a record's.

    >>> storable_names(["vocab.txt", "notes/Okoro.txt", "notes/48213.txt"], [])
    'notes/*.txt (2 files), vocab.txt'
    """
    known = _PLAIN_WORDS | {word for name in columns for word in _words(name) if not word.isdecimal()}

    def is_plain(name: str) -> bool:
        words = _words(name)
        digits = sum(len(word) for word in words if word.isdecimal())
        return digits <= _MOST_DIGITS and all(word in known or word.isdecimal() for word in words)

    def masked(name: str) -> str:
        stem, _, suffix = name.rpartition(".")
        return name if is_plain(name) else f"*.{suffix}" if stem and is_plain(suffix) else "*"

    def pattern(path: str) -> str:
        whole = "/".join(map(masked, path.split("/")))
        return whole if len(whole) <= _LONGEST_PATTERN else f"**/{whole.rpartition('/')[2][-_LONGEST_PATTERN:]}"

    counts = Counter(map(pattern, paths)).most_common()
    shown = [each if count == 1 else f"{each} ({count:,} files)" for each, count in counts[:_MOST_PATTERNS]]
    if rest := sum(count for _, count in counts[_MOST_PATTERNS:]):
        shown.append(f"and {rest:,} more")
    return ", ".join(shown)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.lower())
