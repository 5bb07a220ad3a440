"""How recorded traffic is known to be of Gemini. Its events have the form of its whole responses."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.recognition import Fit, Landmarks, Recognition, Scrubbing, StreamRecognition
from nyro_conformance.protocols.gemini.endpoints import ENDPOINTS
from nyro_conformance.protocols.shared import recognition as shared
from nyro_ir.jsonio import JsonObject

_REQUEST_KEYS = ("contents", "generationConfig", "generation_config", "systemInstruction", "system_instruction")
_RESPONSE_MEMBERS = {"candidates": list, "promptFeedback": dict, "usageMetadata": dict}
_MEDIA_FAMILIES = {"fileUri": "", "file_uri": "", "file_data": ""}


def _fits_response(body: JsonObject) -> Fit:
    has_one = any(shared.has_member(body, key, kind) for key, kind in _RESPONSE_MEMBERS.items())
    return Fit.LIKELY if has_one else Fit.NONE


def _fits_error(_headers: Mapping[str, str], body: JsonObject) -> Fit:
    return Fit.LIKELY if string(body, "error", "status") else Fit.NONE


def _landmarks(event: Any) -> Landmarks:
    has_stopped = any(candidate.get("finishReason") for candidate in objects(event, "candidates"))
    return Landmarks(string(event, "responseId"), has_stopped)


def _are_events(values: Sequence[Any]) -> bool:
    if not objects(values[0], "candidates"):
        return False
    first = _landmarks(values[0])
    if not first.has_stopped:
        return True
    return bool(first.response_id) and first.response_id == string(values, 1, "responseId")


def _starts_next(event: Any, so_far: Landmarks) -> bool:
    if not objects(event, "candidates"):
        return False
    return so_far.has_stopped and shared.is_other_response(string(event, "responseId"), so_far)


def _drop_logprobs(node: JsonObject) -> None:
    node.pop("logprobsResult", None)


RECOGNITION = Recognition(
    has_common_path=False,
    other_api_paths=("/cachedContents",),
    path_names_model=True,
    shows_mode=lambda path, _body: ENDPOINTS.serves(ENDPOINTS.method, path),
    mode_keys=shared.MODE_KEYS,
    kept_headers=(),
    request_members=("contents",),
    response_members=("candidates", "promptFeedback"),
    fits_request=lambda body: shared.fit_by_keys(body, _REQUEST_KEYS),
    fits_response=_fits_response,
    fits_error=_fits_error,
    error_message=shared.message_in_error_object,
    error_status=shared.status_in_error_object,
    streams=StreamRecognition(
        file_start=re.compile(rb'\s*\[\s*\{\s*"candidates"'),
        end_marker=None,
        is_event=lambda _value: False,
        are_events=_are_events,
        restore=shared.named_by_type,
        landmarks=_landmarks,
        starts_next=_starts_next,
    ),
    scrubbing=Scrubbing(
        plain_headers=(),
        account_keys=("vertex_project",),
        account_holders=(("labels",),),
        header_holders=(),
        server_addresses={},
        media_addresses=lambda node: shared.addresses_under(node, _MEDIA_FAMILIES),
        media_type_keys=("mimeType", "mime_type"),
        delta_keys=(),
        block_keys=(),
        drop_logprobs=_drop_logprobs,
    ),
)
