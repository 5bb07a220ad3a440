"""The response rules and tolerances, by module."""

from nyro_conformance.judge.response import (
    broken_streams,
    call_ids,
    content,
    defects,
    errors,
    fields,
    identity,
    invention,
    leg,
    links,
    made_media,
    other_mode,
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
    identity.RULES,
    invention.RULES,
    leg.RULES,
    links.RULES,
    other_mode.RULES,
    stops.RULES,
    text.RULES,
    usage.RULES,
)
