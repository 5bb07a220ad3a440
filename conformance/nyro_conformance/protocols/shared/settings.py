"""The parts from which each protocol's `read_settings` is built.

Ext and bag values are kept as they were written, so what cannot be read is passed over.
"""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.requests import Settings
from nyro_ir.content import ToolKind
from nyro_ir.request import AiRequest, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec

DEFAULT_TIERS = ("auto", "default", "standard")
"""The service tiers that cost the usual price."""


def core_settings(request: AiRequest) -> Settings:
    """What the IR's own fields say."""
    return Settings(
        tools=request.tools,
        tool_declarations=[],
        has_hosted_tools=False,
        vendor_tools_run_by_client=[],
        forces_hosted_tool=False,
        search_domains=[],
        deferred_tools=frozenset(),
        found_tools={},
        plain_block=lambda block: block,
        is_compaction=None,
        tool_choice=request.tool_config.choice or ToolChoice(ToolChoiceMode.AUTO),
        allowed_tools=[],
        top_k=getattr(request.ext, "top_k", None),
        output_format=request.response_format or ResponseFormat("text"),
        is_format_ignored=False,
        reasoning=request.reasoning,
        shows_reasoning=bool(request.reasoning.summary),
        stored_state={},
        verbatim={},
    )


def field_value(request: AiRequest, name: str) -> Any:
    """A field of the Ext or of the bag, or None."""
    return getattr(request.ext, name, request.vendor.passthrough_safe.get(name))


def fields_in_use(request: AiRequest, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := field_value(request, name))}


def with_hosted_tools(settings: Settings, specs: Iterable[Any]) -> Settings:
    hosted = list(specs)
    return replace(settings, has_hosted_tools=bool(hosted), verbatim={**settings.verbatim, "tools": hosted or None})


def search_domains(specs: Iterable[Any], *path: str) -> list[str]:
    """The strings of the list at `path` in each tool that searches the web."""
    lists = (dig(spec, *path) for spec in specs if string(spec, "type").startswith("web_search"))
    return [domain for found in lists if type(found) is list for domain in found if type(domain) is str]


def with_limited_choice(settings: Settings, mode: ToolChoiceMode, names: list[str]) -> Settings:
    """To require a call, and allow one tool, is to force that tool."""
    if mode == ToolChoiceMode.REQUIRED and len(names) == 1:
        return replace(settings, tool_choice=ToolChoice(ToolChoiceMode.FORCED, names[0]))
    return replace(settings, tool_choice=ToolChoice(mode), allowed_tools=names)


def declared_tools(declarations: Any, namespace: str | None) -> list[ToolSpec]:
    """The tools in a list that the decoder kept as it was written."""
    tools = []
    for declaration in objects(declarations):
        strict = declaration.get("strict")
        tool = ToolSpec(
            name=string(declaration, "name"),
            description=string(declaration, "description"),
            parameters=declaration.get("parameters"),
            strict=strict if type(strict) is bool else None,
            kind=ToolKind.CUSTOM if declaration.get("type") == "custom" else ToolKind.FUNCTION,
            format=declaration["format"] if type(declaration.get("format")) is dict else None,
            namespace=namespace,
        )
        if tool.name:
            tools.append(tool)
    return tools
