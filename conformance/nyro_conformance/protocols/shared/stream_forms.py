"""What the levels of several protocols' stream rules have in common. A test measures them on the official SDKs."""

from nyro_conformance.framing import Form
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
BOM = RULES.add(
    "stream.event.byte-order-mark",
    MUST,
    Change.INVALID,
    "No byte order mark stands before a line that is needed: the Python SDKs skip that line, or raise.",
    "SSEDecoder in openai and in anthropic for Python; the stream reader in google-genai",
    title="A byte order mark hides a line of the stream",
)
NO_DATA = RULES.add(
    "stream.event.no-data",
    MUST,
    Change.INVALID,
    "An event has data. OpenAI's SDKs raise on a name or an id alone, and Anthropic's on the name `error` alone.",
    "the stream readers of openai, anthropic and @anthropic-ai/sdk",
    title="An event has no data",
)
PADDED_DONE = RULES.add(
    "stream.event.padded-done",
    MUST,
    Change.INVALID,
    "[DONE] has no white space around it, or OpenAI's SDKs parse it as JSON and raise.",
    "the stream readers of openai for Python and for Node",
    title="[DONE] has white space around it",
)

OPENAI_FORMS = {
    Form.BOM_ON_DATA: BOM,
    Form.NAME_ALONE: NO_DATA,
    Form.ERROR_ALONE: NO_DATA,
    Form.ID_ALONE: NO_DATA,
    Form.PADDED_DONE: PADDED_DONE,
}
BY_MEANING = "meaning, though the official SDKs read it"


def by_meaning(evidence: str) -> str:
    """The source of a `must` that no SDK needs."""
    return f"{BY_MEANING}: {evidence}"
