"""All that the harness and the judge know of Anthropic Messages."""

from nyro_conformance.framing import SSE
from nyro_conformance.protocols.anthropic.client import CLIENT
from nyro_conformance.protocols.anthropic.endpoints import ENDPOINTS
from nyro_conformance.protocols.anthropic.recognition import RECOGNITION
from nyro_conformance.protocols.anthropic.requests import REQUESTS
from nyro_conformance.protocols.anthropic.responses import RESPONSES
from nyro_conformance.protocols.anthropic.samples import SAMPLES
from nyro_conformance.protocols.anthropic.sdk import SDK
from nyro_conformance.protocols.anthropic.upstream import UPSTREAM
from nyro_conformance.protocols.anthropic.validity import VALIDITY
from nyro_conformance.protocols.anthropic.variants import VARIANTS
from nyro_conformance.protocols.shared.carry import golden_column
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_PROTOCOL = Protocol.ANTHROPIC

SPEC = ProtocolSpec(
    protocol=_PROTOCOL,
    title="Anthropic Messages",
    short_title="anth",
    carry=golden_column(_PROTOCOL),
    framings=(SSE,),
    endpoints=ENDPOINTS,
    client=CLIENT,
    upstream=UPSTREAM,
    requests=REQUESTS,
    responses=RESPONSES,
    validity=VALIDITY,
    recognition=RECOGNITION,
    sdk=SDK,
    samples=SAMPLES,
    variants=VARIANTS,
)
