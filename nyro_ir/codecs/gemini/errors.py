"""Gemini errors."""

import re
from typing import Any

from nyro_ir.codecs.shared.failures import (
    NO_SUCH_MODEL,
    by_status,
    read_envelope,
    replayed,
    status_for,
    with_wording,
    word,
)
from nyro_ir.codecs.shared.writer import present
from nyro_ir.errors import AiError
from nyro_ir.errors import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import GEMINI as ME

_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_STATUS_OF_NAME = {name: status for status, name in _STATUS_NAMES.items()}
_RPC = "type.googleapis.com/google.rpc."
_TOO_LONG = re.compile(r"input token count", re.IGNORECASE)
_NO_ALLOWANCE = re.compile(r"\blimit: 0\b")
_DELAY = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)s")


def classify(status: int | None, detail: JsonObject, message: str) -> Kind:
    status = status or _STATUS_OF_NAME.get(word(detail, "status"))
    details = _objects(detail, "details") + _objects(detail, "errors")
    reasons = {word(item, "reason") for item in (detail, *details)}
    if status == 400 and "API_KEY_INVALID" in reasons:
        return Kind.AUTHENTICATION_ERROR
    if status == 400 and _TOO_LONG.search(message):
        return Kind.CONTEXT_LENGTH_EXCEEDED
    if status == 429:
        violations = [violation for item in details for violation in _objects(item, "violations")]
        spent = any("PerDay" in word(item, "quotaId") or item.get("quotaValue") in ("0", 0) for item in violations)
        if spent or "quotaExceeded" in reasons or _NO_ALLOWANCE.search(message):
            return Kind.QUOTA_EXCEEDED
    return by_status(status, message)


def read(status: int, body: Any) -> AiError:
    feedback = body.get("promptFeedback") if status == 200 and type(body) is dict else None
    error = blocked(feedback) or read_envelope(status, body, ME, classify)
    for item in _objects(error.extra.get("error", {}), "details"):
        if delay := _DELAY.fullmatch(word(item, "retryDelay")):
            error.retry_after = float(delay[1])
    return error


def blocked(feedback: object) -> AiError | None:
    """The error that a 200 reports when the prompt itself was blocked."""
    if type(feedback) is not dict or not (reason := word(feedback, "blockReason") or word(feedback, "block_reason")):
        return None
    return AiError(
        Kind.CONTENT_FILTERED, word(feedback, "blockReasonMessage") or f"The prompt was blocked: {reason}", 200
    )


def write(error: AiError) -> tuple[int, JsonObject]:
    if as_it_came := replayed(error, ME, classify):
        return as_it_came
    kind, message = error.root_kind, error.message
    if kind == Kind.CONTENT_FILTERED:
        return 200, {"promptFeedback": {"blockReason": "SAFETY", "blockReasonMessage": message}}
    status = 429 if kind == Kind.QUOTA_EXCEEDED else status_for(error)
    details: list[JsonObject] = []
    if kind == Kind.CONTEXT_LENGTH_EXCEEDED:
        message = with_wording(message, _TOO_LONG, "The input token count is too large: ")
    elif kind == Kind.MODEL_NOT_AVAILABLE:
        message = with_wording(message, NO_SUCH_MODEL, "The model is not found: ")
    elif kind == Kind.QUOTA_EXCEEDED:
        details.append({"@type": f"{_RPC}QuotaFailure", "violations": [{"quotaId": "GenerateRequestsPerDay"}]})
    if error.retry_after is not None:
        seconds = f"{error.retry_after:.3f}".rstrip("0").rstrip(".")
        details.append({"@type": f"{_RPC}RetryInfo", "retryDelay": f"{seconds}s"})
    name = _STATUS_NAMES.get(status) or ("INTERNAL" if status >= 500 else "UNKNOWN")
    return status, {"error": present({"code": status, "message": message, "status": name, "details": details or None})}


def _objects(container: JsonObject, key: str) -> list[JsonObject]:
    items = container.get(key)
    return [item for item in items if type(item) is dict] if type(items) is list else []
