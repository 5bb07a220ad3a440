"""An aiohttp application on a port."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError

from nyro_conformance.exceptions import SetupError

MAX_HEADER_BYTES = 1 << 16
"""Tokens and tracing headers outgrow aiohttp's 8 kB, and the vendors take them."""


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400, and needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


_LOG = logging.getLogger(__name__)
_LOG.addFilter(_is_our_fault)


@asynccontextmanager
async def listening(app: web.Application, port: int, bind: str, *, cancel: bool = False) -> AsyncIterator[str]:
    """Gives the base URL. With `cancel`, a handler is cancelled when its client hangs up."""
    family = socket.AF_INET6 if ":" in bind else socket.AF_INET
    try:
        listener = socket.create_server((bind, port), family=family, backlog=1024)
    except OSError as error:
        raise SetupError(f"cannot listen on {bind}, port {port}: {error.strerror}") from None
    async with accepting(app, listener, cancel=cancel):
        yield f"http://{f'[{bind}]' if family == socket.AF_INET6 else bind}:{listener.getsockname()[1]}"


@asynccontextmanager
async def accepting(app: web.Application, listener: socket.socket, *, cancel: bool = False) -> AsyncIterator[None]:
    runner = web.AppRunner(
        app,
        access_log=None,
        shutdown_timeout=0.1,
        handler_cancellation=cancel,
        logger=_LOG,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
    )
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()
