"""The words of a prompt: instructions and texts, who said them, and in what order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise

from nyro_conformance.judge.alterations import with_text_alteration
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import HOISTED, JOINING
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, SYSTEM, TOOL, USER, Item
from nyro_conformance.judge.request.flaws import ONLY_INSTRUCTIONS, lacks_a_turn
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.texts import Position, ReceivedTexts, Stretch
from nyro_conformance.rules import (
    ABSENT,
    MUST,
    SHOULD,
    Change,
    Feature,
    Harm,
    Rule,
    RuleSet,
    Side,
    Tolerance,
    Violation,
)
from nyro_ir.content import Reasoning, Refusal, ToolUse, block_type

RULES = RuleSet(Side.REQUEST, Feature.TEXT, Harm.MEANING, source=sources.TURNS)
INSTRUCTION_LOST = RULES.add(
    "request.instruction.lost",
    MUST,
    Change.LOST,
    "Every system or developer text reaches the upstream.",
    sources.INSTRUCTIONS,
    title="A system instruction never reaches the upstream",
    feature=Feature.INSTRUCTION,
)
INSTRUCTION_MOVED = RULES.add(
    "request.instruction.moved",
    SHOULD,
    Change.MOVED,
    "A later instruction keeps its place, or the cached prefix changes every turn.",
    sources.INSTRUCTIONS,
    title="A later system instruction is moved to the start",
    feature=Feature.INSTRUCTION,
)
INSTRUCTION_TRIMMED = RULES.add(
    "request.instruction.trimmed",
    SHOULD,
    Change.CHANGED,
    "An instruction keeps the whitespace at its ends.",
    sources.INSTRUCTIONS,
    title="A system instruction is trimmed",
    feature=Feature.INSTRUCTION,
)
INSTRUCTIONS_RUN_TOGETHER = RULES.add(
    "request.instruction.run-together",
    SHOULD,
    Change.CHANGED,
    "Instructions that are joined have whitespace between them, or the last word of one runs into the next.",
    sources.INSTRUCTIONS,
    title="System instructions are joined with nothing between them",
    feature=Feature.INSTRUCTION,
)
TEXT_LOST = RULES.add(
    "request.text.lost",
    MUST,
    Change.LOST,
    "Every text of the conversation reaches the upstream.",
    title="A text of the conversation never reaches the upstream",
)
TEXT_CHANGED = RULES.add(
    "request.text.changed",
    MUST,
    Change.CHANGED,
    "A text arrives character for character.",
    title="A text of the conversation is changed",
)
TEXT_INVENTED = RULES.add(
    "request.text.invented",
    MUST,
    Change.INVENTED,
    "The model reads nothing that the client did not send.",
    title="The prompt gains text that the client did not send",
)
ROLE_CHANGED = RULES.add(
    "request.role.changed",
    MUST,
    Change.CHANGED,
    "What one party said is not put in another's mouth.",
    title="A message arrives under another role",
    feature=Feature.ROLE,
)
ORDER_CHANGED = RULES.add(
    "request.order.changed",
    MUST,
    Change.MOVED,
    "Turns, texts, media and calls keep their order.",
    title="Parts of the conversation change places",
    feature=Feature.ORDER,
)
TURN_SORTED = RULES.add(
    "request.order.turn-sorted",
    MUST,
    Change.MOVED,
    "Within a model's turn, texts and calls keep their order.",
    title="Texts and tool calls of an earlier turn change places",
    feature=Feature.ORDER,
)
CALLS_SPLIT = RULES.add(
    "request.order.calls-split",
    SHOULD,
    Change.MOVED,
    "Parallel calls stay in one turn, or the model reads that it saw one result before it made the next call.",
    title="Parallel tool calls are split into turns",
    feature=Feature.ORDER,
)
NO_ATTRIBUTION = RULES.tolerance(
    "attribution-dropped", "Claude Code's attribution block is no instruction, and other vendors have no use for it."
)
BLANK_TEXT = RULES.tolerance("blank-text", "A text of only whitespace may be dropped where an API refuses it.")
TRIMMED_PREFILL = RULES.tolerance(
    "trimmed-prefill", "A prefill may lose the whitespace at its end where an API refuses that."
)
CLOSING_TEXT = RULES.tolerance(
    "closing-text", "Text after a turn's last call may move before the calls: Claude has refused it there."
)
ADDED_LABEL = RULES.tolerance(
    "added-label", "Words may mark a refusal, or what had to become text, where the target has no field for it."
)
SPEAKER_LABEL = RULES.tolerance("speaker-label", "A speaker's name that has no field may be written before the words.")
PADDED_INSTRUCTIONS = RULES.tolerance(
    "padded-instructions", "A gateway that gathers the instructions into one text may end each with a line break."
)


def compare_texts(sent: RequestView, received: RequestView, texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    """Claims each sent text, and notes on its item where it arrived."""
    missing = []
    last_arrival: dict[str, Position] = defaultdict(lambda: (0, 0))
    with_text = [item for item in sent.items if item.text]
    next_texts = {item: later.text for item, later in pairwise(sorted(with_text, key=lambda item: item.role))}
    for item in with_text:
        is_prefill = item is sent.items[-1] and item.role == ASSISTANT
        if not _claim(item, next_texts.get(item, ""), texts, leg, is_prefill=is_prefill):
            missing.append((item, last_arrival[item.role]))
        elif item.arrived:
            last_arrival[item.role] = item.arrived
    leg.tolerates(JOINING, texts.are_regrouped)
    refuses_blank_text = not all(end.requests.accepts_blank_text for end in leg.ends)
    needs_a_turn = lacks_a_turn(sent, leg)
    guide = leg.sender.client.gateway_guide
    # Only what the right copies have left can be a wrong one.
    for item, after in missing:
        if leg.tolerates(NO_ATTRIBUTION, item.role == SYSTEM and guide and guide.is_attribution(item.text)):
            continue
        if leg.tolerates(ONLY_INSTRUCTIONS, needs_a_turn and texts.claim(item.text, (USER,), with_label=True)):
            continue
        if not leg.tolerates(BLANK_TEXT, item.text.isspace() and refuses_blank_text):
            yield _what_became_of(item, after, sent, received, texts)
    yield from _run_together([item for item in with_text if item.role == SYSTEM], sent, received)


def _claim(item: Item, next_text: str, texts: ReceivedTexts, leg: Leg, *, is_prefill: bool) -> bool:
    # Where a refusal has no field of its own, only a label can mark it.
    with_label = isinstance(item.block, Refusal) and not leg.is_native
    found = texts.claim(item.text, (item.role,), with_label=with_label, followed_by=next_text)
    if found is None and is_prefill and not all(end.requests.accepts_space_after_prefill for end in leg.ends):
        found = texts.claim(item.text.rstrip(), (item.role,))
        leg.tolerates(TRIMMED_PREFILL, found)
    if found is not None:
        item.arrived = found.position
        return True
    if item.role == SYSTEM and item.turn and HOISTED.name in leg.carry("instruction.late").rewrites:
        return leg.tolerates(HOISTED, texts.claim(item.text, (USER,), with_label=True))
    return False


def _run_together(instructions: list[Item], sent: RequestView, received: RequestView) -> Iterator[Violation]:
    for earlier, later in pairwise(item for item in instructions if item.arrived):
        place, offset = _arrival(earlier)
        are_touching = _arrival(later) == (place, offset + len(earlier.text))
        if are_touching and not (earlier.text[-1].isspace() or later.text[0].isspace()):
            yield INSTRUCTIONS_RUN_TOGETHER(
                "Two instructions were joined with nothing between them.",
                sent=earlier.text,
                received=earlier.text + later.text,
                sent_at=sent.at(earlier),
                received_at=received.at_place(place),
            )
            return


def _claim_trimmed(item: Item, texts: ReceivedTexts) -> Stretch | None:
    for text in (item.text.rstrip(), item.text.lstrip(), item.text.strip()):
        if text != item.text and (found := texts.claim(text, (item.role,))):
            return found
    return None


def _what_became_of(
    item: Item, after: Position, sent: RequestView, received: RequestView, texts: ReceivedTexts
) -> Violation:
    subject = "An instruction" if item.role == SYSTEM else f"A text of the {item.role}"
    if not item.text.isspace() and (moved := texts.claim(item.text, None, with_label=True)):
        message = f"{subject} arrived with the role {moved.role!r}."
        received_at = received.at_message(received.items[moved.place])
        changed = ROLE_CHANGED(message, sent=item.text, sent_at=sent.at(item), received_at=received_at)
        return changed.about(item.role, f"{subject} arrives under another role")
    if item.role == SYSTEM and (trimmed := _claim_trimmed(item, texts)):
        item.arrived = trimmed.position
        return INSTRUCTION_TRIMMED(
            "An instruction lost the whitespace at its start or end.",
            sent=item.text,
            received=trimmed.text,
            sent_at=sent.at(item),
            received_at=received.at_place(trimmed.place),
        )
    if damaged := texts.claim_likeness(item.text, item.role, after):
        changed = TEXT_CHANGED(
            f"{subject} was changed.",
            sent=item.text,
            received=damaged.text,
            sent_at=sent.at(item),
            received_at=received.at_place(damaged.place),
        )
        return with_text_alteration(changed, item.text, damaged.text)
    lost = INSTRUCTION_LOST if item.role == SYSTEM else TEXT_LOST
    missing = lost(f"{subject} never reached the upstream.", sent=item.text, sent_at=sent.at(item))
    if type(item.block) is Refusal:
        return missing.about("refusal", "The words of an earlier refusal never reach the upstream")
    return missing


def invented_texts(
    sent: RequestView, received: RequestView, texts: ReceivedTexts, open_places: Mapping[int, Tolerance], leg: Leg
) -> Iterator[Violation]:
    """`open_places` are those at which an allowed rewrite may add words."""
    speakers = set() if leg.carry("message.name").owed else {item.speaker for item in sent.items}
    sent_texts = {item.text.strip() for item in sent.items}
    leg.tolerates(ADDED_LABEL, texts.has_labels())
    for extra in texts.unclaimed():
        if extra.place in open_places:
            leg.tolerates(open_places[extra.place])
        elif not leg.tolerates(SPEAKER_LABEL, extra.text.strip(" \n:[]()<>") in speakers):
            what = "A text of the request was copied" if extra.stripped in sent_texts else "Text was added"
            message = f"{what}, with the role {extra.role!r}."
            yield TEXT_INVENTED(message, received=extra.text, received_at=received.at_place(extra.place))
    for extra in texts.padding():
        if extra.place in open_places:
            leg.tolerates(open_places[extra.place])
        elif not leg.tolerates(PADDED_INSTRUCTIONS, extra.role == SYSTEM and not leg.is_native):
            message = f"Whitespace was put round a text with the role {extra.role!r}."
            padded = TEXT_CHANGED(message, received_at=received.at_place(extra.place))
            yield with_text_alteration(padded, "", extra.text)


def compare_order(sent: RequestView, received: RequestView, leg: Leg, free: set[Item]) -> Iterator[Violation]:
    """The calls and results in `free` may stand anywhere."""
    placed = [item for item in sent.items if item.arrived and not item.within and not isinstance(item.block, Reasoning)]
    placed = [item for item in placed if item not in free]
    instructions = [item for item in placed if item.role == SYSTEM]
    early = _results_between_calls(placed)
    spoken = [item for item in placed if item.role != SYSTEM and item not in early]

    def moved(rule: Rule, message: str, item: Item) -> Violation:
        return rule(
            message, sent=item.text or ABSENT, sent_at=sent.at(item), received_at=received.at_place(_arrival(item)[0])
        )

    def swapped(rule: Rule, earlier: Item, later: Item) -> Violation:
        other = "an earlier one" if _kind(later) == _kind(earlier) else f"the {_kind(earlier)}"
        place = f", which was sent at {pointer}" if (pointer := sent.at(earlier)) else ""
        return moved(rule, f"The {_kind(later)} now comes before {other}{place}.", later)

    if swap := _first_swap(instructions) or _swap_in_conversation(spoken):
        yield swapped(ORDER_CHANGED, *swap)
    elif swap := _swap_in_turns([item for item in spoken if item.role != TOOL], leg):
        yield from leg.missed("order.text-and-calls", swapped(TURN_SORTED, *swap))
    elif early:
        message = "Parallel calls were split into turns, with a result between them."
        yield moved(CALLS_SPLIT, message, next(iter(early.values())))
    for item in instructions:
        is_late = received.items[_arrival(item)[0]].turn > 0
        if is_late and not item.turn:
            yield moved(ORDER_CHANGED, "An opening instruction now comes after the conversation has begun.", item)
        elif item.turn and not is_late and not leg.tolerates(HOISTED, leg.carry("instruction.late").rewrites):
            yield moved(INSTRUCTION_MOVED, "A later instruction was moved to the start.", item)


def _results_between_calls(placed: list[Item]) -> dict[Item, Item]:
    """Each result that now stands between its own call and another call of that turn, with the turn's last call."""
    calls: dict[str | None, Item] = {}
    last_calls: dict[int, Item] = {}
    early = {}
    for item in placed:
        if isinstance(item.block, ToolUse):
            calls[item.call_id] = item
            last_calls[item.turn] = max(last_calls.get(item.turn, item), item, key=_arrival)
        elif item.role == TOOL and (call := calls.get(item.call_id)):
            last_call = last_calls[call.turn]
            if _arrival(call) < _arrival(item) < _arrival(last_call):
                early[item] = last_call
    return early


