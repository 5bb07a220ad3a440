"""Members that the official SDKs do without, and a coding agent's stricter parser does not.

Each is one that the vendor sends in every recording. A response that lacks one can still be followed, so these rules
hide no other finding.
"""

from collections.abc import Iterable, Iterator

from nyro_conformance.protocols.shared.members import Part, shortfall
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.BREAKAGE)
AI_SDK = RULES.add(
    "response.member.ai-sdk",
    MUST,
    Change.INVALID,
    "What the vendor's types require and the AI SDK validates is there. opencode reads responses through that SDK.",
    "the response and chunk schemas of @ai-sdk/openai and @ai-sdk/anthropic",
    title="The AI SDK refuses the response for a missing member",
)
AI_SDK_OPTIONAL = RULES.add(
    "response.member.ai-sdk-optional",
    SHOULD,
    Change.INVALID,
    "What the vendor's types leave optional is there too, if the vendor always sends it and the AI SDK validates it.",
    "ResponseFunctionToolCall and ResponseCustomToolCall in openai; the schemas of @ai-sdk/openai",
    title="The AI SDK refuses the response for want of an optional member",
)
CODEX = RULES.add(
    "response.member.codex",
    MUST,
    Change.INVALID,
    "The final token counts have each member that Codex needs. Without one it fails the turn and asks again.",
    "ResponseCompletedUsage in Codex; runs of Codex 0.177.3",
    title="Codex refuses the response for a missing token count",
)
NO_DELTA = RULES.add(
    "response.text.no-delta",
    MUST,
    Change.INVALID,
    "All text of a stream comes in deltas. The AI SDK and Claude Code read none in the events that open or close it.",
    "doStream in @ai-sdk/openai and @ai-sdk/anthropic; runs of Claude Code 2.1.358",
    title="A stream has text that no delta carries, which agents never see",
    harm=Harm.MEANING,
)
_READERS = {AI_SDK: "the AI SDK", AI_SDK_OPTIONAL: "the AI SDK", CODEX: "Codex"}


def check_strictly(rule: Rule, place: str, parts: Iterable[Part]) -> Iterator[Violation]:
    for label, pointer, value, members in parts:
        for path, kinds in members.items():
            found = shortfall(value, {path: kinds})
            # A value of the wrong type is left to the rule on what the official SDKs read.
            if found and found.member and not found.pointer:
                message = f"In {place}, {label} {found.predicate}, so {_READERS[rule]} raises."
                yield found.naming(rule(message, received=value, received_at=pointer))
