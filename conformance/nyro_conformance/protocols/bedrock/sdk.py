"""The SDK from which the schemas of Bedrock Converse are derived: botocore, which describes each service as data."""

import gzip
import json
from pathlib import Path

from nyro_conformance.protocols.facts.sdk import Declarations, LayoutChanged, SdkSource
from nyro_conformance.schemas.shapes import REF
from nyro_ir.jsonio import JsonObject

_TYPES = {
    **dict.fromkeys(("string", "blob", "timestamp"), "string"),
    **dict.fromkeys(("integer", "long"), "integer"),
    **dict.fromkeys(("float", "double"), "number"),
    "boolean": "boolean",
}


def definitions_of(service_model: bytes) -> JsonObject:
    """One for each structure. Bounds, patterns and a union's one member are for the API's rules to check."""
    try:
        shapes = json.loads(gzip.decompress(service_model))["shapes"]
        return {name: _object(shapes, shape) for name, shape in shapes.items() if _is_object(shape)}
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise LayoutChanged(f"its service model cannot be read: {error!r}") from None


def _is_object(shape: JsonObject) -> bool:
    return shape["type"] == "structure" and not shape.get("document")


def _object(shapes: JsonObject, shape: JsonObject) -> JsonObject:
    # A member with a location is in the path or in a header.
    members = {key: member for key, member in shape["members"].items() if "location" not in member}
    properties = {
        key: _schema(shapes, member["shape"]) | ({"deprecated": True} if member.get("deprecated") else {})
        for key, member in members.items()
    }
    required = [key for key in shape.get("required", ()) if key in members]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(shapes: JsonObject, name: str) -> JsonObject:
    shape = shapes[name]
    if shape["type"] == "structure":
        return {"$ref": REF + name} if _is_object(shape) else {}
    if shape["type"] == "list":
        return {"type": "array", "items": _schema(shapes, shape["member"]["shape"])}
    if shape["type"] == "map":
        return {"type": "object", "additionalProperties": _schema(shapes, shape["value"]["shape"])}
    return {"enum": shape["enum"]} if "enum" in shape else {"type": _TYPES[shape["type"]]}


SDK = SdkSource(
    package="botocore",
    registry="pypi",
    declarations=(
        Declarations(
            schema_name="bedrock",
            is_beta=False,
            file="data/bedrock-runtime/2023-09-30/service-2.json.gz",
            read_definitions=definitions_of,
            roots={
                # It has all that ConverseRequest has, and a guardrail's mode for streams.
                "request": "ConverseStreamRequest",
                "response": "ConverseResponse",
                "event": "ConverseStreamOutput",
                "error": "ModelErrorException",
            },
            also=(),
            prefix="",
            rebuild_request=None,
        ),
    ),
    corrections=Path(__file__).with_name("corrections.toml"),
    stop_reason_keys=("stopReason",),
    usage_key="usage",
    block_keys=("content", "start", "delta"),
    setting_holders=("inferenceConfig", "outputConfig"),
    tools_key="toolConfig",
    tool_choice_key="toolChoice",
    client_tools=("tools", "toolChoice"),
    hosted_tools_home="ext.system_tools",
)
