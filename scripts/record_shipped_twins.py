"""Record the contracts behind the catalogue's twins. Run this again whenever recording images has changed.

Usage: python scripts/record_shipped_twins.py [--fashion-mnist FOLDER] [--mnist FOLDER] [--cifar10 ZIP]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import datasets_core as dc
from datasets_core.catalogue.locate import DATA
from datasets_core.catalogue.registry import entries


def record(name, rows, output):
    # As rows and not as a path: the twin is laid out as the published files are.
    contract = dc.Contract.record(rows)
    if contract.spec != entries[name].spec():
        sys.exit(f"The data has the columns {contract.spec}, and so is not {name}.")
    contract.save(output / f"{name}.json")
    print(f"Recorded {contract.rows:,} rows of {name}: {contract.fidelity}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fashion-mnist", metavar="FOLDER", help="holds the IDX files of its training split")
    parser.add_argument("--mnist", metavar="FOLDER", help="holds the IDX files of its test split")
    parser.add_argument("--cifar10", metavar="ZIP", help="a JPEG copy, which holds train/<class>/<number>.jpg")
    parser.add_argument("--output", metavar="FOLDER", type=Path, default=DATA)
    given = parser.parse_args()
    if not (given.fashion_mnist or given.mnist or given.cifar10):
        parser.error("name the data of at least one twin")
    if given.fashion_mnist:
        record("fashion-mnist", dc.load("fashion-mnist", root=given.fashion_mnist), given.output)
    if given.mnist:
        record("mnist", dc.load("mnist", "test", root=given.mnist), given.output)
    if given.cifar10:
        with tempfile.TemporaryDirectory() as folder:
            shutil.unpack_archive(given.cifar10, folder)
            record("cifar10", dc.from_path(folder, "train", shape=entries["cifar10"].image_shape[:2]), given.output)


if __name__ == "__main__":
    main()
