"""What is imperfect in a history that a client has trimmed, retried or interrupted, and how it may be repaired."""

from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.conversation import ASSISTANT, SYSTEM, USER, Item
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.protocols.facts.requests import RequestFacts
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Tolerance
from nyro_ir.content import ContentBlock, Opaque, ServerToolUse, Text, ToolKind, ToolResult, ToolUse
from nyro_ir.request import Message

RULES = RuleSet(Side.REQUEST, Feature.TOOL_RESULT, Harm.MEANING)
OPENING_TURN = RULES.tolerance(
    "opening-turn",
    "A history that is empty, or that the model opens, may get a short user turn, where the API demands one.",
)
ONLY_INSTRUCTIONS = RULES.tolerance(
    "instructions-as-turn", "Where a request needs a turn and has only instructions, they may be the user's words."
)
FILLED_TURN = RULES.tolerance("filled-turn", "A user's empty message may get a few words where the API refuses it.")
CALL_DROPPED = RULES.tolerance("unanswered-call-dropped", "A call that the client left without a result may go.")
ORPHAN_DROPPED = RULES.tolerance("orphan-dropped", "A result whose call was cut from the history may go.")
CALL_RESTORED = RULES.tolerance("orphan-given-call", "A result whose call was cut from the history may be given one.")
REPEAT_RESOLVED = RULES.tolerance(
    "repeated-result", "Of several results for one call, one stays a result. The others may join it, become text or go."
)
REUNITED = RULES.tolerance("result-reunited", "A call and its result may be moved together, past what stood between.")

_MAX_OPENING = 200
"""Characters. More would be a prompt of the gateway's own."""


@dataclass
class _Answered:
    """The calls of one turn that have one id, and the results that name it."""

    calls: list[Item] = field(default_factory=list)
    results: list[Item] = field(default_factory=list)


class Flaws:
    def __init__(self, view: RequestView) -> None:
        groups, strays = _group(view.items)
        self.orphans = set() if _has_unseen_calls(view) else set(strays)
        self.unanswered: set[Item] = set()
        self.repeats: dict[Item, list[Item]] = {}
        """For each result of a call that has several, all of them."""
        self.apart: dict[Item, Item] = {}
        """Each result that is not in the turn after its call, with that call."""
        for group in groups:
            self.unanswered.update(group.calls[len(group.results) :])
            if len(group.results) > len(group.calls):
                self.repeats |= dict.fromkeys(group.results, group.results)
            call = group.calls[0]
            self.apart |= {result: call for result in group.results if result.turn > call.turn + 1}
        self.has_shared_ids = any(len(group.calls) > 1 and group.calls[0].call_id for group in groups)
        # Where results need not follow at once, a message for each call is the usual form.
        is_split = any(_splits_calls(*pair) for pair in pairwise(view.request.messages))
        self.has_split_calls = is_split and view.facts.results_follow_calls_at_once
        self.opens_with_call = _opens_with_call(view.items)
        self.has_empty_turn = any(map(_is_empty_turn, view.request.messages))
        self.has_broken_arguments = any(has_broken_arguments(item.block) for item in view.items)
        self.has_no_turn = _has_only_instructions(view)

    def __bool__(self) -> bool:
        of_pairs = self.orphans or self.unanswered or self.repeats or self.apart or self.has_split_calls
        return bool(of_pairs) or self.opens_with_call or self.has_empty_turn

    def are_refused_by(self, facts: RequestFacts) -> bool:
        if self.orphans or self.unanswered or self.has_shared_ids:
            return True
        if facts.results_follow_calls_at_once and (self.apart or self.repeats or self.has_split_calls):
            return True
        if (facts.calls_need_user_turn or facts.user_speaks_first) and self.opens_with_call:
            return True
        if (facts.arguments_are_objects and self.has_broken_arguments) or (facts.needs_a_turn and self.has_no_turn):
            return True
        return self.has_empty_turn and not facts.accepts_blank_text


def has_broken_arguments(block: ContentBlock) -> bool:
    """Whether it is the call of a function with a text for arguments that is neither empty nor a JSON object."""
    if not isinstance(block, ToolUse) or block.kind != ToolKind.FUNCTION:
        return False
    return bool(block.arguments) and type(block.input) is not dict


