"""Fields, flags, blocks and turns that reached the upstream, and that the client did not send."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import DEFAULTS
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.request.conversation import ASSISTANT, TOOL, USER
from nyro_conformance.judge.request.fields import COUNTERPART, beta_flags, documented_fields
from nyro_conformance.judge.request.native_blocks import BLOCKS
from nyro_conformance.judge.request.settings import INVENTED as SETTING_INVENTED
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.validity.foreign import fields_of
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel
from nyro_ir import homing
from nyro_ir.content import ContentBlock, Opaque, Text, ToolResult, ToolUse
from nyro_ir.protocol import Protocol
from nyro_ir.request import Message

RULES = RuleSet(Side.REQUEST, Feature.FIELD, Harm.MEANING)
FIELD_INVENTED = RULES.add(
    "request.field.invented",
    SHOULD,
    Change.INVENTED,
    "A documented field that the client did not send is left out, or has its default.",
    "the request types of the vendors' SDKs, and the defaults in their comments",
    title="The request gains a field that the client did not send",
)
FLAG_INVENTED = RULES.add(
    "request.flag.invented",
    SHOULD,
    Change.INVENTED,
    "A beta flag changes how the API behaves, so one is added only for a field that needs it.",
    "AnthropicBeta in @anthropic-ai/sdk",
    title="The request gains a beta flag that nothing needs",
)
TURN_INVENTED = RULES.add(
    "request.turn.invented",
    MUST,
    Change.INVENTED,
    "No empty message is added. The model answers one of the user's, and imitates one of its own.",
    "the message types of the vendors' SDKs, in which each message is a turn of the conversation",
    title="An empty user message is added",
    feature=Feature.TEXT,
)
NEEDED_FLAG = RULES.tolerance("needed-flag", "A beta flag may be added for something that the request uses.")
NEEDED_TURN = RULES.tolerance(
    "needed-turn", "An empty user message may be added where the client's own turns do not alternate."
)

_JUDGED_AS_TOOLS = ("tools", "tool_choice", "web_search_options")


def find_inventions(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """`sent` is in its client's terms."""
    yield from _invented_fields(sent, received, leg)
    yield from _invented_display(sent, received, leg)
    yield from _invented_flags(sent, received, leg)
    yield from _invented_turns(sent, received, leg)
    yield from _invented_model_turns(sent, received, leg)
    # On a same-protocol route the blocks are compared one by one.
    if not leg.is_native and _has_only_text_and_calls(sent) and not sent.settings.has_hosted_tools:
        blocks = [item.block for item in received.items if is_own(item.block) and not _holds_nothing(item.block)]
        yield from BLOCKS.invented(blocks, BlockPointers(sent.at_block, received.at_block))


def _holds_nothing(block: ContentBlock) -> bool:
    """Such a part is no block, and breaks a rule of its API."""
    return isinstance(block, Opaque) and not block.data


