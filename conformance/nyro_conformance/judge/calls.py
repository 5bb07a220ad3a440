"""Tool calls, which are compared alike in a request's history and in an answer."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.pairing import Match, json_key, pair_up, unpaired
from nyro_conformance.pointers import same_json
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Violation
from nyro_ir.content import ToolKind, ToolUse


class CallRules:
    def __init__(self, rules: RuleSet, reader: str) -> None:
        leg = rules.side
        self._reader = reader
        self._lost = rules.add(
            f"{leg}.tool-call.lost",
            MUST,
            Change.LOST,
            f"Every tool call reaches the {reader}.",
            feature=Feature.TOOL_CALL,
        )
        self._invented = rules.add(
            f"{leg}.tool-call.invented",
            MUST,
            Change.INVENTED,
            "No call is added or repeated.",
            feature=Feature.TOOL_CALL,
        )
        self._renamed = rules.add(
            f"{leg}.tool-call.renamed",
            MUST,
            Change.CHANGED,
            "A call names its tool as the tool list does.",
            feature=Feature.TOOL_CALL,
        )
        self.arguments = rules.add(
            f"{leg}.tool-call.arguments-changed",
            MUST,
            Change.CHANGED,
            "A call's arguments keep their JSON value.",
            feature=Feature.TOOL_CALL,
        )
        self._ids = rules.add(
            f"{leg}.tool-call.id-unusable",
            MUST,
            Change.INVALID,
            "Each call has an id of its own for its result to name.",
            feature=Feature.CALL_ID,
            harm=Harm.BREAKAGE,
        )

    @staticmethod
    def pair(sent: list[ToolUse], received: list[ToolUse]) -> dict[int, int]:
        """Ids may be regenerated, so they only break ties."""
        return pair_up(
            sent,
            received,
            Match(lambda call: (call.name, _input_key(call)), _same_input),
            Match(lambda call: call.id),
            Match(lambda call: call.name),
            Match(_input_key, _same_input),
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
        for index in unpaired(received, pairs):
            extra = received[index]
            yield self._invented(f"A call of {extra.name!r} was added.", received=_input(extra))
        # Ids that came in missing or repeated are not the gateway's doing.
        given = Counter(call.id for call in sent)
        most_given = max(given.values(), default=1)
        for call_id, count in Counter(call.id for call in received).items():
            if not call_id and not given[""]:
                yield self._ids("A call has no id.")
            elif call_id and count > most_given:
                yield self._ids(f"{count} calls share one id.")

    def compare_kinds(self, sent: list[ToolUse], received: list[ToolUse], pairs: dict[int, int]) -> Iterator[Violation]:
        """A client finds its tool by the call's kind and namespace as well as by its name."""
        for one, other in ((sent[index], received[twin]) for index, twin in pairs.items()):
            if one.name == other.name and (one.kind, one.namespace) != (other.kind, other.namespace):
                ours, theirs = (" ".join(filter(None, (call.kind, call.namespace))) for call in (one, other))
                yield self._renamed(f"The call of {one.name!r} is of another kind of tool.", sent=ours, received=theirs)


def _input(call: ToolUse) -> Any:
    return call.arguments if call.input is None else call.input


def _input_key(call: ToolUse) -> Hashable:
    """Equal for the same input, also where a free text has become the one argument of a function."""
    value = call.input
    if value is None:
        return json_key({}) if call.arguments_text() == "{}" else call.arguments_text()
    if type(value) is dict and len(value) == 1 and type(text := next(iter(value.values()))) is str:
        return text
    return value if type(value) is str else json_key(value)


def _same_input(sent: ToolUse, received: ToolUse) -> bool:
    if sent.kind == ToolKind.CUSTOM and received.kind != sent.kind and type(received.input) is dict:
        return list(received.input.values()) == [sent.input]
    if sent.input is None:
        return sent.arguments_text() == received.arguments_text()
    return same_json(sent.input, received.input)
