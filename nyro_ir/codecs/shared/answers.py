"""An answer's blocks as a client of another protocol can take them."""

from nyro_ir import carriers
from nyro_ir.codecs.shared.ids import mint
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import CUSTOM, ContentBlock, Text, Thinking, ToolUse
from nyro_ir.jsonio import JsonObject
from nyro_ir.renames import CUSTOM_INPUT
from nyro_ir.response import AiResponse


class CallIds:
    """Gives each call of one answer an id of its own."""

    def __init__(self, writer: Writer, seed: str | None) -> None:
        self._writer = writer
        self._seed = seed
        self._seen: set[str] = set()

    def distinct(self, call: ToolUse) -> ToolUse:
        if not self._writer.exact and (not call.id or call.id in self._seen):
            self._writer.lose(call, "id", "it is empty or repeated, so a new one was made")
            call = self._writer.amend(call, id=mint("call", f"{self._seed}{call.id}", len(self._seen)))
        self._seen.add(call.id)
        return call


def with_id(response: AiResponse, writer: Writer) -> AiResponse:
    """Claude Code joins messages that share an id, so an answer that has none is named for what it holds."""
    if response.id or writer.exact or "id" not in writer.facts.homing.response:
        return response
    return writer.amend(response, id=mint("answer", repr((response.content, response.usage)), 0))


def for_client(response: AiResponse, writer: Writer) -> list[ContentBlock]:
    """The content with the client's own tools, and with carriers for the signatures that have no slot."""
    if writer.exact and not writer.renames:
        return response.content
    if (whole := writer.renames.as_one_block(response.content)) is not None:
        writer.lose(response, "content", "its text became the one block that the client asked for")
        return [whole]
    ids = None
    blocks: list[ContentBlock] = []
    for block in response.content:
        if type(block) is ToolUse:
            ids = ids or CallIds(writer, response.id)
            block = ids.distinct(block)
            block = writer.derive(writer.renames.restore(block), block) if writer.renames else block
            if type(block) is ToolUse and block.namespace and not writer.facts.limits.namespaces:
                writer.lose(block, "namespace", f"{writer.target} has no namespaces")
        blocks += with_carrier(block, writer)
    return blocks


def with_carrier(block: ContentBlock, writer: Writer) -> list[ContentBlock]:
    """The block unless it is empty, and a carrier beside it if the wire has no slot for its signature."""
    if writer.exact:
        return [block]
    if type(block) is Thinking:
        if block.thinking or block.signature:
            return [block]
        writer.lose(block, None, "it holds no reasoning")
        return []
    if block.signature is not None and carriers.has_slot(block, writer.facts):
        return [block]
    visible: list[ContentBlock] = [block]
    if type(block) is Text and not block.text:
        visible = []
        if block.citations:
            writer.lose(block, "citations", "the text that they back is empty")
    if block.signature is None:
        return visible
    carrier = carriers.stand_in(block, writer.facts)
    if carrier is None:
        writer.lose(block, "signature", f"{writer.target} has no place for it")
        return visible
    return [*visible, carrier] if type(block) is Text else [carrier, block]


def object_input(call: ToolUse, writer: Writer) -> JsonObject | None:
    """A call's input for a protocol that takes only an object. None, and a loss, if it is not one."""
    if call.kind == CUSTOM and not writer.facts.limits.custom_tools:
        return {CUSTOM_INPUT: call.input}
    if isinstance(call.input, dict):
        return call.input
    if call.input is None and call.arguments is None:
        return {}
    writer.lose(call, "arguments" if call.input is None else "input", f"{writer.target} takes only a JSON object")
    return None
