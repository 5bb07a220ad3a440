"""How responses in Chat Completions tell of their content, their end, their token counts and errors."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.facts.responses import (
    ContentFacts,
    ErrorFacts,
    Located,
    Member,
    Payloads,
    ResponseFacts,
    StopFacts,
    UsageFacts,
)
from nyro_conformance.protocols.shared.responses import (
    ERROR_WRAPPER,
    find_members,
    first_choice,
    is_usual_tier,
    latest_counts,
    wrapped_labels,
)
from nyro_ir.response import StopReason

_DOCUMENTED = re.compile(
    r"/(system_fingerprint|service_tier|choices/\*/(logprobs|message/audio)"
    r"|usage/\w+_details/(audio|\w+_prediction)_tokens)(/|$)"
)


def _argument_texts(payloads: Payloads) -> list[Located]:
    pieces: dict[tuple[int | None, int | None], list[str]] = defaultdict(list)
    pointers = {}
    for start, payload in payloads.items():
        for number, choice in enumerate(objects(payload, "choices")):
            holder = "message" if objects(choice, "message", "tool_calls") else "delta"
            for place, call in enumerate(objects(choice, holder, "tool_calls")):
                if "function" in call:
                    key = integer(choice, "index"), integer(call, "index") if "delta" in choice else place
                    pieces[key].append(string(call, "function", "arguments"))
                    pointers[key] = f"{start}/choices/{number}/{holder}/tool_calls/{place}/function"
    return [Located("".join(pieces[key]), pointer) for key, pointer in pointers.items()]


def _reasoning_texts(payloads: Payloads) -> Iterator[str]:
    """Compatible hosts differ in the member that they use, and some gateways fill both."""
    choices = [first_choice(payload, "choices") for payload in payloads.values()]
    for key in ("reasoning_content", "reasoning"):
        if text := "".join(string(choice, "delta", key) or string(choice, "message", key) for choice in choices):
            yield text


def _documented_members(payloads: Payloads) -> dict[str, Member]:
    return find_members(payloads, _DOCUMENTED, _path_in_body)


def _path_in_body(path: str) -> str:
    return path.replace("/*/delta/", "/*/message/")


def _stop_word(payload: Any) -> str:
    return string(first_choice(payload, "choices"), "finish_reason")


RESPONSES = ResponseFacts(
    content=ContentFacts(
        has_refusal_blocks=True,
        has_reasoning_summaries=False,
        has_tool_kinds=True,
        argument_texts=_argument_texts,
        repeated_bodies=lambda payloads: (),
        reasoning_texts=_reasoning_texts,
        has_raw_reasoning=lambda payloads: any(_reasoning_texts(payloads)),
        documented_members=_documented_members,
        is_default=is_usual_tier,
        echoes_request=False,
        identity_paths={"id": (("id",),), "model": (("model",),)},
    ),
    stops=StopFacts(
        read_word=_stop_word,
        words={
            StopReason.END_TURN: ("stop",),
            StopReason.STOP_SEQUENCE: ("stop",),
            StopReason.TOOL_USE: ("tool_calls",),
            StopReason.MAX_TOKENS: ("length",),
            StopReason.CONTENT_FILTER: ("content_filter",),
            StopReason.REFUSAL: ("content_filter",),
        },
        failure_words=(),
        invalid_output={},
        blocks_prompt=lambda payload: False,
    ),
    usage=UsageFacts(
        paths=(("usage",),),
        merge=latest_counts,
        sums={
            "input_tokens": ("/prompt_tokens",),
            "output_tokens": ("/completion_tokens",),
            "cache_read_tokens": ("/prompt_tokens_details/cached_tokens",),
            "cache_write_tokens": ("/prompt_tokens_details/cache_write_tokens",),
            "reasoning_tokens": ("/completion_tokens_details/reasoning_tokens",),
            "total_tokens": ("/total_tokens",),
        },
        details_are_optional=True,
        total_is_optional=False,
        is_asked_for_in_stream=lambda request: bool(dig(request, "stream_options", "include_usage")),
    ),
    errors=ErrorFacts(
        labels=wrapped_labels,
        kind_label=None,
        kind_words={},
        has_codes_for_fine_kinds=True,
        envelope_start=ERROR_WRAPPER,
        sdk_raises_at_error_event=True,
        closing_event=None,
    ),
)
