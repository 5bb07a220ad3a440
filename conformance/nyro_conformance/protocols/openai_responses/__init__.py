"""All that the harness and the judge know of OpenAI Responses."""

from nyro_conformance.framing import SSE
from nyro_conformance.protocols.openai_responses.client import CLIENT
from nyro_conformance.protocols.openai_responses.endpoints import ENDPOINTS
from nyro_conformance.protocols.openai_responses.recognition import RECOGNITION
from nyro_conformance.protocols.openai_responses.requests import REQUESTS
from nyro_conformance.protocols.openai_responses.responses import RESPONSES
from nyro_conformance.protocols.openai_responses.samples import SAMPLES
from nyro_conformance.protocols.openai_responses.sdk import SDK
from nyro_conformance.protocols.openai_responses.upstream import UPSTREAM
from nyro_conformance.protocols.openai_responses.validity import VALIDITY
from nyro_conformance.protocols.openai_responses.variants import VARIANTS
from nyro_conformance.protocols.shared.carry import golden_column
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_PROTOCOL = Protocol.OPENAI_RESPONSES

SPEC = ProtocolSpec(
    protocol=_PROTOCOL,
    title="OpenAI Responses",
    short_title="resp",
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
