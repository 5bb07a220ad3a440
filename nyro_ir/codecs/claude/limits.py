"""Tools, results and prefills as Claude takes them."""

from nyro_ir.codecs.claude.schemas import enforceable
from nyro_ir.codecs.shared.repair import UNEXPLAINED_FAILURE
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Media, Text, ToolResult
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import Message, ToolSpec

MAX_BREAKPOINTS = 4
_MAX_STRICT_TOOLS = 20


def object_schema(tool: ToolSpec, writer: Writer) -> JsonObject:
    """The API wants a schema for every tool, with the type `object`."""
    schema = tool.parameters if type(tool.parameters) is dict else {"properties": {}}
    if schema.get("type") == "object":
        return schema
    if "type" in schema:
        writer.lose(tool, "parameters/type", "a tool's input must be an object")
    return schema | {"type": "object"}


def without_trailing_space(messages: list[Message], writer: Writer) -> list[Message]:
    """The API refuses a prefill that ends in whitespace."""
    if not messages or messages[-1].role != "assistant":
        return messages
    *blocks, last = messages[-1].content
    if type(last) is not Text or last.text == last.text.rstrip():
        return messages
    writer.lose(last, "text", "a prefill may not end in whitespace")
    return [*messages[:-1], writer.amend(messages[-1], content=[*blocks, writer.amend(last, text=last.text.rstrip())])]


def strict_where_possible(tools: list[ToolSpec], writer: Writer) -> list[ToolSpec]:
    """A tool keeps its whole schema, and gives up strict mode if the API could not enforce it."""
    kept, room = [], _MAX_STRICT_TOOLS
    for tool in tools:
        if tool.strict and room and enforceable(tool.parameters) == tool.parameters:
            room -= 1
        elif tool.strict:
            what = "this schema" if room else "so many schemas"
            writer.lose(tool, "strict", f"{writer.target} cannot enforce {what}")
            tool = writer.amend(tool, strict=None)
        kept.append(tool)
    return kept


def as_taken_if_failed(result: ToolResult, writer: Writer) -> ToolResult:
    """The API wants a failed result to have text, and nothing else."""
    if writer.exact or not result.is_error:
        return result
    if not result.content:
        return writer.amend(result, content=[Text(UNEXPLAINED_FAILURE)])
    if any(isinstance(block, Media) for block in result.content):
        writer.lose(result, "is_error", f"{writer.target} takes no media in a failed result")
        return writer.amend(result, is_error=None)
    return result
