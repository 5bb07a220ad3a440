"""The grammar of a Gemini stream, where every chunk is a whole response object."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import Event, Form
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.gemini.needed_members import chunk_parts
from nyro_conformance.protocols.shared.members import (
    MemberRule,
    located_objects,
)
from nyro_conformance.protocols.shared.stream_endings import has_error, looks_like_error
from nyro_conformance.protocols.shared.stream_forms import BOM, by_meaning
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

_SDK = "the stream reader and GenerateContentResponse in google-genai"
_READERS = "the stream readers of google-genai and @google/genai"
_CHATS = "Chat.send_message_stream in google-genai; Chat.sendMessageStream in @google/genai"
_DOCS = "Candidate.finishReason in the Gemini API reference"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.gemini", _SDK)
DONE = RULES.add(
    "stream.gemini.done-marker",
    MUST,
    Change.INVALID,
    "There is no [DONE]: Google's SDK raises on one.",
    _SDK,
    title="A Gemini stream ends with [DONE]",
)
EVENT_NAME = RULES.add(
    "stream.gemini.event-name",
    MUST,
    Change.INVALID,
    "There is no `event:` line: the Python SDK raises on one, and the Node SDK skips its event.",
    _READERS,
    title="A Gemini stream has `event:` lines",
)
COMMENT = RULES.add(
    "stream.gemini.comment",
    MUST,
    Change.INVALID,
    "There is no comment: the Python SDK raises on one.",
    _READERS,
    title="A Gemini stream has comments",
)
NO_SPACE = RULES.add(
    "stream.gemini.no-space",
    MUST,
    Change.INVALID,
    "A space follows `data:`, or the Python SDK raises.",
    _READERS,
    title="A Gemini stream has no space after `data:`",
)
OTHER_LINE = RULES.add(
    "stream.gemini.other-line",
    MUST,
    Change.INVALID,
    "There is no `id:`, `retry:` or other such line: the Python SDK raises on one, and the Node SDK skips its event.",
    _READERS,
    title="A Gemini stream has `id:`, `retry:` or other such lines",
)
MULTILINE = RULES.add(
    "stream.gemini.multiline",
    MUST,
    Change.INVALID,
    "An event has one `data:` line, or the Node SDK throws.",
    _READERS,
    title="A Gemini event has several `data:` lines",
)
LINE_ENDS = RULES.add(
    "stream.gemini.line-ends",
    MUST,
    Change.INVALID,
    "An event ends with two line ends of one kind, or the Node SDK throws.",
    _READERS,
    title="A Gemini stream mixes its line ends",
)
EMPTY_CHUNK = RULES.add(
    "stream.gemini.empty-chunk",
    MUST,
    Change.INVALID,
    "Each chunk of an answer has a part, be it an empty text, or the SDKs' chats leave the turn out of their history.",
    _CHATS,
    title="A Gemini stream has a chunk with no part",
)
ROLE = RULES.add(
    "stream.gemini.role",
    MUST,
    Change.INVALID,
    "Each chunk's content has a role, or the Node SDK's chat leaves the answer out of its history.",
    _CHATS,
    title="A Gemini chunk has no role",
)
AFTER_FINISH = RULES.add(
    "stream.gemini.after-finish",
    MUST,
    Change.INVALID,
    "No content follows the finish reason of its candidate.",
    by_meaning(f"{_DOCS} says that the model has stopped, and clients act on it"),
    title="Content follows the finish reason in a Gemini stream",
)
FINISH_REPEATED = RULES.add(
    "stream.gemini.finish-repeated",
    SHOULD,
    Change.INVALID,
    "A candidate finishes once.",
    _DOCS,
    title="A Gemini stream finishes twice",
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
        if event.name is not None:
            yield EVENT_NAME(f"Event {number} has an `event:` line.", received=event.name, received_at=pointer)
        yield from MEMBERS.check(f"event {number}", chunk_parts(pointer, event.payload, in_pieces=True))


def check_order(events: list[Event], whole: bool, _: Asked) -> Iterator[Violation]:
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
    if whole:
        yield from _check_history([event for event in events if not event.is_done])


def _check_history(events: list[Event]) -> Iterator[Violation]:
    """A chat keeps the first candidate of each chunk. An answer that is empty or was blocked is rightly left out."""
    candidates = [dig(event.payload, "candidates", 0) for event in events]
    reasons = {string(candidate, "finishReason").upper() for candidate in candidates}
    if not any(map(_has_content, candidates)) or not reasons & {"STOP", "MAX_TOKENS"}:
        return
    for event, candidate in zip(events, candidates, strict=True):
        parts = objects(candidate, "content", "parts")
        if not parts or not all(parts):
            what = "a part that is `{}`" if parts else "no part"
            message = f"Event {event.number} has {what}, so an SDK's chat leaves the answer out of its history."
            empty = EMPTY_CHUNK(message, received_at=event.pointer)
            yield empty if candidate else empty.about("no-candidate", "A Gemini stream has a chunk with no candidate")
        elif not string(candidate, "content", "role"):
            pointer = f"{event.pointer}/candidates/0/content"
            yield ROLE(f"The content of event {event.number} has no role.", received_at=pointer)


def _has_content(candidate: Any) -> bool:
    return any(part.get(key) for part in objects(candidate, "content", "parts") for key in _CONTENT)


GRAMMAR = Grammar(
    ending=ending,
    is_error=looks_like_error,
    is_skipped=lambda event: False,
    stops_at_done=False,
    form_rules={
        Form.BOM_ON_DATA: BOM,
        Form.BOM_ON_NAME: BOM,
        Form.BOM_ON_OTHER: BOM,
        Form.COMMENT: COMMENT,
        Form.NO_SPACE: NO_SPACE,
        Form.OTHER_LINE: OTHER_LINE,
        Form.MULTILINE: MULTILINE,
        Form.MIXED_LINE_ENDS: LINE_ENDS,
        Form.NAME_ALONE: EVENT_NAME,
        Form.ERROR_ALONE: EVENT_NAME,
    },
    standalone=frozenset({EVENT_NAME, EMPTY_CHUNK, ROLE}),
    sends_bare_errors=True,
    check_events=check_events,
    check_order=check_order,
)
