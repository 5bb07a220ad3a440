"""Earlier calls and their results, in a request."""

import re
from collections.abc import Iterator

from nyro_conformance.judge.alterations import with_text_alteration
from nyro_conformance.judge.calls import CallRules, full_name, note_call_tolerances
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import (
    JOINING,
    JSON_TEXT,
    RESULT_WRAPPING,
    is_encoded_again,
    result_key,
    same_result,
)
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, Item, counterpart, result_texts
from nyro_conformance.judge.request.flaws import (
    CALL_DROPPED,
    CALL_RESTORED,
    ORPHAN_DROPPED,
    REPEAT_RESOLVED,
    REUNITED,
    Flaws,
    has_broken_arguments,
)
from nyro_conformance.judge.request.prompt import ROLE_CHANGED
from nyro_conformance.judge.request.tools import RENAMED, ToolComparison, fits_both_ends
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.texts import ReceivedTexts, has_whole, joins
from nyro_conformance.rules import MUST, Change, Feature, Harm, Rule, RuleSet, Side, Tolerance, Violation
from nyro_ir.content import Media, SearchResult, ServerToolUse, ToolResult, ToolUse
from nyro_ir.jsonio import dumps_text

RULES = RuleSet(Side.REQUEST, Feature.TOOL_RESULT, Harm.MEANING, source=sources.RESULTS)
CALLS = CallRules(RULES, "upstream", sources.CALLS)
LOST = RULES.add(
    "request.tool-result.lost",
    MUST,
    Change.LOST,
    "Every tool result reaches the upstream as a result.",
    title="A tool result never reaches the upstream",
)
CHANGED = RULES.add(
    "request.tool-result.changed",
    MUST,
    Change.CHANGED,
    "A result keeps its content, and whether it is an error.",
    title="A tool result is changed",
)
MISPAIRED = RULES.add(
    "request.tool-result.mispaired",
    MUST,
    Change.MOVED,
    "A result still answers the call that it answered.",
    title="A tool result is paired with the wrong call",
)
INVENTED = RULES.add(
    "request.tool-result.invented",
    MUST,
    Change.INVENTED,
    "No result is added or repeated.",
    title="A tool result is added or repeated",
)
RESULT_LABEL = RULES.tolerance(
    "result-label",
    "Words in a tool result may stand in for its error flag or its sources, or label its media or their new place.",
)
EMPTY_IN_WORDS = RULES.tolerance(
    "empty-result-in-words", "Between protocols, an empty result may say that it is empty, and nothing else."
)
ORPHAN_AS_TEXT = RULES.tolerance("orphan-as-text", "A result that answers no call may become text: the APIs refuse it.")
FILLED_RESULT = RULES.tolerance(
    "filled-result", "A call that the client left without a result may be given one: the APIs demand it."
)
HOSTED_AS_CALL = RULES.tolerance(
    "hosted-as-call", "A call that one vendor ran may be shown to another as an ordinary call and its result."
)
FOUND_IN_WORDS = RULES.tolerance(
    "found-tools-in-words", "Between protocols, the tools that a search found may be told to the model in any words."
)
ARGUMENTS_AS_OBJECT = RULES.tolerance(
    "arguments-as-object", "Where arguments have to be an object, any object may stand in for those that are not one."
)


_MAX_LABEL = 200
"""How many characters may label each piece of media that stays in its result."""
_SAYS_EMPTY = re.compile(r"\W*(?:empty(?:content|output|response|result)?|no(?:content|output))\W*", re.IGNORECASE)
"""For the key of a result, which has no whitespace."""


class _Result:
    def __init__(self, item: Item, block: ToolResult, call: int | None) -> None:
        self.item = item
        self.block = block
        self.call = call
        """The index of the call that it answers."""
        self.texts = result_texts(block)
        self.text = "".join(self.texts)
        self.media_count = sum(isinstance(part, Media) for part in block.content)

    @property
    def label(self) -> str:
        return "A result that answers no call" if self.call is None else f"The result of call {self.call + 1}"


