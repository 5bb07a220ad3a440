"""A gateway that answers without calling the upstream."""

from nyro_conformance.exchange import Exchange
from nyro_conformance.framing import parsed
from nyro_conformance.judge.case_terms import without_nonce
from nyro_conformance.judge.complaints import with_complaint
from nyro_conformance.judge.request.sources import TURNS
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation

RULES = RuleSet(Side.SERVER, Feature.MESSAGE, Harm.BREAKAGE)
REFUSED = RULES.add(
    "gateway.refused",
    MUST,
    Change.FAILED,
    "A request that both protocols can express is passed on.",
    "the request types in the official SDKs of both protocols; RFC 9110, 3.7: a gateway translates and forwards",
    title="A valid request is refused",
)
NOT_CALLED = RULES.add(
    "gateway.upstream-not-called",
    MUST,
    Change.FAILED,
    "An answer comes from the upstream.",
    "RFC 9110, 3.7: a gateway forwards what it receives; RFC 9111, 4: even a cache forwards a POST before it answers",
    title="The client gets an answer that no upstream gave",
)
OWN_ANSWER_REFUSED = RULES.add(
    "replay.refused",
    MUST,
    Change.FAILED,
    "The gateway takes its own answer back as history.",
    TURNS,
    title="The gateway refuses its own answer as history",
    side=Side.REQUEST,
)
COMPRESSED = RULES.add(
    "gateway.compressed-request",
    SHOULD,
    Change.FAILED,
    "A compressed request is decoded, or refused with 415.",
    "RFC 9110, 8.4",
    title="A compressed request is taken for JSON",
    feature=Feature.TRANSPORT,
)
CONTENT_TOO_LARGE = 413
UNSUPPORTED_MEDIA_TYPE = 415
_ABOUT_CONTENT = frozenset({400, CONTENT_TOO_LARGE, UNSUPPORTED_MEDIA_TYPE, 422})
"""Other statuses speak of the key, the route or the load, and tell a client nothing of what it may not send."""


def is_about_content(exchange: Exchange) -> bool:
    return exchange.reply.status in _ABOUT_CONTENT


def too_large(padding: int) -> Violation:
    message = f"The gateway answered 413 to a body of {padding:,} bytes. The vendors take 20 MB or more."
    refused = REFUSED(message, received=CONTENT_TOO_LARGE)
    return refused.about("size", "A request the size of one photograph is refused as too large")


def upstream_not_called(exchange: Exchange, refused: Rule) -> Violation:
    reply, body = exchange.reply, without_nonce(exchange.reply.body, exchange)
    told = parsed(body) or body.decode("utf-8", "replace")
    if reply.is_success:
        return NOT_CALLED("The gateway answered without calling the upstream.", received=told)
    message = f"The gateway answered {reply.status} without calling the upstream."
    return with_complaint(refused(message, received=told), told)
