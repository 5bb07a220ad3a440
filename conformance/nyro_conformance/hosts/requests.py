"""A request to a host: what it would be at the vendor's own API, and what the host would refuse in it."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from msgspec.structs import replace

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.hosts.facts import Host, Refusal
from nyro_conformance.hosts.places import Place, apply, as_text, find, remove
from nyro_conformance.hosts.table import read_path
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.jsonio import JsonObject, dumps

_SHORT_ID = 9


def unwrapped(host: Host | None, request: Request) -> Request:
    """The request in the protocol's own terms. Its path stays, and so does the place of all else that it holds."""
    body = parsed(request.body) if host else None
    if host is None or type(body) is not dict:
        return request
    plain, headers = unwrapped_body(host, body, request.path, request.headers)
    return replace(request, headers=headers, body=request.body if plain == body else dumps(plain))


def unwrapped_body(
    host: Host, body: JsonObject, path: str, headers: Mapping[str, str]
) -> tuple[JsonObject, dict[str, str]]:
    plain, plain_headers = deepcopy(body) if host.reads else dict(body), dict(headers)
    said = read_path(host, path)
    if not spec_of(host.protocol).recognition.path_names_model:
        if said and said.model:
            plain.setdefault("model", said.model)
        elif not path and host.endpoints:
            # The model was in the path, which nobody recorded.
            plain.setdefault("model", host.name)
    if host.envelope:
        if said and "stream" in host.envelope.without:
            plain.pop("stream", None)
            plain |= {"stream": True} if said.stream else {}
        for member, header in host.envelope.headers.items():
            value = plain.pop(member, None)
            # A member that the host needs has a rule of its own.
            if member in host.envelope.members:
                plain_headers.setdefault(header, spec_of(host.protocol).client.headers[header])
            elif type(value) is list:
                plain_headers[header] = ",".join(map(as_text, value))
    apply((edit for reading in host.reads for edit in reading.edits), plain)
    return plain, plain_headers


def taken_places(host: Host, body: Any) -> list[Place]:
    return find(body, *(path for taken in host.takes for path in taken.at))


def without_taken(host: Host, body: JsonObject) -> JsonObject:
    """What is left for the protocol's rules to judge."""
    if not taken_places(host, body):
        return body
    rest = deepcopy(body)
    # Taking out a turn's only part may leave an empty list that the host takes too.
    while places := taken_places(host, rest):
        remove(places)
    return rest


def refused_places(refusal: Refusal, body: Any) -> Iterator[Place]:
    if find(body, *refusal.unless):
        return
    for place in find(body, *refusal.at):
        if refusal.needs and find(place.value, refusal.needs):
            continue
        if refusal.pattern and re.fullmatch(refusal.pattern, as_text(place.value)):
            continue
        if not refusal.after or _follows(place, refusal.after):
            yield place


def refused_word(refusal: Refusal, headers: Mapping[str, str]) -> str | None:
    lines = (value for name, value in headers.items() if name.lower() == refusal.header)
    words = (word.strip() for line in lines for word in line.split(","))
    return next((word for word in words if not re.fullmatch(refusal.pattern, word)), None)


def _follows(place: Place, path: str) -> bool:
    return type(place.key) is int and place.key > 0 and bool(find(place.holder[place.key - 1], path))


def short_id(call_id: str) -> str:
    return hashlib.sha256(call_id.encode("utf-8", "replace")).hexdigest()[:_SHORT_ID]