class _History:
    def __init__(self, view: RequestView, items: list[Item]) -> None:
        self.view = view
        self.items = items
        self.call_items: list[Item] = []
        self.calls: list[ToolUse] = []
        self.results: list[_Result] = []
        # The calls of one turn that share an id are answered in their order.
        waiting: dict[str, list[int]] = {}
        turns: dict[str, int] = {}
        for item in items:
            if isinstance(item.block, ToolUse):
                if turns.get(item.block.id) != item.turn:
                    waiting[item.block.id], turns[item.block.id] = [], item.turn
                waiting[item.block.id].append(len(self.calls))
                self.call_items.append(item)
                self.calls.append(item.block)
            elif isinstance(item.block, ToolResult):
                calls = waiting.get(item.block.tool_use_id, [])
                self.results.append(_Result(item, item.block, calls[0] if calls else None))
                if len(calls) > 1:
                    del calls[0]

    def without(self, left_out: set[Item]) -> "_History":
        return _History(self.view, [item for item in self.items if item not in left_out])

    def at_whole(self, result: _Result) -> str | None:
        """The object that names the result's call."""
        names = [name for name in (result.block.tool_use_id, result.block.name) if name]
        return self.view.places.around(
            self.view.at(result.item), lambda node: any(value in names for value in node.values())
        )


