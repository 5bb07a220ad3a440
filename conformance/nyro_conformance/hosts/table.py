"""The known hosts, and how each is told: by its name, its domain, its path or its body."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qs

import msgspec
from msgspec.structs import replace

from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.places import Place, find
from nyro_conformance.location import GOLDEN
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.routes import Route
from nyro_ir.protocol import Protocol, protocols

MODEL = "{model}"


class HostPath(NamedTuple):
    """What a path says at a host that serves it."""

    model: str
    stream: bool
    missing_parameter: str


@cache
def hosts() -> tuple[Host, ...]:
    files = sorted((GOLDEN / "hosts").glob("*.toml"))
    return tuple(msgspec.convert(tomllib.loads(path.read_text("utf-8")), Host) for path in files)


def hosts_of(protocol: Protocol) -> list[Host]:
    return [host for host in hosts() if host.protocol == protocol]


def host_names() -> list[str]:
    return sorted({host.name for host in hosts()})


def find_host(protocol: Protocol, name: str) -> Host | None:
    return next((host for host in hosts_of(protocol) if host.name == name.strip().lower()), None)


def host_named(protocol: Protocol, name: str) -> Host:
    """Raises `ValueError` with the valid names."""
    if host := find_host(protocol, name):
        return host
    names = ", ".join(host.name for host in hosts_of(protocol))
    message = f"{name!r} is no host of {protocol}" + (f"; its hosts are {names}" if names else ", which has none")
    if others := [host.protocol for host in hosts() if host.name == name.strip().lower()]:
        message += f". That host serves {' and '.join(others)}"
    raise ValueError(message)


def hosted_routes() -> list[Route]:
    return [Route(client, host.protocol, host.name) for host in hosts() for client in protocols()]


def read_path(host: Host, path: str) -> HostPath | None:
    """None if the host has paths of its own, and this is none of them."""
    if host.endpoints is None:
        return HostPath("", False, "")
    for template in (*host.endpoints.paths, *host.endpoints.stream_paths):
        ending, _, parameter = template.partition("?")
        if found := _pattern(ending).search(bare_path(path)):
            is_missing = parameter not in parse_qs(path.partition("?")[2])
            model = found[1] if MODEL in ending else ""
            return HostPath(model, template in host.endpoints.stream_paths, parameter if is_missing else "")
    return None


@cache
def _pattern(ending: str) -> re.Pattern[str]:
    # An ARN has slashes, and is at most 2,048 characters long.
    return re.compile("(.{1,2048})".join(map(re.escape, ending.split(MODEL))) + r"\Z")


@lru_cache(maxsize=256)
def host_at(path: str) -> Host | None:
    """Only a path that names the model tells its host. Any server may have the others."""
    return next((host for host in hosts() if (said := read_path(host, path)) and said.model), None)


@lru_cache(maxsize=256)
def host_for(protocol: Protocol, name: str, path: str) -> Host | None:
    """The host of a call. If only its path tells of one, nobody asked for that host's refusals or its dialect."""
    if host := find_host(protocol, name):
        return host
    implied = host_at(path)
    return _unasked(implied) if implied and implied.protocol == protocol else None


@cache
def _unasked(host: Host) -> Host:
    assert host.endpoints is not None
    paths = tuple(template.partition("?")[0] for template in host.endpoints.paths)
    return replace(host, endpoints=replace(host.endpoints, paths=paths), refuses=(), answers=())


def host_of_domain(protocol: Protocol, domain: str) -> Host | None:
    for host in hosts_of(protocol):
        if any(fnmatchcase(domain.lower(), glob) for glob in host.domains):
            return host
    return None


def host_of_body(protocol: Protocol, body: Any) -> Host | None:
    """For a request whose path is not known."""
    for host in hosts_of(protocol):
        if host.envelope is None:
            if members_only_at(host, body):
                return host
        elif all(dig(body, key) == value for key, value in host.envelope.members.items()):
            return host
    return None


def members_only_at(host: Host, body: Any) -> list[Place]:
    """What a body has that this host takes, and the vendor's own API refuses."""
    paths = [path for taken in host.takes if taken.only_here for path in taken.at]
    return find(body, *paths, *(host.envelope.headers if host.envelope else ()))
