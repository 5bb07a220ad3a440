"""Other ways to write the same turns, results and media."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any
from urllib.parse import urlsplit

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.reference.messages import Answer, Call, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.reference.variants.benign import places
from nyro_conformance.reference.variants.benign.places import is_plain_text, text_part
from nyro_conformance.reference.variants.benign.stages import Draft, body_of, gateway, request, upstream_of
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject, dumps, dumps_text
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol

_WORDS = "text/*,system/*,values/*whitespace"
_RESULTS = "history/*result*,values/*json*,values/*whitespace"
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


def _as_parts(protocol: Protocol, holder: JsonObject, key: str) -> list[JsonObject]:
    content = holder.get(key) or []
    if type(content) is not str:
        return list(content)
    is_output = protocol == RESPONSES and holder.get("role") == "assistant"
    return [{"type": "output_text", "text": content, "annotations": []} if is_output else text_part(protocol, content)]


@request(f"{_WORDS},history/*-result", CHAT, RESPONSES, ANTHROPIC)
def strings_as_parts(draft: Draft) -> None:
    if type(draft.body.get("input")) is str:
        draft.body["input"] = [{"role": "user", "content": draft.body["input"]}]
    for holder, key in _contents(draft):
        if string(holder, key).strip():
            holder[key] = _as_parts(draft.protocol, holder, key)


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


@request("text/*part*,system/*part*,system/repeated-*,history/result-in-parts,cache/*,agents/*")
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
            last["content"] = _as_parts(draft.protocol, last, "content") + _as_parts(draft.protocol, turn, "content")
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
    parts = [part for item in opening for part in _as_parts(RESPONSES, item, "content")]
    if parts and all(map(is_plain_text, parts)):
        texts = [string(draft.body, "instructions"), *(part["text"] for part in parts)]
        draft.body |= {"instructions": "\n".join(filter(None, texts)), "input": items[len(opening) :]}


@request("system/*", CHAT, RESPONSES)
def system_role_as_developer(draft: Draft) -> None:
    for turn in places.turns(draft.protocol, draft.body):
        if turn.get("role") == "system":
            turn["role"] = "developer"


@gateway("system/la*", clients=OPENAI, to=[ANTHROPIC, GEMINI])
async def late_instructions_stay_as_user_text(call: Call, send: Send) -> Answer:
    body = body_of(call)
    if call.protocol in OPENAI and upstream_of(call) not in OPENAI:
        turns = places.turns(call.protocol, body)
        for turn in turns[len(list(takewhile(lambda one: one.get("role") in _INSTRUCTING, turns))) :]:
            if turn.get("role") in _INSTRUCTING:
                turn["role"] = "user"
        call = replace(call, body=dumps(body))
    return await translate(call, send)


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


def _rewrite_results(draft: Draft, rewrite: Callable[[Any, JsonObject], Any]) -> None:
    """`rewrite` is given what a result says, and the result. Failures and media are left alone."""
    key = places.RESULT[draft.protocol]
    for result in places.results(draft.protocol, draft.body):
        said = result.get(key)
        if draft.protocol == GEMINI and type(said) is dict and "error" not in said:
            new = rewrite(said["output"] if list(said) == ["output"] else said, result)
            result[key] = new if type(new) is dict else {"output": new}
        elif type(said) is str and not result.get("is_error"):
            new = rewrite(said, result)
            result[key] = new if type(new) is str else dumps_text(new)


@request(_RESULTS)
def results_wrapped_as_content(draft: Draft) -> None:
    _rewrite_results(draft, lambda said, _: {"content": said})


@request(_RESULTS, CHAT, RESPONSES, ANTHROPIC)
def results_wrapped_as_output(draft: Draft) -> None:
    _rewrite_results(draft, lambda said, _: {"output": said})


@request(_RESULTS, GEMINI)
def results_wrapped_with_their_name(draft: Draft) -> None:
    _rewrite_results(draft, lambda said, result: {"name": result["name"], "content": said})


@request(_RESULTS)
def results_stringified(draft: Draft) -> None:
    _rewrite_results(draft, lambda said, _: dumps_text(said))


@request(_RESULTS, GEMINI)
def results_parsed(draft: Draft) -> None:
    _rewrite_results(draft, lambda said, _: {"result": (type(said) is str and parsed(said)) or said})


@gateway("history/failed-result,agents/*", clients=[ANTHROPIC], to=OPENAI)
async def failed_results_say_so(call: Call, send: Send) -> Answer:
    body = body_of(call)
    if call.protocol == ANTHROPIC and upstream_of(call) in OPENAI:
        for result in places.results(ANTHROPIC, body):
            if result.get("is_error"):
                result["content"] = [text_part(ANTHROPIC, "Error: "), *_as_parts(ANTHROPIC, result, "content")]
        call = replace(call, body=dumps(body))
    return await translate(call, send)


@request("history/*image*,history/pdf-*,agents/*", RESPONSES, GEMINI)
def result_media_in_a_user_turn(draft: Draft) -> None:
    protocol, rebuilt = draft.protocol, []
    moved: list[JsonObject] = []
    for turn in [*places.turns(protocol, draft.body), {}]:
        results = places.results(protocol, {places.TURNS[protocol]: [turn]})
        if moved and not results:
            label = text_part(protocol, "Files from the tools:")
            rebuilt.append({"role": "user", "parts" if protocol == GEMINI else "content": [label, *moved]})
            moved = []
        rebuilt.append(turn)
        for result in results:
            parts = result.pop("parts", None) or objects(result, "output")
            moved += [part for part in parts if "text" not in part]
            if parts and protocol == RESPONSES:
                result["output"] = "\n".join(part["text"] for part in parts if "text" in part)
    draft.body[places.TURNS[protocol]] = rebuilt[:-1] or draft.body[places.TURNS[protocol]]


@request("media/*", GEMINI)
def base64_made_url_safe(draft: Draft) -> None:
    for blob in places.members(places.blocks(GEMINI, draft.body), "inlineData"):
        blob["data"] = blob["data"].replace("+", "-").replace("/", "_")


@gateway("media/*url,media/detail")
async def media_downloaded(call: Call, send: Send) -> Answer:
    """Cases name only what the scripted upstream serves, so the download goes where the request will."""

    async def inlined(outgoing: Call) -> Answer:
        body = body_of(outgoing)
        found = places.blocks(outgoing.protocol, body)
        for part in found + places.members(found, "content", "output"):
            named = (string(part, *path) for path in _URL_PLACES)
            if path := next((urlsplit(url).path for url in named if url.startswith("http")), None):
                file = await send(Call(outgoing.protocol, path, {}, b""))
                if file.status == 200:
                    _inline(part, path, file.headers["content-type"], b64encode(await file.read()).decode())
                    outgoing = replace(outgoing, body=dumps(body))
        return await send(outgoing)

    return await translate(call, inlined)


_URL_PLACES = (("image_url",), ("image_url", "url"), ("file_url",), ("source", "url"), ("fileData", "fileUri"))


def _inline(part: JsonObject, path: str, kind: str, data: str) -> None:
    url = f"data:{kind};base64,{data}"
    if part.pop("fileData", None):
        part["inlineData"] = {"mimeType": kind, "data": data}
    elif part.pop("file_url", None):
        part |= {"file_data": url, "filename": path.rpartition("/")[2]}
    elif "source" in part:
        part["source"] = {"type": "base64", "media_type": kind, "data": data}
    else:
        part["image_url"] = part["image_url"] | {"url": url} if dig(part, "image_url", "url") else url
