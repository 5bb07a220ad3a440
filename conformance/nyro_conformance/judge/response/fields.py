"""Members of a response that only its own protocol has. They are read from the wire, whole or streamed alike."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.normalisations import DEFAULTS, LABELS, holds
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.validity.documented import declared_keys, is_documented
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.protocols.facts.responses import Member
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse
from nyro_ir.jsonio import escape

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.MEANING, source=sources.BODY)
LOST = RULES.add(
    "response.field.lost",
    MUST,
    Change.LOST,
    "On a same-protocol route every documented field arrives as it was.",
    title="A documented field of the response is lost",
)
UNDOCUMENTED_LOST = RULES.add(
    "response.field.undocumented-lost",
    SHOULD,
    Change.LOST,
    "On a same-protocol route other fields arrive too: APIs gain them often.",
    title="Fields that the gateway does not know are dropped from the response",
)
ECHOED_REQUEST = RULES.tolerance(
    "echoed-request", "A response that repeats its request shows the settings that the gateway sent, or its own."
)

_TIME = re.compile(r"(_at|Time)$")


def compare_documented_members(
    upstream: ParsedResponse, client: ParsedResponse, *, owes_counts: bool = True
) -> Iterator[Violation]:
    """One finding for each member, however many values it has within."""
    both_streamed = upstream.events is not None and client.events is not None
    arrived = client.documented_members
    reported = set()
    for key, sent in upstream.documented_members.items():
        is_owed = (owes_counts or not sent.is_count) and (both_streamed or not sent.is_only_streamed)
        received = arrived.get(key)
        if not is_owed or sent.name in reported or (received and same_json(received.values, sent.values)):
            continue
        reported.add(sent.name)
        if received is None:
            message = f"The field {sent.name} never reached the client."
            yield LOST(message, sent=_quoted(sent), sent_at=sent.pointer).at_member(sent.name)
        else:
            yield LOST(
                f"The field {sent.name} was changed.",
                sent=_quoted(sent),
                received=_quoted(received),
                sent_at=sent.pointer,
                received_at=received.pointer,
            ).at_member(sent.name)


def compare_other_members(
    sent: AiResponse, upstream: ParsedResponse, received: AiResponse, leg: Leg
) -> Iterator[Violation]:
    """The members of the body and of its usage that the IR has no field for. Both are whole bodies of one protocol."""
    judged = {member.name for member in upstream.documented_members.values()}
    usage_at = "/" + "/".join(upstream.facts.usage.paths[0])
    for start, node, other in (("", sent, received), (usage_at, sent.usage, received.usage)):
        for name, value in node.extra.items():
            arrived = other.extra.get(name)
            if same_json(arrived, value) or not _says_more(name, value, judged):
                continue
            if leg.tolerates(DEFAULTS, holds(arrived, value) or upstream.facts.content.is_default(name, value)):
                continue
            is_declared = is_documented(leg.source, "response", upstream.json, name)
            if not _may_differ(name, is_declared, leg):
                yield _lost(name, value, arrived, is_declared)._replace(sent_at=f"{start}/{escape(name)}")


def _says_more(name: str, value: Any, judged: set[str]) -> bool:
    """Whether it holds a value other than zero or empty, outside the members that are judged already."""
    for pointer, leaf in nodes(value):
        if leaf and type(leaf) not in (dict, list) and judged.isdisjoint([name, *pointer.split("/")]):
            return True
    return False


def _may_differ(name: str, is_declared: bool, leg: Leg) -> bool:
    if leg.tolerates(LABELS, _TIME.search(name)):
        return True
    may_be_echo = not is_declared or name in declared_keys(leg.source, "request")
    return leg.tolerates(ECHOED_REQUEST, may_be_echo and leg.receiver.responses.content.echoes_request)


def _lost(name: str, value: Any, arrived: Any, is_declared: bool) -> Violation:
    rule = LOST if is_declared else UNDOCUMENTED_LOST
    if arrived is None:
        violation = rule(f"The field {name} never reached the client.", sent=value)
    else:
        violation = rule(f"The field {name} was changed. {explain(value, arrived)}", sent=value, received=arrived)
    return violation.at_member(name) if is_declared else violation


def _quoted(member: Member) -> Any:
    return member.values[0] if len(member.values) == 1 else member.values
