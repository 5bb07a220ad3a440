"""Refusals that the providers make too: an optional setting that the chosen model does not take."""

import re

from msgspec.structs import asdict

from nyro_conformance.pointers import nodes
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import parsed
from nyro_ir import AiRequest, Protocol, bridges, homing
from nyro_ir.jsonio import fold_key

RULES = RuleSet(Side.SERVER, Feature.SETTING, Harm.BREAKAGE)
UNSUPPORTED = RULES.add(
    "gateway.unsupported-setting",
    SHOULD,
    Change.FAILED,
    "A setting that is refused by name, as one that the model does not support, loses nothing but goes unchecked.",
    "recorded 400s of OpenAI and Anthropic, which refuse a temperature or an effort for some models",
)

_OF_REASONING = ("effort", "reasoning_effort", "thinking", "thinking_config")
_WORD = re.compile(r"\w+")


def refused_setting(request: AiRequest, body: bytes) -> Violation | None:
    """A gateway that knows the model may say so before the provider does."""
    told = " ".join(value for _, value in nodes(parsed(body)) if type(value) is str)
    words = {fold_key(word) for word in _WORD.findall(told)}
    named = [name for name in _optional(request) if not words.isdisjoint(map(fold_key, _spellings(name, request)))]
    if not named or "support" not in told.lower():
        return None
    return UNSUPPORTED(f"The gateway refused {', '.join(named)} as unsupported.", received=told)


def _optional(request: AiRequest) -> list[str]:
    """What the request sets, of the things that some models do without. All of them take a token limit and tools."""
    values = asdict(request.generation) | (asdict(request.ext) if request.ext else {})
    values |= request.vendor.passthrough_safe
    reasoning = bridges.effective_reasoning(request)
    values["reasoning"] = reasoning.effort or reasoning.budget_tokens or reasoning.enabled
    values["allowed_tools"] = bridges.effective_allowed_tools(request)
    return [name for name, value in values.items() if value not in (None, [], {}) and name != "max_tokens"]


def _spellings(name: str, request: AiRequest) -> list[str]:
    """The gateway may use any protocol's word for it, or name an effort by its value."""
    rows = (item for protocol in Protocol for item in homing.table(protocol).request.items())
    keys = [path.rpartition("/")[2] for path, row in rows if row.home.partition(".")[2] == name]
    if name == "reasoning":
        keys += [*_OF_REASONING, bridges.effective_reasoning(request).effort or name]
    return [name, *keys]
