"""A text file of server-sent events, as it is after a shell or an editor has had it."""

import re
from typing import Any

from nyro_conformance.framing import SSE, parsed
from nyro_conformance.traffic.entries import Damage
from nyro_conformance.traffic.streams import is_end_marker, stream_ranges

_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_AFTER_EVENT = re.compile(rb"(?<=\n\n)(?!\n)")


def is_sse_text(data: bytes) -> bool:
    return data.lstrip().startswith(_FIELDS)


def split_sse_text(data: bytes) -> list[bytes]:
    """The streams. Editors and shells change line ends and trim the last blank line, so neither is judged."""
    lines = data.strip().splitlines()
    whole = [line for line in lines if line.startswith(b"data:") and parsed(line[5:]) is not None]
    if len(whole) > 1 and b"" not in lines:
        raise Damage("no blank line parts the events of this stream: the gateway sent none, or a tool took them out")
    blocks = _AFTER_EVENT.split(b"\n".join(lines))
    values = list(map(_value_in, blocks))
    is_cut = values[-1] is None and bool(SSE.read(blocks[-1]))
    if not is_cut:
        blocks[-1] += b"\n\n"
    return [b"".join(blocks[start:end]) for start, end in stream_ranges(values)]


def _value_in(block: bytes) -> Any:
    for event in SSE.read(block):
        if event.payload is not None:
            return event.payload
        text = event.data.strip().decode("utf-8", "replace")
        return text if is_end_marker(text) else None
    return None
