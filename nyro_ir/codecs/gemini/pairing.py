"""Gemini's calls and results need not have ids. Those that lack one are paired by name, and then in order."""

from collections import OrderedDict, defaultdict, deque

from nyro_ir.codecs.gemini.content import give_id
from nyro_ir.codecs.shared.ids import mint
from nyro_ir.content import ToolResult, ToolUse
from nyro_ir.request import Message


class _Unanswered:
    """The calls of one name in one step."""

    def __init__(self) -> None:
        self._in_order: OrderedDict[int, ToolUse] = OrderedDict()
        self._by_id: dict[str, deque[ToolUse]] = defaultdict(deque)

    def add(self, call: ToolUse) -> None:
        self._in_order[id(call)] = call
        self._by_id[call.id].append(call)

    def take(self, call_id: str) -> ToolUse | None:
        """The first call with this id, or else with none. A result without an id takes the first of all."""
        if not self._in_order:
            return None
        if call_id:
            calls = self._by_id[call_id] or self._by_id[""]
        else:
            calls = self._by_id[next(iter(self._in_order.values())).id]
        return self._in_order.pop(id(calls.popleft())) if calls else None


def pair_calls(messages: list[Message]) -> None:
    """Give each call and each result an id, the same for those that belong together."""
    if not _lacks_ids(messages):
        return
    calls, without_id = _match_results(messages)
    for number, call in enumerate(calls):
        if not call.id:
            give_id(call, mint("call", call.name, number))
    for number, (result, answered) in enumerate(without_id):
        give_id(result, answered.id if answered else mint("result", result.name, number))


def _lacks_ids(messages: list[Message]) -> bool:
    for message in messages:
        for block in message.content:
            if (type(block) is ToolUse and not block.id) or (type(block) is ToolResult and not block.tool_use_id):
                return True
    return False


def _match_results(messages: list[Message]) -> tuple[list[ToolUse], list[tuple[ToolResult, ToolUse | None]]]:
    """All calls, and each result that has no id with its call. A call that has none takes its result's."""
    waiting: dict[str | None, _Unanswered] = defaultdict(_Unanswered)
    calls: list[ToolUse] = []
    without_id: list[tuple[ToolResult, ToolUse | None]] = []
    answered = False
    for message in messages:
        results = []
        for block in message.content:
            if type(block) is ToolResult:
                results.append(block)
            elif type(block) is ToolUse:
                if answered:
                    # A new step begins, and the calls that the last one left open stay so.
                    waiting.clear()
                    answered = False
                waiting[block.name].add(block)
                calls.append(block)
        # Those that name their call go first, so that no other takes it.
        for result in sorted(results, key=_lacks_id) if results else ():
            answered, call = True, waiting[result.name].take(result.tool_use_id)
            if not result.tool_use_id:
                without_id.append((result, call))
            elif call is not None and not call.id:
                give_id(call, result.tool_use_id)
    return calls, without_id


def _lacks_id(result: ToolResult) -> bool:
    return not result.tool_use_id
