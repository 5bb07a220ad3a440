"""The ways to write the same server-sent events."""

from codecs import BOM_UTF8
from collections.abc import Sequence

from nyro_conformance.corpus.case import Framing as Variant
from nyro_conformance.framing import SSE, Event, Framing
from nyro_ir.jsonio import pretty


def with_variants(framing: Framing, chunks: list[bytes], variants: Sequence[Variant]) -> list[bytes]:
    """A stream in any other framing is left as it is."""
    if framing is not SSE or not variants:
        return chunks
    written = [_write(event, variants) for event in SSE.read(b"".join(chunks))]
    if "bom" in variants and written:
        written[0] = BOM_UTF8 + written[0]
    if "open-end" in variants and written:
        written[-1] = written[-1].rstrip()
    return written


def with_padding(framing: Framing, chunks: list[bytes], spaces: int) -> list[bytes]:
    """One line becomes as long as that of a real image, though the case's own is small."""
    if framing is not SSE or not spaces or not chunks:
        return chunks
    longest = chunks.index(max(chunks, key=len))
    return [*chunks[:longest], chunks[longest].replace(b"{", b"{" + b" " * spaces, 1), *chunks[longest + 1 :]]


def _write(event: Event, variants: Sequence[Variant]) -> bytes:
    colon = b":" if "no-space" in variants else b": "
    data = event.data
    if "multiline" in variants and event.payload is not None:
        data = pretty(event.payload)
    lines = []
    if "comments" in variants:
        lines += [b": still working", b""]
    if "fields" in variants:
        lines += [b"id%b%d" % (colon, event.number), b"retry" + colon + b"3000"]
    name_lines = [b"event" + colon + event.name.encode()] if event.name else []
    data_lines = [b"data" + colon + line for line in data.splitlines()]
    lines += data_lines + name_lines if "name-last" in variants else name_lines + data_lines
    return _line_end(variants).join([*lines, b"", b""])


def _line_end(variants: Sequence[Variant]) -> bytes:
    if "crlf" in variants:
        return b"\r\n"
    return b"\r" if "cr" in variants else b"\n"
