"""Sampling settings, limits, and how much the model is asked to think."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.bridges import effective_reasoning, effective_tool_choice
from nyro_ir.content import ToolUse
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol
from nyro_ir.request import AiRequest, ReasoningConfig

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.MEANING)
LOST = RULES.add("request.setting.lost", MUST, Change.LOST, "Each generation setting that the target has reaches it.")
CHANGED = RULES.add(
    "request.setting.changed", MUST, Change.CHANGED, "A setting keeps its value, or is clamped to the target's range."
)
INVENTED = RULES.add(
    "request.setting.invented", MUST, Change.INVENTED, "A setting that the client left alone keeps the API's default."
)
OUT_OF_RANGE = RULES.add(
    "request.setting.out-of-range",
    SHOULD,
    Change.INVALID,
    "A value that the target would refuse is clamped, or refused by the gateway.",
    "the ranges in the three vendors' SDK documentation",
    harm=Harm.BREAKAGE,
)
REASONING_LOST = RULES.add("request.reasoning.lost", MUST, Change.LOST, "A request to think reaches the upstream.")
REASONING_CHANGED = RULES.add(
    "request.reasoning.changed", MUST, Change.CHANGED, "An effort or a budget keeps its value."
)
SUMMARY_LOST = RULES.add(
    "request.reasoning.summary-lost",
    SHOULD,
    Change.LOST,
    "Responses and Gemini show their reasoning only if they are asked to.",
)
REASONING_INVENTED = RULES.add(
    "request.reasoning.invented", MUST, Change.INVENTED, "Thinking is not turned on unasked."
)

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
_LEAST_DEFAULT_LIMIT = 256
_OPENAI_NEIGHBOURS: dict[str, tuple[str, ...]] = {"max": ("xhigh", "high")}
_NEIGHBOURS: dict[Protocol, dict[str, tuple[str, ...]]] = {
    CHAT: _OPENAI_NEIGHBOURS,
    RESPONSES: _OPENAI_NEIGHBOURS,
    ANTHROPIC: {"minimal": ("low",), "xhigh": ("high", "max"), "max": ("xhigh", "high")},
    GEMINI: {"minimal": ("low",), "medium": ("low", "high"), "xhigh": ("high",), "max": ("high",)},
}
"""The efforts that some models of a protocol lack, and those that may stand in for each."""
_SAMPLING = ("temperature", "top_p", "top_k")


def is_beyond(request: AiRequest, leg: Leg) -> bool:
    """Whether the request has a setting that the target has no place or no room for."""
    values = {name: _value(request, name) for name in _DEFAULTS if leg.carry(f"setting.{name}").sent}
    if any(
        value != _clamped(name, value, leg.target) or not Leg(leg.target, leg.target).carry(f"setting.{name}").sent
        for name, value in values.items()
        if value is not None
    ):
        return True
    asked = effective_reasoning(request)
    is_odd = asked.effort in _NEIGHBOURS.get(leg.target, ()) and asked.effort != "medium"
    return not leg.is_native and _wants_thinking(asked) and (is_odd or _hinders_thinking(request, asked, leg))


def compare_settings(sent: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    # While it thinks, Anthropic takes only the default sampling.
    pinned = ANTHROPIC in leg and _wants_thinking(effective_reasoning(sent))
    for name, defaults in _DEFAULTS.items():
        carry = leg.carry(f"setting.{name}")
        # A case for several clients is fitted to each. One that was written in its protocol is sent as it is.
        value = _value(sent, name) if carry.sent else None
        value = value if sent.vendor.protocol == leg.source else _clamped(name, value, leg.source)
        other, fitted = _value(received, name), _clamped(name, value, leg.target)
        # A penalty of 0 is no penalty.
        may_lapse = (pinned and name in _SAMPLING) or (value == 0 and 0 in defaults)
        if value is None or value == []:
            # Anthropic needs a limit, so gateways add one.
            is_roomy = name == "max_tokens" and (other or 0) >= _LEAST_DEFAULT_LIMIT
            if other is not None and other not in defaults and not is_roomy:
                yield INVENTED(f"{name} was set, though the client left it alone.", received=other)
        elif _same_value(fitted, other) or (may_lapse and (other is None or other in defaults)):
            continue
        elif other == value:
            yield OUT_OF_RANGE(f"{name} was sent on with a value that {leg.target} refuses.", received=other)
        elif other is not None and other != []:
            yield CHANGED(f"{name} was changed.", sent=value, received=other)
        elif carry.owed:
            yield LOST(f"{name} never reached the upstream.", sent=value)


def _same_value(fitted: Any, received: Any) -> bool:
    """The model stops at whichever stop sequence it writes first, so their order in the list means nothing."""
    if type(fitted) is list and type(received) is list:
        return set(fitted) == set(received)
    return bool(fitted == received)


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
    if not _wants_thinking(other):
        # The least effort is as near to off as a model that needs a large budget goes.
        if not _hinders_thinking(sent, asked, leg) and not (asked.effort == "minimal" and leg.target not in OPENAI):
            yield REASONING_LOST("The request to think never reached the upstream.", sent=_amount(asked))
    elif not _same_amount(asked, other, sent.generation.max_tokens, leg):
        what = "thinking budget" if asked.budget_tokens else "effort"
        yield REASONING_CHANGED(f"The {what} was changed.", sent=_amount(asked), received=_amount(other))
    elif leg.is_native:
        for name in ("summary", "display"):
            # Those that take only a budget always show a summary.
            is_moot = name == "display" and asked.adaptive and other.budget_tokens is not None
            if (value := getattr(asked, name)) and value != getattr(other, name) and not is_moot:
                yield REASONING_CHANGED(
                    "The request to show reasoning was changed.", sent=value, received=getattr(other, name)
                )
    elif _wants_thoughts_shown(asked, leg) and not other.summary and leg.target in (RESPONSES, GEMINI):
        told = asked.summary or _amount(asked)
        yield SUMMARY_LOST("The request to show reasoning never reached the upstream.", sent=told)


def _wants_thoughts_shown(asked: ReasoningConfig, leg: Leg) -> bool:
    """Anthropic shows thinking that has a budget unless it is told not to. Adaptive thinking depends on the model."""
    if leg.source != ANTHROPIC:
        return bool(asked.summary)
    return asked.display == "summarized" or (asked.display is None and asked.budget_tokens is not None)


def _hinders_thinking(sent: AiRequest, asked: ReasoningConfig, leg: Leg) -> bool:
    """Anthropic cannot think under a small limit, toward a forced tool, or on from a call that it did not sign."""
    if leg.target != ANTHROPIC or leg.is_native:
        return False
    limit, choice = sent.generation.max_tokens, effective_tool_choice(sent)
    last = next((message for message in reversed(sent.messages) if message.role == "assistant"), None)
    return (
        (limit is not None and limit <= (asked.budget_tokens or 4 * _MIN_BUDGET))
        or 0 < (asked.budget_tokens or 0) < _MIN_BUDGET
        or (choice is not None and choice.mode in ("required", "forced"))
        or (last is not None and any(isinstance(block, ToolUse) for block in last.content))
    )


def _same_amount(asked: ReasoningConfig, other: ReasoningConfig, limit: int | None, leg: Leg) -> bool:
    """An effort may become a budget, and a budget an effort, anywhere short of the other end of the scale."""
    if budget := asked.budget_tokens:
        if other.budget_tokens is None:
            # Anthropic's newest models take only adaptive thinking.
            if other.effort is None:
                return leg.target == ANTHROPIC and not leg.is_native
            return "effort" in leg.carry("reasoning.budget").rewrites and not _are_opposed(other.effort, budget)
        had_to_move = (
            leg.target == ANTHROPIC and not leg.is_native and not _MIN_BUDGET <= budget < (limit or budget + 1)
        )
        return other.budget_tokens == budget or had_to_move
    if asked.effort is None:
        # Anthropic's older models take only a budget.
        return not leg.is_native or other.adaptive or other.effort is not None or leg.target == ANTHROPIC
    if other.effort is None:
        if other.budget_tokens is None:
            return bool(leg.carry("reasoning.effort").rewrites) and not leg.is_native
        is_cramped = limit is not None and limit <= 4 * _MIN_BUDGET
        return is_cramped or not _are_opposed(asked.effort, other.budget_tokens)
    stand_ins = () if leg.is_native else _NEIGHBOURS[leg.target].get(asked.effort, ())
    return other.effort in (asked.effort, *stand_ins)


def _are_opposed(effort: str, budget: int) -> bool:
    if effort in ("minimal", "low"):
        return budget > 16 * _MIN_BUDGET
    return effort != "medium" and budget <= _MIN_BUDGET


def _is_off(reasoning: ReasoningConfig) -> bool:
    return reasoning.enabled is False or reasoning.effort == "none"


def _wants_thinking(reasoning: ReasoningConfig) -> bool:
    asked = reasoning.enabled or reasoning.adaptive or reasoning.effort or reasoning.budget_tokens
    return bool(asked) and not _is_off(reasoning)


def _amount(reasoning: ReasoningConfig) -> int | str:
    return reasoning.budget_tokens or reasoning.effort or "adaptive"
