"""Why the response ended, held against what the client was told of it."""

from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.protocols.facts.responses import SHARED_STOP_REASONS
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Subject, Violation
from nyro_ir import AiResponse, StopReason
from nyro_ir.content import ContentBlock, Refusal, Text, ToolUse

RULES = RuleSet(Side.RESPONSE, Feature.STOP, Harm.MEANING, source=sources.STOP)
CHANGED = RULES.add(
    "response.stop-reason.changed",
    MUST,
    Change.CHANGED,
    "Agents decide what to do next by why the answer ended.",
    title="The stop reason is changed",
    follows=[FaultKind(Feature.STOP, Change.INVALID)],
)
LOST = RULES.add(
    "response.stop-reason.lost",
    MUST,
    Change.LOST,
    "A finished answer says why it ended.",
    title="A finished answer has no stop reason",
)
SEQUENCE = RULES.add(
    "response.stop-sequence.lost",
    MUST,
    Change.LOST,
    "A response names its stop sequence, where its protocol can.",
    sources.STOP_SEQUENCE,
    title="The response does not name its stop sequence",
)
INVALID_PASSED = RULES.add(
    "response.stop-reason.invalid-output-passed",
    MUST,
    Change.CHANGED,
    "A call or a text that the upstream declared invalid does not reach the client as a good one. It is left out, or "
    "ends with an error or with a stop reason that is not one of success.",
    sources.INVALID_OUTPUT,
    title="Output that the upstream declared invalid is passed on as good",
)
FAILURE_UNTOLD = RULES.add(
    "response.stop-reason.failure-untold",
    SHOULD,
    Change.CHANGED,
    "A model that failed to write its call or its answer does not seem to have finished.",
    sources.INVALID_OUTPUT,
    title="A model that failed seems to have finished",
)
UNMARKED = RULES.add(
    "response.refusal.unmarked",
    SHOULD,
    Change.LOST,
    "A client can tell a refusal from an answer.",
    sources.REFUSAL,
    title="A refusal looks like an ordinary answer",
    feature=Feature.REFUSAL,
)
UNSHARED_REASON = RULES.tolerance(
    "unshared-stop-reason", "A stop reason that only one protocol has may become any word, or an error."
)
REFUSAL_AS_STOP = RULES.tolerance(
    "refusal-as-stop", "A refusal that is marked as one in the content may end with the word for a plain stop."
)
INVALID_DROPPED = RULES.tolerance("invalid-output-dropped", "What the upstream declared invalid may be left out.")
EXACT_REASON = RULES.tolerance(
    "exact-stop-reason", "On a same-protocol route, a plain stop may become the word for what really happened."
)

REFUSALS = (StopReason.REFUSAL, StopReason.CONTENT_FILTER)
_ENDINGS = {
    StopReason.END_TURN: "came to its natural end",
    StopReason.STOP_SEQUENCE: "reached a stop sequence",
    StopReason.TOOL_USE: "ends in a tool call",
    StopReason.MAX_TOKENS: "was cut short by a token limit",
    StopReason.CONTENT_FILTER: "was stopped by a content filter",
    StopReason.REFUSAL: "is a refusal",
}
_FILTERED = ("filtered", "A filtered or refused answer", "a filtered one")
_KINDS_OF_END: dict[StopReason | None, tuple[str, str, str]] = {
    # A word that serves several of these, such as Gemini's STOP, is taken for the first.
    StopReason.END_TURN: ("stop", "A finished answer", "a plain stop"),
    StopReason.STOP_SEQUENCE: ("stop-sequence", "An answer that reached a stop sequence", "at a stop sequence"),
    StopReason.TOOL_USE: ("tool-call", "A tool call", "a tool call"),
    StopReason.MAX_TOKENS: ("token-limit", "An answer that a token limit cut short", "one that a token limit cut"),
    StopReason.CONTENT_FILTER: _FILTERED,
    StopReason.REFUSAL: _FILTERED,
}
"""For a cause: the name in its id, and the words for the upstream's ending and for the client's."""
_OTHER_END = ("other", "An answer with a stop reason of the vendor's own", "something else")


