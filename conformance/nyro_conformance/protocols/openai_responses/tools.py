"""The places where a Responses request declares tools, and who runs each."""

from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.protocols.shared.settings import declared_tools, field_value, search_domains, with_hosted_tools
from nyro_ir.content import ContentBlock, Opaque, ServerToolResult, ServerToolUse, ToolKind, ToolResult, ToolUse
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, ToolSpec

_SEARCH = "tool_search"
_RUN_BY_CLIENT = ("apply_patch", "local_shell", "computer", "computer_use_preview")


def with_tools(settings: Settings, request: AiRequest) -> Settings:
    """A namespace and the client's search stand among the vendor's tools, but are the client's own."""
    tools: list[ToolSpec] = []
    listed = field_value(request, "builtin_tools") or ()
    taken = 0
    for entry in listed:
        if _is_clients_own(entry.spec):
            tools += request.tools[taken : entry.position] + _client_tools([entry.spec])
            taken = max(taken, entry.position)
    tools += request.tools[taken:]

    blocks = [block for message in request.messages for block in message.content]
    declarations = {id(block): specs for block in blocks if (specs := _declared_in(block)) is not None}
    later = [spec for specs in declarations.values() for spec in specs]
    hosted = [entry.spec for entry in listed if not _is_clients_own(entry.spec)]
    vendors = hosted + [spec for spec in later if not _is_clients_own(spec)]
    found = {
        block.tool_use_id or "": [tool.name for tool in _client_tools(declarations[id(block)])]
        for block in blocks
        if type(block) is ServerToolResult and id(block) in declarations
    }
    # On a same-protocol route the search is compared as it was written, like a hosted tool.
    settings = with_hosted_tools(settings, (entry.spec for entry in listed if not _is_namespace(entry.spec)))
    return replace(
        settings,
        tools=_with_later(tools, _client_tools(later)),
        tool_declarations=[block for block in blocks if id(block) in declarations],
        has_hosted_tools=bool(vendors),
        vendor_tools_run_by_client=[spec["type"] for spec in vendors if _is_run_by_client(spec)],
        forces_hosted_tool=_forces_hosted_tool(field_value(request, "tool_choice_ext")),
        search_domains=search_domains(vendors, "filters", "allowed_domains"),
        deferred_tools=_deferred(request, [entry.spec for entry in listed]),
        found_tools=found,
        plain_block=_plain_block,
    )


def _plain_block(block: ContentBlock) -> ContentBlock:
    if type(block) is ServerToolUse and _is_search_by_client(block.server_type, block.input):
        arguments = dig(block.input, "arguments")
        return ToolUse(string(block.input, "call_id"), _SEARCH, arguments, kind=ToolKind.SEARCH)
    if type(block) is ServerToolResult and _is_search_by_client(block.server_type, block.content):
        return ToolResult(block.tool_use_id or "", kind=ToolKind.SEARCH)
    return block


def _declared_in(block: ContentBlock) -> list[JsonObject] | None:
    if type(block) is Opaque and block.data.get("type") == "additional_tools":
        return objects(block.data, "tools")
    if type(block) is ServerToolResult and _is_search_by_client(block.server_type, block.content):
        return objects(block.content, "tools")
    return None


def _client_tools(specs: list[JsonObject]) -> list[ToolSpec]:
    tools: list[ToolSpec] = []
    for spec in filter(_is_clients_own, specs):
        if _is_namespace(spec):
            tools += declared_tools(spec["tools"], spec["name"])
        elif spec["type"] == _SEARCH:
            tools.append(ToolSpec(_SEARCH, string(spec, "description"), spec.get("parameters"), kind=ToolKind.SEARCH))
        else:
            tools += declared_tools([spec], None)
    return tools


def _with_later(tools: list[ToolSpec], later: list[ToolSpec]) -> list[ToolSpec]:
    """A tool that is declared again is still one tool."""
    known = {(tool.namespace, tool.name) for tool in tools}
    new = {(tool.namespace, tool.name): tool for tool in later}
    return tools + [tool for key, tool in new.items() if key not in known]


def _deferred(request: AiRequest, specs: list[JsonObject]) -> frozenset[str]:
    if not any(_is_search_by_client(spec.get("type"), spec) for spec in specs):
        return frozenset()
    members = [member for spec in filter(_is_namespace, specs) for member in objects(spec, "tools")]
    names = [string(member, "name") for member in members if member.get("defer_loading")]
    return frozenset(names + [tool.name for tool in request.tools if tool.extra.get("defer_loading")])


def _forces_hosted_tool(choice: Any) -> bool:
    if string(choice, "type") != "allowed_tools":
        return type(choice) is dict
    return not any(tool.get("type") in ("function", "custom") for tool in objects(choice, "tools"))


def _is_clients_own(spec: JsonObject) -> bool:
    kind = spec.get("type")
    return kind in ("function", "custom") or _is_namespace(spec) or _is_search_by_client(kind, spec)


def _is_namespace(spec: JsonObject) -> bool:
    return spec.get("type") == "namespace" and type(spec.get("name")) is str and type(spec.get("tools")) is list


def _is_search_by_client(tool: Any, fields: Any) -> bool:
    return bool(tool == _SEARCH and dig(fields, "execution") == "client")


def _is_run_by_client(spec: JsonObject) -> bool:
    """A shell is the client's unless it has one of OpenAI's containers."""
    is_local_shell = spec.get("type") == "shell" and not string(spec, "environment", "type").startswith("container")
    return is_local_shell or spec.get("type") in _RUN_BY_CLIENT
