"""Tool calls, which are compared alike in a request's history and in a response."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from typing import Any

from nyro_conformance.judge.alterations import with_value_alteration
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.normalisations import JSON_TEXT, NEW_IDS
from nyro_conformance.judge.pairing import Match, json_key, pair_up, unpaired
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.pointers import same_json
from nyro_conformance.rules import ABSENT, MUST, Change, Feature, Harm, RuleSet, Violation
from nyro_ir.content import ToolKind, ToolUse
from nyro_ir.request import ToolSpec


class CallRules:
    def __init__(self, rules: RuleSet, reader: str, source: str | None = None) -> None:
        side = rules.side
        self._reader = reader
        self._lost = rules.add(
            f"{side}.tool-call.lost",
            MUST,
            Change.LOST,
            f"Every tool call reaches the {reader}.",
            source,
            title=f"A tool call never reaches the {reader}",
            feature=Feature.TOOL_CALL,
        )
        self._invented = rules.add(
            f"{side}.tool-call.invented",
            MUST,
            Change.INVENTED,
            "No call is added or repeated.",
            source,
            title=f"The {reader} gets a tool call that nobody made",
            feature=Feature.TOOL_CALL,
        )
        self._renamed = rules.add(
            f"{side}.tool-call.renamed",
            MUST,
            Change.CHANGED,
            "A call names its tool as the tool list does.",
            source,
            title=f"A tool call reaches the {reader} under another name",
            feature=Feature.TOOL_CALL,
        )
        self.arguments = rules.add(
            f"{side}.tool-call.arguments-changed",
            MUST,
            Change.CHANGED,
            "A call's arguments keep their JSON value.",
            source,
            title=f"A tool call reaches the {reader} with other arguments",
            feature=Feature.TOOL_CALL,
        )
        self._ids = rules.add(
            f"{side}.tool-call.id-unusable",
            MUST,
            Change.INVALID,
            "Each call has an id of its own for its result to name.",
            source,
            title=f"A tool call reaches the {reader} without an id of its own",
            feature=Feature.CALL_ID,
            harm=Harm.BREAKAGE,
        )

    @staticmethod
    def pair(sent: list[ToolUse], received: list[ToolUse]) -> dict[int, int]:
        """Ids may be regenerated, so they only break ties."""
        return pair_up(
            sent,
            received,
            Match(lambda call: (call.name, _input_key(call)), same_input),
            Match(lambda call: call.id),
            Match(lambda call: call.name),
            Match(_input_key, same_input),
        )

    def compare(
        self,
        sent: list[ToolUse],
        received: list[ToolUse],
        pairs: dict[int, int],
        names: list[str],
        at: BlockPointers,
        hosted: Container[str | None] = (),
        mended: Container[int] = (),
    ) -> Iterator[Violation]:
        """`names` has the name that each sent call should arrive under, and `hosted` the tools that the vendor ran.

        `mended` has the indexes of the sent calls whose arguments could not stay as they were.
        """
        keeps_plain = all(index in pairs for index, call in enumerate(sent) if call.kind == ToolKind.FUNCTION)
        for index, call in enumerate(sent):
            label = f"call {index + 1} ({call.name})"
            if index in pairs:
                other = received[pairs[index]]
                yield from self._compare_name(label, call, other, names[index], at)
                if index not in mended:
                    yield from self._compare_arguments(label, call, other, at)
            else:
                message = f"Tool {label} never reached the {self._reader}."
                lost = self._lost(message, sent=_input(call), sent_at=at.sent(call))
                title = f"A call of a tool that is no plain function never reaches the {self._reader}"
                yield lost.about("other-kind", title) if keeps_plain else lost
        for index in unpaired(received, pairs):
            extra = received[index]
            message = f"A call of {extra.name!r} was added." if extra.name else "A call with no name was added."
            if extra.name and extra.name in hosted:
                message = f"The vendor has already run {extra.name!r}, but the {self._reader} got it as a call to run."
            yield self._invented(message, received=_input(extra), received_at=at.received(extra))
        # An added call that has no name is a stray piece, and has no id for the same reason.
        paired = set(pairs.values())
        yield from self._compare_ids(sent, [one for n, one in enumerate(received) if one.name or n in paired], at)

    def compare_kinds(
        self, sent: list[ToolUse], received: list[ToolUse], pairs: dict[int, int], at: BlockPointers
    ) -> Iterator[Violation]:
        """A client finds its tool by the call's kind and namespace as well as by its name."""
        for index, counterpart in pairs.items():
            call, other = sent[index], received[counterpart]
            if call.name == other.name and _kind(call) != _kind(other):
                # A namespace is known from the request, so it may be in neither of the messages that are quoted.
                how, is_same_kind = _how_arrived(call, other), call.kind == other.kind
                yield self._renamed(
                    f"The call of {call.name!r} is for {_kind_in_words(call)}, but arrived {how}.",
                    sent=ABSENT if is_same_kind else str(call.kind),
                    received=ABSENT if is_same_kind else str(other.kind),
                    sent_at=at.sent(call),
                    received_at=at.received(other),
                ).about("kind", f"A tool call reaches the {self._reader} without its tool's kind or namespace")

    def _compare_name(
        self, label: str, call: ToolUse, other: ToolUse, name: str, at: BlockPointers
    ) -> Iterator[Violation]:
        if other.name != name:
            message = f"Tool {label} now names {other.name!r}." if other.name else f"Tool {label} lost its name."
            if other.name == call.name:
                message = f"Tool {label} kept its name, though its tool is offered as {name!r}."
            yield self._renamed(
                message,
                sent=call.name,
                received=other.name,
                sent_at=at.sent(call),
                received_at=at.received(other),
            )

    def _compare_arguments(self, label: str, call: ToolUse, other: ToolUse, at: BlockPointers) -> Iterator[Violation]:
        if not same_input(call, other):
            how = explain(_input(call), other.input) if other.input is not None else "They are no longer JSON."
            changed = self.arguments(
                f"The arguments of {label} changed. {how}",
                sent=_input(call),
                received=_input(other),
                sent_at=at.sent(call),
                received_at=at.received(other),
            )
            yield with_value_alteration(changed, _input(call), _input(other))

    def _compare_ids(self, sent: list[ToolUse], received: list[ToolUse], at: BlockPointers) -> Iterator[Violation]:
        """Ids that came in missing or repeated are not the gateway's doing."""
        given = Counter(call.id for call in sent)
        most_given = max(given.values(), default=1)
        last_with_id = {call.id: call for call in received}
        for call_id, count in Counter(call.id for call in received).items():
            if not call_id and not given[""]:
                missing = self._ids("A call has no id.", received_at=at.received(last_with_id[call_id]))
                yield missing.about("missing", f"A tool call reaches the {self._reader} with no id")
            elif call_id and count > most_given:
                shared = self._ids(
                    f"{count} calls share the id {call_id!r}.", received_at=at.received(last_with_id[call_id])
                )
                yield shared.about("shared", f"Tool calls reach the {self._reader} with the same id")


