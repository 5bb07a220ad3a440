"""A departure from a schema, as a sentence."""

import json
from collections.abc import Iterable
from difflib import get_close_matches

from nyro_conformance.schemas.shapes import Shape
from nyro_conformance.schemas.walk import JSON_TYPES, Fault, Problem
from nyro_ir.jsonio import escape

_SUBJECTS = {"request": "the request", "response": "the answer", "event": "the event", "error": "the error"}
_NOUNS = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "array": "a list",
    "object": "an object",
}
_LISTED = 6
_LONGEST = 60


def sentence(kind: str, fault: Fault, event_type: str) -> str:
    subject = f"the {_short(event_type)} event" if event_type and fault.path != ("type",) else _SUBJECTS[kind]
    pointer = "".join(f"/{_short(escape(str(step)))}" for step in fault.path)
    opening = f"In {subject}, {pointer}" if pointer else subject.capitalize()
    if fault.problem is Problem.MISSING:
        return f"{opening} is missing" + (f"; {_quoted(fault.near)} stands in its place." if fault.near else ".")
    if fault.problem is Problem.WRONG_TYPE:
        found = _NOUNS.get(JSON_TYPES.get(type(fault.value), ""), "null")
        return f"{opening} is {found}, not {_expected(fault.shape)}."
    if fault.problem is Problem.UNKNOWN_KEY:
        return f"{opening} is not a key that the SDK declares" + (f" for {fault.owner}." if fault.owner else ".")
    assert fault.shape is not None
    tags = [word for word in fault.shape.variants if word is not None]
    words = tags if fault.problem is Problem.UNKNOWN_TAG else fault.shape.words
    return f"{opening} is {_quoted(fault.value)}, {_alternatives(fault.value, sorted(words))}"


def _expected(shape: Shape | None) -> str:
    types = {"string"} if shape is None else shape.types | ({"string"} if shape.words else set())
    return _either(noun for name, noun in _NOUNS.items() if name in types)


def _alternatives(value: str, words: list[str]) -> str:
    if len(words) <= _LISTED:
        return f"not {_either(map(_quoted, words))}."
    near = get_close_matches(value[:_LONGEST], words, 1, 0.8)
    return "which the SDK does not declare" + (f"; the nearest is {_quoted(near[0])}." if near else ".")


def _either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def _quoted(text: str) -> str:
    return json.dumps(_short(text), ensure_ascii=False)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
