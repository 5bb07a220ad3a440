"""The loss report. Encoders note what they drop or change; what a target can never hold is found here, by table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from nyro_ir import bridges, homing
from nyro_ir.codecs import codec, registered, same_vendor
from nyro_ir.content import Block, Citation, Document, File, Image, RedactedThinking, Thinking, ToolKind, ToolResult
from nyro_ir.facts import Facts
from nyro_ir.jsonio import escape
from nyro_ir.node import Node, children
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest, GenerationConfig, Message, ReasoningConfig, ResponseFormat, ToolConfig, ToolSpec
from nyro_ir.response import AiResponse, Usage
from nyro_ir.schemas import meets_strict_mode
from nyro_ir.vendor import Ext, HostedTool, VendorExtensions


class Loss(msgspec.Struct, frozen=True):
    """`path` is a JSON pointer into the IR's JSON form."""

    path: str
    reason: str


class Note(NamedTuple):
    """An encoder's word on one field of a node, or with no field on the whole node."""

    node: Node
    field: str | None
    reason: str


_OPTIONAL_FIELDS: dict[type[Node], dict[str, str]] = {
    AiRequest: {"safety_settings": "safety_settings"},
    GenerationConfig: {
        "stop": "stop",
        "seed": "seed",
        "presence_penalty": "penalties",
        "frequency_penalty": "penalties",
    },
    ReasoningConfig: {"summary": "reasoning_summary", "display": "reasoning_display"},
    ResponseFormat: {"name": "format_name", "description": "format_name"},
    ToolSpec: {"strict": "strict_tools", "format": "tool_grammar"},
    Message: {"name": "message_name"},
    Image: {"detail": "image_detail"},
    File: {"detail": "file_detail", "filename": "file_name"},
    Document: {"title": "file_name", "context": "document_options", "citations": "document_options"},
    ToolResult: {"is_error": "failed_results"},
    Citation: {"cited_text": "cited_text", "title": "citation_title", "location": "citation_location"},
    Thinking: {"id": "reasoning_id"},
    RedactedThinking: {"id": "reasoning_id"},
    AiResponse: {"stop_sequence": "matched_stop_sequence", "alternatives": "alternatives"},
    Usage: {
        "cache_write_tokens": "cache_write_tokens",
        "reasoning_tokens": "reasoning_tokens",
        "tool_prompt_tokens": "tool_prompt_tokens",
        "reported_total": "total_tokens",
    },
}
"""Fields that only some protocols have a place for, each with the fact of `Holds` that says so."""

_DIALECT_FIELDS = {"id", "title"}
"""Newer APIs and compatible hosts have a place for these, so they go back where they came from."""


