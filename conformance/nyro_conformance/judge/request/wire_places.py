"""JSON pointers to the parts of one request. Nothing is worked out until a finding asks."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import takewhile
from typing import Any

from nyro_conformance.judge.blocks import data_of
from nyro_conformance.judge.normalisations import media_identity, result_key
from nyro_conformance.judge.pairing import Match, pair_up
from nyro_conformance.judge.places import Places
from nyro_conformance.judge.request.conversation import Item, collect_texts, flatten, result_texts
from nyro_conformance.pointers import dig, nodes
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import ABSENT
from nyro_ir import homing
from nyro_ir.carriers import opaque_value
from nyro_ir.content import ContentBlock, Media, Opaque, RedactedThinking, Thinking, ToolResult, ToolUse
from nyro_ir.jsonio import JsonObject, escape, fold_key
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest, ToolSpec


class WirePlaces:
    def __init__(self, protocol: Protocol, document: Any, decoded: AiRequest) -> None:
        self.protocol = protocol
        self.decoded = decoded
        self.paths = spec_of(protocol).requests.paths
        self.document = document
        self._strings = Places(document)
        self._keys_by_object: dict[int, dict[str, str]] = {}

    def of_path(self, *paths: str, below: str | None = "") -> str | None:
        """The first of these wire paths that the request has, with its keys as they are spelt there."""
        if below is None:
            return None
        for path in paths:
            pointer, is_complete = self._follow(f"{below}/{path}")
            if is_complete:
                return pointer
        return None

    def toward(self, start: str | None, pointer: str) -> str | None:
        """As much of a pointer as exists below `start`. It ends early where a member was dropped."""
        return None if start is None else self._follow(start + pointer)[0]

    def within_schema(self, root: str, pointer: str) -> tuple[str, bool]:
        """As much of a pointer into a schema as exists, through references, and whether that is all of it."""
        found = root
        for step in pointer.split("/")[1:]:
            holder = found
            found, is_complete = self._follow(f"{holder}/{step}")
            reference = dig(self.value_at(holder), "$ref")
            if not is_complete and type(reference) is str and reference.startswith("#"):
                found, is_complete = self._follow(f"{root}{reference[1:]}/{step}")
            if not is_complete:
                return found, False
        return found, True

    def around(self, pointer: str | None, is_meant: Callable[[JsonObject], bool]) -> str | None:
        """The innermost object at or round a pointer that passes a test, or else the pointer."""
        outer = pointer
        while outer:
            if type(value := self.value_at(outer)) is dict and is_meant(value):
                return outer
            outer = holder_of(outer)
        return pointer

    def value_at(self, pointer: str) -> Any:
        """What the wire has there, or ABSENT."""
        value = self.document
        for step in pointer.split("/")[1:]:
            key = self._key(value, step.replace("~1", "/").replace("~0", "~"))
            if key is None:
                return ABSENT
            value = value[key]
        return value

    def of_home(self, *homes: str) -> str | None:
        """The wire field that the homing table gives one of these places in the IR."""
        return self.of_path(*(path for path, row in homing.table(self.protocol).request.items() if row.home in homes))

    def of_field(self, name: str) -> str | None:
        homed = self.of_home(f"generation.{name}", f"ext.{name}", f"bag.{name}")
        return homed or self.of_path(*self.paths.unhomed.get(name, ()))

    def key_of(self, name: str) -> str:
        """A field's name as this request spells it."""
        return (self.of_field(name) or name).rpartition("/")[2]

    def of_signature(self, block: ContentBlock) -> str | None:
        signature = opaque_value(block)
        return self._strings.of(signature, self._signatures.get(signature))

    def of_tool(self, tool: ToolSpec) -> str | None:
        return self._strings.around(tool.name) or self._tools_by_name.get(tool.name) or self._of_short_name(tool.name)

    def _of_short_name(self, name: str) -> str | None:
        """A name that is empty or one character cannot be traced. A tool that has none at all is shown in its list."""
        tools = self.of_home("tools")
        if tools is None or len(name) > 1:
            return None
        return next((at for at, node in nodes(self.value_at(tools), tools) if dig(node, "name") == name), tools)

    def holding(self, block: ContentBlock) -> str | None:
        """The innermost value that holds all the strings of a decoded block."""
        pointers = [self._strings.of(value) for _, value in nodes(data_of(block))]
        paths = [pointer.split("/")[:-1] for pointer in pointers if pointer]
        shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
        return "/".join(steps[0] for steps in shared) or self._of_unknown(block)

    def _of_unknown(self, block: ContentBlock) -> str | None:
        """A block of no known type may have no string to go by, but it is kept as its list had it."""
        if not isinstance(block, Opaque):
            return None
        entries = ((at, value) for at, value in nodes(self.document) if at.rpartition("/")[2].isdecimal())
        return next((at for at, value in entries if value == block.data), None)

    def of_items(self, items: list[Item]) -> list[str | None]:
        """`items` are those of the decoded request, or of the authored one that was written as this wire."""
        written = flatten(self.decoded)
        untraceable = self._untraceable()
        pointers = [self._of_item(item, untraceable) for item in written]
        places = _counterparts(items, written)
        return [pointers[places[item.place]] if item.place in places else None for item in items]

    def _of_item(self, item: Item, untraceable: dict[str, deque[str]]) -> str | None:
        block, strings = item.block, self._strings
        if isinstance(block, ToolUse):
            return strings.around(block.name, block.id)
        if isinstance(block, ToolResult):
            return strings.of(*result_texts(block)) or strings.around(block.name, block.tool_use_id)
        if traced := strings.of(*_telling_strings(item)):
            return traced
        copies = untraceable.get((block.source.data or "") if isinstance(block, Media) else item.text)
        return copies.popleft() if copies else self.holding(block)

    def _untraceable(self) -> dict[str, deque[str]]:
        """Single characters, and the data that the decoder cuts out of a `data:` URL. Copies go by their order."""
        pointers = defaultdict[str, deque[str]](deque)
        for pointer, value in nodes(self.document):
            if type(value) is str and value.startswith("data:"):
                pointers[value.partition(",")[2]].append(pointer)
            elif type(value) is str and len(value) == 1:
                pointers[value].append(pointer)
        return pointers

    @cached_property
    def _tools_by_name(self) -> dict[str, str | None]:
        tools = spec_of(self.protocol).requests.read_settings(self.decoded).tools
        return {tool.name: self._strings.around(tool.name) for tool in reversed(tools)}

    @cached_property
    def _signatures(self) -> dict[str | None, str | None]:
        """For an authored signature, the equal string that came from the wire."""
        signatures = (opaque_value(item.block) for item in flatten(self.decoded))
        return {signature: signature for signature in signatures}

    def _follow(self, pointer: str) -> tuple[str, bool]:
        """The part of a pointer that exists, and whether that is all of it."""
        value, found = self.document, ""
        for step in pointer.split("/")[1:]:
            key = self._key(value, step.replace("~1", "/").replace("~0", "~"))
            if key is None:
                return found, False
            value, found = value[key], f"{found}/{escape(str(key))}"
        return found, True

    def _key(self, holder: Any, step: str) -> str | int | None:
        if type(holder) is list:
            return int(step) if step.isdecimal() and int(step) < len(holder) else None
        if type(holder) is not dict:
            return None
        if step in holder:
            return step
        if id(holder) not in self._keys_by_object:
            self._keys_by_object[id(holder)] = {fold_key(key): key for key in holder}
        return self._keys_by_object[id(holder)].get(fold_key(step))


