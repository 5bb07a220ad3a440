"""How recorded traffic is known to be of OpenAI Responses."""

from typing import Any

from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.recognition import Fit, Landmarks, Recognition, Scrubbing, StreamRecognition
from nyro_conformance.protocols.shared import recognition as shared
from nyro_ir.jsonio import JsonObject

_REQUEST_KEYS = ("input", "previous_response_id", "instructions", "max_output_tokens", "conversation")
_LAST_TYPES = ("response.completed", "response.incomplete", "response.failed", "error")
_MEDIA_FAMILIES = {"image_url": "image/", "file_url": "", "file_data": ""}


def _is_event(value: Any) -> bool:
    return string(value, "type").startswith("response.")


def _fits_response(body: JsonObject) -> Fit:
    if string(body, "object") == "response" or _is_event(body):
        return Fit.CERTAIN
    # Bedrock's Converse has an `output` too, which is an object.
    return Fit.LIKELY if shared.has_member(body, "output", list) else Fit.NONE


def _landmarks(event: Any) -> Landmarks:
    return Landmarks(string(event, "response", "id"), has_ended=string(event, "type") in _LAST_TYPES)


def _starts_next(event: Any, so_far: Landmarks) -> bool:
    if string(event, "type") != "response.created":
        return False
    return so_far.has_ended or shared.is_other_response(string(event, "response", "id"), so_far)


RECOGNITION = Recognition(
    has_common_path=True,
    other_api_paths=(),
    path_names_model=False,
    shows_mode=shared.body_shows_mode,
    mode_keys=shared.MODE_KEYS,
    kept_headers=(),
    request_members=("input", "previous_response_id", "prompt"),
    response_members=("output",),
    fits_request=lambda body: shared.fit_by_keys(body, _REQUEST_KEYS),
    fits_response=_fits_response,
    fits_error=shared.fit_error_object,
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
        plain_headers=(),
        account_keys=("user", "safety_identifier"),
        # Events repeat the request's settings under `response`.
        account_holders=(("metadata",), ("client_metadata",), ("response",), ("response", "metadata")),
        header_holders=(("tools",), ("response", "tools")),
        server_addresses={"tools": "server_url"},
        media_addresses=lambda node: shared.addresses_under(node, _MEDIA_FAMILIES),
        media_type_keys=(),
        delta_keys=("delta",),
        block_keys=("output_index",),
        drop_logprobs=shared.empty_logprobs,
    ),
)
