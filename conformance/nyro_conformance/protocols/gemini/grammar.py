"""The grammar of a Gemini stream, where every chunk is a whole response object."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import integer, objects, string
from nyro_conformance.protocols.facts.validity import Ending, Grammar
from nyro_conformance.protocols.gemini.needed_members import chunk_parts
from nyro_conformance.protocols.shared.members import (
    MemberRule,
    located_objects,
)
from nyro_conformance.protocols.shared.stream_endings import has_error, looks_like_error
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

_SDK = "the stream reader and GenerateContentResponse in google-genai"
_DOCS = "Candidate.finishReason in the Gemini API reference"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.gemini", _SDK)
DONE = RULES.add(
    "stream.gemini.done-marker", MUST, Change.INVALID, "There is no [DONE]: Google's SDK raises on one.", _SDK
)
EVENT_NAME = RULES.add("stream.gemini.event-name", SHOULD, Change.INVALID, "Events have data only, and no name.", _SDK)
AFTER_FINISH = RULES.add(
    "stream.gemini.after-finish", MUST, Change.INVALID, "A finish reason says that the candidate is over.", _DOCS
)
FINISH_REPEATED = RULES.add(
    "stream.gemini.finish-repeated", SHOULD, Change.INVALID, "A candidate finishes once.", _DOCS
)

_CONTENT = ("text", "functionCall", "inlineData", "fileData", "executableCode", "codeExecutionResult")


def ending(events: list[Event]) -> Ending:
    return Ending(any(map(_finishes, events)), any(map(_fails, events)))


def _finishes(event: Event) -> bool:
    reasons = [string(candidate, "finishReason") for candidate in objects(event.payload, "candidates")]
    reasons.append(string(event.payload, "promptFeedback", "blockReason"))
    return any(reason and not reason.endswith("_UNSPECIFIED") for reason in reasons)


def _fails(event: Event) -> bool:
    """google-genai looks at the first key only."""
    return has_error(event) and next(iter(event.payload)) == "error"


def check_events(events: list[Event]) -> Iterator[Violation]:
    for event in events:
        number, pointer = event.number, event.pointer
        if event.is_done:
            yield DONE(f"Event {number} is [DONE].", received_at=pointer)
            continue
        if event.name:
            yield EVENT_NAME(f"Event {number} has an `event:` line.", received=event.name, received_at=pointer)
        yield from MEMBERS.check(f"event {number}", chunk_parts(pointer, event.payload, in_pieces=True))


def check_order(events: list[Event], whole: bool) -> Iterator[Violation]:
    finished: set[int] = set()
    for event in events:
        for position, (pointer, candidate) in enumerate(located_objects(event.payload, "candidates", event.pointer)):
            index = integer(candidate, "index")
            if index is None:
                index = position
            if index in finished and _has_content(candidate):
                message = f"Event {event.number} adds content after the finish reason."
                yield AFTER_FINISH(message, received=candidate["content"], received_at=f"{pointer}/content")
            if string(candidate, "finishReason") not in ("", "FINISH_REASON_UNSPECIFIED"):
                if index in finished:
                    message = f"Event {event.number} gives a second finish reason."
                    yield FINISH_REPEATED(message, received_at=f"{pointer}/finishReason")
                finished.add(index)


def _has_content(candidate: Any) -> bool:
    return any(part.get(key) for part in objects(candidate, "content", "parts") for key in _CONTENT)


GRAMMAR = Grammar(
    ending=ending,
    is_error=looks_like_error,
    is_skipped=lambda event: False,
    sends_bare_errors=True,
    check_events=check_events,
    check_order=check_order,
)
