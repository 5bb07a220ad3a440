"""The rules for a Converse request, which three modules check."""

from nyro_conformance.protocols.shared.api_rules import MALFORMED, ApiRules
from nyro_conformance.protocols.shared.json_schemas import SCHEMA_CHANGED
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side

_MODEL = "ConverseRequest in botocore's service model"
_BLANK = 'the refusal "The text field in the ContentBlock object … is blank"'
_THINKING = "Bedrock's guide Extended thinking"

RULES = RuleSet(Side.REQUEST, Feature.TEXT, Harm.BREAKAGE)
API = ApiRules(
    RULES, "api.bedrock", _MODEL, pairing_source='the refusal "Expected toolResult blocks" (mlflow/mlflow#24296)'
)
CALL_ID = RULES.add(
    "api.bedrock.call-id",
    MUST,
    Change.INVALID,
    "A call's id has up to 64 letters, digits and _.:-, and is the only such in its message.",
    _MODEL,
    title="A tool call has an id that Bedrock refuses",
    feature=Feature.CALL_ID,
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
TOOL_CONFIG = RULES.add(
    "api.bedrock.tool-config",
    MUST,
    Change.INVALID,
    "A history with calls or results comes with tools.",
    'the refusal "The toolConfig field must be defined" (langgenius/dify#16421)',
    title="A history with tool calls is sent to Bedrock without tools",
    feature=Feature.TOOL,
    follows=[FaultKind(Feature.TOOL, Change.LOST), *MALFORMED],
)
SCHEMA = RULES.add(
    "api.bedrock.schema",
    MUST,
    Change.INVALID,
    "A tool's schema has the type object, and an output schema is JSON in a string.",
    f"{_MODEL}, and ToolInputSchema in Bedrock's API reference",
    title="A schema is sent in a form that Bedrock refuses",
    feature=Feature.TOOL,
    follows=SCHEMA_CHANGED,
)
EMPTY_TEXT = RULES.add(
    "api.bedrock.empty-text",
    MUST,
    Change.INVALID,
    "No text block is empty, and no turn's text is blank.",
    f"{_MODEL}, and {_BLANK}",
    title="An empty text block is sent to Bedrock",
    follows=[FaultKind(Feature.TEXT, Change.LOST)],
)
BLANK_TEXT = RULES.add(
    "api.bedrock.blank-text",
    SHOULD,
    Change.INVALID,
    "No text block is only whitespace.",
    _BLANK,
    title="A text of only whitespace is sent to Bedrock",
)
ERROR_RESULT = RULES.add(
    "api.bedrock.error-result",
    MUST,
    Change.INVALID,
    "A result with the status error has content.",
    "Bedrock's refusal of an empty `content` with that status",
    title="A failed tool result is sent to Bedrock with no content",
    feature=Feature.TOOL_RESULT,
    follows=[FaultKind(Feature.TOOL_RESULT, Change.LOST), FaultKind(Feature.TOOL_RESULT, Change.CHANGED)],
)
DOCUMENT_NAME = RULES.add(
    "api.bedrock.document-name",
    MUST,
    Change.INVALID,
    "Each document has a name of its own, of letters, digits, single spaces, hyphens and brackets.",
    "DocumentBlock in botocore's service model, and maximhq/bifrost#7003",
    title="A document has a name that Bedrock refuses",
    feature=Feature.MEDIA,
)
DOCUMENT_ALONE = RULES.add(
    "api.bedrock.document-alone",
    MUST,
    Change.INVALID,
    "A message with a document has a text too.",
    "Message in botocore's service model",
    title="A document is sent to Bedrock with no text beside it",
    feature=Feature.MEDIA,
    follows=[FaultKind(Feature.TEXT, Change.LOST)],
)
MEDIA_COUNT = RULES.add(
    "api.bedrock.media-count",
    MUST,
    Change.INVALID,
    "A message has at most 20 images and 5 documents.",
    "Message in botocore's service model",
    title="A message has more images or documents than Bedrock takes",
    feature=Feature.MEDIA,
    follows=[FaultKind(Feature.MEDIA, Change.INVENTED)],
)
CACHE_POINT = RULES.add(
    "api.bedrock.cache-point",
    MUST,
    Change.INVALID,
    "A cache point follows a block of its own list. Claude takes four, and those of an hour first.",
    'the refusal "There is nothing available to cache" (vercel/ai#19851), and Bedrock\'s guide Prompt caching',
    title="Cache points are too many for Bedrock, or in the wrong place",
    feature=Feature.CACHE,
)
THINKING = RULES.add(
    "api.bedrock.claude-thinking",
    MUST,
    Change.INVALID,
    "Claude's budget is at least 1,024 and below maxTokens, and rules out changed sampling and a forced tool.",
    _THINKING,
    title="Thinking is sent to Claude on Bedrock with a budget or a setting that it refuses",
    feature=Feature.SETTING,
)
SIGNATURE = RULES.add(
    "api.bedrock.claude-signature",
    MUST,
    Change.INVALID,
    "Claude's reasoning comes back with its signature.",
    _THINKING,
    title="Reasoning is sent to Claude on Bedrock without its signature",
    feature=Feature.SIGNATURE,
    follows=[FaultKind(Feature.REASONING, Change.LOST), FaultKind(Feature.SIGNATURE, Change.LOST)],
)
