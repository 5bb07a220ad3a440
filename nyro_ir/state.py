"""The parts of a prompt that a vendor keeps, and that a request only names."""

from typing import Any

from nyro_ir.codecs import codec
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest


def vendor_state(request: AiRequest) -> dict[str, tuple[Protocol, Any]]:
    """Each field that names such a part, with the protocol that can read it and its value."""
    ext, vendor, found = request.ext, request.vendor, {}
    if ext is not None:
        for field in codec(ext.owner).bridges.state_fields:
            if value := getattr(ext, field):
                found[field] = ext.owner, value
    if vendor.passthrough_safe and vendor.protocol is not None:
        bridges = codec(vendor.protocol).bridges
        for key, value in vendor.passthrough_safe.items():
            if bridges.names_state(key, value):
                found[key] = vendor.protocol, value
    return found
