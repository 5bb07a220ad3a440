"""Gemini's `Schema`, whose types may be written in any case, or as the numbers of their enum."""

from typing import Any

from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.schemas import OPENAPI_KEYS, subschemas

_NUMBERED_TYPES = dict(enumerate(("string", "number", "integer", "boolean", "array", "object", "null"), 1))
_TYPE_NUMBERS = {name: number for number, name in _NUMBERED_TYPES.items()}
# The letters of `Hints.cases`.
_UPPER, _TITLE, _AS_WRITTEN, _NUMBER = "U", "T", "l", "N"


def lower_types(schema: Any) -> str:
    """Put a schema's types in lower case, in place, and return how each was written."""
    cases = []
    for node in subschemas(schema):
        name = node.get("type")
        if type(name) is int and name in _NUMBERED_TYPES:
            node["type"] = _NUMBERED_TYPES[name]
            cases.append(_NUMBER)
        elif type(name) is not str:
            continue
        # Beyond ASCII, a change of case cannot always be undone.
        elif name.isascii() and (name.isupper() or name.istitle()):
            node["type"] = name.lower()
            cases.append(_UPPER if name.isupper() else _TITLE)
        else:
            cases.append(_AS_WRITTEN)
    return "".join(cases)


def with_lower_types(schema: Any) -> Any:
    """The API takes `Schema`'s names of types in a JSON Schema too, and Gemini CLI writes them there."""
    if not any(map(_has_capital_type, subschemas(schema))):
        return schema
    schema = copy(schema)
    for node in filter(_has_capital_type, subschemas(schema)):
        names = node["type"]
        node["type"] = list(map(_lowered, names)) if type(names) is list else _lowered(names)
    return schema


def _has_capital_type(node: JsonObject) -> bool:
    names = node.get("type")
    if type(names) is list:
        return any(_lowered(name) != name for name in names)
    return bool(_lowered(names) != names)


def _lowered(name: Any) -> Any:
    return name.lower() if type(name) is str and name.lower() in _TYPE_NUMBERS else name


def respell_types(schema: Any, cases: str) -> Any:
    if not cases.strip(_AS_WRITTEN):
        return schema
    schema = copy(schema)
    typed = [node for node in subschemas(schema) if type(node.get("type")) is str]
    if len(cases) != len(typed):
        # After an edit the list no longer lines up, and any case is valid.
        cases = _UPPER * len(typed)
    for node, case in zip(typed, cases, strict=True):
        if case == _UPPER:
            node["type"] = node["type"].upper()
        elif case == _TITLE:
            node["type"] = node["type"].title()
        elif case == _NUMBER:
            node["type"] = _TYPE_NUMBERS.get(node["type"], node["type"])
    return schema


def fits_dialect(schema: Any) -> bool:
    return type(schema) is dict and all(
        node.keys() <= OPENAPI_KEYS and type(node.get("type", "")) is str for node in subschemas(schema)
    )
