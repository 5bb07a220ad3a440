"""The members of a message that the AI SDK needs, beyond those that Anthropic's SDKs do."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.members import Members, Part, located_objects
from nyro_conformance.protocols.shared.strict_members import AI_SDK, NO_DELTA, check_strictly
from nyro_conformance.rules import Violation

_WEB_CITATION: Members = {"url": str, "cited_text": str, "encrypted_index": str}


def check_body(body: Any) -> Iterator[Violation]:
    return check_strictly(AI_SDK, "the answer", _body_parts(body))


def _body_parts(body: Any) -> Iterator[Part]:
    for pointer, block in located_objects(body, "content"):
        if block.get("type") == "thinking":
            yield Part("the thinking block", pointer, block, {"signature": str})
        for place, citation in located_objects(block, "citations", pointer):
            yield from _citation_parts(place, citation)


def check_event(event: Event) -> Iterator[Violation]:
    yield from check_strictly(AI_SDK, f"event {event.number}", _event_parts(event))
    if event.type == "content_block_start" and (text := string(event.payload, "content_block", "text")):
        message = f"Event {event.number} opens a block with text in it, which no delta carries."
        yield NO_DELTA(message, received=text, received_at=f"{event.pointer}/content_block/text")


def _event_parts(event: Event) -> Iterator[Part]:
    if event.type == "message_start" and type(usage := dig(event.payload, "message", "usage")) is dict:
        yield Part("the usage", f"{event.pointer}/message/usage", usage, {"input_tokens": int})
    yield from _citation_parts(f"{event.pointer}/delta/citation", dig(event.payload, "delta", "citation"))


def _citation_parts(pointer: str, citation: Any) -> Iterator[Part]:
    if string(citation, "type") == "web_search_result_location":
        yield Part("the citation", pointer, citation, _WEB_CITATION)
