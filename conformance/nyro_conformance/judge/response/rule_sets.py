"""The response rules, by module."""

from nyro_conformance.judge.response import content, errors, fields, leg, stops, usage

RULE_SETS = (
    content.RULES,
    errors.RULES,
    fields.RULES,
    leg.RULES,
    stops.RULES,
    usage.RULES,
)
