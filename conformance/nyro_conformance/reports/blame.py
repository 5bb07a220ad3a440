"""The side of a gateway that is at fault, told from the routes on which a cause shows."""

from collections.abc import Collection
from typing import NamedTuple

from nyro_conformance.protocols.registry import specs
from nyro_conformance.routes import hosted_upstreams, protocols_of
from nyro_conformance.rules import Side

_MOST_PLACES = 4
_MOST_HOSTS = 3
_FEWEST_SHARED = 4
"""So many failing legs, with none that passes, speak for code that all routes share."""


class Blame(NamedTuple):
    side: str
    """Such as "reading Gemini; writing Anthropic Messages"."""
    places: dict[str, set[str]]
    """Each part of that in words, with the routes that it accounts for."""


class _Leg(NamedTuple):
    source: str
    target: str

    @property
    def is_native(self) -> bool:
        return self.source == self.target


class _Part(NamedTuple):
    """The code that reads one protocol, or that writes one."""

    writes: bool
    protocol: str

    def handles(self, leg: _Leg) -> bool:
        return self.protocol == (leg.target if self.writes else leg.source)


def places_at_fault(seen: Collection[str], tried: Collection[str], side: Side, *, is_invalid: bool) -> Blame:
    """`tried` has the routes on which the cause could have shown. An invalid message is its writer's fault."""
    hosted = hosted_upstreams(seen)
    is_at_hosts_alone = all("@" in route for route in seen) and any(_is_peer(route, seen) for route in tried)
    if is_at_hosts_alone and len(hosted) <= _MOST_HOSTS:
        return _one_place(f"only toward {' and '.join(hosted)}", seen)
    failing, possible = ({_leg(route, side) for route in routes} for routes in (seen, tried))
    natives = {leg for leg in failing if leg.is_native}
    if len(failing) > 1 and failing == natives:
        return _one_place("on same-protocol routes", seen)
    # Most gateways relay a same-protocol route, so a pass there clears neither the reader nor the writer.
    cross = {leg for leg in possible if not leg.is_native}
    is_wide = len(failing) >= _FEWEST_SHARED and all(len(set(ends)) > 1 for ends in zip(*failing, strict=True))
    # One that fails some of them does not, so its pass on another speaks against code that all routes share.
    if is_wide and failing >= (possible if len(natives) > 1 else cross):
        return _one_place("on every route" if natives else "on every cross route", seen)
    parts, left = _cover(failing, cross | failing, is_invalid)
    if is_invalid and not parts and len(cross | failing) == 1:
        parts, left = [_Part(True, leg.target) for leg in left], set()
    words = [*_phrases(parts, side), *map(_route_phrase, sorted(left))]
    places: dict[str, set[str]] = {}
    for route in sorted(seen):
        leg = _leg(route, side)
        owners = [part for part in parts if part.handles(leg)]
        places.setdefault(_phrases(owners[:1], side)[0] if owners else _route_phrase(leg), set()).add(route)
    return Blame("; ".join(words) if len(places) <= _MOST_PLACES else f"on {len(failing)} routes", places)


def _one_place(words: str, routes: Collection[str]) -> Blame:
    return Blame(words, {words: set(routes)})


def _is_peer(route: str, seen: Collection[str]) -> bool:
    """Whether it passed, though it differs from a failing route only in its host."""
    return route not in seen and protocols_of(route) in map(protocols_of, seen)


def _leg(route: str, side: Side) -> _Leg:
    client, upstream = protocols_of(route)
    return _Leg(upstream, client) if side == Side.RESPONSE else _Leg(client, upstream)


def _cover(failing: set[_Leg], possible: set[_Leg], is_invalid: bool) -> tuple[list[_Part], set[_Leg]]:
    """Few parts that account for the failing legs, and the legs that none does."""
    candidates = sorted({part for leg in failing for part in (_Part(False, leg.source), _Part(True, leg.target))})
    if is_invalid and len({leg.source for leg in possible}) == 1:
        # With no other reader to hold it against, nothing speaks for this one over the writers.
        candidates = [part for part in candidates if part.writes]
    parts, left = [], set(failing)

    def share(part: _Part) -> float:
        return sum(map(part.handles, failing)) / sum(map(part.handles, possible))

    def merit(part: _Part) -> tuple[float, bool]:
        # A reader gets the same bytes on all its routes, so a pass speaks for it more than for a writer.
        return sum(map(part.handles, left)) * share(part), part.writes == (is_invalid or share(part) < 1)

    while suspects := [part for part in candidates if share(part) >= 0.5 and sum(map(part.handles, left)) > 1]:
        parts.append(max(suspects, key=merit))
        left = {leg for leg in left if not parts[-1].handles(leg)}
    return parts, left


def _phrases(parts: list[_Part], side: Side) -> list[str]:
    forms = ("for {} clients", "toward {}") if side == Side.SERVER else ("reading {}", "writing {}")
    phrases = []
    for writes, form in zip((False, True), forms, strict=True):
        if names := sorted(_title(part.protocol) for part in parts if part.writes == writes):
            phrases.append(form.format(" and ".join(filter(None, (", ".join(names[:-1]), names[-1])))))
    return phrases


def _route_phrase(leg: _Leg) -> str:
    if leg.is_native:
        return f"passing {_title(leg.source)} through"
    return f"from {_title(leg.source)} to {_title(leg.target)}"


def _title(protocol: str) -> str:
    return next((spec.title for spec in specs() if spec.protocol == protocol), protocol)
