"""Recorded messages as lines for a reader, and the lines that a finding points at."""

import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.pointers import nodes
from nyro_conformance.reports.plain import printable
from nyro_conformance.results import Message, Result
from nyro_conformance.transcript import Event, parsed, read_events
from nyro_ir.jsonio import dumps_text, pretty

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{200,}={0,2}")
_BASE64_SHOWN = 40


class Body:
    """A message, read as JSON, or else as a stream of events, or else as plain text."""

    def __init__(self, message: Message) -> None:
        self.message = message
        raw = message.body.encode("utf-8", "backslashreplace")
        self.value = parsed(raw)
        """For a stream, the list of its events' data. None for plain text."""
        self.events = [] if self.value is not None or raw.lstrip().startswith((b"{", b"[")) else read_events(raw)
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
        first = f"POST {message.path}" if message.path else f"HTTP {message.status}" if message.status else "no reply"
        failure = f" ({message.failure})" if message.failure else ""
        return [printable(line) for line in (first + failure, *map(": ".join, message.headers.items()))]

    @cached_property
    def lines(self) -> list[str]:
        if self.events:
            lines = [_event_line(event) for event in self.events]
        else:
            text = self.message.body if self.value is None else pretty(self.value).decode()
            lines = text.removesuffix("\n").split("\n") if text else []
        return [printable(_BASE64.sub(lambda run: abridge(run[0], _BASE64_SHOWN), line)) for line in lines]

    @cached_property
    def nodes(self) -> dict[str, Any]:
        return dict(nodes(self.value))

    def lines_at(self, pointer: str) -> list[int]:
        if self.events:
            return [int(pointer.split("/")[1])] if pointer else []
        # Indented JSON begins one value on each line that does not close a bracket.
        openings = (number for number, line in enumerate(self.lines) if line.lstrip()[0] not in "]}")
        return [number for number, at in zip(openings, self.nodes, strict=True) if f"{at}/".startswith(f"{pointer}/")]


class Leg(NamedTuple):
    """What went into the gateway, and what came out. A gateway that answers by itself leaves one side empty."""

    name: str
    sent: Body | None
    received: Body | None


class Place(NamedTuple):
    body: Body
    pointer: str


def is_native(result: Result) -> bool:
    client, _, upstream = result.route.partition(":")
    return client == upstream


def legs(bodies: Sequence[Body]) -> list[Leg]:
    turns: list[dict[tuple[str, str], Body]] = []
    for body in bodies:
        if body.message.sender == "client" or not turns:
            turns.append({})
        turns[-1][body.message.sender, body.message.receiver] = body
    return [
        Leg(
            name + (f", turn {number}" if len(turns) > 1 else ""),
            turn.get((start, "gateway")),
            turn.get(("gateway", end)),
        )
        for number, turn in enumerate(turns, 1)
        for name, start, end in (("request", "client", "upstream"), ("answer", "upstream", "client"))
    ]


def pinpoint(finding: Finding, among: Sequence[Leg]) -> tuple[Place | None, Place | None]:
    """Where its two values stand. A finding does not name its message, so the value at the pointer must bear it out."""
    # A second turn repeats the first, and is there to be judged.
    latest_first = among[::-1]
    return (
        _place(finding.sent_at, finding.sent, [leg.sent for leg in latest_first]),
        _place(finding.received_at, finding.received, [leg.received for leg in latest_first]),
    )


def abridge(text: str, width: int) -> str:
    """The checksum keeps two texts that differ in the hidden part from looking alike."""
    if len(text) <= width:
        return text
    return f"{text[:width]}…[{len(text)} characters, crc {zlib.crc32(text.encode()):08x}]"


def _place(pointer: str | None, shown: str | None, bodies: Sequence[Body | None]) -> Place | None:
    if pointer is None or shown is None:
        return None
    for body in bodies:
        if body and pointer in body.nodes and shown.strip('…"') in dumps_text(body.nodes[pointer]):
            return Place(body, pointer)
    return None


def _ordered_like(value: Any, model: Any) -> Any:
    if type(value) is dict and type(model) is dict:
        return {key: _ordered_like(value[key], model.get(key)) for key in model | value if key in value}
    if type(value) is list and type(model) is list:
        return [*map(_ordered_like, value, model), *value[len(model) :]]
    return value


def _event_line(event: Event) -> str:
    data = event.data.decode("utf-8", "backslashreplace") if event.payload is None else dumps_text(event.payload)
    return "  ".join(filter(None, (event.name, data, "(no blank line ends it)" if event.unterminated else "")))
