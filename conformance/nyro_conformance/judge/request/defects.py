"""What is invalid in a request that the gateway wrote, and is neither its client's doing nor already reported."""

from collections.abc import Hashable, Iterable, Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.hosts.facts import Host
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.flaws import Flaws
from nyro_conformance.judge.request.untranslated import as_untranslated
from nyro_conformance.judge.request.views import read_request
from nyro_conformance.judge.validity.defects import request_defects
from nyro_conformance.pointers import string
from nyro_conformance.rules import MUST, Feature, Rule, Violation, without_consequences
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import dumps
from nyro_ir.protocol import Protocol


def own_request_defects(
    sent: Request, received: Request, leg: Leg, found: Iterable[Violation], snapshot: str | None
) -> Iterator[Violation]:
    defects = _defects(leg.target, received, snapshot, origin=leg.source, host=leg.host)
    if not defects:
        return
    # What one snapshot lacks may be in a later one, so the API need not refuse it.
    if snapshot is None:
        sent_body = parsed(sent.body)
        defects = [as_untranslated(defect, sent_body, leg) for defect in defects]
    asked = _with_upstreams_model(sent, received) if leg.is_native else sent
    given = _defects(leg.source, asked, snapshot)
    if _owes_repair(sent, leg):
        own = [_as_unrepaired(one) if _is_relayed(one.rule, given, leg) else one for one in defects]
    else:
        own = [one for one in defects if not _is_relayed(one.rule, given, leg)]
    yield from without_consequences(own, found)


def _as_unrepaired(defect: Violation) -> Violation:
    wanted = "The client's history has such a defect too, as agents' often do: repair it, or refuse it with a 400."
    return defect._replace(message=f"{defect.message} {wanted}")


def _with_upstreams_model(sent: Request, received: Request) -> Request:
    """What an API demands may depend on the model, and the gateway's name for that model says nothing."""
    body, model = parsed(sent.body), string(parsed(received.body), "model")
    if not model or not string(body, "model"):
        return Request(received.path, sent.headers, sent.body)
    return Request(received.path, sent.headers, dumps({**body, "model": model}))


def _owes_repair(sent: Request, leg: Leg) -> bool:
    """Agents send imperfect histories whatever their API says, and could not read another API's refusal of one."""
    if leg.is_native:
        return False
    try:
        return bool(Flaws(read_request(leg.source, sent)))
    except DecodeError:
        return False


def _is_relayed(rule: Rule, given: list[Violation], leg: Leg) -> bool:
    """What the client's own API would accept is no excuse for what the upstream would refuse."""
    alike = [defect.rule for defect in given if _kind(defect.rule, leg) == _kind(rule, leg)]
    return any(other.level in (MUST, rule.level) for other in alike)


def _defects(
    protocol: Protocol, request: Request, snapshot: str | None, origin: Protocol | None = None, host: Host | None = None
) -> list[Violation]:
    body = parsed(request.body)
    return request_defects(
        protocol, body, path=request.path, headers=request.headers, snapshot=snapshot, origin=origin, host=host
    )


def _kind(rule: Rule, leg: Leg) -> Hashable:
    """What a defect has in common with the one that it would be at the other end. Each protocol has its own rules."""
    if leg.is_native:
        return rule
    # SHAPE is the feature of many different faults. The protocols' rules for one of them share their reason.
    return rule.reason if rule.feature == Feature.SHAPE else rule.feature
