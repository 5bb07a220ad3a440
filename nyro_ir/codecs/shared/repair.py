"""From a request of any protocol to one that the target's writer can write as it stands."""

from msgspec.structs import replace

from nyro_ir import bridges
from nyro_ir.codecs.shared.limits import Limits
from nyro_ir.codecs.shared.tool_repair import ToolRepair
from nyro_ir.codecs.shared.turns import Turns
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import MEDIA_TYPES, ContentBlock
from nyro_ir.exceptions import Untranslatable
from nyro_ir.ext import AnthropicExt, GoogleExt
from nyro_ir.protocol import OPENAI
from nyro_ir.request import AiRequest, GenerationConfig, ResponseFormat
from nyro_ir.schemas import meets_strict_mode, to_json_schema
from nyro_ir.state import vendor_state


def repair(request: AiRequest, writer: Writer, limits: Limits) -> AiRequest:
    """A copy with the bridges read and all that the target would refuse mended. The request is not changed."""
    _refuse_vendor_state(request, writer)
    tools = ToolRepair(request, writer, limits)
    system, messages = Turns(writer, limits, tools).arrange(request)
    bridged = request.ext is not None and request.ext.owner != writer.target
    form = bridges.effective_response_format(request) if bridged else request.response_format
    repaired = replace(
        request,
        system=system,
        messages=messages,
        tools=tools.specs,
        tool_config=tools.config(),
        generation=_generation(request.generation, writer, limits),
        reasoning=bridges.effective_reasoning(request) if bridged else request.reasoning,
        response_format=None if form is None else _format(form, request, writer),
    )
    return writer.derive(repaired, request)


def lose_reasoning(request: AiRequest, writer: Writer, field: str, reason: str) -> None:
    """Report a reasoning setting at the home that it came from. `request` is the one before repair."""
    if type(request.ext) is GoogleExt and request.ext.thinking_config:
        writer.lose(request.ext, "thinking_config", reason)
    elif field == "effort" and request.reasoning.effort is None and type(request.ext) is AnthropicExt:
        writer.lose(request.ext, "output_config/effort", reason)
    else:
        writer.lose(request.reasoning, field, reason)


def lose_format(request: AiRequest, writer: Writer, reason: str) -> None:
    if request.response_format is not None:
        writer.lose(request.response_format, None, reason)
    elif request.ext is not None:
        writer.lose(request.ext, "response_mime_type", reason)


def _refuse_vendor_state(request: AiRequest, writer: Writer) -> None:
    for field, (owner, _) in vendor_state(request).items():
        if owner != writer.target:
            raise Untranslatable(
                f"{field} names a part of the prompt that is kept where {writer.target} cannot read it"
            )


def _generation(generation: GenerationConfig, writer: Writer, limits: Limits) -> GenerationConfig:
    changes: dict[str, object] = {}
    for field, top in (("temperature", limits.max_temperature), ("top_p", 1)):
        value = getattr(generation, field)
        if value is not None and writer.options.drop_sampling:
            changes[field] = None
            writer.lose(generation, field, "dropped as the options ask")
        elif value is not None and not 0 <= value <= top:
            changes[field] = min(max(value, 0), top)
            writer.lose(generation, field, f"clamped to {writer.target}'s range of 0 to {top}")
    if generation.max_tokens is not None and generation.max_tokens < limits.min_output_tokens:
        changes["max_tokens"] = limits.min_output_tokens
        writer.lose(generation, "max_tokens", f"raised to {writer.target}'s least limit, {limits.min_output_tokens}")
    if generation.stop is not None:
        kept = [stop for stop in generation.stop if stop and (limits.blank_text or not stop.isspace())]
        changes["stop"] = kept[: limits.max_stops] or None
        if len(kept[: limits.max_stops]) < len(generation.stop):
            writer.lose(generation, "stop", f"only the stop sequences that {writer.target} takes were kept")
    return writer.amend(generation, **changes) if changes else generation


def _format(form: ResponseFormat, request: AiRequest, writer: Writer) -> ResponseFormat | None:
    if form.type in ("text", "json_object"):
        return form
    if form.type != "json_schema":
        writer.lose(form, None, f"{writer.target} has no such format")
        return None
    if request.response_format is not None and form is not request.response_format:
        writer.lose(request.response_format, None, "responseJsonSchema is preferred")
    if form.schema is None:
        writer.lose(form, None, "a format without a schema asks only for JSON")
        return ResponseFormat("json_object")
    schema = to_json_schema(form.schema) if form.openapi else form.schema
    strict = form.strict
    if writer.target in OPENAI and strict is not False:
        # Anthropic and Gemini always hold the model to the schema.
        wanted = strict or (writer.source is not None and writer.source not in OPENAI)
        strict = True if wanted and meets_strict_mode(schema) else None
        if form.strict and not strict:
            writer.lose(form, "strict", "the schema does not meet strict mode's rules")
    return writer.amend(form, schema=schema, strict=strict, openapi=False)


def require_text_only(instructions: list[ContentBlock], writer: Writer) -> None:
    if not writer.exact and not MEDIA_TYPES.isdisjoint(map(type, instructions)):
        raise Untranslatable(f"{writer.target} takes only text in its instructions")
