"""Addresses in a recorded request that a gateway would fetch, replaced so that a run never leaves the machine."""

import mimetypes
import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.corpus.case import MEDIA_URL
from nyro_conformance.location import served_media
from nyro_conformance.pointers import nodes, objects, string
from nyro_conformance.protocols.facts.recognition import MediaAddress
from nyro_conformance.traffic.scrubbing import all_scrubbing, stated_media_type

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]{1,15}://", re.IGNORECASE)
_SERVER = "https://mcp.invalid/"
_TYPES = mimetypes.MimeTypes()
"""Only Python's own table, so that every machine picks the same file."""
_TYPES.add_type("image/webp", ".webp")


def serve_locally(body: Any) -> None:
    """Changes the body in place."""
    served: dict[str, str] = {}
    for holder, key, family in list(_media_addresses(body)):
        url = string(holder, key)
        if _REMOTE.match(url) and not url.startswith(MEDIA_URL):
            name = _stand_in(url, stated_media_type(holder).lower(), family, len(served))
            holder[key] = served.setdefault(url, MEDIA_URL + name)
    for facts in all_scrubbing():
        for list_key, key in facts.server_addresses.items():
            for server in objects(body, list_key):
                if string(server, key):
                    server[key] = _SERVER


def _media_addresses(body: Any) -> Iterator[MediaAddress]:
    all_facts = all_scrubbing()
    for _, node in nodes(body):
        if type(node) is dict:
            for facts in all_facts:
                yield from facts.media_addresses(node)


def _type_of(name: str) -> str:
    return _TYPES.types_map[True].get("." + name.rpartition(".")[2].lower(), "").replace("/x-", "/")


def _stand_in(url: str, stated: str, family: str, count: int) -> str:
    """A served file of the same type, or else of the same kind, or else a document."""
    kind = stated or _type_of(re.split("[?#]", url)[0])
    if not kind.startswith(family):
        kind = ""
    for prefix in (kind, kind[: kind.find("/") + 1], family, "application/pdf"):
        if prefix and (names := sorted(name for name in served_media() if _type_of(name).startswith(prefix))):
            break
    return names[count % len(names)]
