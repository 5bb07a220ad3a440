"""Routes and modes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol, protocols


class Mode(StrEnum):
    JSON = "json"
    STREAM = "stream"


@dataclass(frozen=True, order=True)
class Route:
    client: Protocol
    upstream: Protocol
    host: str = ""
    """Where the name of the target's table has one, as in `openai-chat@groq`."""

    def __str__(self) -> str:
        return f"{self.client}:{self.table}"

    def __iter__(self) -> Iterator[Protocol]:
        return iter((self.client, self.upstream))

    @property
    def table(self) -> str:
        """The name of the target's table for its upstream."""
        return f"{self.upstream}@{self.host}" if self.host else self.upstream

    @property
    def is_native(self) -> bool:
        """Nothing needs translating."""
        return self.client == self.upstream


FORMAT_1_PROTOCOLS = (CHAT, RESPONSES, ANTHROPIC, GEMINI)
"""What a case or a target file of format 1 means where it names no protocols. A later protocol must be asked for."""

MODELS = {CHAT: "gpt-5-mini", RESPONSES: "gpt-5-mini", ANTHROPIC: "claude-sonnet-4-5", GEMINI: "gemini-3-flash-preview"}
"""Kept for copies of the first release's example of a `Library`. New code uses a spec's `default_model`."""


def all_routes() -> list[Route]:
    return routes_between(protocols())


def protocols_of(route: str) -> tuple[str, str]:
    """The client's and the upstream's, from a route's name."""
    client, _, upstream = route.partition(":")
    return client.partition("@")[0], upstream.partition("@")[0]


def hosted_upstreams(routes: Iterable[str]) -> list[str]:
    """Such as `openai-chat@groq`, for each that one of the routes spells out."""
    upstreams = {route.partition(":")[2] for route in routes}
    return sorted(upstream for upstream in upstreams if "@" in upstream and not is_glob(upstream))


def protocols_named(routes: Iterable[str]) -> list[Protocol]:
    """Those of format 1, and each later one that a route or a glob spells out."""
    named = {end for route in routes for end in protocols_of(route.lower())}
    return [protocol for protocol in protocols() if protocol in FORMAT_1_PROTOCOLS or protocol in named]


def routes_between(ends: Sequence[Protocol]) -> list[Route]:
    return [Route(client, upstream) for client in ends for upstream in ends]


def as_globs(routes: Iterable[str], ends: Sequence[str] = (), hosted: Sequence[str] = ()) -> list[str]:
    """Few globs that match these routes, and no other between the protocols in `ends`, which by default are all.

    `hosted` has further upstreams that the globs must not match by accident.
    """
    given, ends = set(routes), ends or protocols()
    upstreams = [*ends, *dict.fromkeys([*hosted, *hosted_upstreams(given)])]
    if all(matches(f"{client}:{upstream}", given) for client in ends for upstream in upstreams):
        return ["*"]
    left, globs = set(given), []
    lines = {f"*:{upstream}": ends for upstream in upstreams} | {f"{client}:*": upstreams for client in ends}
    for glob, others in lines.items():
        whole = {glob.replace("*", other) for other in others}
        if all(matches(route, given) for route in whole) and whole & left:
            globs.append(glob)
            left -= whole | {glob}
    names = [str(route) for route in all_routes()]
    return [*globs, *(name for name in names if name in left), *sorted(left.difference(names))]


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[")


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), glob.lower()) for glob in globs)
