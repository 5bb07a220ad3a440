"""Other ways to write the same request to Bedrock, and to give its client the same response."""

import json
from functools import partial

from nyro_conformance.pointers import dig, objects
from nyro_conformance.protocols.bedrock.variants.places import FIELDS, blocks, functions, results
from nyro_conformance.protocols.facts.variants import OTHERS, Draft, Events, Places, ResponseEdit
from nyro_conformance.protocols.shared.variants import prompts, settings, tools
from nyro_conformance.protocols.shared.variants.kinds import from_client, of_response, of_stream, toward_upstream
from nyro_conformance.protocols.shared.variants.responses import TEXTS, cut_texts_in_two, usages
from nyro_conformance.protocols.shared.variants.streams import FEW_STREAMS
from nyro_conformance.protocols.shared.variants.wire import drop, fill, members, slots, whole_numbers_as_floats
from nyro_ir.jsonio import JsonObject, dumps

_MOST_CACHE_POINTS = 4
_NEAREST_EFFORTS = {"minimal": "low", "xhigh": "max"}


@toward_upstream(settings.TOKEN_LIMITS)
def token_limit_added(draft: Draft) -> None:
    if limit := settings.missing_token_limit(draft):
        draft.body.setdefault("inferenceConfig", {})["maxTokens"] = limit


@toward_upstream("history/*result*")
def is_error_false_spelt_out(draft: Draft) -> None:
    fill(results(draft.body), status="success")


@toward_upstream(settings.EMPTY_MEMBERS)
def empty_members_in_request(draft: Draft) -> None:
    fill([draft.body], system=[], inferenceConfig={}, additionalModelRequestFields={})
    fill([draft.body["inferenceConfig"]], stopSequences=[])


@toward_upstream(settings.TOOL_DEFAULTS)
def tool_defaults_spelt_out(draft: Draft) -> None:
    fill(members([draft.body], "toolConfig"), toolChoice={"auto": {}})
    fill(functions(draft.body), strict=False)


@toward_upstream(settings.DEFAULTS)
def defaults_left_out(draft: Draft) -> None:
    drop(members([draft.body], "toolConfig"), toolChoice={"auto": {}})
    drop(results(draft.body), status="success")
    drop(functions(draft.body), strict=False)


@toward_upstream(settings.PLAIN_OUTPUT)
def plain_answer_spelt_out(draft: Draft) -> None:
    fill([draft.body], performanceConfig={"latency": "standard"}, serviceTier={"type": "default"})


@toward_upstream("settings/*")
def settings_respelt(draft: Draft) -> None:
    whole_numbers_as_floats(draft.body.get("inferenceConfig", {}), "temperature", "topP")


@toward_upstream("system/*,cache/*,history/one-result")
def cache_breakpoint_added(draft: Draft) -> None:
    content = draft.body["messages"][-1]["content"]
    if dumps(draft.body).count(b'"cachePoint"') < _MOST_CACHE_POINTS and "cachePoint" not in content[-1]:
        content.append({"cachePoint": {"type": "default"}})


@toward_upstream("cache/*,agents/*")
def cache_lifetime_spelt_out(draft: Draft) -> None:
    holders = blocks(draft.body) + objects(draft.body, "system") + objects(draft.body, "toolConfig", "tools")
    fill(members(holders, "cachePoint"), ttl="5m")


@toward_upstream("media/*pdf*", peers=OTHERS)
def documents_named_by_number(draft: Draft) -> None:
    for number, document in enumerate(members(blocks(draft.body), "document")):
        document["name"] = f"attachment-{number}"


@toward_upstream("text/assistant-first,imperfect/call-first")
def opening_turn_for_any_model(draft: Draft) -> None:
    if draft.body["messages"][0]["role"] == "assistant":
        draft.body["messages"].insert(0, {"role": "user", "content": [{"text": "Please continue."}]})


@toward_upstream("history/no-tools-declared,choice/none-after-calls")
def history_given_a_placeholder_tool(draft: Draft) -> None:
    placeholder = {"name": "no_tool", "description": "Never call this.", "inputSchema": {"json": {"type": "object"}}}
    draft.body["toolConfig"] = {"tools": [{"toolSpec": placeholder}]}


