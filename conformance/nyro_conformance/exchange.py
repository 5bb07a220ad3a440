"""What the harness records of one check: the bytes on both sides of the gateway, keys included."""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum

import msgspec

from nyro_ir.protocol import Protocol
from nyro_ir.response import AiResponse

NONCE = re.compile(rb"nyro[0-9a-f]{16}", re.IGNORECASE)
"""The word in a request's first user text by which its upstream calls are known."""
_LOWER_NONCE = re.compile(NONCE.pattern)
REFUSAL_HEADER = "converter-refused"
"""Why a converter gave up on a stream, for which the protocols have no place."""


class CallKind(StrEnum):
    """What a request asks for. All but the first are side calls."""

    GENERATION = "generation"
    COUNT = "count"
    MODELS = "models"
    UPGRADE = "upgrade"


class Failure(StrEnum):
    """Why a reply is not whole."""

    UNREACHABLE = "unreachable"
    ABORTED = "aborted"
    TIMED_OUT = "timed-out"
    TOO_LARGE = "too-large"
    BAD_ENCODING = "bad-encoding"
    CONVERTER_BROKEN = "converter-broken"
    """The body says how."""
    UNSUPPORTED = "unsupported"
    """A converter said so of a message. The body has the reason for the report."""


class Request(msgspec.Struct):
    """Header names are in lower case, here and in `Reply`."""

    path: str
    headers: dict[str, str]
    body: bytes
    method: str = "POST"


def nonces_in(body: bytes) -> list[str]:
    """In lower case, since a gateway may change it. A search that ignores case takes several times as long."""
    return [nonce.decode() for nonce in _LOWER_NONCE.findall(body.lower())]


def lower_names(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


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
    held_in_vain: bool = False
    """The stream waited for its start to reach the client, and gave up."""
    left_open: bool = False
    """The client hung up, and the gateway kept reading."""
    said: AiResponse | None = None
    """The meaning of the reply, where the request made it differ from the case's answer."""
    json_in_call: bool = False
    """The answer's JSON went out as the arguments of a tool that the gateway forced, so its spacing is not kept."""
    kind: CallKind = CallKind.GENERATION
    at_host: Request | None = None
    """The request as it came, once the judge has put `request` in the protocol's own terms."""


class Keys(msgspec.Struct, frozen=True):
    """Those that must stay on their own side of the gateway. None where the target file does not say so."""

    client: str | None = None
    upstream: str | None = None


class Exchange(msgspec.Struct):
    request: Request
    reply: Reply
    calls: list[UpstreamCall] = []
    """Several if the gateway retried. Side calls are among them only if the client made one."""
    stand_ins: dict[str, str] = {}
    """Texts that the harness put into the messages for this run alone, each with what the case has in its place."""
    nonce: str = ""
    sequel: "Exchange | None" = None
    copies: "list[Exchange]" = []
    """The rest of a crowd, or the repeats."""
    control: "Exchange | None" = None
    """The same check without the quirk that it tests the tolerance of."""
    is_unmatched: bool = False
    """No call had its nonce, but calls with no nonce came while it ran. Only running alone tells whose they are."""
    stray: UpstreamCall | None = None
    """The one of those calls whose refusal the gateway passed on to this client."""
    in_company: "Exchange | None" = None
    """The unmatched turn of an earlier attempt, for which the check ran again alone."""
    gap: str | None = None
    """What the harness could not do for this turn, so that the gateway cannot be judged on it."""
    earlier_call: UpstreamCall | None = None
    """For a turn with no calls: the first call that its route made, which names the model behind the route."""
    keys: Keys = Keys()
    earlier_reasoning: tuple[str, ...] = ()
    """For a turn of a real agent: the thinking and the signatures that the upstream wrote in the turns before."""
    host: str = ""
    """The one that the target file names for the route's upstream."""

    def turns(self) -> "Iterator[Exchange]":
        """Each request that the client sent for this attempt, with what followed from it."""
        yield self
        for other in (self.sequel, *self.copies, self.control):
            if other is not None:
                yield from other.turns()
