"""Errors in each protocol's forms, each with the kind that it means."""

from typing import Any, NamedTuple

from nyro_generators.dice import Dice
from nyro_generators.wire.templates import Scribe
from nyro_ir import AiErrorKind as Kind
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol


class Error(NamedTuple):
    protocol: Protocol
    status: int
    headers: dict[str, str]
    body: Any
    kind: Kind
    retry_after: float | None


class _Form(NamedTuple):
    kind: Kind
    status: int
    members: dict[str, Any]
    opening: str = ""
    """Some kinds are known only by how the message starts."""


def _openai(kind: Kind, status: int, name: str, code: str | None) -> _Form:
    return _Form(kind, status, {"type": name, "param": None, "code": code})


def _google(kind: Kind, status: int, name: str, opening: str = "", **detail: Any) -> _Form:
    return _Form(kind, status, {"code": status, "status": name} | ({"details": [detail]} if detail else {}), opening)


_OPENAI = (
    _openai(Kind.INVALID_REQUEST, 400, "invalid_request_error", None),
    _openai(Kind.AUTHENTICATION_ERROR, 401, "invalid_request_error", "invalid_api_key"),
    _openai(Kind.AUTHORIZATION_ERROR, 403, "permission_error", None),
    _openai(Kind.NOT_FOUND_ERROR, 404, "invalid_request_error", "not_found"),
    _openai(Kind.MODEL_NOT_AVAILABLE, 404, "invalid_request_error", "model_not_found"),
    _openai(Kind.RATE_LIMIT_ERROR, 429, "tokens", "rate_limit_exceeded"),
    _openai(Kind.QUOTA_EXCEEDED, 429, "insufficient_quota", "insufficient_quota"),
    _openai(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "invalid_request_error", "context_length_exceeded"),
    _openai(Kind.CONTENT_FILTERED, 400, "invalid_request_error", "content_filter"),
    _openai(Kind.SERVER_ERROR, 500, "server_error", None),
    _openai(Kind.SERVICE_UNAVAILABLE, 503, "server_error", "slow_down"),
    _openai(Kind.TIMEOUT, 504, "server_error", "timeout"),
)
_ANTHROPIC = (
    _Form(Kind.INVALID_REQUEST, 400, {"type": "invalid_request_error"}),
    _Form(Kind.INVALID_REQUEST, 413, {"type": "request_too_large"}),
    _Form(Kind.CONTEXT_LENGTH_EXCEEDED, 400, {"type": "invalid_request_error"}, "prompt is too long: "),
    _Form(Kind.QUOTA_EXCEEDED, 400, {"type": "invalid_request_error"}, "Your credit balance is too low. "),
    _Form(Kind.QUOTA_EXCEEDED, 402, {"type": "billing_error"}),
    _Form(Kind.AUTHENTICATION_ERROR, 401, {"type": "authentication_error"}),
    _Form(Kind.AUTHORIZATION_ERROR, 403, {"type": "permission_error"}),
    _Form(Kind.NOT_FOUND_ERROR, 404, {"type": "not_found_error"}),
    _Form(Kind.MODEL_NOT_AVAILABLE, 404, {"type": "not_found_error"}, "model: "),
    _Form(Kind.RATE_LIMIT_ERROR, 429, {"type": "rate_limit_error"}),
    _Form(Kind.SERVER_ERROR, 500, {"type": "api_error"}),
    _Form(Kind.TIMEOUT, 504, {"type": "timeout_error"}),
    _Form(Kind.SERVICE_UNAVAILABLE, 529, {"type": "overloaded_error"}),
)
_GEMINI = (
    _google(Kind.INVALID_REQUEST, 400, "INVALID_ARGUMENT"),
    _google(Kind.AUTHENTICATION_ERROR, 400, "INVALID_ARGUMENT", reason="API_KEY_INVALID"),
    _google(Kind.AUTHENTICATION_ERROR, 401, "UNAUTHENTICATED"),
    _google(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "INVALID_ARGUMENT", "The input token count exceeds the maximum. "),
    _google(Kind.AUTHORIZATION_ERROR, 403, "PERMISSION_DENIED"),
    _google(Kind.NOT_FOUND_ERROR, 404, "NOT_FOUND"),
    _google(Kind.MODEL_NOT_AVAILABLE, 404, "NOT_FOUND", "models/gemini-x is not found. "),
    _google(Kind.RATE_LIMIT_ERROR, 429, "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerMinute"}]),
    _google(Kind.QUOTA_EXCEEDED, 429, "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerDay"}]),
    _google(Kind.SERVER_ERROR, 500, "INTERNAL"),
    _google(Kind.SERVICE_UNAVAILABLE, 503, "UNAVAILABLE"),
    _google(Kind.TIMEOUT, 504, "DEADLINE_EXCEEDED"),
)
_FORMS = {CHAT: _OPENAI, RESPONSES: _OPENAI, ANTHROPIC: _ANTHROPIC, GEMINI: _GEMINI}
_FROM_A_PROXY = (
    (502, Kind.SERVER_ERROR),
    (402, Kind.QUOTA_EXCEEDED),
    (408, Kind.TIMEOUT),
    (418, Kind.UNKNOWN),
    (422, Kind.INVALID_REQUEST),
    (429, Kind.RATE_LIMIT_ERROR),
    (503, Kind.SERVICE_UNAVAILABLE),
)
_DELAYS: tuple[tuple[dict[str, str], float | None], ...] = (
    ({}, None),
    ({"Retry-After": "7"}, 7.0),
    ({"retry-after": "0"}, 0.0),
    ({"retry-after-ms": "1500"}, 1.5),
)


def roll_error(dice: Dice, protocol: Protocol) -> Error:
    scribe = Scribe(dice, quirks=True)
    headers, delay = dice.pick(_DELAYS)
    if dice.chance(20):
        status, kind = dice.pick(_FROM_A_PROXY)
        body = scribe.write((b"<html>No.</html>", b"", b"\xff\xfe", {"detail": Scribe.word}, {"error": Scribe.word}))
        return Error(protocol, status, headers, body, kind, delay)
    if protocol == GEMINI and dice.chance(8):
        return Error(protocol, 200, {}, {"promptFeedback": {"blockReason": "SAFETY"}}, Kind.CONTENT_FILTERED, None)
    return enveloped(scribe, protocol)._replace(headers=headers, retry_after=delay)


def enveloped(scribe: Scribe, protocol: Protocol) -> Error:
    """An error in the vendor's own envelope, which is also what a stream holds."""
    form = scribe.dice.pick(_FORMS[protocol])
    message = f"{form.opening}{scribe.word()} {scribe.palette.text()}"
    body = ({"type": "error"} if protocol == ANTHROPIC else {}) | {"error": {"message": message, **form.members}}
    return Error(protocol, form.status, {}, scribe.write(body), form.kind, None)
