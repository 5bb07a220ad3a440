"""Sampling settings and limits."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import DEFAULTS, SINGLE_PRECISION, in_single_precision
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.reasoning import wants_thinking
from nyro_conformance.judge.request.views import RequestView, settings_of
from nyro_conformance.protocols.facts.requests import RequestFacts, Settings
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.request import AiRequest

RULES = RuleSet(Side.REQUEST, Feature.SETTING, Harm.MEANING, source=sources.BODY)
LOST = RULES.add(
    "request.setting.lost",
    MUST,
    Change.LOST,
    "Each generation setting that the target has reaches it.",
    title="A generation setting is dropped",
)
CHANGED = RULES.add(
    "request.setting.changed",
    MUST,
    Change.CHANGED,
    "A setting keeps its value, or is clamped to the target's range.",
    title="A generation setting is changed",
)
INVENTED = RULES.add(
    "request.setting.invented",
    MUST,
    Change.INVENTED,
    "A setting that the client left alone keeps the API's default.",
    title="A generation setting is added unasked",
)
OUT_OF_RANGE = RULES.add(
    "request.setting.out-of-range",
    SHOULD,
    Change.INVALID,
    "A value that the target would refuse is clamped, or refused by the gateway.",
    title="A setting is sent on with a value that the upstream refuses",
    harm=Harm.BREAKAGE,
)
CLAMPED = RULES.tolerance(
    "clamped", "A setting may be cut to the target's range, and stop sequences to those it takes."
)
STOP_ORDER = RULES.tolerance(
    "stop-order", "The model stops at whichever stop sequence it writes first, so their order means nothing."
)
ADDED_LIMIT = RULES.tolerance("added-limit", "Some APIs need a token limit, so a gateway may add one of 256 or more.")
PINNED_SAMPLING = RULES.tolerance(
    "pinned-sampling", "Sampling settings may go where a model that thinks takes only the defaults."
)

_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "temperature": (1,),
    "top_p": (1,),
    "max_tokens": (),
    "stop": ([],),
    "seed": (),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "top_k": (),
}
"""Each setting, with the values that only spell out a default."""
_LEAST_ADDED_LIMIT = 256
_SAMPLING = ("temperature", "top_p", "top_k")


def has_setting_beyond(request: AiRequest, leg: Leg) -> bool:
    """Whether the request has a setting that the target has no place or no room for."""
    settings = settings_of(request, leg.source)
    for name in _DEFAULTS:
        value = _value(request, settings, name)
        if value is None or not leg.carry(f"setting.{name}").sent:
            continue
        if leg.receiver.carry[f"setting.{name}"] == "none" or value != _clamped(name, value, leg.receiver.requests):
            return True
    return False


def compare_settings(sent: RequestView, written: AiRequest, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """`written` is the request in its client's terms."""
    for name in _DEFAULTS:
        value, other = _sent_value(name, sent, written, leg), _value(received.request, received.settings, name)
        if value is not None and value != []:
            for found in _compare_setting(name, value, other, sent, received, leg):
                is_unread = _is_spelling_unread(found, sent, received)
                yield (
                    found.about("snake-case", "Generation settings in snake case are not read") if is_unread else found
                )
        elif other is not None and not _may_be_added(name, other, leg):
            message = f"{received.places.key_of(name)} was set, though the client left it alone."
            yield INVENTED(message, received=other, received_at=received.places.of_field(name)).at_member(name)


def _is_spelling_unread(found: Violation, sent: RequestView, received: RequestView) -> bool:
    """The setting was sent in the API's other spelling, and none of those beside it arrived either."""
    if not (found.rule is LOST and sent.facts.accepts_snake_case and "_" in (found.sent_at or "")):
        return False
    pairs = ([_value(view.request, view.settings, name) for view in (sent, received)] for name in _DEFAULTS)
    return not any(value == other for value, other in pairs if value not in (None, []))


