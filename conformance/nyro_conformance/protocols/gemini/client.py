"""How a client of Gemini asks, and carries a conversation on."""

from collections.abc import Iterator

from nyro_conformance.pointers import objects
from nyro_conformance.protocols.facts.client import (
    AgentMemory,
    CallResult,
    CandidateCount,
    ClientHabits,
    Received,
    Turn,
)
from nyro_conformance.protocols.shared.sdk_headers import JSON_HEADERS, PYTHON_VERSION
from nyro_ir.jsonio import JsonObject

_SDK = f"google-genai-sdk/3.12.0 gl-python/{PYTHON_VERSION}"


def _user_texts(body: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    for content in objects(body, "contents"):
        if content.get("role", "user") == "user":
            for part in objects(content, "parts"):
                yield part, "text"


def _write_candidate_count(body: JsonObject, count: int) -> None:
    body.setdefault("generationConfig", {})["candidateCount"] = count


def _model_turn(received: Received) -> Turn:
    parts = []
    for payload in received.payloads:
        parts += [part for part in objects(payload, "candidates", 0, "content", "parts") if part != {"text": ""}]
    return [{"role": "model", "parts": _joined(parts) if received.streamed else parts}]


def _joined(parts: list[JsonObject]) -> list[JsonObject]:
    """Streamed pieces of plain text become one part, since a gateway may put whitespace between separate parts."""
    joined: list[JsonObject] = []
    for part in parts:
        if joined and _is_plain_text(joined[-1]) and _is_plain_text(part):
            joined[-1]["text"] += part["text"]
        else:
            joined.append(part)
    return joined


def _is_plain_text(part: JsonObject) -> bool:
    return part.keys() == {"text"} and type(part["text"]) is str


def _kept_by_gemini_cli(turn: Turn) -> Turn:
    """It discards thoughts, keeps a signature only on a call, and signs an unsigned first call with a plain word."""
    parts: list[JsonObject] = []
    for part in objects(turn, 0, "parts"):
        if "functionCall" in part:
            parts.append({key: part[key] for key in ("functionCall", "thoughtSignature") if part.get(key)})
        elif part.get("text") and not part.get("thought"):
            parts.append({"text": part["text"]})
    if calls := [part for part in parts if "functionCall" in part]:
        calls[0].setdefault("thoughtSignature", "skip_thought_signature_validator")
    return [{"role": "model", "parts": _joined(parts)}]


def _calls_in(turn: Turn) -> list[JsonObject]:
    return objects([part.get("functionCall") for part in objects(turn, 0, "parts")])


def _user_turn(results: list[CallResult], text: str | None) -> Turn:
    parts: list[JsonObject] = []
    for result in results:
        names = {key: result.call[key] for key in ("id", "name") if key in result.call}
        parts.append({"functionResponse": names | {"response": {"output": result.text}}})
    if text:
        parts.append({"text": text})
    return [{"role": "user", "parts": parts}]


CLIENT = ClientHabits(
    headers=JSON_HEADERS | {"accept": "*/*", "user-agent": _SDK, "x-goog-api-client": _SDK},
    user_texts=_user_texts,
    identifier_paths=(("cachedContent",), ("cached_content",)),
    usage_switch=None,
    candidate_count=CandidateCount(
        read=lambda request: getattr(request.ext, "candidate_count", None),
        write=_write_candidate_count,
    ),
    expects_reasoning=lambda _request: False,
    hosted_tool_paths=(r"/ext/builtin_tools/\d+",),
    streamed_text_key="text",
    history=lambda body: body["contents"],
    model_turn=_model_turn,
    documented_turn=None,
    agent_memory=AgentMemory(_kept_by_gemini_cli, keeps_signatures=True),
    gateway_guide=None,
    calls_in=_calls_in,
    user_turn=_user_turn,
    replay_by_id=None,
)
