"""The `datasets-core` command."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Callable
from importlib.metadata import version

from ..display.text import printable
from ..errors import DatasetError
from . import commands, contracts
from . import info as info_command
from . import report as report_command
from . import sample as sample_command
from . import show as show_command

_TARGET = "a name from `list`, or a file or folder in any known format"
_DATA = f"{_TARGET}, or MODULE:FUNCTION for a function of yours that returns a dataset"


def main(argv: list[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    return run(lambda: options.command(options))


def run(command: Callable[[], int | None]) -> int:
    """The exit status of a command, whose errors become short messages."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = command() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has had enough. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (DatasetError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="datasets-core", description="Inspect, fetch and check datasets.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('datasets-core')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, command: Callable[[argparse.Namespace], int | None], split: str | None, reads_paths: bool = True
    ) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        sub.set_defaults(command=command)
        if name != "sample":
            sub.add_argument("--root", metavar="FOLDER", help="where a named dataset's files are")
        if reads_paths:
            sub.add_argument("--format", help="a path's format, where its files do not tell it")
            sub.add_argument(
                "--option", action="append", default=[], metavar="NAME=VALUE", help="one of the format's own options"
            )
        if name in ("info", "show", "verify"):
            sub.add_argument("--table", help="in a folder of several tables, the name of one")
        if split:
            sub.add_argument("--split", help=f"default: {split}")
        return sub

    add("list", commands.list_datasets, None, reads_paths=False)

    info = add("info", info_command.info, "every split that is there")
    info.add_argument("target", help=_TARGET)
    info.add_argument("--json", action="store_true", help="print JSON")

    show = add("show", show_command.show, "the first that is there")
    show.add_argument("targets", nargs="+", metavar="target", help=_TARGET)
    show.add_argument("-n", "--count", type=int, help="default: 3, or 20 with --png")
    show.add_argument("--by-class", action="store_true", help="one of each class in turn")
    show.add_argument("--png", metavar="FILE", help="write a contact sheet")

    add("verify", commands.verify, "every split that is there").add_argument("target", help=_TARGET)
    add("fetch", commands.fetch, "every split", reads_paths=False).add_argument("name", help="a name from `list`")

    record = add("record", contracts.record, "the first that is there")
    record.add_argument("target", help=_DATA)
    record.add_argument("contract", help="the JSON file to write")
    _add_corrections(record)
    record.add_argument("--target", dest="target_column", metavar="COLUMN", help="the number to predict")
    record.add_argument(
        "--role", action="append", default=[], metavar="COLUMN=ROLE", help="correct a guess, as in order=id"
    )
    record.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="store and check nothing of it")
    texts = record.add_mutually_exclusive_group()
    texts.add_argument(
        "--text-values",
        action=argparse.BooleanOptionalAction,
        help="store common text; by default a path's vocabularies",
    )
    texts.add_argument("--keep-text", action="append", metavar="COLUMN", help="store the common text of this column")
    record.add_argument("--min-class-rows", type=int, default=10, metavar="N", help="store nothing that fewer share")
    record.add_argument("--max-rows", type=int, metavar="N", help="the most rows to read of a split")
    record.add_argument("--force", action="store_true", help="record though a split has gone or shrunk to under half")

    sample = add("sample", sample_command.sample, None)
    sample.add_argument("path", help="a file or folder in any known format")
    sample.add_argument("folder", help="where to write the real rows")
    sample.add_argument("--size", type=int, default=256, metavar="N", help="the rows of each split; default: 256")
    sample.add_argument("--seed", type=int, default=0, metavar="N", help="picks the fair draw; default: 0")
    _add_corrections(sample)

    check = add("check", contracts.check, "all that were recorded, or the first that is there")
    check.add_argument("target", help=_DATA)
    check.add_argument("contract", help="the JSON file to check against")
    check.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave it out of the check")

    diff = subparsers.add_parser("diff", help=contracts.diff.__doc__, description=contracts.diff.__doc__)
    diff.set_defaults(command=contracts.diff)
    diff.add_argument("old", help="the earlier contract")
    diff.add_argument("new", help="the later contract")

    report = add("report", report_command.report, "all that were recorded, or the first that is there")
    report.add_argument("contract", help="the JSON file to report on")
    report.add_argument("--against", metavar="TARGET", help=f"new data to lay over it: {_DATA}")
    report.add_argument("--html", metavar="FILE", help="write a page with plots")
    return parser


def _add_corrections(command: argparse.ArgumentParser) -> None:
    """The flags that correct what is guessed of a dataset."""
    command.add_argument("--label", metavar="COLUMN", help="the class label, or '' for none; found by default")
    command.add_argument("--ordered", action="store_true", help="the rows are one series in time")
    command.add_argument(
        "--group", metavar="COLUMN", help="the entity that rows repeat, or '' for none; found by default"
    )
    command.add_argument(
        "--keep", action="append", metavar="PATTERN", help="store these files as they are; '!PATTERN' if none is read"
    )
    command.add_argument(
        "--reference",
        action="append",
        default=[],
        metavar="COLUMN=KEY",
        help="correct a foreign key, as in orders.user=users.id; no KEY removes one",
    )
