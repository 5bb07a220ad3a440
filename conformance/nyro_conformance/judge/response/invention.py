"""Blocks, fields, counts and events that reached the client, and that nothing from the upstream accounts for."""

from collections.abc import Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.response.content import BLOCKS
from nyro_conformance.judge.response.fields import ECHOED_REQUEST
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.text import is_vendor_block
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.responses import Member
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, StopReason, Text, ToolUse

_SOURCE = "the response types of the vendors' SDKs"
RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.MEANING)
FIELD_INVENTED = RULES.add(
    "response.field.invented",
    SHOULD,
    Change.INVENTED,
    "A documented field that the upstream gave no ground for is left out, or has its default.",
    _SOURCE,
    title="The response gains a field that the upstream did not send",
)
COUNT_INVENTED = RULES.add(
    "response.usage.invented",
    MUST,
    Change.INVENTED,
    "The client is not told of searches or kinds of tokens that the upstream did not count.",
    _SOURCE,
    title="The client is told of usage that the upstream did not count",
    feature=Feature.USAGE,
    harm=Harm.COST,
)
UNASKED_USAGE = RULES.add(
    "stream.usage.unasked",
    SHOULD,
    Change.INVENTED,
    "A usage chunk has no choices, so a client that did not ask for it fails at `choices[0]`.",
    "include_usage of ChatCompletionStreamOptions in openai",
    title="A usage chunk is sent to a client that did not ask for it",
    feature=Feature.USAGE,
    harm=Harm.BREAKAGE,
)
COUNTERPART = RULES.tolerance(
    "response-counterpart", "What only the upstream's protocol has may become a block or a field of the client's."
)

_PLAIN_STOPS = (StopReason.END_TURN, StopReason.TOOL_USE)


def invented_blocks(upstream: ParsedResponse, received: AiResponse, at: BlockPointers, leg: Leg) -> Iterator[Violation]:
    """Between protocols. On a same-protocol route the blocks are compared one by one."""
    blocks = [block for block in received.content if is_vendor_block(block)]
    if not blocks or not isinstance(original := upstream.meaning(), AiResponse):
        return
    # Some of a client's own tools are called in blocks of their own.
    stand_for_calls = _count_calls(received) + len(blocks) == _count_calls(original)
    if not leg.tolerates(COUNTERPART, stand_for_calls or _has_more_than_the_core(upstream, original)):
        yield from BLOCKS.invented(blocks, at)


def invented_members(
    request: Request, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """One finding for each member, however many values it has within."""
    sent = upstream.documented_members.keys() if leg.is_native else set()
    added: dict[str, Member] = {}
    for key, member in client.documented_members.items():
        # An empty text says nothing, and neither does an object that has only its type.
        is_empty = key.endswith("/type") or all(value == "" for value in member.values)
        if key not in sent and not is_empty:
            added.setdefault(member.name, member)
    for member in added.values():
        is_echo = client.facts.content.echoes_request and dig(parsed(request.body), member.name)
        if leg.tolerates(ECHOED_REQUEST, is_echo) or leg.tolerates(COUNTERPART, _may_be_translated(upstream, leg)):
            continue
        rule = COUNT_INVENTED if member.is_count else FIELD_INVENTED
        message = f"The client got {member.name}, though the upstream sent nothing of the kind."
        yield rule(message, received=member.values[0], received_at=member.pointer).at_member(member.name)


def unasked_usage(request: Request, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    is_usage_event = leg.receiver.upstream.is_usage_event
    if is_usage_event is None or client.events is None:
        return
    if client.facts.usage.is_asked_for_in_stream(parsed(request.body)):
        return
    for pointer, payload in client.payloads_by_pointer.items():
        if is_usage_event(payload):
            message = "The client did not ask for token counts, and got a chunk that has nothing else."
            yield UNASKED_USAGE(message, received=payload, received_at=pointer)
            return


def _may_be_translated(upstream: ParsedResponse, leg: Leg) -> bool:
    if leg.is_native:
        return False
    original = upstream.meaning()
    if not isinstance(original, AiResponse):
        return True
    if original.stop_reason not in _PLAIN_STOPS or _has_further_counts(upstream):
        return True
    return _has_more_than_the_core(upstream, original)


def _has_further_counts(upstream: ParsedResponse) -> bool:
    """Such as the tokens of images, which the IR does not count."""
    counts = upstream.usage_members
    shared = {pointer for pointers in upstream.facts.usage.sums.values() for pointer in pointers}
    # A breakdown that has one part repeats its count.
    known = {0, *(count for pointer, count in counts.items() if pointer in shared)}
    return any(count not in known for count in counts.values())


def _has_more_than_the_core(upstream: ParsedResponse, original: AiResponse) -> bool:
    has_citations = any(type(block) is Text and block.citations for block in original.content)
    return has_citations or any(map(is_vendor_block, original.content)) or bool(upstream.documented_members)


def _count_calls(response: AiResponse) -> int:
    return sum(type(block) is ToolUse for block in response.content)
