"""What goes with a body: its content type, and the keys on either side of the gateway."""

from collections.abc import Iterator
from urllib.parse import unquote

from nyro_conformance.exchange import CallKind, Exchange, Reply, Request, UpstreamCall
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

_KEYS = "the target file, which names a key for each side"
RULES = RuleSet(Side.REQUEST, Feature.TRANSPORT, Harm.BREAKAGE)
TYPE_REFUSED = RULES.add(
    "request.content-type.refused",
    MUST,
    Change.INVALID,
    "A request is sent as application/json where the API refuses any other content type.",
    "OpenAI's error unsupported_content_type, quoted in openai/openai-openapi#502",
    title="The request has a content type that the upstream refuses",
)
TYPE_WRONG = RULES.add(
    "request.content-type",
    SHOULD,
    Change.INVALID,
    "The content type says that the body is JSON.",
    "RFC 9110, 8.3",
    title="The request's content type does not say JSON",
)
UPSTREAM_KEY_LEAKED = RULES.add(
    "gateway.upstream-key.leaked",
    MUST,
    Change.LEAKED,
    "The upstream's key never reaches a client, who could then spend it.",
    _KEYS,
    title="The upstream's key is shown to the client",
    side=Side.RESPONSE,
    harm=Harm.COST,
)
CLIENT_KEY_LEAKED = RULES.add(
    "gateway.client-key.leaked",
    MUST,
    Change.LEAKED,
    "The key that opens the gateway never reaches an upstream.",
    _KEYS,
    title="The client's key is sent to the upstream",
    harm=Harm.COST,
)


def judge_headers(exchange: Exchange) -> Iterator[Violation]:
    """No violation quotes a key, or the value that holds one."""
    keys = exchange.keys
    if keys.upstream and (place := _place_of(keys.upstream, exchange.reply)):
        yield UPSTREAM_KEY_LEAKED(f"The client got the upstream's key, in {place}.")
    for call in exchange.calls:
        if call.kind in (CallKind.GENERATION, CallKind.COUNT):
            yield from _check_content_type(call)
        if keys.client and (place := _place_of(keys.client, call.request)):
            yield CLIENT_KEY_LEAKED(f"The upstream got the key that is meant for the gateway alone, in {place}.")


def _check_content_type(call: UpstreamCall) -> Iterator[Violation]:
    header = call.request.headers.get("content-type", "")
    if header.partition(";")[0].strip().lower() != "application/json":
        rule = TYPE_REFUSED if spec_of(call.protocol).requests.refuses_other_content_types else TYPE_WRONG
        stated = f"as {header}" if header else "with no content type"
        yield rule(f"The request was sent upstream {stated}, and not as application/json.")


def _place_of(key: str, message: Request | Reply) -> str | None:
    places = {f"the header {name}": value for name, value in message.headers.items()}
    if isinstance(message, Request):
        places["the URL"] = message.path
    # Some JSON writers escape every slash.
    places["the body"] = message.body.decode("utf-8", "replace").replace("\\/", "/")
    return next((place for place, text in places.items() if key in text or key in unquote(text)), None)
