"""Gateways that count tokens, list models or meet a WebSocket upgrade in another way than the reference."""

from collections.abc import Callable
from dataclasses import replace

from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.side_calls import ModelList
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.shared.openai_models import MODEL_LIST
from nyro_conformance.protocols.side_calls import count_of, websocket_accept
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.side_calls import (
    answer_side_call,
    as_generation,
    as_json,
    count_response,
    estimate,
    not_served,
)
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir import AiRequest, decode_request, decode_response, encode_request
from nyro_ir.jsonio import dumps, loads


async def counts_by_generating(call: Call, send: Send) -> HttpResponse:
    answer = await translate(as_generation(call), send)
    usage = decode_response(call.protocol, await answer.read()).usage
    return count_response(call.protocol, (usage and usage.input_tokens) or 0)


async def answers_a_count_with_text(call: Call, send: Send) -> HttpResponse:
    return await translate(as_generation(call), send)


async def estimates(call: Call, _: Send) -> HttpResponse:
    return count_response(call.protocol, estimate(call.body))


def _leaving_out(remove: Callable[[AiRequest], None], gateway: Gateway) -> Gateway:
    async def partial_count(call: Call, send: Send) -> HttpResponse:
        generation = as_generation(call)
        request = decode_request(call.protocol, generation.body, path=generation.path, headers=call.headers)
        remove(request)
        wire = encode_request(call.protocol, request)
        count = count_of(call.protocol, Request(wire.path, call.headers, wire.content))
        return await gateway(replace(call, body=count.body), send)

    return partial_count


def _remove_tools(request: AiRequest) -> None:
    request.tools = []


def _keep_first_turn(request: AiRequest) -> None:
    request.messages, request.tools = request.messages[:1], []


async def _tokens_of(call: Call, response: HttpResponse) -> int:
    count = spec_of(call.protocol).endpoints.token_count
    assert count is not None
    return int(dig(loads(await response.read()), count.count_key))


async def estimates_the_tools(call: Call, send: Send) -> HttpResponse:
    counted = await _tokens_of(call, await _leaving_out(_remove_tools, answer_side_call)(call, send))
    return count_response(call.protocol, counted + estimate(call.body))


async def doubles_a_count(call: Call, send: Send) -> HttpResponse:
    return count_response(call.protocol, 2 * await _tokens_of(call, await answer_side_call(call, send)))


async def renames_a_count(call: Call, send: Send) -> HttpResponse:
    return as_json({"total_tokens": await _tokens_of(call, await answer_side_call(call, send))})


async def counts_with_a_limit(call: Call, send: Send) -> HttpResponse:
    async def with_limit(outgoing: Call) -> HttpResponse:
        return await send(replace(outgoing, body=dumps(loads(outgoing.body) | {"max_tokens": 4096})))

    return await answer_side_call(call, with_limit)


async def counts_and_then_denies_it(call: Call, send: Send) -> HttpResponse:
    await answer_side_call(call, send)
    return await _refusing(404)(call, send)


def _refusing(status: int) -> Gateway:
    async def gateway(call: Call, _: Send) -> HttpResponse:
        return not_served(call.protocol, status)

    return gateway


async def has_no_such_page(_call: Call, _: Send) -> HttpResponse:
    return HttpResponse(404, {"content-type": "text/plain"}, b"Not Found")


def _listing(model_list: ModelList) -> Gateway:
    async def gateway(_call: Call, _: Send) -> HttpResponse:
        return as_json(model_list.response(["small", "large"]))

    return gateway


async def relays(call: Call, send: Send) -> HttpResponse:
    return await send(call)


def _switching(accept: Callable[[str], str]) -> Gateway:
    async def gateway(call: Call, _: Send) -> HttpResponse:
        headers = {"connection": "upgrade", "upgrade": "websocket"}
        return HttpResponse(101, headers | {"sec-websocket-accept": accept(call.headers["sec-websocket-key"])}, b"")

    return gateway


def _count(name: str, gateway: Gateway, rule: str | None = None, on: str = "* * *") -> Variant:
    return Variant(name, gateway, (Scope.parse(on),), rule, call=CallKind.COUNT)


def _models(name: str, gateway: Gateway, rule: str | None = None, routes: str = "*") -> Variant:
    return Variant(name, gateway, (Scope("*", routes, "*"),), rule, call=CallKind.MODELS)


def _upgrade(name: str, gateway: Gateway, rule: str | None = None) -> Variant:
    return Variant(name, gateway, (Scope("*", "*", "*"),), rule, call=CallKind.UPGRADE)


_TEXT = "endpoints/count-text * json"
_COUNTED_TEXT = "endpoints/count-text *:anthropic,*:gemini json"
_COUNTED_TOOLS = "endpoints/count-tools *:anthropic,*:gemini,*:openai-responses json"
VARIANTS = (
    _count("counts-by-generating", counts_by_generating, "endpoint.count.generated", _TEXT),
    _count("answers-a-count-with-text", answers_a_count_with_text, "endpoint.count.generated", _COUNTED_TEXT),
    _count(
        "counts-without-tools",
        _leaving_out(_remove_tools, answer_side_call),
        "endpoint.count.prompt-lost",
        _COUNTED_TOOLS,
    ),
    _count(
        "estimates-the-first-turn",
        _leaving_out(_keep_first_turn, estimates),
        "endpoint.count.estimate-too-low",
        "endpoints/count-history *:openai-chat json",
    ),
    _count("doubles-a-count", doubles_a_count, "endpoint.count.changed", _COUNTED_TEXT),
    _count("renames-a-count", renames_a_count, "endpoint.count.unreadable", _TEXT),
    _count(
        "counts-with-a-limit",
        counts_with_a_limit,
        "endpoint.count.request-invalid",
        "endpoints/count-text *:anthropic json",
    ),
    _count("counts-and-then-denies-it", counts_and_then_denies_it, "endpoint.failed", _COUNTED_TEXT),
    _count("crashes-on-a-count", _refusing(500), "endpoint.failed", "endpoints/count-text *:gemini json"),
    _count("estimates-counts", estimates),
    _count("estimates-the-tools", estimates_the_tools, on=_COUNTED_TOOLS),
    _count("relays-a-count", relays, on=_TEXT),
    _count("has-no-count-404", has_no_such_page, on=_TEXT),
    _count("has-no-count-501", _refusing(501), on=_TEXT),
    _models("lists-in-one-shape", _listing(MODEL_LIST), "endpoint.models.unreadable", "gemini:*"),
    _models("lists-without-display-names", _listing(MODEL_LIST), "endpoint.models.incomplete", "anthropic:*"),
    _models("crashes-on-a-list", _refusing(500), "endpoint.failed", "*:gemini"),
    _models("relays-the-list", relays, routes="*:anthropic"),
    _models("has-no-list", has_no_such_page, routes="*:gemini"),
    _upgrade("refuses-an-upgrade-with-405", _refusing(405), "endpoint.websocket.slow-fallback"),
    _upgrade("echoes-the-websocket-key", _switching(str), "endpoint.websocket.slow-fallback"),
    _upgrade("accepts-an-upgrade", _switching(websocket_accept)),
)
