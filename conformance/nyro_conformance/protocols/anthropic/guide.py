"""Claude Code's gateway protocol reference: https://code.claude.com/docs/en/llm-gateway-protocol"""

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.guide import GatewayGuide

GUIDE = GatewayGuide(
    request_headers=("anthropic-*",),
    exempt_headers=("anthropic-beta", "anthropic-version", "anthropic-dangerous-direct-browser-access"),
    response_headers=("x-should-retry", "anthropic-ratelimit-unified-*"),
    attribution_start="x-anthropic-billing-header:",
    instruction_blocks=lambda body: [string(block, "text") for block in objects(body, "system")],
    is_ping=lambda event: bool(dig(event, "type") == "ping"),
    response_id=lambda payload: string(payload, "id") or string(payload, "message", "id"),
    statuses_read_by_wording=(400, 422),
)
