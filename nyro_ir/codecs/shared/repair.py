"""From a request of any protocol to one that the target's writer can write as it stands."""

from msgspec.structs import replace

from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.model_fit import within_limit, without_refused
from nyro_ir.codecs.shared.schema_repair import completed, without_property_escapes
from nyro_ir.codecs.shared.tool_repair import ToolRepair
from nyro_ir.codecs.shared.turns import Turns
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import MEDIA_TYPES, ContentBlock, Text
from nyro_ir.exceptions import Untranslatable
from nyro_ir.facts import Limits
from nyro_ir.models import find_model
from nyro_ir.request import AiRequest, GenerationConfig, Message, ResponseFormat
from nyro_ir.schemas import meets_strict_mode, to_json_schema
from nyro_ir.state import vendor_state

ASK_FOR_JSON = "Answer in JSON."
OPENING = "(Earlier turns are left out.)"
"""The user's turn before a conversation that the model opens, for a target that needs one."""
UNEXPLAINED_FAILURE = "Error"
"""The text of a failed result that has none, for a target that needs one."""


def repair(request: AiRequest, writer: Writer) -> AiRequest:
    """A copy with the bridges read and all that the target would refuse mended. The request is not changed."""
    _refuse_vendor_state(request, writer)
    if writer.options.fit_to_model:
        writer.model = find_model(writer.target, request.model)
    tools = ToolRepair(request, writer)
    system, messages = Turns(writer, tools).arrange(request)
    ext, form, reasoning = request.ext, request.response_format, request.reasoning
    if ext is not None and ext.owner != writer.target:
        bridges = codec(ext.owner).bridges
        form, reasoning = bridges.response_format(ext, request), bridges.reasoning(ext, request)
        if reasoning.display != request.reasoning.display and not writer.facts.holds.reasoning_display:
            lose_reasoning(request, writer, "display", f"{writer.target} has no place for it")
    form = None if form is None else _format(form, request, writer)
    if form is not None and form.type == "json_object" and writer.facts.limits.json_mode_needs_word:
        messages = _with_json_word(messages)
    generation = within_limit(without_refused(request.generation, reasoning, writer), writer)
    repaired = replace(
        request,
        system=system,
        messages=messages,
        tools=tools.specs,
        tool_config=tools.config(),
        generation=_generation(generation, writer, writer.facts.limits),
        reasoning=reasoning,
        response_format=form,
    )
    return writer.derive(repaired, request)


def lose_reasoning(request: AiRequest, writer: Writer, setting: str, reason: str) -> None:
    """Report a reasoning setting at the home that it came from. `request` is the one before repair."""
    ext = request.ext
    if ext is not None and (field := codec(ext.owner).bridges.reasoning_field(ext, request, setting)):
        writer.lose(ext, field, reason)
    else:
        writer.lose(request.reasoning, setting, reason)


def lose_format(request: AiRequest, writer: Writer, reason: str) -> None:
    if request.response_format is not None:
        writer.lose(request.response_format, None, reason)
    elif request.ext is not None:
        writer.lose(request.ext, codec(request.ext.owner).bridges.format_field, reason)


def lose_schema(request: AiRequest, writer: Writer, reason: str) -> None:
    """Report a change to the output schema at the home that it came from."""
    field = None if request.ext is None else codec(request.ext.owner).bridges.schema_home(request.ext, request)
    if request.ext is not None and field:
        writer.lose(request.ext, field, reason)
    elif request.response_format is not None:
        writer.lose(request.response_format, "schema", reason)


def _with_json_word(messages: list[Message]) -> list[Message]:
    """Responses does not look for the word in `instructions`, so it goes among the messages."""
    texts = (block.text for message in messages for block in message.content if type(block) is Text)
    if any("json" in text.lower() for text in texts):
        return messages
    return [Message("system", [Text(ASK_FOR_JSON)]), *messages]


def _refuse_vendor_state(request: AiRequest, writer: Writer) -> None:
    for field, (owner, _) in vendor_state(request).items():
        if owner != writer.target:
            raise Untranslatable(
                f"{field} names a part of the prompt that is kept where {writer.target} cannot read it"
            )


def _generation(generation: GenerationConfig, writer: Writer, limits: Limits) -> GenerationConfig:
    changes: dict[str, object] = {}
    sampling = ("temperature", generation.temperature, limits.max_temperature), ("top_p", generation.top_p, 1)
    for field, value, top in sampling:
        if value is None:
            continue
        if writer.options.drop_sampling:
            changes[field] = None
            writer.lose(generation, field, "dropped as the options ask")
        elif not 0 <= value <= top:
            changes[field] = min(max(value, 0), top)
            writer.lose(generation, field, f"clamped to {writer.target}'s range of 0 to {top}")
    if generation.max_tokens is not None and generation.max_tokens < limits.min_output_tokens:
        changes["max_tokens"] = limits.min_output_tokens
        writer.lose(generation, "max_tokens", f"raised to {writer.target}'s least limit, {limits.min_output_tokens}")
    if limits.max_seed is not None and not -limits.max_seed - 1 <= (seed := generation.seed or 0) <= limits.max_seed:
        changes["seed"] = seed & limits.max_seed
        writer.lose(generation, "seed", f"only the bits that {writer.target} takes were kept")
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
    overruled = request.response_format
    if overruled is not None and overruled is not form and request.ext is not None:
        writer.lose(overruled, None, f"{codec(request.ext.owner).bridges.preferred_schema_key} is preferred")
    if form.schema is None:
        writer.lose(form, None, "a format without a schema asks only for JSON")
        return ResponseFormat("json_object")
    schema = to_json_schema(form.schema) if form.openapi else form.schema
    if not writer.facts.limits.property_escapes and (mended := without_property_escapes(schema)) is not schema:
        lose_schema(request, writer, f"{writer.target} cannot compile a pattern, so it is in words")
        schema = mended
    strict = form.strict
    if writer.facts.optional_strict_format and strict is not False:
        source_always_binds = writer.source is not None and not codec(writer.source).facts.optional_strict_format
        strict = True if (strict or source_always_binds) and meets_strict_mode(schema) else None
        if form.strict and not strict:
            writer.lose(form, "strict", "the schema does not meet strict mode's rules")
    if strict and writer.facts.limits.complete_schemas:
        schema = completed(schema)
    return writer.amend(form, schema=schema, strict=strict, openapi=False)


def require_text_only(instructions: list[ContentBlock], writer: Writer) -> None:
    if not writer.exact and not MEDIA_TYPES.isdisjoint(map(type, instructions)):
        raise Untranslatable(f"{writer.target} takes only text in its instructions")
