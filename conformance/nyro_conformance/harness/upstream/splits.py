"""The ways to cut a stream into writes."""

import re

from nyro_conformance.corpus.case import Split

_PIECE = 37
"""Prime, so that the cuts fall elsewhere in each event."""
_CUTS = {
    "characters": re.compile(rb"(?<=[\xc2-\xf4])"),
    "lines": re.compile(rb"(?<=[\r\n])"),
    "pieces": re.compile(rb"(.{%d})" % _PIECE, re.DOTALL),
}


def cut(chunks: list[bytes], split: Split) -> list[bytes]:
    """`chunks` has one for each event."""
    if split == "events":
        return chunks
    if split == "none":
        return [b"".join(chunks)]
    whole = [b"".join(chunks)] if split == "pieces" else chunks
    return [piece for chunk in whole for piece in _CUTS[split].split(chunk) if piece]
