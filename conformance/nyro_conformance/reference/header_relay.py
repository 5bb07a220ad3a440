"""The headers that a protocol's gateway guide wants passed on, where both ends speak that protocol."""

from dataclasses import dataclass, field, replace

from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reference.messages import Call, HttpResponse, Send


@dataclass
class HeaderRelay:
    """It serves one call of a client."""

    call: Call
    upstream: Send
    _returned: dict[str, str] = field(default_factory=dict)

    async def send(self, outgoing: Call) -> HttpResponse:
        guide = spec_of(self.call.protocol).client.gateway_guide
        if guide is None or outgoing.protocol != self.call.protocol:
            return await self.upstream(outgoing)
        response = await self.upstream(replace(outgoing, headers=guide.forwarded(self.call.headers) | outgoing.headers))
        self._returned = guide.returned(response.headers)
        return response

    def to_client(self, response: HttpResponse) -> HttpResponse:
        return replace(response, headers=self._returned | response.headers)
