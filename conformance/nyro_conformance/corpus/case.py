"""The format of `case.json`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from nyro_conformance.exchange import CallKind
from nyro_conformance.protocols.registry import specs
from nyro_conformance.routes import FORMAT_1_PROTOCOLS, Mode, Route
from nyro_ir.content import ToolUse
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse

FORMAT = 1
MEDIA_URL = "http://upstream.invalid/media/"
"""In a case, this stands for the place where the scripted upstream serves the files of `golden/media`."""
CALLER = "§"
"""In the answer of a case that has a crowd, this stands for a word that differs for each caller."""

Split = Literal["events", "characters", "lines", "pieces", "none"]
Framing = Literal["crlf", "cr", "no-space", "comments", "fields", "multiline", "name-last", "bom", "open-end"]
_HeaderName = Annotated[str, Meta(pattern="^[a-z0-9_-]+$")]
_HeaderValue = Annotated[str, Meta(pattern="^[!-~]([ -~]*[!-~])?$")]
_FRAMING_HEADERS = frozenset({"connection", "content-encoding", "content-length", "transfer-encoding"})


class Script(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the client and the scripted upstream behave on the network."""

    piece_length: Annotated[int, Meta(ge=1, description="Characters of text or arguments in each event.")] = 16
    split: Annotated[
        Split,
        Meta(
            description="Where a stream is flushed: after each event, inside each multi-byte character, "
            "after each CR and LF, every 37 bytes, or only at its end."
        ),
    ] = "events"
    framing: Annotated[tuple[Framing, ...], Meta(description="Variants of server-sent events to use.")] = ()
    padding: Annotated[
        int, Meta(ge=0, le=1 << 24, description="So many spaces are put in the JSON of the longest server-sent event.")
    ] = 0
    corrupt: Annotated[
        bool, Meta(description="In a stream of binary frames, the middle one is damaged and fails its checksum.")
    ] = False
    other_mode: Annotated[
        bool, Meta(description="A request for a stream gets a whole body, and a plain request gets a stream.")
    ] = False
    abort: Annotated[bool, Meta(description="Drop the connection in place of ending the HTTP body.")] = False
    hold_for: Annotated[
        str | None, Meta(description="The stream stops half way, until the client has received this text.")
    ] = None
    hang_up: Annotated[bool, Meta(description="The client disconnects once it has the text of `hold_for`.")] = False
    gzip: Annotated[
        Literal["request", "answer"] | None,
        Meta(description="The client compresses its request, or the upstream its answer if the gateway allows it."),
    ] = None
    request_padding: Annotated[
        int,
        Meta(ge=0, le=16_000_000, description="The client sends so many spaces after its JSON, to make a large body."),
    ] = 0
    crowd: Annotated[int, Meta(ge=1, le=32, description="So many clients ask at once.")] = 1
    repeats: Annotated[int, Meta(ge=1, le=8, description="The client asks so many times, one after another.")] = 1
    bare: Annotated[
        bool, Meta(description="The answer lacks the empty lists, zeros and echoed settings that vendors send.")
    ] = False
    headers: Annotated[dict[_HeaderName, _HeaderValue], Meta(description="More headers for the upstream to send.")] = {}


class Sequel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A second turn, which sends back what the gateway really answered."""

    results: Annotated[tuple[str, ...], Meta(description="A result for each call of the answer.")] = ()
    text: Annotated[str | None, Meta(description="What the user says next.")] = None
    replay: Annotated[
        Literal["whole", "documented", "agent", "id"],
        Meta(
            description="How the answer goes back: with every member, with only those that Chat documents, "
            "with those that the protocol's coding agent keeps, or as the previous_response_id of Responses."
        ),
    ] = "whole"
    again: Annotated[
        bool, Meta(description="The second turn gets the same answer under another id, in place of small talk.")
    ] = False


class Sender(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a program other than the vendor's Python SDK sends its request. Some gateways go by that."""

    headers: Annotated[
        dict[_HeaderName, _HeaderValue], Meta(description="In place of the SDK's headers. The key is added to them.")
    ] = {}
    query: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.=&-]*$", description="Added to the path, without its `?`.")] = ""


