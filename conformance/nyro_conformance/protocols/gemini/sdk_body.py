"""Gemini's request body. The SDK declares only its own `config` argument, and spreads that over the body in code."""

import re

from nyro_conformance.protocols.facts.sdk import LayoutChanged, ReadFile
from nyro_conformance.schemas.shapes import REF
from nyro_ir.jsonio import JsonObject

_CONVERTERS_FILE = "dist/index.mjs"
_CONVERTER = re.compile(r"^function generateContentConfigTo(?:Mldev|Vertex)\(.*?^}", re.MULTILINE | re.DOTALL)
_READ = re.compile(r"getValueByPath\(fromObject,\s*\[\s*'(\w+)',?\s*\]")
_WRITE = re.compile(r"setValueByPath\((toObject|parentObject),\s*\[\s*'(\w+)',?\s*\]")


def rebuild(definitions: JsonObject, read: ReadFile) -> str:
    """Adds the body's definitions, and returns the name of the outermost. What no converter writes is left out."""
    config = definitions["GenerateContentConfig"].get("properties", {})
    written: dict[str, JsonObject] = {"toObject": {}, "parentObject": {}}
    for converter in _CONVERTER.findall(read(_CONVERTERS_FILE).decode()):
        _, *pieces = _READ.split(converter)
        for field, handling in zip(pieces[::2], pieces[1::2], strict=True):
            if (write := _WRITE.search(handling)) and field in config:
                written[write[1]][write[2]] = config[field]
    if not all(written.values()):
        raise LayoutChanged(f"{_CONVERTERS_FILE} has no generateContentConfigToMldev that can be read")
    body = {
        "contents": {"type": "array", "items": {"$ref": REF + "Content"}},
        "generationConfig": {"$ref": REF + "GenerationConfig"},
    }
    definitions["GenerationConfig"] = _closed(written["toObject"])
    definitions["GenerateContentRequest"] = _closed(body | written["parentObject"])
    return "GenerateContentRequest"


def _closed(members: JsonObject) -> JsonObject:
    return {"type": "object", "properties": members, "additionalProperties": False}
