"""Record the contracts that ship with the package.

Usage: python scripts/record_contracts.py FASHION_MNIST_FOLDER MNIST_FOLDER

Twins of these names, and users' snapshots of them, change with these files.
"""

import sys

import datasets_core as dc
from datasets_core.catalogue.locate import DATA

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name, split, root in (("fashion-mnist", "train", sys.argv[1]), ("mnist", "test", sys.argv[2])):
        dc.Contract.record(dc.load(name, split, root=root, download=False)).save(DATA / f"{name}.json")
