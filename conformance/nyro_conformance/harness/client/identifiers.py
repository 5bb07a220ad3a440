"""Identifiers that a gateway may keep state by. A case fixes them, so each check gets values of its own."""

import re
import secrets
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.transcript import parsed, read_events
from nyro_ir.jsonio import JsonObject, dumps

_IN_REQUESTS = (
    ("user",),
    ("safety_identifier",),
    ("prompt_cache_key",),
    ("previous_response_id",),
    ("conversation",),
    ("conversation", "id"),
    ("container",),
    ("container", "id"),
    ("cachedContent",),
    ("cached_content",),
    ("metadata", "user_id"),
    ("metadata", "session_id"),
    ("metadata", "conversation_id"),
)
_ISSUED = frozenset({"id", "call_id", "responseId"})
_ARGUMENTS = frozenset({"input", "args"})
_ID_MEMBER = re.compile(rb'("(?:id|\w+_id|responseId)"\s*:\s*)("[^"\\]+")')
_DIGITS = 12
"""Digits fit every alphabet that identifiers have."""
_LONGEST = 40
"""What OpenAI allows for a call's id, which is the tightest limit."""
_WORD_END = re.compile(r"(?<=[A-Za-z0-9])[^A-Za-z0-9]*$|$")


class Identifiers:
    def __init__(self) -> None:
        self.stand_ins: dict[str, str] = {}
        """Each run of digits that was put in, with the characters that it replaced."""
        self._unique: dict[str, str] = {}
        self._digits = self._new_digits("")

    def in_request(self, body: JsonObject) -> None:
        for *parents, key in _IN_REQUESTS:
            holder = dig(body, *parents)
            if value := string(holder, key):
                holder[key] = self._own(value)

    def in_answer(self, chunks: list[bytes], question: bytes) -> list[bytes]:
        """An id that the answer takes from the `question` was not issued by it, and stays."""
        whole = b"".join(chunks)
        payloads = parsed(whole) or [event.payload for event in read_events(whole)]
        quoted = {found[2] for found in _ID_MEMBER.finditer(question)}
        issued = {dumps(value): value for value in _issued(payloads)}
        own = {text: dumps(self._own(value)) for text, value in issued.items() if text not in quoted}
        return [_ID_MEMBER.sub(lambda found: found[1] + own.get(found[2], found[2]), chunk) for chunk in chunks]

    def _own(self, value: str) -> str:
        if value not in self._unique:
            # Before any closing punctuation, since some clients write JSON into an identifier.
            found = _WORD_END.search(value)
            end = found.start() if found else len(value)
            tail = value[:end][-_DIGITS:]
            if len(value) + _DIGITS > _LONGEST and re.fullmatch(r"[\w-]{12}", tail, re.ASCII):
                self._unique[value] = value[: end - _DIGITS] + self._new_digits(tail) + value[end:]
            else:
                self._unique[value] = value[:end] + self._digits + value[end:]
        return self._unique[value]

    def _new_digits(self, replaced: str) -> str:
        digits = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
        self.stand_ins[digits] = replaced
        return digits


def _issued(value: Any) -> Iterator[str]:
    if type(value) is list:
        for item in value:
            yield from _issued(item)
    elif type(value) is dict:
        for key, item in value.items():
            if key in _ISSUED and type(item) is str:
                yield item
            elif key not in _ARGUMENTS:
                yield from _issued(item)
