"""Asking each registered sort of rule, in turn, for the rules that hold in a sample."""

from __future__ import annotations

from .ignored import Ignored
from .recording import Recording
from .rule import Rule, rules
from .rule_search import RuleSearch


def discover_rules(recording: Recording) -> tuple[list[Rule], list[Rule]]:
    """The rules for a twin to keep, and `RuleSearch.passed_over`. Enters the hidden fields that the rules need."""
    shown = [name for name, entry in recording.entries.items() if entry.place != "hidden"]
    search = RuleSearch(recording, [name for name in shown if not isinstance(recording.kinds[name], Ignored)])
    found: dict[str, Rule] = {}
    for sort in rules.by_tag().values():
        if sort.needs_evidence and not search.has_evidence:
            continue
        for rule in sort.discover(search):
            if search.allows(rule) and rule.sentence not in found:
                found[rule.sentence] = rule
                for part in rule.parts(recording.table):
                    parent = recording.parent_of.get(rule.outputs[0])
                    recording.enter(part, "hidden", rule.inputs + rule.outputs, parent)
                search.add(rule)
    return list(found.values()), [rule for rule in search.passed_over if isinstance(rule, Rule)]
