"""What Claude refuses of a request that Bedrock hands on to it."""

from collections.abc import Iterator
from itertools import pairwise

from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.protocols.bedrock.rules import CACHE_POINT, SIGNATURE, THINKING
from nyro_conformance.protocols.bedrock.unions import kind_of, of_kind
from nyro_conformance.protocols.shared.claude import MIN_BUDGET
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.rules import Violation
from nyro_ir.jsonio import JsonObject

_FIELDS = "additionalModelRequestFields"
_MOST_CACHE_POINTS = 4


def check_claude(body: JsonObject) -> Iterator[Violation]:
    mode = string(body, _FIELDS, "thinking", "type")
    if mode == "enabled":
        yield from _check_budget(body)
    if mode in ("enabled", "adaptive"):
        yield from _check_conflicts(body, has_budget=mode == "enabled")
    for pointer, message in located(body, "messages"):
        for place, reasoning in of_kind(message, "content", "reasoningContent", pointer):
            if kind_of(reasoning) == "reasoningText" and not string(reasoning, "reasoningText", "signature"):
                yield SIGNATURE(f"The reasoning at {place} has no signature.", received_at=place)
    yield from _check_cache_points(body)


def _check_budget(body: JsonObject) -> Iterator[Violation]:
    thinking, pointer = body[_FIELDS]["thinking"], f"/{_FIELDS}/thinking"
    budget, limit = integer(thinking, "budget_tokens"), integer(body, "inferenceConfig", "maxTokens")
    # With interleaved thinking the budget spans all the steps of a turn.
    is_interleaved = "interleaved-thinking" in str(dig(body, _FIELDS, "anthropic_beta"))
    if budget is None or budget < MIN_BUDGET:
        yield THINKING("The thinking budget is not a number of 1,024 or more.", received=thinking, received_at=pointer)
    elif limit is not None and budget >= limit and not is_interleaved:
        message = f"The thinking budget of {budget} is not below maxTokens, {limit}."
        yield THINKING(message, received=thinking, received_at=pointer)


def _check_conflicts(body: JsonObject, *, has_budget: bool) -> Iterator[Violation]:
    top_p = dig(body, "inferenceConfig", "topP")
    conflicts = {
        ("toolConfig", "toolChoice"): has_budget and kind_of(dig(body, "toolConfig", "toolChoice")) in ("any", "tool"),
        ("inferenceConfig", "temperature"): dig(body, "inferenceConfig", "temperature") not in (None, 1),
        ("inferenceConfig", "topP"): isinstance(top_p, int | float) and top_p < 0.95,
        (_FIELDS, "top_k"): dig(body, _FIELDS, "top_k") is not None,
    }
    for holder, key in filter(conflicts.get, conflicts):
        message = f"This `{key}` is refused while thinking is on."
        yield THINKING(message, received=body[holder][key], received_at=f"/{holder}/{key}")


def _check_cache_points(body: JsonObject) -> Iterator[Violation]:
    points = [*of_kind(body, "toolConfig/tools", "cachePoint"), *of_kind(body, "system", "cachePoint")]
    for pointer, message in located(body, "messages"):
        points += of_kind(message, "content", "cachePoint", pointer)
    if len(points) > _MOST_CACHE_POINTS:
        yield CACHE_POINT(f"There are {len(points)} cache points.", received_at=points[_MOST_CACHE_POINTS][0])
        return
    for (_, earlier), (place, later) in pairwise(points):
        if later.get("ttl") == "1h" and earlier.get("ttl") != "1h":
            yield CACHE_POINT("A cache point of an hour comes after one of five minutes.", received_at=place)
            return
