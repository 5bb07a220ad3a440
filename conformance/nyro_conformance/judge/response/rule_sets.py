"""The response rules and tolerances, by module."""

from nyro_conformance.judge.response import (
    broken_streams,
    call_ids,
    content,
    defects,
    errors,
    fields,
    invention,
    leg,
    links,
    made_media,
    stops,
    text,
    usage,
)

RULE_SETS = (
    broken_streams.RULES,
    call_ids.RULES,
    content.RULES,
    made_media.RULES,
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
