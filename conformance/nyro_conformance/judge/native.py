"""Fields that belong to one protocol: kept on its own route, and kept off the others."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.findings import ABSENT, MUST, SHOULD, Rule, Violation, rule
from nyro_conformance.judge.normalisations import holds
from nyro_ir import homing
from nyro_ir.ext import GoogleExt, OpenAIResponsesExt, hosted_tools
from nyro_ir.protocol import ANTHROPIC, GEMINI, OPENAI, Protocol
from nyro_ir.request import AiRequest

FIELD_LOST = rule("request.field.lost", MUST, "On a same-protocol route every documented field arrives as it was.")
UNDOCUMENTED_LOST = rule(
    "request.field.undocumented-lost", SHOULD, "On a same-protocol route other fields arrive too: APIs gain them often."
)
LEAKED = rule(
    "request.field.leaked",
    MUST,
    "A field of another protocol is not sent on: the APIs refuse keys that they do not know.",
    "the request types of the three vendors' SDKs",
)
STATE_IGNORED = rule(
    "request.state.ignored", MUST, "A conversation or cache that is kept at the vendor is named again, or refused."
)

_ALSO_TAKEN = {ANTHROPIC: {"context_management"}, GEMINI: {"model", "store"}}
"""Keys that another protocol's table has, and that this API takes as well."""


def vendor_state(request: AiRequest) -> dict[str, Any]:
    """The fields that name a part of the prompt which the request itself does not hold."""
    ext = request.ext
    names = ["previous_response_id", "conversation", "prompt"] if isinstance(ext, OpenAIResponsesExt) else []
    names += ["cached_content"] if isinstance(ext, GoogleExt) else []
    return {name: getattr(ext, name) for name in names if getattr(ext, name)}


def compare_own_fields(sent: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    if leg.is_native:
        theirs = _documented(received, leg.target)
        for name, value in _documented(sent, leg.source).items():
            yield from _kept(FIELD_LOST, name, value, theirs.get(name))
        for name, value in sent.extra.items():
            yield from _kept(UNDOCUMENTED_LOST, name, value, received.extra.get(name))
        return
    for name, value in vendor_state(sent).items():
        yield STATE_IGNORED(f"{name} was accepted and ignored, so the model sees only part of the prompt.", sent=value)
    for name, value in received.extra.items():
        if _top_keys(leg.target).isdisjoint((name,)) and any(name in _top_keys(other) for other in Protocol):
            yield LEAKED(f"{name!r} is not a field of {leg.target}.", received=value)
    if set(leg) <= set(OPENAI):
        for name, value in sent.vendor.passthrough_safe.items():
            if (other := received.vendor.passthrough_safe.get(name)) is not None:
                yield from _kept(FIELD_LOST, name, value, other)


def _kept(broken: Rule, name: str, sent: Any, received: Any) -> Iterator[Violation]:
    if not holds(received, sent):
        how = "never reached the upstream" if received is None else "was changed"
        yield broken(f"The field {name} {how}.", sent=sent, received=ABSENT if received is None else received)


def _documented(request: AiRequest, protocol: Protocol) -> dict[str, Any]:
    """The fields that no rule on meaning looks at, by their wire path."""
    own_ext = request.ext if request.ext is not None and request.ext.owner == protocol else None
    fields: dict[str, Any] = {}
    for path, row in homing.table(protocol).request.items():
        owner, _, name = row.home.partition(".")
        if owner == "bag":
            fields[path] = request.vendor.passthrough_safe.get(name)
        elif owner == "ingress" and name in request.vendor.ingress:
            fields[path] = sorted(flag.strip() for flag in request.vendor.ingress[name].split(","))
        elif owner == "ext" and own_ext is not None and len(row.bridged) < len(Protocol) - 1 and name != "top_k":
            fields[path] = getattr(own_ext, name)
    fields["tools"] = [tool.spec for tool in hosted_tools(own_ext)] or None
    if protocol == GEMINI:
        fields["safetySettings"] = [[item.category, item.threshold] for item in request.safety_settings] or None
    return {path: value for path, value in fields.items() if value is not None}


def _top_keys(protocol: Protocol) -> set[str]:
    return {path.partition("/")[0] for path in homing.table(protocol).request} | _ALSO_TAKEN.get(protocol, set())
