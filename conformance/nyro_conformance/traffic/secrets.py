"""The keys, cookies and account ids of some recorded traffic, and their removal."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from nyro_conformance.framing import parsed
from nyro_conformance.traffic.entries import Entry
from nyro_conformance.traffic.scrubbing import account_members, drop_logprobs, joined_deltas, stated_media_type
from nyro_conformance.traffic.secret_forms import Span, is_secret, is_secret_name, is_variable, secret_spans
from nyro_conformance.traffic.streams import read_any_stream
from nyro_ir.jsonio import JsonObject, dumps_text

REMOVED = "REMOVED"
_SHORTEST = 8
_LONGEST = 4096
_DEEPEST_TEXT = 32
"""JSON within text that is deeper in a body is searched as text, which bounds the recursion."""
_SCHEMA_HOLDERS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMA_VALUES = ("default", "const", "example", "examples")
_SECRET_HEADER = re.compile(
    r"auth|key|token(?!s)|secret|password|credential|cookie|signature|organi[sz]ation|project|account|workspace|user-id"
    r"|installation"
)
# AWS lists the names of other headers in its signature.
_HEADER_PIECES = re.compile(r"SignedHeaders=[^\s,]+|([^\s;,=]+)")
_COOKIE_VALUES = re.compile(
    r"(?:^|[;,])\s*(?!(?:domain|path|expires|samesite|max-age)=)[^=;,]+=([^;,]+)", re.IGNORECASE
)
_WORD = re.compile(r"[A-Za-z_]+")
_TEXT_TYPE = re.compile(r"text/|application/(?:json|xml|(?:x-)?yaml)")
_TEXT_URL = re.compile(rf"data:(?:{_TEXT_TYPE.pattern})[^,]{{0,80}};base64,")


class Secrets:
    """Removes whatever has the form or the name of a secret. It remembers each, and removes it wherever it recurs."""

    def __init__(self) -> None:
        # By their first characters, so that a log with a new cookie in each record takes no longer than one without.
        self._known: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for name, value in headers:
            for secret in _header_secrets(name.lower(), value):
                self._remember(secret)

    def learn_settings(self, entry: Entry) -> None:
        """The request's own members, which is much quicker than its conversation."""
        body = parsed(entry.request.body) if entry.request else None
        if type(body) is not dict:
            return
        for holder, key in account_members(body):
            self._remember(holder[key])
        for key, value in body.items():
            if is_secret_name(key):
                self.from_json({key: value})

    def learn_bodies(self, entry: Entry) -> None:
        for data in [message.body for message in (entry.request, entry.reply) if message]:
            if (body := parsed(data)) is not None:
                self.from_body(body)
            else:
                events = read_any_stream(data)
                self.from_json([*(event.payload for event in events), *joined_deltas(events)])

    def from_body(self, body: Any) -> Any:
        """Also empties the members that a protocol has for an account or for headers."""
        cleaned = self.from_json(body)
        for holder, key in account_members(cleaned):
            self._remember(holder[key])
            holder[key] = REMOVED
        return cleaned

    def from_json(self, value: Any, depth: int = 0) -> Any:
        if type(value) is dict:
            return self._from_object(value, depth + 1)
        if type(value) is list:
            return [self.from_json(item, depth + 1) for item in value]
        return self.from_text(value, depth) if type(value) is str else value

    def from_text(self, text: str, depth: int = 0) -> str:
        """A call's arguments and many results are JSON within text, which has to stay JSON."""
        if len(text) < _SHORTEST:
            return text
        if depth < _DEEPEST_TEXT and text.lstrip().startswith(("{", "[")) and (value := parsed(text)) is not None:
            cleaned = self.from_json(value, depth)
            return text if cleaned == value else dumps_text(cleaned)
        if depth < _DEEPEST_TEXT and (url := _TEXT_URL.match(text)):
            return url[0] + self._from_base64(text[url.end() :], depth)
        spans = list(secret_spans(text))
        for start, end in spans:
            self._remember(text[start:end])
        return _without(text, [*spans, *self._known_spans(text)])

    def _from_object(self, value: JsonObject, depth: int) -> JsonObject:
        cleaned = {}
        for key, member in value.items():
            if key in _SCHEMA_HOLDERS and type(member) is dict:
                member = {name: self._from_property(name, schema, depth) for name, schema in member.items()}
            elif key == "data" and type(member) is str and _TEXT_TYPE.match(stated_media_type(value)):
                member = self._from_base64(member, depth)
            elif _holds_secret(key, member):
                member = self._emptied(member, depth)
            else:
                member = self.from_json(member, depth)
            cleaned[self.from_text(key, depth)] = member
        if cleaned != value:
            drop_logprobs(cleaned)
        return cleaned

    def _from_property(self, name: str, schema: Any, depth: int) -> Any:
        """A schema only describes a password, unless it gives one as an example."""
        if type(schema) is not dict:
            return self._emptied(schema, depth) if _holds_secret(name, schema) else self.from_json(schema, depth + 1)
        if is_secret_name(name):
            schema = schema | {key: self._emptied(schema[key], depth) for key in _SCHEMA_VALUES if key in schema}
        return self._from_object(schema, depth + 2)

    def _from_base64(self, data: str, depth: int) -> str:
        try:
            text = base64.b64decode(data, altchars=b"-_").decode()
        except ValueError:
            return data
        cleaned = self.from_text(text, depth + 1)
        return data if cleaned == text else base64.b64encode(cleaned.encode("utf-8", "backslashreplace")).decode()

    def _emptied(self, value: Any, depth: int, name: str = "secret") -> Any:
        """Within a set of credentials, a member such as `type` holds a word that may well be used elsewhere."""
        if type(value) is dict:
            return {key: self._emptied(member, depth + 1, key) for key, member in value.items()}
        if type(value) is list:
            return [self._emptied(item, depth + 1, name) for item in value]
        if type(value) not in (str, int) or value == "":
            return value
        self.from_text(str(value), depth)
        if is_secret(name, str(value)):
            self._remember(str(value))
        return REMOVED

    def _remember(self, secret: str) -> None:
        if _is_distinctive(secret):
            for spelling in (secret, quote(secret, safe="", errors="replace"), dumps_text(secret)[1:-1]):
                self._known[spelling[:_SHORTEST]][len(spelling)].add(spelling)

    def _known_spans(self, text: str) -> Iterator[Span]:
        known = self._known
        if not known:
            return
        for start in range(len(text) - _SHORTEST + 1):
            if text[start : start + _SHORTEST] in known:
                for length, secrets in known[text[start : start + _SHORTEST]].items():
                    if text[start : start + length] in secrets:
                        yield start, start + length


def _without(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REMOVED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _is_distinctive(value: str) -> bool:
    """Removing a placeholder wherever it occurs would garble ordinary words."""
    if len(value) > _LONGEST or is_variable(value):
        return False
    return len(value) >= (2 * _SHORTEST if _WORD.fullmatch(value) else _SHORTEST)


def _holds_secret(name: str, value: Any) -> bool:
    return is_secret(name, value) if type(value) is str else is_secret_name(name)


def _header_secrets(name: str, value: str) -> Iterator[str]:
    if "cookie" in name:
        yield from (piece.strip() for piece in _COOKIE_VALUES.findall(value))
    elif _SECRET_HEADER.search(name) and not name.startswith((":", "www-", "access-control-")):
        yield from _HEADER_PIECES.findall(value)
        if value.startswith("Basic "):
            yield _basic_password(value.removeprefix("Basic "))
    elif value.startswith("{"):
        yield from (value[start:end] for start, end in secret_spans(value))


def _basic_password(encoded: str) -> str:
    try:
        return base64.b64decode(encoded).decode().partition(":")[2]
    except ValueError:
        return ""
