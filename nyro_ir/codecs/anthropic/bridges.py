"""The effort and the output schema, which Anthropic keeps in `output_config`, and its own kinds of tool."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from nyro_ir.bridges import Bridges, KeyPath, StandIn, ToolNamer, member
from nyro_ir.codecs.anthropic.ext import AnthropicExt
from nyro_ir.content import ContentBlock, Opaque, Text
from nyro_ir.jsonio import JsonObject, fold_key
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolSpec

_RUN_BY_CLIENT = ("bash_", "text_editor_", "computer_", "browser_", "memory_")
_FORMAT_KEYS = ("type", "schema")
_KEYS_READ = {"output_config": ("effort", "format"), "output_format": _FORMAT_KEYS}


class AnthropicBridges(Bridges):
    def response_format(self, ext: AnthropicExt, request: AiRequest) -> ResponseFormat | None:
        if request.response_format is not None or not (ext.output_config or ext.output_format):
            return request.response_format
        form = member(ext.output_config, "format", dict) or ext.output_format
        schema = member(form, "schema", dict)
        return None if schema is None else ResponseFormat("json_schema", schema)

    def schema_home(self, ext: AnthropicExt, request: AiRequest) -> str | None:
        if request.response_format is not None:
            return None
        return "output_config/format/schema" if member(ext.output_config, "format", dict) else "output_format/schema"

    def reasoning(self, ext: AnthropicExt, request: AiRequest) -> ReasoningConfig:
        if ext.output_config and (effort := member(ext.output_config, "effort", str)):
            return replace(request.reasoning, effort=request.reasoning.effort or effort)
        return request.reasoning

    def reasoning_field(self, ext: AnthropicExt, request: AiRequest, setting: str) -> str | None:
        return "output_config/effort" if setting == "effort" and request.reasoning.effort is None else None

    def is_run_by_client(self, spec: JsonObject) -> bool:
        return str(spec.get("type")).startswith(_RUN_BY_CLIENT)

    def stand_in(self, block: ContentBlock, name_of: ToolNamer) -> StandIn | None:
        """A reference loads a deferred tool. Elsewhere every tool is offered from the start, so its name is enough."""
        if type(block) is not Opaque or block.data.get("type") != "tool_reference":
            return None
        name = member(block.data, "tool_name", str)
        if not name:
            return None
        text = Text(f"This tool can now be called: {name_of(ToolSpec(name))}")
        return StandIn("user", [text], "it became a text that names the tool")

    def unread(self, field: str, value: Any) -> Iterator[KeyPath]:
        for key, item in value.items():
            if item is not None and fold_key(key) not in _KEYS_READ[field]:
                yield (key,)
            elif fold_key(key) == "format" and type(item) is dict:
                yield from ((key, name) for name in item if fold_key(name) not in _FORMAT_KEYS)

    def names_state(self, key: str, value: Any) -> bool:
        if key == "thread":
            return bool(member(value, "type", str) == "continue")
        return key == "resumption" and bool(member(value, "token", object))
