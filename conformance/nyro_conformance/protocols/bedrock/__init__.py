"""All that the harness and the judge know of Bedrock Converse."""

from nyro_conformance.framing import EVENT_STREAM
from nyro_conformance.protocols.bedrock.client import CLIENT
from nyro_conformance.protocols.bedrock.endpoints import ENDPOINTS
from nyro_conformance.protocols.bedrock.recognition import RECOGNITION
from nyro_conformance.protocols.bedrock.requests import REQUESTS
from nyro_conformance.protocols.bedrock.responses import RESPONSES
from nyro_conformance.protocols.bedrock.samples import SAMPLES
from nyro_conformance.protocols.bedrock.sdk import SDK
from nyro_conformance.protocols.bedrock.upstream import UPSTREAM
from nyro_conformance.protocols.bedrock.validity import VALIDITY
from nyro_conformance.protocols.bedrock.variants import VARIANTS
from nyro_conformance.protocols.shared.carry import golden_column
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_PROTOCOL = Protocol.BEDROCK

SPEC = ProtocolSpec(
    protocol=_PROTOCOL,
    title="Bedrock Converse",
    short_title="bedr",
    carry=golden_column(_PROTOCOL),
    framings=(EVENT_STREAM,),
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
