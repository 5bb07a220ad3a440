"""The response rules and tolerances, by module."""

from nyro_conformance.judge.response import (
    broken_streams,
    content,
    defects,
    errors,
    fields,
    invention,
    leg,
    links,
    stops,
    text,
    usage,
)

RULE_SETS = (
    broken_streams.RULES,
    content.RULES,
    defects.RULES,
    errors.RULES,
    fields.RULES,
    invention.RULES,
    leg.RULES,
    links.RULES,
    stops.RULES,
    text.RULES,
    usage.RULES,
)
