"""Bedrock's errors. The kind is in a header, and the body has only the message."""

from nyro_conformance.protocols.bedrock.endpoints import ERROR_TYPE
from nyro_conformance.protocols.facts.samples import ErrorForm, ErrorSamples
from nyro_ir.errors import AiErrorKind as Kind

_SUFFIX = ":http://internal.amazon.com/coral/com.amazon.bedrock/"


def _error(kind: Kind, status: int, name: str, opening: str = "") -> ErrorForm:
    """Some kinds are known only by the `opening` of the message."""
    return ErrorForm(kind, status, {ERROR_TYPE: name}, lambda message: {"message": opening + message})


ERRORS = ErrorSamples(
    forms=(
        _error(Kind.INVALID_REQUEST, 400, "ValidationException"),
        _error(Kind.INVALID_REQUEST, 400, f"ValidationException{_SUFFIX}"),
        _error(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "ValidationException", "Input is too long for requested model. "),
        _error(Kind.MODEL_NOT_AVAILABLE, 400, "ValidationException", "The provided model identifier is invalid. "),
        _error(Kind.QUOTA_EXCEEDED, 400, "ServiceQuotaExceededException"),
        _error(Kind.AUTHENTICATION_ERROR, 403, "UnrecognizedClientException"),
        _error(Kind.AUTHORIZATION_ERROR, 403, "AccessDeniedException"),
        _error(Kind.NOT_FOUND_ERROR, 404, "ResourceNotFoundException"),
        _error(Kind.TIMEOUT, 408, "ModelTimeoutException"),
        _error(Kind.RATE_LIMIT_ERROR, 429, "ThrottlingException"),
        _error(Kind.SERVER_ERROR, 500, "InternalServerException"),
        _error(Kind.SERVICE_UNAVAILABLE, 503, "ServiceUnavailableException"),
    ),
    blocked_prompt=None,
    merged_kinds={Kind.CONTENT_FILTERED: Kind.INVALID_REQUEST},
)
