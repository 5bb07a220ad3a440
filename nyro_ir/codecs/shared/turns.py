"""Messages in the order that every API wants: one turn for a model's calls, and their results straight after it."""

from collections import deque
from typing import final

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir.codecs.shared.stand_ins import stand_in_for, with_stand_ins
from nyro_ir.codecs.shared.tool_repair import ToolRepair
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import (
    MEDIA_TYPES,
    ContainerUpload,
    ContentBlock,
    Document,
    Opaque,
    RedactedThinking,
    Refusal,
    SearchResult,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
)
from nyro_ir.exceptions import Untranslatable
from nyro_ir.request import INSTRUCTION_ROLES, AiRequest, Message


@final
class _Step:
    """An assistant turn, with what answers it."""

    __slots__ = ("blocks", "calls", "media", "message", "results")

    def __init__(self, message: Message) -> None:
        self.message = message
        self.blocks: list[ContentBlock] = []
        self.calls: list[ToolUse] = []
        self.results: list[ContentBlock] = []
        self.media: list[ContentBlock] = []


class Turns:
    def __init__(self, writer: Writer, tools: ToolRepair) -> None:
        self._writer = writer
        self._limits = writer.facts.limits
        self._tools = tools
        self._turns: list[Message | _Step] = []
        self._unanswered: dict[str, deque[tuple[ToolUse, _Step]]] = {}

    def arrange(self, request: AiRequest) -> tuple[list[ContentBlock], list[Message]]:
        """The instruction blocks and the messages."""
        system = self._sendable(request.system) if request.system else []
        for message in with_stand_ins(request.messages, self._tools, self._writer):
            if message.role == "assistant":
                self._assistant(message)
            elif message.role == "user" and self._is_only_words(message.content):
                self._turns.append(message)
            elif message.role not in INSTRUCTION_ROLES:
                self._user(message)
            elif self._limits.instructions_in_turns:
                self._add(message, message.role, self._sendable(message.content))
            else:
                system += self._sendable(message.content)
                if self._turns:
                    self._writer.lose(message, "role", f"{self._writer.target} takes instructions only at the start")
        return system, self._messages()

    def _is_only_words(self, blocks: list[ContentBlock]) -> bool:
        """Whether the blocks are all texts that the target takes as they are."""
        for block in blocks:
            if type(block) is not Text or not block.text or (not self._limits.blank_text and block.text.isspace()):
                return False
        return bool(blocks)

    def _assistant(self, message: Message) -> None:
        step = self._turns[-1] if self._turns else None
        if type(step) is not _Step or step.results or message.name != step.message.name:
            step = _Step(message)
            self._turns.append(step)
        for block in message.content:
            if type(block) is ToolUse:
                call = self._tools.call(block)
                waiting = self._unanswered.setdefault(block.id, deque())
                if waiting and waiting[-1][1] is not step:
                    # Some hosts use the same ids in every turn, and a result answers the latest.
                    waiting.clear()
                waiting.append((call, step))
                step.calls.append(call)
                block = call
            if type(block) in MEDIA_TYPES and not self._limits.media_in_model_turns:
                step.media += self._sendable(self._without_foreign_state([block]))
            else:
                step.blocks.append(block)

    def _user(self, message: Message) -> None:
        rest: list[ContentBlock] = []
        for block in message.content:
            if type(block) is not ToolResult:
                rest.append(block)
            elif waiting := self._unanswered.get(block.tool_use_id):
                self._answer(block, *waiting.popleft())
            else:
                why = "its call has a result already" if waiting is not None else "no call before it has this id"
                self._writer.lose(block, "tool_use_id", f"{why}, so the result is sent as the user's words")
                rest += block.content
        if message.role not in ("user", "tool"):
            self._writer.lose(message, "role", f"{self._writer.target} has no such role, so it is the user's")
        if rest or not message.content:
            self._add(message, "user", self._sendable(rest))

    def _answer(self, result: ToolResult, call: ToolUse, step: _Step) -> None:
        content = self._sendable(result.content)
        if not self._limits.media_in_results and not MEDIA_TYPES.isdisjoint(map(type, content)):
            step.media += [block for block in content if type(block) in MEDIA_TYPES]
            content = [block for block in content if type(block) not in MEDIA_TYPES]
        if result.tool_use_id and result.tool_use_id != call.id:
            self._writer.lose(result, "tool_use_id", f"it became {call.id}, as its call's did")
        amended = replace(result, tool_use_id=call.id, name=call.name, kind=call.kind, content=content)
        step.results.append(self._writer.derive(amended, result))

    def _add(self, message: Message, role: str, blocks: list[ContentBlock]) -> None:
        if not blocks and self._limits.empty_text and all(type(block) is Text for block in message.content):
            blocks = [Text("")]
        if blocks:
            self._turns.append(self._holding(message, role, blocks))
        else:
            self._writer.lose(message, None, f"{self._writer.target} refuses an empty message")

    def _holding(self, message: Message, role: str, blocks: list[ContentBlock]) -> Message:
        return self._writer.derive(replace(message, role=role, content=blocks), message)

    def _messages(self) -> list[Message]:
        messages = []
        for turn in self._turns:
            if type(turn) is not _Step:
                messages.append(turn)
                continue
            if blocks := self._sendable(self._without_foreign_state(turn.blocks)):
                messages.append(self._holding(turn.message, "assistant", blocks))
            if len(turn.results) < len(turn.calls):
                self._answer_the_rest(turn)
            if turn.results:
                messages.append(Message("tool", turn.results))
            if turn.media:
                messages.append(Message("user", turn.media))
        return messages

    def _answer_the_rest(self, step: _Step) -> None:
        answered = {result.tool_use_id for result in step.results if type(result) is ToolResult}
        for call in step.calls:
            if call.id not in answered:
                self._writer.lose(call, "id", "the call has no result, so an empty one was added")
                step.results.append(ToolResult(call.id, name=call.name, kind=call.kind))

    def _without_foreign_state(self, blocks: list[ContentBlock]) -> list[ContentBlock]:
        """Reasoning and signatures go back to their issuer, and to nobody else."""
        writer, facts = self._writer, self._writer.facts
        if carriers.has_carrier(blocks):
            blocks = [writer.derive(block, original) for block, original in carriers.unpack(blocks, writer.target)]
        kept = []
        for block in blocks:
            if type(block) is Thinking or type(block) is RedactedThinking:
                unsigned = type(block) is Thinking and not block.signature
                if carriers.is_foreign(block, facts) or (unsigned and facts.signatures.required_on_thinking):
                    writer.lose(block, None, "reasoning goes back only to the vendor that issued it")
                    continue
            elif block.signature is not None:
                if carriers.has_slot(block, facts) and carriers.belongs_to(block, facts):
                    block = writer.amend(block, issuer=writer.target)
                else:
                    writer.lose(block, "signature", "a signature goes back only to the vendor that issued it")
                    block = writer.amend(block, signature=None)
            kept.append(block)
        return kept

    def _sendable(self, blocks: list[ContentBlock]) -> list[ContentBlock]:
        """The blocks without empty text, and without those that only another vendor can read."""
        writer = self._writer
        kept: list[ContentBlock] = []
        for block in blocks:
            if type(block) is Text:
                if block.signature or (block.text and (self._limits.blank_text or not block.text.isspace())):
                    kept.append(block)
                else:
                    self._lose_blank(block)
            elif type(block) is Refusal and self._is_blank(block.refusal):
                writer.lose(block, None, f"{writer.target} refuses blank text")
            elif type(block) is ContainerUpload and not writer.issued(block):
                raise Untranslatable(f"the file {block.file_id!r} is kept where {writer.target} cannot read it")
            elif type(block) is Opaque and not writer.issued(block):
                kept += self._instead_of(block)
            elif (type(block) is SearchResult or type(block) is Document) and not self._limits.nested_documents:
                kept += self._flattened(block)
            else:
                kept.append(block)
        return kept

    def _is_blank(self, text: str) -> bool:
        return not text or (text.isspace() and not self._limits.blank_text)

    def _lose_blank(self, block: Text) -> None:
        """An empty text that holds nothing else is no loss."""
        if block.text or block.cache_control:
            self._writer.lose(block, None, f"{self._writer.target} refuses blank text")
        elif block.citations:
            self._writer.lose(block, "citations", "the text that they back is empty")

    def _instead_of(self, block: Opaque) -> list[ContentBlock]:
        if stand_in := stand_in_for(block, self._tools, self._writer):
            return stand_in.blocks
        # A reference stands for a part of the prompt, and may leave its type out.
        if block.data.get("type", "item_reference") == "item_reference" and "id" in block.data:
            raise Untranslatable(f"the item {block.data['id']!r} is kept where {self._writer.target} cannot read it")
        is_sealed = block.data.get("encrypted_content") and not block.data.get("content")
        if block.data.get("type") == "compaction" and is_sealed:
            raise Untranslatable(f"the compacted history is sealed, so {self._writer.target} cannot read it")
        self._writer.drop(block)
        return []

    def _flattened(self, block: SearchResult | Document) -> list[ContentBlock]:
        """A heading, and then the blocks that it is made of."""
        if type(block) is SearchResult:
            return self._sendable([Text(f"{block.title}\n{block.source}"), *block.content])
        if block.content is None:
            return [block]
        return self._sendable([Text(block.title or ""), *block.content])
