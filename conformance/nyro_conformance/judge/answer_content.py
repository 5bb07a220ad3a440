"""What the model said, held against what the client was told that it said."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from nyro_conformance.judge.calls import CallRules
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.findings import MUST, SHOULD, Violation, rule
from nyro_conformance.judge.texts import joins
from nyro_ir import AiResponse
from nyro_ir.content import ContentBlock, RedactedThinking, Refusal, Text, Thinking, ToolUse, block_type
from nyro_ir.protocol import ANTHROPIC, GEMINI

TEXT_LOST = rule("response.text.lost", MUST, "All of the answer's text reaches the client.")
TEXT_CHANGED = rule("response.text.changed", MUST, "The answer's text arrives character for character.")
TEXT_INVENTED = rule("response.text.invented", MUST, "The client is told nothing that the model did not say.")
REASONING_LOST = rule("response.reasoning.lost", MUST, "Reasoning reaches a client whose protocol shows it.")
DIALECT_LOST = rule("response.reasoning.dialect-lost", SHOULD, "A host's own reasoning field is passed on.")
REASONING_CHANGED = rule("response.reasoning.changed", MUST, "Reasoning that is shown is the model's own.")
REASONING_LEAKED = rule("response.reasoning.leaked", MUST, "Reasoning is never shown as the answer.")
REORDERED = rule("response.content.reordered", MUST, "Texts and calls keep their order.")
BLOCK_LOST = rule("response.block.lost", MUST, "With nothing to translate, every block and citation arrives.")
CALLS = CallRules("response", "client")

_COMMON = (Text, Refusal, ToolUse, Thinking, RedactedThinking)


def compare_content(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    said, heard = _texts(sent.content), "".join(_texts(received.content))
    thought = _thoughts(sent.content) if leg.carry("answer.reasoning").sent else []
    if any(piece in heard and piece not in "".join(said) for piece in thought):
        yield REASONING_LEAKED("The model's reasoning is in the answer's text.", sent="".join(thought), received=heard)
    else:
        # Another protocol's own blocks, such as executed code, can only be shown as text.
        retold = not leg.is_native and not all(isinstance(block, _COMMON) for block in sent.content)
        if not (retold and all(piece in heard for piece in said)):
            yield from _compare_text(said, heard)
        yield from _compare_reasoning(thought, "".join(_thoughts(received.content)), leg)
    yield from _compare_calls(sent, received, leg)
    if leg.carry("order.text-and-calls").owed:
        ours, theirs = _outline(sent.content), _outline(received.content)
        if ours != theirs and Counter(ours)["call"] == Counter(theirs)["call"] and joins(heard, said):
            yield REORDERED("Texts and calls changed places.", sent=ours, received=theirs)


def compare_own_blocks(sent: AiResponse, received: AiResponse) -> Iterator[Violation]:
    """Both are read from the wire of one protocol."""
    for kind, count in (_own_blocks(sent) - _own_blocks(received)).items():
        yield BLOCK_LOST(f"{count} of the answer's {kind} items did not arrive.")


def _compare_text(said: list[str], heard: str) -> Iterator[Violation]:
    whole = "".join(said)
    if joins(heard, said) or not (whole or heard.strip()):
        return
    if not heard:
        yield TEXT_LOST("The answer's text never reached the client.", sent=whole)
    elif heard.strip() != whole.strip() and (heard in whole or heard in said):
        yield TEXT_LOST("Part of the answer's text is missing.", sent=whole, received=heard)
    elif heard.strip() != whole.strip() and whole in heard:
        yield TEXT_INVENTED("Text was added to the answer.", sent=whole, received=heard)
    else:
        yield TEXT_CHANGED("The answer's text changed.", sent=whole, received=heard)


def _compare_reasoning(thought: list[str], heard: str, leg: Leg) -> Iterator[Violation]:
    carry = leg.carry("answer.reasoning")
    if heard.strip():
        if not joins(heard.strip(), [piece.strip() for piece in thought]):
            yield REASONING_CHANGED("The reasoning changed.", sent="".join(thought), received=heard)
    elif thought and (carry.owed or carry.wished):
        broken = REASONING_LOST if carry.owed else DIALECT_LOST
        yield broken("The model's reasoning never reached the client.", sent="".join(thought))


def _compare_calls(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    ours, theirs = ([block for block in answer.content if type(block) is ToolUse] for answer in (sent, received))
    if {leg.source, leg.target} & {ANTHROPIC, GEMINI}:
        # These two hold arguments as an object, so a call whose arguments are not one has no right form there.
        broken = {call.name for call in ours if type(call.input) is not dict}
        ours, theirs = ([call for call in calls if call.name not in broken] for calls in (ours, theirs))
    pairs = CALLS.pair(ours, theirs)
    yield from CALLS.compare(ours, theirs, pairs, {})
    if list(pairs.values()) != sorted(pairs.values()):
        yield REORDERED("The calls changed order.", sent=[c.name for c in ours], received=[c.name for c in theirs])


def _texts(content: list[ContentBlock]) -> list[str]:
    return [b.text if isinstance(b, Text) else b.refusal for b in content if isinstance(b, Text | Refusal)]


def _thoughts(content: list[ContentBlock]) -> list[str]:
    return [block.thinking for block in content if isinstance(block, Thinking) and block.thinking.strip()]


def _outline(content: list[ContentBlock]) -> list[str]:
    """Neighbouring texts may be joined, so they count as one."""
    kinds = [
        "call" if type(b) is ToolUse else "text" for b in content if type(b) is ToolUse or "".join(_texts([b])).strip()
    ]
    return [name for kind, run in groupby(kinds) for name in (list(run) if kind == "call" else [kind])]


def _own_blocks(answer: AiResponse) -> Counter[str]:
    kinds = Counter(block_type(block) for block in answer.content if not isinstance(block, _COMMON))
    kinds["citation"] = sum(len(block.citations) for block in answer.content if isinstance(block, Text))
    kinds["choice"] = len(answer.alternatives)
    return kinds
