"""What must be known of a protocol to check a gateway on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from nyro_conformance.framing import Framing, find_framing
from nyro_conformance.protocols.facts.client import ClientHabits
from nyro_conformance.protocols.facts.endpoints import Endpoints
from nyro_conformance.protocols.facts.recognition import Recognition
from nyro_conformance.protocols.facts.requests import RequestFacts
from nyro_conformance.protocols.facts.responses import ResponseFacts
from nyro_conformance.protocols.facts.samples import Samples
from nyro_conformance.protocols.facts.sdk import SdkSource
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_conformance.protocols.facts.validity import Validity
from nyro_conformance.protocols.facts.variants import Variants
from nyro_conformance.protocols.shared.carry import carry_table
from nyro_ir.protocol import Protocol


@dataclass(frozen=True, kw_only=True, eq=False)
class ProtocolSpec:
    """No field has a default, here or in a part, so a new protocol is never taken for one of the others."""

    protocol: Protocol
    title: str
    short_title: str
    """For the heading of a narrow column."""
    carry: Mapping[str, str]
    """Its column of the carry table: what a gateway owes it for each feature."""
    framings: tuple[Framing, ...]
    """How its streams can be laid out in bytes. The first is the usual one."""
    endpoints: Endpoints
    client: ClientHabits
    upstream: UpstreamHabits
    requests: RequestFacts
    responses: ResponseFacts
    validity: Validity
    recognition: Recognition
    sdk: SdkSource | None
    """None if no schemas are derived for it, so that `drift` passes over it."""
    samples: Samples | None
    """None leaves the protocol out of the wire strategies and the laws. `fuzz` does not need it."""
    variants: Variants

    def __post_init__(self) -> None:
        if missing := carry_table()["features"].keys() - self.carry.keys():
            raise TypeError(f"the spec of {self.protocol} has no carry entry for {', '.join(sorted(missing))}")

    def framing_of(self, body: bytes, content_type: str = "") -> Framing | None:
        """The framing of a recorded body, or None if it is no stream."""
        return find_framing(self.framings, body, content_type)
