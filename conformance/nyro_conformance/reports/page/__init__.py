"""One HTML page that needs nothing else. The verdict is plain HTML; a script builds all that a filter can change."""

import base64
import hashlib
import shlex
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from nyro_conformance.older_reports import grouped_alike, has_guessed_causes
from nyro_conformance.plain_text import printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_grid import agents_grid, left_out
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.page.payload import pack
from nyro_conformance.results import Outcome, Report, Scope

_SCRIPTS = ("dom.js", "data.js", "view.js", "tables.js", "lists.js", "sides.js", "dialog.js", "page.js")
"""They are joined into one module, in this order."""
_OUTCOMES = {
    Outcome.PASS: "Nothing failed it. A check that is marked warn has lesser findings, which fail only a strict run.",
    Outcome.FAIL: "A rule was broken, and no known failure covers it.",
    Outcome.KNOWN: "It would fail, but the known-failures file lists its causes.",
    Outcome.DECLINED: "The gateway refused what the upstream's protocol cannot hold. That fails nothing.",
    Outcome.UNSUPPORTED: "The gateway does not serve the route, so nothing was checked.",
    Outcome.ERROR: "The check got no verdict, so the run is not complete.",
}


def render_page(reports: Sequence[Report]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_spelt_out, trim_blocks=True, lstrip_blocks=True
    )
    runs = [(report, causes_of(report)) for report in grouped_alike(reports)]
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    return environment.from_string(_asset("page.html")).render(
        gateways=[_gateway(*run) for run in runs],
        payload=pack(runs),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
        outcomes=_OUTCOMES,
        wording=wording,
    )


def _gateway(report: Report, causes: list[Cause]) -> dict[str, Any]:
    is_narrowed = bool(tally.narrowing_options(report))
    upstreams, agents = agents_grid(report)
    return {
        "report": report,
        "verdict": tally.verdict(report),
        "is_subset": is_narrowed or report.partial or bool(report.missing),
        "asked_for": list(dict.fromkeys(map(_options, report.scopes))) if is_narrowed else [],
        "circumstances": tally.circumstances(report),
        "totals": tally.tally(report.results).sentence,
        "counted_causes": tally.count_causes(causes) if causes else "",
        "notices": tally.notices(report),
        "is_coarse": has_guessed_causes(report),
        "causes": causes,
        "routes": tally.by_route(report.results),
        "upstreams": upstreams,
        "agents": agents,
        "agents_left_out": left_out(report),
        "stale": tally.stale_by_name(report),
    }


def _options(scope: Scope) -> str:
    words = [word for case in scope.cases for word in ("--case", case)]
    words += [word for route in scope.routes for word in ("--route", route)]
    if scope.mode:
        words += ["--mode", scope.mode]
    if scope.shards > 1:
        words += ["--shard", f"{scope.shard}/{scope.shards}"]
    return shlex.join(words)


def _spelt_out(value: object) -> object:
    return printable(value) if type(value) is str else value


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
