"""Other ways to cut the same response into events, and to write them as SSE."""

import re
from copy import deepcopy
from typing import Any

from nyro_conformance.pointers import objects
from nyro_conformance.protocols.facts.variants import Draft, Events, FindObjects, Piece, Places, ResponseEdit
from nyro_conformance.protocols.shared.variants.kinds import from_client, of_stream
from nyro_ir.jsonio import JsonObject, dumps

EVERY_ENDING = "text/hello,tools/*calls,stops/*,usage/*,reasoning/*,errors/rate-limit,failures/*-text,streams/*"
FEW_STREAMS = "text/hello,text/empty-answer,tools/parallel-calls,usage/cache-*,failures/*-text"
_VARIED_STREAMS = "streams/*,tools/*calls,reasoning/*,values/*characters,failures/*"
_SSE_CASES = "text/unicode,tools/parallel-calls,failures/error-after-text"


def piece_of(places: Places, event: Any) -> Piece | None:
    return places.piece(event) if type(event) is dict else None


def _with_text(places: Places, event: JsonObject, text: str) -> JsonObject:
    copy = deepcopy(event)
    piece = places.piece(copy)
    assert piece is not None
    piece.holder[piece.key] = text
    return copy


def block_of(places: Places, event: JsonObject) -> bytes:
    """Equal for the pieces of one text."""
    blank = _with_text(places, event, "")
    return dumps({key: value for key, value in blank.items() if key not in (places.counter_key, places.usage_key)})


async def coalesced(places: Places, events: Events) -> Events:
    """Neighbouring pieces of one text as one event. The first piece of what a person reads leaves at once."""
    held: JsonObject | None = None
    text, block = "", None
    async for event in events:
        piece = piece_of(places, event)
        previous_block = block
        block = block_of(places, event) if piece else None
        if held is not None and block != previous_block:
            yield _with_text(places, held, text)
            held, text = None, ""
        if piece and (block == previous_block or piece.is_arguments):
            held, text = event, text + piece.text
        else:
            yield event
    if held is not None:
        yield _with_text(places, held, text)


@of_stream(_VARIED_STREAMS)
def deltas_coalesced(places: Places, events: Events) -> Events:
    return coalesced(places, events)


@of_stream(_VARIED_STREAMS)
async def deltas_cut_smaller(places: Places, events: Events) -> Events:
    async for event in events:
        piece = piece_of(places, event)
        if piece is None or len(piece.text) < 3:
            yield event
            continue
        for text in (piece.text[0], piece.text[1:-1], piece.text[-1]):
            yield _with_text(places, event, text)


@of_stream(FEW_STREAMS + ",tools/empty-arguments")
async def empty_deltas_first(places: Places, events: Events) -> Events:
    block = None
    async for event in events:
        if piece_of(places, event) and block_of(places, event) != block:
            block = block_of(places, event)
            yield _with_text(places, event, "")
        yield event


async def finish_on_last_piece(
    places: Places, events: Events, blocks: FindObjects, *, choices_key: str, reason_key: str, content_key: str
) -> Events:
    """For streams whose events have a list of choices. Each piece but the first waits for the next event."""

    def only_finishes(event: Any, index: Any) -> bool:
        choices = objects(event, choices_key)
        if len(choices) != 1 or not choices[0].get(reason_key) or choices[0].get("index") != index:
            return False
        return not any(any(block.values()) for block in blocks(event))

    held, has_begun = None, False
    async for event in events:
        if held is not None and only_finishes(event, held[choices_key][0].get("index")):
            event[choices_key][0][content_key] = held[choices_key][0][content_key]
        elif held is not None:
            yield held
        is_piece = piece_of(places, event) is not None
        held = event if is_piece and has_begun else None
        has_begun |= is_piece
        if held is None:
            yield event
    if held is not None:
        yield held


@from_client(_SSE_CASES, modes="stream")
def lines_end_in_crlf(_: Draft) -> ResponseEdit:
    return ResponseEdit(sse_bytes=lambda chunk: chunk.replace(b"\n", b"\r\n"))


@from_client(_SSE_CASES, modes="stream")
def no_space_after_field_names(_: Draft) -> ResponseEdit:
    return ResponseEdit(sse_bytes=lambda chunk: re.sub(rb"(?m)^(data|event): ", rb"\1:", chunk))


@from_client(_SSE_CASES, modes="stream")
def keep_alive_comments(_: Draft) -> ResponseEdit:
    return ResponseEdit(sse_bytes=lambda chunk: b": working\n\n" + chunk)
