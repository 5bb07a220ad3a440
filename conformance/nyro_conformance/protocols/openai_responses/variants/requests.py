"""Other ways to write the same request to Responses."""

from itertools import takewhile

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.variants import Draft
from nyro_conformance.protocols.openai_responses.variants.places import calls, functions, results
from nyro_conformance.protocols.shared.variants import openai, prompts, settings
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream
from nyro_conformance.protocols.shared.variants.wire import (
    as_parts,
    drop,
    fill,
    is_plain_text,
    turns,
    whole_numbers_as_floats,
)
from nyro_ir.jsonio import JsonObject


@toward_upstream(prompts.strings_as_parts.cases)
def strings_as_parts(draft: Draft) -> None:
    if type(draft.body.get("input")) is str:
        draft.body["input"] = [{"role": "user", "content": draft.body["input"]}]
    prompts.strings_as_parts.edit(draft)


@toward_upstream(prompts.lone_parts_as_strings.cases)
def lone_parts_as_strings(draft: Draft) -> None:
    prompts.lone_parts_as_strings.edit(draft)
    found = turns(draft)
    if len(found) == 1 and found[0].get("role") == "user" and type(found[0]["content"]) is str:
        draft.body["input"] = found[0]["content"]


@toward_upstream("system/*")
def instructions_as_a_message(draft: Draft) -> None:
    if string(draft.body, "instructions") and turns(draft):
        draft.body["input"].insert(0, {"role": "developer", "content": draft.body.pop("instructions")})


@toward_upstream("system/*")
def opening_messages_as_instructions(draft: Draft) -> None:
    # JSON mode needs its word in a message.
    if string(draft.body, "text", "format", "type") == "json_object":
        return
    found = turns(draft)
    # An item that declares tools has an instructing role too, but no content.
    opening = list(
        takewhile(lambda item: item.get("role") in openai.INSTRUCTING_ROLES and "content" in item, found[:-1])
    )
    parts = [part for item in opening for part in as_parts(draft.places, item, "content")]
    if parts and all(map(is_plain_text, parts)):
        texts = [string(draft.body, "instructions"), *(part["text"] for part in parts)]
        draft.body |= {"instructions": "\n".join(filter(None, texts)), "input": found[len(opening) :]}


@toward_upstream(prompts.RESULTS_WITH_MEDIA)
def result_media_in_a_user_turn(draft: Draft) -> None:
    def take_media(result: JsonObject) -> list[JsonObject]:
        parts = objects(result, "output")
        if parts:
            result["output"] = "\n".join(part["text"] for part in parts if "text" in part)
        return [part for part in parts if "text" not in part]

    prompts.move_result_media(draft, take_media)


@toward_upstream(settings.TOKEN_LIMITS)
def token_limit_added(draft: Draft) -> None:
    if limit := settings.missing_token_limit(draft):
        draft.body["max_output_tokens"] = limit


@toward_upstream("history/*round*,text/three-turns,reasoning/*history")
def item_status_spelt_out(draft: Draft) -> None:
    fill(calls(draft.body) + results(draft.body), status="completed")
    for number, item in enumerate(turns(draft)):
        if item.get("role") == "assistant" and type(item["content"]) is str:
            item["content"] = [draft.places.text_part(item["content"], "assistant")]
            fill([item], type="message", id=f"msg_{number}", status="completed")


@toward_upstream("tools/*,system/*")
def type_spelt_out(draft: Draft) -> None:
    fill([item for item in turns(draft) if "role" in item], type="message")


@toward_upstream(settings.EMPTY_MEMBERS)
def empty_members_in_request(draft: Draft) -> None:
    fill([draft.body], tools=[], include=[], metadata={}, text={}, reasoning={})
    fill(functions(draft.body), description="")


@toward_upstream(openai.NULL_SETTINGS)
def nulls_in_request(draft: Draft) -> None:
    fill([draft.body], temperature=None, top_p=None, metadata=None, service_tier=None)
    fill([draft.body], instructions=None, previous_response_id=None, reasoning=None, max_output_tokens=None)


@toward_upstream("reasoning/*,fields/responses-*")
def encrypted_reasoning_always_included(draft: Draft) -> None:
    included = ["reasoning.encrypted_content", *(draft.body.get("include") or ())]
    draft.body["include"] = list(dict.fromkeys(included))
    if not draft.is_same_vendor:
        fill([draft.body], store=False)


@toward_upstream(settings.SAMPLING)
def sampling_defaults_spelt_out(draft: Draft) -> None:
    fill([draft.body], temperature=1, top_p=1, truncation="disabled", background=False)


@toward_upstream(settings.TOOL_DEFAULTS)
def tool_defaults_spelt_out(draft: Draft) -> None:
    if functions(draft.body):
        fill([draft.body], **openai.FREE_CHOICE)


@toward_upstream(settings.DEFAULTS)
def defaults_left_out(draft: Draft) -> None:
    """`strict: false` stays, since it is not this API's default."""
    drop([draft.body], **openai.FREE_CHOICE, stream=False, text={"format": {"type": "text"}})
    drop(turns(draft), content=None)


@toward_upstream(settings.PLAIN_OUTPUT)
def plain_answer_spelt_out(draft: Draft) -> None:
    fill([draft.body.setdefault("text", {})], format={"type": "text"})


@toward_upstream("settings/*")
def settings_respelt(draft: Draft) -> None:
    whole_numbers_as_floats(draft.body, "temperature", "top_p")


@toward_upstream(settings.THINKING)
def budget_mapped_to_an_effort(draft: Draft) -> None:
    if effort := settings.effort_for_budget(draft):
        draft.body.setdefault("reasoning", {})["effort"] = effort


REWRITES = (
    strings_as_parts,
    lone_parts_as_strings,
    instructions_as_a_message,
    opening_messages_as_instructions,
    result_media_in_a_user_turn,
    token_limit_added,
    item_status_spelt_out,
    type_spelt_out,
    empty_members_in_request,
    nulls_in_request,
    encrypted_reasoning_always_included,
    sampling_defaults_spelt_out,
    tool_defaults_spelt_out,
    defaults_left_out,
    plain_answer_spelt_out,
    settings_respelt,
    budget_mapped_to_an_effort,
)
