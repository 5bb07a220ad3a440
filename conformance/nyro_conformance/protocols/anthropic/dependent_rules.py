"""What Anthropic refuses because of something else in the request: a breakpoint's place, an edit, an MCP toolset."""

from collections.abc import Iterator

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.models import UNKNOWN_MODEL, find_model
from nyro_ir.protocol import ANTHROPIC

RULES = RuleSet(Side.REQUEST, Feature.CACHE, Harm.BREAKAGE)
CACHE_PLACE = RULES.add(
    "api.anthropic.cache-place",
    MUST,
    Change.INVALID,
    "No cache breakpoint stands on a deferred tool, on thinking, or both on a result and within it.",
    'the refusals "cannot have both defer_loading=true and cache_control set" (router-for-me/CLIProxyAPI#4561), '
    '"thinking.cache_control: Extra inputs are not permitted" (Wei-Shaw/sub2api#225) and '
    '"may not be specified within `tool_result.content`"',
    title="A cache breakpoint stands where Anthropic refuses one",
)
CLEAR_THINKING = RULES.add(
    "api.anthropic.clear-thinking",
    MUST,
    Change.INVALID,
    "The edit that clears thinking from the context is sent only while thinking is on.",
    'the refusal "strategy requires `thinking` to be enabled or adaptive", in router-for-me/CLIProxyAPI#4908',
    title="Anthropic is asked to clear thinking that is not on",
    feature=Feature.SETTING,
    follows=[FaultKind(Feature.SETTING, Change.LOST)],
)
MCP_SERVER = RULES.add(
    "api.anthropic.mcp-server",
    MUST,
    Change.INVALID,
    "An MCP toolset names one of the request's `mcp_servers`.",
    '"Validation rules" in Anthropic\'s guide to the MCP connector',
    title="An MCP toolset is sent to Anthropic without its server",
    feature=Feature.TOOL,
)


def check_cache_places(body: JsonObject) -> Iterator[Violation]:
    for pointer, tool in located(body, "tools"):
        if dig(tool, "cache_control") and tool.get("defer_loading") is True:
            message = f"The deferred tool at {pointer} has a cache breakpoint."
            yield CACHE_PLACE(message, received_at=f"{pointer}/cache_control")
    for pointer, turn in located(body, "messages"):
        for place, block in located(turn, "content", pointer):
            if dig(block, "cache_control"):
                yield from _check_marked_block(place, block)


def _check_marked_block(pointer: str, block: JsonObject) -> Iterator[Violation]:
    if block.get("type") in ("thinking", "redacted_thinking"):
        yield CACHE_PLACE(f"The thinking at {pointer} has a cache breakpoint.", received_at=f"{pointer}/cache_control")
    elif block.get("type") == "tool_result":
        # Reports disagree on whether a result may have its only breakpoint within it.
        for place, inner in located(block, "content", pointer):
            if dig(inner, "cache_control"):
                message = f"The result at {pointer} has a cache breakpoint, and another within it."
                yield CACHE_PLACE(message, received_at=f"{place}/cache_control")


def check_context_edits(body: JsonObject) -> Iterator[Violation]:
    for pointer, edit in located(body.get("context_management"), "edits", "/context_management"):
        if string(edit, "type").startswith("clear_thinking") and _is_thinking_off(body):
            message = f"The edit at {pointer} clears thinking, which is not on."
            yield CLEAR_THINKING(message, received=edit, received_at=pointer)


def _is_thinking_off(body: JsonObject) -> bool:
    if mode := string(body, "thinking", "type"):
        return mode == "disabled"
    model = find_model(ANTHROPIC, string(body, "model"))
    return model != UNKNOWN_MODEL and not model.thinks_by_default


def check_toolsets(body: JsonObject) -> Iterator[Violation]:
    servers = {string(server, "name") for _, server in located(body, "mcp_servers")}
    for pointer, tool in located(body, "tools"):
        if string(tool, "type") == "mcp_toolset" and string(tool, "mcp_server_name") not in servers:
            message = f"The toolset at {pointer} names a server that is not in `mcp_servers`."
            yield MCP_SERVER(message, received=tool, received_at=pointer)
