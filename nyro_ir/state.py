"""The parts of a prompt that a vendor keeps, and that a request only names."""

from typing import Any

from nyro_ir.ext import GoogleExt, OpenAIResponsesExt
from nyro_ir.protocol import ANTHROPIC, GEMINI, Protocol
from nyro_ir.request import AiRequest

_FIELDS: dict[type, tuple[str, ...]] = {
    OpenAIResponsesExt: ("previous_response_id", "conversation", "prompt"),
    GoogleExt: ("cached_content",),
}


def vendor_state(request: AiRequest) -> dict[str, tuple[Protocol, Any]]:
    """Each field that names such a part, with the protocol that can read it and its value."""
    ext, vendor, found = request.ext, request.vendor, {}
    if ext is not None:
        for field in _FIELDS.get(type(ext), ()):
            if value := getattr(ext, field):
                found[field] = ext.owner, value
    if vendor.passthrough_safe and vendor.protocol in (ANTHROPIC, GEMINI):
        for key, value in vendor.passthrough_safe.items():
            if _continues(key, value):
                found[key] = vendor.protocol, value
    return found


def _continues(key: str, value: object) -> bool:
    inner = value if type(value) is dict else {}
    if key == "thread":
        return inner.get("type") == "continue"
    return bool(inner.get("token") if key == "resumption" else key == "continuation_token" and value)
