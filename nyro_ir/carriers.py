"""Carriers: one vendor's signature, travelling through a client in another vendor's opaque slot.

A carrier is `nyro1:ISSUER:PLACE:ID:SIGNATURE`, in base64 where the slot holds bytes. The client sends it back
unread, and the request encoder returns the signature to its issuer, on the block that it came with.
"""

from binascii import a2b_base64, b2a_base64
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from nyro_ir.content import Block, ContentBlock, Reasoning, RedactedThinking, Text, Thinking, ToolUse
from nyro_ir.exceptions import DecodeError
from nyro_ir.facts import Facts
from nyro_ir.jsonio import dumps_text, loads
from nyro_ir.protocol import Protocol

_PREFIX = "nyro1:"
# Six bytes make eight base64 characters, whatever follows them.
_PREFIXES = (_PREFIX, b2a_base64(_PREFIX.encode(), newline=False).decode())


class Place(StrEnum):
    """The block that a carried signature belongs on."""

    SAME_BLOCK = "own"
    REDACTED = "redacted"
    NEXT_CALL = "call"
    LAST_TEXT = "text"
    THOUGHTS = "thoughts"
    """It stands on a call, and holds the reasoning before that call, with the call's own signature."""


class Thought(NamedTuple):
    block: Reasoning
    follows_text: bool
    """A text stood between it and the call before, or the start of the turn."""


_Bundle = tuple[str | None, list[tuple[str, str, bool]]]
"""What a call's own slot would hold; and each thought's carrier, its text and whether it follows a text."""


def opaque_value(block: Block) -> str | None:
    return block.data if type(block) is RedactedThinking else block.signature


def is_foreign(block: Block, target: Facts) -> bool:
    return block.issuer is not None and block.issuer != target.protocol


def has_slot(block: Block, target: Facts) -> bool:
    """Whether the wire has a place for a signature on a block other than reasoning."""
    return target.signatures.on_calls if type(block) is ToolUse else target.signatures.on_other_blocks


def belongs_to(block: Block, target: Facts) -> bool:
    """Whether a block's signature may go to this upstream."""
    if not is_foreign(block, target):
        return True
    return type(block) is ToolUse and block.issuer in target.signatures.on_calls_from


def for_client(block: Block, client: Facts, place: Place = Place.SAME_BLOCK) -> str | None:
    """What goes in the client's slot: the value itself if that protocol issued it, or else a carrier."""
    if not is_foreign(block, client):
        return opaque_value(block)
    place = Place.REDACTED if type(block) is RedactedThinking else place
    block_id = quote(block.id or "", safe="", errors="replace") if isinstance(block, Reasoning) else ""
    return _in_slot(f"{_PREFIX}{block.issuer}:{place}:{block_id}:{opaque_value(block) or ''}", client)


def with_thoughts(call: ToolUse, thoughts: list[Thought], client: Facts) -> str:
    """For the slot of a call, toward a client that may discard the foreign reasoning before it."""
    own = for_client(call, client) if call.signature else None
    entries = [(for_client(block, client), getattr(block, "thinking", ""), late) for block, late in thoughts]
    return _in_slot(f"{_PREFIX}{client.protocol}:{Place.THOUGHTS}::{dumps_text([own, entries])}", client)


def _in_slot(carrier: str, client: Facts) -> str:
    if client.signatures.as_bytes:
        return b2a_base64(carrier.encode(errors="replace"), newline=False).decode()
    return carrier


def stand_in(block: Block, client: Facts) -> RedactedThinking | None:
    """The block that carries a call's signature before it, or a text's after it, where they have no slot."""
    if not block.signature or not is_foreign(block, client) or not isinstance(block, Text | ToolUse):
        return None
    place = Place.LAST_TEXT if type(block) is Text else Place.NEXT_CALL
    return RedactedThinking(for_client(block, client, place) or "")


def has_carrier(blocks: Iterable[Block]) -> bool:
    for block in blocks:
        value = opaque_value(block)
        if value and value.startswith(_PREFIXES):
            return True
    return False


