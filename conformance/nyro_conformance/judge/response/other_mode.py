"""An upstream that ignores `stream`, held against what the client got."""

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.complaints import message_of
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.broken_streams import sdk_raises
from nyro_conformance.judge.response.defects import RELAYED
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse

RULES = RuleSet(Side.RESPONSE, Feature.MESSAGE, Harm.MEANING)
UNREAD = RULES.add(
    "response.mode.unread",
    MUST,
    Change.LOST,
    "An answer that comes in the mode which was not asked for is passed on or is told as an error. It never becomes a "
    "success that holds nothing.",
    sources.BODY,
    title="The answer of an upstream that ignores `stream` becomes an empty success",
)


def is_in_other_mode(upstream: ParsedResponse, request: Request, leg: Leg) -> bool:
    """`request` is the one that the upstream got."""
    return leg.sender.endpoints.asks_for_stream(request.path, parsed(request.body)) != (upstream.events is not None)


def compare_other_mode(
    violations: list[Violation], upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> list[Violation]:
    """`violations` are what the response would be charged with if the upstream had answered as it was asked."""
    if not violations or not client.reply.is_success or client.is_aborted or sdk_raises(client):
        return violations
    is_relayed = client.payloads == upstream.payloads or upstream.reply.body.strip() in client.reply.body
    if leg.tolerates(RELAYED, leg.is_native and is_relayed):
        return []
    received = client.meaning()
    if isinstance(received, AiResponse) and received.content:
        return violations
    what = "a request for a stream with a whole body" if upstream.events is None else "a plain request with a stream"
    got = "neither the answer nor an error"
    if client.events is None and message_of(client.json):
        got = "an error in its body, at which no SDK raises"
    return [UNREAD(f"The upstream answered {what}, and the client got a 200 with {got}.")]
