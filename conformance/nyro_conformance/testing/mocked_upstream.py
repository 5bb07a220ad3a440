"""The scripted upstream with no socket: respx hands it the calls that httpx and httpx2 would have sent."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pytest

from nyro_conformance.corpus.case import Case, Golden
from nyro_conformance.corpus.folders import load_corpora
from nyro_conformance.corpus.generation import small_talk
from nyro_conformance.corpus.selection import one_case
from nyro_conformance.exchange import Request, UpstreamCall
from nyro_conformance.harness.gateway.secrets import kept_headers, without_key
from nyro_conformance.harness.upstream.pending import Crowd, PendingCheck
from nyro_conformance.harness.upstream.server import play_pending
from nyro_conformance.protocols.registry import protocol_at

try:
    import httpx
    import pytest_httpx2  # noqa: F401 (it teaches respx the transport that the official SDKs use)
    import respx
except ImportError as missing:
    raise pytest.UsageError(f"nyro_upstream needs the extra `nyro-conformance[pytest]`: {missing}") from None


class MockedUpstream:
    def __init__(self) -> None:
        self._pending = PendingCheck(small_talk(), Crowd(1), timeout=0, verbatim=True)

    @property
    def calls(self) -> list[UpstreamCall]:
        """What it was asked, and what it sent back."""
        return self._pending.calls

    def serve(self, case: str, *, corpus: Path | None = None) -> Case:
        """From now on every call gets this case's response, in the protocol and the mode that the call asks for."""
        self._pending.golden = one_case(_goldens(corpus), case)
        return self._pending.golden.case

    def respond(self, request: httpx.Request) -> httpx.Response | None:
        path = request.url.raw_path.decode()
        protocol = protocol_at(path, request.method)
        if protocol is None:
            return None
        call = Request(without_key(path), kept_headers(request.headers), request.content, request.method)
        playback = play_pending(self._pending, protocol, call)
        return httpx.Response(playback.status, headers=playback.headers, content=b"".join(playback.chunks))


@contextmanager
def mocked_upstream() -> Iterator[MockedUpstream]:
    """Any other call raises, so that nothing leaves the machine."""
    upstream = MockedUpstream()
    with ExitStack() as stack:
        for transport in ("httpcore", "httpcore2"):
            router = stack.enter_context(respx.mock(using=transport, assert_all_called=False))
            router.route().mock(side_effect=upstream.respond)
        yield upstream


@cache
def _goldens(corpus: Path | None) -> list[Golden]:
    return load_corpora([corpus] if corpus else [])
