"""Keeping keys out of all that is written or printed. The judge sees the real bytes, so this comes after it."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from urllib.parse import quote

from msgspec.structs import replace

from nyro_conformance.corpus.case import Golden
from nyro_conformance.exchange import REFUSAL_HEADER, Exchange, lower_names
from nyro_conformance.framing.event_stream import edit_body
from nyro_conformance.harness.gateway.target import NO_KEY, Target, fill
from nyro_conformance.protocols.registry import specs
from nyro_conformance.results import Message, Result

HIDDEN = "[hidden]"
_CUT = "…"
_KEPT = ("content-type", "content-encoding", "date", "retry-after", "retry-after-ms", REFUSAL_HEADER)
_SECRET_NAME = re.compile(
    r"(?<![a-z])(?:api|access|master)?key|token|secret|auth(?!or)|authorization|passw|credential|cookie", re.IGNORECASE
)
_KEY_IN_QUERY = re.compile(r"([?&][\w-]*(?:key|token)=)([^&\s\"'\\]+)", re.IGNORECASE)
_KEY_BY_SHAPE = re.compile(r"(?<=Bearer )[\w.~+/=-]{8,}|\bsk-[\w-]{8,}|\bAIza[\w-]{20,}")
_SHORTEST = 8
"""A shorter value is a placeholder or a switch, and hiding it would garble ordinary words."""
_SHORTEST_PIECE = 4
_MOST_LEARNT = 256


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Only the headers that the judge reads are written, since any other may hold a key."""
    kept = {*_KEPT, *(name for spec in specs() for name in spec.endpoints.judged_headers)}
    headers = lower_names(headers)
    for spec in specs():
        if guide := spec.client.gateway_guide:
            kept.update(guide.returned(headers))
    return {name: value for name, value in headers.items() if name in kept}


def without_key(path: str) -> str:
    return _KEY_IN_QUERY.sub(rf"\1{HIDDEN}", path)


@lru_cache(maxsize=256)
def _names_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


class Secrets:
    """The keys that a gateway could echo: its own, those in its environment or target file, and those it sends."""

    def __init__(self, target: Target) -> None:
        self._values: list[str] = []
        """The longest first, since one may hold another."""
        self._learnt: set[tuple[str, str]] = set()
        given = list(target.env.items())
        for upstream in target.upstreams.values():
            given += upstream.headers.items()
        filled = [(name, fill(value, target.key_stand_ins())) for name, value in given]
        self._add_named([*os.environ.items(), *filled])
        key = target.api_key({})
        if key != NO_KEY and len(key) >= _SHORTEST_PIECE:
            self.add(key)
        if upstream_key := target.upstream_key({}):
            self.add(upstream_key)

    def learn_from(self, exchange: Exchange) -> None:
        """The keys of a gateway that we did not start are known only from its calls."""
        for call in exchange.calls:
            in_query = [("key", value) for _, value in _KEY_IN_QUERY.findall(call.request.path)]
            named = {pair for pair in (*call.request.headers.items(), *in_query) if _names_a_secret(pair[0])}
            if len(self._learnt) < _MOST_LEARNT:
                self._add_named(named - self._learnt)
                self._learnt |= named

    def hide(self, text: str, public: Iterable[bytes] = ()) -> str:
        """What also stands in one of the `public` texts is no secret, whatever variable has the same value."""

        def is_secret(value: str) -> bool:
            return not any(value.encode(errors="replace") in data for data in public)

        for value in self._values:
            if (value in text or _CUT in text) and (hidden := _without(value, text)) != text and is_secret(value):
                text = hidden
        text = _KEY_IN_QUERY.sub(lambda found: found[1] + HIDDEN if is_secret(found[2]) else found[0], text)
        return _KEY_BY_SHAPE.sub(lambda found: HIDDEN if is_secret(found[0]) else found[0], text)

    def hide_in_result(self, result: Result, golden: Golden) -> Result:
        hide = partial(self.hide, public=golden.files.values())
        findings = []
        for finding in result.findings:
            members = ("message", "sent", "sent_at", "received", "received_at", "cause", "title")
            texts = {name: hide(text) for name in members if (text := getattr(finding, name))}
            findings.append(replace(finding, **texts))
        messages = [_hidden_in_message(message, hide) for message in result.messages]
        reason = result.reason and hide(result.reason)
        return replace(
            result, findings=findings, messages=messages, reason=reason, losses=list(map(hide, result.losses))
        )

    def _add_named(self, pairs: Iterable[tuple[str, str]]) -> None:
        for name, value in pairs:
            key = value.strip().removeprefix("Bearer ")
            if _names_a_secret(name) and len(key) >= _SHORTEST:
                self.add(key)

    def add(self, key: str) -> None:
        in_json = json.dumps(key)[1:-1]
        spellings = {key, in_json, in_json.replace("/", "\\/"), json.dumps(in_json)[1:-1]}
        spellings.add(quote(key, safe="", errors="replace"))
        self._values = sorted({*self._values, *spellings}, key=lambda value: (-len(value), value))


def _hidden_in_message(message: Message, hide: Callable[[str], str]) -> Message:
    headers = {name: hide(value) for name, value in message.headers.items()}
    path = message.path and hide(message.path)
    if message.body_base64 is None:
        return replace(message, headers=headers, path=path, body=hide(message.body))
    # No key can be found in base64, so it is hidden in the bytes, and both forms of the body are made from those.
    cut = _CUT if message.body.endswith(_CUT) and not message.content.endswith(_CUT.encode()) else ""

    def hide_bytes(content: bytes) -> bytes:
        text = hide(content.decode("utf-8", "surrogateescape") + cut)
        return text.removesuffix(cut).encode("utf-8", "surrogateescape")

    data = edit_body(message.content, hide_bytes)
    body = data.decode("utf-8", "backslashreplace") + cut
    return replace(message, headers=headers, path=path, body=body, body_base64=base64.b64encode(data).decode())


def _without(key: str, text: str) -> str:
    """A text that was shortened may hold only the start or the end of the key, beside the mark of the cut."""
    pieces = text.replace(key, HIDDEN).split(_CUT)
    for index in range(len(pieces) - 1):
        before, after = pieces[index], pieces[index + 1]
        if key[:_SHORTEST_PIECE] in before[-len(key) :] and (length := _overlap(before, key)):
            pieces[index] = before[:-length] + HIDDEN
        if key[-_SHORTEST_PIECE:] in after[: len(key)] and (length := _overlap(key, after)):
            pieces[index + 1] = HIDDEN + after[length:]
        elif len(after) >= _SHORTEST and after in key:
            pieces[index + 1] = HIDDEN
    return _CUT.join(pieces)


def _overlap(first: str, second: str) -> int:
    """The length of the longest text that ends the first and starts the second."""
    lengths = range(min(len(first), len(second)), _SHORTEST_PIECE - 1, -1)
    return next((length for length in lengths if first.endswith(second[:length])), 0)
