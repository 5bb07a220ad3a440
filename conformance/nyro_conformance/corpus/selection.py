"""From cases to checks."""

from collections.abc import Sequence

from nyro_conformance.corpus.case import Check, Golden
from nyro_conformance.exceptions import SetupError
from nyro_conformance.routes import ROUTES, Route, matches
from nyro_ir.protocol import Protocol


def select_routes(globs: Sequence[str]) -> list[Route]:
    """No glob means all. One that matches nothing is a mistake, and would otherwise pass unseen."""
    for glob in globs:
        if not any(matches(str(route), [glob]) for route in ROUTES):
            raise SetupError(f"no route matches {glob!r}; a route is CLIENT:UPSTREAM, each of {', '.join(Protocol)}")
    return [route for route in ROUTES if not globs or matches(str(route), globs)]


def select_cases(goldens: Sequence[Golden], globs: Sequence[str]) -> list[Golden]:
    for glob in globs:
        if not any(matches(golden.id, [glob]) for golden in goldens):
            areas = sorted({golden.id.partition("/")[0] for golden in goldens})
            raise SetupError(f"no case matches {glob!r}; a case is AREA/NAME, and the areas are {', '.join(areas)}")
    return [golden for golden in goldens if not globs or matches(golden.id, globs)]


def one_case(goldens: Sequence[Golden], name: str) -> Golden:
    first, *others = select_cases(goldens, [name])
    if others:
        raise SetupError(f"{name!r} matches {len(others) + 1} cases, and one is needed")
    return first


def shard(checks: Sequence[Check], number: int, count: int) -> list[Check]:
    """Both modes of a case on a route stay together, so that a shard can tell when a known failure is gone."""
    places = {key: place for place, key in enumerate(dict.fromkeys(check.key[:2] for check in checks))}
    return [check for check in checks if places[check.key[:2]] % count == number - 1]


def expand(goldens: Sequence[Golden], routes: Sequence[Route] = ROUTES, snapshot: str | None = None) -> list[Check]:
    return [
        Check(golden, route, mode, snapshot)
        for golden in goldens
        for route in routes
        if route.client in golden.case.clients and route.upstream in golden.case.upstreams
        for mode in golden.case.modes
    ]
