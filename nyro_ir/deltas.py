"""Stream deltas. `index` names a block, and is unique in the whole stream; `choice` names one of several answers."""

from typing import Any, final

import msgspec

from nyro_ir.content import Citation, ContentBlock, block_type
from nyro_ir.errors import AiError
from nyro_ir.protocol import Protocol
from nyro_ir.response import AiResponse, StopReason, Usage


class Delta(msgspec.Struct, tag_field="type", tag=True, omit_defaults=True, repr_omit_defaults=True):
    """The base of the deltas."""


@final
class ResponseLifecycle(Delta):
    """The answer's id, model, bag and unknown keys, with no content. A later one updates all but the id."""

    response: AiResponse


@final
class ItemStart(Delta):
    """Opens a block. Its text or arguments follow as deltas. Blocks may overlap."""

    index: int
    block: ContentBlock
    choice: int = 0

    @property
    def item_type(self) -> str:
        return block_type(self.block)


@final
class TextDelta(Delta):
    index: int
    delta: str

    @property
    def content_index(self) -> int:
        return self.index


@final
class ThinkingDelta(Delta):
    index: int
    delta: str


@final
class RefusalDelta(Delta):
    index: int
    delta: str


@final
class SignatureDelta(Delta):
    """The whole signature of a block."""

    index: int
    signature: str
    issuer: Protocol | None = None


@final
class CitationDelta(Delta):
    index: int
    citation: Citation


@final
class ToolCallArgsDelta(Delta):
    index: int
    delta: str
    call_id: str = ""


@final
class ToolCallArgsDone(Delta):
    index: int
    call_id: str
    name: str
    arguments: str


@final
class ItemDone(Delta):
    """Closes a block. `block` is its final state, where the wire sends one."""

    index: int
    block: ContentBlock | None = None


@final
class StopDelta(Delta):
    """Why a choice stopped. It is not the end: usage or an error can follow."""

    stop_reason: StopReason | None
    raw_stop_reason: str | None = None
    stop_sequence: str | None = None
    choice: int = 0


@final
class UsageDelta(Delta):
    """Cumulative counts: the latest value of each field wins."""

    usage: Usage


@final
class ExtraDelta(Delta):
    """Keys of a Chat choice or Gemini candidate that have no home, such as log probabilities."""

    origin: Protocol
    extra: dict[str, Any]
    choice: int = 0


@final
class ServerToolEvent(Delta):
    """Progress of a tool that the vendor runs."""

    event_type: str
    item_id: str | None
    payload: dict[str, Any]
    index: int | None = None


@final
class ForeignEvent(Delta):
    """An event that only its own protocol has. It is replayed there and nowhere else."""

    origin: Protocol
    event_type: str
    payload: dict[str, Any]
    index: int | None = None


@final
class Done(Delta):
    """The stream ended well."""

    usage: Usage | None = None
    stop_reason: StopReason | None = None


@final
class StreamError(Delta):
    """The stream failed or was cut. Nothing follows."""

    error: AiError


AiStreamDelta = (
    ResponseLifecycle
    | ItemStart
    | TextDelta
    | ThinkingDelta
    | RefusalDelta
    | SignatureDelta
    | CitationDelta
    | ToolCallArgsDelta
    | ToolCallArgsDone
    | ItemDone
    | StopDelta
    | UsageDelta
    | ExtraDelta
    | ServerToolEvent
    | ForeignEvent
    | Done
    | StreamError
)
