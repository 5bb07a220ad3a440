"""What several protocols have in common, of the marks by which their traffic is known."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nyro_conformance.framing import Event, events_of
from nyro_conformance.pointers import integer, objects, string
from nyro_conformance.protocols.facts.recognition import Fit, Landmarks, MediaAddress
from nyro_ir.jsonio import JsonObject

MODE_KEYS = ("stream", "stream_options")
"""Clients of gateways send these in any protocol."""


def fit_by_marks(body: JsonObject, marks: frozenset[str]) -> Fit:
    """For the protocols that have `messages`. A mark is a field, role, block type or tool member of one alone."""
    if "messages" not in body:
        return Fit.POSSIBLE if "max_tokens" in body else Fit.NONE
    return Fit.POSSIBLE if marks.isdisjoint(_marks_in(body)) else Fit.CERTAIN


def _marks_in(body: JsonObject) -> Iterator[str]:
    yield from body
    yield f"first:{string(body, 'messages', 0, 'role')}"
    for message in objects(body, "messages"):
        yield f"role:{string(message, 'role')}"
        yield from (f"message:{key}" for key in message)
        yield from (f"block:{string(block, 'type')}" for block in objects(message, "content"))
    for tool in objects(body, "tools"):
        yield from (f"tool:{key}" for key in tool)


def fit_by_keys(body: JsonObject, keys: tuple[str, ...]) -> Fit:
    """For the protocols that have no `messages`. Beside those, one of the keys is only a host's extension."""
    if "messages" in body or body.keys().isdisjoint(keys):
        return Fit.NONE
    return Fit.CERTAIN


def has_member(body: JsonObject, key: str, kind: type) -> bool:
    """False for a body that says what it is, since a list of models or a batch may have any member."""
    return type(body.get(key)) is kind and not string(body, "object")


def fit_error_object(_headers: Mapping[str, str], body: JsonObject) -> Fit:
    return Fit.POSSIBLE if body.get("error") else Fit.NONE


def message_in_error_object(body: Any) -> str:
    """Google puts the error in a list, in whichever protocol it is asked."""
    return string(body, "error", "message") or string(body, 0, "error", "message")


def status_in_error_object(body: Any) -> int | None:
    return integer(body, "error", "code")


def body_shows_mode(_path: str, body: Any) -> bool:
    return type(body) is dict


def named_by_type(payloads: Sequence[Any]) -> list[Event]:
    return events_of(payloads, named=True)


def is_other_response(response_id: str, so_far: Landmarks) -> bool:
    return bool(response_id and so_far.response_id) and response_id != so_far.response_id


def addresses_under(node: JsonObject, families: Mapping[str, str]) -> Iterator[MediaAddress]:
    """Each of these members holds an address, or an object with a `url`."""
    for key, member in node.items():
        if key in families and type(member) is dict:
            yield MediaAddress(member, "url", families[key])
        elif key in families:
            yield MediaAddress(node, key, families[key])


def empty_logprobs(node: JsonObject) -> None:
    if type(node.get("logprobs")) is list:
        node["logprobs"] = []
    elif type(node.get("logprobs")) is dict:
        node["logprobs"] = None
