"""What the harness records of one check: the bytes on both sides of the gateway."""

from enum import StrEnum

import msgspec

from nyro_ir.protocol import Protocol


class Failure(StrEnum):
    """Why a reply is not whole."""

    UNREACHABLE = "unreachable"
    ABORTED = "aborted"
    TIMED_OUT = "timed-out"
    TOO_LARGE = "too-large"
    BAD_ENCODING = "bad-encoding"


class Request(msgspec.Struct):
    """Header names are in lower case, here and in `Reply`."""

    path: str
    headers: dict[str, str]
    body: bytes


class Reply(msgspec.Struct):
    status: int | None = None
    headers: dict[str, str] = {}
    body: bytes = b""
    failure: Failure | None = None

    @property
    def is_success(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


class UpstreamCall(msgspec.Struct):
    protocol: Protocol
    request: Request
    reply: Reply


class Exchange(msgspec.Struct):
    request: Request
    reply: Reply
    calls: list[UpstreamCall] = []
    """Several if the gateway retried."""
    stand_ins: dict[str, str] = {}
    """Texts that the harness put into the request for this run alone, each with what the case has in its place."""
