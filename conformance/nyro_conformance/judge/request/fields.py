"""Fields that belong to one protocol: kept on its own route, and kept off the others."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import DEFAULTS, SINGLE_PRECISION, holds, in_single_precision
from nyro_conformance.judge.pairing import json_key
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import counterpart
from nyro_conformance.judge.request.quotes import what_happened
from nyro_conformance.judge.request.settings import INVENTED
from nyro_conformance.judge.request.views import RequestView, facts_of
from nyro_conformance.protocols.facts.requests import RequestFacts
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.shared.known_keys import WELL_KNOWN_KEYS
from nyro_conformance.protocols.shared.settings import field_value
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel
from nyro_ir import homing
from nyro_ir.content import Opaque
from nyro_ir.jsonio import escape
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest

RULES = RuleSet(Side.REQUEST, Feature.FIELD, Harm.MEANING, source=sources.BODY)
FIELD_LOST = RULES.add(
    "request.field.lost",
    MUST,
    Change.LOST,
    "On a same-protocol route every documented field arrives as it was.",
    title="A documented field of the request is lost",
)
UNDOCUMENTED_LOST = RULES.add(
    "request.field.undocumented-lost",
    SHOULD,
    Change.LOST,
    "On a same-protocol route other fields arrive too: APIs gain them often.",
    title="Fields that the gateway does not know are dropped from the request",
)
LEAKED = RULES.add(
    "request.field.leaked",
    MUST,
    Change.LEAKED,
    "A field of another protocol is not sent on: the APIs refuse keys that they do not know.",
    title="A field of another protocol is sent upstream",
    harm=Harm.BREAKAGE,
)
CANDIDATES_LOST = RULES.add(
    "request.candidates.lost",
    SHOULD,
    Change.LOST,
    "A request for several answers reaches an upstream that can give them.",
    "n in openai, candidateCount in @google/genai",
    title="A request for several answers is dropped",
    feature=Feature.SETTING,
)
CACHE_SETTING_LOST = RULES.add(
    "request.cache-setting.lost",
    SHOULD,
    Change.LOST,
    "Between protocols that share them, the key and the lifetime of the prompt cache arrive, or fewer prompts hit it.",
    "prompt_cache_key and prompt_cache_retention in openai",
    title="The key or the lifetime of the prompt cache is dropped",
    feature=Feature.SETTING,
    harm=Harm.COST,
)
STATE_IGNORED = RULES.add(
    "request.state.ignored",
    MUST,
    Change.LOST,
    "A conversation or cache that is kept at the vendor is named again, or refused.",
    sources.STORED_STATE,
    title="A stored conversation or cache is accepted and ignored",
)
COUNTERPART = RULES.tolerance("counterpart", "A field of one protocol may become its counterpart in another.")
SET_ORDER = RULES.tolerance("extended-set", "A list that is a set may be reordered, and gain the gateway's defaults.")
NOT_STREAMED = RULES.tolerance("not-streamed", "The options of a stream may go if the upstream is not asked for one.")

_CACHE_SETTINGS = ("prompt_cache_key", "prompt_cache_retention")


def has_field_beyond(request: AiRequest, leg: Leg) -> bool:
    """Whether the request sets something that changes the response, and that the target has no place for."""
    places = {row.home.partition(".")[2] for row in homing.table(leg.target).request.values()}
    return not _steering(request, facts_of(request, leg.source)).keys() <= places


def compare_fields(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """`sent` is in its client's terms."""
    yield from _invented(sent, received, leg)
    if leg.is_native:
        yield from _compare_documented(sent, received, leg)
        yield from _compare_undocumented(sent, received)
        yield from _compare_flags(sent, received, leg)
    else:
        yield from _ignored_state(sent, received)
        yield from _compare_candidates(sent, received, leg)
        yield from _leaked(received, leg)
        yield from _compare_family(sent, received, leg)
        leg.ledger.losses.extend(_dropped_steering(sent, received))


