"""The command `report`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..contracts.api.contract import Contract, files_of, tables_of
from ..display.text import one_line
from ..host import atomic
from . import targets

#: The report of every release has this content security policy, and it is rare elsewhere.
_POLICY = b"""content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"""


def report(options: Namespace) -> None:
    """Say whether to trust a contract's twin, and what the contract holds."""
    from ..contracts.api.reporting import read_new_data, report_on, reports_on_tables
    from ..contracts.report.page import Page
    from ..contracts.report.terminal import as_text

    path = None if options.html is None else Path(options.html).expanduser()
    if path:
        atomic.refuse_another_file(path, "a report", _is_a_report)
    page = Page() if path else None
    contract, title, new = Contract.load(options.contract), Path(options.contract).name, None
    related = tables_of(contract)
    if related:
        against = options.against and (
            targets.path_of(options.against, options) or targets.dataset(options.against, options)
        )
        shown = reports_on_tables(
            related, title, against, Path(options.against or "").name, options.split, page is not None
        )
    elif options.against is not None:
        name, files = Path(options.against).name or options.against, targets.path_of(options.against, options)
        if files is not None and files_of(contract) and not options.format and not options.option:
            new = read_new_data(contract, files, name, options.split, plots=page is not None)
        else:
            new = read_new_data(contract, targets.dataset(options.against, options), name, plots=page is not None)
    if not related:
        shown = [report_on(contract, title, new)]
    print("\n\n".join(as_text(each, brief=page is not None) for each in shown))
    if path and page:
        content = page.html(*shown).encode()
        with atomic.replacing(path) as file:
            file.write(content)
        print(one_line(f"Wrote {options.html} ({len(content) / 1000:,.0f} KB)"))


def _is_a_report(page: bytes) -> bool:
    return page.lstrip().startswith(b"<!doctype html>") and _POLICY in page
