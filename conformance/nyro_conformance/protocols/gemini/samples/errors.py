"""Gemini's errors."""

from typing import Any

from nyro_conformance.protocols.facts.samples import ErrorForm, ErrorSamples
from nyro_ir.errors import AiErrorKind as Kind


def _error(kind: Kind, status: int, name: str, opening: str = "", **detail: Any) -> ErrorForm:
    """Some kinds are known only by the `opening` of the message, or by a detail."""
    members: dict[str, Any] = {"code": status, "status": name}
    if detail:
        members["details"] = [detail]
    return ErrorForm(kind, status, {}, lambda message: {"error": {"message": opening + message, **members}})


ERRORS = ErrorSamples(
    forms=(
        _error(Kind.INVALID_REQUEST, 400, "INVALID_ARGUMENT"),
        _error(Kind.AUTHENTICATION_ERROR, 400, "INVALID_ARGUMENT", reason="API_KEY_INVALID"),
        _error(Kind.AUTHENTICATION_ERROR, 401, "UNAUTHENTICATED"),
        _error(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "INVALID_ARGUMENT", "The input token count exceeds the maximum. "),
        _error(Kind.AUTHORIZATION_ERROR, 403, "PERMISSION_DENIED"),
        _error(Kind.NOT_FOUND_ERROR, 404, "NOT_FOUND"),
        _error(Kind.MODEL_NOT_AVAILABLE, 404, "NOT_FOUND", "models/gemini-x is not found. "),
        _error(Kind.RATE_LIMIT_ERROR, 429, "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerMinute"}]),
        _error(Kind.QUOTA_EXCEEDED, 429, "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerDay"}]),
        _error(Kind.SERVER_ERROR, 500, "INTERNAL"),
        _error(Kind.SERVICE_UNAVAILABLE, 503, "UNAVAILABLE"),
        _error(Kind.TIMEOUT, 504, "DEADLINE_EXCEEDED"),
    ),
    blocked_prompt={"promptFeedback": {"blockReason": "SAFETY"}},
    merged_kinds={},
)
