"""What Responses has beyond Chat: tools that are declared or found elsewhere, compaction, and stored state."""

from typing import Any

from nyro_ir.bridges import StandIn, ToolNamer, declared_tools, is_namespace, member
from nyro_ir.codecs.openai.bridges import OpenAIBridges
from nyro_ir.codecs.openai_responses import compaction
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.content import SEARCH, ContentBlock, Opaque, ServerToolResult, ServerToolUse, Text, ToolResult, ToolUse
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import ToolSpec

_SEARCH = "tool_search"
_RUN_BY_CLIENT = ("apply_patch", "local_shell", "computer", "computer_use_preview")


class ResponsesBridges(OpenAIBridges):
    state_fields = ("previous_response_id", "conversation", "prompt")

    def tools(self, ext: OpenAIResponsesExt, declared: list[ToolSpec]) -> list[ToolSpec]:
        # The last first, so that the positions of the others stay true.
        for hosted in reversed(ext.builtin_tools):
            if members := _client_tools([hosted.spec]):
                declared = [*declared[: hosted.position], *members, *declared[hosted.position :]]
        return declared

    def declarations_in(self, block: ContentBlock) -> dict[str, Any]:
        if type(block) is Opaque and block.data.get("type") == "additional_tools":
            field, specs = "data", member(block.data, "tools", list)
        elif type(block) is ServerToolResult and _is_search_by_client(block.server_type, block.content):
            field, specs = "content", member(block.content, "tools", list)
        else:
            return {}
        return {f"{field}/tools/{index}": spec for index, spec in enumerate(specs or ())}

    def client_tools(self, spec: Any) -> list[ToolSpec]:
        return _client_tools([spec])

    def is_run_by_client(self, spec: JsonObject) -> bool:
        if spec.get("type") == "shell":
            return member(spec.get("environment"), "type", str) in (None, "local")
        return spec.get("type") in _RUN_BY_CLIENT

    def stand_in(self, block: ContentBlock, name_of: ToolNamer) -> StandIn | None:
        if type(block) is ServerToolUse and _is_search_by_client(block.server_type, block.input):
            call_id = member(block.input, "call_id", str) or block.id or ""
            arguments = block.input.get("arguments")
            call = ToolUse(call_id, _SEARCH, {} if arguments is None else arguments, kind=SEARCH)
            return StandIn("assistant", [call], "it became the call of a function")
        if type(block) is ServerToolResult and _is_search_by_client(block.server_type, block.content):
            found = _client_tools(member(block.content, "tools", list) or [])
            names = ", ".join(name_of(tool) for tool in found)
            text = f"These tools can now be called: {names}" if found else "No tool was found."
            result = ToolResult(block.tool_use_id or "", [Text(text)])
            return StandIn("tool", [result], "it became a result that names its tools, which join the others")
        return _stand_in_for_item(block.data) if type(block) is Opaque else None


def _stand_in_for_item(item: JsonObject) -> StandIn | None:
    kind = item.get("type")
    if kind == "additional_tools":
        return StandIn("developer", [], "the client's tools in it arrive, but among the others and not at this turn")
    if kind == "compaction_trigger":
        return StandIn(
            "user", [Text(compaction.ASK_FOR_SUMMARY)], "it became a request for a summary", compaction.sealed
        )
    if kind == "compaction" and (summary := compaction.opened(item)):
        return StandIn("user", [Text(f"{compaction.SUMMARY_HEADING}\n\n{summary}")], "it became the summary in it")
    return None


def _is_search_by_client(tool: Any, fields: Any) -> bool:
    return bool(tool == _SEARCH and member(fields, "execution", str) == "client")


def _client_tools(specs: list[Any]) -> list[ToolSpec]:
    tools: list[ToolSpec] = []
    for spec in specs:
        kind = member(spec, "type", str)
        if kind in ("function", "custom"):
            tools += declared_tools([spec], None)
        elif kind and is_namespace(spec):
            tools += declared_tools(spec["tools"], spec["name"])
        elif _is_search_by_client(kind, spec):
            tools.append(ToolSpec(_SEARCH, member(spec, "description", str), spec.get("parameters"), kind=SEARCH))
    return tools
