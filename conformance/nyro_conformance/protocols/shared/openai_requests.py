"""What the requests of OpenAI's two protocols have in common."""

import re
from typing import Any

from msgspec.structs import replace

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.protocols.shared.settings import core_settings, field_value, with_limited_choice
from nyro_ir.request import AiRequest, ToolChoiceMode

FAMILY = "openai"
FAMILY_FIELDS = ("verbosity", "top_logprobs", "prompt_cache_retention")
COMMON_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "stream_options": ({"include_obfuscation": True},),
    "prompt_cache_retention": ("in_memory", "in-memory"),
}
BREAKPOINT_KEY = "prompt_cache_breakpoint"
TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
EFFORT_STAND_INS = {"max": ("xhigh", "high")}


def common_settings(request: AiRequest) -> Settings:
    settings = core_settings(request)
    options = field_value(request, "stream_options") or {}
    # Gateways ask for usage for their own books.
    verbatim = {"stream_options": {key: value for key, value in options.items() if key != "include_usage"} or None}
    choice = field_value(request, "tool_choice_ext")
    if dig(choice, "type") != "allowed_tools":
        return replace(settings, verbatim=verbatim | {"tool_choice": choice})
    # One protocol nests the mode and the list, and the other does not.
    limit = choice.get("allowed_tools", choice)
    mode = ToolChoiceMode.REQUIRED if dig(limit, "mode") == "required" else ToolChoiceMode.AUTO
    names = [name for name in map(_tool_name, objects(limit, "tools")) if name]
    return with_limited_choice(replace(settings, verbatim=verbatim), mode, names)


def _tool_name(tool: Any) -> str:
    return string(tool, "function", "name") or string(tool, "custom", "name") or string(tool, "name")
