"""Why the response ended, held against what the client was told of it."""

from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.protocols.facts.responses import SHARED_STOP_REASONS
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, StopReason
from nyro_ir.content import Refusal, Text, ToolUse

RULES = RuleSet(Side.RESPONSE, Feature.STOP, Harm.MEANING)
CHANGED = RULES.add(
    "response.stop-reason.changed", MUST, Change.CHANGED, "Agents decide what to do next by why the answer ended."
)
LOST = RULES.add("response.stop-reason.lost", MUST, Change.LOST, "A finished answer says why it ended.")
SEQUENCE = RULES.add(
    "response.stop-sequence.lost", MUST, Change.LOST, "A response names its stop sequence, where its protocol can."
)
UNMARKED = RULES.add(
    "response.refusal.unmarked",
    SHOULD,
    Change.LOST,
    "A client can tell a refusal from an answer.",
    feature=Feature.REFUSAL,
)
UNSHARED_REASON = RULES.tolerance(
    "unshared-stop-reason", "A stop reason that only one protocol has may become any word, or an error."
)
REFUSAL_AS_STOP = RULES.tolerance(
    "refusal-as-stop", "A refusal that is marked as one in the content may end with the word for a plain stop."
)
EXACT_REASON = RULES.tolerance(
    "exact-stop-reason", "On a same-protocol route, a plain stop may become the word for what really happened."
)

REFUSALS = (StopReason.REFUSAL, StopReason.CONTENT_FILTER)


def compare_stops(
    sent: AiResponse, upstream: ParsedResponse, received: AiResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    sent_word, received_word = upstream.stop_word, client.stop_word

    def located(violation: Violation) -> Violation:
        return violation._replace(sent_at=upstream.places.of(sent_word), received_at=client.places.of(received_word))

    if not received_word:
        if sent_word:
            yield located(LOST("The answer does not say why it ended.", sent=sent_word))
    elif not leg.is_native or sent_word != received_word:
        yield from map(located, _compare_words(sent, sent_word, received, received_word, leg))
    elif sent.stop_sequence != received.stop_sequence:
        changed = SEQUENCE("The stop sequence changed.", sent=sent.stop_sequence, received=received.stop_sequence)
        yield from leg.missed("answer.stop-sequence", located(changed))


def _compare_words(
    sent: AiResponse, sent_word: str, received: AiResponse, received_word: str, leg: Leg
) -> Iterator[Violation]:
    words = leg.receiver.responses.stops.words
    if leg.is_native and sent_word and not _is_plain(sent_word, leg.sender):
        yield CHANGED("The stop reason changed.", sent=sent_word, received=received_word)
    elif sent.stop_reason is None or sent.stop_reason not in SHARED_STOP_REASONS:
        promises_call = received_word in words[StopReason.TOOL_USE] and not _is_plain(received_word, leg.receiver)
        if promises_call and not any(type(block) is ToolUse for block in received.content):
            message = "The answer says that it ended in a call, and has none."
            yield CHANGED(message, sent=sent_word, received=received_word)
        else:
            leg.tolerates(UNSHARED_REASON, sent.stop_reason is not None)
    elif received_word not in words[sent.stop_reason]:
        message = f"The answer ended by {sent.stop_reason}, which {leg.target} calls {words[sent.stop_reason][0]!r}."
        changed = CHANGED(message, sent=sent_word, received=received_word)
        if sent.stop_reason in REFUSALS and _is_plain(received_word, leg.receiver):
            yield from _check_refusal_with_plain_stop(changed, received, leg)
        else:
            yield changed
    else:
        leg.tolerates(EXACT_REASON, leg.is_native)


def _check_refusal_with_plain_stop(changed: Violation, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    if leg.tolerates(REFUSAL_AS_STOP, any(type(block) is Refusal for block in received.content)):
        return
    was_marked_only_in_content = leg.sender.responses.content.has_refusal_blocks and _is_plain(changed.sent, leg.sender)
    if not was_marked_only_in_content:
        yield changed
    # A refusal whose words are gone has a finding for that, and so has one that became text in its own protocol.
    elif not leg.is_native and any(type(block) is Text and block.text for block in received.content):
        yield UNMARKED("A refusal reached the client as an ordinary answer.", received=changed.received)


def _is_plain(word: str, spec: ProtocolSpec) -> bool:
    return word in spec.responses.stops.words[StopReason.END_TURN]
