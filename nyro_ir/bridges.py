"""Bridges: one reading of a setting, wherever its protocol's home for it is.

Ext values are kept as written and unchecked, so every bridge passes over what it cannot read.
"""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

from nyro_ir.codecs import codec, registered
from nyro_ir.content import CUSTOM, FUNCTION, VENDOR_TYPES, ContentBlock
from nyro_ir.jsonio import JsonObject, fold_key
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest, ReasoningConfig, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec

EFFORT_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 32000}
"""The thinking budget that stands for each effort."""

JSON_MIME = "application/json"
KeyPath = tuple[str, ...]
_DECLARATION_KEYS: dict[str, type] = {"name": str, "description": str, "parameters": object, "strict": bool}
ToolNamer = Callable[[ToolSpec], str]
"""Gives the name that the upstream knows a tool by."""


class StandIn(NamedTuple):
    """What any protocol can be sent in the place of a block that only one has."""

    role: str
    blocks: list[ContentBlock]
    reason: str
    """For the loss report."""
    answer_as: Callable[[str], ContentBlock] | None = None
    """Makes, of the answer's text, the one block that the client then expects."""


class Bridges:
    """Reads core settings out of one protocol's Ext. A codec overrides what its Ext has; as it stands, it has none.

    `ext` is always the request's, and of that protocol.
    """

    choice_field: ClassVar[str | None] = None
    """The field that `limited_choice` reads, where a loss of the choice is reported."""
    format_field: ClassVar[str | None] = None
    """The field that asks for JSON without a schema."""
    schema_field: ClassVar[str | None] = None
    """The field of the Ext that may hold an output schema."""
    preferred_schema_key: ClassVar[str | None] = None
    """The wire key whose schema overrules `request.response_format`."""
    state_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that name a part of the prompt that the vendor keeps."""
    forced_tool_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that turn on one of the vendor's tools, outside the list of tools."""

    def tools(self, ext: Any, declared: list[ToolSpec]) -> list[ToolSpec]:
        return declared

    def declarations_in(self, block: ContentBlock) -> dict[str, Any]:
        """The tools that a block of the conversation declares, as written, by their paths in the block."""
        return {}

    def client_tools(self, spec: Any) -> list[ToolSpec]:
        """The client's own tools in a declaration that was kept as written."""
        return []

    def is_run_by_client(self, spec: JsonObject) -> bool:
        """For a tool that the vendor defines."""
        return False

    def forces_hosted_tool(self, ext: Any) -> bool:
        return False

    def stand_in(self, block: ContentBlock, name_of: ToolNamer) -> StandIn | None:
        return None

    def json_schema(self, schema: Any) -> Any:
        """A JSON Schema without the liberties that only this protocol's API allows in one."""
        return schema

    def limited_choice(self, ext: Any) -> tuple[ToolChoiceMode | None, list[str]]:
        """A tool choice's mode, and the names that it is held to."""
        return None, []

    def response_format(self, ext: Any, request: AiRequest) -> ResponseFormat | None:
        return request.response_format

    def reasoning(self, ext: Any, request: AiRequest) -> ReasoningConfig:
        return request.reasoning

    def schema_home(self, ext: Any, request: AiRequest) -> str | None:
        """The place in the Ext that the request's output schema came from."""
        return self.schema_field if self.schema_field and getattr(ext, self.schema_field) is not None else None

    def reasoning_field(self, ext: Any, request: AiRequest, setting: str) -> str | None:
        """The path in the Ext from which `reasoning` took a setting, if it did."""
        return None

    def top_k(self, ext: Any) -> tuple[str, int] | None:
        """The path in the Ext and the value of a `top_k` that may go on to another protocol's model."""
        return None

    def is_bridged_value(self, value: Any) -> bool:
        """For a field whose homing row is not bridged, because only one shape of its value is."""
        return False

    def unread(self, field: str, value: Any) -> Iterator[KeyPath]:
        """The paths within a bridged value that no bridge reads. The empty path is the whole value."""
        return iter(())

    def names_state(self, key: str, value: Any) -> bool:
        """As `state_fields`, for a key of the bag."""
        return False


def effort_for(budget: int) -> str:
    """The least effort whose budget covers this one."""
    return next((effort for effort, tokens in EFFORT_BUDGETS.items() if budget <= tokens), "max")


def effective_tools(request: AiRequest) -> list[ToolSpec]:
    """`tools`, with the deprecated `functions`, the members of namespaces, and those that turns declare."""
    tools, ext = request.tools, request.ext
    functions = request.vendor.passthrough_safe.get("functions")
    if type(functions) is list:
        tools = tools + list(declared_tools(functions, None))
    if ext is None:
        return tools
    bridges = codec(ext.owner).bridges
    tools = bridges.tools(ext, tools)
    if found := _tools_in_turns(request, bridges):
        # A search may find a tool that is declared already, or find one again.
        later = {(tool.namespace, tool.name): tool for tool in found}
        known = {(tool.namespace, tool.name) for tool in tools}
        tools = tools + [tool for key, tool in later.items() if key not in known]
    return tools


