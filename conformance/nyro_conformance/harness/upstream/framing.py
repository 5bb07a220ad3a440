"""The legal ways to write the same server-sent events, and to cut them into writes."""

import re
from collections.abc import Sequence

from nyro_conformance.corpus.case import Framing, Split
from nyro_conformance.transcript import read_events
from nyro_ir.jsonio import pretty

_PIECE = 37
"""Prime, so that the cuts fall elsewhere in each event."""
_CUTS = {
    "characters": re.compile(rb"(?<=[\xc2-\xf4])"),
    "lines": re.compile(rb"(?<=[\r\n])"),
    "pieces": re.compile(rb"(.{%d})" % _PIECE, re.DOTALL),
}
_AFTER_EVENT = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")


def event_chunks(stream: bytes) -> list[bytes]:
    return [chunk for chunk in _AFTER_EVENT.split(stream) if chunk]


def reframe(chunks: list[bytes], framing: Sequence[Framing]) -> list[bytes]:
    if not framing:
        return chunks
    colon = b":" if "no-space" in framing else b": "
    newline = b"\r\n" if "crlf" in framing else b"\r" if "cr" in framing else b"\n"
    framed = []
    for event in read_events(b"".join(chunks)):
        data = pretty(event.payload) if "multiline" in framing and event.payload is not None else event.data
        lines = [b"data" + colon + line for line in data.splitlines()]
        if event.name:
            lines.insert(len(lines) if "name-last" in framing else 0, b"event" + colon + event.name.encode())
        if "fields" in framing:
            lines[:0] = [b"id%s%d" % (colon, event.number), b"retry" + colon + b"3000"]
        if "comments" in framing:
            lines[:0] = [b": still working", b""]
        framed.append(newline.join([*lines, b"", b""]))
    return [b"\xef\xbb\xbf" + framed[0], *framed[1:]] if "bom" in framing and framed else framed


def cut(chunks: list[bytes], split: Split) -> list[bytes]:
    if split == "events":
        return chunks
    if split == "none":
        return [b"".join(chunks)]
    whole = [b"".join(chunks)] if split == "pieces" else chunks
    return [piece for chunk in whole for piece in _CUTS[split].split(chunk) if piece]