def compare_speakers(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    for item in sent.items:
        other = counterpart(item, received.items)
        if other and item.text and other.speaker != item.speaker:
            changed = FIELD_LOST(
                f"The name of a message's speaker {what_happened(item.speaker, other.speaker)}.",
                sent=item.speaker,
                received=other.speaker,
                sent_at=sent.at_message(item),
                received_at=received.at_message(other),
            ).at_member("name")
            if item.speaker or leg.carry("message.name").owed:
                yield from leg.missed("message.name", changed)


def field_violation(rule: Rule, name: str, sent: Any, received: Any) -> Violation:
    if received is None:
        violation = rule(f"The field {name} never reached the upstream.", sent=sent)
    else:
        violation = rule(f"The field {name} was changed.", sent=sent, received=received)
    # Whatever a gateway does not know, it drops in one place.
    return violation if rule is UNDOCUMENTED_LOST else violation.at_member(name)


def _invented(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    request = sent.request
    has_fields = _steering(request, sent.facts) or request.vendor.passthrough_safe or sent.settings.has_hosted_tools
    for name, value in _steering(received.request, received.facts).items():
        if field_value(request, name) is None and not leg.tolerates(COUNTERPART, has_fields and not leg.is_native):
            message = f"{name} was set, though the client left it alone."
            yield INVENTED(message, received=value, received_at=received.places.of_field(name)).at_member(name)


def _compare_documented(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    facts, rows = leg.sender.requests, homing.table(leg.source).request
    theirs = documented_fields(received, leg.target)
    for path, value in documented_fields(sent, leg.source).items():
        other = theirs.get(path)
        if path in facts.unordered_keys and type(value) is list and type(other) is list and not holds(other, value):
            present = set(map(json_key, other))
            other = [item for item in value if json_key(item) in present]
            leg.tolerates(SET_ORDER, other == value)
        if _is_kept(value, other, leg):
            continue
        defaults = facts.steering_fields.get(rows[path].home.partition(".")[2], ())
        if leg.tolerates(DEFAULTS, other is None and value in defaults):
            continue
        if not leg.tolerates(NOT_STREAMED, path in facts.stream_only_keys and not received.request.stream):
            yield _at_path(field_violation(FIELD_LOST, path, value, other), path, sent, received)


def _compare_undocumented(sent: RequestView, received: RequestView) -> Iterator[Violation]:
    facts, extra = received.facts, received.request.extra
    respelt = {camel(key): value for key, value in extra.items()} if facts.accepts_snake_case else {}
    for key, value in sent.request.extra.items():
        other = extra.get(key, respelt.get(camel(key)))
        if not holds(other, value):
            # What a beta flag unlocks is documented. It may go with its flag, but it may not change.
            rule = FIELD_LOST if other and key in facts.flagged_keys.values() else UNDOCUMENTED_LOST
            yield _at_path(field_violation(rule, key, value, other), escape(key), sent, received)


def _compare_flags(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """A beta flag may go if the field that it unlocks goes with it."""
    facts = leg.sender.requests
    arrived = set(beta_flags(received.request, facts))
    lost = [flag for flag in beta_flags(sent.request, facts) if flag not in arrived]
    if lost:
        needed = [flag for flag in lost if not _went_with_its_field(flag, received.request, leg)]
        headers = [view.request.vendor.ingress.get(facts.flags_header or "") for view in (sent, received)]
        yield (FIELD_LOST if needed else UNDOCUMENTED_LOST)(
            f"The beta flag {(needed or lost)[0]} never reached the upstream.", sent=headers[0], received=headers[1]
        ).about("beta-flags", "The client's beta flags never reach the upstream")


def _went_with_its_field(flag: str, received: AiRequest, leg: Leg) -> bool:
    """A flag that unlocks no field changes how the model or the API behaves, so it is always needed."""
    keys = [key for start, key in leg.sender.requests.flagged_keys.items() if flag.startswith(start)]
    return bool(keys) and not any(_uses_key(received, key, leg.target) for key in keys)


def beta_flags(request: AiRequest, facts: RequestFacts) -> list[str]:
    header = request.vendor.ingress.get(facts.flags_header, "") if facts.flags_header else ""
    return [flag for flag in dict.fromkeys(map(str.strip, header.split(","))) if flag]


def _uses_key(request: AiRequest, key: str, protocol: Protocol) -> bool:
    row = homing.table(protocol).request.get(key)
    if row is None:
        return key in request.extra
    if row.home == "reasoning":
        return bool(request.reasoning.enabled)
    return field_value(request, row.home.partition(".")[2]) is not None


def _ignored_state(sent: RequestView, received: RequestView) -> Iterator[Violation]:
    for name, value in sent.settings.stored_state.items():
        key = sent.places.key_of(name)
        how = "sent on to an API that does not keep it" if key in received.request.extra else "accepted and ignored"
        message = f"{key} was {how}, so the model sees only part of the prompt."
        among_turns = (sent.at(item) for item in sent.items if type(item.block) is Opaque and item.block.data == value)
        sent_at = sent.places.of_field(name) or next(among_turns, None)
        yield STATE_IGNORED(message, sent=value, sent_at=sent_at).at_member(name)


def _compare_candidates(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    name, count = sent.facts.candidates_field, _candidates(sent)
    if name and count != 1 and _candidates(received) == 1:
        message = "The number of answers never reached the upstream."
        lost = CANDIDATES_LOST(message, sent=count, sent_at=sent.places.of_field(name))
        yield from leg.missed_lesser("setting.candidates", lost)


def _candidates(view: RequestView) -> Any:
    name = view.facts.candidates_field
    return (name and field_value(view.request, name)) or 1


def _leaked(received: RequestView, leg: Leg) -> Iterator[Violation]:
    """A key that belongs to no known protocol may be a new one of the target's."""
    for key, value in received.request.extra.items():
        is_accepted = key in _homed_keys(leg.target) or key in leg.receiver.requests.unhomed_keys
        if not is_accepted and (key in WELL_KNOWN_KEYS or key in _homed_keys(leg.source)):
            message = f"{key!r} is not a field of {leg.target}."
            yield LEAKED(message, received=value, received_at=f"/{escape(key)}").at_member(key)


def _compare_family(sent: RequestView, received: RequestView, leg: Leg) -> Iterator[Violation]:
    """A field that both ends have may be dropped unless the carry table has a row for it. It may not change."""
    facts = leg.sender.requests
    if facts.family is None or facts.family != leg.receiver.requests.family:
        return
    steering = _steering(sent.request, sent.facts)
    for name in (*sent.request.vendor.passthrough_safe, *facts.family_fields):
        value, other = field_value(sent.request, name), field_value(received.request, name)
        if value is None or _is_kept(value, other, leg):
            continue
        violation = field_violation(FIELD_LOST, name, value, other)._replace(
            sent_at=sent.places.of_field(name), received_at=received.places.of_field(name)
        )
        if other is not None:
            yield violation
        elif name in steering and f"setting.{name}" in leg.sender.carry:
            yield from leg.missed(f"setting.{name}", violation)
        elif name in _CACHE_SETTINGS and value not in facts.steering_fields.get(name, ()):
            yield from leg.missed_lesser("cache-key", violation._replace(rule=CACHE_SETTING_LOST, subject=None))
        elif name in _homed_keys(leg.target) and name not in facts.stream_only_keys:
            leg.ledger.losses.append(violation)


def _dropped_steering(sent: RequestView, received: RequestView) -> Iterator[Violation]:
    """Between protocols these may go, but the response is then another. One that was added may stand for any."""
    ours, theirs = _steering(sent.request, sent.facts), _steering(received.request, received.facts)
    if theirs.keys() <= ours.keys():
        for name, value in ours.items():
            has_own_rule = name in sent.settings.stored_state or name == sent.facts.candidates_field
            if not has_own_rule and field_value(received.request, name) is None:
                lost = field_violation(FIELD_LOST, sent.places.key_of(name), value, None)
                yield lost._replace(sent_at=sent.places.of_field(name))


def _is_kept(value: Any, other: Any, leg: Leg) -> bool:
    if holds(other, value):
        return True
    return leg.tolerates(SINGLE_PRECISION, holds(in_single_precision(other), in_single_precision(value)))


def _at_path(violation: Violation, path: str, sent: RequestView, received: RequestView) -> Violation:
    return violation._replace(sent_at=sent.places.of_path(path), received_at=received.places.of_path(path))


def _steering(request: AiRequest, facts: RequestFacts) -> dict[str, Any]:
    """The fields that are set so as to change the response or its price."""
    values = {name: field_value(request, name) for name in facts.steering_fields}
    return {name: value for name, value in values.items() if value not in (None, *facts.steering_fields[name])}


def documented_fields(view: RequestView, protocol: Protocol) -> dict[str, Any]:
    """By wire path, the values of the fields that no rule on meaning looks at."""
    values = {path: field_value(view.request, name) for path, name in _documented_names(protocol)}
    values.update(view.settings.verbatim)
    return {path: value for path, value in values.items() if value is not None}


@cache
def _documented_names(protocol: Protocol) -> tuple[tuple[str, str], ...]:
    """The wire path of each such field, and its name in the Ext or the bag."""
    names = []
    for path, row in homing.table(protocol).request.items():
        holder, _, name = row.home.partition(".")
        if holder in ("bag", "ext") and name not in spec_of(protocol).requests.setting_fields:
            names.append((path, name))
    return tuple(names)


@cache
def _homed_keys(protocol: Protocol) -> set[str]:
    return {path.partition("/")[0] for path in homing.table(protocol).request}
