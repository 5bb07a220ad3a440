"""How recorded traffic is known to be of Anthropic's Messages API."""

from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.recognition import (
    Fit,
    Landmarks,
    MediaAddress,
    Recognition,
    Scrubbing,
    StreamRecognition,
)
from nyro_conformance.protocols.shared import recognition as shared
from nyro_ir.jsonio import JsonObject

_MARKS = frozenset(
    """
    system stop_sequences top_k thinking output_config output_format context_management mcp_servers container
    anthropic_version cache_control block:image block:document block:tool_use block:tool_result block:thinking
    block:redacted_thinking block:server_tool_use block:search_result tool:input_schema tool:name
    """.split()  # noqa: SIM905
)
_TYPES = ("message", "message_start", "message_delta", "message_stop", "ping")


def _fits_response(body: JsonObject) -> Fit:
    kind = string(body, "type")
    if kind in _TYPES or kind.startswith("content_block_"):
        return Fit.CERTAIN
    return Fit.POSSIBLE if "stop_reason" in body and not string(body, "object") else Fit.NONE


def _fits_error(_headers: Mapping[str, str], body: JsonObject) -> Fit:
    return Fit.CERTAIN if body.get("error") and body.get("type") == "error" else Fit.NONE


def _is_event(value: Any) -> bool:
    kind = string(value, "type")
    return kind == "ping" or kind.startswith(("message_", "content_block_"))


def _landmarks(event: Any) -> Landmarks:
    return Landmarks(string(event, "message", "id"), has_ended=string(event, "type") in ("message_stop", "error"))


def _starts_next(event: Any, so_far: Landmarks) -> bool:
    if string(event, "type") != "message_start":
        return False
    return so_far.has_ended or shared.is_other_response(string(event, "message", "id"), so_far)


def _media_addresses(node: JsonObject) -> Iterator[MediaAddress]:
    if string(node, "source", "type") == "url":
        family = "image/" if node.get("type") == "image" else "application/"
        yield MediaAddress(node["source"], "url", family)


RECOGNITION = Recognition(
    has_common_path=True,
    other_api_paths=(),
    path_names_model=False,
    shows_mode=shared.body_shows_mode,
    mode_keys=shared.MODE_KEYS,
    kept_headers=("anthropic-beta",),
    request_members=("messages",),
    response_members=("content",),
    fits_request=lambda body: shared.fit_by_marks(body, _MARKS),
    fits_response=_fits_response,
    fits_error=_fits_error,
    error_message=shared.message_in_error_object,
    error_status=shared.status_in_error_object,
    streams=StreamRecognition(
        file_start=None,
        end_marker=None,
        is_event=_is_event,
        are_events=lambda values: _is_event(values[0]),
        restore=shared.named_by_type,
        landmarks=_landmarks,
        starts_next=_starts_next,
    ),
    scrubbing=Scrubbing(
        plain_headers=("anthropic-beta", "anthropic-version"),
        account_keys=("user_id",),
        account_holders=(("metadata",),),
        header_holders=(),
        server_addresses={"mcp_servers": "url"},
        media_addresses=_media_addresses,
        media_type_keys=(),
        delta_keys=("delta",),
        block_keys=("index",),
        drop_logprobs=lambda _node: None,
    ),
)