def holder_of(pointer: str | None) -> str | None:
    return pointer and pointer.rpartition("/")[0]


def _telling_strings(item: Item) -> Iterable[str | None]:
    block = item.block
    if isinstance(block, Media):
        return block.source.data, block.source.url, block.source.text, block.source.file_id
    if isinstance(block, Thinking):
        return block.thinking, block.signature
    if isinstance(block, RedactedThinking):
        return (block.data,)
    return item.text, block.signature


def _counterparts(items: list[Item], written: list[Item]) -> dict[int, int]:
    """The place of each item among those of the wire, which may have joined texts and left blocks out."""
    places = pair_up(items, written, Match(_content), Match(_kind))
    texts = collect_texts(written)
    for item in items:
        if item.text and item.place not in places:
            found = texts.claim(item.text, (item.role,), followed_by=None) or texts.claim(item.text, None)
            if found:
                places[item.place] = found.place
    return places


def _content(item: Item) -> Hashable:
    block = item.block
    if isinstance(block, ToolUse):
        return ToolUse, block.name
    if isinstance(block, ToolResult):
        return ToolResult, result_key("".join(result_texts(block)))
    if isinstance(block, Media):
        return media_identity(block.source)
    return item.role, type(block), *_telling_strings(item)


def _kind(item: Item) -> Hashable:
    """Calls, results and media are always written, if in another form."""
    if isinstance(item.block, Media):
        return "media"
    return type(item.block) if isinstance(item.block, ToolUse | ToolResult) else None