def _tools_in_turns(request: AiRequest, bridges: Bridges) -> list[ToolSpec]:
    found = []
    for message in request.messages:
        for block in message.content:
            if type(block) in VENDOR_TYPES:
                for spec in bridges.declarations_in(block).values():
                    found += bridges.client_tools(spec)
    return found


def effective_strict(request: AiRequest, tool: ToolSpec) -> bool:
    """What an omitted `strict` means depends on the protocol that the request came from."""
    if tool.strict is not None:
        return tool.strict
    source = request.vendor.protocol
    return source is not None and codec(source).facts.strict_tools_by_default and tool.kind == FUNCTION


def effective_tool_choice(request: AiRequest) -> ToolChoice | None:
    if request.tool_config.choice is not None:
        return request.tool_config.choice
    if request.ext is not None:
        mode, names = codec(request.ext.owner).bridges.limited_choice(request.ext)
        if mode is not None:
            return ToolChoice(ToolChoiceMode.FORCED, names[0]) if _forces_one(mode, names) else ToolChoice(mode)
    legacy = request.vendor.passthrough_safe.get("function_call")
    if legacy is None:
        return None
    if legacy in ("auto", "none"):
        return ToolChoice(ToolChoiceMode(legacy))
    name = member(legacy, "name", str)
    return ToolChoice(ToolChoiceMode.FORCED, name) if name else None


def effective_allowed_tools(request: AiRequest) -> list[str]:
    """The names that a choice which is not forced is held to. Empty means all."""
    if request.ext is None:
        return []
    mode, names = codec(request.ext.owner).bridges.limited_choice(request.ext)
    return [] if _forces_one(mode, names) else names


def effective_response_format(request: AiRequest) -> ResponseFormat | None:
    if request.ext is None:
        return request.response_format
    return codec(request.ext.owner).bridges.response_format(request.ext, request)


def effective_reasoning(request: AiRequest) -> ReasoningConfig:
    if request.ext is None:
        return request.reasoning
    return codec(request.ext.owner).bridges.reasoning(request.ext, request)


def _forces_one(mode: ToolChoiceMode | None, names: list[str]) -> bool:
    return len(names) == 1 and mode is ToolChoiceMode.REQUIRED


def is_namespace(spec: JsonObject) -> bool:
    """Whether a vendor's tool is only a named group of the client's tools."""
    return spec.get("type") == "namespace" and type(spec.get("name")) is str and type(spec.get("tools")) is list


def is_allowed_tools(choice: Any) -> bool:
    return type(choice) is dict and choice.get("type") == "allowed_tools"


def legacy_protocol() -> Protocol:
    """The protocol that `functions` and `function_call` belong to, also when they stand in the bag of authored IR."""
    return next(protocol for protocol in registered() if codec(protocol).facts.legacy_functions)


def unread_legacy(key: str, value: Any) -> Iterator[KeyPath]:
    """As `Bridges.unread`, for the bag's `functions` and `function_call`."""
    if key == "functions" and type(value) is list:
        for index, declaration in enumerate(value):
            for path in _unread_beside_name(declaration, _DECLARATION_KEYS):
                yield str(index), *path
    elif key == "function_call" and value not in ("auto", "none"):
        yield from _unread_beside_name(value, {"name": str})


def _unread_beside_name(named: Any, known: dict[str, type]) -> Iterator[KeyPath]:
    if not member(named, "name", str):
        yield ()
        return
    for key, value in named.items():
        is_read = key in known and isinstance(value, known[key])
        if value is not None and not is_read:
            yield (key,)


def declared_tools(declarations: list[Any], namespace: str | None) -> Iterator[ToolSpec]:
    for item in declarations:
        if name := member(item, "name", str):
            kind = CUSTOM if item.get("type") == "custom" else FUNCTION
            description, strict = member(item, "description", str), member(item, "strict", bool)
            form = member(item, "format", dict)
            yield ToolSpec(name, description, item.get("parameters"), strict, kind, format=form, namespace=namespace)


def member(container: Any, key: str, kind: type) -> Any:
    """A value of this type, under the key in camel or snake case."""
    if type(container) is not dict:
        return None
    value = container.get(key)
    if value is None and not key.islower():
        folded = key.lower()
        for name, item in container.items():
            if fold_key(name) == folded:
                value = item
                break
    return value if isinstance(value, kind) else None