@toward_upstream("formats/*")
def output_schema_text_respelt(draft: Draft) -> None:
    if definition := dig(draft.body, "outputConfig", "textFormat", "structure", "jsonSchema"):
        definition["schema"] = json.dumps(json.loads(definition["schema"]), indent=2)


@toward_upstream("formats/*", peers=OTHERS)
def output_schema_as_a_forced_tool(draft: Draft) -> ResponseEdit | None:
    body = draft.body
    if not draft.places.has_output_schema(body) or slots([body], "toolConfig", FIELDS) or "-stream" in draft.path:
        return None
    schema = json.loads(body["outputConfig"].pop("textFormat")["structure"]["jsonSchema"]["schema"])
    tool = {"toolSpec": {"name": "json_answer", "inputSchema": {"json": schema}}}
    body["toolConfig"] = {"tools": [tool], "toolChoice": {"tool": {"name": "json_answer"}}}

    def call_as_text(response: JsonObject) -> None:
        if response.get("stopReason") == "tool_use":
            message = response["output"]["message"]
            message["content"] = [{"text": json.dumps(message["content"][-1]["toolUse"]["input"], indent=1)}]
            response["stopReason"] = "end_turn"

    return ResponseEdit(body=call_as_text)


@toward_upstream(prompts.RESULTS_WITH_MEDIA, peers=OTHERS)
def result_media_after_the_results(draft: Draft) -> None:
    for message in objects(draft.body, "messages"):
        for result in members(objects(message, "content"), "toolResult"):
            media = [block for block in result["content"] if "image" in block]
            result["content"] = [block for block in result["content"] if block not in media]
            message["content"] += media


@toward_upstream(settings.THINKING)
def effort_mapped_to_a_budget(draft: Draft) -> None:
    budget, limit = settings.budget_for_effort(draft), dig(draft.body, "inferenceConfig", "maxTokens")
    if budget and dig(draft.body, FIELDS, "thinking", "budget_tokens"):
        draft.body[FIELDS]["thinking"]["budget_tokens"] = min(budget, limit - 1) if limit else budget


@toward_upstream("reasoning/effort-*")
def effort_as_adaptive_thinking(draft: Draft) -> None:
    if settings.budget_for_effort(draft) and dig(draft.body, FIELDS, "thinking", "budget_tokens"):
        effort = draft.client_settings.effort
        draft.body[FIELDS]["thinking"] = {"type": "adaptive"}
        draft.body.setdefault("outputConfig", {})["effort"] = _NEAREST_EFFORTS.get(effort, effort)


@of_response("usage/*")
def zero_counts_spelt_out(places: Places, payload: JsonObject) -> None:
    fill(usages(places, payload), cacheReadInputTokens=0, cacheWriteInputTokens=0)


@of_response("text/hello,tools/one-call")
def own_latency_reported(_: Places, payload: JsonObject) -> None:
    if "metrics" in payload:
        payload["metrics"] = {"latencyMs": 431}


@of_response(TEXTS, modes="json")
def answer_texts_cut_in_two(_: Places, payload: JsonObject) -> None:
    cut_texts_in_two(members(members([payload], "output"), "message"), "content")


@from_client(tools.ARGUMENTS)
def answer_arguments_respelt(draft: Draft) -> ResponseEdit:
    return ResponseEdit(events=partial(tools.respell_streamed_arguments, draft.places, set()))


@of_stream(FEW_STREAMS)
async def blocks_numbered_from_one(_: Places, events: Events) -> Events:
    async for event in events:
        if "contentBlockIndex" in event:
            event["contentBlockIndex"] += 1
        yield event


REWRITES = (
    token_limit_added,
    is_error_false_spelt_out,
    empty_members_in_request,
    tool_defaults_spelt_out,
    defaults_left_out,
    plain_answer_spelt_out,
    settings_respelt,
    cache_breakpoint_added,
    cache_lifetime_spelt_out,
    documents_named_by_number,
    opening_turn_for_any_model,
    history_given_a_placeholder_tool,
    output_schema_text_respelt,
    output_schema_as_a_forced_tool,
    result_media_after_the_results,
    effort_mapped_to_a_budget,
    effort_as_adaptive_thinking,
    zero_counts_spelt_out,
    own_latency_reported,
    answer_texts_cut_in_two,
    answer_arguments_respelt,
    blocks_numbered_from_one,
)
