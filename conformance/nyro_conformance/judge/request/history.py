"""Earlier calls and their results, in a request."""

from collections.abc import Iterator, Mapping

from nyro_conformance.judge.calls import CallRules
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import result_key, same_result
from nyro_conformance.judge.pairing import Match, pair_up, unpaired
from nyro_conformance.judge.request.conversation import ASSISTANT, Item
from nyro_conformance.judge.request.prompt import ROLE_CHANGED
from nyro_conformance.judge.request.tools import fits_all
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import Media, ServerToolUse, Text, ToolResult, ToolUse
from nyro_ir.jsonio import dumps_text
from nyro_ir.protocol import GEMINI, RESPONSES

RULES = RuleSet(Side.REQUEST, Feature.TOOL_RESULT, Harm.MEANING)
CALLS = CallRules(RULES, "upstream")
LOST = RULES.add("request.tool-result.lost", MUST, Change.LOST, "Every tool result reaches the upstream as a result.")
CHANGED = RULES.add(
    "request.tool-result.changed", MUST, Change.CHANGED, "A result keeps its content, and whether it is an error."
)
MISPAIRED = RULES.add(
    "request.tool-result.mispaired", MUST, Change.MOVED, "A result still answers the call that it answered."
)
INVENTED = RULES.add("request.tool-result.invented", MUST, Change.INVENTED, "No result is added or repeated.")


class _Answer:
    """A result, with the number of the call that it answers."""

    def __init__(self, item: Item, result: ToolResult, call: int | None) -> None:
        self.item = item
        self.result = result
        self.call = call
        self.texts = [block.text for block in result.content if isinstance(block, Text)]
        self.text = "".join(self.texts)


def compare_history(
    sent: list[Item], received: list[Item], texts: ReceivedTexts, leg: Leg, names: Mapping[str, str]
) -> Iterator[Violation]:
    # A call that the vendor ran can be shown to another vendor as an ordinary call and its result.
    hosted = {item.block.id for item in sent if isinstance(item.block, ServerToolUse) and not leg.is_native} - {None}
    received = [item for item in received if _call_id(item) not in hosted]
    (call_items, calls, answers), (their_items, their_calls, their_answers) = _read(sent), _read(received)
    call_pairs = CALLS.pair(calls, their_calls)
    # A tool that is no longer offered has no name at the upstream, but its calls may still need another.
    odd = (pair for pair in call_pairs.items() if calls[pair[0]].namespace or not fits_all(calls[pair[0]].name))
    renamed = {} if leg.is_native else {calls[index].name: their_calls[other].name for index, other in odd}
    yield from CALLS.compare(calls, their_calls, call_pairs, {**renamed, **names})
    if leg.is_native:
        yield from CALLS.compare_kinds(calls, their_calls, call_pairs)
    for index, other in call_pairs.items():
        if their_calls[other].arguments == "" != calls[index].arguments and calls[index].input == {}:
            yield CALLS.arguments(f"The arguments of call {index + 1} are an empty string.", sent={}, received="")
        call_items[index].arrived = their_items[other].place, 0
        if their_items[other].role != ASSISTANT:
            yield ROLE_CHANGED(f"Tool call {index + 1} arrived with the role {their_items[other].role!r}.")

    def same_call(one: _Answer, other: _Answer) -> bool:
        return other.call is not None and one.call is not None and call_pairs.get(one.call) == other.call

    def same_content(one: _Answer, other: _Answer) -> bool:
        return _same_content(one, other, leg)

    def paired_call(answer: _Answer) -> int | None:
        return None if answer.call is None else call_pairs.get(answer.call)

    pairs = pair_up(
        answers,
        their_answers,
        Match(paired_call, same_content, received_key=lambda answer: answer.call),
        Match(lambda answer: result_key(answer.text), same_content),
        # A result with words added, in place of an error flag or of media, has no key in common with its source.
        Match(lambda answer: True, same_content),
        Match(paired_call, received_key=lambda answer: answer.call),
    )
    ids_are_usable = len({call.id for call in their_calls}) >= len({calls[index].id for index in call_pairs})
    for index, answer in enumerate(answers):
        label = "A result that answers no call" if answer.call is None else f"The result of call {answer.call + 1}"
        if index not in pairs:
            as_text = bool(answer.text.strip()) and texts.claim(answer.text, None, with_label=True) is not None
            if answer.call is not None or not as_text:
                yield LOST(
                    f"{label} {'became plain text' if as_text else 'never reached the upstream'}.", sent=answer.text
                )
            continue
        twin = their_answers[pairs[index]]
        answer.item.arrived = twin.item.place, 0
        yield from _compare_content(label, answer, twin, leg)
        if answer.call in call_pairs and ids_are_usable and not same_call(answer, twin):
            now = "no call" if twin.call is None else f"call {twin.call + 1}"
            yield MISPAIRED(f"{label} now answers {now}.", sent=answer.text)
        elif leg.target == GEMINI and twin.call is not None and twin.result.name != their_calls[twin.call].name:
            name = their_calls[twin.call].name
            yield MISPAIRED(f"{label} does not name its function, by which Gemini pairs it.", sent=name)
        elif twin.result.kind != answer.result.kind and leg.source == leg.target == RESPONSES:
            yield CHANGED(f"{label} is now that of a {twin.result.kind} tool.", sent=answer.text)
    for index in unpaired(their_answers, pairs):
        # A call that the client left unanswered may be given a result, since the APIs demand one.
        if len(their_answers) > len(calls):
            yield INVENTED("A tool result was added.", received=their_answers[index].text)


def _call_id(item: Item) -> str | None:
    block = item.block
    return block.id if isinstance(block, ToolUse) else block.tool_use_id if isinstance(block, ToolResult) else None


def _read(items: list[Item]) -> tuple[list[Item], list[ToolUse], list[_Answer]]:
    call_items, answers = [], []
    calls: list[ToolUse] = []
    latest: dict[str, int] = {}
    for item in items:
        if isinstance(item.block, ToolUse):
            latest[item.block.id] = len(calls)
            call_items.append(item)
            calls.append(item.block)
        elif isinstance(item.block, ToolResult):
            answers.append(_Answer(item, item.block, latest.get(item.block.tool_use_id)))
    return call_items, calls, answers


def _same_content(sent: _Answer, received: _Answer, leg: Leg) -> bool:
    if same_result(sent.texts, received.texts, failed=bool(sent.result.is_error), as_value=leg.target == GEMINI):
        return True
    # Words may stand in for the error flag, or for media that had to move. Lost media has a finding of its own.
    marked = sent.result.is_error and not leg.is_native
    labelled = marked or _media_count(sent) > _media_count(received) or (not sent.text and _media_count(sent))
    whole = SearchableText(received.text)
    return bool(labelled) and all(text in whole or dumps_text(text)[1:-1] in whole for text in sent.texts)


def _media_count(answer: _Answer) -> int:
    return sum(isinstance(block, Media) for block in answer.result.content)


def _compare_content(label: str, sent: _Answer, received: _Answer, leg: Leg) -> Iterator[Violation]:
    if not _same_content(sent, received, leg):
        if received.text.strip():
            yield CHANGED(f"{label} was changed.", sent=sent.text, received=received.text)
        else:
            yield LOST(f"{label} arrived empty.", sent=sent.text)
    elif sent.result.is_error and not received.result.is_error and leg.carry("result.error").owed:
        yield CHANGED(f"{label} is no longer marked as an error.", sent=sent.text)
    elif received.result.is_error and not sent.result.is_error and '"error"' not in sent.text:
        yield CHANGED(f"{label} is now marked as an error.", sent=sent.text)
