"""Recorded messages as lines for a reader, and the values that a finding quotes."""

import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from nyro_conformance.framing import CHUNK_FRAMES, Event, Flaw, find_framing, parsed
from nyro_conformance.framing.event_stream import FRAME_FLAWS
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.plain_text import printable
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.registry import all_framings
from nyro_conformance.results import Message, Result
from nyro_conformance.routes import protocols_of
from nyro_ir.jsonio import dumps_text, pretty

_BASE64_LEAST = 200
_BASE64 = re.compile(rf"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{{{_BASE64_LEAST},}}={{0,2}}")
_BASE64_SHOWN = 40
_BYTES_SHOWN = 1024
_BYTES_IN_LINE = 16
_LINE_ENDS = {end.encode(): printable(end) for end in ("", "\r", "\n", "\r\n")}
_NOT_PRINTABLE = re.compile(rb"[^ -~]")


class Body:
    """A message, read as a stream of events, or else as JSON, or else as text or bytes."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self._content = message.content
        self.value = parsed(self._content)
        """For a stream, the list of its events' data. None for text and bytes."""
        # Only a successful response can be JSON and a stream at once.
        may_be_stream = self.value is None or message.status == 200
        self.events = _events_in(self._content, message.headers.get("content-type", "")) if may_be_stream else []
        if self.events:
            self.value = [event.payload for event in self.events]

    def order_keys_like(self, other: "Body") -> None:
        """The order of keys means nothing, and would fill a diff. It must be settled before `lines` is read."""
        if not self.events:
            self.value = _ordered_like(self.value, other.value)

    @property
    def title(self) -> str:
        return printable(f"{self.message.sender} → {self.message.receiver}")

    @property
    def head(self) -> list[str]:
        message = self.message
        if message.path:
            first = f"{message.method or 'POST'} {message.path}"
        elif message.status:
            first = f"HTTP {message.status}"
        else:
            first = "no reply"
        failure = f" ({message.failure})" if message.failure else ""
        return [printable(line) for line in (first + failure, *map(": ".join, message.headers.items()))]

    @cached_property
    def lines(self) -> list[str]:
        if self.events:
            lines = [_event_line(event) for event in self.events]
        elif b"\0" in self._content:
            # Text with a few wrong bytes is easier to read as text. It has no NUL, and binary formats nearly always do.
            lines = _hex_lines(self._content)
        else:
            text = self.message.body if self.value is None else pretty(self.value).decode()
            lines = text.removesuffix("\n").split("\n") if text else []
        return [_shown(line) for line in lines]

    @property
    def raw_lines(self) -> list[str]:
        """The bytes as they came, with each line's ending spelt out."""
        if b"\0" in self._content:
            return _hex_lines(self._content)
        lines = []
        for line in self._content.splitlines(keepends=True):
            text = line.rstrip(b"\r\n")
            lines.append(_shown(text.decode("utf-8", "backslashreplace")) + _LINE_ENDS[line[len(text) :]])
        return lines

    @cached_property
    def nodes(self) -> dict[str, Any]:
        return dict(nodes(self.value))

    def lines_at(self, pointer: str) -> list[int]:
        if self.events:
            return [int(pointer.split("/")[1])] if pointer else []
        within = f"{pointer}/"
        return [number for at, number in self._first_lines.items() if at == pointer or at.startswith(within)]

    @cached_property
    def _first_lines(self) -> dict[str, int]:
        """By pointer. Indented JSON begins one value on each line that does not close a bracket."""
        openings = (number for number, line in enumerate(self.lines) if line.lstrip()[0] not in "]}")
        return dict(zip(self.nodes, openings, strict=True))


class Leg(NamedTuple):
    """What went into the gateway, and what came out. A gateway that answers by itself leaves one side empty."""

    name: str
    sent: Body | None
    received: Body | None


class Place(NamedTuple):
    body: Body
    pointer: str


def is_native(result: Result) -> bool:
    client, upstream = protocols_of(result.route)
    return client == upstream


