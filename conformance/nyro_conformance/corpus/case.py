"""The format of `case.json`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from nyro_conformance.routes import Mode, Route
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse

FORMAT = 1
MEDIA_URL = "http://upstream.invalid/media/"
"""In a case, this stands for the place where the scripted upstream serves the files of `golden/media`."""


class Script(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the scripted upstream plays a streamed answer."""

    piece_length: Annotated[int, msgspec.Meta(ge=1, description="Characters of text or arguments in each event.")] = 16
    split: Annotated[
        Literal["events", "characters"],
        msgspec.Meta(description="Where the bytes are flushed: after each event, or inside each multi-byte character."),
    ] = "events"
    abort: Annotated[bool, msgspec.Meta(description="Drop the connection in place of ending the HTTP body.")] = False


class Witness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A literal that a wire file must hold. In a stream, the pointer starts with the event's number."""

    file: str
    pointer: str
    value: Any


class Case(msgspec.Struct, forbid_unknown_fields=True):
    """One question and its answer, both as IR. They are the meaning that a gateway is held to."""

    why: Annotated[str, msgspec.Meta(min_length=1, description="The fault that this case would show.")]
    request: AiRequest
    answer: AiResponse
    format: Literal[1] = 1
    tags: list[str] = []
    clients: list[Protocol] = msgspec.field(default_factory=lambda: list(Protocol))
    upstreams: list[Protocol] = msgspec.field(default_factory=lambda: list(Protocol))
    modes: list[Mode] = msgspec.field(default_factory=lambda: list(Mode))
    script: Script = Script()
    witnesses: list[Witness] = []


@dataclass(frozen=True)
class Golden:
    """A case with its wire files, by names such as `gemini.response.sse`."""

    id: str
    case: Case
    files: Mapping[str, bytes]


class Check(NamedTuple):
    golden: Golden
    route: Route
    mode: Mode


def case_schema() -> JsonObject:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Case)}
