"""What the error envelopes have in common."""

import math
import re
from collections.abc import Callable
from typing import Any

from nyro_ir.errors import AiError
from nyro_ir.errors import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject, copy, dumps_text
from nyro_ir.protocol import Protocol

Classifier = Callable[[int | None, JsonObject, str], Kind]
"""From the status (None in mid-stream), the object under `error` and the message."""

STATUSES = {
    Kind.INVALID_REQUEST: 400,
    Kind.AUTHENTICATION_ERROR: 401,
    Kind.AUTHORIZATION_ERROR: 403,
    Kind.NOT_FOUND_ERROR: 404,
    Kind.RATE_LIMIT_ERROR: 429,
    Kind.SERVER_ERROR: 500,
    Kind.SERVICE_UNAVAILABLE: 503,
    Kind.TIMEOUT: 504,
    Kind.QUOTA_EXCEEDED: 429,
    Kind.CONTENT_FILTERED: 400,
    Kind.CONTEXT_LENGTH_EXCEEDED: 400,
    Kind.MODEL_NOT_AVAILABLE: 404,
    Kind.UNEXPECTED_EOF: 502,
    Kind.STREAM_MID_ERROR: 502,
    # Not retried by any SDK, and with no other meaning to these APIs.
    Kind.UNKNOWN: 424,
}
# Reversed, so that the first kind of a status wins. The stand-ins 424 and 502 say nothing of a real error.
_BY_STATUS = {status: kind for kind, status in reversed(STATUSES.items()) if status not in (424, 502)} | {
    402: Kind.QUOTA_EXCEEDED,
    408: Kind.TIMEOUT,
    413: Kind.INVALID_REQUEST,
    422: Kind.INVALID_REQUEST,
    529: Kind.SERVICE_UNAVAILABLE,
}
NO_SUCH_MODEL = re.compile(
    r"^model: |\bmodels/\S{1,200} (?:is|was) not found|\bunknown model\b"
    r"|\bmodel\b(?: \S{1,200})? (?:does not exist|(?:is |was )?not found|is (?:currently )?(?:not |un)available)",
    re.IGNORECASE,
)


def by_status(status: int | None, message: str) -> Kind:
    if status is None:
        return Kind.UNKNOWN
    if status in (400, 404, 503) and NO_SUCH_MODEL.search(message):
        return Kind.MODEL_NOT_AVAILABLE
    return _BY_STATUS.get(status) or (Kind.SERVER_ERROR if 500 <= status <= 599 else Kind.UNKNOWN)


def status_in(detail: JsonObject) -> int | None:
    """The status that an error inside a 200 names for itself."""
    for key in ("code", "status_code", "status"):
        value = detail.get(key)
        value = int(value) if type(value) is str and len(value) == 3 and value.isdecimal() else value
        if type(value) is int and 400 <= value <= 599:
            return value
    return None


def says_failure(detail: object) -> bool:
    """Some hosts send an `error` of empty values with every answer."""
    return any(detail.values()) if type(detail) is dict else bool(detail)


def word(detail: JsonObject, key: str) -> str:
    value = detail.get(key)
    return value if type(value) is str else ""


def read_envelope(status: int, body: Any, origin: Protocol, classify: Classifier) -> AiError:
    """`body` is a JSON value, or the text of a body that is not JSON."""
    if type(body) is list and len(body) == 1:
        body = body[0]
    detail = body.get("error") if type(body) is dict else None
    if type(detail) is not dict:
        return _read_without_envelope(status, body, origin)
    message = detail.pop("message") if word(detail, "message") else ""
    kind = classify(status if status >= 400 else status_in(detail), detail, message)
    return AiError(kind, message, status, extra=body, origin=origin)


def _read_without_envelope(status: int, body: Any, origin: Protocol) -> AiError:
    """What a proxy or a web framework answers in place of the API."""
    kind = by_status(status, "")
    if type(body) is str:
        return AiError(kind, body, status, origin=origin)
    if type(body) is dict:
        for key in ("error", "message", "detail"):
            if type(message := body.get(key)) is str:
                rest = {name: value for name, value in body.items() if value is not message}
                return AiError(kind, message, status, extra=rest, origin=origin)
    return AiError(kind, "" if body is None else dumps_text(body), status)


def mid_stream(error: AiError) -> AiError:
    error.kind, error.cause = Kind.STREAM_MID_ERROR, error.kind
    return error


def replayed(error: AiError, target: Protocol, classify: Classifier) -> tuple[int, JsonObject] | None:
    """The error as it came, if it came from this protocol and has not been given another kind."""
    if error.origin != target or type(error.extra.get("error")) is not dict:
        return None
    body = copy(error.extra)
    status = error.status if error.status and error.status >= 400 else None
    if classify(status or status_in(body["error"]), body["error"], error.message) != error.root_kind:
        return None
    if error.message:
        body["error"] = {"message": ""} | body["error"] | {"message": error.message}
    return status or status_for(error), body


def status_for(error: AiError) -> int:
    """The error's own status where that means the same everywhere, or else the usual one for its kind."""
    status = error.status
    # 529 is no standard status, and the SDKs of other vendors do not know it.
    if status and status >= 400 and status != 529 and by_status(status, "") == error.root_kind:
        return status
    return STATUSES[error.root_kind]


def retry_header(error: AiError) -> dict[str, str]:
    """`Retry-After` takes whole seconds."""
    return {} if error.retry_after is None else {"retry-after": str(math.ceil(error.retry_after))}


def precise_retry_headers(error: AiError) -> dict[str, str]:
    """For a vendor whose SDKs also read `retry-after-ms`."""
    headers = retry_header(error)
    if error.retry_after is not None and error.retry_after % 1:
        headers["retry-after-ms"] = str(round(error.retry_after * 1000))
    return headers


def with_wording(message: str, sign: re.Pattern[str], opening: str) -> str:
    """Some kinds are told apart only by the wording of the message."""
    return message if sign.search(message) else f"{opening}{message}"
