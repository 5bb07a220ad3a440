"""Events as bytes, in any of the spellings that a framing allows."""

import json
from codecs import BOM_UTF8
from typing import Any, NamedTuple

from nyro_conformance.sampling.dice import Dice
from nyro_ir.jsonio import JsonObject

SYNTAX_PIECES = (
    *(b"data: ", b"\n\n", b"\r", b"event: error\n"),
    *(b"{", b"}", b"[", b"]", b'"', b"\\", b"\xff", b"[DONE]", b"NaN"),
)
"""Bytes that mean something to a reader of streams or of JSON."""
_IGNORED_LINES: tuple[list[bytes], ...] = (
    [],
    [],
    [],
    [b": still working", b""],
    [b"id: 7", b"retry: 3000"],
    [b"event: idle", b""],
)


class Frame(NamedTuple):
    """The bytes of one event."""

    content: bytes
    terminator: bytes
    """What follows the content, and is not needed to read the event."""


def sse_frames(dice: Dice, events: list[JsonObject], *, named: bool, quirks: bool) -> list[Frame]:
    """`named` gives each event an `event` line, with its `type`. Without `quirks`, every official SDK can read it."""
    newline = dice.pick((b"\n", b"\n", b"\r\n", b"\r"))
    colon = dice.pick((b": ", b": ", b":"))
    indent = 1 if dice.chance(10) else None
    escaped = dice.chance(30)
    ignored = dice.pick(_IGNORED_LINES)
    name_last = dice.chance(10)
    if not quirks:
        colon, indent, ignored = b": ", None, []
    frames = []
    for number, event in enumerate(events, 1):
        text = json.dumps(event, ensure_ascii=escaped, indent=indent).encode()
        lines = [b"data" + colon + line for line in text.split(b"\n")]
        if named:
            name = b"event" + colon + event["type"].encode()
            # The last event ends with its data, so that every shorter stream really lacks a part of it.
            lines = [*lines, name] if name_last and number < len(events) else [name, *lines]
        frames.append(Frame(newline.join([*ignored, *lines]), 2 * newline))
    if dice.chance(5) and quirks:
        frames[0] = frames[0]._replace(content=BOM_UTF8 + frames[0].content)
    return frames


def plain_sse_frame(payload: Any) -> bytes:
    """Of any JSON value. It is named if it has a `type`, whatever that is."""
    data = f"data: {json.dumps(payload)}\n\n"
    if type(payload) is dict and payload.get("type"):
        name = ascii(payload["type"]).replace("'", "")
        return f"event: {name}\n{data}".encode()
    return data.encode()


def json_array_frames(dice: Dice, events: list[JsonObject]) -> list[Frame]:
    indent = dice.pick((None, 2))
    frames = []
    for number, event in enumerate(events, 1):
        before = b"[" if number == 1 else b",\r\n"
        after = b"\n]" if number == len(events) else b""
        frames.append(Frame(before + json.dumps(event, ensure_ascii=False, indent=indent).encode(), after))
    return frames
