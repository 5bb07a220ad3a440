"""Anthropic errors."""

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
from nyro_ir.errors import AiError
from nyro_ir.errors import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC as ME

_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "api_error": 500,
    "timeout_error": 504,
    "overloaded_error": 529,
}
_TYPE_OF_STATUS = {status: kind for kind, status in _STATUS_OF_TYPE.items() if status != 413} | {408: "timeout_error"}
_UNUSUAL_STATUS = {Kind.QUOTA_EXCEEDED: 402, Kind.SERVICE_UNAVAILABLE: 529}
_TOO_LONG = re.compile(r"prompt is too long|exceed context limit", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credit balance|spend(?:ing)? limit|usage limits?\b", re.IGNORECASE)


def classify(status: int | None, detail: JsonObject, message: str) -> Kind:
    kind = word(detail, "type")
    status = status or _STATUS_OF_TYPE.get(kind)
    if kind == "overloaded_error":
        return Kind.SERVICE_UNAVAILABLE
    if kind == "billing_error" or (status in (400, 403, 429) and _NO_CREDIT.search(message)):
        return Kind.QUOTA_EXCEEDED
    if kind == "context_length_exceeded" or (status == 400 and _TOO_LONG.search(message)):
        return Kind.CONTEXT_LENGTH_EXCEEDED
    return by_status(status, message)


def read(status: int, body: Any) -> AiError:
    return read_envelope(status, body, ME, classify)


def write(error: AiError) -> tuple[int, JsonObject]:
    if as_it_came := replayed(error, ME, classify):
        return as_it_came
    kind, message = error.root_kind, error.message
    status = _UNUSUAL_STATUS.get(kind) or status_for(error)
    if kind == Kind.CONTEXT_LENGTH_EXCEEDED:
        message = with_wording(message, _TOO_LONG, "prompt is too long: ")
    elif kind == Kind.MODEL_NOT_AVAILABLE:
        message = with_wording(message, NO_SUCH_MODEL, "model: ")
    name = _TYPE_OF_STATUS.get(status) or ("api_error" if status >= 500 else "invalid_request_error")
    return status, {"type": "error", "error": {"type": name, "message": message}}
