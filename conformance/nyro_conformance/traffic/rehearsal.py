"""Drafted cases, tried before they are saved: which protocols can express each, and how the reference gateway does."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nyro_conformance.corpus.case import Check
from nyro_conformance.corpus.selection import expand
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.library import Library, library_driver
from nyro_conformance.harness.plan import Plan
from nyro_conformance.harness.runner import Runner
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.request.views import settings_of
from nyro_conformance.reports.wording import listing
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route
from nyro_conformance.rules import MUST, Side
from nyro_conformance.traffic.drafting import Draft
from nyro_ir.protocol import Protocol, protocols


def rehearse(drafts: list[Draft]) -> None:
    """Narrows each draft to the protocols that can express it, and notes what the reference gateway then fails."""
    asyncio.run(_rehearse(drafts))


async def _rehearse(drafts: list[Draft]) -> None:
    within_one_protocol = [Route(protocol, protocol) for protocol in protocols()]
    checks = expand([draft.golden for draft in drafts], within_one_protocol)
    relayed = await _results(_relay(), [check for check in checks if check.mode == Mode.JSON])
    for draft in drafts:
        narrow(draft, relayed[draft.id])
    async with Plan("reference").opened() as driver:
        results = await _results(driver, expand([draft.golden for draft in drafts]))
    for draft in drafts:
        draft.notes += reference_notes(results[draft.id])


def _relay() -> Driver:
    """It changes no byte, so what it loses of a case was never in that protocol's wire files."""
    library = Library(
        "relay",
        request=lambda _source, _target, body: body,
        response=lambda _source, _target, body: body,
        stream=lambda _source, _target, chunks: chunks,
        error=lambda _source, _target, status, body: (status, body),
        routes=[str(Route(protocol, protocol)) for protocol in protocols()],
    )
    return library_driver(library)


async def _results(driver: Driver, checks: Sequence[Check]) -> dict[str, list[Result]]:
    by_case: dict[str, list[Result]] = defaultdict(list)
    await Runner(driver).run(checks, lambda result: by_case[result.case].append(result))
    return by_case


def narrow(draft: Draft, relayed: list[Result]) -> None:
    """A client must be able to say the request, and an upstream the answer. The recorded protocol has said both."""
    case = draft.case
    others = {*case.clients, *case.upstreams} - {draft.protocol}
    not_in_request = {protocol: _causes(relayed, protocol, Side.REQUEST) for protocol in others}
    if settings_of(case.request, draft.protocol).has_hosted_tools:
        not_in_request = {protocol: {f"a tool that only {draft.protocol} has"} for protocol in others}
    # The answer to a request that was not the case's tells nothing.
    not_in_answer = {one: _causes(relayed, one, Side.RESPONSE) for one in others if not not_in_request[one]}
    case.clients = _able(case.clients, not_in_request, "ask it", draft.notes)
    case.upstreams = _able(case.upstreams, not_in_answer, "answer it", draft.notes)
    draft.golden.case.clients, draft.golden.case.upstreams = case.clients, case.upstreams


def _causes(relayed: list[Result], protocol: Protocol, side: Side) -> set[str]:
    route = str(Route(protocol, protocol))
    findings = (finding for result in relayed if result.route == route for finding in result.findings)
    return {one.cause or one.rule for one in findings if one.level == MUST and rules_by_id()[one.rule].side == side}


def _able(ends: list[Protocol], obstacles: Mapping[Protocol, set[str]], task: str, notes: list[str]) -> list[Protocol]:
    unable = [protocol for protocol in ends if obstacles.get(protocol)]
    if unable:
        reasons = sorted({reason for protocol in unable for reason in obstacles[protocol]})
        notes.append(f"{', '.join(unable)} cannot {task} ({', '.join(reasons)})")
    return [protocol for protocol in ends if protocol not in unable]


def reference_notes(results: list[Result]) -> list[str]:
    routes: dict[str, set[str]] = defaultdict(set)
    for result in results:
        if result.outcome == Outcome.FAIL:
            for finding in result.findings:
                if finding.level == MUST:
                    routes[f"fails it with {finding.cause or finding.rule}"].add(result.route)
        elif result.outcome == Outcome.DECLINED:
            routes["declines it"].add(result.route)
        elif result.outcome != Outcome.PASS:
            routes[f"gets no verdict ({result.reason})"].add(result.route)
    return [f"the reference gateway {what} on {listing(sorted(routes[what]))}" for what in sorted(routes)]
