"""Other ways to write the same request to Anthropic."""

import json

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.anthropic.guide import GUIDE
from nyro_conformance.protocols.anthropic.variants.places import blocks, calls, functions, results
from nyro_conformance.protocols.facts.variants import OTHERS, Draft, ResponseEdit
from nyro_conformance.protocols.shared.variants import settings, tools
from nyro_conformance.protocols.shared.variants.kinds import from_client, toward_upstream
from nyro_conformance.protocols.shared.variants.wire import (
    as_parts,
    drop,
    fill,
    members,
    of_type,
    remove,
    slots,
    typed_text_part,
    whole_numbers_as_floats,
)
from nyro_ir.jsonio import JsonObject, dumps

_MOST_BREAKPOINTS = 4
_NEAREST_EFFORTS = {"minimal": "low", "xhigh": "max"}


@toward_upstream(settings.TOKEN_LIMITS)
def token_limit_added(draft: Draft) -> None:
    if limit := settings.missing_token_limit(draft):
        draft.body["max_tokens"] = limit


@toward_upstream("history/*result*")
def is_error_false_spelt_out(draft: Draft) -> None:
    fill(results(draft.body), is_error=False)


@from_client("history/failed-result,agents/*", peers="openai-*")
def failed_results_say_so(draft: Draft) -> None:
    for result in results(draft.body):
        if result.get("is_error"):
            result["content"] = [typed_text_part("Error: ", "user"), *as_parts(draft.places, result, "content")]


@from_client("agents/claude-code-*", peers=OTHERS, modes="*")
def attribution_block_dropped(draft: Draft) -> None:
    texts = GUIDE.instruction_blocks(draft.body)
    if texts and GUIDE.is_attribution(texts[0]):
        del draft.body["system"][0]


@toward_upstream("tools/*,system/*")
def type_spelt_out(draft: Draft) -> None:
    fill(functions(draft.body), type="custom")


@toward_upstream(settings.EMPTY_MEMBERS)
def empty_members_in_request(draft: Draft) -> None:
    fill([draft.body], tools=[], stop_sequences=[], metadata={}, system=[])
    fill(functions(draft.body), description="")
    fill(members(functions(draft.body), "input_schema"), properties={}, required=[])


@toward_upstream("system/*,cache/*,history/one-result")
def cache_breakpoint_added(draft: Draft) -> None:
    last = draft.body["messages"][-1]
    breakpoints = dumps(draft.body).count(b'"cache_control"')
    if "cache_control" in draft.body or breakpoints >= _MOST_BREAKPOINTS or not last["content"]:
        return
    last["content"] = as_parts(draft.places, last, "content")
    fill(of_type(last["content"][-1:], "text", "image", "tool_result"), cache_control={"type": "ephemeral"})


@toward_upstream("cache/*,agents/*")
def cache_lifetime_spelt_out(draft: Draft) -> None:
    holders = blocks(draft.body) + members([draft.body], "system", "tools")
    fill(members(holders, "cache_control"), ttl="5m")


@toward_upstream(settings.SAMPLING)
def sampling_defaults_spelt_out(draft: Draft) -> None:
    # Newer models refuse a temperature beside top_p.
    if "top_p" not in draft.body:
        fill([draft.body], temperature=1)


@toward_upstream(settings.TOOL_DEFAULTS)
def tool_defaults_spelt_out(draft: Draft) -> None:
    if offered := functions(draft.body):
        fill([draft.body], tool_choice={"type": "auto", "disable_parallel_tool_use": False})
        fill(offered, strict=False)


@toward_upstream(settings.DEFAULTS)
def defaults_left_out(draft: Draft) -> None:
    drop(members([draft.body], "tool_choice"), disable_parallel_tool_use=False)
    drop([draft.body], tool_choice={"type": "auto"}, stream=False)
    drop(results(draft.body), is_error=False)
    drop(functions(draft.body), strict=False)


@toward_upstream(settings.PLAIN_OUTPUT)
def plain_answer_spelt_out(draft: Draft) -> None:
    if not dig(draft.body, "output_config", "effort"):
        fill([draft.body], thinking={"type": "disabled"})


@toward_upstream("choice/none*")
def forbidden_tools_not_offered(draft: Draft) -> None:
    if draft.body.get("tool_choice") == {"type": "none"} and not calls(draft.body):
        remove(draft.body, "tools", "tool_choice")


@toward_upstream(tools.FREE_TEXT_TOOLS, peers="openai-responses", modes="*")
def free_text_tool_wrapped_another_way(draft: Draft) -> ResponseEdit | None:
    return tools.rewrap_free_text_tools(draft, schema_key="input_schema", arguments_key="input")