def _sent_value(name: str, sent: RequestView, written: AiRequest, leg: Leg) -> Any:
    if not leg.carry(f"setting.{name}").sent:
        return None
    value = _value(sent.request, sent.settings, name)
    if name == "max_tokens":
        # A client whose API needs a limit sets one, even where the case does not.
        value = value or written.generation.max_tokens
    # A case for several clients is fitted to each. One that was written in its protocol is sent as it is.
    return value if sent.request.vendor.protocol == leg.source else _clamped(name, value, leg.sender.requests)


def _may_be_added(name: str, value: Any, leg: Leg) -> bool:
    is_roomy_limit = name == "max_tokens" and value >= _LEAST_ADDED_LIMIT
    return leg.tolerates(ADDED_LIMIT, is_roomy_limit) or leg.tolerates(DEFAULTS, value in _DEFAULTS[name])


def _compare_setting(
    name: str, value: Any, other: Any, sent: RequestView, received: RequestView, leg: Leg
) -> Iterator[Violation]:
    fitted = _clamped(name, value, leg.receiver.requests)
    are_lists = type(fitted) is list and type(other) is list
    if fitted == other or leg.tolerates(STOP_ORDER, are_lists and set(fitted) == set(other)):
        leg.tolerates(CLAMPED, fitted != value)
        return
    if leg.tolerates(SINGLE_PRECISION, in_single_precision(fitted) == in_single_precision(other)):
        return
    # A seed means nothing to another model, so one that does not fit may become any other.
    if leg.tolerates(CLAMPED, name == "seed" and fitted is None and other != value):
        return
    is_unset = other is None or other in _DEFAULTS[name]
    if is_unset and _may_lapse(name, value, sent, leg):
        return
    sent_at, received_at = sent.places.of_field(name), received.places.of_field(name)
    if in_single_precision(other) == in_single_precision(value):
        message = f"{sent.places.key_of(name)} was sent on with a value that {leg.target} refuses."
        yield OUT_OF_RANGE(message, received=other, received_at=received_at).at_member(name)
    elif other is not None and other != []:
        is_cut_short = are_lists and other == fitted[: len(other)]
        how = f"keeps {len(other)} entries, where {len(fitted)} would fit" if is_cut_short else "was changed"
        yield CHANGED(
            f"{sent.places.key_of(name)} {how}.",
            sent=value,
            received=other,
            sent_at=sent_at,
            received_at=received_at,
        ).at_member(name)
    else:
        yield from leg.missed(
            f"setting.{name}",
            LOST(
                f"{sent.places.key_of(name)} never reached the upstream.",
                sent=value,
                sent_at=sent_at,
                received_at=received_at,
            ).at_member(name),
        )


def _may_lapse(name: str, value: Any, sent: RequestView, leg: Leg) -> bool:
    # A penalty of 0 is no penalty. A temperature of 1 is the default only for some models.
    if leg.tolerates(DEFAULTS, value == 0 and 0 in _DEFAULTS[name]):
        return True
    is_pinned = wants_thinking(sent.settings.reasoning) and any(end.requests.thinking_pins_sampling for end in leg.ends)
    return leg.tolerates(PINNED_SAMPLING, is_pinned and name in _SAMPLING)


def _value(request: AiRequest, settings: Settings, name: str) -> Any:
    """The IR keeps `top_k` somewhere in the Ext of each protocol that has it."""
    if name == "top_k":
        return None if request.ext is None else settings.top_k
    return getattr(request.generation, name, None)


def _clamped(name: str, value: Any, facts: RequestFacts) -> Any:
    if value is None:
        return None
    if name == "stop":
        return [stop for stop in value if facts.accepts_blank_text or stop.strip()][: facts.max_stops]
    if name == "seed" and facts.max_seed is not None and not -facts.max_seed - 1 <= value <= facts.max_seed:
        return None
    if name == "max_tokens":
        return max(value, facts.min_output_tokens)
    if name == "temperature":
        return min(value, facts.max_temperature)
    return value
