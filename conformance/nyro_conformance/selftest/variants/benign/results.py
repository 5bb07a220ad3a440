"""Other ways to write the same tool results and media."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.places import as_parts, text_part
from nyro_conformance.selftest.variants.benign.stages import Draft, body_of, gateway, request
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject, dumps, dumps_text
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES

_URL_PLACES = (("image_url",), ("image_url", "url"), ("file_url",), ("source", "url"), ("fileData", "fileUri"))
_RESULTS = "history/*result*,values/*json*,values/*whitespace"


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
async def failed_results_say_so(call: Call, send: Send) -> HttpResponse:
    body = body_of(call)
    for result in places.results(ANTHROPIC, body):
        if result.get("is_error"):
            result["content"] = [text_part(ANTHROPIC, "Error: "), *as_parts(ANTHROPIC, result, "content")]
    return await translate(replace(call, body=dumps(body)), send)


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
async def media_downloaded(call: Call, send: Send) -> HttpResponse:
    """Cases name only what the scripted upstream serves, so the download goes where the request will."""

    async def inlined(outgoing: Call) -> HttpResponse:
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


@request("history/*result*", CHAT)
def tool_messages_name_their_function(draft: Draft) -> None:
    """As the older function messages did. The API still takes it."""
    names = {call["id"]: string(call, "function", "name") for call in places.calls(CHAT, draft.body)}
    for result in places.results(CHAT, draft.body):
        if names.get(result["tool_call_id"]):
            result.setdefault("name", names[result["tool_call_id"]])
