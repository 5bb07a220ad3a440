"""The request rules, by module."""

from nyro_conformance.judge.request import (
    fields,
    history,
    leg,
    marks,
    media,
    prompt,
    refused_settings,
    second_turn,
    settings,
    tools,
)

RULE_SETS = (
    fields.RULES,
    history.RULES,
    leg.RULES,
    marks.RULES,
    media.RULES,
    prompt.RULES,
    refused_settings.RULES,
    second_turn.RULES,
    settings.RULES,
    tools.RULES,
)
