"""What the items of a final response say of themselves."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.openai_responses.item_rules import ID_PREFIXES
from nyro_conformance.protocols.shared.members import located_objects
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.MEANING)
CUT_AS_COMPLETED = RULES.add(
    "api.responses.answer.item-status",
    SHOULD,
    Change.INVALID,
    "The text or the call that a token limit cut is `incomplete`. Clients store and send back items, not responses.",
    "ResponseOutputMessage.status and ResponseFunctionToolCall.status in openai",
    title="An item that a token limit cut says that it is completed",
)
ID_PREFIX = RULES.add(
    "api.responses.answer.item-id",
    SHOULD,
    Change.INVALID,
    "An item's id begins as OpenAI's do. Otherwise OpenAI refuses the history when the client turns to its models.",
    'the refusal "Expected an ID that begins with", quoted in tingly-dev/tingly-box#1445 and weave-os/router#990',
    title="An item has an id that OpenAI would refuse in a later request",
    harm=Harm.BREAKAGE,
)


def check_items(pointer: str, response: Any) -> Iterator[Violation]:
    items = list(located_objects(response, "output", pointer))
    for place, item in items:
        kind, item_id = string(item, "type"), string(item, "id")
        if item_id and not item_id.startswith(prefix := ID_PREFIXES.get(kind, "")):
            message = f"The id of the {kind} item does not begin with {prefix!r}."
            yield ID_PREFIX(message, received=item_id, received_at=f"{place}/id")
    is_cut = string(response, "incomplete_details", "reason") == "max_output_tokens"
    if not (is_cut and items) or any(item.get("status") == "incomplete" for _, item in items):
        return
    # Some gateways list the message after the calls, though the model wrote it before them.
    calls = [(place, item) for place, item in items if string(item, "type").endswith("_call")]
    place, last = (calls or items)[-1]
    if last.get("status") == "completed" and _was_under_way(last):
        message = f"A token limit cut the response, and its {last['type']} item has the status 'completed'."
        yield CUT_AS_COMPLETED(message, received="completed", received_at=f"{place}/status")


def _was_under_way(item: Any) -> bool:
    """The limit may also fall after a whole call."""
    if item.get("type") == "function_call":
        arguments = string(item, "arguments")
        return bool(arguments) and parsed(arguments) is None
    return item.get("type") == "message" and any(part.get("text") for part in objects(item, "content"))