class Witness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A literal that a wire file must hold. In a stream, the pointer starts with the event's number."""

    file: str
    pointer: str
    value: Any


class Case(msgspec.Struct, forbid_unknown_fields=True):
    """One question and its answer, both as IR. They are the meaning that a gateway is held to."""

    why: Annotated[str, Meta(min_length=1, description="The fault that this case would show.")]
    request: AiRequest
    answer: AiResponse
    format: Literal[1] = 1
    tags: list[str] = []
    clients: list[Protocol] = msgspec.field(default_factory=lambda: list(FORMAT_1_PROTOCOLS))
    upstreams: list[Protocol] = msgspec.field(default_factory=lambda: list(FORMAT_1_PROTOCOLS))
    modes: list[Mode] = msgspec.field(default_factory=lambda: list(Mode))
    script: Script = msgspec.field(default_factory=Script)
    sequel: Sequel | None = None
    tolerance: Annotated[
        bool,
        Meta(description="The answer has a quirk that no vendor sends, so misreading it is a lesser finding."),
    ] = False
    witnesses: list[Witness] = []
    sender: Sender | None = None
    call: Annotated[
        CallKind,
        Meta(description="What the client asks for: an answer, the count of `request`, the models or a WebSocket."),
    ] = CallKind.GENERATION

    @property
    def has_prompt(self) -> bool:
        return self.call in (CallKind.GENERATION, CallKind.COUNT)

    def __post_init__(self) -> None:
        if self.call != CallKind.GENERATION:
            self._check_side_call()
        if self.sequel is not None:
            self._check_sequel(self.sequel)
        for owner, headers in (("sender", self.sender.headers if self.sender else {}), ("script", self.script.headers)):
            if "\n" in "".join([*headers, *headers.values()]):
                raise ValueError(f"a header of `{owner}` has a line break")
        if framing := sorted(_FRAMING_HEADERS & self.script.headers.keys()):
            raise ValueError(f"the upstream writes {framing[0]} itself, so `script` cannot")
        if self.script.hang_up and self.script.hold_for is None:
            raise ValueError("`hang_up` needs `hold_for`")

    def _check_sequel(self, sequel: Sequel) -> None:
        if len(sequel.results) != sum(type(block) is ToolUse for block in self.answer.content):
            raise ValueError("`sequel` needs one result for each call of the answer")
        if not (sequel.results or sequel.text):
            raise ValueError("`sequel` needs a text")
        if sequel.again and not self.answer.id:
            raise ValueError("`again` needs an answer with an `id`")
        able = [spec.protocol for spec in specs() if spec.client.replay_by_id]
        if sequel.replay == "id" and not set(self.clients).issubset(able):
            raise ValueError(f"only a client of {' or '.join(able)} can replay by id")

    def _check_side_call(self) -> None:
        if self.modes != [Mode.JSON]:
            raise ValueError(f'the call `{self.call}` has no stream, so it needs "modes": ["json"]')
        if self.sequel or self.tolerance or self.answer.error or self.script != Script():
            raise ValueError(f"the call `{self.call}` takes no `script`, `sequel`, `tolerance` or error")
        able = [spec.protocol for spec in specs() if spec.endpoints.has(self.call)]
        if not set(self.clients).issubset(able):
            raise ValueError(f"only a client of {' or '.join(able)} can make the call `{self.call}`")


@dataclass(frozen=True)
class Golden:
    """A case with its wire files, by names such as `gemini.response.sse`."""

    id: str
    case: Case
    files: Mapping[str, bytes]
    authored: frozenset[str] = frozenset()
    """The names of the files that were not generated."""


class Check(NamedTuple):
    golden: Golden
    route: Route
    mode: Mode
    snapshot: str | None = None
    """The schemas that it is held to. Without one, what any snapshot allows is valid."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.golden.id, str(self.route), self.mode
