"""Content blocks: the parts of a message or an answer.

They are final, so that codecs can ask `type(block) is`: on a struct, a failed `isinstance` costs five times as much.
"""

from enum import StrEnum
from typing import Any, ClassVar, final, get_args

from msgspec.structs import force_setattr

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import dumps, dumps_text, loads
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol


class CacheTtl(StrEnum):
    AUTO = "auto"
    EPHEMERAL_5M = "5m"
    EPHEMERAL_1H = "1h"

    # The same members, as the specification spells them.
    Auto = AUTO
    Ephemeral5m = EPHEMERAL_5M
    Ephemeral1h = EPHEMERAL_1H


class CacheControl(Node):
    """A prompt-cache breakpoint. When there are too many, those of the lowest priority go."""

    ttl: CacheTtl = CacheTtl.AUTO
    breakpoint_priority: int = 0


class Source(Node):
    """Where media is: one of `data` (base64), `url`, `file_id` or `text`."""

    media_type: str | None = None
    data: str | None = None
    url: str | None = None
    file_id: str | None = None
    text: str | None = None


class Block(Node, kw_only=True, tag_field="type"):
    """The base of the content blocks."""

    cache_control: CacheControl | None = None
    signature: str | None = None
    """Opaque state that the model wants back with this block."""
    issuer: Protocol | None = None
    """Who made the signature, reasoning or vendor-side block. It is returned to nobody else."""


class Span(Node):
    """A range of the cited text: in characters, or for Gemini in UTF-8 bytes."""

    start: int | None = None
    end: int | None = None
    in_bytes: bool = False


@final
class Citation(Block, tag="citation"):
    """Backs the `Text` that holds it. `source` is a URL; `kind` is the wire type of a citation that is not a link."""

    source: str | None = None
    location: Span | None = None
    cited_text: str | None = None
    title: str | None = None
    kind: str | None = None


@final
class Text(Block, tag="text"):
    text: str
    citations: list[Citation] = []


@final
class Image(Block, tag="image"):
    source: Source
    detail: str | None = None


@final
class Audio(Block, tag="audio"):
    source: Source


@final
class File(Block, tag="file"):
    source: Source
    detail: str | None = None
    filename: str | None = None


@final
class Document(Block, tag="document"):
    """A file that the model may cite. One made of blocks has them in `content`, and an empty source."""

    source: Source
    title: str | None = None
    context: str | None = None
    citations: dict[str, Any] | None = None
    content: "list[ContentBlock] | None" = None


@final
class SearchResult(Block, tag="search_result"):
    content: "list[ContentBlock]"
    source: str
    title: str


class ToolKind(StrEnum):
    FUNCTION = "function"
    CUSTOM = "custom"
    """Takes free text in place of JSON."""
    SEARCH = "tool_search"
    """The client's own search for further tools. It is a function, whose calls have another form in Responses."""


# Python 3.11 finds a global several times as fast as an enum's attribute.
FUNCTION, CUSTOM, SEARCH = ToolKind.FUNCTION, ToolKind.CUSTOM, ToolKind.SEARCH
TOOL_KINDS = {kind.value: kind for kind in ToolKind}


@final
class ToolUse(Block, tag="tool_use"):
    """A call. `arguments` is the text as written and `input` its value, or None if it does not parse.

    Assigning either updates the other. A custom tool has its text in `input`.
    """

    id: str
    name: str
    input: Any = None
    arguments: str | None = None
    kind: ToolKind = ToolKind.FUNCTION
    namespace: str | None = None

    _uncompared: ClassVar[frozenset[str]] = Node._uncompared | {"arguments"}

    def __post_init__(self) -> None:
        if self.input is None and self.arguments is not None:
            force_setattr(self, "input", parse_arguments(self.arguments))

    def __setattr__(self, name: str, value: Any) -> None:
        force_setattr(self, name, value)
        if name == "input":
            force_setattr(self, "arguments", None)
        elif name == "arguments" and value is not None:
            force_setattr(self, "input", parse_arguments(value))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ToolUse):
            return NotImplemented
        return Node.__eq__(self, other) and (self.input is not None or self.arguments == other.arguments)

    def arguments_text(self) -> str:
        """The text as written, unless `input` has been changed in place since."""
        written = self.arguments
        if self.input is None:
            return "{}" if written is None else written
        current = dumps_text(self.input)
        if written is None or written == current:
            return current
        return written if dumps(parse_arguments(written)).decode() == current else current


def parse_arguments(text: str) -> Any:
    """Models write "" for a call without arguments, and broken JSON when they are cut off."""
    try:
        return loads(text) if text.strip() else {}
    except DecodeError:
        return None


@final
class ToolResult(Block, tag="tool_result"):
    tool_use_id: str
    content: "list[ContentBlock]" = []
    is_error: bool | None = None
    name: str | None = None
    kind: ToolKind = ToolKind.FUNCTION


@final
class Thinking(Block, tag="thinking"):
    thinking: str
    id: str | None = None


@final
class RedactedThinking(Block, tag="redacted_thinking"):
    data: str
    id: str | None = None


@final
class ServerToolUse(Block, tag="server_tool_use"):
    """A call of a tool that the vendor defines. `server_type` names the tool, such as "web_search"."""

    id: str | None = None
    name: str | None = None
    input: Any = None
    server_type: str | None = None


@final
class ServerToolResult(Block, tag="server_tool_result"):
    tool_use_id: str | None = None
    content: Any = None
    server_type: str | None = None


@final
class ContainerUpload(Block, tag="container_upload"):
    file_id: str


@final
class CodeExecutionResult(Block, tag="code_execution_result"):
    return_code: int | None = None
    stdout: str | None = None
    stderr: str | None = None
    id: str | None = None


@final
class ExecutableCode(Block, tag="executable_code"):
    """Code that the vendor ran. Responses puts the results inside the call, in `outputs`."""

    code: str | None = None
    language: str | None = None
    id: str | None = None
    outputs: "list[ContentBlock]" = []


@final
class Refusal(Block, tag="refusal"):
    refusal: str


@final
class Opaque(Block, tag="opaque"):
    """A block of a type that the IR does not know, kept in place for its issuer."""

    data: dict[str, Any]
    part: bool = False
    """In Responses: it stood inside a message, not as an item of its own."""
    call: bool = False
    """In Chat: it stood among the tool calls, not in the content."""


ContentBlock = (
    Text
    | Image
    | Audio
    | File
    | Document
    | SearchResult
    | ToolUse
    | ToolResult
    | Thinking
    | RedactedThinking
    | ServerToolUse
    | ServerToolResult
    | Citation
    | ContainerUpload
    | ExecutableCode
    | CodeExecutionResult
    | Refusal
    | Opaque
)
Media = Image | Audio | File | Document
Reasoning = Thinking | RedactedThinking
MEDIA_TYPES = frozenset(get_args(Media))
VENDOR_TYPES = frozenset((Opaque, ServerToolUse, ServerToolResult))
"""The blocks that hold a vendor's JSON as it was written."""


def block_type(block: Block) -> str:
    """The block's `type` in the IR's JSON form."""
    return str(block.__struct_config__.tag)
