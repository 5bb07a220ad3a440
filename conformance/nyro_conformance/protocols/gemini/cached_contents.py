"""Gemini's `cachedContents`: the start of a prompt, stored by one call and named by the next."""

import re
import secrets
from collections import OrderedDict
from datetime import UTC, datetime, timedelta
from typing import Any

from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.facts.endpoints import SideEndpoints
from nyro_ir.jsonio import JsonObject

_PATH = re.compile(r"[/:]cachedContents(?:/(\w+))?$")
_OF_THE_PROMPT = ("systemInstruction", "system_instruction", "tools", "toolConfig", "tool_config")
_KEPT = 1024
_LIFETIME = timedelta(hours=1)


class CachedContents(SideEndpoints):
    def __init__(self) -> None:
        self._stored: OrderedDict[str, JsonObject] = OrderedDict()

    def respond(self, method: str, path: str, body: Any) -> JsonObject | None:
        found = _PATH.search(path)
        if found is None:
            return None
        if found[1] is not None:
            if found[1] not in self._stored:
                return None
            return {} if method == "DELETE" else self._resource(found[1])
        if method == "GET":
            # Each check is a caller of its own, so it finds nothing that another has stored.
            return {}
        if method != "POST" or type(body) is not dict:
            return None
        key = secrets.token_hex(8)
        self._stored[key] = body
        if len(self._stored) > _KEPT:
            self._stored.popitem(last=False)
        return self._resource(key)

    def expand(self, body: Any) -> JsonObject | None:
        member = "cachedContent" if string(body, "cachedContent") else "cached_content"
        stored = self._stored.get(string(body, member).rpartition("/")[2])
        if stored is None:
            return None
        # The API refuses these beside the name. With the name left in, the judge sees that too.
        is_refused = any(body.get(key) for key in _OF_THE_PROMPT)
        rest = {key: value for key, value in body.items() if key != member or is_refused}
        prompt = {key: stored[key] for key in _OF_THE_PROMPT if stored.get(key)}
        contents = objects(stored, "contents") + objects(body, "contents")
        return rest | prompt | {"contents": contents}

    def _resource(self, key: str) -> JsonObject:
        stored, now = self._stored[key], datetime.now(UTC)
        times = {"createTime": now, "updateTime": now, "expireTime": now + _LIFETIME}
        return {
            "name": f"cachedContents/{key}",
            "model": string(stored, "model"),
            "displayName": string(stored, "displayName"),
            # The case's response counts all the tokens, and a gateway would rightly bill any that were counted here.
            "usageMetadata": {"totalTokenCount": 0},
        } | {name: f"{time:%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items()}
