"""Every rule and tolerance of this release."""

from collections.abc import Mapping
from functools import cache

from nyro_conformance.judge import (
    agent_steps,
    compaction,
    conduct,
    gateway_guide,
    headers,
    normalisations,
    refusals,
    side_calls,
    token_counts,
)
from nyro_conformance.judge.request.rule_sets import RULE_SETS as OF_REQUESTS
from nyro_conformance.judge.response.rule_sets import RULE_SETS as OF_RESPONSES
from nyro_conformance.judge.validity.rule_sets import RULE_SETS as OF_VALIDITY
from nyro_conformance.protocols.registry import specs
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.rules import Rule, RuleSet, Tolerance


def rules_by_id() -> Mapping[str, Rule]:
    return _rules_by_id(specs())


@cache
def _rules_by_id(of_specs: tuple[ProtocolSpec, ...]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for rule_set in _rule_sets(of_specs):
        for rule in rule_set.rules:
            if rules.setdefault(rule.id, rule) is not rule:
                raise ValueError(f"two rules have the id {rule.id}")
    return rules


def tolerances_by_name() -> dict[str, Tolerance]:
    return {tolerance.name: tolerance for rule_set in _rule_sets(specs()) for tolerance in rule_set.tolerances}


def _rule_sets(of_specs: tuple[ProtocolSpec, ...]) -> list[RuleSet]:
    of_protocols = [rule_set for spec in of_specs for rule_set in spec.validity.rules]
    return [
        compaction.RULES,
        agent_steps.RULES,
        conduct.RULES,
        gateway_guide.RULES,
        headers.RULES,
        normalisations.RULES,
        refusals.RULES,
        side_calls.RULES,
        token_counts.RULES,
        *OF_REQUESTS,
        *OF_RESPONSES,
        *OF_VALIDITY,
        *of_protocols,
    ]