def note_call_tolerances(sent: list[ToolUse], received: list[ToolUse], pairs: dict[int, int], leg: Leg) -> None:
    """Records how the paired calls differ without fault."""
    for index, counterpart in pairs.items():
        call, other = sent[index], received[counterpart]
        leg.tolerates(NEW_IDS, call.id != other.id)
        if call.arguments and other.arguments and call.arguments != other.arguments:
            leg.tolerates(JSON_TEXT, same_input(call, other))


def namespace_of(named: ToolUse | ToolSpec) -> str | None:
    """A tool that is in no namespace is in `functions`, and Codex runs a call that says either."""
    return None if named.namespace == "functions" else named.namespace


def full_name(named: ToolUse | ToolSpec) -> str:
    """Tools of one name may stand in several namespaces."""
    return f"{named.namespace}.{named.name}" if namespace_of(named) else named.name


def _kind(call: ToolUse) -> str:
    return f"{call.kind} {call.namespace}" if namespace_of(call) else str(call.kind)


def _kind_in_words(call: ToolUse) -> str:
    namespace = f" of the namespace {call.namespace!r}" if call.namespace else ""
    return "the client's search for tools" if call.kind == ToolKind.SEARCH else f"a {call.kind} tool{namespace}"


def _how_arrived(call: ToolUse, other: ToolUse) -> str:
    if call.kind == other.kind and not other.namespace:
        return "with no namespace"
    return f"as one for {_kind_in_words(other)}"


def _input(call: ToolUse) -> Any:
    return call.arguments if call.input is None else call.input


def _input_key(call: ToolUse) -> Hashable:
    """Equal for the same input, also where a free text has become the one argument of a function."""
    value = call.input
    if value is None:
        return json_key({}) if call.arguments_text() == "{}" else call.arguments_text()
    if type(value) is dict and len(value) == 1:
        (only,) = value.values()
        if type(only) is str:
            return only
    return value if type(value) is str else json_key(value)


def same_input(sent: ToolUse, received: ToolUse) -> bool:
    if sent.kind == ToolKind.CUSTOM and received.kind != sent.kind and type(received.input) is dict:
        return list(received.input.values()) == [sent.input]
    if sent.input is None:
        return sent.arguments_text() == received.arguments_text()
    return same_json(sent.input, received.input)
