"""A run in figures: by route, by feature, by reason, and gateway against gateway."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from nyro_conformance.reports.causes import Cause
from nyro_conformance.reports.ranking import WORST_OUTCOME_FIRST, Standing
from nyro_conformance.reports.wording import count, listing
from nyro_conformance.results import KnownFailure, Outcome, Repeat, Report, Result

_LISTED_SHARDS = 10


class Tally(Counter[Outcome]):
    @property
    def state(self) -> Outcome | None:
        """The outcome that a cell of the grid stands for."""
        return next((outcome for outcome in WORST_OUTCOME_FIRST if self[outcome]), None)

    @property
    def cell(self) -> str:
        match self.state:
            case None:
                return "-"
            case Outcome.UNSUPPORTED:
                return "unsupported"
            case Outcome.PASS | Outcome.DECLINED:
                words = {Outcome.PASS: "ok", Outcome.DECLINED: "declined"}
                return ", ".join(f"{self[outcome]} {word}" for outcome, word in words.items() if self[outcome])
            case outcome:
                return f"{self[outcome]}/{self.total() - self[Outcome.UNSUPPORTED]} {outcome}"

    @property
    def sentence(self) -> str:
        outcomes = ", ".join(f"{self[outcome]} {outcome}" for outcome in Outcome if self[outcome])
        return count(self.total(), "check") + (f": {outcomes}" if outcomes else "")


def tally(results: Iterable[Result]) -> Tally:
    return Tally(result.outcome for result in results)


def tally_by(results: Iterable[Result], key: Callable[[Result], str]) -> defaultdict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for result in results:
        tallies[key(result)][result.outcome] += 1
    return tallies


def by_route(results: Iterable[Result]) -> defaultdict[str, Tally]:
    return tally_by(results, lambda result: result.route)


def feature_of(result: Result) -> str:
    return result.case.partition("/")[0]


def unjudged(report: Report) -> dict[tuple[Outcome, str], list[Result]]:
    groups: dict[tuple[Outcome, str], list[Result]] = defaultdict(list)
    for result in report.results:
        if not result.has_verdict:
            groups[result.outcome, result.reason or ""].append(result)
    return dict(sorted(groups.items(), key=lambda pair: (pair[0][0] != Outcome.ERROR, -len(pair[1]))))


def stale_by_name(report: Report) -> dict[str, list[KnownFailure]]:
    """By the cause or the rule that they list. One fix can make hundreds of entries by rule stale."""
    groups: dict[str, list[KnownFailure]] = defaultdict(list)
    for entry in report.stale:
        groups[entry.name].append(entry)
    return dict(groups)


def allowed_losses(report: Report) -> dict[str, list[Result]]:
    """The commonest first."""
    groups: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        for loss in dict.fromkeys(result.losses):
            groups[loss].append(result)
    return dict(sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0])))


def notices(report: Report) -> list[str]:
    """What a reader must know before trusting the totals. Of a gateway's text they hold only host names."""
    told = not_checked(report)
    if report.stale:
        told.append(f"The known-failures file lists {count(len(stale_by_name(report)), 'fault')} that did not occur.")
    if report.outbound:
        told.append(f"The gateway also tried to reach {', '.join(report.outbound)}, and was refused.")
    return told + _second_attempts(report)


def not_checked(report: Report) -> list[str]:
    totals, told = tally(report.results), []
    if report.partial:
        told.append(
            f"The run was cut short: {totals[Outcome.ERROR]} of {count(totals.total(), 'check')} got no verdict."
        )
    elif totals.state in (None, Outcome.UNSUPPORTED):
        told.append("Nothing could be checked.")
    elif totals[Outcome.ERROR]:
        told.append(f"{totals[Outcome.ERROR]} of {count(totals.total(), 'check')} got no verdict.")
    if report.missing:
        told.append(missing_notice(report.missing))
    elif limits := narrowing_options(report):
        told.append(f"Only some checks were asked for, with {', '.join(limits)}.")
    if report.unsent:
        told.append(f"The time budget ran out with {count(report.unsent, 'example')} unsent.")
    return told


