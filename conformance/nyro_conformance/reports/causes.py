"""The bugs that a run found, in the order in which to fix them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.consequences import is_consequence
from nyro_conformance.older_reports import with_cause_ids
from nyro_conformance.profiles import Profile, profiles
from nyro_conformance.reports.agent_runs import stopped_by
from nyro_conformance.reports.blame import Blame, places_at_fault
from nyro_conformance.reports.catalogue import harm_of
from nyro_conformance.reports.hiding import may_have_hidden
from nyro_conformance.reports.ranking import Severity, Sighting, Standing, sightings
from nyro_conformance.reports.triggers import Trigger, trigger_of
from nyro_conformance.results import CauseSummary, CheckKey, Outcome, Report, Result
from nyro_conformance.rules import MUST, Change, Feature, Harm, Rule, Side

_Tried = Mapping[tuple[str, str], list[Result]]
"""The judged checks of each case and mode."""


class Place(NamedTuple):
    """A part of the gateway, such as "reading Gemini", with the checks of a cause that it accounts for."""

    words: str
    sightings: list[Sighting]

    @property
    def example(self) -> Sighting:
        return min(self.sightings, key=example_order)


@dataclass
class Cause:
    """One bug, as near as it can be told from outside."""

    id: str
    sightings: list[Sighting]
    """One for each check."""
    mends: int
    """The failing or known checks that nothing else fails."""
    side: str
    """Such as "reading Gemini". Unlike the id, it depends on the routes that were run."""
    places: Sequence[Place] = ()
    """The same omission can stand in the code of several protocols. The one with the cause's example is first."""
    protocols: Sequence[str] = ()
    """Those of the run."""
    kin: Sequence[str] = ()
    """The ids of the other causes that its example's case shows under the same rule."""

    @cached_property
    def example(self) -> Sighting:
        return min(self.sightings, key=example_order)

    @property
    def rule(self) -> str:
        return self.example.finding.rule

    @property
    def level(self) -> str:
        return self.example.finding.level

    @property
    def title(self) -> str:
        return self.example.finding.title or self.rule

    @property
    def severity(self) -> Severity:
        return self.example.severity

    @property
    def standing(self) -> Standing:
        """It is known only if all of its findings are."""
        return self.example.standing

    @cached_property
    def stops(self) -> list[str]:
        """The real agents that were seen to fail because of it, each with its step."""
        return stopped_by(self.id, (seen.result for seen in self.sightings))

    @property
    def routes(self) -> set[str]:
        return {seen.result.route for seen in self.sightings}

    @property
    def modes(self) -> set[str]:
        return {seen.result.mode for seen in self.sightings}

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(seen.result.case for seen in (self.example, *self.sightings)))

    @cached_property
    def agents(self) -> list[Profile]:
        """The coding agents that send or read what shows it."""
        return [
            profile
            for profile in profiles().values()
            if any(profile.is_affected_by(seen.result, seen.finding) for seen in self.sightings)
        ]

    @property
    def summary(self) -> CauseSummary:
        return CauseSummary(
            id=self.id,
            title=self.title,
            level=self.level,
            checks=len(self.sightings),
            routes=sorted(self.routes),
            example=CheckKey(*self.example.result.key),
            rule=self.rule,
            side=self.side,
            mends=self.mends,
            known=self.standing == Standing.KNOWN,
            agents=[agent.name for agent in self.agents],
        )


def causes_of(report: Report) -> list[Cause]:
    """The first is the one to fix first. Known ones come last."""
    report = with_cause_ids(report)
    seen_by_cause: dict[str, list[Sighting]] = defaultdict(list)
    mends: dict[str, int] = defaultdict(int)
    tried: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in report.results:
        if result.has_verdict and result.outcome != Outcome.DECLINED:
            tried[result.case, result.mode].append(result)
        firsts = first_of_each_cause(sightings(result, strict=report.strict))
        for cause, seen in firsts.items():
            seen_by_cause[cause].append(seen)
        if cause_to_fix := only_failing_cause(firsts, strict=report.strict):
            mends[cause_to_fix] += 1
    ends = report.protocols()
    causes = [Cause(cause, seen, mends[cause], *_blame(seen, tried), ends) for cause, seen in seen_by_cause.items()]
    causes.sort(key=_rank)
    _note_kin(causes)
    return causes


