"""Streams as bytes: events in any legal framing, cut anywhere, and sometimes ended by an error."""

import json
from typing import Any, NamedTuple

from nyro_generators.dice import Dice
from nyro_generators.wire import roll_answer
from nyro_generators.wire.errors import enveloped
from nyro_generators.wire.events import EVENTS
from nyro_generators.wire.templates import UNKNOWN, Scribe
from nyro_ir import AiErrorKind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_FLAT = ("code", "message", "param")
_USERS_OWN = ("args", "input")


class Stream(NamedTuple):
    protocol: Protocol
    data: bytes
    cuts: tuple[int, ...]
    """Where the bytes are flushed."""
    ending: int
    """The length of the shortest start of `data` that holds the whole of its ending, or of its error."""
    plain: JsonObject
    """The same answer, not streamed."""
    failure: AiErrorKind | None = None
    """The cause of the error that it ends with."""

    @property
    def chunks(self) -> list[bytes]:
        return [self.data[start:end] for start, end in zip((0, *self.cuts), (*self.cuts, None), strict=True)]


def roll_stream(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Stream:
    plain = roll_answer(dice, protocol, quirks=False).body
    events, failure = list(EVENTS[protocol](dice, plain)), None
    last = next(number for number, event in enumerate(events) if _is_ending(event))
    if dice.chance(20):
        error = enveloped(Scribe(dice, quirks=False), protocol)
        last, failure = dice.between(0, last), error.kind
        flat = {"type": "error", "sequence_number": last} | {key: error.body["error"].get(key) for key in _FLAT}
        events[last:] = [flat | error.body if protocol == RESPONSES else error.body]
    if quirks and protocol in (ANTHROPIC, RESPONSES) and last and dice.chance(10):
        events.insert(dice.between(1, last), {"type": UNKNOWN, "payload": 1})
        last += 1
    if quirks and dice.chance(30):
        events = [_with_unknown_keys(dice, event) for event in events]
    pieces = (_as_array if protocol == GEMINI and quirks and dice.chance(20) else _as_sse)(dice, protocol, events)
    if protocol == CHAT and failure is None and dice.chance(90):
        pieces.append(b"data: [DONE]\n\n")
    data, ending = b"".join(pieces), len(b"".join(pieces[: last + 1]).rstrip(b"\r\n]"))
    step = dice.pick((0, 0, 0, 0, 0, 37, 5, 1))
    cuts = range(step, len(data), step) if step else sorted(dice.some(lambda: dice.between(0, len(data)), 0, 6))
    return Stream(protocol, data, tuple(cuts), ending, plain, failure)


def _with_unknown_keys(dice: Dice, value: Any) -> Any:
    if type(value) is list:
        return [_with_unknown_keys(dice, item) for item in value]
    if type(value) is not dict:
        return value
    members = {key: item if key in _USERS_OWN else _with_unknown_keys(dice, item) for key, item in value.items()}
    return members | ({UNKNOWN: dice.pick((1, None, {"inner": []}))} if dice.chance(15) else {})


def _is_ending(event: JsonObject) -> bool:
    choices = event.get("choices") or event.get("candidates") or [{}]
    is_last = event.get("type") in ("message_stop", "response.completed", "response.incomplete")
    return is_last or bool(choices[0].get("finish_reason") or choices[0].get("finishReason"))


def _as_array(dice: Dice, protocol: Protocol, events: list[JsonObject]) -> list[bytes]:
    indent = dice.pick((None, 2))
    pieces = [b",\r\n" + json.dumps(event, ensure_ascii=False, indent=indent).encode() for event in events]
    pieces[0] = b"[" + pieces[0][3:]
    pieces[-1] += b"\n]"
    return pieces


def _as_sse(dice: Dice, protocol: Protocol, events: list[JsonObject]) -> list[bytes]:
    newline, colon = dice.pick((b"\n", b"\n", b"\r\n", b"\r")), dice.pick((b": ", b": ", b":"))
    indent, escaped = 1 if dice.chance(10) else None, dice.chance(30)
    noise = dice.pick(([], [], [], [b": still working", b""], [b"id: 7", b"retry: 3000"], [b"event: idle", b""]))
    name_last, pieces = dice.chance(10), []
    for number, event in enumerate(events):
        text = json.dumps(event, ensure_ascii=escaped, indent=indent).encode()
        lines = [b"data" + colon + line for line in text.split(b"\n")]
        if protocol in (ANTHROPIC, RESPONSES):
            # The ending is measured from the end of its data.
            late = name_last and number < len(events) - 1
            lines.insert(len(lines) if late else 0, b"event" + colon + event["type"].encode())
        pieces.append(newline.join([*noise, *lines, b"", b""]))
    pieces[0] = b"\xef\xbb\xbf" * dice.chance(5) + pieces[0]
    return pieces
