"""The protocols that can be checked."""

from nyro_conformance.framing import Framing
from nyro_conformance.protocols import anthropic, bedrock, gemini, openai_chat, openai_responses
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_SPECS: dict[Protocol, ProtocolSpec] = {
    spec.protocol: spec for spec in (openai_chat.SPEC, openai_responses.SPEC, anthropic.SPEC, gemini.SPEC, bedrock.SPEC)
}


def register(spec: ProtocolSpec) -> None:
    """Adds a protocol from outside the package. Its codec is registered apart, with `nyro_ir`."""
    if _SPECS.setdefault(spec.protocol, spec) is not spec:
        raise ValueError(f"{spec.protocol} has a spec already")


def spec_of(protocol: Protocol) -> ProtocolSpec:
    return _SPECS[protocol]


def specs() -> tuple[ProtocolSpec, ...]:
    return tuple(_SPECS.values())


def protocol_at(path: str, method: str = "POST") -> Protocol | None:
    """The protocol whose model is called by such a request."""
    return next((spec.protocol for spec in specs() if spec.endpoints.serves(method, path)), None)


def all_framings() -> tuple[Framing, ...]:
    """For a body whose protocol is not known."""
    return tuple(dict.fromkeys(framing for spec in specs() for framing in spec.framings))
