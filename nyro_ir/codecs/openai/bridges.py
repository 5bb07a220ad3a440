"""`allowed_tools`: a tool choice that is held to some of the tools. Chat nests it, and Responses does not."""

from collections.abc import Iterator
from typing import Any

from nyro_ir.bridges import Bridges, KeyPath, is_allowed_tools, member
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import ToolChoiceMode

_NESTED = "allowed_tools"


class OpenAIBridges(Bridges):
    choice_field = "tool_choice_ext"

    def limited_choice(self, ext: Any) -> tuple[ToolChoiceMode | None, list[str]]:
        choice = ext.tool_choice_ext
        if choice is None or not is_allowed_tools(choice):
            return None, []
        config = choice.get(_NESTED, choice)
        names = [_name_of(tool) for tool in member(config, "tools", list) or []]
        mode = ToolChoiceMode.REQUIRED if member(config, "mode", str) == "required" else ToolChoiceMode.AUTO
        return mode, [name for name in names if name]

    def forces_hosted_tool(self, ext: Any) -> bool:
        if not is_allowed_tools(ext.tool_choice_ext):
            return type(ext.tool_choice_ext) is dict
        return not self.limited_choice(ext)[1]

    def is_bridged_value(self, value: Any) -> bool:
        return is_allowed_tools(value)

    def unread(self, field: str, value: Any) -> Iterator[KeyPath]:
        if not is_allowed_tools(value):
            return
        nested = member(value, _NESTED, dict)
        if nested is None:
            yield from _unread_in_config(value)
            return
        yield from ((key,) for key, item in value.items() if key not in ("type", _NESTED) and item is not None)
        yield from ((_NESTED, *path) for path in _unread_in_config(nested))


def _unread_in_config(config: JsonObject) -> Iterator[KeyPath]:
    """Only the mode and the names of the client's tools cross."""
    for key, value in config.items():
        is_known_mode = key == "mode" and value in ("auto", "required")
        if key == "tools" and type(value) is list:
            yield from ((key, str(index)) for index, tool in enumerate(value) if not _is_only_a_name(tool))
        elif value is not None and key != "type" and not is_known_mode:
            yield (key,)


def _name_of(tool: Any) -> str | None:
    holder = member(tool, "function", dict) or member(tool, "custom", dict) or tool
    name: str | None = member(holder, "name", str)
    return name


def _is_only_a_name(tool: Any) -> bool:
    name = _name_of(tool)
    for kind in ("function", "custom"):
        flat, nested = {"type": kind, "name": name}, {"type": kind, kind: {"name": name}}
        if tool in (flat, nested):
            return True
    return False
