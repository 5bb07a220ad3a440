"""The error model: what a provider answered, not what this package raises."""

from enum import StrEnum

from nyro_ir.node import Node


class AiErrorKind(StrEnum):
    AUTHENTICATION_ERROR = "authentication_error"
    AUTHORIZATION_ERROR = "authorization_error"
    NOT_FOUND_ERROR = "not_found_error"
    RATE_LIMIT_ERROR = "rate_limit_error"
    QUOTA_EXCEEDED = "quota_exceeded"
    INVALID_REQUEST = "invalid_request"
    SERVER_ERROR = "server_error"
    SERVICE_UNAVAILABLE = "service_unavailable"
    TIMEOUT = "timeout"
    CONTENT_FILTERED = "content_filtered"
    CONTEXT_LENGTH_EXCEEDED = "context_length_exceeded"
    MODEL_NOT_AVAILABLE = "model_not_available"
    STREAM_MID_ERROR = "stream_mid_error"
    UNEXPECTED_EOF = "unexpected_eof"
    UNKNOWN = "unknown"

    # The same members, as the specification spells them.
    AuthenticationError = AUTHENTICATION_ERROR
    AuthorizationError = AUTHORIZATION_ERROR
    NotFoundError = NOT_FOUND_ERROR
    RateLimitError = RATE_LIMIT_ERROR
    QuotaExceeded = QUOTA_EXCEEDED
    InvalidRequest = INVALID_REQUEST
    ServerError = SERVER_ERROR
    ServiceUnavailable = SERVICE_UNAVAILABLE
    Timeout = TIMEOUT
    ContentFiltered = CONTENT_FILTERED
    ContextLengthExceeded = CONTEXT_LENGTH_EXCEEDED
    ModelNotAvailable = MODEL_NOT_AVAILABLE
    StreamMidError = STREAM_MID_ERROR
    UnexpectedEof = UNEXPECTED_EOF
    Unknown = UNKNOWN

    @property
    def is_retryable(self) -> bool:
        return self in _RETRYABLE


_RETRYABLE = {
    AiErrorKind.RATE_LIMIT_ERROR,
    AiErrorKind.SERVER_ERROR,
    AiErrorKind.SERVICE_UNAVAILABLE,
    AiErrorKind.TIMEOUT,
    AiErrorKind.MODEL_NOT_AVAILABLE,
    AiErrorKind.UNEXPECTED_EOF,
}


class AiError(Node):
    """`extra` holds the wire's envelope without its message. It is replayed for as long as it agrees with `kind`."""

    kind: AiErrorKind
    message: str = ""
    status: int | None = None
    retry_after: float | None = None
    """Seconds."""
    cause: AiErrorKind | None = None
    """What went wrong, when `kind` only says that it happened in mid-stream."""

    @property
    def root_kind(self) -> AiErrorKind:
        return self.cause if self.kind == AiErrorKind.STREAM_MID_ERROR and self.cause else self.kind

    @property
    def is_retryable(self) -> bool:
        return self.root_kind in _RETRYABLE


def cut_stream() -> AiError:
    return AiError(AiErrorKind.UNEXPECTED_EOF, "The stream ended before the answer did.")
