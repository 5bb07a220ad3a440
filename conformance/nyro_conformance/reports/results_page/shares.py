"""The share of checks that each gateway fails. The figures of one row are always of the same checks."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nyro_conformance.reports.results_page.runs import Gateway, Key
from nyro_conformance.results import Outcome, Result


class Row(NamedTuple):
    checks: int
    failing: list[int | None]
    """For each gateway, or None if it takes no part."""


class Group(NamedTuple):
    """Gateways that all serve these routes."""

    routes: frozenset[str]
    gateways: list[Gateway]


def groups_of(gateways: Sequence[Gateway]) -> list[Group]:
    """One for each gateway's set of routes, so that every gateway is seen on all that it serves."""
    sets = dict.fromkeys(gateway.routes for gateway in gateways if gateway.routes)
    return [Group(routes, [gateway for gateway in gateways if routes <= gateway.routes]) for routes in sets]


def rows_by(gateways: Sequence[Gateway], routes: frozenset[str], name_of: Callable[[Result], str]) -> dict[str, Row]:
    judged: dict[str, list[set[Key]]] = defaultdict(lambda: [set() for _ in gateways])
    for column, gateway in enumerate(gateways):
        for key, result in gateway.judged.items():
            if result.route in routes:
                judged[name_of(result)][column].add(key)
    return {name: _row(gateways, keys) for name, keys in judged.items()}


def _row(gateways: Sequence[Gateway], judged: Sequence[set[Key]]) -> Row:
    """One that judged under half as many checks as another is left out, or it would shrink the row for all."""
    most = max(map(len, judged))
    parts = [keys if 2 * len(keys) >= most else None for keys in judged]
    shared = set.intersection(*filter(None, parts))
    failing = [
        sum(gateway.judged[key].outcome == Outcome.FAIL for key in shared) if keys and shared else None
        for gateway, keys in zip(gateways, parts, strict=True)
    ]
    return Row(len(shared), failing)


def percentage(failing: int | None, checks: int) -> str:
    """Rounding never makes it none or all."""
    if failing is None:
        return "-"
    rounded = round(100 * failing / checks)
    return f"{rounded if failing in (0, checks) else min(max(rounded, 1), 99)}%"
