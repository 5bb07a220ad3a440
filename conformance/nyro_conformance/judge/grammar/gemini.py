"""The grammar of a Gemini stream, where every chunk is a whole answer object."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar.members import MemberRule
from nyro_conformance.judge.grammar.shapes import gemini_answer
from nyro_conformance.pointers import integer, objects, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import Event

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


def check_events(events: list[Event]) -> Iterator[Violation]:
    for event in events:
        if event.is_done:
            yield DONE(f"Event {event.number} is [DONE].")
            continue
        if event.name:
            yield EVENT_NAME(f"Event {event.number} has an `event:` line.", received=event.name)
        yield from MEMBERS.check(f"event {event.number}", gemini_answer(event.payload, in_pieces=True))


def check_order(events: list[Event], whole: bool) -> Iterator[Violation]:
    finished: set[int] = set()
    for event in events:
        for position, candidate in enumerate(objects(event.payload, "candidates")):
            index = integer(candidate, "index")
            index = position if index is None else index
            if index in finished and _has_content(candidate):
                yield AFTER_FINISH(
                    f"Event {event.number} adds content after the finish reason.", received=candidate["content"]
                )
            if string(candidate, "finishReason") not in ("", "FINISH_REASON_UNSPECIFIED"):
                if index in finished:
                    yield FINISH_REPEATED(f"Event {event.number} gives a second finish reason.")
                finished.add(index)


def _has_content(candidate: Any) -> bool:
    return any(part.get(key) for part in objects(candidate, "content", "parts") for key in _CONTENT)
