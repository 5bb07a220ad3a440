"""A request as the comparisons see it: its conversation, its settings, and where each part stands on the wire."""

from functools import cached_property

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.request.conversation import Item, flatten
from nyro_conformance.judge.request.wire_places import WirePlaces
from nyro_conformance.protocols.facts.requests import RequestFacts, Settings
from nyro_conformance.protocols.registry import spec_of
from nyro_ir import decode_request
from nyro_ir.content import ContentBlock, Text, ToolKind
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest, ToolSpec


class RequestView:
    """`request` was decoded from the wire that `places` knows, or is the authored meaning of that wire."""

    def __init__(self, request: AiRequest, places: WirePlaces) -> None:
        self.request = request
        self.places = places
        self.facts = facts_of(request, places.protocol)
        self.settings = self.facts.read_settings(request)
        self.items = flatten(request)

    def with_plain_blocks(self) -> "RequestView":
        """With the calls and results of the client's search for tools as ordinary ones."""
        view = RequestView(self.request, self.places)
        view.items = flatten(self.request, self.settings.plain_block)
        return view

    def is_strict(self, tool: ToolSpec) -> bool:
        if tool.strict is not None:
            return tool.strict
        # A case for any client has no default. Its wire files spell out that the tool is not strict.
        has_default = self.request.vendor.protocol is not None and self.facts.tools_are_strict_by_default
        return has_default and tool.kind == ToolKind.FUNCTION

    def at(self, item: Item) -> str | None:
        return self.at_place(item.place)

    def at_message(self, item: Item) -> str | None:
        """The item of the request's list of turns that has it."""
        pointer = self.at(item)
        return pointer and "/".join(pointer.split("/")[:3])

    def at_place(self, place: int) -> str | None:
        return self._pointers[place]

    def at_signature(self, block: ContentBlock) -> str | None:
        return self.places.of_signature(block) or self.at_block(block)

    def at_block(self, block: ContentBlock) -> str | None:
        item = self._items_by_block.get(id(block))
        return self.places.holding(block) if item is None else self.at(item)

    @cached_property
    def _pointers(self) -> list[str | None]:
        return self.places.of_items(self.items)

    @cached_property
    def _items_by_block(self) -> dict[int, Item]:
        """An authored citation has no strings from the wire, so it goes by its text."""
        items = {id(item.block): item for item in self.items}
        for item in self.items:
            if isinstance(item.block, Text) and self.request is not self.places.decoded:
                items |= {id(citation): item for citation in item.block.citations}
        return items


def read_request(protocol: Protocol, wire: Request) -> RequestView:
    """Raises `DecodeError`."""
    document = parsed(wire.body)
    # The decoder hands on the strings of a parsed body, by which they are traced. Of other bytes it says what is wrong.
    body = document if type(document) is dict else wire.body
    decoded = decode_request(protocol, body, path=wire.path, headers=wire.headers)
    return RequestView(decoded, WirePlaces(protocol, document, decoded))


def facts_of(request: AiRequest, client: Protocol) -> RequestFacts:
    """An authored request is in the terms of the protocol whose fields it uses, or else in those of its client."""
    if request.ext is not None:
        return spec_of(request.ext.owner).requests
    return spec_of(request.vendor.protocol or client).requests


def settings_of(request: AiRequest, client: Protocol) -> Settings:
    return facts_of(request, client).read_settings(request)
