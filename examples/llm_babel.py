"""llm-babel, judged with no server: nyro-conformance run --target python:examples.llm_babel:LIBRARY"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from llm_transform import registry

from nyro_conformance.framing import SSE
from nyro_conformance.harness.library import Library
from nyro_conformance.protocols.registry import spec_of
from nyro_ir import Protocol

# llm-babel leaves these to its caller.
ENVELOPE = {"id": "answer-1", "model": "a-model", "created": 1767225600}
STAMPS = {
    "openai-chat": {"id": ENVELOPE["id"], "created": ENVELOPE["created"]},
    "openai-responses": {"id": ENVELOPE["id"], "created_at": ENVELOPE["created"]},
    "anthropic": {"id": ENVELOPE["id"]},
}


def format_of(protocol: str) -> str:
    return "anthropic-messages" if protocol == "anthropic" else protocol


def request(source: str, target: str, body: Any) -> Any:
    model = spec_of(Protocol(target)).endpoints.default_model
    return registry.materialize(registry.translate(format_of(source), format_of(target), body, model=model))


def response(source: str, target: str, body: Any) -> Any:
    answer = registry.materialize(registry.translate_response(format_of(source), format_of(target), body))
    return STAMPS.get(target, {}) | answer


def error(source: str, target: str, status: int, body: Any) -> tuple[int, Any]:
    return status, registry.materialize(registry.translate_error(format_of(source), format_of(target), body))


def stream(source: str, target: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """llm-babel works on parsed events, and leaves their framing to its caller."""
    events = [event.payload for event in SSE.read(b"".join(chunks)) if event.payload is not None]
    translated = registry.translate_stream(format_of(source), format_of(target), events, ENVELOPE)
    for event in registry.materialize(translated):
        name = f"event: {event['type']}\n" if target in ("anthropic", "openai-responses") else ""
        yield f"{name}data: {json.dumps(event)}\n\n".encode()
    if target == "openai-chat":
        yield b"data: [DONE]\n\n"


LIBRARY = Library("llm-babel", request, response, stream, error)
