"""Other ways to write the same turns and instructions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, groupby, takewhile

from nyro_conformance.pointers import objects, string
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.places import as_parts, is_plain_text
from nyro_conformance.selftest.variants.benign.stages import Draft, body_of, gateway, request
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES

_WORDS = "text/*,system/*,values/*whitespace"
_INSTRUCTING = ("system", "developer")


def _contents(draft: Draft) -> Iterator[tuple[JsonObject, str]]:
    """Each place that holds a string or a list of parts."""
    turns = places.turns(draft.protocol, draft.body)
    if draft.protocol == GEMINI:
        yield from ((turn, "parts") for turn in turns + places.members([draft.body], "systemInstruction"))
        return
    yield from ((turn, "content") for turn in turns if turn.get("role") not in (None, "tool", "function"))
    yield from ((result, places.RESULT[draft.protocol]) for result in places.results(draft.protocol, draft.body))
    if draft.protocol == ANTHROPIC:
        yield draft.body, "system"


@request(f"{_WORDS},history/*-result", CHAT, RESPONSES, ANTHROPIC)
def strings_as_parts(draft: Draft) -> None:
    if type(draft.body.get("input")) is str:
        draft.body["input"] = [{"role": "user", "content": draft.body["input"]}]
    for holder, key in _contents(draft):
        if string(holder, key).strip():
            holder[key] = as_parts(draft.protocol, holder, key)


@request("text/hello,spellings/*,values/*whitespace", CHAT, RESPONSES, ANTHROPIC)
def lone_parts_as_strings(draft: Draft) -> None:
    for holder, key in _contents(draft):
        if len(parts := objects(holder, key)) == 1 and is_plain_text(parts[0]) and "id" not in holder:
            holder[key] = parts[0]["text"]
    turns = objects(draft.body, "input")
    if len(turns) == 1 and turns[0].get("role") == "user" and type(turns[0]["content"]) is str:
        draft.body["input"] = turns[0]["content"]


def _join_texts(draft: Draft, separator: str) -> None:
    for holder, key in _contents(draft):
        if objects(holder, key):
            joined = []
            for is_plain, run in groupby(holder[key], is_plain_text):
                parts = list(run)
                joined += [parts[0] | {"text": separator.join(p["text"] for p in parts)}] if is_plain else parts
            holder[key] = joined


@request("text/*part*,system/*part*,system/repeated-*,history/result-in-parts,cache/*,agents/*,turns/*text", modes="*")
def texts_joined_by_blank_lines(draft: Draft) -> None:
    _join_texts(draft, "\n\n")


@request("text/*part*,system/*part*,history/result-in-parts")
def texts_joined_by_nothing(draft: Draft) -> None:
    _join_texts(draft, "")


@request("text/adjacent-*,text/repeated-*,system/*,history/text-*", CHAT, RESPONSES)
def adjacent_turns_merged(draft: Draft) -> None:
    merged: list[JsonObject] = []
    for turn in places.turns(draft.protocol, draft.body):
        last = merged[-1] if merged else {}
        is_bare = {*turn, *last} <= {"role", "content", "type"} and turn.get("role") not in (None, "tool")
        if is_bare and turn["role"] == last.get("role") and turn["content"] and last["content"]:
            last["content"] = as_parts(draft.protocol, last, "content") + as_parts(draft.protocol, turn, "content")
        else:
            merged.append(turn)
    draft.body[places.TURNS[draft.protocol]] = merged or draft.body[places.TURNS[draft.protocol]]


@request("text/*part*,text/adjacent-*,media/interleaved")
def user_turns_split(draft: Draft) -> None:
    """One turn for each part, except that the results of one step stay together."""
    key = "parts" if draft.protocol == GEMINI else "content"
    split: list[JsonObject] = []
    for turn in places.turns(draft.protocol, draft.body):
        parts = objects(turn, key)
        has_results = places.results(draft.protocol, {places.TURNS[draft.protocol]: [turn]})
        has_blank = any(is_plain_text(part) and not part["text"].strip() for part in parts)
        is_free = turn.get("role") == "user" and parts and "id" not in turn and not (has_results or has_blank)
        split += [turn | {key: [part]} for part in parts] if is_free else [turn]
    draft.body[places.TURNS[draft.protocol]] = split or draft.body[places.TURNS[draft.protocol]]


@request("system/*", RESPONSES)
def instructions_as_a_message(draft: Draft) -> None:
    if string(draft.body, "instructions") and objects(draft.body, "input"):
        draft.body["input"].insert(0, {"role": "developer", "content": draft.body.pop("instructions")})


@request("system/*", RESPONSES)
def opening_messages_as_instructions(draft: Draft) -> None:
    items = places.turns(RESPONSES, draft.body)
    opening = list(takewhile(lambda item: item.get("role") in _INSTRUCTING, items[:-1]))
    parts = [part for item in opening for part in as_parts(RESPONSES, item, "content")]
    if parts and all(map(is_plain_text, parts)):
        texts = [string(draft.body, "instructions"), *(part["text"] for part in parts)]
        draft.body |= {"instructions": "\n".join(filter(None, texts)), "input": items[len(opening) :]}


@request("system/*", CHAT, RESPONSES)
def system_role_as_developer(draft: Draft) -> None:
    for turn in places.turns(draft.protocol, draft.body):
        if turn.get("role") == "system":
            turn["role"] = "developer"


@gateway("system/la*", clients=OPENAI, to=[ANTHROPIC, GEMINI])
async def late_instructions_stay_as_user_text(call: Call, send: Send) -> HttpResponse:
    body = body_of(call)
    turns = places.turns(call.protocol, body)
    for turn in dropwhile(lambda one: one.get("role") in _INSTRUCTING, turns):
        if turn.get("role") in _INSTRUCTING:
            turn["role"] = "user"
    return await translate(replace(call, body=dumps(body)), send)


@request("history/*round*,history/one-result,history/custom-call", CHAT)
def empty_string_beside_calls(draft: Draft) -> None:
    for turn in places.turns(CHAT, draft.body):
        if turn.get("tool_calls") and not turn.get("content"):
            turn["content"] = ""


def _snake(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


@request("*", GEMINI)
def gemini_keys_in_snake_case(draft: Draft) -> None:
    draft.body = places.respelt(draft.body, lambda key, _: _snake(key))


@request("*", GEMINI)
def gemini_casings_mixed(draft: Draft) -> None:
    draft.body = places.respelt(draft.body, lambda key, depth: _snake(key) if (depth + len(key)) % 2 else key)


@request("system/*,history/one-result,text/three-turns", GEMINI)
def gemini_roles_respelt(draft: Draft) -> None:
    """A turn without a role is the user's, and the role of an instruction is not read."""
    for turn in places.turns(GEMINI, draft.body):
        if turn.get("role") == "user":
            del turn["role"]
    for instruction in places.members([draft.body], "systemInstruction"):
        instruction["role"] = "user"
