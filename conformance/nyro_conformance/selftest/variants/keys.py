"""Faults that let a key cross the gateway."""

from dataclasses import replace

from nyro_conformance.protocols.shared.variants.kinds import name_of
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir import AiErrorKind

CLIENT_KEY = "selftest-key-of-the-gateway"
UPSTREAM_KEY = "selftest-key-of-the-upstream"


async def forwards_all_headers(call: Call, send: Send) -> HttpResponse:
    async def send_with_them(outgoing: Call) -> HttpResponse:
        return await send(replace(outgoing, headers=call.headers | outgoing.headers))

    return await translate(call, send_with_them)


async def quotes_its_url_in_errors(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    message = f"POST /generate?key={UPSTREAM_KEY} failed: {(await response.read()).decode()}"
    return refusal(call.protocol, AiErrorKind.SERVER_ERROR, message, response.status)


async def returns_the_headers_it_sent(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    return replace(response, headers=response.headers | {"x-sent-authorization": f"Bearer {UPSTREAM_KEY}"})


def _fault(gateway: Gateway, rule: str, on: str) -> Variant:
    return Variant(name_of(gateway), gateway, (Scope.parse(on),), rule)


FAULTS = (
    _fault(forwards_all_headers, "gateway.client-key.leaked", "text/hello *:gemini json"),
    _fault(quotes_its_url_in_errors, "gateway.upstream-key.leaked", "errors/server *:gemini json"),
    _fault(returns_the_headers_it_sent, "gateway.upstream-key.leaked", "text/hello anthropic:openai-chat *"),
)
