"""What is invalid in a request that the gateway wrote, and is neither its client's doing nor already reported."""

from collections.abc import Hashable, Iterable, Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.validity.defects import request_defects
from nyro_conformance.rules import Feature, Rule, Violation, without_consequences
from nyro_ir.protocol import Protocol


def own_request_defects(
    sent: Request, received: Request, leg: Leg, found: Iterable[Violation], snapshot: str | None
) -> Iterator[Violation]:
    defects = _defects(leg.target, received, snapshot, origin=leg.source)
    if not defects:
        return
    # What an API demands may depend on the model in the path, and the gateway's name for that model says nothing.
    asked = Request(received.path, sent.headers, sent.body) if leg.is_native else sent
    relayed = {_kind(defect.rule, leg) for defect in _defects(leg.source, asked, snapshot)}
    yield from without_consequences((one for one in defects if _kind(one.rule, leg) not in relayed), found)


def _defects(
    protocol: Protocol, request: Request, snapshot: str | None, origin: Protocol | None = None
) -> list[Violation]:
    body = parsed(request.body)
    return request_defects(protocol, body, path=request.path, headers=request.headers, snapshot=snapshot, origin=origin)


def _kind(rule: Rule, leg: Leg) -> Hashable:
    """What a defect has in common with the one that it would be at the other end. Each protocol has its own rules."""
    if leg.is_native:
        return rule
    # SHAPE is the feature of many different faults. The protocols' rules for one of them share their reason.
    return rule.reason if rule.feature == Feature.SHAPE else rule.feature