def _invented_fields(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    additions = leg.receiver.requests.additions
    arrived = _fields(received, leg.target)
    own = _fields(sent, leg.source) if arrived else {}
    for path, value in arrived.items():
        if path in own or _has_its_own_rule(path, leg):
            continue
        defaults = additions.defaults.get(path, ())
        if not leg.is_native:
            defaults += additions.needed_by_translations.get(path, ())
        if leg.tolerates(DEFAULTS, value in ("", [], {}) or any(_is_part_of(value, one) for one in defaults)):
            continue
        if leg.tolerates(COUNTERPART, not leg.is_native and _goes_beyond_the_core(sent, leg.source)):
            continue
        rule = SETTING_INVENTED if additions.steers_model(path, value) else FIELD_INVENTED
        message = f"The upstream got the field {path}, which the client did not send."
        yield rule(message, received=value, received_at=received.places.of_path(path))


def _invented_display(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """The models that think adaptively differ in whether they show it unasked, so no value is the default."""
    asked, other = sent.settings.reasoning, received.settings.reasoning
    if leg.is_native and asked.adaptive and other.adaptive and other.display and not asked.display:
        message = "The client left it to the model whether reasoning is shown, and the gateway chose."
        at = received.places.of_path(*received.places.paths.shown_reasoning)
        added = FIELD_INVENTED(message, received=other.display, received_at=at)
        yield added.about("display", "The gateway chooses whether reasoning is shown")


def _fields(view: RequestView, protocol: Protocol) -> dict[str, Any]:
    """By wire path. The SDK's types know some that the homing table does not."""
    known = _whole_fields(protocol)
    spelling = camel if view.facts.accepts_snake_case else str
    unhomed = {spelling(key): value for key, value in view.request.extra.items() if key in known}
    return {path: value for path, value in (unhomed | documented_fields(view, protocol)).items() if value is not None}


@cache
def _whole_fields(protocol: Protocol) -> frozenset[str]:
    """Those whose members have no rows of their own."""
    divided = {path.partition("/")[0] for path in homing.table(protocol).request if "/" in path}
    return frozenset(fields_of(protocol) - divided)


def _has_its_own_rule(path: str, leg: Leg) -> bool:
    row = homing.table(leg.target).request.get(path)
    is_steering = row is not None and row.home.partition(".")[2] in leg.receiver.requests.steering_fields
    return is_steering or path in _JUDGED_AS_TOOLS or (row is not None and row.home == "tools")


def _is_part_of(value: Any, default: Any) -> bool:
    if type(value) is dict and type(default) is dict:
        return all(item is None or same_json(item, default.get(key)) for key, item in value.items())
    if type(value) is list and type(default) is list:
        return all(item in default for item in value)
    return same_json(value, default)


def _has_only_text_and_calls(view: RequestView) -> bool:
    return all(isinstance(item.block, Text | ToolUse | ToolResult) for item in view.items)


def _goes_beyond_the_core(view: RequestView, protocol: Protocol) -> bool:
    """Whether the request has anything for which a translation may need one of the target's own fields."""
    parts = [*(item.block for item in view.items), *view.request.tools]
    return (
        not _has_only_text_and_calls(view)
        or any(part.cache_control or part.extra for part in parts)
        or bool(view.request.extra or _fields(view, protocol))
    )


def _invented_flags(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    facts = leg.receiver.requests
    own = beta_flags(sent.request, facts)
    added = [flag for flag in beta_flags(received.request, facts) if flag not in own]
    for flag in added:
        if not leg.tolerates(NEEDED_FLAG, _is_needed(flag, received, leg)):
            message = f"{flag} was added to {facts.flags_header}, though nothing in the request needs it."
            yield FLAG_INVENTED(message, received=flag)


def _is_needed(flag: str, received: RequestView, leg: Leg) -> bool:
    for start, unlocked in leg.receiver.requests.additions.unlocked_by_flags.items():
        if flag.startswith(start):
            return any(name.startswith(unlocked) for name in _names(received.places.document))
    # A flag that is newer than the table may unlock anything that not every protocol has.
    has_own_blocks = any(is_own(item.block) for item in received.items)
    has_extras = any(node.extra for node in (received.request, *received.request.messages, *received.request.tools))
    return has_own_blocks or has_extras or bool(_fields(received, leg.target).keys() - {"metadata"})


def _names(body: Any) -> Iterator[str]:
    """The keys and the type names of a body."""
    for _, node in nodes(body):
        if type(node) is dict:
            yield from node
            yield str(node.get("type"))


def _invented_turns(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    empty = [message for message in received.request.messages if message.role == USER and _is_empty(message)]
    # A message whose content did not arrive is not an added one.
    could_be_empty = [one for one in sent.request.messages if one.role == USER and not _has_arrived(one, received)]
    if len(empty) > len(could_be_empty) and not leg.tolerates(NEEDED_TURN, not leg.is_native and _lacks_a_turn(sent)):
        turns = leg.receiver.endpoints.turns_key
        message = f"The upstream got an empty user message in {turns}, which the client did not send."
        yield TURN_INVENTED(message, received_at=_empty_turn_at(received, turns, USER))


def _invented_model_turns(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """Where one message holds a whole turn, an empty one beside another of the model's is a turn of its own."""
    if leg.receiver.carry["order.text-and-calls"] != "none":
        return
    if any(message.role == ASSISTANT and _is_empty(message) for message in sent.request.messages):
        return
    pairs = (pair for pair in pairwise(received.request.messages) if {one.role for one in pair} == {ASSISTANT})
    if any(_is_empty(one) != _is_empty(other) for one, other in pairs):
        turns = leg.receiver.endpoints.turns_key
        message = f"The upstream got an empty assistant message in {turns}, beside the model's real one."
        added = TURN_INVENTED(message, received_at=_empty_turn_at(received, turns, ASSISTANT))
        yield added.about("assistant", "An empty assistant message is added")


def _empty_turn_at(view: RequestView, turns_key: str, role: str) -> str | None:
    """Such a turn has no string but its role and type names. If none is like that, the pointer is the list's."""
    at = view.places.of_path(turns_key)
    turns = view.places.value_at(at) if at else None
    for index, turn in enumerate(turns if type(turns) is list else ()):
        words = [node for place, node in nodes(turn) if type(node) is str and node and not place.endswith("/type")]
        if words == [role]:
            return f"{at}/{index}"
    return at


def _is_empty(message: Message) -> bool:
    return all(type(block) is Text and not block.text for block in message.content)


def _has_arrived(message: Message, received: RequestView) -> bool:
    texts = [block.text for block in message.content if type(block) is Text and block.text.strip()]
    has_results = any(type(block) is ToolResult for block in message.content)
    return has_results or any(text in item.text for text in texts for item in received.items)


def _lacks_a_turn(sent: RequestView) -> bool:
    """Some APIs want a user's turn first, last, and between two of the model's."""
    roles = [message.role for message in sent.request.messages if message.role in (USER, ASSISTANT, TOOL)]
    return not roles or ASSISTANT in (roles[0], roles[-1]) or (ASSISTANT, ASSISTANT) in pairwise(roles)
