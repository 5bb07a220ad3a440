"""Identifiers that a gateway may keep state by. A case fixes them, so each check gets new values."""

import re
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.client import ClientHabits
from nyro_conformance.protocols.facts.upstream import UpstreamHabits
from nyro_ir.jsonio import JsonObject, dumps

_ID_MEMBER = re.compile(rb'("(?:id|\w+_id|\w+Id)"\s*:\s*)("[^"\\]+")')
_DIGITS = 12
"""Digits fit every alphabet that identifiers have."""
_LONGEST = 40
"""The tightest limit that any vendor has for a call's id."""
_WORD_END = re.compile(r"(?=@)|(?<=[A-Za-z0-9])[^A-Za-z0-9]*$|$")


class Identifiers:
    def __init__(self) -> None:
        self.stand_ins: dict[str, str] = {}
        """Each run of digits that was put in, with the characters that it replaced."""
        self._unique: dict[str, str] = {}
        self._digits = self._new_digits("")

    def in_request(self, habits: ClientHabits, body: JsonObject) -> None:
        for *parents, key in habits.identifier_paths:
            holder = dig(body, *parents)
            if value := string(holder, key):
                holder[key] = self._made_unique(value)

    def response_edit(self, habits: UpstreamHabits, payloads: list[Any], request: bytes) -> Callable[[bytes], bytes]:
        """Makes the ids of a response unique in its JSON text. One that it only quotes from the request stays."""
        issued = {dumps(value): value for value in _issued(habits, payloads)}
        may_quote = any(text in request for text in issued)
        quoted = {found[2] for found in _ID_MEMBER.finditer(request)} if may_quote else set()
        unique = {text: dumps(self._made_unique(value)) for text, value in issued.items() if text not in quoted}

        def replaced(member: re.Match[bytes]) -> bytes:
            return member[1] + unique.get(member[2], member[2])

        return lambda text: _ID_MEMBER.sub(replaced, text)

    def _made_unique(self, value: str) -> str:
        if value not in self._unique:
            self._unique[value] = self._with_digits(value)
        return self._unique[value]

    def _with_digits(self, value: str) -> str:
        # Before any closing punctuation, since some clients write JSON into an identifier. An address stays one.
        found = _WORD_END.search(value)
        end = found.start() if found else len(value)
        tail = value[:end][-_DIGITS:]
        if len(value) + _DIGITS > _LONGEST and re.fullmatch(r"[\w-]{12}", tail, re.ASCII):
            return value[: end - _DIGITS] + self._new_digits(tail) + value[end:]
        return value[:end] + self._digits + value[end:]

    def _new_digits(self, replaced: str) -> str:
        digits = f"{secrets.randbelow(10**_DIGITS):0{_DIGITS}}"
        self.stand_ins[digits] = replaced
        return digits


def _issued(habits: UpstreamHabits, value: Any) -> Iterator[str]:
    if type(value) is list:
        for item in value:
            yield from _issued(habits, item)
    elif type(value) is dict:
        for key, item in value.items():
            if key in habits.issued_id_keys and type(item) is str:
                yield item
            elif type(item) in (dict, list) and key not in habits.argument_keys:
                yield from _issued(habits, item)
