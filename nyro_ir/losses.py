"""The loss report. Encoders note what they drop or change; what a target can never hold is found here, by table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from nyro_ir import bridges, homing
from nyro_ir.content import Block, Citation, Document, File, Image, RedactedThinking, Thinking, ToolResult
from nyro_ir.ext import Ext, HostedTool, VendorExtensions
from nyro_ir.jsonio import escape
from nyro_ir.node import Node, children
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol, same_vendor
from nyro_ir.request import AiRequest, GenerationConfig, Message, ReasoningConfig, ResponseFormat, ToolConfig, ToolSpec
from nyro_ir.response import AiResponse, Usage
from nyro_ir.schemas import meets_strict_mode


class Loss(msgspec.Struct, frozen=True):
    """`path` is a JSON pointer into the IR's JSON form."""

    path: str
    reason: str


class Note(NamedTuple):
    """An encoder's word on one field of a node, or with no field on the whole node."""

    node: Node
    field: str | None
    reason: str


_HELD_BY: dict[type[Node], dict[str, tuple[Protocol, ...]]] = {
    AiRequest: {"safety_settings": (GEMINI,)},
    GenerationConfig: {
        "stop": (CHAT, ANTHROPIC, GEMINI),
        "seed": (CHAT, GEMINI),
        "presence_penalty": (CHAT, GEMINI),
        "frequency_penalty": (CHAT, GEMINI),
    },
    ReasoningConfig: {"summary": (RESPONSES, GEMINI), "display": (ANTHROPIC,)},
    ResponseFormat: {"name": OPENAI, "description": OPENAI},
    ToolSpec: {"strict": (*OPENAI, ANTHROPIC), "format": OPENAI},
    Message: {"name": (CHAT,)},
    Image: {"detail": OPENAI},
    File: {"detail": (RESPONSES,), "filename": (*OPENAI, ANTHROPIC)},
    Document: {"title": (*OPENAI, ANTHROPIC), "context": (ANTHROPIC,), "citations": (ANTHROPIC,)},
    ToolResult: {"is_error": (ANTHROPIC, GEMINI)},
    Citation: {"cited_text": (ANTHROPIC,), "title": (*OPENAI, ANTHROPIC), "location": (*OPENAI, GEMINI)},
    Thinking: {"id": (RESPONSES,)},
    RedactedThinking: {"id": (RESPONSES,)},
    AiResponse: {"stop_sequence": (ANTHROPIC,), "alternatives": (CHAT, GEMINI)},
    Usage: {
        "cache_write_tokens": (ANTHROPIC,),
        "reasoning_tokens": (*OPENAI, GEMINI),
        "tool_prompt_tokens": (GEMINI,),
        "reported_total": (*OPENAI, GEMINI),
    },
}
"""Fields that only some protocols have a place for."""

_COMMON_TIERS = ("auto", "default", "flex", "scale", "priority", "fast")
_DIALECT_FIELDS = {"cache_write_tokens", "reasoning_tokens", "id", "title"}
"""Newer APIs and compatible hosts have a place for these, so they go back where they came from."""


