"""What the Responses API refuses in the ids and the reasoning of earlier items, and in deferred tools."""

from collections.abc import Iterator

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.members import entries, located
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.models import UNKNOWN_MODEL, find_model
from nyro_ir.protocol import RESPONSES

RULES = RuleSet(Side.REQUEST, Feature.REASONING, Harm.BREAKAGE)
ID_REFUSED = RULES.add(
    "api.responses.item-id-refused",
    MUST,
    Change.INVALID,
    "An item's id begins as those of its type do, has at most 64 characters, and is that of no other item.",
    'the refusals "Expected an ID that begins with" (router-for-me/CLIProxyAPI#4641), "string too long" '
    '(router-for-me/CLIProxyAPI#4401) and "Duplicate item found with id"',
    title="An item has an id that Responses refuses",
    feature=Feature.CALL_ID,
    follows=[
        FaultKind(Feature.TOOL_CALL, Change.INVENTED),
        FaultKind(Feature.TEXT, Change.INVENTED),
        FaultKind(Feature.SIGNATURE),
    ],
)
RAW_REASONING = RULES.add(
    "api.responses.raw-reasoning",
    MUST,
    Change.INVALID,
    "For OpenAI's own models a reasoning item has a summary and encrypted content, and no `content`.",
    'the refusal "Expected an array with maximum length 0", in musistudio/claude-code-router#1783',
    title="Reasoning is sent to OpenAI as raw text, which it refuses",
)
DEFERRED = RULES.add(
    "api.responses.deferred-tool",
    MUST,
    Change.INVALID,
    "A tool is deferred only beside the `tool_search` that can load it.",
    'the refusal "Deferred tools require tools.tool_search", in Wei-Shaw/sub2api#5942',
    title="A deferred tool is sent to Responses with no search for tools",
    feature=Feature.TOOL,
    follows=[FaultKind(Feature.TOOL, Change.LOST)],
)

ID_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc", "reasoning": "rs"}
_LONGEST_ID = 64


def check_item_ids(body: JsonObject) -> Iterator[Violation]:
    seen = set()
    for pointer, item in located(body, "input"):
        kind, item_id = string(item, "type") or "message", dig(item, "id")
        # An id alone is a reference, to an item of any type.
        if type(item_id) is not str or kind not in ID_PREFIXES or item.keys() == {"id"}:
            continue
        if not item_id.startswith(ID_PREFIXES[kind]):
            flaw = f"does not begin with {ID_PREFIXES[kind]!r}"
        elif len(item_id) > _LONGEST_ID:
            flaw = f"has {len(item_id)} characters, and the API takes {_LONGEST_ID}"
        elif item_id in seen:
            flaw = "is that of an earlier item"
        else:
            seen.add(item_id)
            continue
        yield ID_REFUSED(f"The id of the {kind} at {pointer} {flaw}.", received=item_id, received_at=f"{pointer}/id")


def check_raw_reasoning(body: JsonObject) -> Iterator[Violation]:
    # Servers of open models take their reasoning back in this form.
    if find_model(RESPONSES, string(body, "model")) == UNKNOWN_MODEL:
        return
    for pointer, item in located(body, "input"):
        if string(item, "type") == "reasoning" and entries(item, "content"):
            message = f"The reasoning item at {pointer} has `content`."
            yield RAW_REASONING(message, received=item["content"], received_at=f"{pointer}/content")


def check_deferred_tools(body: JsonObject) -> Iterator[Violation]:
    holders = [body, *entries(body, "input")]
    has_search = any(string(tool, "type") == "tool_search" for one in holders for tool in entries(one, "tools"))
    # A stored prompt may have the search.
    if has_search or body.get("prompt"):
        return
    for pointer, tool in located(body, "tools"):
        for place, member in [(pointer, tool), *located(tool, "tools", pointer)]:
            if dig(member, "defer_loading") is True:
                message = f"The tool at {place} is deferred, and no `tool_search` is offered."
                yield DEFERRED(message, received_at=f"{place}/defer_loading")
