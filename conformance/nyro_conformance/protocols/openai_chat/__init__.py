"""All that the harness and the judge know of OpenAI Chat."""

from nyro_conformance.framing import SSE
from nyro_conformance.protocols.openai_chat.client import CLIENT
from nyro_conformance.protocols.openai_chat.endpoints import ENDPOINTS
from nyro_conformance.protocols.openai_chat.recognition import RECOGNITION
from nyro_conformance.protocols.openai_chat.requests import REQUESTS
from nyro_conformance.protocols.openai_chat.responses import RESPONSES
from nyro_conformance.protocols.openai_chat.samples import SAMPLES
from nyro_conformance.protocols.openai_chat.sdk import SDK
from nyro_conformance.protocols.openai_chat.upstream import UPSTREAM
from nyro_conformance.protocols.openai_chat.validity import VALIDITY
from nyro_conformance.protocols.openai_chat.variants import VARIANTS
from nyro_conformance.protocols.shared.carry import golden_column
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir.protocol import Protocol

_PROTOCOL = Protocol.OPENAI_CHAT

SPEC = ProtocolSpec(
    protocol=_PROTOCOL,
    title="OpenAI Chat",
    short_title="chat",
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