def _swap_in_conversation(spoken: list[Item]) -> tuple[Item, Item] | None:
    """Leaves aside the order of results, which name their calls, and how texts and calls mix in a model's turn."""
    by_turn: list[Item] = []
    for _, group in groupby(spoken, lambda item: item.turn):
        turn = list(group)
        by_turn += turn if turn[0].role == USER else sorted(turn, key=_arrival)
    calls = [item for item in spoken if isinstance(item.block, ToolUse)]
    others = [item for item in spoken if not isinstance(item.block, ToolUse) and item.role != TOOL]
    return _first_swap(by_turn) or _first_swap(calls) or _first_swap(others)


def _swap_in_turns(items: list[Item], leg: Leg) -> tuple[Item, Item] | None:
    swap = _first_swap(items)
    if swap is None or not leg.receiver.requests.calls_end_their_turn:
        return swap
    last_calls = {item.turn: item.place for item in items if isinstance(item.block, ToolUse)}
    swap = _first_swap(item for item in items if item.place <= last_calls.get(item.turn, item.place))
    leg.tolerates(CLOSING_TEXT, swap is None)
    return swap


def _arrival(item: Item) -> Position:
    assert item.arrived is not None
    return item.arrived


def _first_swap(items: Iterable[Item]) -> tuple[Item, Item] | None:
    return next(((one, other) for one, other in pairwise(items) if _arrival(other) < _arrival(one)), None)


def _kind(item: Item) -> str:
    return "instruction" if item.role == SYSTEM else block_type(item.block).replace("_", " ")
