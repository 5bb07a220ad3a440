"""Where a block or an error stands on the wire of a response. This work is done only for a finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from nyro_conformance.judge.blocks import citations, data_of
from nyro_conformance.judge.places import BlockPointers, Places
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import nodes
from nyro_conformance.rules import Feature, Violation
from nyro_ir import DecodeError, StreamDecoder, decode_response
from nyro_ir.content import ContentBlock, Refusal, Text, Thinking
from nyro_ir.deltas import AiStreamDelta, CitationDelta, ItemStart, StreamError


def block_pointers(
    upstream: ParsedResponse, sent: list[ContentBlock], client: ParsedResponse, received: list[ContentBlock]
) -> BlockPointers:
    return BlockPointers(_BlockPlaces(upstream, sent).of, _BlockPlaces(client, received).of)


def quoting_blocks(violation: Violation, upstream: ParsedResponse, client: ParsedResponse) -> Violation:
    """A decoded block gives way to what the body has at its pointer. In a stream no one event need hold all of it."""
    if violation.rule.feature != Feature.BLOCK:
        return violation
    return violation._replace(
        sent=_in_body(violation.sent, violation.sent_at, upstream),
        received=_in_body(violation.received, violation.received_at, client),
    )


def _in_body(value: Any, pointer: str | None, response: ParsedResponse) -> Any:
    if type(value) is not dict or not pointer or response.events is not None:
        return value
    return next((node for at, node in nodes(response.json) if at == pointer), value)


def error_event(response: ParsedResponse) -> str | None:
    """The pointer of the event at which a stream fails."""
    return next((pointer for pointer, delta in _deltas(response) if type(delta) is StreamError), None)


def error_payload(response: ParsedResponse) -> Any:
    """The event at which a stream fails, or else the whole body."""
    pointer = error_event(response) if response.events is not None else ""
    return response.payloads_by_pointer.get(pointer or "") or response.reply.body.decode("utf-8", "replace")


class _BlockPlaces:
    """The pointers of some blocks that stand for the content of a response.

    Most were not decoded from its parsed JSON: they are authored, or folded from a stream's bytes. Such a block has
    the place of the one on the wire that has the same rank among the blocks of its type.
    """

    def __init__(self, response: ParsedResponse, content: list[ContentBlock]) -> None:
        self._response = response
        self._content = content

    def of(self, block: ContentBlock) -> str | None:
        return _trace(block, self._response.places) or self._by_rank.get(id(block))

    @cached_property
    def _by_rank(self) -> dict[int, str | None]:
        on_wire = defaultdict(list)
        for block, pointer in _blocks_on_wire(self._response):
            on_wire[_family(block)].append(pointer)
        pointers = {}
        ranks: dict[type, int] = defaultdict(int)
        for block in _with_citations(self._content):
            family = _family(block)
            # A protocol that joins neighbouring blocks has fewer of them on the wire.
            if places := on_wire[family]:
                pointers[id(block)] = places[min(ranks[family], len(places) - 1)]
            ranks[family] += 1
        return pointers


def _family(block: ContentBlock) -> type:
    """A protocol with no place for a refusal writes it as text."""
    return Text if type(block) is Refusal else type(block)


def _with_citations(content: list[ContentBlock]) -> list[ContentBlock]:
    return [*content, *citations(content)]


def _blocks_on_wire(response: ParsedResponse) -> Iterable[tuple[ContentBlock, str | None]]:
    if response.events is not None:
        return _opened_blocks(response)
    try:
        content = decode_response(response.protocol, response.json).content
    except DecodeError:
        return []
    return [(block, _trace(block, response.places)) for block in _with_citations(content)]


def _opened_blocks(response: ParsedResponse) -> Iterator[tuple[ContentBlock, str]]:
    """The blocks of a stream's first choice, each with the event at which the decoder opens it."""
    for pointer, delta in _deltas(response):
        if type(delta) is ItemStart and delta.choice == 0:
            yield from ((block, pointer) for block in _with_citations([delta.block]))
        elif type(delta) is CitationDelta:
            yield delta.citation, pointer


def _deltas(response: ParsedResponse) -> Iterator[tuple[str, AiStreamDelta]]:
    """The decoder is fed one event at a time, which shows the event that each delta comes from."""
    if response.framing is None or response.events is None:
        return
    decoder = StreamDecoder(response.protocol)
    with suppress(DecodeError):
        for number, chunk in enumerate(response.framing.write(response.events)):
            for delta in decoder.feed(chunk):
                yield f"/{number}", delta


def _trace(block: ContentBlock, places: Places) -> str | None:
    """The place of a block that was decoded from parsed JSON: that of its text, or else the object that it was."""
    match block:
        case Text(text=text) | Refusal(refusal=text) | Thinking(thinking=text) if pointer := places.of(text):
            return pointer
    values = [value for _, value in nodes(data_of(block))]
    return places.around(getattr(block, "id", None), *values)
