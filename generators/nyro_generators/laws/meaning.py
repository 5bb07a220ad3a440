"""What a request or a response means, facet by facet, in terms that no protocol spells differently."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.pointers import string
from nyro_generators.laws.reading import Document, canonical, found
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.repair import ASK_FOR_JSON, UNEXPLAINED_FAILURE
from nyro_ir.codecs.shared.schema_repair import completed
from nyro_ir.codecs.shared.tool_repair import GRAMMAR_NOTE
from nyro_ir.renames import CUSTOM_INPUT
from nyro_ir.request import INSTRUCTION_ROLES
from nyro_ir.schemas import to_json_schema

_SETTINGS = ("temperature", "top_p", "max_tokens", "stop", "seed", "presence_penalty", "frequency_penalty")
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
_STOPS_ALIKE = {ir.StopReason.STOP_SEQUENCE: "end_turn", ir.StopReason.REFUSAL: "content_filter"}
_BLOCK = r"/(messages/\d+(/content/\d+)*|system/\d+)"
_TOOLS = r"/ext/builtin_tools/.*|/tools/\d+"
_THINKING = "(/reasoning|/ext/(additional_model_request_fields/)?(thinking|output_config|reasoning)).*"


class Facet(NamedTuple):
    value: Any
    homes: str
    """A pattern for the paths of the losses that account for a change in it."""


def facets(document: Document) -> dict[str, Facet]:
    return _of_request(document) if isinstance(document, ir.AiRequest) else _of_response(document)


def calls(blocks: list[ir.ContentBlock]) -> list[tuple[str, str]]:
    return [(block.name, _arguments(block)) for block in blocks if isinstance(block, ir.ToolUse)]


def pairs(request: ir.AiRequest) -> list[tuple[int | None, str]]:
    """For each result, the number of the call that it answers, and its words."""
    numbers: dict[str, int] = {}
    counter = count()
    paired = []
    for message in request.messages:
        for block in message.content:
            if isinstance(block, ir.ToolUse):
                # A later round may use an id again.
                numbers[block.id] = next(counter)
            elif isinstance(block, ir.ToolResult):
                paired.append((numbers.get(block.tool_use_id), _result_text(block)))
    return sorted(paired, key=str)


def repaired_pairs(request: ir.AiRequest) -> list[tuple[int, str]]:
    """The APIs take exactly one result for each call. That is its first, or an empty one if it has none."""
    texts: list[str] = []
    waiting: dict[str, list[int]] = {}
    for message in request.messages:
        # Calls of one message that share an id are answered in their order. A later message takes the id over.
        own: dict[str, list[int]] = {}
        for block in message.content:
            if isinstance(block, ir.ToolUse):
                waiting[block.id] = own.setdefault(block.id, [])
                own[block.id].append(len(texts))
                texts.append("")
            elif isinstance(block, ir.ToolResult) and waiting.get(block.tool_use_id):
                texts[waiting[block.tool_use_id].pop(0)] = _result_text(block)
    return sorted(enumerate(texts), key=str)


def with_stand_ins(request: ir.AiRequest, renames: ir.Renames) -> ir.AiRequest:
    """A search for tools that the client ran is, for another vendor, a call whose result names what it found."""
    names = {(tool.name, tool.namespace): name for name, tool in renames.tools.items()}

    def name_of(tool: ir.ToolSpec) -> str:
        return names.get((tool.name, tool.namespace), tool.name)

    def translated(blocks: list[ir.ContentBlock]) -> Iterator[ir.ContentBlock]:
        for block in blocks:
            issuer = block.issuer or request.vendor.protocol
            if isinstance(block, ir.ToolResult):
                yield replace(block, content=list(translated(block.content)))
            elif issuer and (stand_in := codec(issuer).bridges.stand_in(block, name_of)):
                yield from stand_in.blocks
            else:
                yield block

    return replace(request, messages=[replace(one, content=list(translated(one.content))) for one in request.messages])


def words(blocks: list[ir.ContentBlock]) -> str:
    return "".join(
        block.text if isinstance(block, ir.Text) else block.refusal
        for block in blocks
        if isinstance(block, ir.Text | ir.Refusal)
    )


def _of_request(request: ir.AiRequest) -> dict[str, Facet]:
    def blocks_of(*roles: str) -> list[ir.ContentBlock]:
        return [block for message in request.messages if message.role in roles for block in message.content]

    form = ir.effective_response_format(request)
    reasoning, tools = ir.effective_reasoning(request), ir.effective_tools(request)
    thinks = reasoning.enabled is not False and reasoning.effort != "none"
    settings = {name: getattr(request.generation, name) for name in _SETTINGS}
    # These words only repeat what the format says.
    instructions = [
        block
        for block in request.system + blocks_of(*INSTRUCTION_ROLES)
        if not (isinstance(block, ir.Text) and block.text == ASK_FOR_JSON)
    ]
    declaring_tools = [
        f"{pointer}(/data/type)?" for pointer, block in found(request, ir.Opaque) if "tools" in block.data
    ]
    # An API with no choice of no tool is sent no tools, and one that refuses calls without tools is sent those called.
    may_change_whole = not tools or _choice(request)[0] == ir.ToolChoiceMode.NONE
    whole_lists = ["/tools", "/vendor/passthrough_safe/functions"] if may_change_whole else []
    return {
        "instructions": Facet(_text_without_spaces(instructions), _BLOCK),
        "assistant texts": Facet(_text_without_spaces(blocks_of("assistant")), _BLOCK),
        "calls": Facet(calls(blocks_of("assistant")), f"{_BLOCK}(/name|/arguments)?"),
        "results": Facet(repaired_pairs(request), _BLOCK),
        "tools": Facet(
            [(tool.name, tool.description or "", _parameters(tool)) for tool in tools],
            "|".join([f"({_TOOLS})(/name|/parameters)?", *declaring_tools, *whole_lists]),
        ),
        "choice": Facet(
            _choice(request),
            rf"/tool_config/choice|/ext/tool_c.*|.*/function_call|({_TOOLS})/name",
        ),
        "one call at a time": Facet(request.tool_config.parallel is False, "/tool_config/parallel"),
        "format": Facet(
            (form.type, canonical(to_json_schema(form.schema))) if form and form.type != "text" else None,
            "/response_format(/schema)?|/ext/response_(mime_type|json_schema)|/ext/output_(config/)?format/schema",
        ),
        "thinking": Facet(thinks and bool(reasoning.enabled or reasoning.effort), _THINKING),
        "stream": Facet(request.stream, "/stream"),
    } | {name: Facet(None if value == [] else value, f"/generation/{name}") for name, value in settings.items()}


def _choice(request: ir.AiRequest) -> tuple[str, str | None]:
    """Having to call one of some tools, of which only one is declared, is being forced to call it."""
    choice = ir.effective_tool_choice(request) or ir.ToolChoice(ir.ToolChoiceMode.AUTO)
    allowed = {tool.name for tool in ir.effective_tools(request)}.intersection(ir.effective_allowed_tools(request))
    if choice.mode == ir.ToolChoiceMode.REQUIRED and len(allowed) == 1:
        return ir.ToolChoiceMode.FORCED, allowed.pop()
    return choice.mode, choice.name


def _of_response(response: ir.AiResponse) -> dict[str, Facet]:
    thought = "".join(block.thinking for block in response.content if isinstance(block, ir.Thinking))
    stop = response.stop_reason and _STOPS_ALIKE.get(response.stop_reason, str(response.stop_reason))
    return {
        "text": Facet(words(response.content), r"/content/\d+"),
        "reasoning": Facet("".join(thought.split()), r"/content/\d+"),
        "calls": Facet(calls(response.content), r"/content/\d+(/arguments)?"),
        "stop": Facet(stop, "/stop_reason"),
    } | {name: Facet(getattr(response.usage, name) or 0, f"/usage/{name}") for name in _COUNTS}


def _text_without_spaces(blocks: list[ir.ContentBlock]) -> str:
    """Texts may be joined with any whitespace."""
    return "".join(words(blocks).split())


def _result_text(result: ir.ToolResult) -> str:
    """Where a search result has no place, it is its title, its source and its text."""
    blocks: list[ir.ContentBlock] = []
    for one in result.content:
        blocks += [ir.Text(one.title + one.source), *one.content] if isinstance(one, ir.SearchResult) else [one]
    text = _text_without_spaces(blocks)
    return "" if result.is_error and text == UNEXPLAINED_FAILURE else text


def _arguments(call: ir.ToolUse) -> str:
    return canonical({CUSTOM_INPUT: call.input} if call.kind == ir.ToolKind.CUSTOM else call.input)


def _parameters(tool: ir.ToolSpec) -> str:
    """A tool that takes free text is elsewhere a function of one string, whose description has its grammar."""
    schema = completed(to_json_schema(tool.parameters)) or {}
    tells_grammar = string(schema, "properties", CUSTOM_INPUT, "description").startswith(GRAMMAR_NOTE)
    if tool.kind == ir.ToolKind.CUSTOM or tells_grammar:
        return canonical({CUSTOM_INPUT: {"type": "string"}})
    return canonical(schema.get("properties") or {})
