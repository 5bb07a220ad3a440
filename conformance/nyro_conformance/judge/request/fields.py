"""Fields that belong to one protocol: kept on its own route, and kept off the others."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from nyro_conformance.judge.blocks import IDS, BlockRules, citations, details, is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.pairing import json_key
from nyro_conformance.judge.request.conversation import Item, flatten
from nyro_conformance.judge.request.prompt import ORDER_CHANGED
from nyro_conformance.judge.request.settings import INVENTED
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel
from nyro_ir import homing
from nyro_ir.bridges import is_allowed_tools, is_namespace
from nyro_ir.ext import hosted_tools
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, Protocol
from nyro_ir.request import AiRequest
from nyro_ir.state import vendor_state

RULES = RuleSet(Side.REQUEST, Feature.FIELD, Harm.MEANING)
FIELD_LOST = RULES.add(
    "request.field.lost", MUST, Change.LOST, "On a same-protocol route every documented field arrives as it was."
)
UNDOCUMENTED_LOST = RULES.add(
    "request.field.undocumented-lost",
    SHOULD,
    Change.LOST,
    "On a same-protocol route other fields arrive too: APIs gain them often.",
)
LEAKED = RULES.add(
    "request.field.leaked",
    MUST,
    Change.LEAKED,
    "A field of another protocol is not sent on: the APIs refuse keys that they do not know.",
    "the request types of the three vendors' SDKs",
    harm=Harm.BREAKAGE,
)
CANDIDATES_LOST = RULES.add(
    "request.candidates.lost",
    SHOULD,
    Change.LOST,
    "A request for several answers reaches an upstream that can give them.",
    "n in openai, candidateCount in @google/genai",
    feature=Feature.SETTING,
)
STATE_IGNORED = RULES.add(
    "request.state.ignored",
    MUST,
    Change.LOST,
    "A conversation or cache that is kept at the vendor is named again, or refused.",
)

BLOCKS = BlockRules(RULES, IDS)

_ALSO_TAKEN = {ANTHROPIC: {"context_management"}, GEMINI: {"model", "store"}}
"""Keys that another protocol's table has, and that this API takes as well."""
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "candidate_count": (1,),
    "background": (False,),
    "truncation": ("disabled",),
    "verbosity": ("medium",),
    "logprobs": (False, 0),
    "response_logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "modalities": (["text"],),
    "response_modalities": (["TEXT"], ["text"]),
    "audio": (),
    "prediction": (),
    "max_tool_calls": (),
    "previous_response_id": (),
    "conversation": (),
    "prompt": (),
    "cached_content": (),
    "container": (),
    "service_tier": ("auto", "default", "standard"),
}
"""The fields that change the answer or its price, each with the values that only spell out a default."""
_DOCUMENTED_DETAILS = frozenset({"filename", "title", "context", "citations", "format", "phase"})
_GATED = {
    "context-management": "context_management",
    "structured-outputs": "output_format",
    "interleaved-thinking": "thinking",
    "mcp-client": "mcp_servers",
}
"""Anthropic's beta flags without their dates, and the field that each unlocks or changes."""


def uses_own_fields(request: AiRequest, leg: Leg) -> bool:
    """Whether the request sets something that changes the answer, and that the target has no place for."""
    places = {row.home.partition(".")[2] for row in homing.table(leg.target).request.values()}
    return not leg.is_native and not _steering(request).keys() <= places


