"""An aiohttp application on a port."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from nyro_conformance.exceptions import SetupError


@asynccontextmanager
async def listening(app: web.Application, port: int, bind: str, *, cancel: bool = False) -> AsyncIterator[str]:
    """Gives the base URL. With `cancel`, a handler is cancelled when its client hangs up."""
    family = socket.AF_INET6 if ":" in bind else socket.AF_INET
    try:
        listener = socket.create_server((bind, port), family=family, backlog=1024)
    except OSError as error:
        raise SetupError(f"cannot listen on {bind}, port {port}: {error.strerror}") from None
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=cancel)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield f"http://{f'[{bind}]' if family == socket.AF_INET6 else bind}:{listener.getsockname()[1]}"
    finally:
        await runner.cleanup()
