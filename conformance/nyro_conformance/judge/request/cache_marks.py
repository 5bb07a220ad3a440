"""The breakpoints of the prompt cache."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import HOISTED
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, SYSTEM, Item
from nyro_conformance.judge.request.fields import UNDOCUMENTED_LOST
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import CacheControl, CacheTtl, Text, ToolResult, ToolUse, block_type

RULES = RuleSet(Side.REQUEST, Feature.CACHE, Harm.COST, source=sources.CACHE_MARKS)
LOST = RULES.add(
    "request.cache-mark.lost",
    MUST,
    Change.LOST,
    "A cache breakpoint keeps its block and its lifetime. In a router's dialect, if one on a part arrives, all do.",
    title="A cache breakpoint is lost or changed",
)
DIALECT_LOST = RULES.add(
    "request.cache-mark.dialect-lost",
    SHOULD,
    Change.LOST,
    "A breakpoint that a client wrote in a router's dialect reaches an upstream that has them.",
    "CacheControlEphemeral in @anthropic-ai/sdk, which no type of openai has",
    title="A cache breakpoint in a router's dialect is lost",
)
INVENTED = RULES.add(
    "request.cache-mark.invented",
    SHOULD,
    Change.INVENTED,
    "An added cache breakpoint changes the bill.",
    title="A cache breakpoint is added unasked",
)


@dataclass(frozen=True, kw_only=True)
class _Breakpoint:
    """It caches all before it, and blocks may be regrouped, so it is known by its turn and by how its block ends."""

    lifetime: str
    tool: str | None = None
    turn: int = 0
    last_word: str | None = None
    block_type: str | None = None
    """For a block that has no words."""
    call_number: int | None = None
    pointer: str | None = field(compare=False)
    is_on_instruction: bool = field(default=False, compare=False)

    @property
    def place(self) -> str:
        if self.tool is not None:
            return f"the tool {self.tool!r}"
        turn = f"turn {self.turn}" if self.turn else "the instructions"
        end = repr(self.last_word) if self.last_word else f"the {self.block_type}"
        call = f" of call {self.call_number}" if self.call_number else ""
        return f"{turn} (after {end}{call})"


def compare_cache_marks(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    if not (_has_marks(sent) or _has_marks(received)):
        return
    carry = leg.carry("cache-mark")
    # A protocol that has breakpoints only as a dialect has them only in a case that was written for it.
    is_written_for_client = carry.sent and sent.request.vendor.protocol == leg.source
    were_sent = leg.sender.carry["cache-mark"] == "must" or is_written_for_client
    ours, theirs = _both_breakpoints(sent, received)
    ours = _following_hoisted(ours, theirs, leg)
    missing = ours - theirs if were_sent else Counter()
    # In a dialect they are meant for a target that has them, so they are owed there.
    if missing and (leg.receiver.carry["cache-mark"] == "must" or carry.wished):
        rule = LOST
        if not carry.owed and not _knows_dialect(sent, theirs):
            rule = UNDOCUMENTED_LOST if leg.is_native else DIALECT_LOST
        for mark in missing:
            how, received_at = _fate(mark, list(theirs - ours))
            message = f"The {mark.lifetime} breakpoint on {mark.place} {how}."
            yield rule(message, sent_at=mark.pointer, received_at=received_at)
        return
    arrived_parts = _marked_parts(received)
    for mark in _without_lifetimes(missing) - arrived_parts:
        yield from leg.missed(
            "cache-mark", LOST("A cache breakpoint never reached the upstream.", sent_at=mark.pointer)
        )
    sent_parts = _marked_parts(sent)
    if not leg.is_native:
        for mark in sent_parts - arrived_parts - _without_lifetimes(theirs):
            lost = LOST(f"The breakpoint on {mark.place} never reached the upstream.", sent_at=mark.pointer)
            yield from leg.missed("cache-breakpoint", lost)
    # Some routers take a breakpoint on a whole message.
    on_messages = sum("cache_control" in message.extra for message in sent.request.messages)
    if theirs.total() > (ours.total() if were_sent else 0) + sent_parts.total() + on_messages:
        for mark in theirs - ours:
            yield INVENTED(f"A {mark.lifetime} breakpoint was added on {mark.place}.", received_at=mark.pointer)


def _both_breakpoints(sent: RequestView, received: RequestView) -> tuple[Counter[_Breakpoint], Counter[_Breakpoint]]:
    """Anthropic has refused a breakpoint within a result, so one may stand there only if the client put it there."""
    ours, theirs = _breakpoints(sent), _breakpoints(received)
    if inner := _within_results(sent):
        return ours | inner, theirs | _within_results(received)
    return ours, theirs


def _knows_dialect(sent: RequestView, theirs: Counter[_Breakpoint]) -> bool:
    """Whether a breakpoint in the middle of the instructions arrived. No gateway puts one there by itself."""
    inner = [item for item in sent.items if item.turn == 0][:-1]
    marks = _on_blocks(sent, {item: "" for item in inner if item.block.cache_control})
    return bool(marks & _without_lifetimes(theirs))


def _has_marks(view: RequestView) -> bool:
    key = view.facts.breakpoint_key
    parts = [*view.request.tools, *(item.block for item in view.items)]
    return any(part.cache_control or key in part.extra for part in parts) or any(map(_inner_control, view.items))


def _inner_control(item: Item) -> CacheControl | None:
    """One on the text that ends a result caches as much as one on the result, and Chat has only that place."""
    block = item.block
    if type(block) is ToolResult and block.content and type(block.content[-1]) is Text:
        return block.content[-1].cache_control
    return None


def _following_hoisted(ours: Counter[_Breakpoint], theirs: Counter[_Breakpoint], leg: Leg) -> Counter[_Breakpoint]:
    """A later instruction that is moved takes its breakpoint with it."""
    if HOISTED.name not in leg.carry("instruction.late").rewrites:
        return ours
    followed = ours.copy()
    for mark in ours - theirs:
        moved = next((other for other in theirs - followed if replace(other, turn=mark.turn) == mark), None)
        if moved is not None and leg.tolerates(HOISTED, mark.is_on_instruction and mark.turn):
            followed = followed - Counter([mark]) + Counter([moved])
    return followed


def _fate(mark: _Breakpoint, added: list[_Breakpoint]) -> tuple[str, str | None]:
    """What became of a breakpoint that is missing, and the pointer of the one that stands for it."""
    for other in added:
        if other.place == mark.place:
            return f"now lasts {other.lifetime}", other.pointer
    if added:
        return f"is gone, and there is one on {added[0].place}", added[0].pointer
    return "was dropped", None


def _breakpoints(view: RequestView) -> Counter[_Breakpoint]:
    marks = [
        _Breakpoint(
            lifetime=_lifetime(tool.cache_control), tool=tool.name, pointer=_mark_at(view, view.places.of_tool(tool))
        )
        for tool in view.request.tools
        if tool.cache_control
    ]
    lifetimes = {item: _lifetime(item.block.cache_control) for item in view.items if item.block.cache_control}
    return Counter(marks) + _on_blocks(view, lifetimes)


def _within_results(view: RequestView) -> Counter[_Breakpoint]:
    return _on_blocks(view, {item: _lifetime(control) for item in view.items if (control := _inner_control(item))})


def _marked_parts(view: RequestView) -> Counter[_Breakpoint]:
    """The breakpoints of a protocol that has lifetimes of its own. Not all have a place for one in the model's turn."""
    key = view.facts.breakpoint_key
    marked = [item for item in view.items if key and item.block.extra.get(key) and item.role != ASSISTANT]
    return _on_blocks(view, dict.fromkeys(marked, ""))


