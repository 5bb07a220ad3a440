"""Gemini's `cachedContents`: the start of a prompt, stored by one call and named by the next."""

import re
import secrets
from collections import OrderedDict
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from nyro_conformance.exchange import Request
from nyro_conformance.pointers import objects, string
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject, dumps

_PATH = re.compile(r"[/:]cachedContents(?:/(\w+))?/?$")
_OF_THE_PROMPT = ("systemInstruction", "system_instruction", "tools", "toolConfig", "tool_config")
_KEPT = 1024
_LIFETIME = timedelta(hours=1)


class CachedContents:
    def __init__(self) -> None:
        self._stored: OrderedDict[str, JsonObject] = OrderedDict()

    def answer(self, method: str, request: Request) -> JsonObject | None:
        """None if this is no call that it serves."""
        found = _PATH.search(unquote(request.path.partition("?")[0]))
        if found is None:
            return None
        if found[1] is not None:
            if found[1] not in self._stored:
                return None
            return {} if method == "DELETE" else self._resource(found[1])
        if method == "GET":
            # Each check is a caller of its own, so it finds nothing that another has stored.
            return {}
        body = parsed(request.body)
        if method != "POST" or type(body) is not dict:
            return None
        key = secrets.token_hex(8)
        self._stored[key] = body
        if len(self._stored) > _KEPT:
            self._stored.popitem(last=False)
        return self._resource(key)

    def expanded(self, request: Request) -> Request:
        """The request as the model reads it, with what was stored in the place of its name."""
        body: Any = parsed(request.body) if self._stored else None
        member = "cachedContent" if string(body, "cachedContent") else "cached_content"
        stored = self._stored.get(string(body, member).rpartition("/")[2])
        if stored is None:
            return request
        del body[member]
        prompt = {key: stored[key] for key in _OF_THE_PROMPT if stored.get(key)}
        contents = objects(stored, "contents") + objects(body, "contents")
        return replace(request, body=dumps(body | prompt | {"contents": contents}))

    def _resource(self, key: str) -> JsonObject:
        stored, now = self._stored[key], datetime.now(UTC)
        times = {"createTime": now, "updateTime": now, "expireTime": now + _LIFETIME}
        return {
            "name": f"cachedContents/{key}",
            "model": string(stored, "model"),
            "displayName": string(stored, "displayName"),
            # The case's answer counts all the tokens, and a gateway would rightly bill any that were counted here.
            "usageMetadata": {"totalTokenCount": 0},
        } | {name: f"{time:%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items()}
