"""The request rules and tolerances, by module."""

from nyro_conformance.judge.request import (
    cache_marks,
    fields,
    history,
    leg,
    media,
    native_blocks,
    output_format,
    prompt,
    reasoning,
    refused_settings,
    schema_meaning,
    second_turn,
    settings,
    thinking,
    tool_choice,
    tools,
)

RULE_SETS = (
    cache_marks.RULES,
    fields.RULES,
    history.RULES,
    leg.RULES,
    media.RULES,
    native_blocks.RULES,
    output_format.RULES,
    prompt.RULES,
    reasoning.RULES,
    refused_settings.RULES,
    schema_meaning.RULES,
    second_turn.RULES,
    settings.RULES,
    thinking.RULES,
    tool_choice.RULES,
    tools.RULES,
)
