"""The cache breakpoints that Anthropic refuses."""

from collections.abc import Iterator
from itertools import pairwise

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

_MOST_BREAKPOINTS = 4

RULES = RuleSet(Side.REQUEST, Feature.CACHE, Harm.BREAKAGE)
BREAKPOINTS = RULES.add(
    "api.anthropic.cache-breakpoints",
    MUST,
    Change.INVALID,
    "There are at most four cache breakpoints, the request's own among them, and those of an hour come first.",
    "Anthropic's guide Prompt caching",
    title="Cache breakpoints are too many for Anthropic, or in the wrong order",
)
CACHE_PLACE = RULES.add(
    "api.anthropic.cache-place",
    MUST,
    Change.INVALID,
    "No cache breakpoint stands on a deferred tool, on thinking, or both on a result and within it.",
    'the refusals "cannot have both defer_loading=true and cache_control set" (router-for-me/CLIProxyAPI#4561), '
    '"thinking.cache_control: Extra inputs are not permitted" (Wei-Shaw/sub2api#225) and '
    '"may not be specified within `tool_result.content`"',
    title="A cache breakpoint stands where Anthropic refuses one",
)


def check_breakpoints(body: JsonObject) -> Iterator[Violation]:
    holders = [*located(body, "tools"), *located(body, "system")]
    for pointer, message in located(body, "messages"):
        for place, block in located(message, "content", pointer):
            holders += [*located(block, "content", place), (place, block)]
    lifetimes = {
        f"{place}/cache_control": string(holder, "cache_control", "ttl")
        for place, holder in holders
        if dig(holder, "cache_control")
    }
    if body.get("cache_control"):
        lifetimes["/cache_control"] = string(body, "cache_control", "ttl")
    places = list(lifetimes)
    if len(places) > _MOST_BREAKPOINTS:
        yield BREAKPOINTS(f"There are {len(places)} cache breakpoints.", received_at=places[_MOST_BREAKPOINTS])
        return
    for earlier, later in pairwise(places):
        if lifetimes[later] == "1h" and lifetimes[earlier] != "1h":
            yield BREAKPOINTS("A cache breakpoint of an hour comes after one of five minutes.", received_at=later)
            return


def check_cache_places(body: JsonObject) -> Iterator[Violation]:
    for pointer, tool in located(body, "tools"):
        if dig(tool, "cache_control") and tool.get("defer_loading") is True:
            message = f"The deferred tool at {pointer} has a cache breakpoint."
            yield CACHE_PLACE(message, received_at=f"{pointer}/cache_control")
    for pointer, turn in located(body, "messages"):
        for place, block in located(turn, "content", pointer):
            if dig(block, "cache_control"):
                yield from _check_marked_block(place, block)


def _check_marked_block(pointer: str, block: JsonObject) -> Iterator[Violation]:
    if block.get("type") in ("thinking", "redacted_thinking"):
        yield CACHE_PLACE(f"The thinking at {pointer} has a cache breakpoint.", received_at=f"{pointer}/cache_control")
    elif block.get("type") == "tool_result":
        # Reports disagree on whether a result may have its only breakpoint within it.
        for place, inner in located(block, "content", pointer):
            if dig(inner, "cache_control"):
                message = f"The result at {pointer} has a cache breakpoint, and another within it."
                yield CACHE_PLACE(message, received_at=f"{place}/cache_control")
