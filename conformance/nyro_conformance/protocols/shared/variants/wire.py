"""Small readings and edits of wire JSON."""

from collections.abc import Callable, Iterable
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.variants import Draft, Places, Slot
from nyro_ir.jsonio import JsonObject, dumps_text


def members(holders: Iterable[JsonObject], *keys: str) -> list[JsonObject]:
    """The objects under these keys, each alone or in a list."""
    found: list[JsonObject] = []
    for holder in holders:
        for key in keys:
            value = holder.get(key)
            found += [value] if type(value) is dict else objects(value)
    return found


def of_type(items: Iterable[JsonObject], *types: str) -> list[JsonObject]:
    return [item for item in items if item.get("type") in types]


def slots(holders: Iterable[JsonObject], *keys: str) -> list[Slot]:
    """The members of these names that have a value."""
    return [(holder, key) for holder in holders for key in keys if holder.get(key)]


def object_slots(holders: Iterable[JsonObject], *keys: str) -> list[Slot]:
    """The members of these names that are objects, be they empty."""
    return [(holder, key) for holder in holders for key in keys if type(holder.get(key)) is dict]


def fill(holders: Iterable[JsonObject], **defaults: Any) -> None:
    for holder in holders:
        for key, default in defaults.items():
            holder.setdefault(key, default)


def drop(holders: Iterable[JsonObject], **defaults: Any) -> None:
    """Removes the members that have these values."""
    for holder in holders:
        for key, default in defaults.items():
            if key in holder and holder[key] == default:
                del holder[key]


def remove(holder: JsonObject, *keys: str) -> None:
    for key in keys:
        holder.pop(key, None)


def whole_numbers_as_floats(holder: JsonObject, *keys: str) -> None:
    for key in keys:
        if type(holder.get(key)) is int:
            holder[key] = float(holder[key])


def turns(draft: Draft) -> list[JsonObject]:
    return objects(draft.body, draft.places.turns_key)


def replace_turns(draft: Draft, new_turns: list[JsonObject]) -> None:
    """With no turns the prompt is a bare string, which stays."""
    if new_turns:
        draft.body[draft.places.turns_key] = new_turns


def results_in(places: Places, turn: JsonObject) -> list[JsonObject]:
    return places.results({places.turns_key: [turn]})


def is_plain_text(part: Any) -> bool:
    """A part with nothing on it that a string could not hold."""
    if type(dig(part, "text")) is not str or part.get("type", "text") not in ("text", "input_text", "output_text"):
        return False
    return not any(value for key, value in part.items() if key not in ("type", "text"))


def typed_text_part(text: str, _role: str) -> JsonObject:
    return {"type": "text", "text": text}


def as_parts(places: Places, holder: JsonObject, key: str) -> list[JsonObject]:
    content = holder.get(key) or []
    if type(content) is str:
        return [places.text_part(content, string(holder, "role"))]
    return list(content)


def edit_string(key: str, result: JsonObject, rewrite: Callable[[Any], Any]) -> None:
    """For a result that must stay a string."""
    if type(result.get(key)) is str:
        new = rewrite(result[key])
        result[key] = new if type(new) is str else dumps_text(new)


def set_stream_member(draft: Draft, is_streamed: bool) -> None:
    draft.body["stream"] = is_streamed
    draft.body.pop("stream_options", None)