def lacks_a_turn(sent: RequestView, leg: Leg) -> bool:
    """The request has only instructions, and the upstream needs more."""
    return leg.receiver.requests.needs_a_turn and _has_only_instructions(sent)


def may_refuse_history(sent: RequestView, leg: Leg) -> bool:
    """A gateway need not repair what the API at either end would refuse."""
    flaws = Flaws(sent)
    return any(flaws.are_refused_by(end.requests) for end in leg.ends)


def opening_place(sent: RequestView, received: RequestView, leg: Leg) -> dict[int, Tolerance]:
    """The place of a user turn that was put before the model's first, if the gateway may add one."""
    if not (_needs_opening(sent.items, leg.receiver.requests) or lacks_a_turn(sent, leg)):
        return {}
    first = _first_spoken(received.items)
    if first is None or first.role != USER or len(first.text) > _MAX_OPENING:
        return {}
    return {first.place: OPENING_TURN}


def filled_places(sent: RequestView, received: RequestView, leg: Leg) -> dict[int, Tolerance]:
    """The places of the words that stand in for the user's empty messages."""
    empty = [message for message in sent.request.messages if message.role == USER and _is_empty_turn(message)]
    if not empty or leg.receiver.requests.accepts_blank_text:
        return {}
    own = [item.text for item in sent.items if item.text.strip()]
    spoken = (item for item in received.items if item.role == USER and item.text)
    added = [item for item in spoken if not any(text in item.text for text in own)]
    if len(added) > len(empty) or any(len(item.text) > _MAX_OPENING for item in added):
        return {}
    before = _last_words_before(empty[0], sent.request.messages)
    start = next((item.place for item in received.items if before in item.text), 0)
    return {item.place: FILLED_TURN for item in added if item.place >= start}


def _last_words_before(message: Message, messages: list[Message]) -> str:
    earlier = takewhile(lambda other: other is not message, messages)
    blocks = (block for other in earlier if other.role in (USER, ASSISTANT) for block in other.content)
    return ["", *(block.text.strip() for block in blocks if isinstance(block, Text) and block.text.strip())][-1]


def _needs_opening(items: list[Item], facts: RequestFacts) -> bool:
    first = _first_spoken(items)
    if facts.user_speaks_first and first is not None and first.role == ASSISTANT:
        return True
    return facts.calls_need_user_turn and _opens_with_call(items)


def _has_only_instructions(view: RequestView) -> bool:
    return bool(view.items) and _first_spoken(view.items) is None and not view.settings.stored_state


def _first_spoken(items: list[Item]) -> Item | None:
    return next((item for item in items if item.role != SYSTEM), None)


def _group(items: list[Item]) -> tuple[list[_Answered], list[Item]]:
    """The calls with their results, and the results that name no earlier call."""
    groups: list[_Answered] = []
    latest: dict[str, _Answered] = {}
    strays: list[Item] = []
    for item in items:
        if isinstance(item.block, ToolUse):
            group = latest.get(item.block.id)
            if group is None or group.calls[0].turn != item.turn:
                group = latest[item.block.id] = _Answered()
                groups.append(group)
            group.calls.append(item)
        elif isinstance(item.block, ToolResult):
            group = latest.get(item.block.tool_use_id)
            (strays if group is None else group.results).append(item)
    return groups, strays


def _has_unseen_calls(view: RequestView) -> bool:
    """A result may answer a call that the vendor has stored, or one of a kind that only its protocol has."""
    if view.settings.stored_state:
        return True
    blocks = (item.block for item in view.items if item.role == ASSISTANT)
    unknown = (block for block in blocks if isinstance(block, Opaque | ServerToolUse))
    return any(block not in view.settings.tool_declarations for block in unknown)


def _opens_with_call(items: list[Item]) -> bool:
    first = next((item for item in items if item.role == USER or isinstance(item.block, ToolUse)), None)
    return first is not None and first.role != USER


def _splits_calls(message: Message, following: Message) -> bool:
    return following.role == ASSISTANT and any(isinstance(block, ToolUse) for block in message.content)


def _is_empty_turn(message: Message) -> bool:
    is_empty = all(isinstance(block, Text) and not (block.text or block.signature) for block in message.content)
    return message.role in (USER, ASSISTANT) and is_empty
