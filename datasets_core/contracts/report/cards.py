"""A card for each column of a contract, with the findings that concern it."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...schema.spec import Column
from ..api.contract import Contract, profile_of
from ..base.file_errors import wrap_errors
from ..base.findings import Finding
from .new_data import NewData
from .version_2 import Version2Cards
from .views import Card

#: Columns beyond these are listed without plots.
MOST_PLOTTED = 1000
#: Of the twin. They are enough for a smooth histogram.
ROWS = 4000


def cards_of(contract: Contract, new: NewData | None, rows: int = ROWS) -> list[Card]:
    """Columns with findings come first, and then what is predicted."""
    held = new.recorded if new else profile_of(contract)
    findings, plotted = _by_column(new.findings if new else []), _by_column(new.of_the_sample if new else [])
    roles = {contract.label: "label", contract.target: "target"}
    cards: list[Card] = []
    with wrap_errors(held.file, "the report"), np.errstate(all="ignore"):
        maker = Version2Cards(held, new, rows)
        for name in sorted(held.spec, key=lambda name: (not findings[name], name not in roles)):
            about = " · ".join(dict.fromkeys(filter(None, (maker.about(name), _type_of(held.spec[name])))))
            card = Card(name, about, roles.get(name, ""), [each.sentence for each in findings[name]])
            if len(cards) < MOST_PLOTTED:
                maker.fill(card, plotted[name])
            else:
                card.note = f"Only {MOST_PLOTTED:,} columns are plotted."
            cards.append(card)
    return cards


def _by_column(findings: list[Finding]) -> dict[str | None, list[Finding]]:
    found = defaultdict(list)
    for finding in findings:
        found[finding.column].append(finding)
    return found


def _type_of(column: Column) -> str:
    name = "text" if column.dtype.kind in "SU" else str(column.dtype)
    return f"{name} {column.shape}" if column.shape else name
