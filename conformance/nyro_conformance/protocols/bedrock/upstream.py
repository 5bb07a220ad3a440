"""How Bedrock responds. Its reasoning is that of Claude, which shows none unasked."""

from string import ascii_letters
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_conformance.protocols.shared.usual_members import add_missing
from nyro_conformance.protocols.shared.vendor_responses import thinking_as_asked
from nyro_ir.jsonio import JsonObject

_CACHE_COUNTS = ("cacheReadInputTokens", "cacheWriteInputTokens")


def _add_usual_members(payloads: list[JsonObject], _request: Any) -> None:
    for number, payload in enumerate(payloads):
        if usage := payload.get("usage"):
            # A whole response has each count of the cache twice, and the service model knows only one name.
            for key in _CACHE_COUNTS:
                usage.setdefault(key.removesuffix("s") + "Count", usage.setdefault(key, 0))
        if usage := usage or dig(payload, "metadata", "usage"):
            add_missing(usage, {"serverToolUsage": {}})
        kind = next(iter(payload), "")
        if kind.startswith(("message", "contentBlock", "metadata")) and len(payload) == 1:
            # Events are padded, so that their sizes do not give the tokens away.
            payload[kind].setdefault("p", ascii_letters[: 4 + number * 7 % 40])


UPSTREAM = UpstreamHabits(
    response_id_prefix="",
    stock_members={"metrics": {"latencyMs": 0}},
    add_usual_members=_add_usual_members,
    issued_id_keys=frozenset({"toolUseId"}),
    argument_keys=frozenset({"input", "json"}),
    shown_content=thinking_as_asked,
    is_usage_event=None,
    error_as_response=None,
    styled_stream=lambda stream: stream,
    indented_framings=(),
)
