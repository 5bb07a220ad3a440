"""The conversation of a translated request, as Bedrock takes it: turns that alternate, and documents with names."""

import re
from collections import Counter

from nyro_ir.codecs.bedrock.attachments import UNNAMED
from nyro_ir.codecs.bedrock.families import family_of, lets_model_open
from nyro_ir.codecs.claude.limits import as_taken_if_failed, without_trailing_space
from nyro_ir.codecs.shared import media
from nyro_ir.codecs.shared.cache_marks import with_mark_outside
from nyro_ir.codecs.shared.repair import OPENING, require_text_only
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import (
    Audio,
    ContentBlock,
    Document,
    Image,
    Media,
    Opaque,
    Reasoning,
    Refusal,
    SearchResult,
    ServerToolResult,
    ServerToolUse,
    Source,
    Text,
    ToolResult,
    ToolUse,
)
from nyro_ir.exceptions import Untranslatable
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, Message

BESIDE_DOCUMENT = "See the attached document."
"""The text of a message that has a document and no text of its own."""
_MOST_IN_A_MESSAGE = {Image: (20, "images"), Document: (5, "documents")}
_MAX_NAME = 200
_ILLEGAL_IN_NAME = re.compile(r"[^a-zA-Z0-9 ()\[\]-]")


class Conversation:
    def __init__(self, model: str | None, writer: Writer) -> None:
        self._writer = writer
        self._takes_cache_points = family_of(model).caches_messages
        self._model_may_open = lets_model_open(model)
        self._names: set[str] = set()
        self._copies: Counter[str] = Counter()

    def mend(self, request: AiRequest) -> AiRequest:
        """`request` has had the repairs that all protocols share."""
        writer = self._writer
        system = self._instructions(request.system)
        messages: list[Message] = []
        for message in request.messages:
            role = "assistant" if message.role == "assistant" else "user"
            blocks = self._blocks(message.content)
            if blocks and messages and messages[-1].role == role:
                messages[-1].content += blocks
            elif blocks:
                messages.append(writer.amend(message, role=role, content=blocks))
        if not messages:
            raise Untranslatable("bedrock needs at least one message")
        if messages[0].role == "assistant" and not self._model_may_open:
            writer.lose(messages[0], "role", "the user has to speak first, so a short turn was put before this one")
            messages.insert(0, Message("user", [Text(OPENING)]))
        for message in messages:
            _mend_attachments(message)
        return writer.amend(request, system=system, messages=without_trailing_space(messages, writer))

    def _instructions(self, blocks: list[ContentBlock]) -> list[ContentBlock]:
        require_text_only(blocks, self._writer)
        kept: list[ContentBlock] = []
        for block in self._blocks(blocks):
            if type(block) is SearchResult:
                kept += [Text(f"{block.title}\n{block.source}"), *block.content]
            elif isinstance(block, Text | Refusal | Opaque):
                kept.append(block)
            else:
                self._writer.drop(block)
        return kept

    def _blocks(self, blocks: list[ContentBlock]) -> list[ContentBlock]:
        """Audio has no place in a result, and follows the results."""
        kept: list[ContentBlock] = []
        audio: list[ContentBlock] = []
        for block in blocks:
            if type(block) is ToolResult:
                kept.append(self._result(block, audio))
            else:
                kept += self._block(block)
        return [self._with_legal_mark(block) for block in kept + audio]

    def _block(self, block: ContentBlock) -> list[ContentBlock]:
        writer = self._writer
        if type(block) is Document and block.content is not None:
            return self._document_of_blocks(block, block.content)
        if isinstance(block, Media):
            fitted = media.fit(block, writer)
            return [self._document(fitted, block) if type(fitted) is Document else fitted]
        is_vendors = isinstance(block, ServerToolUse | ServerToolResult | Opaque) and writer.issued(block)
        if is_vendors or isinstance(block, Text | Refusal | ToolUse | Reasoning | SearchResult):
            return [block]
        writer.drop(block)
        return []

    def _result(self, result: ToolResult, audio: list[ContentBlock]) -> ToolResult:
        writer = self._writer
        content: list[ContentBlock] = []
        mended = [made for part in result.content for made in self._block(part)]
        result = with_mark_outside(writer.amend(result, content=mended), writer)
        for block in result.content:
            if type(block) is Text and block.citations:
                writer.lose(block, "citations", "bedrock has no place for them in a result")
                block = writer.amend(block, citations=[])
            content.append(block)
        audio += [block for block in content if type(block) is Audio]
        content = [block for block in content if type(block) is not Audio]
        return as_taken_if_failed(writer.amend(result, content=content), writer)

    def _with_legal_mark(self, block: ContentBlock) -> ContentBlock:
        if block.cache_control is None or (self._takes_cache_points and not isinstance(block, Reasoning)):
            return block
        self._writer.lose(block, "cache_control", "this model takes no cache point here")
        return self._writer.amend(block, cache_control=None)

    def _document_of_blocks(self, block: Document, content: list[ContentBlock]) -> list[ContentBlock]:
        """Bedrock has such a document only of text, and only to be cited. Any other is a heading and its blocks."""
        if _is_citable(block.citations) and content and all(type(part) is Text for part in content):
            return [self._document(self._writer.amend(block, source=Source(media.PLAIN_TEXT)), block)]
        for field in ("context", "citations", "cache_control"):
            if getattr(block, field):
                self._writer.lose(block, field, "the document became the blocks that it is made of")
        parts = [Text(block.title or ""), *content]
        return [made for part in parts if type(part) is not Text or part.text.strip() for made in self._block(part)]

    def _document(self, block: Document, original: Media) -> Document:
        name = self._unused_name(block.title)
        if block.title and name != block.title:
            field = "title" if type(original) is Document else "filename"
            self._writer.lose(original, field, f"bedrock would refuse it, so it became {name!r}")
        if (block.citations or {}).keys() - {"enabled"}:
            self._writer.lose(original, "citations", "bedrock takes only whether they are enabled")
        source, citations = block.source, None
        if _is_citable(block.citations):
            citations = {"enabled": True}
        elif source.text is not None:
            # The API reads a source of text only where it is to be cited.
            source = self._writer.amend(source, text=None, data=media.base64_of(source.text))
        return self._writer.amend(block, source=source, title=name, citations=citations)

    def _unused_name(self, title: str | None) -> str:
        """No two documents of a request may have one name."""
        stem = _ILLEGAL_IN_NAME.sub("-", " ".join((title or "").split()))[:_MAX_NAME].rstrip() or UNNAMED
        name = stem
        while name in self._names:
            self._copies[stem] += 1
            number = f" ({self._copies[stem] + 1})"
            name = stem[: _MAX_NAME - len(number)].rstrip() + number
        self._names.add(name)
        return name


def _is_citable(citations: JsonObject | None) -> bool:
    return citations is not None and citations.get("enabled") is True


def _mend_attachments(message: Message) -> None:
    kinds = Counter(map(type, message.content))
    for kind, (most, name) in _MOST_IN_A_MESSAGE.items():
        if kinds[kind] > most:
            raise Untranslatable(f"bedrock cannot take more than {most} {name} in a message")
    if kinds[Document] and not kinds[Text]:
        message.content.append(Text(BESIDE_DOCUMENT))