class Audit:
    """Walks the IR of one finished encode."""

    def __init__(self, root: AiRequest | AiResponse, target: Protocol, notes: list[Note]) -> None:
        self._root = root
        self._target = target
        self._source = root.vendor.protocol
        self._notes: dict[int, list[Note]] = {}
        for note in notes:
            self._notes.setdefault(id(note.node), []).append(note)
        self._no_place = f"{target} has no place for it"

    def losses(self) -> list[Loss]:
        found: dict[str, str] = {}
        self._visit(self._root, "", found)
        return [Loss(path, reason) for path, reason in found.items()]

    def _visit(self, node: Node, pointer: str, found: dict[str, str]) -> None:
        notes = self._notes.get(id(node), [])
        if whole := next((note for note in notes if note.field is None), None):
            found[pointer] = whole.reason
            return
        for path, reason in [*((f"/{note.field}", note.reason) for note in notes), *self._never_held(node)]:
            found.setdefault(pointer + path, reason)
        for step, child in children(node):
            if f"{pointer}/{step.split('/')[1]}" not in found and pointer + step not in found:
                self._visit(child, pointer + step, found)

    def _never_held(self, node: Node) -> Iterator[tuple[str, str]]:
        target, native = self._target, self._source == self._target
        owner = node.origin or self._source or target
        if owner != target:
            yield from ((path, f"only {owner} knows this key") for path in _unknown_paths(node.extra))
        for field, holders in _HELD_BY.get(type(node), {}).items():
            if target not in holders and _says_something(getattr(node, field)):  # noqa: SIM102
                if not (native and field in _DIALECT_FIELDS) and not _becomes_text(node, field):
                    yield f"/{field}", self._no_place
        if isinstance(node, Block | ToolSpec) and node.cache_control and not holds_cache_marks(self._source, target):
            yield "/cache_control", f"{target} has no cache breakpoints"
        if isinstance(node, ToolConfig) and node.parallel is False and target == GEMINI:
            yield "/parallel", self._no_place
        elif isinstance(node, Ext) and node.owner != target:
            yield from self._ext(node)
        elif isinstance(node, VendorExtensions) and not native:
            yield from self._bag(node)

    def _ext(self, ext: Ext) -> Iterator[tuple[str, str]]:
        reason = f"only {ext.owner} has this field"
        for field in ext.__struct_fields__:
            value = getattr(ext, field)
            if field in Node.__struct_fields__ or value is None or value == []:
                continue
            row = homing.request_homes(ext.owner).get(f"ext.{field}")
            if row is not None and self._target in row.bridged:
                for keys in bridges.unbridged(field, value):
                    yield "/".join(("", field, *map(escape, keys))), reason
            elif type(value) is list and isinstance(value[0], HostedTool):
                for index, tool in enumerate(value):
                    if bridges.is_namespace(tool.spec):
                        for path in _lost_from_namespace(tool.spec, self._target):
                            yield f"/{field}/{index}/spec/{path}", "the namespace's tools are declared one by one"
                    else:
                        yield f"/{field}/{index}", f"only {ext.owner} has this tool"
            elif bridges.is_allowed_tools(value):
                for keys in bridges.unbridged_allowance(value):
                    yield "/".join(("", field, *map(escape, keys))), reason
            else:
                yield f"/{field}", reason

    def _bag(self, vendor: VendorExtensions) -> Iterator[tuple[str, str]]:
        homes = homing.request_homes if isinstance(self._root, AiRequest) else homing.response_homes
        for key, value in vendor.passthrough_safe.items():
            shared = shares_bag_value(self._source, self._target, key, value) and f"bag.{key}" in homes(self._target)
            row = homes(self._source or CHAT).get(f"bag.{key}")
            if row and self._target in row.bridged:
                for keys in bridges.unbridged_legacy(key, value):
                    yield "/".join(("/passthrough_safe", *map(escape, (key, *keys)))), "only openai-chat knows this"
            elif not shared:
                yield f"/passthrough_safe/{escape(key)}", "the bag is replayed only to the protocol that it came from"
        if "anthropic-beta" in vendor.ingress and self._target != ANTHROPIC:
            yield "/ingress/anthropic-beta", "the header goes to no other vendor"


def shares_bag_value(source: Protocol | None, target: Protocol, key: str, value: Any) -> bool:
    """Chat and Responses share their common keys, but each has hosts or tiers that the other does not know."""
    if source is None or source == target:
        return True
    return same_vendor(source, target) and (key != "service_tier" or value in _COMMON_TIERS)


def holds_cache_marks(source: Protocol | None, target: Protocol) -> bool:
    """Some Chat hosts take Anthropic's markers, so a Chat request keeps the ones that it came with."""
    return target == ANTHROPIC or source == target == CHAT


def _lost_from_namespace(spec: dict[str, Any], target: Protocol) -> Iterator[str]:
    yield from (escape(key) for key, value in spec.items() if key not in ("type", "tools") and value is not None)
    for index, member in enumerate(spec["tools"]):
        if type(member) is not dict or not member.get("name"):
            yield f"tools/{index}"
            continue
        carried = {"type", "name", "description", "parameters"}
        if target != GEMINI and meets_strict_mode(member.get("parameters")):
            carried.add("strict")
        yield from (f"tools/{index}/{escape(key)}" for key in member if key not in carried and member[key])


def _becomes_text(node: Node, field: str) -> bool:
    return type(node) is Document and field == "title" and node.content is not None


def _says_something(value: Any) -> bool:
    return value is not None and value is not False and value != []


def _unknown_paths(extra: dict[str, Any]) -> Iterator[str]:
    for key, value in extra.items():
        inner = value if type(value) is dict and value else None
        yield from (f"/extra/{escape(key)}/{escape(name)}" for name in inner) if inner else (f"/extra/{escape(key)}",)
