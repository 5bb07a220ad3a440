"""Members of an answer that only its own protocol has. They are read from the wire, whole or streamed alike."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import dig, nodes, string
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel
from nyro_ir import AiResponse
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES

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

_MEMBERS = {
    CHAT: re.compile(
        r"/(system_fingerprint|service_tier|choices/\*/(logprobs|message/audio)"
        r"|usage/\w+_details/(audio|\w+_prediction)_tokens)(/|$)"
    ),
    RESPONSES: re.compile(r"/(service_tier|conversation|metadata|output/\*/(phase|content/\*/logprobs))(/|$)"),
    ANTHROPIC: re.compile(r"/(container|stop_details|usage/(server_tool_use|service_tier))(/|$)"),
    GEMINI: re.compile(
        r"/(promptFeedback|modelStatus|usageMetadata/(toolUsePromptTokenCount|\w+Details)|candidates/\*/"
        r"(safetyRatings|(grounding|urlContext)Metadata|avgLogprobs|logprobsResult|finishMessage))(/|$)"
    ),
}
_ONLY_STREAMED = {
    "response.audio.delta": "delta",
    "response.audio.transcript.delta": "delta",
    "response.image_generation_call.partial_image": "partial_image_b64",
}
"""Events whose content the final response does not repeat."""
_INDEX = re.compile(r"/\d+(?=/|$)")
_IN_A_STREAM = re.compile(r"^/(response|message|delta)(?=/)")


def compare_own_members(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    both_streamed = upstream.events is not None and client.events is not None
    theirs, told = _members(client, both_streamed), set()
    for path, values in _members(upstream, both_streamed).items():
        found = _MEMBERS[upstream.protocol].match(path)
        member = found[1].rpartition("/")[2] if found else path
        if member not in told and not holds(theirs.get(path), values):
            told.add(member)
            how = "was changed" if path in theirs else "never reached the client"
            yield LOST(f"The field {member} {how}.", sent=values, received=theirs.get(path, ABSENT))


def compare_unknown_members(sent: AiResponse, received: AiResponse) -> Iterator[Violation]:
    for name, value in sent.extra.items():
        if value and not holds(received.extra.get(name), value):
            yield UNDOCUMENTED_LOST(f"The field {name} did not reach the client as it was.", sent=value)


def _members(answer: ParsedResponse, with_events: bool) -> dict[str, list[Any]]:
    """The values at each place, in order. A stream repeats all but log probabilities, so repeats do not count."""
    found: dict[str, list[Any]] = defaultdict(list)
    payloads = answer.payloads
    if answer.protocol == RESPONSES:
        for kind, key in _ONLY_STREAMED.items() if with_events else ():
            if pieces := [string(payload, key) for payload in payloads if string(payload, "type") == kind]:
                found[kind] = ["".join(pieces)]
        payloads = [payload for payload in payloads if answer.events is None or dig(payload, "response")][-1:]
    for payload in payloads:
        for pointer, value in nodes(payload):
            if value is None or type(value) in (dict, list) or (value == 0 and "usage" in pointer):
                continue
            path = _IN_A_STREAM.sub("", _INDEX.sub("/*", pointer)).replace("/*/delta/", "/*/message/")
            path = camel(path) if answer.protocol == GEMINI else path
            if _MEMBERS[answer.protocol].match(path) and ("/logprobs/" in path or found[path][-1:] != [value]):
                found[path].append(value)
    return found
