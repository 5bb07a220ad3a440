"""The differences of compatible hosts' answers that need code. Each changes a whole body, or a stream's events."""

from collections.abc import Callable, Mapping
from typing import Any

from nyro_conformance.hosts.facts import Form
from nyro_conformance.hosts.places import find
from nyro_conformance.hosts.requests import short_id
from nyro_conformance.pointers import dig, string

COUNTS_UNASKED: frozenset[Form] = frozenset({"usage-with-finish", "usage-after-finish"})


def _finish_and_counts(payloads: list[Any]) -> int | None:
    """The index of a chunk that has only the counts, and follows one with a finish reason."""
    for index, chunk in enumerate(payloads[1:], 1):
        if dig(chunk, "usage") and not dig(chunk, "choices") and find(payloads[index - 1], "choices/*/?finish_reason"):
            return index
    return None


def _usage_with_finish(payloads: list[Any], _status: int) -> None:
    if index := _finish_and_counts(payloads):
        payloads[index - 1]["usage"] = payloads.pop(index)["usage"]


def _usage_after_finish(payloads: list[Any], _status: int) -> None:
    if index := _finish_and_counts(payloads):
        payloads[index]["choices"] = [{**choice, "delta": {"content": ""}} for choice in payloads[index - 1]["choices"]]


def _thinking_parts(payloads: list[Any], _status: int) -> None:
    for place in find(payloads, "*/choices/*/*/?reasoning_content"):
        thought, text = place.value.pop("reasoning_content"), string(place.value, "content")
        place.value["content"] = [{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}]
        if text:
            place.value["content"].append({"type": "text", "text": text})


def _short_call_ids(payloads: list[Any], _status: int) -> None:
    for place in find(payloads, "*/choices/*/*/tool_calls/*/?id/id"):
        place.holder[place.key] = short_id(place.value)


def _bare_error(payloads: list[Any], status: int) -> None:
    if status != 200 and type(error := dig(payloads, 0, "error")) is dict:
        payloads[0] = {"object": "error", **error}


def _numbered_error(payloads: list[Any], status: int) -> None:
    if status != 200 and (message := string(payloads, 0, "error", "message")):
        payloads[0] = {"error": {"code": status, "message": message}}


FORMS: Mapping[Form, Callable[[list[Any], int], None]] = {
    "usage-with-finish": _usage_with_finish,
    "usage-after-finish": _usage_after_finish,
    "thinking-parts": _thinking_parts,
    "short-call-ids": _short_call_ids,
    "bare-error": _bare_error,
    "numbered-error": _numbered_error,
}
