"""What this release knows of a rule that a report names."""

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.rules import Harm


def describe(rule_id: str) -> list[tuple[str, str]]:
    """Empty for a rule of another release."""
    rule = rules_by_id().get(rule_id)
    return [("rule", rule.reason), ("source", rule.source)] if rule else []


def harm_of(finding: Finding) -> str:
    """The first release did not save it. A rule that nobody knows is not claimed to do silent harm."""
    if finding.harm is not None:
        return finding.harm
    rule = rules_by_id().get(finding.rule)
    return rule.harm if rule else Harm.BREAKAGE
