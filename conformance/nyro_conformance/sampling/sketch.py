"""A conversation and its response, in a form where whatever is left out or cut short still builds a valid one.

That is what lets a failing example be shrunk without turning into a request that an API would refuse.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

import nyro_ir as ir
from nyro_conformance.sampling.png import png
from nyro_ir.jsonio import JsonObject

NonBlank = Annotated[str, Meta(pattern=r"\S")]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}\Z")]
Count = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Penalty = Annotated[float, Meta(ge=-2, lt=2)]
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


class Part(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The base of a sketch's parts."""


class Field(Part):
    """A property of a JSON Schema. Its type follows from the first of `fields`, `default` and `minimum` that it has."""

    description: NonBlank | None = None
    required: bool = False
    fields: "dict[str, Field]" = {}
    default: Any = UNSET
    minimum: int | float | UnsetType = UNSET
    choices: list[str] = []


class Tool(Part):
    description: NonBlank | None = None
    fields: dict[str, Field] = {}
    closed: bool = False


class Call(Part):
    tool: Name = "look_up"
    arguments: JsonObject = {}
    result: str = "Found."
    failed: bool = False


class Round(Part):
    """What the model said earlier, and what the user said next."""

    said: NonBlank | None = None
    calls: list[Call] = []
    asked: list[NonBlank] = []


class Tokens(Part):
    """Counts that do not overlap."""

    prompt: Count = 23
    cached: Count | None = None
    output: Count = 9
    reasoning: Count | None = None


class Failure(Part):
    kind: ir.AiErrorKind = ir.AiErrorKind.INVALID_REQUEST
    message: NonBlank = "It failed."


class Sketch(Part):
    instructions: list[NonBlank] = []
    question: list[NonBlank] = []
    images: list[Annotated[int, Meta(ge=0, le=0xFFFFFF)]] = []
    """The colour of each."""
    rounds: list[Round] = []
    tools: dict[Name, Tool] = {}
    choice: Literal["auto", "required", "forced"] | None = None
    output_schema: dict[str, Field] | None = None
    temperature: Share | None = None
    top_p: Share | None = None
    max_tokens: Annotated[int, Meta(ge=16)] | None = None
    stop: Annotated[list[Annotated[str, Meta(min_length=1)]], Meta(max_length=4)] = []
    seed: int | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    thought: NonBlank | None = None
    texts: list[NonBlank] = []
    calls: list[Call] = []
    truncated: bool = False
    tokens: Tokens | None = None
    failure: Failure | None = None


def request_of(sketch: Sketch) -> ir.AiRequest:
    content: list[ir.ContentBlock] = [ir.Text(text) for text in sketch.question or ["Go on."]]
    content += [ir.Image(ir.Source("image/png", png(colour))) for colour in sketch.images]
    calls = sketch.calls + [call for past in sketch.rounds for call in past.calls]
    tools = {call.tool: Tool() for call in calls} | sketch.tools
    request = ir.AiRequest(
        messages=[ir.Message("user", content), *_history(sketch.rounds)],
        system=[ir.Text(text) for text in sketch.instructions],
        tools=[ir.ToolSpec(name, tool.description, _schema(tool.fields, tool.closed)) for name, tool in tools.items()],
        generation=ir.GenerationConfig(
            sketch.temperature,
            sketch.top_p,
            sketch.max_tokens,
            list(dict.fromkeys(sketch.stop)) or None,
            sketch.seed,
            sketch.presence_penalty,
            sketch.frequency_penalty,
        ),
    )
    if sketch.choice and sketch.calls:
        forced = sketch.calls[0].tool if sketch.choice == "forced" else None
        request.tool_config.choice = ir.ToolChoice(ir.ToolChoiceMode(sketch.choice), forced)
    if sketch.output_schema is not None:
        request.response_format = ir.ResponseFormat("json_schema", _schema(sketch.output_schema, True), "report")
    if sketch.thought:
        # Some APIs refuse these beside thinking.
        request.generation.temperature = request.generation.top_p = request.generation.max_tokens = None
        request.tool_config.choice = None
        request.reasoning = ir.ReasoningConfig(enabled=True, budget_tokens=2048, summary="auto")
    return request


def response_of(sketch: Sketch) -> ir.AiResponse:
    if sketch.failure:
        return ir.AiResponse(error=ir.AiError(sketch.failure.kind, sketch.failure.message))
    content: list[ir.ContentBlock] = [ir.Thinking(sketch.thought)] if sketch.thought else []
    content += [ir.Text(text) for text in sketch.texts]
    if not sketch.texts and not sketch.calls:
        content.append(ir.Text("Done."))
    content += [ir.ToolUse(f"call_new{n}", call.tool, call.arguments) for n, call in enumerate(sketch.calls, 1)]
    ended = ir.StopReason.MAX_TOKENS if sketch.truncated else ir.StopReason.END_TURN
    tokens = sketch.tokens or Tokens()
    usage = ir.Usage(
        input_tokens=1 + tokens.prompt + (tokens.cached or 0),
        output_tokens=1 + tokens.output + (tokens.reasoning or 0),
        cache_read_tokens=tokens.cached,
        reasoning_tokens=tokens.reasoning,
    )
    return ir.AiResponse(content=content, stop_reason=ir.StopReason.TOOL_USE if sketch.calls else ended, usage=usage)


def _history(rounds: list[Round]) -> Iterator[ir.Message]:
    for number, past in enumerate(rounds, 1):
        if past.calls:
            yield from _tool_round(past, number)
        else:
            yield ir.Message("assistant", [ir.Text(past.said or "Tell me more.")])
            yield ir.Message("user", [ir.Text(text) for text in past.asked or ["And then?"]])


def _tool_round(past: Round, number: int) -> Iterator[ir.Message]:
    content: list[ir.ContentBlock] = [ir.Text(past.said)] if past.said else []
    results: list[ir.ContentBlock] = []
    for place, call in enumerate(past.calls, 1):
        call_id = f"call_r{number}n{place}"
        content.append(ir.ToolUse(call_id, call.tool, call.arguments))
        results.append(ir.ToolResult(call_id, [ir.Text(call.result)], call.failed or None))
    yield ir.Message("assistant", content)
    yield ir.Message("tool", results)
    if past.asked:
        yield ir.Message("user", [ir.Text(text) for text in past.asked])


def _schema(fields: dict[str, Field], closed: bool = False) -> JsonObject:
    schema: JsonObject = {"type": "object", "properties": {name: _property(one) for name, one in fields.items()}}
    if required := [name for name, field in fields.items() if field.required]:
        schema["required"] = required
    if closed:
        schema["additionalProperties"] = False
    return schema


def _property(field: Field) -> JsonObject:
    if field.fields:
        schema = _schema(field.fields)
    elif field.default is not UNSET:
        schema = {"type": _TYPES.get(type(field.default), ["string", "null"]), "default": field.default}
        if type(field.default) is list:
            schema["items"] = {}
    elif field.minimum is not UNSET:
        schema = {"type": "number", "minimum": field.minimum}
    elif field.choices:
        schema = {"type": "string", "enum": list(dict.fromkeys(field.choices))}
    else:
        schema = {"type": "string"}
    if field.description:
        schema["description"] = field.description
    return schema
