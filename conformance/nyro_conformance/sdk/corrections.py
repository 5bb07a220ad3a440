"""Where the wire differs from an SDK's types. Each protocol has a `corrections.toml`.

Types are written as in TypeScript: string, 'word', Name, Name[], A | B, any. `request`, `response`, `event` and `error`
are the four roots. Two corrections hold for every SDK, and so are code in `tidying.py`: null and absent are alike, and
header parameters go.
"""

import re
import tomllib
from copy import deepcopy
from hashlib import sha256
from typing import Annotated

import msgspec

from nyro_conformance.protocols.facts.sdk import SdkSource
from nyro_conformance.schemas.shapes import REF
from nyro_conformance.sdk.sources import sources
from nyro_conformance.sdk.tidying import within
from nyro_ir.jsonio import JsonObject

Members = dict[str, str]
"""Types by key."""


class Correction(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    reason: Annotated[str, msgspec.Meta(min_length=1)]
    define: dict[str, Members] = {}
    """A new object type. A key that ends in ? is optional."""
    alias: dict[str, str] = {}
    """A new name for a type."""
    copy: dict[str, str] = {}
    """A new type that starts as another."""
    add: dict[str, Members] = {}
    """Optional members, unless the SDK has since declared them."""
    retype: dict[str, Members] = {}
    """Members whose type is replaced."""
    widen: dict[str, str] = {}
    """More alternatives for a type."""
    drop: dict[str, list[str]] = {}
    """Members that are not on the wire."""
    optional: dict[str, list[str]] = {}
    """Members that may be left out."""
    integers: str | None = None
    """A pattern for the keys of the numbers that are whole."""

    @property
    def edited(self) -> set[str]:
        """The types whose members it changes."""
        return {*self.add, *self.retype, *self.drop, *self.optional}


def corrections(source: SdkSource) -> list[Correction]:
    table = tomllib.loads(source.corrections.read_text(encoding="utf-8"))
    return msgspec.convert(table["correction"], list[Correction])


def fingerprint(package: str) -> str:
    """Changes with what the corrections of a package do, and not with their reasons."""
    effects = [
        [msgspec.structs.replace(correction, reason="") for correction in corrections(source)]
        for source in sources().values()
        if source.package == package
    ]
    return sha256(msgspec.json.encode(effects)).hexdigest()[:16]


def correct(source: SdkSource, definitions: JsonObject) -> None:
    """Raises `KeyError` with the name of a definition that a correction needs and the SDK does not have."""
    for correction in corrections(source):
        _apply(correction, definitions)


def _apply(correction: Correction, definitions: JsonObject) -> None:
    for name, members in correction.define.items():
        definitions[name] = {
            "type": "object",
            "properties": {key.rstrip("?"): _schema(notation) for key, notation in members.items()},
            "required": [key for key in members if not key.endswith("?")],
            "additionalProperties": False,
        }
    definitions |= {name: _schema(notation) for name, notation in correction.alias.items()}
    for name, original in correction.copy.items():
        definitions[name] = deepcopy(definitions[original])
    for name, notation in correction.widen.items():
        definitions[name] = {"anyOf": _options(definitions[name]) + _options(_schema(notation))}
    # A type that an SDK has dropped needs no correction, and the drift report will name it.
    for name in correction.edited & definitions.keys():
        _edit(correction, name, definitions[name])
    if correction.integers:
        for schema in (schema for definition in definitions.values() for schema in within(definition)):
            for key, member in schema.get("properties", {}).items():
                if member.get("type") == "number" and re.fullmatch(correction.integers, key):
                    member["type"] = "integer"


def _edit(correction: Correction, name: str, definition: JsonObject) -> None:
    members = definition.setdefault("properties", {})
    for key, notation in correction.add.get(name, {}).items():
        members.setdefault(key, _schema(notation))
    members |= {key: _schema(notation) for key, notation in correction.retype.get(name, {}).items()}
    for key in correction.drop.get(name, ()):
        members.pop(key, None)
    if "required" in definition:
        optional = correction.optional.get(name, ())
        definition["required"] = [key for key in definition["required"] if key in members and key not in optional]


def _options(schema: JsonObject) -> list[JsonObject]:
    return list(schema.get("anyOf", [schema]))


def _schema(notation: str) -> JsonObject:
    if " | " in notation:
        return {"anyOf": [_schema(option) for option in notation.split(" | ")]}
    if notation.endswith("[]"):
        return {"type": "array", "items": _schema(notation[:-2])}
    if notation.startswith("'"):
        return {"enum": [notation.strip("'")]}
    if notation in ("string", "integer", "number", "boolean", "object"):
        return {"type": notation}
    return {} if notation == "any" else {"$ref": REF + notation}
