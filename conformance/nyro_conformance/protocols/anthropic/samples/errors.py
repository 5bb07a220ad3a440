"""Anthropic's errors."""

from nyro_conformance.protocols.facts.samples import ErrorForm, ErrorSamples
from nyro_ir.errors import AiErrorKind as Kind


def _error(kind: Kind, status: int, name: str, opening: str = "") -> ErrorForm:
    """Some kinds are known only by the `opening` of the message."""
    return ErrorForm(
        kind, status, {}, lambda message: {"type": "error", "error": {"message": opening + message, "type": name}}
    )


ERRORS = ErrorSamples(
    forms=(
        _error(Kind.INVALID_REQUEST, 400, "invalid_request_error"),
        _error(Kind.INVALID_REQUEST, 413, "request_too_large"),
        _error(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "invalid_request_error", "prompt is too long: "),
        _error(Kind.QUOTA_EXCEEDED, 400, "invalid_request_error", "Your credit balance is too low. "),
        _error(Kind.QUOTA_EXCEEDED, 402, "billing_error"),
        _error(Kind.AUTHENTICATION_ERROR, 401, "authentication_error"),
        _error(Kind.AUTHORIZATION_ERROR, 403, "permission_error"),
        _error(Kind.NOT_FOUND_ERROR, 404, "not_found_error"),
        _error(Kind.MODEL_NOT_AVAILABLE, 404, "not_found_error", "model: "),
        _error(Kind.RATE_LIMIT_ERROR, 429, "rate_limit_error"),
        _error(Kind.SERVER_ERROR, 500, "api_error"),
        _error(Kind.TIMEOUT, 504, "timeout_error"),
        _error(Kind.SERVICE_UNAVAILABLE, 529, "overloaded_error"),
    ),
    blocked_prompt=None,
    merged_kinds={Kind.CONTENT_FILTERED: Kind.INVALID_REQUEST},
)
