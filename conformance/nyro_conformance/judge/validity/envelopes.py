"""The shape of an error body."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import Protocol

_SOURCE = "ErrorObject in openai; ErrorResponse in @anthropic-ai/sdk; APIError in google-genai"
RULES = RuleSet(Side.RESPONSE, Feature.ERROR, Harm.BREAKAGE)
MALFORMED = RULES.add(
    "error.envelope.malformed",
    MUST,
    Change.INVALID,
    "An error has the members of its protocol's envelope. The SDKs raise by the status, and programs read these.",
    f"{_SOURCE}; the error schemas of the AI SDK",
    title="An error is not in the envelope of the client's protocol",
)
FOREIGN = RULES.add(
    "error.envelope.foreign",
    SHOULD,
    Change.INVALID,
    "An error is in the words of the client's own protocol.",
    _SOURCE,
    title="An error is in another protocol's words",
)


def unlisted(protocol: Protocol, body: Any) -> tuple[str, Any]:
    """The envelope in an error's body, after its JSON pointer."""
    if spec_of(protocol).validity.envelope.may_be_in_list and type(body) is list and len(body) == 1:
        return "/0", body[0]
    return "", body


def check_envelope(protocol: Protocol, body: Any) -> Iterator[Violation]:
    envelope = spec_of(protocol).validity.envelope
    pointer, body = unlisted(protocol, body)
    if type(body) is not dict:
        yield MALFORMED("The error's body is not a JSON object.", received_at=pointer)
        return
    missing = [member.partition("|")[0] for member, kinds in envelope.members.items() if not _has(body, member, kinds)]
    if missing:
        message = f"The error is not in the envelope of {protocol}: it lacks a valid {', '.join(missing)}."
        if type(dig(body, *envelope.wrapper, "message")) is str:
            message += " An official SDK still raises with its message, but a client that reads the envelope fails."
        yield MALFORMED(message, received=body, received_at=pointer)
        return
    for vendor, members in envelope.lookalikes.items():
        if all(body.get(key) == value for key, value in members.items()):
            yield FOREIGN(f"The error is in {vendor}'s envelope.", received=body, received_at=pointer)


def lacks_only_a_type(protocol: Protocol, body: Any) -> bool:
    """The SDKs raise the same error without one, and give its message."""
    members = spec_of(protocol).validity.envelope.members
    missing = [member.split("/")[1:] for member, kinds in members.items() if not _has(body, member, kinds)]
    return len(missing) == 1 and missing[0][-1] == "type" and dig(body, *missing[0]) is None


def _has(body: Any, pointer: str, kinds: tuple[type, ...]) -> bool:
    *path, keys = pointer.split("/")[1:]
    holder = dig(body, *path)
    return type(holder) is dict and any(key in holder and type(holder[key]) in kinds for key in keys.split("|"))
