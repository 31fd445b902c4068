"""`python -m stubs NAME FOLDER`: fake files, for test suites in any language."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from datasets_core.catalogue.layouts import LAYOUTS
from datasets_core.cli import run
from datasets_core.contracts.api.contract import files_of, tables_of
from datasets_core.errors import ArgumentError
from datasets_core.formats.registry import formats

from ._files.damage import DAMAGES
from ._files.folder import write_idx_folder
from ._files.recorded import write_files
from ._twins.twin import as_contract, names_a_contract


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m stubs", description="Write a dataset's twin as files.")
    parser.add_argument("name", help="a name from `datasets-core list`, or a contract file")
    parser.add_argument("folder")
    parser.add_argument("--size", type=int, metavar="ROWS", help="of every split, in place of the next two")
    parser.add_argument("--train-size", type=int, default=200, metavar="ROWS")
    parser.add_argument("--test-size", type=int, default=100, metavar="ROWS", help="of every other split")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compress", action="store_true", help="as the files are published")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names")
    parser.add_argument("--damage", metavar="KIND", help=f"break the files; for IDX: {', '.join(DAMAGES)}")
    parser.add_argument(
        "--layout", choices=[*LAYOUTS, *formats()], help="the library whose reader is to find the files, or a format"
    )
    options = parser.parse_args(argv)
    return run(lambda: print(f"Wrote a twin of {options.name} to {_write(options)}"))


def _write(options: argparse.Namespace) -> Path:
    train, test = (options.train_size, options.test_size) if options.size is None else (options.size, options.size)
    shared = {"seed": options.seed, "layout": options.layout, "damage": options.damage}
    contract = as_contract(options.name) if names_a_contract(options.name) else None
    source, files = contract or options.name, contract and files_of(contract)
    if contract and tables_of(contract):
        return write_files(contract, options.folder, size=train, **shared)
    if not files and options.layout not in formats():
        flags = {"compress": options.compress, "overwrite": options.overwrite}
        return write_idx_folder(options.folder, source, train_size=train, test_size=test, **flags, **shared)
    if options.compress or options.overwrite:
        raise ArgumentError("--compress and --overwrite are for IDX and catalogue files. Choose a new folder.")
    first, *others = files.layout.splits if files else ("train", "test")
    return write_files(source, options.folder, size={first: train} | dict.fromkeys(others, test), **shared)


if __name__ == "__main__":
    sys.exit(main())
