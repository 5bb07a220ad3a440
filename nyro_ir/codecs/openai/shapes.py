"""Shapes that Chat and Responses share. `at` is the key that Chat nests them under."""

import re
from typing import Any, TypeVar

from msgspec.structs import replace

from nyro_ir.bridges import EFFORT_BUDGETS, effort_for
from nyro_ir.codecs import same_vendor
from nyro_ir.codecs.openai.facts import AUDIO_FORMATS, AUDIO_TYPES
from nyro_ir.codecs.shared.ids import legal
from nyro_ir.codecs.shared.media import PDF, source_of, url_of
from nyro_ir.codecs.shared.model_fit import least_effort, nearest_effort
from nyro_ir.codecs.shared.reading import blank, keep, need, take, take_any, wrong_type
from nyro_ir.codecs.shared.repair import lose_reasoning
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import Audio, Block, Citation, File, Source, Span
from nyro_ir.facts import WORD
from nyro_ir.jsonio import JsonObject
from nyro_ir.models import Model
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec
from nyro_ir.vendor import Ext

E = TypeVar("E", bound=Ext)
_AUDIO = "input_audio"
_BREAKPOINT = "prompt_cache_breakpoint"
MODES = ("none", "auto", "required")
_MODE_NAMED = {mode.value: mode for mode in ToolChoiceMode}
_COMMON_WORDS = {"verbosity": ("low", "medium", "high"), "prompt_cache_retention": ("in_memory", "24h")}
_FORMAT_NAME = re.compile(WORD + "{1,64}")


def read_function(tool: ToolSpec, wire: JsonObject, at: str = "") -> None:
    tool.description = take(wire, "description", str, at)
    tool.parameters = take_any(wire, "parameters")
    tool.strict = take(wire, "strict", bool, at)


def read_schema_format(form: ResponseFormat, wire: JsonObject, at: str = "") -> None:
    form.schema = take_any(wire, "schema")
    form.name = take(wire, "name", str, at)
    form.description = take(wire, "description", str, at)
    form.strict = take(wire, "strict", bool, at)


def write_schema_format(form: ResponseFormat, writer: Writer) -> JsonObject:
    name = form.name
    if not writer.exact and not _FORMAT_NAME.fullmatch(name or ""):
        if name:
            writer.lose(form, "name", f"{writer.target} would refuse it")
        name = legal(name, 64, ()) if name else "response"
    return present({"name": name, "description": form.description, "schema": form.schema, "strict": form.strict})


def read_file(wire: JsonObject, origin: Protocol, at: str = "") -> File:
    """The caller keeps what is left of `wire`."""
    data = take(wire, "file_data", str, at)
    source = source_of(data) if data else Source()
    if source.url is not None:
        source = Source(data=data)
    source.file_id = take(wire, "file_id", str, at)
    block = File(source, filename=take(wire, "filename", str, at))
    if data == "":
        blank(block, origin, "file_data", "", at)
    return block


def write_file(block: File, writer: Writer) -> JsonObject:
    source, name, data = block.source, block.filename, block.source.data
    # Bare base64 goes back as it came, but the API documents a data URL.
    if data is not None and (source.media_type or not writer.exact):
        data = url_of(source)
    if name is None and data is not None and not writer.exact:
        # The API refuses inline data that has no file name.
        name = "document.pdf" if source.media_type == PDF else "document.txt"
    return present({"filename": name, "file_data": data, "file_id": source.file_id})


def read_audio(wire: JsonObject, origin: Protocol) -> Audio:
    inner = need(wire, _AUDIO, dict)
    form = need(inner, "format", str, _AUDIO)
    source = Source(AUDIO_TYPES.get(form, f"audio/x-{form}"), need(inner, "data", str, _AUDIO))
    return keep(Audio(source), inner, origin, _AUDIO)


def write_audio(block: Audio, writer: Writer) -> JsonObject:
    kind = block.source.media_type or ""
    form = AUDIO_FORMATS.get(kind.lower().partition(";")[0], kind.removeprefix("audio/"))
    if writer.exact and kind.startswith("audio/x-"):
        form = kind.removeprefix("audio/x-")
    return {"type": _AUDIO, _AUDIO: {"data": block.source.data, "format": form}}


