"""Images' levels of detail as Gemini's media resolution.

Only the newer models take one for each part, so the one for the whole request is written.
"""

from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import ContentBlock, Image, Media, Text, ToolResult
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest

_LOW, _HIGH = "MEDIA_RESOLUTION_LOW", "MEDIA_RESOLUTION_HIGH"
_LEVELS = {"low": _LOW, "high": _HIGH, "original": _HIGH}


def write_resolution(body: JsonObject, request: AiRequest, writer: Writer) -> None:
    media = _media(request)
    if not media:
        return
    asked = {_LEVELS.get(block.detail or "") if type(block) is Image else None for block in media}
    # No medium is read more coarsely than was asked.
    if _HIGH in asked or asked == {_LOW}:
        body.setdefault("generationConfig", {}).setdefault("mediaResolution", _HIGH if _HIGH in asked else _LOW)
    written = body.get("generationConfig", {}).get("mediaResolution")
    for block in media:
        if type(block) is Image and block.detail is not None and written != f"MEDIA_RESOLUTION_{block.detail.upper()}":
            writer.lose(block, "detail", f"all media share one resolution, which is {written or 'the default'}")


def _media(request: AiRequest) -> list[Media]:
    blocks: list[ContentBlock] = []
    in_results: list[ContentBlock] = []
    for message in request.messages:
        for block in message.content:
            if type(block) is ToolResult:
                in_results += block.content
            elif type(block) is not Text:
                blocks.append(block)
    return [block for block in blocks + in_results if isinstance(block, Media)]
