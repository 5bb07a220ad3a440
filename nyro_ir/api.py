"""Decoding, encoding and converting whole messages."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.answers import with_id
from nyro_ir.codecs.shared.reading import as_written, wrong_type
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.errors import AiError
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonform import typed
from nyro_ir.jsonio import MAX_BYTES, Body, JsonObject, private_copy
from nyro_ir.losses import Loss
from nyro_ir.options import DEFAULT_OPTIONS, EncodeOptions
from nyro_ir.renames import Renames
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse
from nyro_ir.wire import WireRequest, WireResponse

_ILL_TYPED = (TypeError, AttributeError, ValueError)
_JSON = {"content-type": "application/json"}


def decode_request(
    protocol: str, body: Body, *, path: str | None = None, headers: Mapping[str, str] | None = None
) -> AiRequest:
    """Some protocols and hosts have the model and the stream flag in `path`."""
    value = _private_object(body)
    try:
        return codec(protocol).read_request(value, path, headers)
    except DecodeError as error:
        # The reader has taken the value apart.
        raise as_written(error, private_copy(body)) from None


def encode_request(protocol: str, request: AiRequest, *, options: EncodeOptions = DEFAULT_OPTIONS) -> WireRequest:
    """Exact toward the protocol that the request came from; repaired, with its losses reported, toward any other."""
    wire = write_request(protocol, request, options)
    wire.losses  # noqa: B018 - the caller may change the request afterwards
    return wire


def convert_request(
    source: str,
    target: str,
    body: Body,
    *,
    path: str | None = None,
    headers: Mapping[str, str] | None = None,
    options: EncodeOptions = DEFAULT_OPTIONS,
) -> WireRequest:
    return write_request(target, decode_request(source, body, path=path, headers=headers), options)


def decode_response(protocol: str, body: Body) -> AiResponse:
    read, value = codec(protocol).read_response, _private_object(body)
    try:
        return read(value)
    except DecodeError as error:
        raise as_written(error, private_copy(body)) from None


def encode_response(protocol: str, response: AiResponse, *, renames: Renames | None = None) -> WireResponse:
    """A response that has an `error` is written as that error, unless it goes back where it came from as it came."""
    wire = write_response(protocol, response, renames)
    wire.losses  # noqa: B018 - the caller may change the response afterwards
    return wire


def convert_response(source: str, target: str, body: Body, *, renames: Renames | None = None) -> WireResponse:
    return write_response(target, decode_response(source, body), renames)


def decode_error(protocol: str, status: int, body: Body, *, headers: Mapping[str, str] | None = None) -> AiError:
    """A body that is not JSON, or has no `error` wrapper, is classified by its status."""
    try:
        value = private_copy(body)
    except DecodeError:
        if not isinstance(body, bytes | bytearray | memoryview | str) or len(body) > MAX_BYTES:
            raise
        value = body if isinstance(body, str) else bytes(body).decode("utf-8", "replace")
    headers = {name.lower(): text for name, text in (headers or {}).items()}
    error = codec(protocol).read_error(status, value, headers)
    delay = _retry_after(headers)
    if delay is not None:
        error.retry_after = delay
    return error


def encode_error(protocol: str, error: AiError) -> WireResponse:
    target = codec(protocol)
    status, body = target.write_error(error)
    losses = []
    if not _is_within(error.extra, body):
        reason = f"{error.origin}'s own codes and details are not written to {target.facts.protocol}"
        losses.append(Loss("/extra", reason))
    return WireResponse(status, _JSON | target.error_headers(error), body, losses)


def _is_within(part: Any, whole: Any) -> bool:
    if type(part) is dict and type(whole) is dict:
        return all(_is_within(value, whole.get(key)) for key, value in part.items())
    return part is None or bool(part == whole)


def write_request(protocol: str, request: AiRequest, options: EncodeOptions) -> WireRequest:
    """As `encode_request`, but the losses are worked out when they are read, from the request as it is then."""
    target = codec(protocol)
    writer = Writer(request.vendor.protocol, target.facts, options)
    try:
        path, headers, body = target.write_request(request, writer)
    except _ILL_TYPED:
        _check_types(request)
        raise
    return WireRequest(path, _JSON | headers, body, lambda: writer.losses(request), writer.renames)


def write_response(protocol: str, response: AiResponse, renames: Renames | None) -> WireResponse:
    """As `encode_response`, but the losses are worked out when they are read, from the response as it is then."""
    target = codec(protocol)
    writer = Writer(response.vendor.protocol, target.facts, answering=True)
    error = response.error
    if error is not None and not (writer.exact and error.status == 200 and error.cause is None):
        wire = encode_error(protocol, error)
        losses = [Loss("/content", "an error has no place for content")] if response.content else []
        losses += [Loss(f"/error{loss.path}", loss.reason) for loss in wire.losses]
        return WireResponse(wire.status, wire.headers, wire.body, losses)
    if renames is not None:
        writer.renames = renames
    try:
        body = target.write_response(with_id(response, writer), writer)
    except _ILL_TYPED:
        _check_types(response)
        raise
    return WireResponse(200, _JSON.copy(), body, lambda: writer.losses(response))


def _check_types(document: AiRequest | AiResponse) -> None:
    """Structs take any value, so an edit of the wrong type shows only in an encoder. It is then pointed out."""
    typed(msgspec.to_builtins(document, enc_hook=repr), type(document))


def _private_object(body: Body) -> JsonObject:
    value = private_copy(body)
    if type(value) is not dict:
        raise wrong_type("an object", value)
    return value


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers[name]) * unit
        except (KeyError, ValueError):
            continue
        if 0 <= seconds < math.inf:
            return round(seconds, 6)
    if "retry-after" not in headers:
        return None
    return _seconds_until(headers["retry-after"], headers.get("date", ""))


def _seconds_until(date: str, sent_at: str) -> float | None:
    """Counted from when the answer was sent, if it says, since the two clocks may differ."""
    # These imports cost more than the rest of the package.
    from email.utils import mktime_tz, parsedate_tz
    from time import time

    until, sent = parsedate_tz(date), parsedate_tz(sent_at)
    if until is None:
        return None
    try:
        now = mktime_tz(sent) if sent else time()
        return max(0.0, mktime_tz(until) - now)
    except (ValueError, OverflowError):
        return None