class HistoryComparison:
    def __init__(self, sent: RequestView, received: RequestView, leg: Leg) -> None:
        self._leg = leg
        self._sent = _History(sent, sent.items)
        self._received = _History(received, _without_hosted_calls(sent.items, received.items, leg))
        self._call_pairs = CALLS.pair(self._sent.calls, self._received.calls)
        self._flaws = Flaws(sent)
        self._set_repaired_calls_aside()
        # Results cannot be held to calls that have come to share an id, which has a finding of its own.
        sent_ids = {self._sent.calls[index].id for index in self._call_pairs}
        self._ids_are_usable = len({call.id for call in self._received.calls}) >= len(sent_ids)

    def compare_calls(self, tools: ToolComparison) -> Iterator[Violation]:
        sent, received, pairs = self._sent, self._received, self._call_pairs
        at = BlockPointers(sent.view.at_block, received.view.at_block)
        renamed = self._renamed_calls()
        names = [tools.name_for(call) or renamed.get(full_name(call), call.name) for call in sent.calls]
        yield from CALLS.compare(sent.calls, received.calls, pairs, names, at, mended=self._mended_arguments())
        if self._leg.is_native:
            # Such a tool has a finding of its own.
            of_another_kind = tools.of_another_kind()
            kept = {index: pairs[index] for index in pairs if sent.calls[index].name not in of_another_kind}
            yield from CALLS.compare_kinds(sent.calls, received.calls, kept, at)
        note_call_tolerances(sent.calls, received.calls, pairs, self._leg)
        for index, other_index in pairs.items():
            call, other = sent.calls[index], received.calls[other_index]
            if other.arguments == "" and call.arguments != "" and call.input == {}:
                message = f"The arguments of call {index + 1} are an empty string."
                yield CALLS.arguments(
                    message, sent={}, received="", sent_at=at.sent(call), received_at=at.received(other)
                )
            other_item = received.call_items[other_index]
            sent.call_items[index].arrived = other_item.place, 0
            if other_item.role != ASSISTANT:
                message = f"Tool call {index + 1} arrived with the role {other_item.role!r}."
                yield ROLE_CHANGED(message, sent_at=at.sent(call), received_at=at.received(other))

    def compare_results(self, texts: ReceivedTexts) -> Iterator[Violation]:
        others, pairs = self._received.results, self._pair_results()
        for index, result in enumerate(self._sent.results):
            if index in pairs:
                other = others[pairs[index]]
                result.item.arrived = other.item.place, 0
                if not self._leg.tolerates(REPEAT_RESOLVED, self._holds_all_repeats(result, other)):
                    yield from self._compare_content(result, other)
                yield from self._compare_pairing(result, other)
        for index, result in enumerate(self._sent.results):
            if index not in pairs:
                yield from self._missing(result, texts)
        # While there are no more results than calls, an added one may belong to a call that had none.
        has_result_to_spare = len(others) > len(self._sent.calls)
        sent_texts = {result.text for result in self._sent.results}
        for index in unpaired(others, pairs):
            if not self._leg.tolerates(FILLED_RESULT, not has_result_to_spare):
                at = self._received.view.at(others[index].item)
                how = "repeated" if others[index].text in sent_texts else "added"
                yield INVENTED(f"A tool result was {how}.", received=others[index].text, received_at=at)

    def free_to_move(self) -> set[Item]:
        """The results that have no call, and the calls and results that were sent apart and now stand together."""
        items, moved = self._received.view.items, set(self._flaws.orphans)
        for result, call in self._flaws.apart.items():
            their_call, their_result = counterpart(call, items), counterpart(result, items)
            if their_call and their_result and self._leg.tolerates(REUNITED, their_result.turn == their_call.turn + 1):
                moved |= {call, result}
        return moved

    def _set_repaired_calls_aside(self) -> None:
        """Those that went for lack of a result, and those that were made up for a result that had none."""
        sent, received = self._sent, self._received
        missing = {item for index, item in enumerate(sent.call_items) if index not in self._call_pairs}
        dropped = missing & self._flaws.unanswered
        orphans = [result for result in sent.results if result.item in self._flaws.orphans]
        added = set(unpaired(received.calls, self._call_pairs))
        restored = {
            received.call_items[other.call]
            for other in received.results
            if other.call is not None and other.call in added and any(self._is_same(one, other) for one in orphans)
        }
        self._leg.tolerates(CALL_DROPPED, dropped)
        self._leg.tolerates(CALL_RESTORED, restored)
        if dropped or restored:
            self._sent, self._received = sent.without(dropped), received.without(restored)
            self._call_pairs = CALLS.pair(self._sent.calls, self._received.calls)

    def _holds_all_repeats(self, result: _Result, other: _Result) -> bool:
        blocks = [item.block for item in self._flaws.repeats.get(result.item, ())]
        texts = [text for block in blocks if isinstance(block, ToolResult) for text in result_texts(block)]
        return bool(texts) and joins(other.text, texts)

    def _mended_arguments(self) -> set[int]:
        """The calls whose arguments the upstream could not take as they were."""
        if not self._leg.receiver.requests.arguments_are_objects:
            return set()
        mended = {
            index
            for index, other in self._call_pairs.items()
            if has_broken_arguments(self._sent.calls[index]) and type(self._received.calls[other].input) is dict
        }
        self._leg.tolerates(ARGUMENTS_AS_OBJECT, mended)
        return mended

    def _renamed_calls(self) -> dict[str, str]:
        """A tool that is no longer offered has no name at the upstream, but its calls may still need another."""
        if self._leg.is_native:
            return {}
        names = {}
        for index, other_index in self._call_pairs.items():
            call, other = self._sent.calls[index], self._received.calls[other_index]
            if call.namespace or not fits_both_ends(call.name, self._leg):
                names[full_name(call)] = other.name
                self._leg.tolerates(RENAMED, call.name != other.name)
        return names

    def _pair_results(self) -> dict[int, int]:
        def same_content(result: _Result, other: _Result) -> bool:
            return self._is_same(result, other) or self._is_labelled(result, other)

        return pair_up(
            self._sent.results,
            self._received.results,
            Match(self._received_call, same_content, received_key=lambda result: result.call),
            Match(lambda result: result_key(result.text), same_content),
            # A result with words added, in place of an error flag or of media, has no key in common with its source.
            Match(lambda result: True, same_content),
            Match(self._received_call, received_key=lambda result: result.call),
            # One that was both changed and parted from its call has still arrived.
            Match(lambda result: True, received_key=lambda result: result.call is None or None),
        )

    def _received_call(self, result: _Result) -> int | None:
        """The index at the upstream of the call that a sent result answers."""
        return None if result.call is None else self._call_pairs.get(result.call)

    def _is_same(self, result: _Result, other: _Result) -> bool:
        from_value, as_value = (end.requests.results_are_json_values for end in self._leg.ends)
        failed = bool(result.block.is_error)
        return same_result(result.texts, other.texts, failed=failed, from_value=from_value, as_value=as_value)

    def _is_labelled(self, result: _Result, other: _Result) -> bool:
        """Lost media has a finding of its own."""
        may_mark_error = bool(result.block.is_error) and not self._leg.is_native
        is_only_media = result.media_count > 0 and not result.text
        labels_media = 0 < len(other.text) - len(result.text) <= _MAX_LABEL * result.media_count
        has_sources = not self._leg.is_native and any(isinstance(part, SearchResult) for part in result.block.content)
        if not (
            may_mark_error or has_sources or is_only_media or labels_media or result.media_count > other.media_count
        ):
            return False
        if is_encoded_again(result.texts, other.texts):
            return False
        return all(
            has_whole(other.text, text) or has_whole(other.text, dumps_text(text)[1:-1]) for text in result.texts
        )

    def _says_it_is_empty(self, result: _Result, other: _Result) -> bool:
        if result.text or self._leg.is_native:
            return False
        return type(key := result_key(other.text)) is str and _SAYS_EMPTY.fullmatch(key) is not None

    def _tells_of_found_tools(self, result: _Result, other: _Result) -> bool:
        is_search = result.block.tool_use_id in self._sent.view.settings.found_tools
        return is_search and not self._leg.is_native and all(has_whole(other.text, text) for text in result.texts)

    def _missing(self, result: _Result, texts: ReceivedTexts) -> Iterator[Violation]:
        as_text = texts.claim(result.text, None, with_label=True) if result.text.strip() else None
        at = self._sent.view.at(result.item)
        if self._leg.tolerates(REPEAT_RESOLVED, any(item.arrived for item in self._flaws.repeats.get(result.item, ()))):
            return
        if as_text is None:
            if not self._leg.tolerates(ORPHAN_DROPPED, result.item in self._flaws.orphans):
                yield LOST(f"{result.label} never reached the upstream.", sent=result.text, sent_at=at)
        elif not self._leg.tolerates(ORPHAN_AS_TEXT, result.call is None):
            received_at = self._received.view.at_place(as_text.place)
            yield LOST(f"{result.label} became plain text.", sent=result.text, sent_at=at, received_at=received_at)

    def _compare_content(self, result: _Result, other: _Result) -> Iterator[Violation]:
        if self._is_same(result, other):
            self._leg.tolerates(_rewriting(result, other), result.text != other.text)
        elif self._leg.tolerates(FOUND_IN_WORDS, self._tells_of_found_tools(result, other)):
            return
        elif not (
            self._leg.tolerates(RESULT_LABEL, self._is_labelled(result, other))
            or self._leg.tolerates(EMPTY_IN_WORDS, self._says_it_is_empty(result, other))
        ):
            if other.text.strip():
                yield self._changed(result, other)
            else:
                emptied = self._violation(LOST, "arrived empty", result, other)
                yield emptied.about("emptied", "A tool result arrives empty")
            return
        if result.block.is_error and not other.block.is_error:
            unmarked = self._violation(CHANGED, "is no longer marked as an error", result, other)
            yield from self._leg.missed(
                "result.error", unmarked.about("error-flag", "A failed tool result looks like a good one")
            )
        # A result that has the key `error` is one by convention, so a decoder may take it so.
        elif other.block.is_error and not result.block.is_error and '"error"' not in result.text:
            marked = self._violation(CHANGED, "is now marked as an error", result, other)
            yield marked.about("marked-as-error", "A good tool result is marked as an error")

    def _changed(self, result: _Result, other: _Result) -> Violation:
        changed = CHANGED(
            f"{result.label} {_how_changed(result, other)}.",
            sent=result.text,
            received=other.text,
            sent_at=self._sent.view.at(result.item),
            received_at=self._received.view.at(other.item),
        )
        if is_encoded_again(result.texts, other.texts) or same_result(result.texts, other.texts, as_value=True):
            return changed.about("encoded", "A tool result is wrapped in JSON, or encoded once more")
        # One end may hold the text in an object.
        texts = [key if type(key := result_key(text)) is str else text for text in (result.text, other.text)]
        return with_text_alteration(changed, *texts)

    def _compare_pairing(self, result: _Result, other: _Result) -> Iterator[Violation]:
        facts, expected_call = self._leg.receiver.requests, self._received_call(result)
        if other.call is None and result.item in self._flaws.repeats:
            # Without ids a call takes only its first result. The API's rules judge a surplus one.
            return
        name = None if other.call is None else self._received.calls[other.call].name
        if expected_call is not None and self._ids_are_usable and other.call != expected_call:
            yield self._violation(MISPAIRED, self._how_mispaired(other, expected_call), result, other)
        elif facts.pairs_results_by_name and name is not None and other.block.name != name:
            given = repr(other.block.name) if other.block.name else "no function"
            what = f"names {given} in place of {name!r}, and {self._leg.receiver.title} pairs it by that name"
            yield self._violation(MISPAIRED, what, result, other)
        elif self._leg.is_native and facts.results_have_tool_kind and other.block.kind != result.block.kind:
            # A result that only follows its call's change of kind is part of that fault.
            call_kind = None if other.call is None else self._received.calls[other.call].kind
            if call_kind != other.block.kind:
                yield self._violation(CHANGED, f"is now that of a {other.block.kind} tool", result, other)

    def _how_mispaired(self, other: _Result, expected_call: int) -> str:
        if other.call is not None:
            return f"now answers call {other.call + 1}"
        name, given = self._received.calls[expected_call].name, other.block.name
        if self._leg.receiver.requests.pairs_results_by_name and given and given != name:
            return f"names the function {given!r} in place of {name!r}, and so answers no call"
        return "now answers no call"

    def _violation(self, rule: Rule, what: str, result: _Result, other: _Result) -> Violation:
        """It shows the whole results, with their ids and flags."""
        sent_at, received_at = self._sent.at_whole(result), self._received.at_whole(other)
        return rule(f"{result.label} {what}.", sent_at=sent_at, received_at=received_at)


def _rewriting(result: _Result, other: _Result) -> Tolerance:
    """The tolerance by which two results with unequal texts are the same."""
    if joins(other.text, result.texts):
        return JOINING
    return JSON_TEXT if same_result(result.texts, other.texts) else RESULT_WRAPPING


def _how_changed(result: _Result, other: _Result) -> str:
    if is_encoded_again(result.texts, other.texts):
        return "was JSON-encoded once more, so the model reads quotes and escapes"
    if same_result(result.texts, other.texts, as_value=True):
        return "was wrapped in JSON, though the upstream takes it as text"
    return "was changed"


def _without_hosted_calls(sent: list[Item], received: list[Item], leg: Leg) -> list[Item]:
    if leg.is_native:
        return received
    hosted = {item.block.id for item in sent if isinstance(item.block, ServerToolUse)} - {None}
    kept = [item for item in received if item.call_id not in hosted]
    leg.tolerates(HOSTED_AS_CALL, len(kept) < len(received))
    return kept