def legs(bodies: Sequence[Body]) -> list[Leg]:
    turns: list[dict[tuple[str, str], Body]] = []
    for body in bodies:
        if body.message.sender == "client" or not turns:
            turns.append({})
        turns[-1][body.message.sender, body.message.receiver] = body
    found = []
    for number, turn in enumerate(turns, 1):
        suffix = f", turn {number}" if len(turns) > 1 else ""
        found.append(Leg(f"request{suffix}", turn.get(("client", "gateway")), turn.get(("gateway", "upstream"))))
        found.append(Leg(f"answer{suffix}", turn.get(("upstream", "gateway")), turn.get(("gateway", "client"))))
    return found


def pinpoint(finding: Finding, among: Sequence[Leg]) -> tuple[Place | None, Place | None]:
    """Where its two values stand. A finding does not name its message, so the value at the pointer must bear it out."""
    # A second turn repeats the first, and is there to be judged.
    latest_first = among[::-1]
    return (
        _place(finding.sent_at, finding.sent, [leg.sent for leg in latest_first]),
        _place(finding.received_at, finding.received, [leg.received for leg in latest_first]),
    )


def holds(body: Body, pointer: str, shown: str | None) -> bool:
    """Whether a value, as a finding shows it, stands at the pointer."""
    return shown is not None and pointer in body.nodes and shown.strip('…"') in dumps_text(body.nodes[pointer])


def abridge(text: str, width: int) -> str:
    """The checksum keeps two texts that differ in the hidden part from looking alike."""
    if len(text) <= width:
        return text
    return f"{text[:width]}…[{len(text)} characters, crc {zlib.crc32(text.encode()):08x}]"


def _shown(line: str) -> str:
    if len(line) >= _BASE64_LEAST:
        line = _BASE64.sub(lambda run: abridge(run[0], _BASE64_SHOWN), line)
    return printable(line)


def _place(pointer: str | None, shown: str | None, bodies: Sequence[Body | None]) -> Place | None:
    for body in bodies:
        if body and pointer is not None and holds(body, pointer, shown):
            return Place(body, pointer)
    return None


def _ordered_like(value: Any, model: Any) -> Any:
    if type(value) is dict and type(model) is dict:
        return {key: _ordered_like(value[key], model.get(key)) for key in model | value if key in value}
    if type(value) is list and type(model) is list:
        return [*map(_ordered_like, value, model), *value[len(model) :]]
    return value


def _events_in(content: bytes, content_type: str) -> list[Event]:
    """Nothing for bytes in which no event can be made out, so that they are shown as they are."""
    framing = CHUNK_FRAMES if CHUNK_FRAMES.looks_like(content) else find_framing(all_framings(), content, content_type)
    events = framing.read(content) if framing else []
    return [] if all(event.flaw is Flaw.MALFORMED for event in events) else events


def _event_line(event: Event) -> str:
    if event.flaw in FRAME_FLAWS:
        letters = _NOT_PRINTABLE.sub(b".", event.written[:_BYTES_SHOWN]).decode()
        return f"{len(event.written)} bytes  {letters}  ({event.flaw})"
    data = event.data.decode("utf-8", "backslashreplace") if event.payload is None else dumps_text(event.payload)
    parts = [event.name, data]
    if event.flaw:
        parts.append(f"({event.flaw})")
    if event.unterminated:
        parts.append("(no blank line ends it)")
    return "  ".join(filter(None, parts))


def _hex_lines(content: bytes) -> list[str]:
    lines = []
    for offset in range(0, min(len(content), _BYTES_SHOWN), _BYTES_IN_LINE):
        row = content[offset : offset + _BYTES_IN_LINE]
        letters = _NOT_PRINTABLE.sub(b".", row).decode()
        lines.append(f"{offset:04x}  {row.hex(' '):<{3 * _BYTES_IN_LINE}} {letters}")
    if len(content) > _BYTES_SHOWN:
        lines.append(f"…[{len(content)} bytes, crc {zlib.crc32(content):08x}]")
    return lines
