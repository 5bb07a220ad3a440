"""What Claude takes, whether Anthropic serves it or Bedrock does."""

from typing import Any

from nyro_conformance.protocols.facts.requests import Settings
from nyro_ir.content import ToolUse
from nyro_ir.request import AiRequest, ReasoningConfig, ToolChoiceMode

MOST_STRICT_TOOLS = 20
FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
EFFORT_STAND_INS = {"minimal": ("low",), "xhigh": ("high", "max"), "max": ("xhigh", "high")}
MIN_BUDGET = 1024
_BUDGET_OF_AN_EFFORT = 4096
"""Under a token limit of this or less, no gateway is expected to find room for a budget of its own choice."""
_SCHEMA_KEYWORDS = ("type", "anyOf", "allOf", "description", "title", "properties", "required", "items", "$ref")
_SCHEMA_VALUES: dict[str, tuple[Any, ...]] = {
    "format": FORMATS,
    "minItems": (0, 1),
    "additionalProperties": (False,),
}


def shows_reasoning(reasoning: ReasoningConfig) -> bool:
    """Thinking with a budget is shown unless the request says otherwise. Adaptive thinking depends on the model."""
    if reasoning.display is None:
        return reasoning.budget_tokens is not None
    return reasoning.display == "summarized"


def cannot_think(request: AiRequest, settings: Settings) -> bool:
    budget, limit = settings.reasoning.budget_tokens, request.generation.max_tokens
    if budget and budget < MIN_BUDGET:
        return True
    if limit is not None and limit <= (budget or _BUDGET_OF_AN_EFFORT):
        return True
    if settings.tool_choice.mode in (ToolChoiceMode.REQUIRED, ToolChoiceMode.FORCED):
        return True
    if request.messages and request.messages[-1].role == "assistant":
        return True
    # To think on from a call, the API wants its own signed thinking before that call.
    turns = [message for message in request.messages if message.role == "assistant"]
    return bool(turns) and any(isinstance(block, ToolUse) for block in turns[-1].content)


def accepts_keyword(key: str, value: Any) -> bool:
    """What `transform_schema` in Anthropic's SDK keeps. It moves the rest into the description."""
    if key == "enum":
        return type(value) is list and not any(type(item) in (dict, list) for item in value)
    return key in _SCHEMA_KEYWORDS or value in _SCHEMA_VALUES.get(key, ())
