"""Anthropic's tool choice, thinking and output format."""

from nyro_ir.bridges import EFFORT_BUDGETS, effort_for
from nyro_ir.codecs.anthropic.schemas import enforceable
from nyro_ir.codecs.shared.model_fit import least_effort, nearest_effort
from nyro_ir.codecs.shared.reading import keep, take, take_integer
from nyro_ir.codecs.shared.repair import lose_format, lose_reasoning, lose_schema
from nyro_ir.codecs.shared.tool_repair import allowed_names, lose_choice
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC as ME
from nyro_ir.request import AiRequest, ReasoningConfig, ToolChoice, ToolChoiceMode

_TYPES = {
    ToolChoiceMode.AUTO: "auto",
    ToolChoiceMode.REQUIRED: "any",
    ToolChoiceMode.FORCED: "tool",
    ToolChoiceMode.NONE: "none",
}
_SINGLE = "disable_parallel_tool_use"
_MIN_BUDGET = 1024
_MIN_THINKING_TOP_P = 0.95


def read_choice(body: JsonObject, request: AiRequest) -> None:
    wire, config = take(body, "tool_choice", dict), request.tool_config
    if wire is None:
        return
    mode = next((mode for mode, word in _TYPES.items() if word == wire.get("type")), None)
    if mode is None:
        body["tool_choice"] = wire
        return
    del wire["type"]
    config.choice = ToolChoice(mode, take(wire, "name", str, "tool_choice"))
    config.disable_parallel = take(wire, _SINGLE, bool, "tool_choice")
    keep(config.choice, wire, ME)


def write_choice(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> None:
    config = request.tool_config
    if config.choice is None and config.parallel is not False:
        return
    choice = config.choice or ToolChoice(ToolChoiceMode.AUTO)
    single = config.disable_parallel
    if single is not None and not writer.exact and choice.mode == ToolChoiceMode.NONE:
        single = None
        writer.lose(config, "parallel", "anthropic has no place for it beside a choice of no tool")
    if not writer.exact and allowed_names(request, writer):
        lose_choice(original, writer, "anthropic cannot hold the choice to some of the tools")
    wire = present({"type": _TYPES[choice.mode], "name": choice.name, _SINGLE: single})
    body["tool_choice"] = writer.finish(wire, choice)


def read_thinking(body: JsonObject, request: AiRequest) -> None:
    wire, reasoning = take(body, "thinking", dict), request.reasoning
    if wire is None:
        return
    if wire.get("type") not in ("enabled", "adaptive", "disabled"):
        body["thinking"] = wire
        return
    kind = wire.pop("type")
    reasoning.enabled, reasoning.adaptive = kind != "disabled", kind == "adaptive"
    reasoning.budget_tokens = take_integer(reasoning, wire, "budget_tokens", ME, "thinking")
    reasoning.display = take(wire, "display", str, "thinking")
    keep(reasoning, wire, ME)


def write_model_settings(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> None:
    """Thinking, the token limit and sampling, which constrain one another; and the output format."""
    reasoning = request.reasoning
    if not writer.exact:
        reasoning = _fitted(body, request, original, writer)
    display = reasoning.display
    if request.reasoning.summary and reasoning.enabled and display != "omitted":
        display = "summarized"
    elif request.reasoning.summary:
        lose_reasoning(original, writer, "summary", "there is no thinking to show")
    if reasoning.enabled is not None or reasoning.adaptive or reasoning.budget_tokens is not None:
        kind = _thinking_type(reasoning)
        thinking = present({"type": kind, "budget_tokens": reasoning.budget_tokens, "display": display})
        body["thinking"] = writer.finish(thinking, reasoning)
    config: JsonObject = {} if reasoning.effort is None else {"effort": reasoning.effort}
    form = request.response_format
    if form is not None and form.schema is not None:
        schema = form.schema if writer.exact else enforceable(form.schema)
        if schema != form.schema:
            lose_schema(original, writer, "it was fitted to the subset of JSON Schema that anthropic can enforce")
        config["format"] = {"type": "json_schema", "schema": schema}
    elif form is not None and form.type != "text":
        lose_format(original, writer, "anthropic has no JSON mode without a schema")
    if config:
        body["output_config"] = body.get("output_config", {}) | config


def _thinking_type(reasoning: ReasoningConfig) -> str:
    if reasoning.enabled is False:
        return "disabled"
    return "adaptive" if reasoning.adaptive else "enabled"


def _fitted(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> ReasoningConfig:
    fitted = _thinking(request.reasoning, original, writer)
    limit, budget = request.generation.max_tokens, fitted.budget_tokens
    if reason := _against_thinking(body, fitted, limit):
        for field in ("enabled", "effort", "budget_tokens"):
            if getattr(request.reasoning, field) is not None:
                lose_reasoning(original, writer, field, f"thinking is left off, since {reason}")
        fitted, budget = ReasoningConfig(), None
    elif budget is not None and (budget < _MIN_BUDGET or (limit is not None and budget >= limit)):
        # Half of the limit is left for the answer.
        fitted.budget_tokens = max(_MIN_BUDGET, min(budget, (limit or 0) // 2))
        field = "budget_tokens" if request.reasoning.budget_tokens is not None else "effort"
        lose_reasoning(
            original, writer, field, f"the budget became {fitted.budget_tokens}, to be one that the API takes"
        )
    if limit is None:
        body["max_tokens"] = writer.options.default_max_tokens + (fitted.budget_tokens or 0)
        writer.lose(request.generation, "max_tokens", f"anthropic needs a limit, so {body['max_tokens']} was written")
    if fitted.enabled:
        for field, least in (("temperature", 1), ("top_p", _MIN_THINKING_TOP_P)):
            if body.get(field, 1) < least:
                del body[field]
                writer.lose(request.generation, field, "anthropic refuses this value while thinking is on")
    return fitted


def _against_thinking(body: JsonObject, thinking: ReasoningConfig, limit: int | None) -> str | None:
    if thinking.enabled and _is_prefill(body["messages"][-1]):
        return "the answer is prefilled"
    if thinking.budget_tokens is None:
        return None
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        return "a tool is forced"
    return "the token limit leaves no room for it" if limit is not None and limit <= _MIN_BUDGET else None


def _is_prefill(message: JsonObject) -> bool:
    content = message["content"]
    return message["role"] == "assistant" and (
        type(content) is str or all(one.get("type") == "text" for one in content)
    )


def _thinks_adaptively(asked: ReasoningConfig, writer: Writer) -> bool:
    option, refused = writer.options.anthropic_thinking, writer.model.refuses
    if option == "adaptive" or (option is None and "budget" in refused):
        return True
    # Only some models think adaptively, and a request of another protocol does not show that this one does.
    return asked.adaptive and writer.source in (None, ME) and "adaptive" not in refused


def _thinking(asked: ReasoningConfig, original: AiRequest, writer: Writer) -> ReasoningConfig:
    effort, budget = asked.effort, asked.budget_tokens
    model = writer.model
    if asked.enabled is False or effort == "none":
        if "thinking-off" in model.refuses:
            lose_reasoning(original, writer, "effort" if effort else "enabled", f"{model.name} always thinks")
            return ReasoningConfig(effort=least_effort(model))
        return ReasoningConfig(enabled=False)
    if effort is not None and effort not in EFFORT_BUDGETS:
        lose_reasoning(original, writer, "effort", f"anthropic has no effort {effort!r}")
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
