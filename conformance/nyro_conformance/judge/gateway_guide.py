"""What an agent's published guide asks of a gateway, beyond what the protocol itself does."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.errors import read_error
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.protocols.facts.guide import GatewayGuide
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_ir import AiError, AiErrorKind, AiResponse


def _source(section: str) -> str:
    return f'"{section}" in Claude Code\'s gateway protocol reference, code.claude.com/docs/en/llm-gateway-protocol'


RULES = RuleSet(Side.RESPONSE, Feature.TRANSPORT, Harm.BREAKAGE, source=_source("Response headers"))
HEADER_NOT_FORWARDED = RULES.add(
    "request.header.lost",
    SHOULD,
    Change.LOST,
    "On Anthropic's own route each `anthropic-*` header arrives unchanged: new capabilities come as new headers.",
    _source("Forward as open lists"),
    title="A header of the vendor's never reaches the upstream",
    side=Side.REQUEST,
)
ATTRIBUTION_MERGED = RULES.add(
    "request.attribution.merged",
    MUST,
    Change.LOST,
    "No instruction is joined to Claude Code's attribution block, since Anthropic discards that block whole.",
    _source("System prompt attribution block"),
    title="Instructions are joined to the attribution block, which the vendor discards",
    side=Side.REQUEST,
    feature=Feature.INSTRUCTION,
    harm=Harm.MEANING,
)
ATTRIBUTION_MOVED = RULES.add(
    "request.attribution.moved",
    SHOULD,
    Change.MOVED,
    "Claude Code's attribution block reaches Anthropic as the first system block, or it enters the prompt.",
    _source("System prompt attribution block"),
    title="The attribution block is no longer the first of the instructions",
    side=Side.REQUEST,
    feature=Feature.INSTRUCTION,
    harm=Harm.COST,
    follows=[FaultKind(Feature.INSTRUCTION, Change.LOST)],
)
HEADER_NOT_RETURNED = RULES.add(
    "response.header.lost",
    SHOULD,
    Change.LOST,
    "On Anthropic's own route `x-should-retry` and `anthropic-ratelimit-unified-*` reach the client unchanged.",
    title="A header on retries or usage limits never reaches the client",
)
ID_REPEATED = RULES.add(
    "response.id.repeated",
    SHOULD,
    Change.CHANGED,
    "Each response has an id of its own. Claude Code joins messages that share one into a single turn of its history.",
    "Message.id in @anthropic-ai/sdk; runs of Claude Code 2.1.358",
    title="Two responses have the same id",
    feature=Feature.MESSAGE,
    harm=Harm.MEANING,
)
WAIT_NOT_SECONDS = RULES.add(
    "error.retry-after.not-seconds",
    SHOULD,
    Change.INVALID,
    "An Anthropic client gets Retry-After as whole seconds, and not as a date.",
    title="Retry-After is not a whole number of seconds",
    feature=Feature.ERROR,
    follows=[FaultKind(Feature.ERROR, Change.LOST, level=SHOULD)],
)
REWORDED = RULES.add(
    "error.message.reworded",
    SHOULD,
    Change.CHANGED,
    "Anthropic's message about a bad request is passed on as it is: Claude Code reads in it what to retry without.",
    _source("Automatic retry and error forwarding"),
    title="The upstream's message about a bad request is wrapped in other words",
    feature=Feature.ERROR,
    follows=[FaultKind(Feature.ERROR), FaultKind(Feature.ERROR, Change.INVALID, level=SHOULD)],
)
OVERFLOW_UNRECOGNISED = RULES.add(
    "error.overflow.unrecognised",
    SHOULD,
    Change.CHANGED,
    "An overflow that the upstream names by its code is told in words at which Claude Code compacts. At any other "
    "words it fails, on every later turn too.",
    f"{_source('Automatic retry and error forwarding')}; Menci/Floway#166",
    title="A full context is told in words that Claude Code does not know, so it never compacts",
    feature=Feature.ERROR,
    follows=[FaultKind(Feature.ERROR, Change.CHANGED), FaultKind(Feature.ERROR, Change.LOST)],
)
PINGS_LOST = RULES.add(
    "stream.ping.lost",
    SHOULD,
    Change.LOST,
    "While Anthropic sends only pings, the client gets something too, or its idle timeout ends the stream.",
    _source("Streaming"),
    title="The upstream's pings never reach the client",
    feature=Feature.STREAM,
    follows=[FaultKind(Feature.TRANSPORT), FaultKind(Feature.MESSAGE)],
)


def compare_requests_by_guide(sent: Request, received: Request, leg: Leg) -> Iterator[Violation]:
    guide = leg.sender.client.gateway_guide
    if guide is not None and leg.is_native:
        yield from _compare_headers(HEADER_NOT_FORWARDED, guide.forwarded(sent.headers), received.headers)
        yield from _compare_attribution(guide, sent, received)


def compare_responses_by_guide(upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    """`leg` is that of the request."""
    guide = leg.sender.client.gateway_guide
    if guide is None:
        return
    wait = client.reply.headers.get("retry-after")
    is_relayed = leg.is_native and wait == upstream.reply.headers.get("retry-after")
    if wait is not None and not wait.isdecimal() and not is_relayed:
        yield WAIT_NOT_SECONDS("The client is told to wait, but not in whole seconds.", received=wait)
    if leg.is_native:
        yield from _compare_headers(HEADER_NOT_RETURNED, guide.returned(upstream.reply.headers), client.reply.headers)
        yield from _compare_wording(guide, upstream, client)
        yield from _compare_pings(guide, upstream, client)
    elif upstream.facts.errors.has_codes_for_fine_kinds:
        yield from _compare_overflow(guide, upstream, client)


def _compare_headers(rule: Rule, owed: Mapping[str, str], received: Mapping[str, str]) -> Iterator[Violation]:
    """Their values are not quoted, since one that we do not know may be a secret."""
    if lost := [name for name, value in owed.items() if received.get(name) != value]:
        yield rule(f"These headers were dropped or changed: {', '.join(lost)}.")


def _compare_attribution(guide: GatewayGuide, sent: Request, received: Request) -> Iterator[Violation]:
    ours, theirs = (guide.instruction_blocks(parsed(request.body)) for request in (sent, received))
    if not ours or not guide.is_attribution(ours[0]) or theirs[:1] == ours[:1]:
        return
    first = theirs[0] if theirs else ""
    if first.startswith(guide.attribution_start) and any(text and text in first for text in ours[1:]):
        message = "An instruction stands in the attribution block, so the model will never see it."
        yield ATTRIBUTION_MERGED(message, sent=ours[0], received=first)
    else:
        message = "The upstream's instructions are not a list that begins with the client's attribution block."
        yield ATTRIBUTION_MOVED(message, sent=ours[0], received=first or None)


def compare_ids_by_guide(first: ParsedResponse, second: ParsedResponse) -> Iterator[Violation]:
    """Two responses to the client in one conversation. The upstream never gives both the same id."""
    guide = spec_of(first.protocol).client.gateway_guide
    if guide is None or not (first.reply.is_success and second.reply.is_success):
        return
    one, other = (next(filter(None, map(guide.response_id, response.payloads)), "") for response in (first, second))
    if one and one == other:
        yield ID_REPEATED("The response has the id of the one before it.", received=one)


def _compare_wording(guide: GatewayGuide, upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    if upstream.reply.status in guide.statuses_read_by_wording and not client.reply.is_success:
        sent, received = read_error(upstream).message, read_error(client).message
        if type(upstream.json) is dict and sent != received:
            yield REWORDED("The error's message is not the upstream's own.", sent=sent, received=received)


def _compare_overflow(guide: GatewayGuide, upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    sent, received = _stated_error(upstream), _stated_error(client)
    if sent is None or received is None or sent.root_kind != AiErrorKind.CONTEXT_LENGTH_EXCEEDED:
        return
    if not guide.overflow_words.search(client.reply.body.decode("utf-8", "replace")):
        message = 'The upstream\'s code says that the context is full, and the error does not say "prompt is too long".'
        yield OVERFLOW_UNRECOGNISED(
            message, sent=sent.message, received=received.message, received_at=client.places.of(received.message)
        )


def _stated_error(response: ParsedResponse) -> AiError | None:
    if not response.reply.is_success:
        return read_error(response)
    meaning = response.meaning() if response.ending.failed else None
    return meaning.error if isinstance(meaning, AiResponse) else None


def _compare_pings(guide: GatewayGuide, upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """One ping among other events is a mannerism. Two in a row stand for a pause, which comments can fill too."""
    has_pause = any(guide.is_ping(one) and guide.is_ping(other) for one, other in pairwise(upstream.payloads))
    is_kept_alive = any(map(guide.is_ping, client.payloads)) or b"\n:" in b"\n" + client.reply.body
    if has_pause and client.events and not is_kept_alive:
        yield PINGS_LOST("The upstream filled a pause with pings, and the client got none.")
