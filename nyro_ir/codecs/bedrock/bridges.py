"""Thinking, effort and `top_k`, which Bedrock keeps in `additionalModelRequestFields`, in each model's own words."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from nyro_ir.bridges import Bridges, KeyPath
from nyro_ir.codecs.bedrock.ext import BedrockExt
from nyro_ir.codecs.bedrock.families import TOP_K_PATHS
from nyro_ir.request import AiRequest, ReasoningConfig

_FIELD = "additional_model_request_fields"
_SWITCHES = ("enabled", "adaptive", "disabled")
_PLACES: dict[str, tuple[type, tuple[KeyPath, ...]]] = {
    "enabled": (str, (("thinking", "type"), ("reasoning_config", "type"), ("reasoningConfig", "type"))),
    "budget_tokens": (int, (("thinking", "budget_tokens"), ("reasoning_config", "budget_tokens"))),
    "display": (str, (("thinking", "display"),)),
    "effort": (
        str,
        (
            ("output_config", "effort"),
            ("reasoning_effort",),
            ("reasoning_config",),
            ("reasoningConfig", "maxReasoningEffort"),
        ),
    ),
}
"""For each reasoning setting, its type on the wire and the paths at which some model has it."""


class BedrockBridges(Bridges):
    state_fields = ("prompt_variables",)

    def reasoning(self, ext: BedrockExt, request: AiRequest) -> ReasoningConfig:
        found = _settings(ext.additional_model_request_fields)
        changes = {name: value for name, (_, value) in found.items() if getattr(request.reasoning, name) is None}
        if switch := changes.get("enabled"):
            changes |= {"enabled": switch != "disabled", "adaptive": switch == "adaptive"}
        return replace(request.reasoning, **changes) if changes else request.reasoning

    def reasoning_field(self, ext: BedrockExt, request: AiRequest, setting: str) -> str | None:
        found = _settings(ext.additional_model_request_fields)
        if setting not in found or getattr(request.reasoning, setting) is not None:
            return None
        return "/".join((_FIELD, *found[setting][0]))

    def top_k(self, ext: BedrockExt) -> tuple[str, int] | None:
        for path in TOP_K_PATHS:
            if type(value := _at(ext.additional_model_request_fields, path)) is int:
                return "/".join((_FIELD, *path)), value
        return None

    def unread(self, field: str, value: Any) -> Iterator[KeyPath]:
        if type(value) is not dict:
            yield ()
            return
        read = {path for path, _ in _settings(value).values()}
        for key, item in value.items():
            if type(item) is dict and any(path[0] == key and len(path) > 1 for path in (*read, *TOP_K_PATHS)):
                yield from ((key, name) for name in item if (key, name) not in read and item[name] is not None)
            elif (key,) not in read and item is not None:
                yield (key,)


def _settings(fields: Any) -> dict[str, tuple[KeyPath, Any]]:
    """Each setting that the fields hold, with its path."""
    found: dict[str, tuple[KeyPath, Any]] = {}
    for name, (kind, paths) in _PLACES.items():
        for path in paths:
            value = _at(fields, path)
            if type(value) is kind and (name != "enabled" or value in _SWITCHES):
                found.setdefault(name, (path, value))
    return found


def _at(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value
