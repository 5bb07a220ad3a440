"""Claude's thinking, and the token limit and sampling that it constrains."""

from nyro_ir.bridges import EFFORT_BUDGETS, effort_for
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.model_fit import least_effort, nearest_effort
from nyro_ir.codecs.shared.repair import lose_reasoning
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, GenerationConfig, ReasoningConfig, ToolChoiceMode

_MIN_BUDGET = 1024
_MIN_THINKING_TOP_P = 0.95


def write_thinking(
    reasoning: ReasoningConfig, request: AiRequest, original: AiRequest, writer: Writer
) -> JsonObject | None:
    """`reasoning` is the request's, as `fit` has left it."""
    display = reasoning.display
    if request.reasoning.summary and reasoning.enabled and display != "omitted":
        display = "summarized"
    elif request.reasoning.summary:
        lose_reasoning(original, writer, "summary", "there is no thinking to show")
    if reasoning.enabled is None and not reasoning.adaptive and reasoning.budget_tokens is None:
        return None
    wire = present({"type": _thinking_type(reasoning), "budget_tokens": reasoning.budget_tokens, "display": display})
    return writer.finish(wire, reasoning)


def fit(
    request: AiRequest, original: AiRequest, writer: Writer, *, prefilled: bool
) -> tuple[ReasoningConfig, GenerationConfig]:
    """The settings of a repaired request, in a combination that the model takes."""
    fitted, generation = _thinking(request.reasoning, original, writer), request.generation
    limit, budget = generation.max_tokens or writer.model.max_tokens, fitted.budget_tokens
    if reason := _against_thinking(request, fitted, prefilled):
        for field in ("enabled", "effort", "budget_tokens"):
            if getattr(request.reasoning, field) is not None:
                lose_reasoning(original, writer, field, f"thinking is left off, since {reason}")
        fitted = ReasoningConfig()
    elif budget is not None and (budget < _MIN_BUDGET or (limit is not None and budget >= limit)):
        # Half of the limit is left for the answer.
        fitted.budget_tokens = max(_MIN_BUDGET, min(budget, (limit or 0) // 2))
        asked = request.reasoning
        field = "budget_tokens" if asked.budget_tokens is not None else "effort" if asked.effort else "enabled"
        lose_reasoning(
            original, writer, field, f"the budget became {fitted.budget_tokens}, to be one that the API takes"
        )
    if fitted.enabled:
        for field, least in (("temperature", 1), ("top_p", _MIN_THINKING_TOP_P)):
            value = getattr(generation, field)
            if value is not None and value < least:
                writer.lose(generation, field, f"{writer.target} refuses this value while thinking is on")
                generation = writer.amend(generation, **{field: None})
    return fitted, generation


def default_limit(reasoning: ReasoningConfig, writer: Writer) -> int:
    """For a request that has none: room for the answer beside the thinking, as far as the model has it."""
    limit = writer.options.default_max_tokens + (reasoning.budget_tokens or 0)
    return min(limit, writer.model.max_tokens or limit)


def _against_thinking(request: AiRequest, thinking: ReasoningConfig, prefilled: bool) -> str | None:
    if thinking.enabled and prefilled:
        return "the answer is prefilled"
    if thinking.budget_tokens is None:
        return None
    choice, limit = request.tool_config.choice, request.generation.max_tokens
    if choice is not None and choice.mode in (ToolChoiceMode.REQUIRED, ToolChoiceMode.FORCED):
        return "a tool is forced"
    return "the token limit leaves no room for it" if limit is not None and limit <= _MIN_BUDGET else None


def _thinking_type(reasoning: ReasoningConfig) -> str:
    if reasoning.enabled is False:
        return "disabled"
    return "adaptive" if reasoning.adaptive else "enabled"


def _thinks_adaptively(asked: ReasoningConfig, writer: Writer) -> bool:
    option, refused = writer.options.anthropic_thinking, writer.model.refuses
    if option == "adaptive" or (option is None and "budget" in refused):
        return True
    # Only some models think adaptively, and a budget that is left to the model does not show that this one does.
    is_asked_by_name = writer.source is None or codec(writer.source).facts.adaptive_thinking
    return asked.adaptive and is_asked_by_name and "adaptive" not in refused


def _least_thinking(effort: str | None, original: AiRequest, writer: Writer) -> ReasoningConfig:
    model = writer.model
    if "thinking-off" in model.refuses:
        lose_reasoning(original, writer, "effort" if effort else "enabled", f"{model.name} always thinks")
        return ReasoningConfig(effort=least_effort(model))
    if effort not in (None, "none"):
        lose_reasoning(original, writer, "effort", "thinking is off")
    return ReasoningConfig(enabled=False)


def _thinking(asked: ReasoningConfig, original: AiRequest, writer: Writer) -> ReasoningConfig:
    effort, budget = asked.effort, asked.budget_tokens
    model = writer.model
    if asked.enabled is False or effort == "none":
        return _least_thinking(effort, original, writer)
    if effort is not None and effort not in EFFORT_BUDGETS:
        lose_reasoning(original, writer, "effort", f"{writer.target} has no effort {effort!r}")
        effort = None
    if effort is None and budget is None and not asked.enabled and not asked.adaptive:
        return ReasoningConfig()
    if _thinks_adaptively(asked, writer):
        if budget is not None:
            lose_reasoning(original, writer, "budget_tokens", "adaptive thinking takes an effort, not a budget")
            effort = effort or effort_for(budget)
        effort = "low" if effort == "minimal" else effort
        if effort is not None and (nearest := nearest_effort(effort, model)) != effort:
            lose_reasoning(original, writer, "effort", f"it became {nearest}, which {model.name} has")
            effort = nearest
        return ReasoningConfig(True, True, effort, display=asked.display)
    if budget is None:
        budget = EFFORT_BUDGETS[effort or "medium"]
        lose_reasoning(original, writer, "effort" if effort else "enabled", f"it became a budget of {budget} tokens")
    elif effort is not None:
        lose_reasoning(original, writer, "effort", "the budget is preferred")
    return ReasoningConfig(True, budget_tokens=budget, display=asked.display)
