"""Bedrock's `outputConfig`, and the settings that go to the model unread."""

from nyro_ir.bridges import EFFORT_BUDGETS, effort_for
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.codecs.bedrock.families import family_of
from nyro_ir.codecs.claude import thinking
from nyro_ir.codecs.claude.schemas import enforceable
from nyro_ir.codecs.shared.reading import hints, keep, need, take, take_object, within
from nyro_ir.codecs.shared.repair import lose_format, lose_reasoning, lose_schema
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer, merge, present
from nyro_ir.content import Text, parse_arguments
from nyro_ir.jsonio import JsonObject, dumps_text
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.request import AiRequest, ResponseFormat

_CONFIG = "outputConfig"
_FIELDS = "additionalModelRequestFields"
_DEFINITION = "structure/jsonSchema"
_OUTPUT = Rows(FACTS, FACTS.homing.request, _CONFIG)
_THREE_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}
"""Models other than Claude have only low, medium and high."""


def read_output_config(body: JsonObject, request: AiRequest) -> None:
    config = take_object(request, body, _CONFIG, ME)
    _OUTPUT.read(config, request)
    if (form := take(config, "textFormat", dict, _CONFIG)) is not None:
        request.response_format = within(form, _read_format, f"{_CONFIG}/textFormat")
    keep(request, config, ME, _CONFIG)


def _read_format(wire: JsonObject) -> ResponseFormat:
    form = ResponseFormat(need(wire, "type", str))
    structure = take_object(form, wire, "structure", ME)
    definition = take_object(form, structure, "jsonSchema", ME, "structure")
    form.name = take(definition, "name", str, _DEFINITION)
    form.description = take(definition, "description", str, _DEFINITION)
    text = take(definition, "schema", str, _DEFINITION)
    form.schema = parse_arguments(text) if text else None
    if text is not None and form.schema is None:
        definition["schema"] = text
    elif text is not None and text != dumps_text(form.schema):
        hints(form, ME).json_text = text
    keep(form, definition, ME, _DEFINITION)
    keep(form, structure, ME, "structure")
    return keep(form, wire, ME)


def write_model_settings(body: JsonObject, request: AiRequest, original: AiRequest, writer: Writer) -> AiRequest:
    """Returns the request with the token limit and the sampling that its thinking allows."""
    config: JsonObject = {}
    if writer.source == ME:
        _OUTPUT.write(config, request, writer)
        fields = present({"thinking": thinking.write_thinking(request.reasoning, request, original, writer)})
    elif family_of(request.model).reasoning == "thinking":
        request, fields = _claudes_fields(request, original, writer)
    else:
        fields = _effort_fields(request, original, writer)
    fields |= _top_k(request, writer, thinks=fields.get("thinking", {}).get("type", "disabled") != "disabled")
    if fields:
        written = body.get(_FIELDS)
        body[_FIELDS] = merge(dict(written), fields) if type(written) is dict else fields
    if (form := _write_format(request.response_format, original, writer)) is not None:
        config["textFormat"] = form
    if config:
        body[_CONFIG] = config
    return request


def _claudes_fields(request: AiRequest, original: AiRequest, writer: Writer) -> tuple[AiRequest, JsonObject]:
    last = request.messages[-1]
    prefilled = last.role == "assistant" and all(type(block) is Text for block in last.content)
    reasoning, generation = thinking.fit(request, original, writer, prefilled=prefilled)
    if reasoning.budget_tokens is not None and generation.max_tokens is None:
        limit = thinking.default_limit(reasoning, writer)
        writer.lose(generation, "max_tokens", f"a thinking budget needs a limit above it, so {limit} was written")
        generation = writer.amend(generation, max_tokens=limit)
    fields = present({"thinking": thinking.write_thinking(reasoning, request, original, writer)})
    if reasoning.effort is not None:
        fields["output_config"] = {"effort": reasoning.effort}
    return writer.amend(request, generation=generation), fields


def _effort_fields(request: AiRequest, original: AiRequest, writer: Writer) -> JsonObject:
    """For a model that takes an effort, or nothing at all."""
    asked, key = request.reasoning, family_of(request.model).reasoning
    is_off = asked.enabled is False or asked.effort == "none"
    effort = None if key is None or is_off else _effort(request)
    if key == "reasoning_config" and effort is not None:
        # Qwen has only these two.
        effort = "low" if effort == "low" else "high"
    for setting in ("enabled", "effort", "budget_tokens", "summary", "display"):
        value = getattr(asked, setting)
        arrives = effort is not None and (value is True or (setting == "effort" and value == effort))
        if value is not None and not arrives:
            reason = f"it became the effort {effort}" if effort else "this model has no such setting"
            lose_reasoning(original, writer, setting, reason)
    if key is None or effort is None:
        return {}
    return {key: {"type": "enabled", "maxReasoningEffort": effort} if key == "reasoningConfig" else effort}


def _effort(request: AiRequest) -> str | None:
    asked = request.reasoning
    effort = asked.effort if asked.effort in EFFORT_BUDGETS else None
    if effort is None and asked.budget_tokens is not None:
        effort = effort_for(asked.budget_tokens)
    if effort is None:
        return "medium" if asked.enabled else None
    return _THREE_EFFORTS.get(effort, effort)


def _top_k(request: AiRequest, writer: Writer, *, thinks: bool) -> JsonObject:
    """From any Ext that has the field. Claude refuses it while it thinks."""
    value, path = getattr(request.ext, "top_k", None), family_of(request.model).top_k
    if request.ext is None or value is None or value % 1 or not path or thinks or "top_k" in writer.model.refuses:
        return {}
    writer.carry(request.ext, "top_k")
    fields: JsonObject = {path[-1]: int(value)}
    for key in reversed(path[:-1]):
        fields = {key: fields}
    return fields


def _write_format(form: ResponseFormat | None, original: AiRequest, writer: Writer) -> JsonObject | None:
    if form is None:
        return None
    schema = form.schema
    if schema is None and (not writer.exact or (form.type in ("text", "json_object") and form.origin != ME)):
        if form.type != "text":
            lose_format(original, writer, "bedrock has no JSON mode without a schema")
        return None
    if not writer.exact:
        schema = enforceable(schema)
        if schema != form.schema:
            lose_schema(original, writer, "it was fitted to the subset of JSON Schema that bedrock can enforce")
    text = None if schema is None else dumps_text(schema)
    written = form.hints.json_text if form.hints is not None and writer.is_native(form) else ""
    if written and dumps_text(parse_arguments(written)) == text:
        text = written
    definition = present({"schema": text, "name": form.name, "description": form.description})
    structure = {"jsonSchema": definition} if definition else None
    return writer.finish(present({"type": form.type, "structure": structure}), form)
