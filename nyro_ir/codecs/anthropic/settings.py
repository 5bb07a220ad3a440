"""Anthropic's tool choice, thinking and output format."""

from nyro_ir.codecs import codec
from nyro_ir.codecs.claude import thinking
from nyro_ir.codecs.claude.schemas import enforceable
from nyro_ir.codecs.shared.reading import keep, take, take_integer
from nyro_ir.codecs.shared.repair import lose_format, lose_schema
from nyro_ir.codecs.shared.tool_repair import allowed_names, lose_choice
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC as ME
from nyro_ir.request import AiRequest, ReasoningConfig, ToolChoice, ToolChoiceMode
from nyro_ir.vendor import Ext

_TYPES = {
    ToolChoiceMode.AUTO: "auto",
    ToolChoiceMode.REQUIRED: "any",
    ToolChoiceMode.FORCED: "tool",
    ToolChoiceMode.NONE: "none",
}
_SINGLE = "disable_parallel_tool_use"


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
    if (wire := thinking.write_thinking(reasoning, request, original, writer)) is not None:
        body["thinking"] = wire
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


def _fitted(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> ReasoningConfig:
    fitted, generation = thinking.fit(request, original, writer, prefilled=_is_prefill(body["messages"][-1]))
    if generation.max_tokens is None:
        body["max_tokens"] = thinking.default_limit(fitted, writer)
        writer.lose(generation, "max_tokens", f"anthropic needs a limit, so {body['max_tokens']} was written")
    for field in ("temperature", "top_p"):
        if getattr(generation, field) is None:
            body.pop(field, None)
    if not fitted.enabled and "top_k" not in writer.model.refuses:
        _write_foreign_top_k(body, request.ext, writer)
    return fitted


def _write_foreign_top_k(body: JsonObject, ext: Ext | None, writer: Writer) -> None:
    if ext is not None and (found := codec(ext.owner).bridges.top_k(ext)):
        field, body["top_k"] = found
        writer.carry(ext, field)


def _is_prefill(message: JsonObject) -> bool:
    content = message["content"]
    return message["role"] == "assistant" and (
        type(content) is str or all(one.get("type") == "text" for one in content)
    )
