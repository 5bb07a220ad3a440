"""What is invalid in the client's response by the gateway's own doing."""

from collections.abc import Callable
from functools import partial

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.validity.defects import answer_defects, stream_defects
from nyro_conformance.judge.validity.streams import NOT_JSON
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import Protocol

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
RELAYED = RULES.tolerance("relayed-defect", "A defect that the gateway only relayed is not its own.")
CUT_EVENT = RULES.tolerance(
    "cut-event", "What is left of the event in which the upstream was cut may be passed on: it makes the SDK raise."
)


def gateway_defects(upstream: ParsedResponse, client: ParsedResponse, leg: Leg, request: Request) -> list[Violation]:
    """Of a response with a good status. `request` is the client's."""
    defects = _not_relayed(partial(_defects, origin=leg.source, request=request), upstream, client, leg)
    return [defect for defect in defects if not leg.tolerates(CUT_EVENT, _is_cut_event(defect, upstream))]


def gateway_error_defects(upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> list[Violation]:
    return _not_relayed(ParsedResponse.error_defects, upstream, client, leg)


def _not_relayed(
    defects_of: Callable[[ParsedResponse], list[Violation]], upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> list[Violation]:
    defects = defects_of(client)
    if not defects or not leg.is_native:
        return defects
    broken_upstream = {defect.rule for defect in defects_of(upstream)}
    return [defect for defect in defects if not leg.tolerates(RELAYED, defect.rule in broken_upstream)]


def _defects(response: ParsedResponse, origin: Protocol, request: Request) -> list[Violation]:
    if response.events is not None:
        return stream_defects(
            response.protocol,
            response.events,
            snapshot=response.snapshot,
            origin=origin,
            request_body=parsed(request.body),
            headers=request.headers,
        )
    if response.json is None:
        return []
    return answer_defects(response.protocol, response.json, snapshot=response.snapshot, origin=origin)


def _is_cut_event(defect: Violation, upstream: ParsedResponse) -> bool:
    if defect.rule is not NOT_JSON or not upstream.events:
        return False
    last = upstream.events[-1]
    return last.unterminated and defect.received == last.data.decode("utf-8", "replace")
