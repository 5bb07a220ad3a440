"""One HTML page that needs nothing else. The summary is plain HTML; a script filters and opens the checks."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from nyro_conformance.plain_text import printable
from nyro_conformance.protocols.registry import specs
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.catalogue import describe
from nyro_conformance.reports.page.payload import pack
from nyro_conformance.reports.ranking import Severity, Standing, group_findings
from nyro_conformance.results import Outcome, Report
from nyro_conformance.routes import Mode, protocols_named, routes_between
from nyro_ir.protocol import Protocol

_SHADES = 4


def render_page(reports: Sequence[Report]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_spelt_out, trim_blocks=True, lstrip_blocks=True
    )
    gateways = [_gateway(report) for report in reports]
    ends = protocols_named(protocol for report in reports for protocol in report.protocols())
    style, script = _asset("page.css"), _asset("sides.js") + _asset("page.js")
    return environment.from_string(_asset("page.html")).render(
        gateways=gateways,
        compared=tally.compare([gateway["groups"] for gateway in gateways]),
        payload=pack(reports),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
        protocols=ends,
        short_names={spec.protocol: spec.short_title for spec in specs()},
        routes=routes_between(ends),
        route_choices=_route_choices(ends),
        modes=list(Mode),
        outcomes=list(Outcome),
        severities=list(Severity),
        wording=wording,
        describe=describe,
        shade=_shade,
        link=_link,
    )


def _route_choices(ends: list[Protocol]) -> list[str]:
    by_client = [f"{protocol}:*" for protocol in ends]
    by_upstream = [f"*:{protocol}" for protocol in ends]
    return [*map(str, routes_between(ends)), *by_client, *by_upstream]


def _gateway(report: Report) -> dict[str, Any]:
    groups = group_findings(report)
    return {
        "report": report,
        "groups": groups,
        "new": [group for group in groups if group.standing != Standing.KNOWN],
        "known": [group for group in groups if group.standing == Standing.KNOWN],
        "totals": tally.tally(report.results),
        "notices": tally.notices(report),
        "routes": tally.by_route(report.results),
        "features": sorted({tally.feature_of(result) for result in report.results}),
        "map": tally.tally_by(report.results, lambda result: f"{tally.feature_of(result)} {result.route}"),
        "unjudged": tally.unjudged(report),
        "stale": tally.stale_by_rule(report),
        "losses": tally.allowed_losses(report),
    }


def _shade(cell: tally.Tally) -> str:
    """The class of a cell: its outcome, and how large a share of its checks fail."""
    if cell.state != Outcome.FAIL:
        return cell.state or "none"
    return f"fail share-{min(_SHADES - 1, _SHADES * cell[Outcome.FAIL] // cell.total())}"


def _link(**filters: object) -> str:
    return "#" + urlencode({name: printable(str(value)) for name, value in filters.items()})


def _spelt_out(value: object) -> object:
    return printable(value) if type(value) is str else value


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
