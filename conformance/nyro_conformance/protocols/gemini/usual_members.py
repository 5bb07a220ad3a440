"""What Gemini's token counts nearly always hold. It leaves out zeros, nulls and empty lists."""

from typing import Any

from nyro_conformance.pointers import integer
from nyro_conformance.protocols.shared.usual_members import has_member
from nyro_ir.jsonio import JsonObject


def add_usual_members(payloads: list[JsonObject], request: Any) -> None:
    # A case does not say how many of its tokens are media.
    if has_member(request, "inlineData", "inline_data", "fileData", "file_data"):
        return
    for payload in payloads:
        if count := integer(payload, "usageMetadata", "promptTokenCount"):
            payload["usageMetadata"].setdefault("promptTokensDetails", [{"modality": "TEXT", "tokenCount": count}])
