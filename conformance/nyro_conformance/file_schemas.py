"""The published JSON Schemas of the files that users write, and the mistakes that they find in one."""

import difflib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import clip, printable
from nyro_conformance.pointers import nodes
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol, protocols

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

Steps = tuple[str | int, ...]
_LISTED = 20
_QUOTED = 40
_TYPE_WORDS = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object"}
_LIMITS = {
    "minimum": "must be at least {}",
    "exclusiveMinimum": "must be more than {}",
    "maximum": "must be at most {}",
    "minLength": "must not be empty",
    "minItems": "must not be empty",
    "pattern": "must match {}",
}


def schema_of(kind: type[msgspec.Struct]) -> JsonObject:
    """msgspec's schema, mended where it differs from what msgspec reads."""
    schema = msgspec.json.schema(kind)
    definitions = schema["$defs"]
    for union in [node for _, node in nodes(schema) if type(node) is dict and "discriminator" in node]:
        # Only a union needs the tag. Where one type alone can stand, it may be left out.
        tag = union["discriminator"]["propertyName"]
        union |= {"type": "object", "required": [tag]}
        for reference in union["discriminator"]["mapping"].values():
            member = definitions[reference.rpartition("/")[2]]
            member["required"] = [name for name in member["required"] if name != tag]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def validate(path: Path, value: Any, kind: type[msgspec.Struct], name_place: Callable[[Steps], str]) -> None:
    """Raises `SetupError` with a line for each mistake. `name_place` spells a place as the file's syntax does."""
    try:
        errors = list(_validator(kind, protocols()).iter_errors(value))
    except RecursionError:
        # jsonschema cannot go as deep as a file may. The struct's own reader follows, and finds the first mistake.
        return
    mistakes = dict.fromkeys(mistake for error in errors for mistake in _mistakes(error))
    lines = [printable(f"{path}: {name_place(steps) if steps else 'the file'} {text}") for steps, text in mistakes]
    if len(lines) > _LISTED:
        lines[_LISTED:] = [f"{path}: and {len(lines) - _LISTED} more"]
    if lines:
        raise SetupError("\n".join(lines))


@cache
def _validator(kind: type[msgspec.Struct], known: tuple[Protocol, ...]) -> "Validator":
    import jsonschema

    schema = schema_of(kind)
    # The published schema cannot know of a protocol that was registered from outside.
    schema["$defs"].get("Protocol", {})["enum"] = [str(protocol) for protocol in known]
    # With this key, a reference to the root would be followed by the stock validator.
    del schema["$schema"]
    extended = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"anyOf": _any_of})  # type: ignore[no-untyped-call]
    validator: Validator = extended(schema)
    return validator


def _any_of(validator: Any, options: list[JsonObject], value: Any, schema: JsonObject) -> "Iterator[ValidationError]":
    """Tries only the option that was meant, so that its mistakes are named, and nested unions take linear time."""
    if "discriminator" in schema:
        yield from validator.descend(value, _tagged_option(schema["discriminator"], value))
        return
    if value is None and {"type": "null"} in options:
        return
    others = [option for option in options if option != {"type": "null"}]
    if len(others) == 1:
        yield from validator.descend(value, others[0])
    elif not any(validator.evolve(schema=option).is_valid(value) for option in others):
        yield from validator.descend(value, others[-1])


def _tagged_option(discriminator: JsonObject, value: Any) -> JsonObject:
    tag, references = discriminator["propertyName"], discriminator["mapping"]
    word = value.get(tag) if type(value) is dict else None
    if type(word) is str and word in references:
        return {"$ref": references[word]}
    return {"properties": {tag: {"enum": list(references)}}}


def _mistakes(error: "ValidationError") -> Iterator[tuple[Steps, str]]:
    """jsonschema's own messages quote the value, which may be a key, or a whole conversation."""
    steps: Steps = tuple(error.absolute_path)
    expected: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema
    if "propertyNames" in error.schema_path:
        yield (*steps, value), f"names no protocol; they are {', '.join(expected)}"
    elif error.validator == "required":
        yield from ((steps, f"lacks the field `{name}`") for name in expected if name not in value)
    elif error.validator == "additionalProperties":
        known = list(schema["properties"])
        yield from ((steps, _unknown_field(name, known)) for name in value if name not in known)
    elif error.validator == "type":
        types = [expected] if type(expected) is str else expected
        yield steps, f"must be {' or '.join(_TYPE_WORDS[name] for name in types)}, not {_described(value)}"
    elif error.validator == "enum":
        found = repr(clip(value, _QUOTED)) if type(value) is str else _described(value)
        yield steps, f"must be one of {', '.join(map(str, expected))}, not {found}"
    else:
        yield steps, _LIMITS.get(str(error.validator), f"breaks `{error.validator}`: {{}}").format(expected)


def _unknown_field(name: str, known: list[str]) -> str:
    shown = clip(name, _QUOTED)
    if close := difflib.get_close_matches(shown.lower(), known, n=1):
        return f"has an unknown field `{shown}`; did you mean `{close[0]}`?"
    return f"has an unknown field `{shown}`; its fields are {', '.join(known)}"


def _described(value: Any) -> str:
    if value is None:
        return "null"
    if type(value) is float:
        return "a number with a point"
    # TOML has dates and times too.
    return _TYPE_WORDS.get(_JSON_TYPES.get(type(value), ""), "a date or a time")
