"""Wire messages against the schemas that were derived from the vendors' SDKs. No codec is used."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from nyro_conformance.judge.validity.envelopes import unlisted
from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.validity import Schemas
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, Level, Rule, RuleSet, Side, Violation
from nyro_conformance.schemas.shapes import KINDS, Document
from nyro_conformance.schemas.store import document, has_document, snapshots
from nyro_conformance.schemas.walk import Fault, Path, Problem, Walk
from nyro_conformance.schemas.wording import sentence
from nyro_ir.jsonio import escape
from nyro_ir.protocol import Protocol, protocol_named

_SOURCE = "the types of the SDKs, in golden/schemas"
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

    subject = "An event" if kind == "event" else f"The {kind}"

    def add(name: str, level: Level, reason: str, flaw: str, follows: Iterable[FaultKind] = ()) -> Rule:
        rule_id, title = f"schema.{kind}.{name}", f"{subject} {flaw}"
        return RULES.add(rule_id, level, Change.INVALID, reason, _SOURCE, title=title, side=side, follows=follows)

    return _Rules(
        add("required-member", MUST, f"What {reader} is there, with the right type.", "lacks a needed member"),
        add(
            "declared-member",
            SHOULD,
            "What the SDK's types promise is there, with the right type.",
            "lacks a declared member",
        ),
        add(
            "unknown-key",
            SHOULD,
            "Each key is one that the SDK declares. Another is misplaced, misspelt or newer.",
            "has keys that the SDK does not declare",
            leaked,
        ),
        add(
            "unknown-value",
            SHOULD,
            "Each tag and enum value is one that the SDK declares. Another is wrong or newer.",
            "has a value that the SDK does not declare",
            leaked,
        ),
    )


_RULES: dict[str, _Rules] = {kind: _rules(kind) for kind in KINDS}
UNKNOWN_REQUEST_KEY, UNKNOWN_REQUEST_VALUE = _RULES["request"].unknown_key, _RULES["request"].unknown_value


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
    every finding to `must`, and allows the types of a beta only if the request's `headers` ask for it.
    """
    protocol = protocol_named(protocol)
    schemas = spec_of(protocol).validity.schemas
    if schemas is None:
        return
    pointer, body = unlisted(protocol, body) if kind == "error" else ("", body)
    walk = _AS_PROTOBUF if schemas.reads_protobuf and kind == "request" and not closed else _AS_WRITTEN
    opinions = []
    for one in _documents(schemas, snapshot, headers or {}, closed):
        if not (faults := walk.faults(one.roots[kind], body)):
            return
        opinions.append(faults)
    seen = set()
    for fault in _agreed(schemas, kind, opinions):
        # The same fault in every message of a history is one fault.
        identity = fault.problem, fault.owner, *(step for step in fault.path if type(step) is str)
        if identity in seen:
            continue
        seen.add(identity)
        broken = _rule_for(schemas, kind, fault)
        if closed:
            broken = replace(broken, level=MUST)
        message = sentence(kind, fault, string(body, "type") if kind == "event" else "")
        violation = broken(message, received=fault.value, received_at=pointer + _pointer_of_value(fault))
        keys = [step for step in fault.path if type(step) is str]
        # Unknown keys come in dozens, from one bug that lets them through.
        yield violation.at_member(keys[-1]) if keys and fault.problem is not Problem.UNKNOWN_KEY else violation


def unknown_keys(protocol: Protocol, kind: str, body: Any) -> list[str]:
    """The pointers of the keys that no snapshot has."""
    found = check_schema(protocol, kind, body)
    return [violation.received_at or "" for violation in found if violation.rule is _RULES[kind].unknown_key]


def _documents(schemas: Schemas, snapshot: str | None, headers: Mapping[str, str], closed: bool) -> Iterator[Document]:
    """The newest first."""
    files = [schemas.file]
    for header, file in schemas.files_by_header.items():
        # Recorders strip headers, and a beta that has been released needs none.
        if not closed or header in map(str.lower, headers):
            files.append(file)
    for name in reversed(snapshots()) if snapshot is None else [snapshot]:
        yield from (document(name, file) for file in files if has_document(name, file))


def _pointer_of_value(fault: Fault) -> str:
    path = fault.path[:-1] if fault.problem is Problem.MISSING else fault.path
    return "".join(f"/{escape(str(step))}" for step in path)


def _agreed(schemas: Schemas, kind: str, opinions: list[list[Fault]]) -> Iterator[Fault]:
    """The places that no schema has looked at and passed, each with the mildest informed opinion of it."""
    by_path = [{fault.path: fault for fault in faults} for faults in opinions]
    unread = [{_unread(fault) for fault in faults} for faults in opinions]
    for path in dict.fromkeys(fault.path for faults in opinions for fault in faults):
        above = {path[:length] for length in range(len(path) + 1)}
        if all(path in faults or above & skipped for faults, skipped in zip(by_path, unread, strict=True)):
            views = [faults[path] for faults in by_path if path in faults]
            yield min(views, key=lambda view: (view.problem is Problem.UNKNOWN_KEY, _does_harm(schemas, kind, view)))


def _unread(fault: Fault) -> Path:
    """Where the walk gave up because of a fault. With no tag to go by, that is the whole object."""
    untagged = fault.problem is Problem.UNKNOWN_TAG or (fault.problem is Problem.MISSING and fault.shape is None)
    return fault.path[:-1] if untagged else fault.path


def _rule_for(schemas: Schemas, kind: str, fault: Fault) -> Rule:
    rules = _RULES[kind]
    if fault.problem is Problem.UNKNOWN_KEY:
        return rules.unknown_key
    if fault.problem in (Problem.UNKNOWN_TAG, Problem.UNKNOWN_VALUE):
        return rules.unknown_value
    return rules.needed if _does_harm(schemas, kind, fault) else rules.declared


def _does_harm(schemas: Schemas, kind: str, fault: Fault) -> bool:
    """Whether the API would refuse the request, or an official SDK fail on the response."""
    if fault.problem not in (Problem.MISSING, Problem.WRONG_TYPE):
        return False
    keys = [step for step in fault.path if type(step) is str]
    if not keys:
        return True
    if kind != "request":
        return keys[-1] in schemas.read_by_sdks.get(fault.owner, "").split()
    return fault.problem is Problem.WRONG_TYPE or schemas.is_needed(fault.path)