@toward_upstream("formats/*")
def output_schema_in_its_other_place(draft: Draft) -> None:
    if "output_format" in draft.body:
        draft.body.setdefault("output_config", {})["format"] = draft.body.pop("output_format")
    elif dig(draft.body, "output_config", "format"):
        draft.body["output_format"] = draft.body["output_config"].pop("format")
        flags = (draft.headers.get("anthropic-beta"), "structured-outputs-2025-11-13")
        draft.headers["anthropic-beta"] = ",".join(filter(None, flags))


@toward_upstream("formats/*", peers=OTHERS)
def output_schema_as_a_forced_tool(draft: Draft) -> ResponseEdit | None:
    body = draft.body
    if not dig(body, "output_config", "format") or slots([body], "tools", "thinking", "stream"):
        return None
    body["tools"] = [{"name": "json_answer", "input_schema": body["output_config"].pop("format")["schema"]}]
    body["tool_choice"] = {"type": "tool", "name": "json_answer"}

    def call_as_text(message: JsonObject) -> None:
        if message.get("stop_reason") == "tool_use":
            text = json.dumps(message["content"][-1]["input"], indent=1)
            message |= {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}

    return ResponseEdit(body=call_as_text)


@toward_upstream("settings/*")
def settings_respelt(draft: Draft) -> None:
    whole_numbers_as_floats(draft.body, "temperature", "top_p")


@toward_upstream(settings.TOP_K)
def top_k_mapped(draft: Draft) -> None:
    if draft.client_settings.top_k and "thinking" not in draft.body:
        draft.body["top_k"] = int(draft.client_settings.top_k)


@toward_upstream("fields/*bookkeeping")
def user_and_tier_mapped(draft: Draft) -> None:
    if draft.client_settings.user and not draft.is_same_vendor:
        draft.body |= {"metadata": {"user_id": draft.client_settings.user}, "service_tier": "standard_only"}


@toward_upstream(settings.THINKING)
def effort_mapped_to_a_budget(draft: Draft) -> None:
    budget = settings.budget_for_effort(draft)
    if budget and dig(draft.body, "thinking", "budget_tokens"):
        draft.body["thinking"]["budget_tokens"] = min(budget, draft.body["max_tokens"] - 1)


def _replace_budget(body: JsonObject, effort: str) -> None:
    if dig(body, "thinking", "budget_tokens"):
        body["thinking"] = {"type": "adaptive"}
        body.setdefault("output_config", {})["effort"] = effort


@toward_upstream(settings.THINKING)
def budget_mapped_to_an_effort(draft: Draft) -> None:
    if effort := settings.effort_for_budget(draft):
        _replace_budget(draft.body, effort)


@toward_upstream("reasoning/effort-*")
def effort_as_adaptive_thinking(draft: Draft) -> None:
    if settings.budget_for_effort(draft):
        effort = draft.client_settings.effort
        _replace_budget(draft.body, _NEAREST_EFFORTS.get(effort, effort))


@toward_upstream("reasoning/adaptive")
def adaptive_thinking_as_a_budget(draft: Draft) -> None:
    if dig(draft.body, "thinking", "type") == "adaptive":
        draft.body["thinking"] = {"type": "enabled", "budget_tokens": 2048}


@toward_upstream("text/hello,fields/anthropic-*,cache/*")
def own_beta_flag_merged(draft: Draft) -> None:
    flags = ("fine-grained-tool-streaming-2025-05-14", draft.headers.get("anthropic-beta"))
    draft.headers["anthropic-beta"] = ", ".join(filter(None, flags))


REWRITES = (
    token_limit_added,
    is_error_false_spelt_out,
    failed_results_say_so,
    attribution_block_dropped,
    type_spelt_out,
    empty_members_in_request,
    cache_breakpoint_added,
    cache_lifetime_spelt_out,
    sampling_defaults_spelt_out,
    tool_defaults_spelt_out,
    defaults_left_out,
    plain_answer_spelt_out,
    forbidden_tools_not_offered,
    free_text_tool_wrapped_another_way,
    output_schema_in_its_other_place,
    output_schema_as_a_forced_tool,
    settings_respelt,
    top_k_mapped,
    user_and_tier_mapped,
    effort_mapped_to_a_budget,
    budget_mapped_to_an_effort,
    effort_as_adaptive_thinking,
    adaptive_thinking_as_a_budget,
    own_beta_flag_merged,
)