def add_breakpoint(part: JsonObject, block: Block, writer: Writer) -> None:
    """An input part of either protocol marks the end of a cached prefix in the same way."""
    owner = block.origin or writer.source
    if _BREAKPOINT in block.extra and owner and owner != writer.target and same_vendor(owner, writer.target):
        part[_BREAKPOINT] = block.extra[_BREAKPOINT]
        writer.carry(block, _BREAKPOINT)


def read_link(wire: JsonObject, origin: Protocol, at: str = "") -> Citation:
    start, end = take(wire, "start_index", int, at), take(wire, "end_index", int, at)
    span = None if start is None and end is None else Span(start, end)
    citation = Citation(take(wire, "url", str, at), span, title=take(wire, "title", str, at), issuer=origin)
    return keep(citation, wire, origin, at)


def write_link(citation: Citation, span: Span, writer: Writer) -> JsonObject:
    title = citation.title if writer.exact else citation.title or ""
    return present({"url": citation.source, "title": title, "start_index": span.start, "end_index": span.end})


def with_effort(request: AiRequest, original: AiRequest, writer: Writer) -> AiRequest:
    """The repaired request with its reasoning as an effort, which is all that OpenAI takes."""
    reasoning = request.reasoning
    effort = reasoning.effort
    if reasoning.enabled is False:
        if effort is not None:
            lose_reasoning(original, writer, "effort", "thinking is off")
        effort = "none"
    elif reasoning.budget_tokens is not None:
        effort = effort or effort_for(reasoning.budget_tokens)
        lose_reasoning(original, writer, "budget_tokens", f"{writer.target} takes an effort, not a budget")
    elif reasoning.enabled and effort is None:
        effort = "medium"
        lose_reasoning(original, writer, "enabled", f"{writer.target} takes an effort, so medium was chosen")
    is_known = effort in (None, "none", *writer.model.efforts) or (effort in EFFORT_BUDGETS and effort != "max")
    if not is_known:
        if effort == reasoning.effort:
            lose_reasoning(original, writer, "effort", f"{writer.target} has no effort {effort!r}")
        effort = "xhigh" if effort == "max" else None
    if (fitted := _effort_for_model(effort, request, writer.model)) != effort:
        setting = "effort" if reasoning.effort else "enabled"
        lose_reasoning(original, writer, setting, f"{writer.model.name} refuses the effort {effort!r} here")
        effort = fitted
    summary = reasoning.summary
    if summary is not None and "thinking" in writer.model.refuses:
        lose_reasoning(original, writer, "summary", f"{writer.model.name} does not think")
        summary = None
    if (effort, summary) == (reasoning.effort, reasoning.summary):
        return request
    amended = ReasoningConfig(effort=effort, summary=summary)
    return writer.derive(replace(request, reasoning=amended), request)


def _effort_for_model(effort: str | None, request: AiRequest, model: Model) -> str | None:
    if "thinking" in model.refuses:
        return None
    if request.tools and "tools" in model.refuses_while_thinking and (effort or model.thinks_by_default):
        return "none"
    if effort == "none":
        return least_effort(model) if "thinking-off" in model.refuses else effort
    return effort and nearest_effort(effort, model)


def with_common_words(ext: E, writer: Writer) -> E:
    """The other OpenAI protocol's Ext, whose common fields are bridged, without the words that only it knows."""
    for field, words in _COMMON_WORDS.items():
        if (word := getattr(ext, field)) is not None and word not in words:
            writer.lose(ext, field, f"{writer.target} has no such value")
            ext = writer.amend(ext, **{field: None})
    return ext


def take_choice(body: JsonObject) -> Any:
    wire = take_any(body, "tool_choice")
    if wire is not None and type(wire) not in (str, dict):
        raise wrong_type("a string or an object", wire, "tool_choice")
    return wire


def mode_choice(word: str) -> ToolChoice:
    return ToolChoice(_MODE_NAMED[word])


def kind_of(choice: ToolChoice, request: AiRequest, writer: Writer) -> str:
    """The wire type of the tool that a forced choice names."""
    for kind in ("function", "custom"):
        if writer.spelt(choice, kind):
            return kind
    return next((str(tool.kind) for tool in request.tools if tool.name == choice.name), "function")
