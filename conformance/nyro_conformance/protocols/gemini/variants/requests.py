"""Other ways to write the same request to Gemini."""

from base64 import b64encode
from ctypes import c_float
from functools import partial
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.variants import (
    OTHERS,
    Draft,
    ResponseEdit,
)
from nyro_conformance.protocols.gemini.variants.places import (
    calls,
    functions,
    parts,
    results,
)
from nyro_conformance.protocols.gemini.variants.spelling import respelt
from nyro_conformance.protocols.shared.variants import identifiers, prompts, settings, streams, tools
from nyro_conformance.protocols.shared.variants.kinds import (
    each_payload,
    toward_upstream,
)
from nyro_conformance.protocols.shared.variants.wire import (
    drop,
    fill,
    members,
    remove,
    turns,
    whole_numbers_as_floats,
)
from nyro_ir.jsonio import JsonObject, snake_case

_UNSIGNED = b64encode(b"skip_thought_signature_validator").decode()
_FREE_CHOICE = {"functionCallingConfig": {"mode": "AUTO"}}

# A gateway remembers these from one turn to the next.
_SIGNATURES_BY_CALL_ID: dict[str, str] = {}


def _config(draft: Draft) -> JsonObject:
    config: JsonObject = draft.body.setdefault("generationConfig", {})
    return config


@toward_upstream("*")
def gemini_keys_in_snake_case(draft: Draft) -> None:
    draft.body = respelt(draft.body, lambda key, _: snake_case(key))


@toward_upstream("*")
def gemini_casings_mixed(draft: Draft) -> None:
    draft.body = respelt(draft.body, lambda key, depth: snake_case(key) if (depth + len(key)) % 2 else key)


@toward_upstream("system/*,history/one-result,text/three-turns")
def gemini_roles_respelt(draft: Draft) -> None:
    """A turn without a role is the user's, and the role of an instruction is not read."""
    drop(turns(draft), role="user")
    for instruction in members([draft.body], "systemInstruction"):
        instruction["role"] = "user"


@toward_upstream(streams.EVERY_ENDING + ",failures/*,errors/prompt-blocked", modes="stream")
def gemini_stream_as_a_json_array(draft: Draft) -> None:
    """With the key in the URL, as the gateways that ask for this form put it."""
    draft.path = draft.path.partition("?")[0] + "?key=unused"


@toward_upstream(identifiers.upstream_model_pinned.cases)
def upstream_model_pinned(draft: Draft) -> None:
    draft.path = draft.path.replace(":", "-001:", 1)


@toward_upstream("history/*,agents/*")
def history_without_gemini_ids(draft: Draft) -> None:
    """The API then pairs by name and order, so the results must stand in the order of their calls."""
    prompts.results_in_order_of_calls.edit(draft)
    for holder in calls(draft.body) + results(draft.body):
        remove(holder, "id")


@toward_upstream("history/*calls,history/parallel-*,history/twelve-*")
def every_foreign_call_marked_unsigned(draft: Draft) -> None:
    if not draft.is_native:
        fill([part for part in parts(draft.body) if "functionCall" in part], thoughtSignature=_UNSIGNED)


@toward_upstream(identifiers.SIGNED, modes="*")
def signatures_remembered_by_call_id(draft: Draft) -> ResponseEdit:
    """The client sees no signature at all."""
    for part in parts(draft.body):
        if signature := _SIGNATURES_BY_CALL_ID.get(string(part, "functionCall", "id")):
            part["thoughtSignature"] = signature

    def hide(payload: JsonObject) -> None:
        for part in parts(payload):
            if "functionCall" in part and "thoughtSignature" in part:
                call_id = f"call_{identifiers.digest(part['thoughtSignature'])}"
                part["functionCall"]["id"] = call_id
                _SIGNATURES_BY_CALL_ID[call_id] = part.pop("thoughtSignature")

    return each_payload(hide)


@toward_upstream(prompts.RESULTS)
def results_wrapped_with_their_name(draft: Draft) -> None:
    def wrap(name: str, said: Any) -> JsonObject:
        return {"name": name, "content": said}

    for result in results(draft.body):
        draft.places.edit_result(result, partial(wrap, result["name"]))


@toward_upstream(prompts.RESULTS)
def results_parsed(draft: Draft) -> None:
    def parse(said: Any) -> JsonObject:
        # The API would take a lone `$ref` for the name of a file.
        value = parsed(said) if type(said) is str and '{"$ref"' not in said else None
        return {"result": value or said}

    prompts.edit_results(draft, parse)


@toward_upstream(prompts.RESULTS_WITH_MEDIA)
def result_media_in_a_user_turn(draft: Draft) -> None:
    prompts.move_result_media(draft, lambda result: result.pop("parts", None) or [])


@toward_upstream("media/*")
def base64_made_url_safe(draft: Draft) -> None:
    for blob in members(parts(draft.body), "inlineData"):
        blob["data"] = blob["data"].replace("+", "-").replace("/", "_")


@toward_upstream("turns/gemini-*,reasoning/gemini-history,agents/gemini-*")
def signatures_made_url_safe(draft: Draft) -> None:
    for holder, key in draft.places.signatures(draft.body):
        holder[key] = holder[key].replace("+", "-").replace("/", "_").rstrip("=")


@toward_upstream("settings/*")
def settings_in_single_precision(draft: Draft) -> None:
    config = _config(draft)
    config.update({key: c_float(value).value for key, value in config.items() if type(value) is float})


@toward_upstream(settings.TOKEN_LIMITS)
def token_limit_added(draft: Draft) -> None:
    if limit := settings.missing_token_limit(draft):
        _config(draft)["maxOutputTokens"] = limit