class Audit:
    """Walks the IR of one finished encode."""

    def __init__(
        self, root: AiRequest | AiResponse, facts: Facts, notes: list[Note], carried: set[tuple[int, str]]
    ) -> None:
        """`carried` has the Ext fields and keys of `extra` that were written after all, each after its node's id."""
        self._carried = carried
        self._root = root
        self._facts = facts
        self._target = target = facts.protocol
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
        notes = self._notes.get(id(node), ())
        for note in notes:
            if note.field is None:
                found[pointer] = note.reason
                return
        # An encoder's reason comes first, since it says more than the table's.
        for note in notes:
            found.setdefault(f"{pointer}/{note.field}", note.reason)
        for path, reason in self._never_held(node):
            found.setdefault(pointer + path, reason)
        for step, child in children(node):
            place = pointer + step
            is_reported = found and (place in found or f"{pointer}/{step.split('/')[1]}" in found)
            if not is_reported:
                self._visit(child, place, found)

    def _never_held(self, node: Node) -> Iterator[tuple[str, str]]:
        target, facts = self._target, self._facts
        owner = node.origin or self._source or target
        if node.extra and owner != target:
            extra = {key: value for key, value in node.extra.items() if (id(node), key) not in self._carried}
            yield from ((path, f"only {owner} knows this key") for path in _unknown_paths(extra))
        for field, fact in _OPTIONAL_FIELDS.get(type(node), {}).items():
            if not getattr(facts.holds, fact) and self._is_lost(node, field):
                yield f"/{field}", self._no_place
        if isinstance(node, (Block, ToolSpec)) and node.cache_control and not facts.holds_cache_marks(self._source):
            yield "/cache_control", f"{target} has no cache breakpoints"
        if isinstance(node, ToolConfig) and node.parallel is False and not facts.holds.parallel_off:
            yield "/parallel", self._no_place
        elif isinstance(node, Ext) and node.owner != target:
            yield from self._ext(node)
        elif isinstance(node, VendorExtensions) and self._source != target:
            yield from self._bag(node)
            yield from self._headers(node)

    def _is_lost(self, node: Node, field: str) -> bool:
        """For a field that the target has no place for."""
        value = getattr(node, field)
        if value is None or value is False or value == []:
            return False
        if self._source == self._target and field in _DIALECT_FIELDS:
            return False
        # A document that is made of blocks becomes text, which starts with its title.
        return not (type(node) is Document and field == "title" and node.content is not None)

    def _ext(self, ext: Ext) -> Iterator[tuple[str, str]]:
        reason = f"only {ext.owner} has this field"
        owners_bridges = codec(ext.owner).bridges
        for field in ext.__struct_fields__:
            value = getattr(ext, field)
            if field in Node.__struct_fields__ or value is None or value == [] or (id(ext), field) in self._carried:
                continue
            row = homing.request_homes(ext.owner).get(f"ext.{field}")
            if (row and row.is_bridged_to(self._target)) or owners_bridges.is_bridged_value(value):
                for keys in owners_bridges.unread(field, value):
                    if (id(ext), "/".join((field, *keys))) not in self._carried:
                        yield _pointer(field, *keys), reason
            elif type(value) is list and isinstance(value[0], HostedTool):
                yield from self._hosted_tools(ext, field)
            else:
                yield f"/{field}", reason

    def _hosted_tools(self, ext: Ext, field: str) -> Iterator[tuple[str, str]]:
        for index, tool in enumerate(getattr(ext, field)):
            for path, reason in lost_from_declaration(tool.spec, ext.owner, self._facts):
                yield f"/{field}/{index}/spec{path}" if path else f"/{field}/{index}", reason

    def _bag(self, vendor: VendorExtensions) -> Iterator[tuple[str, str]]:
        homes = homing.request_homes if isinstance(self._root, AiRequest) else homing.response_homes
        for key, value in vendor.passthrough_safe.items():
            home = f"bag.{key}"
            # Only the deprecated functions are bridged from the bag, and authored IR may have them too.
            owner = self._source or bridges.legacy_protocol()
            row = homes(owner).get(home)
            if row and owner != self._target and row.is_bridged_to(self._target):
                for keys in bridges.unread_legacy(key, value):
                    yield _pointer("passthrough_safe", key, *keys), f"only {owner} knows this"
            elif home not in homes(self._target) or not shares_bag_value(self._source, self._facts, key, value):
                yield _pointer("passthrough_safe", key), "the bag is replayed only to the protocol that it came from"

    def _headers(self, vendor: VendorExtensions) -> Iterator[tuple[str, str]]:
        """`ingress` also holds parts of the path, which are spelling. Only a header has a homing row."""
        for key in vendor.ingress:
            takers = [protocol for protocol in registered() if f"ingress.{key}" in homing.request_homes(protocol)]
            if takers and self._target not in takers:
                yield _pointer("ingress", key), "the header goes to no other vendor"


def shares_bag_value(source: Protocol | None, target: Facts, key: str, value: Any) -> bool:
    """For a key that the target's bag has too."""
    if source is None or source == target.protocol:
        return True
    if not same_vendor(source, target.protocol):
        return False
    return key not in target.shared_bag_values or value in target.shared_bag_values[key]


def _pointer(*keys: str) -> str:
    return "/" + "/".join(map(escape, keys))


def lost_from_declaration(spec: Any, owner: Protocol, target: Facts) -> Iterator[tuple[str, str]]:
    """For a tool that the IR keeps as it was written: pointers into it, each with a reason."""
    owners_bridges = codec(owner).bridges
    tools = owners_bridges.client_tools(spec)
    if type(spec) is not dict:
        yield "", f"only {owner} has this tool"
    elif bridges.is_namespace(spec):
        for path in _lost_from_namespace(spec, target):
            yield f"/{path}", "the namespace's tools are declared one by one"
    elif tools and tools[0].kind == ToolKind.SEARCH:
        yield "", "it became a function"
    elif tools:
        for key in _lost_from_member(spec, target):
            yield f"/{key}", f"{target.protocol} has no place for it"
    elif owners_bridges.is_run_by_client(spec):
        yield "", f"the client runs this tool, and only {owner} knows its parameters"
    else:
        yield "", f"only {owner} has this tool"


def _lost_from_namespace(spec: dict[str, Any], target: Facts) -> Iterator[str]:
    yield from (escape(key) for key, value in spec.items() if key not in ("type", "tools") and value is not None)
    for index, member in enumerate(spec["tools"]):
        if type(member) is not dict or not member.get("name"):
            yield f"tools/{index}"
        else:
            yield from (f"tools/{index}/{key}" for key in _lost_from_member(member, target))


def _lost_from_member(member: dict[str, Any], target: Facts) -> Iterator[str]:
    carried = {"type", "name", "description", "parameters"}
    if target.holds.strict_tools and meets_strict_mode(member.get("parameters")):
        carried.add("strict")
    if target.holds.tool_grammar and bridges.member(member.get("format"), "type", str) in ("text", "grammar"):
        carried.add("format")
    yield from (escape(key) for key in member if key not in carried and member[key])


def _unknown_paths(extra: dict[str, Any]) -> Iterator[str]:
    """An object in `extra` may be what is left of one that has a home, so its members are named, and not itself."""
    for key, value in extra.items():
        if type(value) is dict and value:
            yield from (f"/extra/{escape(key)}/{escape(name)}" for name in value)
        else:
            yield f"/extra/{escape(key)}"
