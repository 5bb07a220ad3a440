"""Addresses in a recorded request that a gateway would fetch, replaced so that a run never leaves the machine."""

import mimetypes
import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.corpus.case import MEDIA_URL
from nyro_conformance.location import served_media
from nyro_conformance.pointers import nodes, objects, string
from nyro_ir.jsonio import JsonObject

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]{1,15}://", re.IGNORECASE)
_FAMILIES = {
    "image_url": "image/",
    "audio_url": "audio/",
    **dict.fromkeys(("video_url", "document_url", "file_url", "file_data", "fileUri", "file_uri"), ""),
}
"""The members that hold an address or an object with a `url`, and the kind of media that each implies."""
_SERVER = "https://mcp.invalid/"
_TYPES = mimetypes.MimeTypes()
"""Only Python's own table, so that every machine picks the same file."""
_TYPES.add_type("image/webp", ".webp")


def serve_locally(body: Any) -> None:
    """Changes the body in place."""
    served: dict[str, str] = {}
    for holder, key, family in list(_media(body)):
        url = string(holder, key)
        if _REMOTE.match(url) and not url.startswith(MEDIA_URL):
            stated = string(holder, "mimeType") or string(holder, "mime_type")
            holder[key] = served.setdefault(url, MEDIA_URL + _stand_in(url, stated.lower(), family, len(served)))
    for holders, key in (("tools", "server_url"), ("mcp_servers", "url")):
        for server in objects(body, holders):
            server |= {key: _SERVER} if string(server, key) else {}


def _media(body: Any) -> Iterator[tuple[JsonObject, str, str]]:
    for _, node in nodes(body):
        if type(node) is not dict:
            continue
        if string(node, "source", "type") == "url":
            yield node["source"], "url", "image/" if string(node, "type") == "image" else "application/"
        for key in filter(_FAMILIES.__contains__, node):
            yield (node[key], "url", _FAMILIES[key]) if type(node[key]) is dict else (node, key, _FAMILIES[key])


def _type_of(name: str) -> str:
    return _TYPES.types_map[True].get("." + name.rpartition(".")[2].lower(), "").replace("/x-", "/")


def _stand_in(url: str, stated: str, family: str, count: int) -> str:
    """A served file of the same type, or else of the same kind, or else a document."""
    kind = stated or _type_of(re.split("[?#]", url)[0])
    kind = kind if kind.startswith(family) else ""
    for prefix in (kind, kind[: kind.find("/") + 1], family, "application/pdf"):
        if prefix and (names := sorted(name for name in served_media() if _type_of(name).startswith(prefix))):
            break
    return names[count % len(names)]