@toward_upstream(settings.EMPTY_MEMBERS)
def empty_members_in_request(draft: Draft) -> None:
    fill([draft.body], tools=[], safetySettings=[], generationConfig={}, toolConfig={})
    fill(functions(draft.body), description="")
    fill(members(functions(draft.body), "parametersJsonSchema"), properties={}, required=[])
    fill(calls(draft.body), args={})


@toward_upstream(settings.SAMPLING)
def sampling_defaults_spelt_out(draft: Draft) -> None:
    fill([_config(draft)], temperature=1, candidateCount=1)


@toward_upstream(settings.TOOL_DEFAULTS)
def tool_defaults_spelt_out(draft: Draft) -> None:
    if functions(draft.body):
        fill([draft.body], toolConfig=_FREE_CHOICE)


@toward_upstream(settings.DEFAULTS)
def defaults_left_out(draft: Draft) -> None:
    drop([draft.body], toolConfig=_FREE_CHOICE)
    drop(members([draft.body], "generationConfig"), responseMimeType="text/plain")


@toward_upstream(settings.PLAIN_OUTPUT)
def plain_answer_spelt_out(draft: Draft) -> None:
    fill([_config(draft)], responseMimeType="text/plain")


@toward_upstream("tools/*calls,tools/gemini-*,choice/*")
def one_gemini_tool_for_each_function(draft: Draft) -> None:
    declared = [{"functionDeclarations": [function]} for function in functions(draft.body)]
    hosted = []
    for tool in members([draft.body], "tools"):
        hosted += [{key: value} for key, value in tool.items() if key != "functionDeclarations"]
    if declared:
        draft.body["tools"] = declared + hosted


@toward_upstream("choice/none*")
def forbidden_tools_not_offered(draft: Draft) -> None:
    if dig(draft.body, "toolConfig", "functionCallingConfig", "mode") == "NONE" and not calls(draft.body):
        remove(draft.body, "tools", "toolConfig")


@toward_upstream("choice/*allowed-*")
def only_allowed_tools_offered(draft: Draft) -> None:
    config = dig(draft.body, "toolConfig", "functionCallingConfig")
    if len(dig(config, "allowedFunctionNames") or ()) < 2:
        return
    names = config.pop("allowedFunctionNames")
    for tool in members([draft.body], "tools"):
        tool["functionDeclarations"] = [one for one in objects(tool, "functionDeclarations") if one["name"] in names]


@toward_upstream("choice/auto,tools/one-call")
def tool_config_without_a_mode(draft: Draft) -> None:
    draft.body["toolConfig"] = {"includeServerSideToolInvocations": True}


@toward_upstream(tools.FREE_TEXT_TOOLS, peers="openai-responses", modes="*")
def free_text_tool_wrapped_another_way(draft: Draft) -> ResponseEdit | None:
    return tools.rewrap_free_text_tools(draft, schema_key="parametersJsonSchema", arguments_key="args")


@toward_upstream("settings/*")
def settings_respelt(draft: Draft) -> None:
    for config in members([draft.body], "generationConfig"):
        whole_numbers_as_floats(config, "temperature", "topP")


@toward_upstream(settings.TOP_K)
def top_k_mapped(draft: Draft) -> None:
    if draft.client_settings.top_k:
        _config(draft)["topK"] = int(draft.client_settings.top_k)


@toward_upstream(settings.THINKING)
def effort_mapped_to_a_budget(draft: Draft) -> None:
    budget = settings.budget_for_effort(draft)
    thinking = dig(draft.body, "generationConfig", "thinkingConfig")
    if budget and thinking and thinking.get("thinkingBudget") != 0:
        remove(thinking, "thinkingLevel")
        thinking["thinkingBudget"] = budget


@toward_upstream(settings.THINKING)
def budget_mapped_to_an_effort(draft: Draft) -> None:
    effort = settings.effort_for_budget(draft)
    thinking = dig(draft.body, "generationConfig", "thinkingConfig")
    if effort and dig(thinking, "thinkingBudget"):
        remove(thinking, "thinkingBudget")
        thinking["thinkingLevel"] = effort


@toward_upstream("errors/prompt-blocked", peers=OTHERS, modes="*")
def blocked_prompt_as_a_filtered_answer(_: Draft) -> ResponseEdit:
    def reword(payload: JsonObject) -> None:
        if dig(payload, "promptFeedback", "blockReason"):
            del payload["promptFeedback"]
            payload["candidates"] = [{"finishReason": "SAFETY"}]

    return each_payload(reword)


REWRITES = (
    gemini_keys_in_snake_case,
    gemini_casings_mixed,
    gemini_roles_respelt,
    gemini_stream_as_a_json_array,
    upstream_model_pinned,
    history_without_gemini_ids,
    every_foreign_call_marked_unsigned,
    signatures_remembered_by_call_id,
    results_wrapped_with_their_name,
    results_parsed,
    result_media_in_a_user_turn,
    base64_made_url_safe,
    signatures_made_url_safe,
    settings_in_single_precision,
    token_limit_added,
    empty_members_in_request,
    sampling_defaults_spelt_out,
    tool_defaults_spelt_out,
    defaults_left_out,
    plain_answer_spelt_out,
    one_gemini_tool_for_each_function,
    forbidden_tools_not_offered,
    only_allowed_tools_offered,
    tool_config_without_a_mode,
    free_text_tool_wrapped_another_way,
    settings_respelt,
    top_k_mapped,
    effort_mapped_to_a_budget,
    budget_mapped_to_an_effort,
    blocked_prompt_as_a_filtered_answer,
)
