"""Token counts, read from the wire by each protocol's own convention."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import dig, integer, nodes
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import snake
from nyro_ir import AiResponse, Thinking
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

RULES = RuleSet(Side.RESPONSE, Feature.USAGE, Harm.COST)
LOST = RULES.add("response.usage.lost", MUST, Change.LOST, "The client learns how many tokens it used.")
CHANGED = RULES.add(
    "response.usage.changed", MUST, Change.CHANGED, "Token counts are converted, never summed, estimated or mixed up."
)
DETAIL_LOST = RULES.add(
    "response.usage.detail-lost", SHOULD, Change.LOST, "Cached and reasoning tokens have their own prices."
)

_PLACES: dict[Protocol, list[tuple[str, ...]]] = {
    CHAT: [("usage",)],
    RESPONSES: [("usage",), ("response", "usage")],
    ANTHROPIC: [("usage",), ("message", "usage")],
    GEMINI: [("usageMetadata",), ("usage_metadata",)],
}
_SUMS = {
    CHAT: {
        "input_tokens": ["/prompt_tokens"],
        "output_tokens": ["/completion_tokens"],
        "cache_read_tokens": ["/prompt_tokens_details/cached_tokens"],
        "reasoning_tokens": ["/completion_tokens_details/reasoning_tokens"],
        "total_tokens": ["/total_tokens"],
    },
    RESPONSES: {
        "input_tokens": ["/input_tokens"],
        "output_tokens": ["/output_tokens"],
        "cache_read_tokens": ["/input_tokens_details/cached_tokens"],
        "reasoning_tokens": ["/output_tokens_details/reasoning_tokens"],
        "total_tokens": ["/total_tokens"],
    },
    ANTHROPIC: {
        "input_tokens": ["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"],
        "output_tokens": ["/output_tokens"],
        "cache_read_tokens": ["/cache_read_input_tokens"],
        "cache_write_tokens": ["/cache_creation_input_tokens"],
    },
    GEMINI: {
        "input_tokens": ["/prompt_token_count", "/tool_use_prompt_token_count"],
        "output_tokens": ["/candidates_token_count", "/thoughts_token_count"],
        "cache_read_tokens": ["/cached_content_token_count"],
        "reasoning_tokens": ["/thoughts_token_count"],
        "total_tokens": ["/total_token_count"],
    },
}
"""Each count of the IR is the sum of these members of the wire's usage object."""
_DETAILS = ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


def compare_usage(
    answer: AiResponse, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    sent = answer.usage
    if sent.input_tokens is None and sent.output_tokens is None:
        return
    said, heard = _usage_objects(upstream), _usage_objects(client)
    counts = read_counts(client)
    shown = {"sent": said[-1] if said else None, "received": heard[-1] if heard else None}
    if not any(counts.values()) and sent.total_tokens:
        cause = "" if said else " The gateway did not ask the upstream for them."
        yield LOST(f"The answer has no token counts.{cause}", **shown)
        return
    wanted = {"input_tokens": sent.input_tokens, "output_tokens": sent.output_tokens}
    lost = []
    for name in _DETAILS:
        carry, count = leg.carry(f"usage.{name}"), getattr(sent, name) or 0
        # Where reasoning is shown and not counted, its share of the output can only be estimated.
        is_open = name == "reasoning_tokens" and not count and any(type(one) is Thinking for one in answer.content)
        if counts.get(name) and carry.sent and not is_open:
            wanted[name] = count
        elif count and carry.owed:
            lost.append(name)
    wrong = [
        f"{_words(name)} are {counts.get(name, 0)}, not {count}"
        for name, count in wanted.items()
        if count is not None and counts.get(name, 0) != count
    ]
    if "total_tokens" not in counts and leg.target == GEMINI:
        lost.append("total_tokens")  # OpenAI's schemas require it, so they report its loss.
    totals = (sent.total_tokens, counts.get("input_tokens", 0) + counts.get("output_tokens", 0))
    if not wrong and counts.get("total_tokens", totals[0]) not in totals:
        wrong.append(f"total tokens are {counts['total_tokens']}, not {totals[0]}")
    if wrong:
        yield CHANGED(f"Read as {leg.target} counts them, {'; '.join(wrong)}.", **shown)
    elif lost:
        # A missing cache breakdown leaves the totals right. A zero is false where the protocol lets a count be absent.
        falsified = counts if leg.target in (CHAT, GEMINI) else ()
        grave = [name for name in lost if leg.is_native and (name in falsified or not name.startswith("cache"))]
        yield (LOST if grave else DETAIL_LOST)(f"{_words((grave or lost)[0]).capitalize()} are not reported.", **shown)


def read_counts(answer: ParsedResponse) -> dict[str, int]:
    """Counts in a stream are cumulative, so the latest value of each member wins."""
    members: dict[str, int] = {}
    for usage in _usage_objects(answer):
        # Gemini leaves out a zero, and an object with a total is complete.
        if answer.protocol == GEMINI and (usage.get("totalTokenCount") or usage.get("total_token_count")):
            members.clear()
        for pointer, value in nodes(usage):
            if (count := integer(value)) is not None:
                members[snake(pointer) if answer.protocol == GEMINI else pointer] = count
    return {
        name: sum(members.get(part, 0) for part in parts)
        for name, parts in _SUMS[answer.protocol].items()
        if any(part in members for part in parts)
    }


def _usage_objects(answer: ParsedResponse) -> list[Any]:
    found = (dig(payload, *place) for payload in answer.payloads for place in _PLACES[answer.protocol])
    return [usage for usage in found if type(usage) is dict]


def _words(name: str) -> str:
    return name.replace("_", " ")
