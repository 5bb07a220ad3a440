"""Members of a response that only its own protocol has. They are read from the wire, whole or streamed alike."""

from collections.abc import Iterator, Mapping

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import DEFAULTS, holds
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import same_json
from nyro_conformance.protocols.facts.responses import Member
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse
from nyro_ir.jsonio import escape

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.MEANING)
LOST = RULES.add(
    "response.field.lost", MUST, Change.LOST, "On a same-protocol route every documented field arrives as it was."
)
UNDOCUMENTED_LOST = RULES.add(
    "response.field.undocumented-lost",
    SHOULD,
    Change.LOST,
    "On a same-protocol route other fields arrive too: APIs gain them often.",
)
ECHOED_REQUEST = RULES.tolerance(
    "echoed-request", "A response that repeats its request shows the settings that the gateway sent, or its own."
)


def compare_documented_members(
    upstream: ParsedResponse, client: ParsedResponse, *, owes_counts: bool = True
) -> Iterator[Violation]:
    """One finding for each member, however many values it has within."""
    both_streamed = upstream.events is not None and client.events is not None
    arrived = _members(client)
    reported = set()
    for key, sent in _members(upstream).items():
        is_owed = (owes_counts or not sent.is_count) and (both_streamed or not sent.is_only_streamed)
        received = arrived.get(key)
        if not is_owed or sent.name in reported or (received and same_json(received.values, sent.values)):
            continue
        reported.add(sent.name)
        if received is None:
            yield LOST(f"The field {sent.name} never reached the client.", sent=sent.values, sent_at=sent.pointer)
        else:
            yield LOST(
                f"The field {sent.name} was changed.",
                sent=sent.values,
                received=received.values,
                sent_at=sent.pointer,
                received_at=received.pointer,
            )


def compare_unknown_members(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    """Both are read from whole bodies of one protocol."""
    for name, value in sent.extra.items():
        arrived = received.extra.get(name)
        if not value or same_json(arrived, value) or leg.tolerates(DEFAULTS, holds(arrived, value)):
            continue
        if not leg.tolerates(ECHOED_REQUEST, leg.receiver.responses.content.echoes_request):
            message = f"The field {name} did not reach the client as it was."
            yield UNDOCUMENTED_LOST(message, sent=value, sent_at=f"/{escape(name)}")


def _members(response: ParsedResponse) -> Mapping[str, Member]:
    return response.facts.content.documented_members(response.payloads_by_pointer)
