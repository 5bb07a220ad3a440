"""The checks and the findings that matter to one coding agent, from `golden/profiles.toml`."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from nyro_conformance.exceptions import SetupError
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.location import GOLDEN
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, matches
from nyro_conformance.rules import MUST, SHOULD, Level, Side


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The data file says what each list means."""

    name: str
    title: str
    client: str
    streamed: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    occasional: tuple[str, ...] = ()
    needs: dict[str, str] = {}
    survives: dict[str, str] = {}

    def selects(self, key: tuple[str, str, str]) -> bool:
        case, route, mode = key
        if route.partition(":")[0] != self.client:
            return False
        return matches(case, self.streamed if mode == Mode.STREAM else self.plain + self.requests)

    def is_affected_by(self, result: Result, finding: Finding) -> bool:
        """The case of a real agent's run starts with that agent's name."""
        is_its_check = self.selects(result.key) or result.case.startswith(f"{self.name}/")
        return is_its_check and not self._never_meets(result, finding)

    def graded(self, result: Result, *, strict: bool) -> Result:
        """A check as it turns out for this agent, to which even a refusal that the protocols allow is a failure."""
        if not result.has_verdict:
            return result
        findings = list(result.findings)
        is_declined = result.outcome == Outcome.DECLINED
        if is_declined and not matches(result.case, self.occasional):
            told = result.messages[-1].body if result.messages else ""
            findings.append(
                present(agent_steps.REFUSED(f"The gateway declines what {self.title} sends.", received=told))
            )
        findings = [self._weighed(result, finding) for finding in findings]
        if any(strict or finding.level == MUST for finding in findings):
            return replace(result, findings=findings, outcome=Outcome.FAIL)
        return replace(result, findings=findings, outcome=Outcome.DECLINED if is_declined else Outcome.PASS)

    def _weighed(self, result: Result, finding: Finding) -> Finding:
        if self._never_meets(result, finding):
            return _at_level(finding, SHOULD, f"It makes no difference to {self.title}.")
        if matches(result.case, self.occasional):
            return _at_level(finding, SHOULD, f"{self.title} does not need this for every task.")
        if _is_listed(finding, self.needs):
            return _at_level(finding, MUST, f"{self.title} depends on this.")
        return finding

    def _never_meets(self, result: Result, finding: Finding) -> bool:
        if _is_listed(finding, self.survives):
            return True
        rule = rules_by_id().get(finding.rule)
        is_of_the_response = rule is not None and rule.side == Side.RESPONSE
        return is_of_the_response and result.mode == Mode.JSON and matches(result.case, self.requests)


def _is_listed(finding: Finding, globs: Iterable[str]) -> bool:
    """A finding that follows from another has that one's cause, which says nothing of its own harm."""
    cause = finding.cause or ""
    return matches(finding.rule, globs) or (cause.startswith(f"{finding.rule}:") and matches(cause, globs))


def _at_level(finding: Finding, level: Level, why: str) -> Finding:
    return finding if finding.level == level else replace(finding, level=level, message=f"{finding.message} {why}")


@cache
def profiles() -> Mapping[str, Profile]:
    data = tomllib.loads((GOLDEN / "profiles.toml").read_text("utf-8"))
    return {name: _profile(name, own, data["all"]) for name, own in data["agents"].items()}


def _profile(name: str, own: dict[str, Any], shared: dict[str, Any]) -> Profile:
    lists = {key: [*globs, *own.get(key, [])] for key, globs in shared.items()}
    return msgspec.convert({"name": name} | own | lists, Profile)


def profile_named(name: str) -> Profile:
    if name.lower() not in profiles():
        raise SetupError(f"there is no profile {name!r}; the profiles are {', '.join(profiles())}")
    return profiles()[name.lower()]
