"""Claude Code's gateway protocol reference: https://code.claude.com/docs/en/llm-gateway-protocol"""

import re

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
    overflow_words=re.compile(
        r"prompt is too long|prompt_too_long|exceed context limit|input is too long for|context window", re.IGNORECASE
    ),
)
