"""OpenAI's error envelope, which Chat and Responses share."""

from typing import Any

from nyro_ir.codecs import same_vendor
from nyro_ir.codecs.shared.failures import by_status, read_envelope, replayed, status_for, word
from nyro_ir.errors import AiError
from nyro_ir.errors import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol

_TYPES_AND_CODES: dict[Kind, tuple[str, str | None]] = {
    Kind.INVALID_REQUEST: ("invalid_request_error", None),
    Kind.AUTHENTICATION_ERROR: ("invalid_request_error", "invalid_api_key"),
    Kind.AUTHORIZATION_ERROR: ("invalid_request_error", "permission_denied"),
    Kind.NOT_FOUND_ERROR: ("invalid_request_error", "not_found"),
    Kind.RATE_LIMIT_ERROR: ("rate_limit_error", "rate_limit_exceeded"),
    Kind.QUOTA_EXCEEDED: ("insufficient_quota", "insufficient_quota"),
    Kind.SERVER_ERROR: ("server_error", "server_error"),
    Kind.SERVICE_UNAVAILABLE: ("server_error", "server_is_overloaded"),
    Kind.TIMEOUT: ("server_error", "timeout"),
    Kind.CONTENT_FILTERED: ("invalid_request_error", "content_filter"),
    Kind.CONTEXT_LENGTH_EXCEEDED: ("invalid_request_error", "context_length_exceeded"),
    Kind.MODEL_NOT_AVAILABLE: ("invalid_request_error", "model_not_found"),
    Kind.UNEXPECTED_EOF: ("server_error", "server_error"),
    Kind.STREAM_MID_ERROR: ("unknown_error", None),
    Kind.UNKNOWN: ("unknown_error", None),
}
_DECISIVE = {
    "insufficient_quota": Kind.QUOTA_EXCEEDED,
    "quota": Kind.QUOTA_EXCEEDED,
    "context_length_exceeded": Kind.CONTEXT_LENGTH_EXCEEDED,
    "context_length": Kind.CONTEXT_LENGTH_EXCEEDED,
    "content_filter": Kind.CONTENT_FILTERED,
    "content_policy_violation": Kind.CONTENT_FILTERED,
    "model_not_found": Kind.MODEL_NOT_AVAILABLE,
}
"""Words that say more than the status does."""
_WITHOUT_STATUS = {code: kind for kind, (_, code) in reversed(_TYPES_AND_CODES.items()) if code} | {
    "invalid_request_error": Kind.INVALID_REQUEST,
    "invalid_prompt": Kind.INVALID_REQUEST,
    "authentication_error": Kind.AUTHENTICATION_ERROR,
    "permission_error": Kind.AUTHORIZATION_ERROR,
    "rate_limit_error": Kind.RATE_LIMIT_ERROR,
    "api_error": Kind.SERVER_ERROR,
    "internal_error": Kind.SERVER_ERROR,
    "overloaded_error": Kind.SERVICE_UNAVAILABLE,
    "service_unavailable": Kind.SERVICE_UNAVAILABLE,
    "slow_down": Kind.SERVICE_UNAVAILABLE,
    "vector_store_timeout": Kind.TIMEOUT,
}


def classify(status: int | None, detail: JsonObject, message: str) -> Kind:
    code, kind = word(detail, "code"), word(detail, "type")
    if decisive := _DECISIVE.get(code) or _DECISIVE.get(kind):
        return decisive
    if status is not None:
        return by_status(status, message)
    return _WITHOUT_STATUS.get(code) or _WITHOUT_STATUS.get(kind, Kind.UNKNOWN)


def read(status: int, body: Any, origin: Protocol) -> AiError:
    return read_envelope(status, body, origin, classify)


def write(error: AiError, target: Protocol) -> tuple[int, JsonObject]:
    as_it_came = None
    if error.origin is not None and same_vendor(error.origin, target):
        as_it_came = replayed(error, error.origin, classify)
    if as_it_came is not None and error.origin == target:
        return as_it_came
    kind, code = _TYPES_AND_CODES[error.root_kind]
    detail = {"message": error.message, "type": kind, "param": None, "code": code}
    if as_it_came is None:
        return status_for(error), {"error": detail}
    # The two protocols share their words, but a host or an event may have left out what a client requires.
    status, body = as_it_came
    words = {key: text for key in ("type", "param", "code") if (text := word(body["error"], key))}
    return status, {"error": detail | words}
