"""Plain conversion functions in the place of a gateway, so that a library is judged with no server."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.harness.converters.driver import (
    Broken,
    Converted,
    Converter,
    ConverterDriver,
    Refused,
    Unsupported,
    converter_target,
)
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.routes import Mode, Route, protocols_named
from nyro_ir import Protocol
from nyro_ir.jsonio import MAX_BYTES, dumps, loads


@dataclass(frozen=True)
class Library:
    """Each function takes the source protocol, the target protocol and a message, and may raise to refuse it.

    Bodies are parsed JSON, and a stream is the bytes of its server-sent events. The model's name and the choice to
    stream are set by the harness.
    """

    name: str
    request: Callable[[str, str, Any], Any]
    response: Callable[[str, str, Any], Any]
    stream: Callable[[str, str, Iterable[bytes]], Iterable[bytes]] | None = None
    error: Callable[[str, str, int, Any], tuple[int, Any]] | None = None
    """From a status and a body to a status and a body."""
    routes: list[str] = field(default_factory=list)

    def protocols(self) -> list[Protocol]:
        return protocols_named(self.routes)


def load_library(reference: str) -> Library:
    """`reference` is MODULE:NAME, and the module may be in the current folder."""
    module, _, name = reference.partition(":")
    sys.path.append("")
    try:
        library = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:
        raise SetupError(f"{reference}: cannot be loaded as MODULE:NAME: {error!r}") from None
    if not isinstance(library, Library):
        raise SetupError(f"{reference}: not a nyro_conformance.harness.library.Library")
    return library


def library_driver(library: Library) -> ConverterDriver:
    target = converter_target(library.name, library.routes)
    return ConverterDriver(target, _Functions(library), Secrets(target))


@dataclass
class _Functions(Converter):
    library: Library

    def lacks(self, check: Check) -> str | None:
        if check.mode == Mode.STREAM and self.library.stream is None:
            return "the library has no function for streams"
        if f"{check.route.upstream}.error.json" in check.golden.files and self.library.error is None:
            return "the library has no function for errors"
        return None

    async def request(self, route: Route, asked: Request) -> Converted:
        with _refusing():
            return Converted(dumps(self.library.request(route.client.value, route.upstream.value, loads(asked.body))))

    async def response(self, route: Route, reply: Reply, asked: Request) -> Converted:
        source, target = route.upstream.value, route.client.value
        with _refusing():
            if reply.status in (200, None) or self.library.error is None:
                return Converted(dumps(self.library.response(source, target, loads(reply.body))))
            is_json = "json" in reply.headers.get("content-type", "json")
            error = loads(reply.body) if is_json else reply.body.decode()
            status, body = self.library.error(source, target, reply.status, error)
            return Converted(dumps(body), status=status)

    async def stream(self, route: Route, chunks: list[bytes], asked: Request) -> bytes:
        assert self.library.stream is not None
        body = bytearray()
        with _refusing(body):
            try:
                for chunk in self.library.stream(route.upstream.value, route.client.value, iter(chunks)):
                    _append(body, chunk)
            except NotImplementedError:
                if body:
                    raise
                raise Unsupported("the library does not implement this stream") from None
        return bytes(body)


def _append(body: bytearray, chunk: object) -> None:
    if not isinstance(chunk, bytes | bytearray | memoryview):
        raise Broken(f"The library gave a chunk of type {type(chunk).__name__}, and a stream is made of bytes.")
    body += chunk
    if len(body) > MAX_BYTES:
        raise Broken(f"The library gave a stream that is longer than the limit of {MAX_BYTES >> 20} MiB.")


@contextmanager
def _refusing(sent: bytes | bytearray = b"") -> Iterator[None]:
    """`sent` is the stream so far."""
    try:
        yield
    except (Broken, Unsupported):
        raise
    except SystemExit as error:
        raise Broken(f"The library called sys.exit({error.code!r}).") from None
    except Exception as error:
        raise Refused(repr(error), bytes(sent)) from None
