"""The protocols that the strategies and the laws cover: those whose spec has samples."""

from nyro_conformance.framing import Framing
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_conformance.protocols.facts.samples import Samples
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_ir import Protocol


def sampled_protocols() -> list[Protocol]:
    return [spec.protocol for spec in specs() if spec.samples is not None]


def samples_of(protocol: Protocol) -> Samples:
    for spec in specs():
        if spec.protocol == protocol and spec.samples is not None:
            return spec.samples
    raise ValueError(f"{protocol} has no samples; use one of {', '.join(sampled_protocols())}")


def plain_path(protocol: Protocol) -> str:
    return _path(protocol, stream=False)


def usual_framing(protocol: Protocol) -> Framing:
    """That of a stream for which the client names none."""
    return spec_of(protocol).endpoints.framing_asked(_path(protocol, stream=True))


def _path(protocol: Protocol, *, stream: bool) -> str:
    return spec_of(protocol).endpoints.address({}, Addressing("m", stream, {})).path
