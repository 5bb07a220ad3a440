"""How recorded traffic is known to be of OpenAI Chat."""

from collections.abc import Sequence
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.recognition import Fit, Landmarks, Recognition, Scrubbing, StreamRecognition
from nyro_conformance.protocols.shared import recognition as shared
from nyro_ir.jsonio import JsonObject

_DONE = "[DONE]"
_MARKS = frozenset(
    """
    max_completion_tokens response_format stream_options reasoning_effort parallel_tool_calls stop n seed logprobs
    frequency_penalty presence_penalty logit_bias user store modalities functions verbosity web_search_options
    role:developer role:tool role:function first:system message:tool_calls
    block:image_url block:input_audio block:file tool:function
    """.split()  # noqa: SIM905
)
# All but the first are extensions of compatible hosts.
_MEDIA_FAMILIES = {"image_url": "image/", "audio_url": "audio/", "video_url": "", "document_url": "", "file_data": ""}


def _fits_request(body: JsonObject) -> Fit:
    fit = shared.fit_by_marks(body, _MARKS)
    # Anthropic needs a token limit, though a gateway may supply one for its models.
    if fit is Fit.POSSIBLE and "max_tokens" not in body and not string(body, "model").startswith("claude"):
        return Fit.LIKELY
    return fit


def _fits_response(body: JsonObject) -> Fit:
    if string(body, "object").startswith("chat.completion"):
        return Fit.CERTAIN
    return Fit.LIKELY if shared.has_member(body, "choices", list) else Fit.NONE


def _is_event(value: Any) -> bool:
    if dig(value, "choices", 0, "message") is not None:
        return False
    return string(value, "object") == "chat.completion.chunk" or dig(value, "choices", 0, "delta") is not None


def _are_events(values: Sequence[Any]) -> bool:
    # Azure's first chunk has only the results of its filter.
    if dig(values[0], "choices") == [] and any(map(_is_event, values[1:2])):
        return True
    return _is_event(values[0])


def _has_stop_reason(event: Any) -> bool:
    return any(choice.get("finish_reason") for choice in objects(event, "choices"))


def _restore(payloads: Sequence[Any]) -> list[Event]:
    """An SDK hands on every event but the end marker."""
    if _DONE.encode() not in payloads and any(map(_has_stop_reason, payloads)):
        payloads = [*payloads, _DONE.encode()]
    return shared.named_by_type(payloads)


def _landmarks(event: Any) -> Landmarks:
    if dig(event, "choices") is None:
        return Landmarks()
    return Landmarks(string(event, "id"), has_stopped=_has_stop_reason(event))


def _starts_next(event: Any, so_far: Landmarks) -> bool:
    if dig(event, "choices") is None:
        return False
    has_role = bool(string(event, "choices", 0, "delta", "role"))
    has_other_id = shared.is_other_response(string(event, "id"), so_far)
    if so_far.has_ended:
        return has_role or has_other_id or "prompt_filter_results" in event
    return so_far.has_stopped and has_role and has_other_id


RECOGNITION = Recognition(
    has_common_path=False,
    # The Assistants API has /threads/ID/messages.
    other_api_paths=("/threads/",),
    path_names_model=False,
    shows_mode=shared.body_shows_mode,
    mode_keys=shared.MODE_KEYS,
    kept_headers=(),
    request_members=("messages",),
    response_members=("choices",),
    fits_request=_fits_request,
    fits_response=_fits_response,
    fits_error=shared.fit_error_object,
    error_message=shared.message_in_error_object,
    error_status=shared.status_in_error_object,
    streams=StreamRecognition(
        file_start=None,
        end_marker=_DONE,
        is_event=_is_event,
        are_events=_are_events,
        restore=_restore,
        landmarks=_landmarks,
        starts_next=_starts_next,
    ),
    scrubbing=Scrubbing(
        plain_headers=(),
        account_keys=("user", "safety_identifier"),
        account_holders=(("metadata",),),
        header_holders=(),
        server_addresses={},
        media_addresses=lambda node: shared.addresses_under(node, _MEDIA_FAMILIES),
        media_type_keys=(),
        delta_keys=("delta",),
        block_keys=(),
        drop_logprobs=shared.empty_logprobs,
    ),
)
