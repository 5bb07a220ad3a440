"""What this release knows of a rule or a case that a report names."""

from functools import cache
from pathlib import Path

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.location import GOLDEN
from nyro_conformance.pointers import string
from nyro_conformance.rules import Harm
from nyro_ir.jsonio import loads


def describe(rule_id: str) -> list[tuple[str, str]]:
    """Empty for a rule of another release."""
    rule = rules_by_id().get(rule_id)
    return [("rule", rule.reason), ("source", rule.source)] if rule else []


def purpose_of(case: str) -> str:
    """The fault that a golden case would show. Empty for a case of another release, or a user's own."""
    path = _case_files().get(case)
    return string(loads(path.read_bytes()), "why") if path else ""


@cache
def _case_files() -> dict[str, Path]:
    folder = GOLDEN / "cases"
    return {path.parent.relative_to(folder).as_posix(): path for path in folder.glob("*/*/case.json")}


def harm_of(finding: Finding) -> str:
    """The first release did not save it. A rule that nobody knows is not claimed to do silent harm."""
    if finding.harm is not None:
        return finding.harm
    rule = rules_by_id().get(finding.rule)
    return rule.harm if rule else Harm.BREAKAGE
