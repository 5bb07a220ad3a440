"""A token count that the gateway answered: what it cost, what was counted, and what the client was told."""

from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import CallKind, Exchange, Request, UpstreamCall
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Ledger, Leg
from nyro_conformance.judge.case_terms import without_nonce
from nyro_conformance.judge.request.conversation import flatten, result_texts
from nyro_conformance.judge.request.defects import own_request_defects
from nyro_conformance.judge.request.leg import UNREADABLE, judge_request
from nyro_conformance.judge.validity.side_calls import (
    COUNT_REFUSED,
    check_count_request,
    check_count_response,
    within_count,
)
from nyro_conformance.pointers import integer
from nyro_conformance.protocols.facts.side_calls import CountedPrompt, TokenCount
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import counted_prompt
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiRequest, Protocol, ToolResult
from nyro_ir.jsonio import dumps

_GUIDES = "Anthropic's guide to token counting; Gemini's guide to tokens"
RULES = RuleSet(Side.RESPONSE, Feature.USAGE, Harm.COST, source=_GUIDES)
GENERATED = RULES.add(
    "endpoint.count.generated",
    MUST,
    Change.INVENTED,
    "A count is free, so it never makes the model write an answer.",
    title="A token count is sent upstream as a paid generation",
    side=Side.SERVER,
)
PROMPT_LOST = RULES.add(
    "endpoint.count.prompt-lost",
    MUST,
    Change.LOST,
    "The upstream counts the whole prompt: the instruction, the tools and every turn.",
    title="A token count leaves out part of the prompt",
    side=Side.REQUEST,
)
CHANGED = RULES.add(
    "endpoint.count.changed",
    MUST,
    Change.CHANGED,
    "The client gets the number that the upstream counted.",
    title="A token count is not the one that the upstream gave",
)
TOO_LOW = RULES.add(
    "endpoint.count.estimate-too-low",
    SHOULD,
    Change.LOST,
    "An estimate has at least one token for every two words of the prompt. Tokenizers give more than one for each.",
    title="An estimated token count is far too low for the prompt",
)
ESTIMATED = RULES.tolerance(
    "count-estimated", "A gateway may estimate a count, or the part of it that it does not ask the upstream for."
)
_WORDS_PER_TOKEN = 2
_PARTS_OF_A_PROMPT = {
    Feature.INSTRUCTION: "instruction",
    Feature.TEXT: "conversation",
    Feature.TOOL: "tools",
    Feature.TOOL_CALL: "calls or results",
    Feature.TOOL_RESULT: "calls or results",
    Feature.MEDIA: "attachments",
}
"""These words are part of the ids of causes."""
_UNTRANSLATED = "The prompt of a token count is not valid in the upstream's protocol"


def paid_generations(exchange: Exchange) -> Iterator[Violation]:
    for call in exchange.calls:
        if call.kind == CallKind.GENERATION:
            yield GENERATED(f"The client asked for a count, and the {call.protocol} upstream wrote an answer.")
            return


def judge_count(check: Check, exchange: Exchange, ledger: Ledger) -> Iterator[Violation]:
    """For a response with a status of success."""
    count = _count_of(check.route.client)
    yield from check_count_response(count, exchange.reply.body)
    told, pointer = integer(parsed(exchange.reply.body), count.count_key), f"/{count.count_key}"
    calls = [call for call in exchange.calls if call.kind == CallKind.COUNT and call.reply.is_success]
    if calls:
        call = calls[-1]
        leg, upstreams_key = Leg(check.route.client, call.protocol, ledger), _count_of(call.protocol).count_key
        counted = integer(parsed(call.reply.body), upstreams_key) or 0
        found = list(_judge_upstreams_count(check, exchange, call))
        is_partial = any(violation.rule is PROMPT_LOST for violation in found)
        if not (is_partial and told is not None and told > counted):
            yield from found
            if told is not None and told >= 0 and told != counted:
                message = f"The upstream counted {counted} tokens, and the client was told {told}."
                yield CHANGED(message, sent=counted, received=told, sent_at=f"/{upstreams_key}", received_at=pointer)
            return
        leg.tolerates(ESTIMATED)
        yield from (violation for violation in found if violation.rule is not PROMPT_LOST)
    if told is not None and told >= 0:
        ledger.tolerances.add(ESTIMATED)
        words = _count_words(check.golden.case.request)
        if told * _WORDS_PER_TOKEN < words:
            message = f"The prompt has {words} words, and the client was told that it has {told} tokens."
            yield TOO_LOW(message, received=told, received_at=pointer)


def _judge_upstreams_count(check: Check, exchange: Exchange, call: UpstreamCall) -> Iterator[Violation]:
    sent, received = (replace(one, body=without_nonce(one.body, exchange)) for one in (exchange.request, call.request))
    yield from check_count_request(_count_of(call.protocol), received)
    leg = Leg(check.route.client, call.protocol)
    asked, arrived = counted_prompt(leg.source, sent), counted_prompt(leg.target, received)
    if asked is None or arrived is None:
        return
    sent, received = _as_request(asked, sent), _as_request(arrived, received)
    found = list(judge_request(check.golden.case.request, sent, received, leg))
    defects = list(own_request_defects(sent, received, leg, found, check.snapshot))
    for violation in _faults_of_count(found, defects):
        yield within_count(violation, sent=asked, received=arrived)


def _faults_of_count(found: list[Violation], defects: list[Violation]) -> list[Violation]:
    """A gateway has other code for counts than for answers, so these have causes of their own: one for each bug."""
    refused = [one for one in defects if one.rule.level == MUST] + [one for one in found if one.rule is UNREADABLE]
    if refused:
        return [refused[0]._replace(rule=COUNT_REFUSED).about("prompt", _UNTRANSLATED)]
    # Settings change no count, so of all else that a request can get wrong only a lost part of the prompt matters.
    lost = [one for one in found if _is_lost_part(one)]
    lost_turns = [one for one in lost if one.rule.feature == Feature.TEXT]
    return [_as_uncounted(one) for one in lost_turns or lost]


def _is_lost_part(violation: Violation) -> bool:
    rule = violation.rule
    return rule.level == MUST and rule.change == Change.LOST and rule.feature in _PARTS_OF_A_PROMPT


def _as_uncounted(violation: Violation) -> Violation:
    part = _PARTS_OF_A_PROMPT[violation.rule.feature]
    return violation._replace(rule=PROMPT_LOST).about(part, f"A token count leaves out the {part}")


def _as_request(prompt: CountedPrompt, count: Request) -> Request:
    return Request(prompt.path, count.headers, dumps(prompt.body))


def _count_words(request: AiRequest) -> int:
    texts = [tool.description for tool in request.tools]
    for item in flatten(request):
        texts += result_texts(item.block) if isinstance(item.block, ToolResult) else [item.text]
    return sum(len(text.split()) for text in texts if text)


def _count_of(protocol: Protocol) -> TokenCount:
    count = spec_of(protocol).endpoints.token_count
    assert count is not None
    return count
