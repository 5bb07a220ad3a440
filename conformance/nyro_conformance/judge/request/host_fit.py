"""A gateway and its upstream's host: what the host would refuse, and what the gateway may do about that."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.hosts.facts import Host, Refusal
from nyro_conformance.hosts.places import Place, find, is_within
from nyro_conformance.hosts.requests import refused_places, taken_places
from nyro_conformance.hosts.table import hosts_of, members_only_at
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request import prompt, reasoning, tool_choice
from nyro_conformance.judge.request.model_forms import forms_of
from nyro_conformance.judge.request.tools import has_too_many_tools
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.validity.hosts import LACKING, check_at_host
from nyro_conformance.pointers import string
from nyro_conformance.protocols.shared.settings import field_value
from nyro_conformance.rules import ABSENT, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import Media
from nyro_ir.request import ToolChoiceMode

RULES = RuleSet(Side.REQUEST, Feature.FIELD, Harm.MEANING)
HOST_REFUSES = RULES.tolerance(
    "host-refuses", "What the upstream's host refuses may be dropped, or become the nearest thing that it takes."
)
HOST_TAKES = RULES.tolerance("host-takes", "A field of the upstream's host is no other protocol's.")

_LONGEST_FILLER = 200
"""Of a turn that only stands between two others, in characters."""


def host_defects(read_sent: Callable[[], RequestView], sent: Request, wire: Request, leg: Leg) -> Iterator[Violation]:
    """`wire` is what the host got. What was `sent` is read only where that decides something."""
    given = parsed(sent.body) if leg.is_native else None
    for refusal, violation in check_at_host(leg.target, leg.host, parsed(wire.body), wire.path, wire.headers, given):
        is_passed_on = refusal is not None and _is_asked_for(refusal, read_sent(), leg)
        yield violation._replace(rule=LACKING) if is_passed_on else violation


def is_beyond_host(sent: RequestView, leg: Leg) -> bool:
    """Whether the client asks for something that the host has no form for."""
    return leg.host is not None and any(_is_asked_for(refusal, sent, leg) for refusal in leg.host.refuses)


def _is_asked_for(refusal: Refusal, sent: RequestView, leg: Leg) -> bool:
    if leg.is_native:
        return bool(refusal.asked_by) and any(refused_places(refusal, sent.places.document))
    candidates = sent.facts.candidates_field
    features = {
        "media": any(isinstance(item.block, Media) for item in sent.items),
        "format.schema": sent.settings.output_format.schema is not None,
        "tool.hosted": sent.settings.has_hosted_tools,
        "many-tools": has_too_many_tools(sent.request, leg),
        "forced-tool": "forced-tool" in forms_of(sent),
        "setting.candidates": candidates and field_value(sent.request, candidates) not in (None, 1),
    }
    return any(features[name] if name in features else field_value(sent.request, name) for name in refusal.asked_by)


def with_host(found: Iterable[Violation], sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """Without the differences that the host explains."""
    for violation in found:
        if leg.host is None:
            if _is_only_for_hosts(violation.received_at, received, leg) and violation.rule.change == Change.INVENTED:
                continue  # `api.host.envelope` says more of it.
            is_dropped = leg.is_native and _is_lost_field(violation) and violation.received in (None, ABSENT)
            if not leg.tolerates(HOST_REFUSES, is_dropped and _is_only_for_hosts(violation.sent_at, sent, leg)):
                yield violation
        elif leg.tolerates(HOST_REFUSES, _drops_field(violation, leg.host)):
            leg.ledger.losses.append(violation)
        elif not (
            leg.tolerates(HOST_TAKES, _is_taken(violation, leg.host, received))
            or leg.tolerates(HOST_REFUSES, _is_remedy(violation, leg.host, sent, received, leg))
        ):
            yield violation


def _is_lost_field(violation: Violation) -> bool:
    return violation.rule.change == Change.LOST and violation.rule.feature in (Feature.FIELD, Feature.SETTING)


def _is_only_for_hosts(pointer: str | None, request: RequestView, leg: Leg) -> bool:
    body = request.places.document
    return is_within(pointer, (place for host in hosts_of(leg.target) for place in members_only_at(host, body)))


def _drops_field(violation: Violation, host: Host) -> bool:
    if not _is_lost_field(violation):
        return False
    names = {name for doubt in host.may_refuse for name in doubt.fields}
    names |= {path for refusal in host.refuses if refusal.remedy == "drop" for path in refusal.at}
    name = violation.subject.name if violation.subject else (violation.sent_at or "").removeprefix("/")
    return name.partition("/")[0] in names


def _is_taken(violation: Violation, host: Host, received: RequestView) -> bool:
    is_foreign = violation.rule.change in (Change.LEAKED, Change.INVENTED) and violation.rule.feature == Feature.FIELD
    return is_foreign and is_within(violation.received_at, taken_places(host, received.places.document))


def _is_remedy(violation: Violation, host: Host, sent: RequestView, received: RequestView, leg: Leg) -> bool:
    if violation.rule is prompt.TEXT_INVENTED:
        fillers = (place for refusal in host.refuses for place in _fillers(refusal, received.places.document))
        return is_within(violation.received_at, fillers)
    if violation.rule is reasoning.LOST and reasoning.wants_thinking(sent.settings.reasoning):
        return bool(find(received.places.document, *(path for taken in host.takes for path in taken.asks_to_think)))
    if violation.rule is tool_choice.CHANGED and received.settings.tool_choice.mode == ToolChoiceMode.AUTO:
        forced = [refusal for refusal in host.refuses if "forced-tool" in refusal.asked_by]
        return "forced-tool" in forms_of(sent) and any(
            not find(received.places.document, *one.unless) for one in forced
        )
    return False


def _fillers(refusal: Refusal, body: Any) -> Iterator[Place]:
    """The short turns that keep two others apart, as the host demands."""
    if refusal.remedy != "insert":
        return
    for place in find(body, *refusal.at):
        if type(place.key) is int and place.key >= 2 and find(place.holder[place.key - 2], refusal.after):
            filler = place.holder[place.key - 1]
            if len(string(filler, "content")) <= _LONGEST_FILLER:
                yield Place(filler, f"{place.pointer.rpartition('/')[0]}/{place.key - 1}")
