"""Bedrock errors. The body has only a message, and the exception's name is in a header, or in a frame's."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from nyro_ir.codecs.shared.failures import STATUSES, by_status, read_envelope, retry_header, status_for, with_wording
from nyro_ir.codecs.shared.reading import hints
from nyro_ir.errors import AiError
from nyro_ir.errors import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.protocol import BEDROCK as ME

_HEADER = "x-amzn-errortype"
_NAME = re.compile(r"(?:[\w.]{1,200}#)?(\w{1,100})(?::.*)?", re.ASCII)
"""As in `com.amazon.coral.service#Name` and `Name:http://internal.amazon.com/`."""
_MODEL_ERROR = 424
_ORIGINAL_STATUS = "originalStatusCode"
_EXCEPTIONS = {
    "ValidationException": (400, Kind.INVALID_REQUEST),
    "ServiceQuotaExceededException": (400, Kind.QUOTA_EXCEEDED),
    "UnrecognizedClientException": (403, Kind.AUTHENTICATION_ERROR),
    "InvalidSignatureException": (403, Kind.AUTHENTICATION_ERROR),
    "IncompleteSignatureException": (403, Kind.AUTHENTICATION_ERROR),
    "MissingAuthenticationTokenException": (403, Kind.AUTHENTICATION_ERROR),
    "ExpiredTokenException": (403, Kind.AUTHENTICATION_ERROR),
    "AccessDeniedException": (403, Kind.AUTHORIZATION_ERROR),
    "ResourceNotFoundException": (404, Kind.NOT_FOUND_ERROR),
    "ModelTimeoutException": (408, Kind.TIMEOUT),
    "ThrottlingException": (429, Kind.RATE_LIMIT_ERROR),
    "InternalServerException": (500, Kind.SERVER_ERROR),
    "InternalFailure": (500, Kind.SERVER_ERROR),
    "ServiceUnavailableException": (503, Kind.SERVICE_UNAVAILABLE),
    "ModelNotReadyException": (429, Kind.SERVICE_UNAVAILABLE),
    "ModelErrorException": (_MODEL_ERROR, Kind.SERVER_ERROR),
    "ModelStreamErrorException": (_MODEL_ERROR, Kind.SERVER_ERROR),
}
"""The first name for a kind is the one that is written."""
_NAMES = {kind: name for name, (_, kind) in reversed(_EXCEPTIONS.items())}
_IN_STREAMS = ("ValidationException", "ThrottlingException", "InternalServerException", "ServiceUnavailableException")
_TOO_LONG = re.compile(r"(?:input|prompt) is too long|too many input tokens|exceed context limit", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model identifier is invalid|could not resolve the foundation model", re.IGNORECASE)
_FILTERED = re.compile(r"blocked by (?:our )?content filter", re.IGNORECASE)
_BAD_CREDENTIALS = re.compile(r"security token|signature|authentication|api key", re.IGNORECASE)
_WORDINGS = {
    Kind.CONTEXT_LENGTH_EXCEEDED: (_TOO_LONG, "Input is too long for requested model. "),
    Kind.MODEL_NOT_AVAILABLE: (_NO_SUCH_MODEL, "The provided model identifier is invalid. "),
    Kind.CONTENT_FILTERED: (_FILTERED, "Blocked by content filtering policy. "),
}
"""The kinds that are a `ValidationException`, and are told apart only by the message."""


class _Written(NamedTuple):
    status: int
    name: str | None
    body: JsonObject


def read(status: int, body: Any, headers: Mapping[str, str]) -> AiError:
    return read_exception(status, body, headers.get(_HEADER))


def read_exception(status: int, body: Any, name: str | None) -> AiError:
    """The name is kept as the error's hint. In a stream the status is 200, and the name starts in lower case."""
    if type(body) is dict and "error" not in body:
        key = "Message" if "message" not in body and "Message" in body else "message"
        error = AiError(Kind.UNKNOWN, body.pop(key) if type(body.get(key)) is str else "", status, origin=ME)
        error.extra = body
        if key != "message":
            hints(error, ME).aliases["message"] = key
    else:
        error = read_envelope(status, body, ME, lambda status, detail, message: Kind.UNKNOWN)
    if found := _NAME.fullmatch(name or str(error.extra.get("__type") or "")):
        hints(error, ME).forms.append(found[1][0].upper() + found[1][1:])
    error.kind = _classify(error)
    return error