def _without_lifetimes(marks: Counter[_Breakpoint]) -> Counter[_Breakpoint]:
    return Counter(replace(mark, lifetime="") for mark in marks.elements())


def _on_blocks(view: RequestView, lifetimes: dict[Item, str]) -> Counter[_Breakpoint]:
    marks = []
    call_numbers = _call_numbers(view.items)
    for item, lifetime in lifetimes.items():
        words = item.text.split()
        mark = _Breakpoint(
            lifetime=lifetime,
            turn=item.turn,
            last_word=words[-1] if words else None,
            block_type=None if words else block_type(item.block),
            call_number=call_numbers.get(item.call_id),
            pointer=_mark_at(view, view.at(item)),
            is_on_instruction=item.role == SYSTEM,
        )
        marks.append(mark)
    return Counter(marks)


def _mark_at(view: RequestView, block_at: str | None) -> str | None:
    keys = [key for key in ("cache_control", view.facts.breakpoint_key) if key]
    holder = view.places.around(block_at, lambda node: any(key in node for key in keys))
    return view.places.of_path(*keys, below=holder) or block_at


def _call_numbers(items: list[Item]) -> dict[str | None, int]:
    numbers: dict[str | None, int] = {}
    for number, call in enumerate((item for item in items if isinstance(item.block, ToolUse)), 1):
        numbers.setdefault(call.call_id, number)
    return numbers


def _lifetime(control: CacheControl) -> str:
    return "1h" if control.ttl == CacheTtl.EPHEMERAL_1H else "5m"