def compare_own_fields(asked: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    """`asked` is the request as its client wrote it."""
    ours, theirs = _steering(asked), _steering(received)
    # A field of one protocol may rightly become its counterpart in another.
    if leg.is_native or not (ours or asked.vendor.passthrough_safe or hosted_tools(asked.ext)):
        for name in theirs.keys() - ours.keys():
            if _own_value(asked, name) is None:
                yield INVENTED(f"{name} was set, though the client left it alone.", received=theirs[name])
    yield from (_compare_native if leg.is_native else _compare_translated)(asked, received, leg)


def _compare_native(asked: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    theirs = _documented(received, leg.target)
    for path, (name, value) in _documented(asked, leg.source).items():
        other = theirs.get(path, (name, None))[1]
        if name in ("include", "safety_settings") and type(other) is list:
            # These are sets, to which gateways add their defaults.
            present = set(map(json_key, other))
            other = [item for item in value if json_key(item) in present]
        is_moot = (other is None and value in _DEFAULTS.get(name, ())) or (
            name == "stream_options" and not received.stream
        )
        if not is_moot:
            yield from _kept(FIELD_LOST, path, value, other)
    spelt = {camel(name): value for name, value in received.extra.items() if leg.target == GEMINI}
    for name, value in asked.extra.items():
        other = received.extra.get(name, spelt.get(camel(name)))
        yield from _kept(FIELD_LOST if other and name in _GATED.values() else UNDOCUMENTED_LOST, name, value, other)
    yield from _compare_flags(asked, received)
    items = [flatten(request) for request in (asked, received)]
    blocks = [[item.block for item in some] for some in items]
    yield from BLOCKS.compare(*([*filter(is_own, some), *citations(some)] for some in blocks))
    places = list(map(_own_places, items))
    if places[0] != places[1] and len(places[0]) == len(places[1]):
        yield ORDER_CHANGED("A block and a text changed places.")
    ours, others = (
        details([*request.tools, *request.messages, *(block for block in some if not is_own(block))], leg.target)
        for request, some in zip((asked, received), blocks, strict=True)
    )
    for name, values in ours.items():
        # What went missing with its block has a finding already.
        if len(blocks[0]) <= len(blocks[1]) or len(others.get(name, [])) == len(values) or name == "phase":
            broken = FIELD_LOST if name in _DOCUMENTED_DETAILS else UNDOCUMENTED_LOST
            yield from _kept(broken, name, values, others.get(name))


def _own_places(items: list[Item]) -> list[tuple[int, bool]]:
    """The turn of each own block, and whether text of that turn comes before it."""
    places = []
    last_turn_with_text = None
    for item in items:
        if is_own(item.block):
            places.append((item.turn, item.turn == last_turn_with_text))
        if item.text:
            last_turn_with_text = item.turn
    return places


def _compare_translated(asked: AiRequest, received: AiRequest, leg: Leg) -> Iterator[Violation]:
    for name, (_, value) in vendor_state(asked).items():
        yield STATE_IGNORED(f"{name} was accepted and ignored, so the model sees only part of the prompt.", sent=value)
    count = _own_value(asked, "n") or _own_value(asked, "candidate_count") or 1
    arrived = _own_value(received, "n") or _own_value(received, "candidate_count") or 1
    if leg.target in (CHAT, GEMINI) and count != 1 and arrived == 1:
        yield CANDIDATES_LOST("The number of answers never reached the upstream.", sent=count)
    for name, value in received.extra.items():
        if name not in _top_keys(leg.target) and any(name in _top_keys(other) for other in Protocol):
            yield LEAKED(f"{name!r} is not a field of {leg.target}.", received=value)
    if set(leg) <= set(OPENAI):
        for name in (*asked.vendor.passthrough_safe, "verbosity", "top_logprobs", "prompt_cache_retention"):
            value, other = _own_value(asked, name), _own_value(received, name)
            is_owed = name == "verbosity" and name in _steering(asked) and leg.carry("setting.verbosity").owed
            if value is not None and (other is not None or is_owed):
                yield from _kept(FIELD_LOST, name, value, other)


def _compare_flags(asked: AiRequest, received: AiRequest) -> Iterator[Violation]:
    """A beta flag may go if the field that it unlocks goes with it."""
    ours, theirs = (
        dict.fromkeys(flag.strip() for flag in request.vendor.ingress.get("anthropic-beta", "").split(","))
        for request in (asked, received)
    )
    lost = [flag for flag in ours if flag and flag not in theirs]
    fields = {field for name, field in _GATED.items() if any(flag.startswith(name) for flag in lost)}
    thinks = "thinking" in fields and received.reasoning.enabled
    is_needed = thinks or any(field in received.extra or _own_value(received, field) is not None for field in fields)
    if lost:
        yield (FIELD_LOST if is_needed else UNDOCUMENTED_LOST)("A beta flag never reached the upstream.", sent=lost)


def _kept(broken: Rule, name: str, sent: Any, received: Any) -> Iterator[Violation]:
    if not holds(received, sent):
        how = "never reached the upstream" if received is None else "was changed"
        yield broken(f"The field {name} {how}.", sent=sent, received=ABSENT if received is None else received)


def _own_value(request: AiRequest, name: str) -> Any:
    return getattr(request.ext, name, request.vendor.passthrough_safe.get(name))


def _steering(request: AiRequest) -> dict[str, Any]:
    values = {name: _own_value(request, name) for name in _DEFAULTS}
    return {name: value for name, value in values.items() if value is not None and value not in _DEFAULTS[name]}


def _documented(request: AiRequest, protocol: Protocol) -> dict[str, tuple[str, Any]]:
    """The fields that no rule on meaning looks at, by their wire path, each with its name in the IR."""
    fields: dict[str, tuple[str, Any]] = {}
    for path, row in homing.table(protocol).request.items():
        owner, _, name = row.home.partition(".")
        if owner in ("bag", "ext") and not row.bridged_to_all and name != "top_k":
            fields[path] = name, _own_value(request, name)
    if options := fields.get("stream_options", ("", None))[1]:
        # Gateways ask for usage for their own books.
        others = {key: value for key, value in options.items() if key != "include_usage"}
        fields["stream_options"] = "stream_options", others or None
    choice = getattr(request.ext, "tool_choice_ext", None)
    fields |= {
        "tools": ("", [tool.spec for tool in hosted_tools(request.ext) if not is_namespace(tool.spec)] or None),
        "tool_choice": ("", None if is_allowed_tools(choice) else choice),
        "safetySettings": (
            "safety_settings",
            [[item.category, item.threshold] for item in request.safety_settings] or None,
        ),
    }
    return {path: field for path, field in fields.items() if field[1] is not None}


@cache
def _top_keys(protocol: Protocol) -> set[str]:
    return {path.partition("/")[0] for path in homing.table(protocol).request} | _ALSO_TAKEN.get(protocol, set())