def _note_kin(causes: list[Cause]) -> None:
    by_case: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cause in causes:
        for case in cause.cases:
            by_case[cause.rule, case].append(cause.id)
    for cause in causes:
        cause.kin = [other for other in by_case[cause.rule, cause.example.result.case] if other != cause.id]


def first_of_each_cause(seen: Iterable[Sighting]) -> dict[str, Sighting]:
    firsts: dict[str, Sighting] = {}
    for one in sorted(seen, key=lambda one: is_consequence(one.finding)):
        firsts.setdefault(one.finding.cause or one.finding.rule, one)
    return firsts


def only_failing_cause(firsts: Mapping[str, Sighting], *, strict: bool) -> str | None:
    """The cause whose fix alone would mend the check."""
    failing = [cause for cause, seen in firsts.items() if strict or seen.finding.level == MUST]
    return failing[0] if len(failing) == 1 else None


def example_order(seen: Sighting) -> tuple[object, ...]:
    """The best example is news, is ordinary, does the most harm, needs no upstream failure, and is plain and short."""
    result = seen.result
    return (
        seen.standing == Standing.KNOWN,
        is_consequence(seen.finding),
        trigger_of(result.case),
        seen.severity,
        any(message.sender == "upstream" and message.status != 200 for message in result.messages),
        len(result.findings),
        sum(len(message.body) for message in result.messages),
        result.key,
    )


def urgency(example: Sighting) -> tuple[int, ...]:
    """A `must` comes before a `should`. Of those that are as ordinary, silent harm comes before breakage."""
    return (
        example.standing == Standing.KNOWN,
        example.finding.level != MUST,
        trigger_of(example.result.case),
        example.severity,
        harm_of(example.finding) == Harm.COST,
    )


def _rank(cause: Cause) -> tuple[object, ...]:
    standing, level, *rest = urgency(cause.example)
    return standing, level, not cause.stops, rest, -len(cause.sightings), cause.id


def _blame(seen: list[Sighting], tried: _Tried) -> tuple[str, list[Place]]:
    """A rare trigger often reaches other code, so it does not blur the side. Its other routes are further places."""
    ordinary = [one for one in seen if trigger_of(one.result.case) != Trigger.RARE] or seen
    side, routes_by_place = _places_at_fault(ordinary, tried)
    accounted = {one.result.route for one in ordinary}
    if rest := [one for one in seen if one.result.route not in accounted]:
        for words, routes in _places_at_fault(rest, tried).places.items():
            routes_by_place.setdefault(words, set()).update(routes)
    places = [
        Place(words, [one for one in seen if one.result.route in routes]) for words, routes in routes_by_place.items()
    ]
    return side, sorted(places, key=lambda place: example_order(place.example))


def _places_at_fault(seen: list[Sighting], tried: _Tried) -> Blame:
    rule_id = min(seen, key=lambda one: is_consequence(one.finding)).finding.rule
    rule = rules_by_id().get(rule_id)
    messages = {one.finding.message for one in seen}
    twins = (twin for key in {(one.result.case, one.result.mode) for one in seen} for twin in tried.get(key, []))
    # A check clears no route if another bug may hide this one in it, or if the same loss is allowed there.
    clear = {
        twin.route
        for twin in twins
        if messages.isdisjoint(twin.losses) and not any(may_have_hidden(one.rule, rule_id) for one in twin.findings)
    }
    is_invalid = rule is not None and rule.change == Change.INVALID
    return places_at_fault({one.result.route for one in seen}, clear, _side_of(rule), is_invalid=is_invalid)


def _side_of(rule: Rule | None) -> Side:
    """A signature that does not come back may have gone on either leg, so only the ends of its route are named."""
    return Side.SERVER if rule is None or (rule.feature, rule.change) == (Feature.SIGNATURE, Change.LOST) else rule.side
