"""The generator's output, reduced to the few keywords that a snapshot uses."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from nyro_conformance.schemas.shapes import REF
from nyro_ir.jsonio import JsonObject

_NULL = {"type": "null"}


def tidy(definitions: JsonObject, prefix: str = "") -> JsonObject:
    """Definitions with no prose, no header parameters and no null: a member that may be null becomes optional."""
    tidier = _Tidier(definitions, prefix)
    return {name.removeprefix(prefix): tidier.schema(schema) or {} for name, schema in definitions.items()}


class _Tidier:
    def __init__(self, definitions: JsonObject, prefix: str) -> None:
        self._definitions = definitions
        self._prefix = prefix

    def schema(self, raw: JsonObject) -> JsonObject | None:
        """None if it allows nothing but null."""
        choices = [choice for option in _options(raw) if (choice := self._option(option)) is not None]
        if {"type": "string"} in choices:
            # `string | "gpt-5" | ...` is any string. The names only help an editor.
            choices = [choice for choice in choices if not self._is_words(choice)]
        words = [word for choice in choices for word in choice.get("enum", ())]
        choices = [choice for choice in choices if "enum" not in choice] + ([{"enum": words}] if words else [])
        if {} in choices:
            return {}
        return {"anyOf": choices} if len(choices) > 1 else next(iter(choices), None)

    def _option(self, raw: JsonObject) -> JsonObject | None:
        kind = raw.get("type")
        if "$ref" in raw:
            return {"$ref": REF + _name(raw).removeprefix(self._prefix)}
        if kind == "null":
            return None
        if kind == "string" and ("const" in raw or "enum" in raw):
            return {"enum": [word for word in raw.get("enum", [raw.get("const")]) if word is not None]}
        if kind == "array":
            items = raw.get("items", {})
            return {"type": kind, "items": self.schema({"anyOf": items} if type(items) is list else items) or {}}
        if kind == "object":
            return self._object(raw)
        return {"type": kind} if kind else {}

    def _object(self, raw: JsonObject) -> JsonObject:
        members = {
            key: member
            for key, member in raw.get("properties", {}).items()
            if not member.get("description", "").startswith("Header param")
        }
        required = [key for key in raw.get("required", ()) if key in members and not self._nullable(members[key])]
        rest = raw.get("additionalProperties", {})
        found = {
            "type": "object",
            "properties": {
                key: (self.schema(member) or {}) | ({"deprecated": True} if "deprecated" in member else {})
                for key, member in members.items()
            },
            "required": required,
            "additionalProperties": rest if rest is False else self.schema({} if rest is True else rest),
        }
        return {key: value for key, value in found.items() if value or value is False}

    def _nullable(self, raw: JsonObject) -> bool:
        return any(
            self._nullable(self._definitions[_name(option)]) if "$ref" in option else option.get("type") == "null"
            for option in _options(raw)
        )

    def _is_words(self, choice: JsonObject) -> bool:
        if "$ref" in choice:
            name = _name(choice)
            target = self._definitions.get(self._prefix + name) or self._definitions[name]
            return bool(target.get("type") == "string")
        return "enum" in choice


def _name(reference: JsonObject) -> str:
    return unquote(reference["$ref"].rpartition("/")[2])


def _options(raw: JsonObject) -> Iterator[JsonObject]:
    if "anyOf" in raw:
        for option in raw["anyOf"]:
            yield from _options(option)
    elif type(raw.get("type")) is list:
        yield from (raw | {"type": kind} for kind in raw["type"])
    else:
        yield raw


def within(schema: Any) -> Iterator[JsonObject]:
    """A schema and all that are written inside it."""
    if type(schema) is dict:
        yield schema
        for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ())):
            yield from within(inner)
        yield from within(schema.get("items"))
        yield from within(schema.get("additionalProperties"))


def reachable(definitions: JsonObject, roots: Iterator[str]) -> JsonObject:
    """The definitions that the roots need, by name. Raises `KeyError` for one that is not there."""
    found: JsonObject = {}
    waiting = list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = definitions[name]
            waiting += [_name(schema) for schema in within(found[name]) if "$ref" in schema]
    return dict(sorted(found.items()))


def allow_null(definitions: JsonObject) -> None:
    """Lets each optional member be null, in words that any JSON Schema validator understands."""
    for schema in [schema for definition in definitions.values() for schema in within(definition)]:
        for key, member in schema.get("properties", {}).items():
            if key in schema.get("required", ()):
                continue
            if "type" in member:
                member["type"] = [member["type"], "null"]
            elif "enum" in member:
                member["enum"] = [*member["enum"], None]
            elif "$ref" in member:
                member["anyOf"] = [{"$ref": member.pop("$ref")}, _NULL]
            elif "anyOf" in member:
                member["anyOf"] = [*member["anyOf"], _NULL]
