"""The side of a gateway that is at fault, told from the routes on which a cause shows."""

from collections.abc import Collection
from typing import NamedTuple

from nyro_conformance.protocols.registry import specs
from nyro_conformance.routes import hosted_upstreams, protocols_of
from nyro_conformance.rules import Side

_MOST_PARTS = 3
_MOST_PROTOCOLS = 2
"""A fault in the code of more is likelier to be in what they share."""


class _Leg(NamedTuple):
    source: str
    target: str


class _Part(NamedTuple):
    """The code that reads one protocol, or that writes one."""

    writes: bool
    protocol: str

    def handles(self, leg: _Leg) -> bool:
        return self.protocol == (leg.target if self.writes else leg.source)


def side_at_fault(seen: Collection[str], tried: Collection[str], side: Side, *, is_invalid: bool) -> str:
    """`tried` has the routes on which the cause could have shown. An invalid message is its writer's fault."""
    hosted = hosted_upstreams(seen)
    is_at_hosts_alone = all("@" in route for route in seen) and any(_is_peer(route, seen) for route in tried)
    if is_at_hosts_alone and len(hosted) <= _MOST_PARTS:
        return f"only toward {' and '.join(hosted)}"
    failing, possible = ({_leg(route, side) for route in routes} for routes in (seen, tried))
    # Most gateways relay a same-protocol route, so a pass there clears neither the reader nor the writer.
    possible = {leg for leg in possible if leg.source != leg.target} | failing
    sources, targets = {leg.source for leg in failing}, {leg.target for leg in failing}
    if len(failing) > 1 and all(leg.source == leg.target for leg in failing):
        return "on same-protocol routes"
    if failing == possible and len(sources) > 1 and len(targets) > 1 and len(failing) > _MOST_PARTS:
        return "on every route" if any(leg.source == leg.target for leg in failing) else "on every cross route"
    parts, left = _cover(failing, possible, is_invalid)
    if is_invalid and not parts and len(targets) == 1 and len(possible) == 1:
        parts, left = [_Part(True, *targets)], set()
    phrases = [*_phrases(parts, side), *(_route_phrase(leg) for leg in sorted(left))]
    is_one_place = len(parts) <= _MOST_PROTOCOLS and len(parts) + len(left) <= _MOST_PARTS
    return "; ".join(phrases) if is_one_place else f"on {len(failing)} routes"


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
            phrases.append(form.format(" and ".join(names)))
    return phrases


def _route_phrase(leg: _Leg) -> str:
    if leg.source == leg.target:
        return f"passing {_title(leg.source)} through"
    return f"from {_title(leg.source)} to {_title(leg.target)}"


def _title(protocol: str) -> str:
    return next((spec.title for spec in specs() if spec.protocol == protocol), protocol)