def without_invalid_output(sent: AiResponse, upstream: ParsedResponse, received: AiResponse, leg: Leg) -> AiResponse:
    """What is still owed where the gateway left out all blocks of a kind that the upstream declared invalid."""
    dropped = set(_invalid_kinds(upstream)) - set(map(type, received.content))
    owed = [block for block in sent.content if type(block) not in dropped]
    if leg.tolerates(INVALID_DROPPED, not leg.is_native and len(owed) < len(sent.content)):
        return replace(sent, content=owed)
    return sent


def compare_stops(
    sent: AiResponse, upstream: ParsedResponse, received: AiResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    sent_word, received_word = upstream.stop_word, client.stop_word

    def located(violation: Violation) -> Violation:
        return violation._replace(sent_at=upstream.places.of(sent_word), received_at=client.places.of(received_word))

    if not received_word:
        # Where the first choice is gone and another has a stop reason, the finding on the choices says so.
        lacks_first_choice = received.stop_reason is not None and len(received.alternatives) < len(sent.alternatives)
        if sent_word and not lacks_first_choice:
            lost = LOST(f"The upstream ended with {sent_word!r}, and the client got no stop reason.", sent=sent_word)
            if client.events is None and not sent.content:
                lost = lost.about("empty-answer", "An answer with no content has no stop reason")
            elif any(other.stop_reason for other in received.alternatives):
                lost = lost.about("one-choice", "Of several choices, only one gets a stop reason")
            yield located(lost)
    elif _invalid_kinds(upstream) and not leg.is_native and _is_good_end(received_word, leg.receiver):
        yield located(_report_invalid_output(upstream, received, received_word))
    elif _invalid_kinds(upstream) and not leg.is_native and _blames_a_filter(received_word, leg.receiver):
        message = (
            f"The model failed with {sent_word!r}, and the client was told {received_word!r}, as if it were blocked."
        )
        changed = CHANGED(message, sent=sent_word, received=received_word)
        yield located(changed.about("failure-as-filtered", "A model's invalid output ends as a filtered answer"))
    elif not leg.is_native or sent_word != received_word:
        yield from map(located, _compare_words(sent, sent_word, received, received_word, leg))
    elif sent.stop_sequence != received.stop_sequence:
        changed = SEQUENCE("The stop sequence changed.", sent=sent.stop_sequence, received=received.stop_sequence)
        yield from leg.missed("answer.stop-sequence", located(changed))


def _invalid_kinds(upstream: ParsedResponse) -> tuple[type[ContentBlock], ...]:
    return upstream.facts.stops.invalid_output.get(upstream.stop_word, ())


def _report_invalid_output(upstream: ParsedResponse, received: AiResponse, received_word: str) -> Violation:
    word, kinds = upstream.stop_word, _invalid_kinds(upstream)
    kept = {type(block) for block in received.content if type(block) in kinds and block != Text("")}
    if not kept:
        message = f"The model failed with {word!r}, and the client was told {received_word!r}, as for a good answer."
        return FAILURE_UNTOLD(message, sent=word, received=received_word)
    what = "call" if ToolUse in kept else "text"
    message = f"The upstream declared its {what} invalid with {word!r}, and the client got it with {received_word!r}."
    return INVALID_PASSED(message, sent=word, received=received_word)


def _compare_words(
    sent: AiResponse, sent_word: str, received: AiResponse, received_word: str, leg: Leg
) -> Iterator[Violation]:
    words = leg.receiver.responses.stops.words
    if leg.is_native and sent_word and not _is_plain(sent_word, leg.sender):
        message = f"The upstream ended with {sent_word!r}, and the client was told {received_word!r}."
        changed = CHANGED(message, sent=sent_word, received=received_word)
        yield changed._replace(subject=_subject(sent.stop_reason, received_word, leg))
    elif sent.stop_reason is None or sent.stop_reason not in SHARED_STOP_REASONS:
        promises_call = received_word in words[StopReason.TOOL_USE] and not _is_plain(received_word, leg.receiver)
        if promises_call and not any(type(block) is ToolUse for block in received.content):
            message = f"The client was told {received_word!r}, but its answer has no call."
            changed = CHANGED(message, sent=sent_word, received=received_word)
            yield changed._replace(subject=_subject(StopReason.END_TURN, received_word, leg))
        else:
            leg.tolerates(UNSHARED_REASON, sent.stop_reason is not None)
    elif received_word not in words[sent.stop_reason] or _blurs_stop_sequence(sent, sent_word, received_word, leg):
        ending, right_word = _ENDINGS[sent.stop_reason], words[sent.stop_reason][0]
        message = f"The answer {ending}, but the client was told {received_word!r} in place of {right_word!r}."
        changed = CHANGED(message, sent=sent_word, received=received_word)
        changed = changed._replace(subject=_subject(sent.stop_reason, received_word, leg))
        if sent.stop_reason in REFUSALS and _is_plain(received_word, leg.receiver):
            yield from _check_refusal_with_plain_stop(changed, received, leg)
        else:
            yield changed
    else:
        leg.tolerates(EXACT_REASON, leg.is_native)


def _blurs_stop_sequence(sent: AiResponse, sent_word: str, received_word: str, leg: Leg) -> bool:
    """Both ends have a word for a stop sequence. The upstream used its own, and the client got a plain stop."""
    if sent.stop_reason != StopReason.STOP_SEQUENCE or _is_plain(sent_word, leg.sender):
        return False
    own_word = leg.receiver.responses.stops.words[StopReason.STOP_SEQUENCE][0]
    return _is_plain(received_word, leg.receiver) and not _is_plain(own_word, leg.receiver)


def _subject(reason: StopReason | None, received_word: str, leg: Leg) -> Subject:
    words = leg.receiver.responses.stops.words
    told = next((other for other in _KINDS_OF_END if other and received_word in words[other]), None)
    (name, answer, _), (told_name, _, told_end) = (_KINDS_OF_END.get(one, _OTHER_END) for one in (reason, told))
    if name == told_name:
        return Subject("word", "The vendor's word for a stop reason is replaced by a like one")
    if (reason, told) == (StopReason.TOOL_USE, StopReason.END_TURN) and _has_no_word_for_calls(leg.sender):
        # The upstream's own word was passed on. Its reader has to tell the reason from the content.
        return Subject(
            f"{name}-as-{told_name}.from-{leg.source}", f"{answer} from {leg.sender.title} ends as {told_end}"
        )
    return Subject(f"{name}-as-{told_name}", f"{answer} ends as {told_end}")


def _has_no_word_for_calls(spec: ProtocolSpec) -> bool:
    return all(_is_plain(word, spec) for word in spec.responses.stops.words[StopReason.TOOL_USE])


def _check_refusal_with_plain_stop(changed: Violation, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    if leg.tolerates(REFUSAL_AS_STOP, any(type(block) is Refusal for block in received.content)):
        return
    was_marked_only_in_content = leg.sender.responses.content.has_refusal_blocks and _is_plain(changed.sent, leg.sender)
    if not was_marked_only_in_content:
        yield changed
    # A refusal whose words are gone has a finding for that, and so has one that became text in its own protocol.
    elif not leg.is_native and any(type(block) is Text and block.text for block in received.content):
        yield UNMARKED("A refusal reached the client as an ordinary answer.", received=changed.received)


def _is_good_end(word: str, spec: ProtocolSpec) -> bool:
    words = spec.responses.stops.words
    return word in words[StopReason.STOP_SEQUENCE] or word in words[StopReason.TOOL_USE] or _is_plain(word, spec)


def _blames_a_filter(word: str, spec: ProtocolSpec) -> bool:
    return not _is_plain(word, spec) and any(word in spec.responses.stops.words[reason] for reason in REFUSALS)


def _is_plain(word: str, spec: ProtocolSpec) -> bool:
    return word in spec.responses.stops.words[StopReason.END_TURN]
