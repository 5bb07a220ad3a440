"""The shape of an error body in each protocol."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_SOURCE = "the error types of the SDKs"
RULES = RuleSet(Side.RESPONSE, Feature.ERROR, Harm.BREAKAGE)
MALFORMED = RULES.add(
    "error.envelope.malformed", MUST, Change.INVALID, "An error has the members that the client's SDK reads.", _SOURCE
)
FOREIGN = RULES.add(
    "error.envelope.foreign", SHOULD, Change.INVALID, "An error is in the words of the client's own protocol.", _SOURCE
)

_OPENAI: dict[tuple[str, ...], type] = {("error", "message"): str, ("error", "type"): str}
_MEMBERS: dict[Protocol, dict[tuple[str, ...], type]] = {
    CHAT: _OPENAI,
    RESPONSES: _OPENAI,
    ANTHROPIC: {("type",): str, **_OPENAI},
    GEMINI: {("error", "message"): str, ("error", "code"): int, ("error", "status"): str},
}


def check_envelope(protocol: Protocol, body: Any) -> Iterator[Violation]:
    if protocol == GEMINI and type(body) is list and len(body) == 1:
        # So Google answers a request for a stream that is a JSON array.
        body = body[0]
    if type(body) is not dict:
        yield MALFORMED("The error's body is not a JSON object.")
    elif missing := [path for path, kind in _MEMBERS[protocol].items() if not _has(protocol, body, path, kind)]:
        members = ", ".join("/" + "/".join(path) for path in missing)
        yield MALFORMED(f"The error is not in the envelope of {protocol}: it lacks a valid {members}.", received=body)
    elif protocol != ANTHROPIC and body.get("type") == "error":
        yield FOREIGN("The error is in Anthropic's envelope.", received=body)


def _has(protocol: Protocol, body: Any, path: tuple[str, ...], kind: type) -> bool:
    """OpenAI's SDKs take a null `type` as they take a null `code`. Only its absence shows another envelope."""
    if protocol in (CHAT, RESPONSES) and path == ("error", "type") and type(body.get("error")) is dict:
        return type(body["error"].get("type", 0)) in (str, type(None))
    return type(dig(body, *path)) is kind
