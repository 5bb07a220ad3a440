"""From cases to checks."""

from collections import Counter
from collections.abc import Sequence

from nyro_conformance.corpus.case import Check, Golden
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import suggestion
from nyro_conformance.routes import Route, all_routes, matches
from nyro_ir.protocol import protocols


def select_routes(globs: Sequence[str], hosted: Sequence[Route] = ()) -> list[Route]:
    """No glob means all. One that matches nothing is a mistake, and would otherwise pass unseen.

    `hosted` has the routes to a target's tables that have a host in their name.
    """
    routes = [*all_routes(), *hosted]
    for glob in globs:
        if any(matches(str(route), [glob]) for route in routes):
            continue
        message = f"no route matches {glob!r}; a route is CLIENT:UPSTREAM, each of {', '.join(protocols())}"
        if "@" in glob:
            tables = ", ".join(dict.fromkeys(route.table for route in hosted)) or "none"
            message += f". An upstream has @HOST only where its table's name has; here those are: {tables}"
        raise SetupError(message)
    return [route for route in routes if not globs or matches(str(route), globs)]


def select_cases(goldens: Sequence[Golden], globs: Sequence[str]) -> list[Golden]:
    for glob in globs:
        if not any(matches(golden.id, [glob]) for golden in goldens):
            raise SetupError(f"no case matches {glob!r}{_hint(glob, [golden.id for golden in goldens])}")
    return [golden for golden in goldens if not globs or matches(golden.id, globs)]


def _hint(glob: str, ids: list[str]) -> str:
    for wider in (f"{glob.rstrip('/')}/*", f"*/{glob}", f"*{glob.strip('*')}*"):
        if any(matches(case, [wider]) for case in ids):
            return f"; did you mean {wider!r}?"
    areas = sorted({case.partition("/")[0] for case in ids})
    return suggestion(glob, ids) or f"; a case is AREA/NAME, and the areas are {', '.join(areas)}"


def one_case(goldens: Sequence[Golden], name: str) -> Golden:
    first, *others = select_cases(goldens, [name])
    if others:
        raise SetupError(f"{name!r} matches {len(others) + 1} cases, and one is needed")
    return first


def shard_numbers(goldens: Sequence[Golden], count: int, hosted: Sequence[Route] = ()) -> dict[tuple[str, str], int]:
    """The shard, from 1, of each case on each of its routes.

    It is decided for the whole corpus, so that narrowing a run moves no check. Each shard gets its share of every
    route, since one route may be much slower than another. Both modes of a case stay together.
    """
    loads: Counter[tuple[int, int]] = Counter()
    numbers, routes = {}, [*all_routes(), *hosted]
    cases = [(golden, [place for place, route in enumerate(routes) if _runs_on(golden, route)]) for golden in goldens]
    # Cases with few routes come last, since they can even out one route without upsetting the others.
    for golden, places in sorted(cases, key=lambda case: -len(case[1])):
        # A case's routes go to consecutive shards, starting where those routes have the least so far.
        totals = [sum(loads[place, (start + place) % count] for place in places) for start in range(count)]
        start = totals.index(min(totals))
        for place in places:
            shard = (start + place) % count
            loads[place, shard] += len(golden.case.modes)
            numbers[golden.id, str(routes[place])] = shard + 1
    return numbers


def expand(goldens: Sequence[Golden], routes: Sequence[Route] = (), snapshot: str | None = None) -> list[Check]:
    """No route means all."""
    routes = routes or all_routes()
    return [
        Check(golden, route, mode, snapshot)
        for golden in goldens
        for route in routes
        if _runs_on(golden, route)
        for mode in golden.case.modes
    ]


def _runs_on(golden: Golden, route: Route) -> bool:
    return route.client in golden.case.clients and route.upstream in golden.case.upstreams
