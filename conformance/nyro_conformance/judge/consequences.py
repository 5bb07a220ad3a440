"""Findings of one check that say the same bug twice. Both are true and both stay, under the cause of the first.

A finding that adds nothing is left out altogether, by its rule's `follows`.
"""

from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec.structs import replace

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.rules import MUST, Change, Feature, Side

_CONSEQUENCES = {
    "request.format.lost*": [
        "request.field.leaked:*format*",
        "api.*.foreign-*:json_schema",
        "api.*.foreign-*:type",
        "api.*.foreign-*:*format*",
    ],
    "request.reasoning.lost": ["request.field.leaked:reasoning*", "request.field.leaked:thinking*"],
    "request.setting.lost:snake-case": ["request.setting.changed:*"],
    "request.state.ignored:*": ["api.*.result-orphaned", "api.*.empty"],
    "request.field.lost:store": ["api.*.item-id"],
    "api.*.cache-conflict": ["request.setting.invented:cached*"],
    "api.*.choice-without-functions": ["api.*.tool-choice"],
    "api.*.cache-place": ["request.cache-mark.invented"],
    "api.*.clear-thinking": ["request.setting.invented*"],
    "api.*.mcp-server": ["request.field.undocumented-lost"],
    "api.*.item-id-refused": ["api.*.item-id"],
    "request.signature.invented": ["api.*.item-id", "api.*.reasoning-not-stored"],
    "request.field.lost:tools": ["request.tool.invented"],
    "request.order.changed": ["api.*.call-unanswered", "api.*.results-first"],
    "request.block.lost:tool_reference": ["request.tool-result.changed"],
    "request.turn.invented": ["api.*.empty"],
    "request.tool-call.lost*": ["request.tool-result.lost"],
    "request.tool-call.id-unusable:missing": [
        "api.*.required-member:call_id",
        "api.*.item-id*",
        "request.tool-result.mispaired",
    ],
    "request.tool-result.lost*": ["request.media.lost:in-result*"],
    "request.media.lost:in-result.as-text": ["request.tool-result.changed*"],
    "request.media.lost*": ["request.text.invented"],
    "request.tool.strict-changed:on": ["api.*.strict-schema"],
    "request.tool.changed:name": ["api.*.name", "request.tool-call.renamed", "response.tool-call.renamed"],
    "request.tool.lost:other-kind": ["response.tool-call.renamed", "response.tool-call.arguments-changed:not-json"],
    "request.tool.lost*": [
        "api.*.name",
        "request.block.lost:additional_tools",
        "request.tool-result.found-tools-unnamed",
        "request.tool.invented",
        "response.tool-call.renamed:kind",
    ],
    "stream.*.choice-index": ["response.text.*", "response.tool-call.lost*", "response.stop-reason.lost"],
    "stream.*.part-index": ["response.text.lost*"],
    "stream.*.delta-type": ["response.reasoning.*", "response.text.lost*"],
    "stream.*.deltas-disagree": ["response.text.*"],
    "stream.ending.missing": ["response.text.lost*", "response.tool-call.lost*"],
    "error.stream.cut-hidden": ["stream.*.tool-input"],
    "response.text.lost*": ["stream.*.role"],
    "response.usage.lost": ["*.required-member:*tokens", "*.required-member:usage"],
    "response.tool-call.renamed:kind": ["response.tool-call.arguments-changed:not-json"],
    "response.mode.changed": ["stream.usage.unasked"],
    "response.stop-reason.lost*": [
        "stream.*.finish-missing",
        "stream.*.stop-reason",
        "stream.*.status",
        "response.usage.lost",
    ],
    "response.text.invented:split": ["response.text.lost*", "response.tool-call.lost*", "response.reasoning.*lost"],
    "response.tool-call.arguments-changed:not-json": ["stream.*.tool-input"],
    "response.tool-call.id-unusable:shared": ["stream.*.call-index", "stream.*.item-id"],
    "response.tool-call.invented*": ["response.stop-reason.changed:stop-as-tool-call", "response.text.lost*"],
    "response.tool-call.lost*": ["response.stop-reason.changed:tool-call-as-stop*", "response.stop-reason.lost"],
}
"""Globs of cause ids: each cause, with what it brings about. A pair that often has two bugs behind it is not here."""
_MOST_COMPARED = 64
"""How many causes of one check are held against each other."""


def with_shared_causes(findings: list[Finding]) -> list[Finding]:
    roots: dict[str | None, Finding] = {}
    for finding in findings:
        roots.setdefault(finding.cause, finding)
    firsts = list(roots.values())[:_MOST_COMPARED]
    for finding in firsts:
        origin = next((other for other in firsts if other is not finding and _follows_from(finding, other)), None)
        if origin is not None:
            root = roots[origin.cause]
            roots = {cause: root if one is finding else one for cause, one in roots.items()}
    return [_under(roots[finding.cause], finding) for finding in findings]


def is_consequence(finding: Finding) -> bool:
    return (finding.cause or finding.rule).partition(":")[0] != finding.rule


def _under(root: Finding, finding: Finding) -> Finding:
    return finding if root.cause == finding.cause else replace(finding, cause=root.cause, title=root.title)


def _follows_from(finding: Finding, origin: Finding) -> bool:
    if finding.level == MUST and origin.level != MUST:
        return False
    # The request was written before the response.
    if (rules_by_id()[origin.rule].side, rules_by_id()[finding.rule].side) == (Side.RESPONSE, Side.REQUEST):
        return False
    is_listed = any(fnmatchcase(finding.cause or "", glob) for glob in _consequences_of(origin.cause or ""))
    return is_listed or _is_about_the_same_value(finding, origin)


@lru_cache(maxsize=1024)
def _consequences_of(cause: str) -> list[str]:
    return [glob for origin, globs in _CONSEQUENCES.items() if fnmatchcase(cause, origin) for glob in globs]


def _is_about_the_same_value(finding: Finding, origin: Finding) -> bool:
    """A value that the gateway changed or made up is often invalid as well."""
    if finding.change != Change.INVALID or origin.change not in (Change.CHANGED, Change.INVENTED, Change.MOVED):
        return False
    side = rules_by_id()[finding.rule].side
    if side != rules_by_id()[origin.rule].side:
        return False
    if origin.feature == Feature.ERROR or (finding.feature, side) == (Feature.FIELD, Side.RESPONSE):
        return False  # The origin points at a whole error or item, and says nothing of its other members.
    if not (finding.received_at and origin.received_at):
        return False
    is_wider = len(finding.received_at) < len(origin.received_at)
    if finding.feature == Feature.STREAM and (is_wider or finding.received_at.count("/") == 1):
        return False  # A stream's grammar points at a whole event, which may also hold an unrelated fault.
    outer, inner = sorted((finding.received_at, origin.received_at), key=len)
    return outer in (inner, inner.rpartition("/")[0])
