"""Other ways to write the same request to Chat."""

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.variants import Draft, Events, ResponseEdit
from nyro_conformance.protocols.openai_chat.variants.places import calls, functions, results
from nyro_conformance.protocols.shared.variants import openai, settings
from nyro_conformance.protocols.shared.variants.kinds import DONE, toward_upstream
from nyro_conformance.protocols.shared.variants.wire import drop, fill, members, slots, turns, whole_numbers_as_floats


@toward_upstream(settings.TOKEN_LIMITS)
def token_limit_added(draft: Draft) -> None:
    if limit := settings.missing_token_limit(draft):
        draft.body["max_completion_tokens"] = limit


@toward_upstream("settings/*token*,stops/max-tokens")
def other_token_limit_key(draft: Draft) -> None:
    if "max_completion_tokens" in draft.body:
        draft.body["max_tokens"] = draft.body.pop("max_completion_tokens")
    elif "max_tokens" in draft.body:
        draft.body["max_completion_tokens"] = draft.body.pop("max_tokens")


@toward_upstream(settings.EMPTY_MEMBERS)
def empty_members_in_request(draft: Draft) -> None:
    fill([draft.body], logit_bias={})
    fill(functions(draft.body), description="", parameters={"type": "object", "properties": {}})


@toward_upstream(openai.NULL_SETTINGS)
def nulls_in_request(draft: Draft) -> None:
    fill([draft.body], temperature=None, top_p=None, metadata=None, service_tier=None)
    fill([draft.body], stop=None, seed=None, reasoning_effort=None)
    said = [message for message in turns(draft) if message["role"] == "assistant"]
    fill(said, refusal=None, audio=None, function_call=None)


@toward_upstream("text/hello,fields/chat-*", modes="stream")
def usage_always_asked_for(draft: Draft) -> None:
    if draft.body.get("stream"):
        options = {"include_obfuscation": True} | (draft.body.get("stream_options") or {})
        draft.body["stream_options"] = options | {"include_usage": True}


@toward_upstream(settings.SAMPLING)
def sampling_defaults_spelt_out(draft: Draft) -> None:
    fill([draft.body], temperature=1, top_p=1, n=1, presence_penalty=0, frequency_penalty=0, logprobs=False)


@toward_upstream(settings.TOOL_DEFAULTS)
def tool_defaults_spelt_out(draft: Draft) -> None:
    if offered := functions(draft.body):
        fill([draft.body], **openai.FREE_CHOICE)
        fill(offered, strict=False)


@toward_upstream(settings.DEFAULTS)
def defaults_left_out(draft: Draft) -> None:
    drop([draft.body], **openai.FREE_CHOICE, response_format={"type": "text"}, stream=False)
    drop(turns(draft), content=None)
    drop(functions(draft.body), strict=False)


@toward_upstream(settings.PLAIN_OUTPUT)
def plain_answer_spelt_out(draft: Draft) -> None:
    fill([draft.body], response_format={"type": "text"})
    fill(members(members(turns(draft), "content"), "image_url"), detail="auto")


@toward_upstream("settings/*")
def settings_respelt(draft: Draft) -> None:
    whole_numbers_as_floats(draft.body, "temperature", "top_p")
    stop = draft.body.get("stop")
    if stop and type(stop) is str:
        draft.body["stop"] = [stop]
    elif stop and len(stop) == 1:
        draft.body["stop"] = stop[0]


@toward_upstream(settings.THINKING)
def budget_mapped_to_an_effort(draft: Draft) -> None:
    if effort := settings.effort_for_budget(draft):
        draft.body["reasoning_effort"] = effort


@toward_upstream("history/*round*,history/one-result,history/custom-call")
def empty_string_beside_calls(draft: Draft) -> None:
    for turn in turns(draft):
        if turn.get("tool_calls") and not turn.get("content"):
            turn["content"] = ""


@toward_upstream("history/*result*")
def tool_messages_name_their_function(draft: Draft) -> None:
    """As the older function messages did. The API still takes it."""
    names = {call["id"]: string(call, "function", "name") for call in calls(draft.body)}
    for result in results(draft.body):
        if name := names.get(result["tool_call_id"]):
            result.setdefault("name", name)


@toward_upstream("streams/done-without-finish", modes="*")
def bare_done_is_an_error(_: Draft) -> ResponseEdit:
    """The reference gateway makes the other right choice: it ends such a stream normally."""

    async def with_error(events: Events) -> Events:
        has_ended = False
        async for event in events:
            if event == DONE and not has_ended:
                yield {"error": {"message": "The stream has no finish reason.", "type": "server_error"}}
            if dig(event, "error") or slots(objects(event, "choices"), "finish_reason"):
                has_ended = True
            yield event

    return ResponseEdit(events=with_error)


REWRITES = (
    token_limit_added,
    other_token_limit_key,
    empty_members_in_request,
    nulls_in_request,
    usage_always_asked_for,
    sampling_defaults_spelt_out,
    tool_defaults_spelt_out,
    defaults_left_out,
    plain_answer_spelt_out,
    settings_respelt,
    budget_mapped_to_an_effort,
    empty_string_beside_calls,
    tool_messages_name_their_function,
    bare_done_is_an_error,
)
