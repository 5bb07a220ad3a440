"""How recorded traffic is known to be of Bedrock Converse."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.framing import events_of
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.bedrock.endpoints import ENDPOINTS, ERROR_TYPE
from nyro_conformance.protocols.bedrock.grammar import EVENTS
from nyro_conformance.protocols.bedrock.unions import kind_of
from nyro_conformance.protocols.facts.recognition import (
    Fit,
    Landmarks,
    MediaAddress,
    Recognition,
    Scrubbing,
    StreamRecognition,
)
from nyro_ir.jsonio import JsonObject

_REQUEST_KEYS = ("inferenceConfig", "additionalModelRequestFields", "guardrailConfig", "promptVariables", "modelId")
_BLOCKS = ("text", "image", "document", "video", "audio", "toolUse", "toolResult", "guardContent")
_FIRST_FRAME = re.compile(rb"\0.{11}.{0,120}?:event-type\x07\0.(?:message|contentBlock)", re.DOTALL)


def _fits_request(body: JsonObject) -> Fit:
    """A block with no `type` is known in no other protocol that has `messages`."""
    has_own_keys = not body.keys().isdisjoint(_REQUEST_KEYS) or ("messages" in body and "toolConfig" in body)
    has_own_blocks = kind_of(dig(body, "messages", 0, "content", 0)) in _BLOCKS
    # With a model in the body, it is more likely another protocol's request that has lost a `type`.
    return Fit.UNMISTAKABLE if "model" not in body and (has_own_keys or has_own_blocks) else Fit.NONE


def _is_event(value: Any) -> bool:
    kind = kind_of(value)
    if kind == "metadata":
        return dig(value, kind, "usage", "inputTokens") is not None
    return (kind in EVENTS or kind.endswith("Exception")) and type(value[kind]) is dict


def _fits_response(body: JsonObject) -> Fit:
    is_whole = type(dig(body, "output", "message")) is dict or "stopReason" in body
    return Fit.CERTAIN if is_whole or _is_event(body) else Fit.NONE


def _error_message(body: Any) -> str:
    return string(body, "message") or string(body, "Message")


def _fits_error(headers: Mapping[str, str], body: JsonObject) -> Fit:
    if ERROR_TYPE in headers:
        return Fit.CERTAIN
    return Fit.POSSIBLE if _error_message(body) and len(body) == 1 else Fit.NONE


def _landmarks(event: Any) -> Landmarks:
    kind = kind_of(event) if _is_event(event) else ""
    return Landmarks(has_stopped=kind == "messageStop", has_ended=kind == "metadata" or kind.endswith("Exception"))


def _starts_next(event: Any, so_far: Landmarks) -> bool:
    return kind_of(event) == "messageStart" and (so_far.has_stopped or so_far.has_ended)


def _media_addresses(node: JsonObject) -> Iterator[MediaAddress]:
    if string(node, "s3Location", "uri"):
        yield MediaAddress(node["s3Location"], "uri", "")


RECOGNITION = Recognition(
    has_common_path=False,
    other_api_paths=(),
    path_names_model=True,
    shows_mode=lambda path, _body: ENDPOINTS.serves(ENDPOINTS.method, path),
    mode_keys=(),
    kept_headers=(),
    request_members=("messages", "promptVariables"),
    response_members=("output", "stopReason"),
    fits_request=_fits_request,
    fits_response=_fits_response,
    fits_error=_fits_error,
    error_message=_error_message,
    error_status=lambda _body: None,
    streams=StreamRecognition(
        file_start=_FIRST_FRAME,
        end_marker=None,
        is_event=_is_event,
        are_events=lambda values: _is_event(values[0]),
        restore=events_of,
        landmarks=_landmarks,
        starts_next=_starts_next,
    ),
    scrubbing=Scrubbing(
        plain_headers=(),
        account_keys=("projectIdentifier", "guardrailIdentifier", "user_id"),
        account_holders=(("requestMetadata",), ("guardrailConfig",)),
        header_holders=(),
        server_addresses={},
        media_addresses=_media_addresses,
        media_type_keys=(),
        delta_keys=("delta",),
        block_keys=("contentBlockIndex",),
        drop_logprobs=lambda _node: None,
    ),
)