def _name_of(error: AiError) -> str | None:
    name = error.hints.forms[0] if error.hints is not None and error.hints.forms else ""
    return name if _NAME.fullmatch(name) and name.isidentifier() else None


def _classify(error: AiError) -> Kind:
    name, message = _name_of(error), error.message
    status, kind = _EXCEPTIONS.get(name or "") or (error.status, by_status(error.status, message))
    if status == _MODEL_ERROR:
        # Bedrock uses 424 for a failure of the model, and may give the model's own status with it.
        original = error.extra.get(_ORIGINAL_STATUS)
        kind = by_status(original, message) if type(original) is int and original >= 400 else Kind.SERVER_ERROR
    if kind == Kind.AUTHORIZATION_ERROR and name is None and _BAD_CREDENTIALS.search(message):
        return Kind.AUTHENTICATION_ERROR
    if kind == Kind.INVALID_REQUEST:
        return next((worded for worded, (sign, _) in _WORDINGS.items() if sign.search(message)), kind)
    return kind


def write(error: AiError) -> tuple[int, JsonObject]:
    written = _write(error)
    return written.status, written.body


def headers_of(error: AiError) -> dict[str, str]:
    name = _write(error).name
    return retry_header(error) | ({_HEADER: name} if name else {})


def write_exception(error: AiError) -> tuple[str, JsonObject]:
    """The name and the payload of a frame. A stream has few exceptions, and one of them holds any other's status."""
    _, name, body = _write(error)
    came_in_a_stream = error.status == 200 and _is_as_it_came(error)
    if name and not name.endswith("Exception"):
        # A common error of AWS, such as `InternalFailure`, is no stream's exception: botocore would lose its words.
        name, came_in_a_stream = _NAMES.get(error.root_kind), False
    if name is None or not (name in _IN_STREAMS or came_in_a_stream):
        name = "ModelStreamErrorException"
        body[_ORIGINAL_STATUS] = 402 if error.root_kind == Kind.QUOTA_EXCEEDED else STATUSES[error.root_kind]
    return name[0].lower() + name[1:], body


def _is_as_it_came(error: AiError) -> bool:
    return error.origin == ME and _classify(error) == error.root_kind


def _write(error: AiError) -> _Written:
    if not _is_as_it_came(error):
        return _translate(error)
    name, usual = _name_of(error), _translate(error)
    status = error.status if error.status and error.status >= 400 else _EXCEPTIONS.get(name or "", usual)[0]
    key = error.hints.aliases.get("message", "message") if error.hints is not None else "message"
    body = ({key: error.message} if error.message or not error.extra else {}) | copy(error.extra)
    return _Written(status, name or ("ModelErrorException" if status == _MODEL_ERROR else usual.name), body)


def _translate(error: AiError) -> _Written:
    kind, message = error.root_kind, error.message
    if kind in _WORDINGS:
        return _Written(400, "ValidationException", {"message": with_wording(message, *_WORDINGS[kind])})
    if kind == Kind.UNKNOWN and (status := status_for(error)) != _MODEL_ERROR:
        return _Written(status, "ConflictException" if status == 409 else "UnknownError", {"message": message})
    if kind == Kind.UNKNOWN:
        # A bare 424 would be read as the model's failure.
        return _Written(_MODEL_ERROR, "ModelErrorException", {"message": message, _ORIGINAL_STATUS: _MODEL_ERROR})
    name = _NAMES.get(kind, "InternalServerException")
    return _Written(_EXCEPTIONS[name][0], name, {"message": message})
