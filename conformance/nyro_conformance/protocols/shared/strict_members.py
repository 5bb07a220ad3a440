"""Members that the official SDKs do without, and a coding agent's stricter parser does not.

Each is one that the vendor sends in every recording. A response that lacks one can still be followed, so these rules
hide no other finding.
"""

from collections.abc import Iterable, Iterator

from nyro_conformance.protocols.shared.members import Part, shortfall
from nyro_conformance.rules import MUST, Change, Feature, Harm, Rule, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.BREAKAGE)
AI_SDK = RULES.add(
    "response.member.ai-sdk",
    MUST,
    Change.INVALID,
    "What the vendor always sends and the AI SDK validates is there. opencode reads every response through that SDK.",
    "the response and chunk schemas of @ai-sdk/openai and @ai-sdk/anthropic",
    title="The AI SDK refuses the response for a missing member",
)
CODEX = RULES.add(
    "response.member.codex",
    MUST,
    Change.INVALID,
    "The final token counts have each member that Codex needs. Without one it fails the turn and asks again.",
    "ResponseCompletedUsage in Codex",
    title="Codex refuses the response for a missing token count",
)
_READERS = {AI_SDK: "the AI SDK", CODEX: "Codex"}


def check_strictly(rule: Rule, place: str, parts: Iterable[Part]) -> Iterator[Violation]:
    for label, pointer, value, members in parts:
        for path, kinds in members.items():
            found = shortfall(value, {path: kinds})
            # A value of the wrong type is left to the rule on what the official SDKs read.
            if found and found.member and not found.pointer:
                message = f"In {place}, {label} {found.predicate}, so {_READERS[rule]} raises."
                yield found.naming(rule(message, received=value, received_at=pointer))
