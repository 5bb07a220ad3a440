"""Sampling settings, limits, and how much the model is asked to think."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.findings import MUST, SHOULD, Violation, rule
from nyro_ir.bridges import effective_reasoning
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from nyro_ir.request import AiRequest, ReasoningConfig

LOST = rule("request.setting.lost", MUST, "Each generation setting that the target has reaches it.")
CHANGED = rule("request.setting.changed", MUST, "A setting keeps its value, or is clamped to the target's range.")
INVENTED = rule("request.setting.invented", MUST, "A setting that the client left alone keeps the API's default.")
OUT_OF_RANGE = rule(
    "request.setting.out-of-range",
    SHOULD,
    "A value that the target would refuse is clamped, or refused by the gateway.",
    "the ranges in the three vendors' SDK documentation",
)
REASONING_LOST = rule("request.reasoning.lost", MUST, "A request to think reaches the upstream.")
REASONING_CHANGED = rule("request.reasoning.changed", MUST, "An effort or a budget keeps its value.")
REASONING_INVENTED = rule("request.reasoning.invented", MUST, "Thinking is not turned on unasked.")

_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "temperature": (1,),
    "top_p": (1,),
    "max_tokens": (),
    "stop": ([],),
    "seed": (),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "top_k": (),
}
"""Each setting, with the values that only spell out a default."""
_MAX_STOPS = {CHAT: 4, GEMINI: 5}
_MIN_OUTPUT_TOKENS = {RESPONSES: 16}
_MAX_TEMPERATURE = {ANTHROPIC: 1}
_MIN_BUDGET = 1024
_SAMPLING = ("temperature", "top_p", "top_k")


def is_out_of_range(request: AiRequest, protocol: Protocol) -> bool:
    return any(_value(request, name) != _clamped(name, _value(request, name), protocol) for name in _DEFAULTS)


def compare_settings(sent: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    # While it thinks, Anthropic takes only the default sampling.
    pinned = ANTHROPIC in leg and _wants_thinking(effective_reasoning(sent))
    for name, defaults in _DEFAULTS.items():
        carry = leg.carry(f"setting.{name}")
        value = _clamped(name, _value(sent, name), leg.source) if carry.sent else None
        other, fitted = _value(received, name), _clamped(name, value, leg.target)
        if value is None or value == []:
            # Anthropic needs a limit, so gateways add one.
            if other is not None and other not in defaults and name != "max_tokens":
                yield INVENTED(f"{name} was set, though the client left it alone.", received=other)
        elif other == fitted or (pinned and name in _SAMPLING and (other is None or other in defaults)):
            continue
        elif other == value:
            yield OUT_OF_RANGE(f"{name} was sent on with a value that {leg.target} refuses.", received=other)
        elif other is not None and other != []:
            yield CHANGED(f"{name} was changed.", sent=value, received=other)
        elif carry.owed:
            yield LOST(f"{name} never reached the upstream.", sent=value)


def _value(request: AiRequest, name: str) -> Any:
    return getattr(request.ext if name == "top_k" else request.generation, name, None)


def _clamped(name: str, value: Any, protocol: Protocol) -> Any:
    if value is None:
        return None
    if name == "stop":
        return [stop for stop in value if protocol != ANTHROPIC or stop.strip()][: _MAX_STOPS.get(protocol)]
    if name == "max_tokens":
        return max(value, _MIN_OUTPUT_TOKENS.get(protocol, 1))
    return min(value, _MAX_TEMPERATURE.get(protocol, 2)) if name == "temperature" else value


def compare_reasoning_settings(sent: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    asked, other = effective_reasoning(sent), effective_reasoning(received)
    if not _wants_thinking(asked):
        # The least effort is as near to off as some models go.
        if _wants_thinking(other) and not (_is_off(asked) and other.effort in ("minimal", "low")):
            yield REASONING_INVENTED("The client did not ask for thinking.", received=_amount(other))
        elif _is_off(asked) and not _is_off(other) and leg.carry("reasoning.off").owed:
            yield REASONING_LOST("The request not to think never reached the upstream.")
        return
    limit, choice = sent.generation.max_tokens, sent.tool_config.choice
    cramped = ANTHROPIC in leg and not leg.is_native and limit is not None
    if not _wants_thinking(other):
        # Anthropic cannot think under a small limit, or toward a forced tool.
        is_forced = ANTHROPIC in leg and choice is not None and choice.mode in ("required", "forced")
        if not is_forced and not (cramped and (limit or 0) <= (asked.budget_tokens or 4 * _MIN_BUDGET)):
            yield REASONING_LOST("The request to think never reached the upstream.", sent=_amount(asked))
    elif asked.effort and not leg.carry("reasoning.effort").rewrites and other.effort != asked.effort:
        yield REASONING_CHANGED("The effort was changed.", sent=asked.effort, received=_amount(other))
    elif (budget := asked.budget_tokens) and not leg.carry("reasoning.budget").rewrites:
        had_to_move = cramped and not _MIN_BUDGET <= budget < (limit or 0)
        # Newer models take only a level, or adaptive thinking.
        is_mapped = other.budget_tokens is None and other.effort is not None and not leg.is_native
        if other.budget_tokens != budget and not had_to_move and not is_mapped:
            yield REASONING_CHANGED("The thinking budget was changed.", sent=budget, received=_amount(other))


def _is_off(reasoning: ReasoningConfig) -> bool:
    return reasoning.enabled is False or reasoning.effort == "none"


def _wants_thinking(reasoning: ReasoningConfig) -> bool:
    asked = reasoning.enabled or reasoning.adaptive or reasoning.effort or reasoning.budget_tokens
    return bool(asked) and not _is_off(reasoning)


def _amount(reasoning: ReasoningConfig) -> int | str:
    return reasoning.budget_tokens or reasoning.effort or "adaptive"