def _second_attempts(report: Report) -> list[str]:
    told = []
    repeats = Counter(result.repeated for result in report.results)
    if late := repeats[Repeat.LATE]:
        told.append(
            f"{count(late, 'check')} missed a deadline among others, and met it alone. "
            "If the gateway serves few requests at a time, lower `concurrency` in the target file."
        )
    if refused := repeats[Repeat.COOLDOWN]:
        told.append(f"The gateway refused {count(refused, 'check')} after an upstream error, and served them later.")
    if retried := [result.retries for result in report.results if result.retries]:
        told.append(
            f"The gateway repeated its upstream call {count(sum(retried), 'time')}, in {count(len(retried), 'check')}."
        )
    return told


def missing_notice(shards: Sequence[str]) -> str:
    return f"No report was given for shard {listing(shards, _LISTED_SHARDS)}, so the run is not complete."


def narrowing_options(report: Report) -> list[str]:
    """The options that narrowed its runs."""
    limits = []
    for scope in report.scopes:
        options = {
            "--agent": scope.agents,
            "--profile": scope.profiles,
            "--case": scope.cases,
            "--route": scope.routes,
            "--mode": scope.mode,
        }
        if scope.shards > 1 and len(report.scopes) == 1:
            options[f"--shard {scope.shard}/{scope.shards}"] = "given"
        narrowing = [option for option, value in options.items() if value]
        if not narrowing:
            return []
        limits += narrowing
    return list(dict.fromkeys(limits))


def verdict(report: Report) -> str:
    if report.exit_status() != 2:
        return "failed" if report.exit_status() else "passed"
    return "failed" if any(result.outcome == Outcome.FAIL for result in report.results) else "incomplete"


def circumstances(report: Report) -> str:
    """What was checked, when, and by which version. The date and the versions are text from the report."""
    judged = [result for result in report.results if result.has_verdict]
    cases, routes = {result.case for result in judged}, {result.route for result in judged}
    parts = [f"version {report.target_version}"] if report.target_version else []
    parts += [f"{count(len(cases), 'case')} on {count(len(routes), 'route')}"]
    if agents := dict.fromkeys(name for scope in report.scopes for name in scope.profiles):
        parts.append(f"for {' and '.join(agents)}")
    played = {f"{result.route.partition(':')[2]} at {result.host}" for result in judged if result.host}
    parts += sorted(upstream for upstream in played if "@" not in upstream)
    parts += ["with --strict"] if report.strict else []
    parts += [report.date] if report.date else []
    parts += [f"nyro-conformance {report.version}"] if report.version else []
    return ", ".join(parts)


def count_causes(causes: Sequence[Cause]) -> str:
    """Such as "12 causes: 9 failing, 3 known"."""
    counts = Counter(cause.standing for cause in causes)
    words = {Standing.FAIL: "failing", Standing.WARN: "lesser", Standing.KNOWN: "known"}
    parts = [f"{counts[standing]} {word}" for standing, word in words.items() if counts[standing]]
    return f"{count(len(causes), 'cause')}: {', '.join(parts)}"


def compare_causes(gateways: Sequence[Sequence[Cause]]) -> list[tuple[Cause, list[int]]]:
    """Each cause with its checks on each gateway, by the best rank that it has on any."""
    rows: dict[str, tuple[Cause, list[int]]] = {}
    ranked = [(rank, column, cause) for column, causes in enumerate(gateways) for rank, cause in enumerate(causes)]
    for _, column, cause in sorted(ranked, key=lambda one: one[:2]):
        _, checks = rows.setdefault(cause.id, (cause, [0] * len(gateways)))
        checks[column] = len(cause.sightings)
    return list(rows.values())
