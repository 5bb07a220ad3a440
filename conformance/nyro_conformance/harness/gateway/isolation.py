"""What `isolate` gives a gateway: a scratch home, and a proxy that notes its other outbound calls and refuses them."""

import asyncio
import re
import site
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

_HOST = re.compile(rb"[A-Z]+ (?:\w+://)?(?:[^\s/@]*@)?([A-Za-z0-9.-]{1,253}(?::\d{1,5})?)[/?\s]")
"""A path or a query may hold a key, so only the host is kept."""
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
_MOST_HOSTS = 50
_READ_SECONDS = 5
_XDG_FOLDERS = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")


def isolated_environment(home: Path, proxy: str) -> dict[str, str]:
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        **{f"XDG_{kind}_HOME": str(home / folder) for kind, folder in _XDG_FOLDERS.items()},
        # A gateway that pip installed for the user would not find its own code.
        "PYTHONUSERBASE": site.getuserbase(),
        **dict.fromkeys(_PROXY_VARIABLES, proxy),
        "NODE_USE_ENV_PROXY": "1",
        # The clouds' SDKs ask a metadata address for credentials, and not through a proxy.
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
    }


@asynccontextmanager
async def refusing_proxy(hosts: set[str]) -> AsyncIterator[str]:
    """Its URL. Each host that it is asked for is added to `hosts`."""

    async def refuse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _READ_SECONDS)
            if (found := _HOST.match(head)) and len(hosts) < _MOST_HOSTS:
                hosts.add(found[1].decode().lower())
            writer.write(_REFUSAL)
        writer.close()

    server = await asyncio.start_server(refuse, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
