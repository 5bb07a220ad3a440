"""Several rewrites at once, as a real gateway makes them. Undoing one must not get in the way of another."""

from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import (
    answers,
    controls,
    defaults,
    identifiers,
    prompts,
    results,
    streams,
)
from nyro_conformance.selftest.variants.benign.stages import ALL, Draft, drafting, each_payload, gateway, restreamed
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES

_OF_REQUESTS = (
    (identifiers.history_ids_numbered, ALL),
    (identifiers.history_without_gemini_ids, [GEMINI]),
    (prompts.adjacent_turns_merged, OPENAI),
    (prompts.texts_joined_by_blank_lines, ALL),
    (prompts.lone_parts_as_strings, [*OPENAI, ANTHROPIC]),
    (prompts.opening_messages_as_instructions, [RESPONSES]),
    (results.result_media_in_a_user_turn, [RESPONSES, GEMINI]),
    (results.results_wrapped_as_content, [GEMINI]),
    (controls.schemas_lowered_in_capitals, [GEMINI]),
    (controls.effort_mapped_to_a_budget, [ANTHROPIC, GEMINI]),
    (controls.other_token_limit_key, [CHAT]),
    (defaults.token_limit_added, [ANTHROPIC]),
    (defaults.tool_defaults_spelt_out, ALL),
    (defaults.empty_members_in_request, ALL),
    (prompts.gemini_casings_mixed, [GEMINI]),
)
_OF_ANSWERS = (identifiers.answer_model_renamed, answers.extra_keys_in_answer, answers.error_messages_wrapped)


@gateway("*")
async def many_rewrites_at_once(call: Call, send: Send) -> HttpResponse:
    def rewrite(draft: Draft) -> None:
        for edit, protocols in _OF_REQUESTS:
            if draft.protocol in protocols:
                edit(draft)

    told = restreamed(call.protocol, await translate(call, drafting(call, send, rewrite)), streams.deltas_coalesced)
    for edit in _OF_ANSWERS:
        told = each_payload(call.protocol, told, edit)
    return told
