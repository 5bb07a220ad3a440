"""What Anthropic's token counts nearly always hold, also when no cache is used."""

from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.shared.usual_members import add_missing
from nyro_ir.jsonio import JsonObject


def add_usual_members(payloads: list[JsonObject], request: Any) -> None:
    # The counts of a stream are cumulative, so a later event repeats those of the first.
    cache_counts = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
    for payload in payloads:
        usage = dig(payload, "message", "usage") or payload.get("usage")
        if not usage:
            continue
        add_missing(usage, cache_counts)
        cache_counts = {key: usage[key] for key in cache_counts}
        if payload.get("type") == "message_delta":
            continue
        usage.setdefault("service_tier", "standard")
        # A case does not say for how long its tokens were written.
        if not usage["cache_creation_input_tokens"]:
            usage.setdefault("cache_creation", {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0})
