"""Refusals that the providers make too: an optional setting that the chosen model does not take."""

import re

from msgspec.structs import asdict

from nyro_conformance.exchange import Exchange
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.complaints import message_of
from nyro_conformance.judge.request.model_forms import NEUTRAL_VALUES, model_of
from nyro_conformance.judge.request.reasoning import is_thinking_beyond
from nyro_conformance.judge.request.views import RequestView, read_request, settings_of
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.facts.requests import Settings
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import homing
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import fold_key
from nyro_ir.models import UNKNOWN_MODEL, Model, find_model
from nyro_ir.request import AiRequest

RULES = RuleSet(Side.SERVER, Feature.SETTING, Harm.BREAKAGE)
UNSUPPORTED = RULES.add(
    "gateway.unsupported-setting",
    SHOULD,
    Change.FAILED,
    "A setting that is refused by name, for a model that is not known to take it, loses nothing but goes unchecked.",
    "recorded 400s of OpenAI and Anthropic, which refuse a temperature or an effort for some models",
    title="A setting is refused as unsupported",
)

_OF_REASONING = ("effort", "reasoning_effort", "thinking", "thinking_config", "thinking_level")
_OF_CONTENT = ("tool", "tools", "schema", "format", "responseformat", "output", "image", "audio", "file", "block")
_WORD = re.compile(r"\w+")


def intended_model(exchange: Exchange, written: RequestView, leg: Leg) -> Model:
    """The model that a refused request would have reached. Without an earlier call, the client's name has to do."""
    if (call := exchange.earlier_call) is None:
        return find_model(leg.target, written.request.model)
    try:
        return model_of(read_request(call.protocol, call.request))
    except DecodeError:
        return UNKNOWN_MODEL


def refused_setting(request: AiRequest, body: bytes, model: Model, leg: Leg) -> Violation | None:
    """A gateway that knows the model may say so before the provider does, unless the table knows better."""
    message = _message(body)
    named = [name for name in _named(request, message, leg) if not _is_taken(name, model)]
    if not named or "support" not in message.lower():
        return None
    return UNSUPPORTED(
        f"The gateway refused {', '.join(named)} as unsupported.", received=message_of(parsed(body)) or message
    )


def blames_ordinary_reasoning(request: AiRequest, body: bytes, leg: Leg) -> bool:
    """Whether the refusal is about reasoning that the target can give, and about nothing else.

    What else the request has that could be declined is then no excuse.
    """
    settings, message = settings_of(request, leg.source), _message(body)
    words = _words(message)
    if words.isdisjoint(map(fold_key, _OF_REASONING)) or not words.isdisjoint(_OF_CONTENT):
        return False
    return _named(request, message, leg) == ["reasoning"] and not is_thinking_beyond(request, settings, leg)


def _message(body: bytes) -> str:
    return " ".join(value for _, value in nodes(parsed(body)) if type(value) is str)


def _words(message: str) -> set[str]:
    return {fold_key(word) for word in _WORD.findall(message)}


def _named(request: AiRequest, message: str, leg: Leg) -> list[str]:
    """The request's optional settings that a message speaks of."""
    settings, words = settings_of(request, leg.source), _words(message)
    return [name for name in _optional(request, settings) if not words.isdisjoint(_spellings(name, settings, leg))]


def _is_taken(name: str, model: Model) -> bool:
    """The table has all that a model refuses of the settings that it has words for, and nothing of the others."""
    if not model.name or name in model.may_refuse:
        return False
    return name == "reasoning" or name in NEUTRAL_VALUES


def _optional(request: AiRequest, settings: Settings) -> list[str]:
    """What the request sets, of the things that some models do without. All of them take a token limit and tools."""
    values = asdict(request.generation) | (asdict(request.ext) if request.ext else {})
    values |= request.vendor.passthrough_safe
    values["reasoning"] = settings.reasoning.effort or settings.reasoning.budget_tokens or settings.reasoning.enabled
    values["allowed_tools"] = settings.allowed_tools
    return [name for name, value in values.items() if value not in (None, [], {}) and name != "max_tokens"]


def _spellings(name: str, settings: Settings, leg: Leg) -> set[str]:
    """The gateway may use the word of either protocol, or name an effort by its value."""
    words = [name]
    for protocol in leg:
        rows = homing.table(protocol).request
        words += [path.rpartition("/")[2] for path, row in rows.items() if row.home.partition(".")[2] == name]
    if name == "reasoning":
        words += [*_OF_REASONING, settings.reasoning.effort or name]
    return set(map(fold_key, words))
