"""What a check's client and its upstream calls know of each other while it runs."""

import asyncio
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import UpstreamCall
from nyro_conformance.harness.client.identifiers import Identifiers
from nyro_conformance.harness.upstream.unserved import UnservedCall
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.protocol import Protocol

_GATHERING_SECONDS = 1
_LONGEST_WAIT = 60
_SEARCHED_BYTES = 1 << 18


async def happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


class Crowd:
    """Calls that are answered together, so that their responses overlap in the gateway."""

    def __init__(self, size: int) -> None:
        self.size = self._missing = size
        self._complete = asyncio.Event()

    async def gather(self) -> None:
        """A gateway may take requests one at a time, so the wait is short."""
        self._missing -= 1
        if self._missing > 0:
            await happens(self._complete, _GATHERING_SECONDS)
        self._complete.set()


@dataclass
class PendingCheck:
    golden: Golden
    crowd: Crowd
    timeout: float
    nonce: str = field(default_factory=lambda: "nyro" + secrets.token_hex(8))
    calls: list[UpstreamCall] = field(default_factory=list)
    identifiers: Identifiers = field(default_factory=Identifiers)
    unserved: list[UnservedCall] = field(default_factory=list)
    """The calls that the upstream did not serve, and that this turn may have caused."""
    upstream: Protocol | None = None
    """That of the check's route."""
    verbatim: bool = False
    """No check sent the request, so the case's response is played as it is, whatever the request says."""
    host: str = ""
    """The one that the upstream plays."""
    gap: str | None = None
    """Why the upstream could not answer a call."""
    heard: asyncio.Event = field(default_factory=asyncio.Event)
    """The client has the text that the stream is held for."""
    released: asyncio.Event = field(default_factory=asyncio.Event)
    """A held stream is over."""
    _deadline: asyncio.Timeout | None = None

    @property
    def patience(self) -> float:
        """How long a held stream waits for the gateway, in seconds."""
        return self.timeout / 3

    def start_waiting(self) -> asyncio.Timeout:
        self._deadline = asyncio.timeout(self.timeout)
        return self._deadline

    def allow_retry(self, after: float) -> None:
        """A gateway that waits as it was told to, and then tries again, is not late."""
        if self._deadline is not None:
            with suppress(RuntimeError):  # The client has its response already.
                self._deadline.reschedule(asyncio.get_running_loop().time() + min(after, _LONGEST_WAIT) + self.timeout)

    def client_has(self, client: Protocol, body: bytearray) -> bool:
        """Notes what has reached the client, and says whether it hangs up now."""
        script = self.golden.case.script
        if script.abort and body:
            self.heard.set()
        # The text is at the start of its stream, so an endless body is not searched again and again.
        is_searched = not self.heard.is_set() and len(body) < _SEARCHED_BYTES
        if script.hold_for is not None and is_searched and _has_text(client, body, script.hold_for.encode()):
            self.heard.set()
        return script.hang_up and self.heard.is_set()

    async def settled(self) -> None:
        """After a hang-up, the upstream's side of the exchange outlasts the client's."""
        if self.golden.case.script.hang_up and self.heard.is_set():
            await happens(self.released, self.patience + 1)


def _has_text(client: Protocol, stream: bytearray, text: bytes) -> bool:
    """A gateway may cut the text anew, so its pieces are joined. This runs at every read, so nothing is parsed."""
    key = re.escape(spec_of(client).client.streamed_text_key.encode())
    pieces = re.findall(rb'"%b":\s*"([^"]*)"' % key, stream)
    return text in b"".join(pieces) or text in stream
