"""Clouds that serve another vendor's protocol name the model in the path, and leave it out of the body."""

import re
from urllib.parse import quote, unquote

from nyro_ir.codecs.shared.reading import omitted
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest

PREFIX, SUFFIX = "path-prefix", "path-suffix"
MAX_PATH = 8192
_BEDROCK, _BEDROCK_STREAM = "/invoke", "/invoke-with-response-stream"
_VERTEX, _VERTEX_STREAM = ":rawPredict", ":streamRawPredict"
_PATH = re.compile(
    rf"(/(?:[^?]*?/)?(?:models?|deployments)/)([^?]+?)"
    rf"({_BEDROCK}|{_BEDROCK_STREAM}|{_VERTEX}|{_VERTEX_STREAM}|/chat/completions(?:\?api-version=[\w.-]+)?)"
    r"(?:[?&].*)?"
)


def read_model_path(path: str | None, request: AiRequest, origin: Protocol) -> None:
    if request.model is not None or path is None or len(path) >= MAX_PATH or not (match := _PATH.fullmatch(path)):
        return
    request.vendor.ingress |= {PREFIX: match[1], SUFFIX: match[3]}
    request.model = unquote(match[2])
    if match[3] == _BEDROCK_STREAM and not request.stream:
        request.stream = True
        omitted(request, origin, "stream", True)


def write_model_path(usual: str, body: JsonObject, request: AiRequest, writer: Writer) -> str:
    """Moves the model out of the body again, if the request goes back to the protocol that it came from."""
    ingress = request.vendor.ingress
    if writer.source != writer.target or PREFIX not in ingress or SUFFIX not in ingress:
        return usual
    suffix = ingress[SUFFIX]
    for plain, streamed in ((_BEDROCK, _BEDROCK_STREAM), (_VERTEX, _VERTEX_STREAM)):
        if suffix in (plain, streamed):
            suffix = streamed if request.stream else plain
    return ingress[PREFIX] + quote(body.pop("model", ""), safe="@:", errors="replace") + suffix
