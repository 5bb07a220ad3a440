"""What is invalid in a request that the gateway wrote, and is neither its client's doing nor already reported."""

from collections.abc import Iterable, Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.findings import Violation
from nyro_conformance.judge.validity.defects import request_defects
from nyro_conformance.routes import matches
from nyro_conformance.transcript import parsed
from nyro_ir.protocol import Protocol

_CONSEQUENCES = {
    "request.tool-result.*": ("api.*.call-unanswered", "api.*.result-orphaned", "api.*.empty"),
    "request.tool-call.lost": ("api.*.result-orphaned", "api.*.empty", "api.gemini.signature"),
    "request.tool-call.invented": ("api.*.call-unanswered", "api.*.call-id"),
    "request.tool-call.id-unusable": ("api.*.call-id", "api.*.call-unanswered", "api.*.result-orphaned"),
    "request.text.lost": ("api.*.empty", "api.*.empty-text"),
    "request.tool.lost": ("api.*.tool-choice",),
    "request.field.leaked": ("api.*.foreign-field", "schema.request.unknown-*"),
    "request.setting.out-of-range": ("api.*.range",),
    "request.thinking.lost": ("api.*.signature",),
    "replay.signature.lost": ("api.*.signature",),
}
"""A change of meaning, and the refusals that follow from it. One fault gives one finding."""


def own_request_defects(
    sent: Request, received: Request, leg: Leg, found: Iterable[Violation], snapshot: str | None
) -> Iterator[Violation]:
    defects = _defects(leg.target, received, snapshot)
    if not defects:
        return
    broken = {violation.rule.id for violation in found}
    explained = [
        glob for cause, globs in _CONSEQUENCES.items() if any(matches(one, [cause]) for one in broken) for glob in globs
    ]
    # What Gemini demands depends on the model in the path, and the gateway's name for that model says nothing.
    asked = Request(received.path, sent.headers, sent.body) if leg.is_native else sent
    relayed = {_kind(defect) for defect in _defects(leg.source, asked, snapshot)}
    yield from (one for one in defects if _kind(one) not in relayed and not matches(one.rule.id, explained))


def _defects(protocol: Protocol, request: Request, snapshot: str | None) -> list[Violation]:
    body = parsed(request.body)
    return request_defects(protocol, body, path=request.path, headers=request.headers, snapshot=snapshot)


def _kind(defect: Violation) -> str:
    """The rule's name without its protocol."""
    return defect.rule.id.rpartition(".")[2]
