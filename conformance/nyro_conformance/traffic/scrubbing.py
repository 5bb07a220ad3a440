"""Where the protocols keep secrets. A gateway takes mixed bodies, so each place counts in the traffic of them all."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, keys_of, nodes, objects, string
from nyro_conformance.protocols.facts.recognition import Scrubbing
from nyro_conformance.protocols.registry import specs
from nyro_ir.jsonio import JsonObject

_ACCOUNT_KEYS = ("organization", "organization_id", "project_id", "account_id")
"""Gateways take these in any protocol."""
_HEADER_KEYS = ("headers", "extra_headers", "default_headers")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent")


def all_scrubbing() -> list[Scrubbing]:
    return [spec.recognition.scrubbing for spec in specs() if spec.recognition.scrubbing]


def account_members(body: Any) -> list[tuple[JsonObject, str]]:
    """Each member that names an account or is a header, as the object that has it and its key."""
    return [*_account_names(body), *_forwarded_headers(body)]


def _account_names(body: Any) -> Iterator[tuple[JsonObject, str]]:
    keys = set(_ACCOUNT_KEYS)
    paths: set[tuple[str, ...]] = {()}
    for facts in all_scrubbing():
        keys.update(facts.account_keys)
        paths.update(facts.account_holders)
    for path in paths:
        holder = dig(body, *path)
        if type(holder) is dict:
            yield from ((holder, key) for key in keys if string(holder, key))


def _forwarded_headers(body: Any) -> Iterator[tuple[JsonObject, str]]:
    """What a gateway is to send to the vendor, or the vendor to an MCP server."""
    plain, holders = set(_PLAIN_HEADERS), [body, dig(body, "extra_body")]
    for facts in all_scrubbing():
        plain.update(facts.plain_headers)
        for path in facts.header_holders:
            holders += objects(body, *path)
    for holder in holders:
        for key in _HEADER_KEYS:
            if type(headers := dig(holder, key)) is dict:
                yield from ((headers, name) for name in headers if string(headers, name) and name.lower() not in plain)


def stated_media_type(node: JsonObject) -> str:
    stated = (string(node, key) for facts in all_scrubbing() for key in facts.media_type_keys)
    return next(filter(None, stated), "")


def drop_logprobs(node: JsonObject) -> None:
    for facts in all_scrubbing():
        facts.drop_logprobs(node)


def joined_deltas(events: list[Event]) -> list[str]:
    """The texts that come in pieces, also those that the meaning leaves out, such as a hosted tool's arguments."""
    block_keys = [key for facts in all_scrubbing() for key in facts.block_keys]
    delta_steps = {f"/{key}" for facts in all_scrubbing() for key in facts.delta_keys}
    pieces: dict[str, list[str]] = defaultdict(list)
    for event in events:
        # An event may be wrapped in the name of its type.
        holders = [event.payload, *(dig(event.payload, key) for key in keys_of(event.payload)[:1])]
        block = [dig(holder, key) for holder in holders for key in block_keys]
        for pointer, value in nodes(event.payload):
            if type(value) is str and any(step in pointer for step in delta_steps):
                pieces[f"{block} {pointer}"].append(value)
    return ["".join(texts) for texts in pieces.values()]
