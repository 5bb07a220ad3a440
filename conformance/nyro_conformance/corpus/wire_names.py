"""The names of a case's wire files."""

from nyro_conformance.protocols.registry import spec_of, specs
from nyro_ir.protocol import Protocol


def stream_file(protocol: Protocol) -> str:
    """A stream is stored in its protocol's usual framing, whose name is the suffix: `PROTOCOL.response.sse`."""
    return f"{protocol}.response.{spec_of(protocol).framings[0].name}"


def wire_names() -> dict[str, Protocol]:
    """Each name that a wire file can have, with its protocol."""
    names = {}
    for protocol in (spec.protocol for spec in specs()):
        names[stream_file(protocol)] = protocol
        for message in ("request", "response", "error"):
            names[f"{protocol}.{message}.json"] = protocol
    return names
