"""What this release knows of a rule that a report names."""

from importlib import import_module

from nyro_conformance.judge.findings import RULES
from nyro_conformance.reports.wording import Rows


def describe(rule_id: str) -> Rows:
    """Empty for a rule of another release."""
    import_module("nyro_conformance.judge.verdict")  # It fills the catalogue.
    rule = RULES.get(rule_id)
    return [("rule", rule.reason), ("source", rule.source)] if rule else []
