"""Wire messages against the schemas that were derived from the vendors' SDKs. No codec is used."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from nyro_conformance.judge.validity.levels import does_harm
from nyro_conformance.pointers import string
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, Level, Rule, RuleSet, Side, Violation
from nyro_conformance.schemas.shapes import KINDS
from nyro_conformance.schemas.store import document, snapshots
from nyro_conformance.schemas.walk import Fault, Path, Problem, Walk
from nyro_conformance.schemas.wording import sentence
from nyro_ir.protocol import ANTHROPIC, GEMINI, Protocol, protocol_named

_SOURCE = "the types of the npm SDKs, in golden/schemas"
_AS_WRITTEN, _AS_PROTOBUF = Walk(protojson=False), Walk(protojson=True)


RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)


class _Rules(NamedTuple):
    needed: Rule
    declared: Rule
    unknown_key: Rule
    unknown_value: Rule


def _rules(kind: str) -> _Rules:
    reader = "the API needs" if kind == "request" else "the official SDKs read"
    side = Side.REQUEST if kind == "request" else Side.RESPONSE
    leaked = [FaultKind(Feature.FIELD, Change.LEAKED)]

    def add(name: str, level: Level, reason: str, follows: Iterable[FaultKind] = ()) -> Rule:
        return RULES.add(f"schema.{kind}.{name}", level, Change.INVALID, reason, _SOURCE, side=side, follows=follows)

    return _Rules(
        add("required-member", MUST, f"What {reader} is there, with the right type."),
        add("declared-member", SHOULD, "What the SDK's types promise is there, with the right type."),
        add(
            "unknown-key",
            SHOULD,
            "Each key is one that the SDK declares. Another is misplaced, misspelt or newer.",
            leaked,
        ),
        add(
            "unknown-value",
            SHOULD,
            "Each tag and enum value is one that the SDK declares. Another is wrong or newer.",
            leaked,
        ),
    )


_RULES: dict[str, _Rules] = {kind: _rules(kind) for kind in KINDS}


def check_schema(
    protocol: Protocol | str,
    kind: str,
    body: Any,
    *,
    headers: Mapping[str, str] | None = None,
    snapshot: str | None = None,
    closed: bool = False,
) -> Iterator[Violation]:
    """Where a request, response, error, or the payload of one event departs from its schema.

    With no `snapshot`, a member is valid if any snapshot says so. `closed` is for what this project writes: it raises
    every finding to `must`, and allows Anthropic's beta types only if the request's `headers` ask for a beta.
    """
    protocol = protocol_named(protocol)
    if protocol == GEMINI and kind == "error" and type(body) is list and len(body) == 1:
        # So Google answers a request for a stream that is a JSON array.
        body = body[0]
    walk = _AS_PROTOBUF if protocol == GEMINI and kind == "request" and not closed else _AS_WRITTEN
    opinions = []
    for name in snapshots()[::-1] if snapshot is None else [snapshot]:
        for schema_name in _schema_names(protocol, headers, closed):
            if not (faults := walk.faults(document(name, schema_name).roots[kind], body)):
                return
            opinions.append(faults)
    seen = set()
    for fault in _agreed(protocol, kind, opinions):
        # The same fault in every message of a history is one fault.
        identity = fault.problem, fault.owner, *(step for step in fault.path if type(step) is str)
        if identity not in seen:
            seen.add(identity)
            broken = _rule_for(protocol, kind, fault)
            message = sentence(kind, fault, string(body, "type") if kind == "event" else "")
            yield (replace(broken, level=MUST) if closed else broken)(message, received=fault.value)


def _schema_names(protocol: Protocol, headers: Mapping[str, str] | None, closed: bool) -> tuple[str, ...]:
    if protocol != ANTHROPIC:
        return (protocol,)
    # Recorders strip the header, and a beta that has been released needs none.
    if closed and "anthropic-beta" not in map(str.lower, headers or ()):
        return ("anthropic",)
    return "anthropic", "anthropic-beta"


def _agreed(protocol: Protocol, kind: str, opinions: list[list[Fault]]) -> Iterator[Fault]:
    """The places that no schema has looked at and passed, each with the mildest informed opinion of it."""
    by_path = [{fault.path: fault for fault in faults} for faults in opinions]
    unread = [{_unread(fault) for fault in faults} for faults in opinions]
    for path in dict.fromkeys(fault.path for faults in opinions for fault in faults):
        above = {path[:length] for length in range(len(path) + 1)}
        if all(path in faults or above & skipped for faults, skipped in zip(by_path, unread, strict=True)):
            views = [faults[path] for faults in by_path if path in faults]
            yield min(views, key=lambda f: (f.problem is Problem.UNKNOWN_KEY, does_harm(protocol, kind, f)))


def _unread(fault: Fault) -> Path:
    """Where the walk gave up because of a fault. With no tag to go by, that is the whole object."""
    untagged = fault.problem is Problem.UNKNOWN_TAG or (fault.problem is Problem.MISSING and fault.shape is None)
    return fault.path[:-1] if untagged else fault.path


def _rule_for(protocol: Protocol, kind: str, fault: Fault) -> Rule:
    rules = _RULES[kind]
    if fault.problem is Problem.UNKNOWN_KEY:
        return rules.unknown_key
    if fault.problem in (Problem.UNKNOWN_TAG, Problem.UNKNOWN_VALUE):
        return rules.unknown_value
    return rules.needed if does_harm(protocol, kind, fault) else rules.declared
