"""All that the harness and the judge know of Gemini."""

from nyro_conformance.framing import JSON_ARRAY, SSE
from nyro_conformance.protocols.gemini.client import CLIENT
from nyro_conformance.protocols.gemini.endpoints import ENDPOINTS
from nyro_conformance.protocols.gemini.recognition import RECOGNITION
from nyro_conformance.protocols.gemini.requests import REQUESTS
from nyro_conformance.protocols.gemini.responses import RESPONSES
from nyro_conformance.protocols.gemini.samples import SAMPLES
from nyro_conformance.protocols.gemini.sdk import SDK
from nyro_conformance.protocols.gemini.upstream import UPSTREAM
from nyro_conformance.protocols.gemini.validity import VALIDITY
from nyro_conformance.protocols.gemini.variants import VARIANTS
from nyro_conformance.protocols.shared.carry import golden_column
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_PROTOCOL = Protocol.GEMINI

SPEC = ProtocolSpec(
    protocol=_PROTOCOL,
    title="Gemini",
    short_title="gem",
    carry=golden_column(_PROTOCOL),
    framings=(SSE, JSON_ARRAY),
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
