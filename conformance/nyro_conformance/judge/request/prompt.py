"""The words of a prompt: instructions and texts, who said them, and in what order."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.conversation import ASSISTANT, SYSTEM, TOOL, USER, Item
from nyro_conformance.judge.texts import Position, ReceivedTexts
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import Media, Reasoning, Refusal, ToolResult, ToolUse, block_type
from nyro_ir.protocol import ANTHROPIC

RULES = RuleSet(Side.REQUEST, Feature.TEXT, Harm.MEANING)
INSTRUCTION_LOST = RULES.add(
    "request.instruction.lost",
    MUST,
    Change.LOST,
    "Every system or developer text reaches the upstream.",
    feature=Feature.INSTRUCTION,
)
INSTRUCTION_MOVED = RULES.add(
    "request.instruction.moved",
    SHOULD,
    Change.MOVED,
    "A later instruction keeps its place, or the cached prefix changes every turn.",
    feature=Feature.INSTRUCTION,
)
TEXT_LOST = RULES.add("request.text.lost", MUST, Change.LOST, "Every text of the conversation reaches the upstream.")
TEXT_CHANGED = RULES.add("request.text.changed", MUST, Change.CHANGED, "A text arrives character for character.")
TEXT_INVENTED = RULES.add(
    "request.text.invented", MUST, Change.INVENTED, "The model reads nothing that the client did not send."
)
ROLE_CHANGED = RULES.add(
    "request.role.changed",
    MUST,
    Change.CHANGED,
    "What one party said is not put in another's mouth.",
    feature=Feature.ROLE,
)
ORDER_CHANGED = RULES.add(
    "request.order.changed",
    MUST,
    Change.MOVED,
    "Turns, texts, media and calls keep their order.",
    feature=Feature.ORDER,
)
TURN_SORTED = RULES.add(
    "request.order.turn-sorted",
    MUST,
    Change.MOVED,
    "Within a model's turn, texts and calls keep their order.",
    feature=Feature.ORDER,
)


def collect_texts(received: list[Item]) -> ReceivedTexts:
    return ReceivedTexts((item.role, item.place, item.text) for item in received if item.text)


def compare_texts(sent: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    """Claims each sent text, and notes on its item where it arrived."""
    missing = []
    last_arrival: dict[str, Position] = defaultdict(lambda: (0, 0))
    for item in sent:
        if item.text and not _claim(item, texts, leg, is_prefill=item is sent[-1] and item.role == ASSISTANT):
            missing.append((item, last_arrival[item.role]))
        elif item.arrived:
            last_arrival[item.role] = item.arrived
    # Only what the right copies have left can be a wrong one.
    for item, after in missing:
        if item.text.isspace() and ANTHROPIC in leg:
            continue  # The API refuses blank text.
        whose = f"A text of the {item.role}" if item.role != SYSTEM else "An instruction"
        if not item.text.isspace() and (moved := texts.claim(item.text, None, with_label=True)):
            yield ROLE_CHANGED(f"{whose} arrived with the role {moved.role!r}.", sent=item.text)
        elif damaged := texts.claim_likeness(item.text, item.role, after):
            yield TEXT_CHANGED(f"{whose} was changed.", sent=item.text, received=damaged.text)
        else:
            lost = INSTRUCTION_LOST if item.role == SYSTEM else TEXT_LOST
            yield lost(f"{whose} never reached the upstream.", sent=item.text)


def _claim(item: Item, texts: ReceivedTexts, leg: Leg, *, is_prefill: bool) -> bool:
    # Where a refusal has no field of its own, only a label can mark it.
    found = texts.claim(item.text, (item.role,), with_label=isinstance(item.block, Refusal) and not leg.is_native)
    if found is None and is_prefill and ANTHROPIC in leg and item.text.strip():
        # The API refuses a prefill that ends in whitespace.
        found = texts.claim(item.text.rstrip(), (item.role,))
    if found is not None:
        item.arrived = found.position
    elif item.role == SYSTEM and item.turn and "hoisted" in leg.carry("instruction.late").rewrites:
        return texts.claim(item.text, (USER,), with_label=True) is not None
    return found is not None


def invented_texts(sent: list[Item], texts: ReceivedTexts, free: Container[int], leg: Leg) -> Iterator[Violation]:
    """`free` has the places at which an allowed rewrite may add words of its own."""
    # Where a speaker's name has no field, it can only be written before the words.
    labels = {item.speaker for item in sent if not leg.carry("message.name").owed}
    for extra in texts.unclaimed():
        if extra.place not in free and extra.text.strip(" \n:[]()<>") not in labels:
            yield TEXT_INVENTED(f"Text was added with the role {extra.role!r}.", received=extra.text)
    for extra in texts.padding():
        # Gateways that gather the instructions into one text often end each with a line break.
        if extra.place not in free and (leg.is_native or extra.role != SYSTEM):
            yield TEXT_CHANGED(f"Whitespace was put round a text with the role {extra.role!r}.", received=extra.text)


def compare_order(sent: list[Item], received: list[Item], leg: Leg) -> Iterator[Violation]:
    placed = [item for item in sent if item.arrived and item.within is None and not isinstance(item.block, Reasoning)]
    instructions = [item for item in placed if item.role == SYSTEM]
    spoken = [item for item in placed if item.role != SYSTEM]
    turns = [list(turn) for _, turn in groupby(spoken, lambda item: item.turn)]
    # Results name their calls, so their order is free. A model's own turn is looked at below.
    loose = [item for turn in turns for item in (sorted(turn, key=_arrival) if turn[0].role != USER else turn)]
    calls = [item for item in spoken if isinstance(item.block, ToolUse)]
    others = [item for item in spoken if not isinstance(item.block, ToolUse) and item.role != TOOL]
    if swap := _swapped(instructions) or _swapped(loose) or _swapped(calls) or _swapped(others):
        yield ORDER_CHANGED(f"The {_kind(swap[1])} now comes before the {_kind(swap[0])}.", sent=_gist(swap[1]))
    elif leg.carry("order.text-and-calls").owed and (swap := _swapped(item for item in spoken if item.role != TOOL)):
        yield TURN_SORTED(f"The {_kind(swap[1])} now comes before the {_kind(swap[0])}.", sent=_gist(swap[1]))
    for item in instructions:
        is_late = received[_arrival(item)[0]].turn > 0
        if is_late and not item.turn:
            yield ORDER_CHANGED("An opening instruction now comes after the conversation has begun.", sent=item.text)
        elif item.turn and not is_late and not leg.carry("instruction.late").rewrites:
            yield INSTRUCTION_MOVED("A later instruction was moved to the start.", sent=item.text)


def _arrival(item: Item) -> tuple[int, int]:
    assert item.arrived is not None
    return item.arrived


def _swapped(items: Iterable[Item]) -> tuple[Item, Item] | None:
    return next(((one, other) for one, other in pairwise(items) if _arrival(other) < _arrival(one)), None)


def _kind(item: Item) -> str:
    kind = "instruction" if item.role == SYSTEM else block_type(item.block).replace("_", " ")
    return f"{kind} of turn {item.turn}" if item.turn else kind


def _gist(item: Item) -> Any:
    block = item.block
    if isinstance(block, Media):
        return block.source.data or block.source.url
    return block.id if isinstance(block, ToolUse) else block.tool_use_id if isinstance(block, ToolResult) else item.text
