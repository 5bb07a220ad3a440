"""The second request of a check: the first, with the gateway's own answer and what the case says next."""

from msgspec.structs import replace

from nyro_conformance.corpus.case import Sequel
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.harness.client.accumulation import final_response, model_turn
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import JsonObject, dumps, loads
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, Protocol


def second_request(client: Protocol, sequel: Sequel, first: Exchange) -> Request | None:
    """None if the answer lacks the calls that the case has results for."""
    answer, body = parse_response(client, first.reply), loads(first.request.body)
    turn = model_turn(answer)
    calls = _calls(client, turn)
    if not turn or len(calls) != len(sequel.results):
        return None
    history = body[spec_of(client).endpoints.turns_key]
    history, text = [{"role": "user", "content": history}] if type(history) is str else history, sequel.text
    results = list(sequel.results)
    if sequel.replay == "id":
        body["previous_response_id"], history, turn = string(final_response(answer), "id"), [], []
        # The first turn's text may not reach the upstream again, and the nonce was in it.
        results, text = (results, first.nonce + text) if text else ([first.nonce + results[0], *results[1:]], None)
    elif sequel.replay == "documented" and client == CHAT:
        turn = [_documented(turn[0])]
    body[spec_of(client).endpoints.turns_key] = [
        *history,
        *turn,
        *_user_turn(client, list(zip(calls, results, strict=True)), text),
    ]
    return replace(first.request, body=dumps(body))


def _calls(client: Protocol, turn: list[JsonObject]) -> list[JsonObject]:
    if client == CHAT:
        return objects(turn, 0, "tool_calls")
    if client == GEMINI:
        return objects([part.get("functionCall") for part in objects(turn, 0, "parts")])
    items = objects(turn, 0, "content") if client == ANTHROPIC else turn
    return [item for item in items if item.get("type") in ("tool_use", "function_call", "custom_tool_call")]


def _documented(message: JsonObject) -> JsonObject:
    calls = [
        {key: call.get(key) for key in ("id", "type")}
        | {"function": {key: dig(call, "function", key) for key in ("name", "arguments")}}
        for call in objects(message, "tool_calls")
    ]
    return {"role": "assistant", "content": message["content"]} | ({"tool_calls": calls} if calls else {})


def _user_turn(client: Protocol, answered: list[tuple[JsonObject, str]], text: str | None) -> list[JsonObject]:
    texts = [text] if text else []
    parts: list[JsonObject]
    if client == ANTHROPIC:
        parts = [{"type": "tool_result", "tool_use_id": call.get("id"), "content": said} for call, said in answered]
        return [{"role": "user", "content": parts + [{"type": "text", "text": said} for said in texts]}]
    if client == GEMINI:
        parts = [
            {
                "functionResponse": {key: call[key] for key in ("id", "name") if key in call}
                | {"response": {"output": said}}
            }
            for call, said in answered
        ]
        return [{"role": "user", "parts": parts + [{"text": said} for said in texts]}]
    if client == CHAT:
        parts = [{"role": "tool", "tool_call_id": call.get("id"), "content": said} for call, said in answered]
    else:
        parts = [
            {"type": f"{call['type']}_output", "call_id": call.get("call_id"), "output": said}
            for call, said in answered
        ]
    return parts + [{"role": "user", "content": said} for said in texts]
