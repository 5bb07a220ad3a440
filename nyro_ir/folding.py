"""From deltas to a response, and back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeGuard, get_args

from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.codecs import codec
from nyro_ir.content import (
    CUSTOM,
    Citation,
    ContentBlock,
    Refusal,
    ServerToolUse,
    Text,
    Thinking,
    ToolUse,
    parse_arguments,
)
from nyro_ir.errors import cut_stream
from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.node import Node
from nyro_ir.response import AiResponse, Usage

Piece = d.TextDelta | d.ThinkingDelta | d.RefusalDelta | d.ToolCallArgsDelta
_PIECES = frozenset(get_args(Piece))
_COUNTS = [name for name in Usage.__struct_fields__ if name not in (*Node.__struct_fields__, "reported_total")]


class Draft:
    """A block that is still arriving."""

    __slots__ = ("block", "choice", "citations", "final", "pieces", "position")

    def __init__(self, block: ContentBlock, choice: int = 0) -> None:
        self.block = block
        self.choice = choice
        self.pieces: list[str] = []
        self.citations: list[Citation] = []
        self.final: ContentBlock | None = None
        self.position: int | None = None
        """Where an encoder has put it on the wire."""

    def sign(self, delta: d.SignatureDelta) -> None:
        self.block = replace(self.block, signature=delta.signature, issuer=delta.issuer)

    def built(self) -> ContentBlock:
        """The block so far. The deltas that it came from are not changed."""
        if self.final is not None:
            return self.final
        block, text = self.block, "".join(self.pieces)
        if type(block) is Text:
            return replace(block, text=block.text + text, citations=block.citations + self.citations)
        if type(block) is Thinking:
            return replace(block, thinking=block.thinking + text)
        if type(block) is Refusal:
            return replace(block, refusal=block.refusal + text)
        if type(block) is ToolUse and (text or block.input is None):
            if block.kind == CUSTOM:
                return replace(block, input=text)
            return replace(block, input=parse_arguments(text), arguments=text)
        if type(block) is ServerToolUse and text:
            return replace(block, input=parse_arguments(text))
        return block


def is_piece(delta: d.AiStreamDelta) -> TypeGuard[Piece]:
    return type(delta) in _PIECES


def implied_block(delta: Piece) -> ContentBlock:
    """The block that a piece opens when no `ItemStart` came first."""
    if isinstance(delta, d.ToolCallArgsDelta):
        return ToolUse(delta.call_id, "")
    if isinstance(delta, d.TextDelta):
        return Text("")
    if isinstance(delta, d.ThinkingDelta):
        return Thinking("")
    return Refusal("")


def update_head(head: AiResponse, update: AiResponse) -> None:
    # Some hosts change the id in mid-stream, which the SDKs refuse.
    head.id = head.id or update.id
    head.model = update.model or head.model
    head.vendor.passthrough_safe |= update.vendor.passthrough_safe
    head.vendor = replace(update.vendor, passthrough_safe=head.vendor.passthrough_safe)
    head.extra |= update.extra
    head.hints = update.hints or head.hints
    head.origin = update.origin or head.origin


def update_usage(usage: Usage, update: Usage) -> Usage:
    """A count that the update leaves out keeps its value. A total does not, since its parts may have grown."""
    updated = replace(update, extra=usage.extra | update.extra, origin=update.origin or usage.origin)
    for name in _COUNTS:
        count = getattr(usage, name)
        if count is not None and getattr(update, name) is None:
            setattr(updated, name, count)
    return updated


def update_stop(answer: AiResponse, stop: d.StopDelta) -> None:
    answer.stop_reason, answer.raw_stop_reason = stop.stop_reason, stop.raw_stop_reason
    answer.stop_sequence = stop.stop_sequence


def fold(deltas: Iterable[d.AiStreamDelta]) -> AiResponse:
    """The response that a stream adds up to. Its `error` is set if the stream failed or has no ending."""
    response = AiResponse()
    choices = defaultdict(AiResponse, {0: response})
    drafts: dict[int, Draft] = {}
    done = False
    for delta in deltas:
        if is_piece(delta):
            if delta.index not in drafts:
                drafts[delta.index] = Draft(implied_block(delta))
            drafts[delta.index].pieces.append(delta.delta)
        elif type(delta) is d.ItemStart:
            drafts[delta.index] = Draft(delta.block, delta.choice)
        elif (index := getattr(delta, "index", None)) in drafts:
            _fold_into_block(drafts[index], delta)
        else:
            _fold_into_answer(choices, delta)
            done = done or type(delta) is d.Done
    for draft in drafts.values():
        choices[draft.choice].content.append(draft.built())
    response.alternatives = [choices[number] for number in sorted(choices) if number != 0]
    if response.error is None and not done:
        response.error = cut_stream()
    return response


def _fold_into_block(draft: Draft, delta: d.AiStreamDelta) -> None:
    if type(delta) is d.ItemDone:
        draft.final = delta.block
    elif type(delta) is d.SignatureDelta:
        draft.sign(delta)
    elif type(delta) is d.CitationDelta:
        draft.citations.append(delta.citation)
    elif type(delta) is d.ToolCallArgsDone:
        draft.pieces = [delta.arguments]


def _fold_into_answer(choices: defaultdict[int, AiResponse], delta: d.AiStreamDelta) -> None:
    response = choices[0]
    if type(delta) is d.ResponseLifecycle:
        update_head(response, delta.response)
    elif type(delta) is d.StopDelta:
        update_stop(choices[delta.choice], delta)
    elif type(delta) is d.ExtraDelta:
        answer = choices[delta.choice]
        answer.choice = answer.choice or Node(origin=delta.origin)
        _merge(answer.choice.extra, copy(delta.extra), extend=codec(delta.origin).facts.lists_in_instalments)
    elif type(delta) is d.UsageDelta:
        response.usage = update_usage(response.usage, delta.usage)
    elif type(delta) is d.Done:
        response.stop_reason = response.stop_reason or delta.stop_reason
        if delta.usage is not None:
            response.usage = update_usage(response.usage, delta.usage)
    elif type(delta) is d.StreamError:
        response.error = response.error or delta.error


def _merge(into: JsonObject, update: JsonObject, *, extend: bool) -> None:
    for key, value in update.items():
        old = into.get(key)
        if type(old) is dict and type(value) is dict:
            _merge(old, value, extend=extend)
        elif extend and type(old) is list and type(value) is list:
            old.extend(value)
        elif value is not None:
            into[key] = value


def unfold(response: AiResponse, *, piece_length: int | None = None) -> Iterator[d.AiStreamDelta]:
    """A stream that folds to `response`, with its texts cut into pieces of at most `piece_length` characters."""
    head = AiResponse(response.id, response.model, vendor=response.vendor, extra=response.extra, origin=response.origin)
    yield d.ResponseLifecycle(head)
    if response.error is not None and response.usage != Usage():
        yield d.UsageDelta(response.usage)
    elif response.usage.input_tokens is not None:
        # Providers count the prompt first, and the output as it grows.
        so_far = 1 if response.usage.output_tokens else response.usage.output_tokens
        yield d.UsageDelta(replace(response.usage, output_tokens=so_far, reasoning_tokens=None, reported_total=None))
    index = 0
    for number, choice in enumerate([response, *response.alternatives]):
        for block in choice.content:
            yield from block_deltas(index, block, number, piece_length)
            yield d.ItemDone(index)
            index += 1
        if choice.choice is not None and choice.choice.extra and choice.choice.origin is not None:
            yield d.ExtraDelta(choice.choice.origin, choice.choice.extra, number)
        if choice.stop_reason is not None:
            yield d.StopDelta(choice.stop_reason, choice.raw_stop_reason, choice.stop_sequence, number)
    yield d.StreamError(response.error) if response.error else d.Done(response.usage, response.stop_reason)


def block_deltas(
    index: int, block: ContentBlock, choice: int = 0, piece_length: int | None = None
) -> Iterator[d.AiStreamDelta]:
    """The deltas that open and fill a block which is known whole."""
    if type(block) is Text:
        yield d.ItemStart(index, replace(block, text="", citations=[]), choice)
        for piece in _pieces(block.text, piece_length):
            yield d.TextDelta(index, piece)
        for citation in block.citations:
            yield d.CitationDelta(index, citation)
    elif type(block) is Thinking:
        yield d.ItemStart(index, replace(block, thinking="", signature=None), choice)
        for piece in _pieces(block.thinking, piece_length):
            yield d.ThinkingDelta(index, piece)
        if block.signature:
            yield d.SignatureDelta(index, block.signature, block.issuer)
    elif type(block) is Refusal:
        yield d.ItemStart(index, replace(block, refusal=""), choice)
        yield from (d.RefusalDelta(index, piece) for piece in _pieces(block.refusal, piece_length))
    elif type(block) is ToolUse:
        text = str(block.input or "") if block.kind == CUSTOM else block.arguments_text()
        yield d.ItemStart(index, replace(block, input=None, arguments=None), choice)
        yield from (d.ToolCallArgsDelta(index, piece, block.id) for piece in _pieces(text, piece_length))
    else:
        yield d.ItemStart(index, block, choice)


def _pieces(text: str, length: int | None) -> list[str]:
    if not text:
        return []
    if not length:
        return [text]
    return [text[start : start + length] for start in range(0, len(text), length)]
