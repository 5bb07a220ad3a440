"""Tool calls, which are compared alike in a request's history and in an answer."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.findings import MUST, Violation, rule
from nyro_conformance.pointers import same_json
from nyro_ir.content import ToolKind, ToolUse

S = TypeVar("S")
R = TypeVar("R")


def pair_up(sent: list[S], received: list[R], *tests: Callable[[S, R], bool]) -> dict[int, int]:
    """The index of each sent item's counterpart. Each test pairs, in order, what the stricter ones before it left."""
    pairs: dict[int, int] = {}
    free = dict(enumerate(received))
    for test in tests:
        for index, item in enumerate(sent):
            if index not in pairs:
                found = next((number for number, candidate in free.items() if test(item, candidate)), None)
                if found is not None:
                    pairs[index] = found
                    del free[found]
    return dict(sorted(pairs.items()))


class CallRules:
    def __init__(self, leg: str, reader: str) -> None:
        self._reader = reader
        self._lost = rule(f"{leg}.tool-call.lost", MUST, f"Every tool call reaches the {reader}.")
        self._invented = rule(f"{leg}.tool-call.invented", MUST, "No call is added or repeated.")
        self._renamed = rule(f"{leg}.tool-call.renamed", MUST, "A call names its tool as the tool list does.")
        self.arguments = rule(f"{leg}.tool-call.arguments-changed", MUST, "A call's arguments keep their JSON value.")
        self._ids = rule(f"{leg}.tool-call.id-unusable", MUST, "Each call has an id of its own for its result to name.")

    @staticmethod
    def pair(sent: list[ToolUse], received: list[ToolUse]) -> dict[int, int]:
        """Ids may be regenerated, so they only break ties."""
        return pair_up(
            sent,
            received,
            lambda one, other: one.name == other.name and _same_input(one, other),
            lambda one, other: one.id == other.id,
            lambda one, other: one.name == other.name,
            _same_input,
        )

    def compare(
        self, sent: list[ToolUse], received: list[ToolUse], pairs: dict[int, int], names: Mapping[str, str]
    ) -> Iterator[Violation]:
        """`names` has the tools that had to be renamed on this leg."""
        for index, call in enumerate(sent):
            label = f"call {index + 1} ({call.name})"
            if index not in pairs:
                yield self._lost(f"Tool {label} never reached the {self._reader}.", sent=_input(call))
                continue
            other = received[pairs[index]]
            if other.name != names.get(call.name, call.name):
                yield self._renamed(f"Tool {label} names another tool.", sent=call.name, received=other.name)
            if not _same_input(call, other):
                how = "They are not JSON." if other.input is None else explain(_input(call), other.input)
                yield self.arguments(
                    f"The arguments of {label} changed. {how}", sent=_input(call), received=_input(other)
                )
        for index in sorted(set(range(len(received))) - set(pairs.values())):
            extra = received[index]
            yield self._invented(f"A call of {extra.name!r} was added.", received=_input(extra))
        # Ids that came in missing or repeated are not the gateway's doing.
        given = Counter(call.id for call in sent)
        for call_id, count in Counter(call.id for call in received).items():
            if not call_id and not given[""]:
                yield self._ids("A call has no id.")
            elif call_id and count > max(given.values(), default=1):
                yield self._ids(f"{count} calls share one id.")

    def compare_kinds(self, sent: list[ToolUse], received: list[ToolUse], pairs: dict[int, int]) -> Iterator[Violation]:
        """A client finds its tool by the call's kind and namespace as well as by its name."""
        for one, other in ((sent[index], received[twin]) for index, twin in pairs.items()):
            if one.name == other.name and (one.kind, one.namespace) != (other.kind, other.namespace):
                ours, theirs = (" ".join(filter(None, (call.kind, call.namespace))) for call in (one, other))
                yield self._renamed(f"The call of {one.name!r} is of another kind of tool.", sent=ours, received=theirs)


def _input(call: ToolUse) -> Any:
    return call.arguments if call.input is None else call.input


def _same_input(sent: ToolUse, received: ToolUse) -> bool:
    if sent.kind == ToolKind.CUSTOM and received.kind != sent.kind and type(received.input) is dict:
        return list(received.input.values()) == [sent.input]
    if sent.input is None:
        return sent.arguments_text() == received.arguments_text()
    return same_json(sent.input, received.input)