def unpack(blocks: list[ContentBlock], target: Protocol) -> list[tuple[ContentBlock, ContentBlock]]:
    """One turn with its carriers opened: each resulting block, and the block that it was made from."""
    result: list[tuple[ContentBlock, ContentBlock]] = []
    waiting: dict[type[Block], deque[tuple[Protocol, str]]] = {Text: deque(), ToolUse: deque()}
    for block, original in _with_discarded_thoughts(blocks):
        if opened := _open(opaque_value(block) or ""):
            issuer, place, block_id, value = opened
            if place is Place.NEXT_CALL:
                waiting[ToolUse].append((issuer, value))
                continue
            if place is Place.LAST_TEXT:
                # A client may have moved the carrier in front of its text, or dropped a text that was empty.
                if not _sign_last_text(result, issuer, value):
                    waiting[Text].append((issuer, value))
                continue
            block = _reissued(block, issuer, place, block_id, value)
            if type(block) is Thinking and issuer == target:
                block.thinking = _take_pieces(result) + block.thinking
        elif signatures := waiting.get(type(block)):
            issuer, value = signatures.popleft()
            block = replace(block, issuer=issuer, signature=value)
        result.append((block, original))
    for issuer, value in waiting[Text]:
        empty = Text("", issuer=issuer, signature=value)
        result.append((empty, empty))
    return result


def _with_discarded_thoughts(blocks: list[ContentBlock]) -> list[tuple[ContentBlock, ContentBlock]]:
    """The turn as a client that keeps every part would have sent it, each block with the one that it came from."""
    result: list[tuple[ContentBlock, ContentBlock]] = []
    kept_thoughts = any(isinstance(block, Reasoning) and block.signature for block in blocks)
    if not kept_thoughts and any(type(block) is ToolUse and _open_bundle(block.signature) for block in blocks):
        # The calls have the same thoughts, with their signatures.
        blocks = [block for block in blocks if type(block) is not Thinking]
    start = 0
    for block in blocks:
        made = block
        if type(block) is ToolUse and (bundle := _open_bundle(block.signature)):
            own, entries = bundle
            made = replace(block, signature=own)
            early: list[tuple[ContentBlock, ContentBlock]] = []
            for carrier, text, follows_text in () if kept_thoughts else entries:
                thought = Thinking(text, signature=carrier, issuer=block.issuer)
                (result if follows_text else early).append((thought, thought))
            result[start:start] = early
        result.append((made, block))
        if type(block) is ToolUse:
            start = len(result)
    return result


def _open_bundle(signature: str | None) -> _Bundle | None:
    opened = _open(signature or "")
    if opened is None or opened[1] is not Place.THOUGHTS:
        return None
    try:
        bundle: _Bundle = msgspec.convert(loads(opened[3]), _Bundle)
    except (DecodeError, msgspec.ValidationError):
        return None, []
    return bundle


def _reissued(block: ContentBlock, issuer: Protocol, place: Place, block_id: str | None, value: str) -> ContentBlock:
    if place is Place.REDACTED:
        return RedactedThinking(value, block_id, issuer=issuer)
    if isinstance(block, Reasoning):
        text = block.thinking if type(block) is Thinking else ""
        return Thinking(text, block_id, issuer=issuer, signature=value or None)
    return replace(block, issuer=issuer, signature=value or None)


def _take_pieces(result: list[tuple[ContentBlock, ContentBlock]]) -> str:
    """Some clients send a streamed thought back in its pieces, of which only the last has the carrier."""
    pieces = []
    while result and isinstance(last := result[-1][1], Thinking) and not last.signature:
        pieces.append(last.thinking)
        result.pop()
    return "".join(reversed(pieces))


def _sign_last_text(result: list[tuple[ContentBlock, ContentBlock]], issuer: Protocol, value: str) -> bool:
    if not result or not isinstance(result[-1][0], Text) or result[-1][0].signature:
        return False
    result[-1] = replace(result[-1][0], issuer=issuer, signature=value), result[-1][1]
    return True


def _open(text: str) -> tuple[Protocol, Place, str | None, str] | None:
    if not text.startswith(_PREFIXES):
        return None
    try:
        if not text.startswith(_PREFIX):
            # Google's SDK sends bytes back in the URL-safe alphabet.
            text = a2b_base64(text.replace("-", "+").replace("_", "/") + "==").decode()
        _, issuer, place, block_id, value = text.split(":", 4)
        return Protocol(issuer), Place(place), unquote(block_id) or None, value
    except ValueError:
        return None
