"""The settings of thinking that Anthropic refuses, alone or beside others."""

from collections.abc import Iterator

from nyro_conformance.pointers import integer, string
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.models import UNKNOWN_MODEL, find_model
from nyro_ir.protocol import ANTHROPIC

THINKING_GUIDE = "ThinkingConfigEnabled in anthropic, and Anthropic's guide Extended thinking"

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.BREAKAGE)
BUDGET = RULES.add(
    "api.anthropic.thinking-budget",
    MUST,
    Change.INVALID,
    "A thinking budget is at least 1,024 and below max_tokens.",
    THINKING_GUIDE,
    title="The thinking budget is outside what Anthropic takes",
)
CONFLICT = RULES.add(
    "api.anthropic.thinking-conflict",
    MUST,
    Change.INVALID,
    "Thinking rules out a prefill and changed sampling, and with a budget also a forced tool.",
    THINKING_GUIDE,
    title="Thinking is sent to Anthropic with a setting that excludes it",
)
CLEAR_THINKING = RULES.add(
    "api.anthropic.clear-thinking",
    MUST,
    Change.INVALID,
    "The edit that clears thinking from the context is sent only while thinking is on.",
    'the refusal "strategy requires `thinking` to be enabled or adaptive", in router-for-me/CLIProxyAPI#4908',
    title="Anthropic is asked to clear thinking that is not on",
    follows=[FaultKind(Feature.SETTING, Change.LOST)],
)


def check_thinking(body: JsonObject, betas: str, prefill: str | None) -> Iterator[Violation]:
    """`prefill` is the pointer of the request's prefill, if it has one."""
    thinking = body.get("thinking")
    if string(thinking, "type") in ("enabled", "adaptive"):
        yield from _check_conflicts(body, prefill)
    if string(thinking, "type") != "enabled":
        return
    budget, limit = integer(thinking, "budget_tokens"), integer(body, "max_tokens")
    if budget is None or budget < 1024:
        yield BUDGET(
            "The thinking budget is not a number of 1,024 or more.", received=thinking, received_at="/thinking"
        )
    # With interleaved thinking the budget spans all the steps of a turn.
    elif limit is not None and budget >= limit and "interleaved-thinking" not in betas:
        message = f"The thinking budget of {budget} is not below max_tokens, {limit}."
        yield BUDGET(message, received=thinking, received_at="/thinking")


def _check_conflicts(body: JsonObject, prefill: str | None) -> Iterator[Violation]:
    top_p, has_budget = body.get("top_p"), string(body, "thinking", "type") == "enabled"
    conflicts = {
        "tool_choice": has_budget and string(body, "tool_choice", "type") in ("any", "tool"),
        "temperature": body.get("temperature") not in (None, 1),
        "top_k": body.get("top_k") is not None,
        "top_p": isinstance(top_p, int | float) and top_p < 0.95,
    }
    for key in filter(conflicts.get, conflicts):
        yield CONFLICT(f"This `{key}` is refused while thinking is on.", received=body[key], received_at=f"/{key}")
    if prefill:
        yield CONFLICT(f"The prefill at {prefill} is refused while thinking is on.", received_at=prefill)


def check_context_edits(body: JsonObject) -> Iterator[Violation]:
    for pointer, edit in located(body.get("context_management"), "edits", "/context_management"):
        if string(edit, "type").startswith("clear_thinking") and _is_thinking_off(body):
            message = f"The edit at {pointer} clears thinking, which is not on."
            yield CLEAR_THINKING(message, received=edit, received_at=pointer)


def _is_thinking_off(body: JsonObject) -> bool:
    if mode := string(body, "thinking", "type"):
        return mode == "disabled"
    model = find_model(ANTHROPIC, string(body, "model"))
    return model != UNKNOWN_MODEL and not model.thinks_by_default
