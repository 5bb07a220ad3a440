"""Where the IR keeps what an SDK declares, and where the homing rules would put something new."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Annotated, NamedTuple

import msgspec

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.schemas.store import SCHEMAS
from nyro_conformance.sdk.comparison import Difference
from nyro_ir import homing
from nyro_ir.codecs import same_vendor
from nyro_ir.jsonio import fold_key
from nyro_ir.protocol import ANTHROPIC, Protocol

DECISIONS = SCHEMAS / "homes.toml"
_STEP = re.compile(r"\[[^\]]+\]|[^.\[]+")
_STOP_KEYS = (("finish_reason",), ("stop_reason",), ("finishReason",), ("incomplete_details", "reason"))
_USAGE_KEYS = ("usage", "usageMetadata")
_OWN_TOOLS = ("[function]", "[custom]", "functionDeclarations")
_BLOCK_LISTS = ("input", "output", "content", "parts", "item", "content_block")
_SDK_ONLY = re.compile(r"sdk|http|abort|automatic|.*parsed", re.IGNORECASE)
_STATE = re.compile(r"previous|thread|conversation|continuation|resum", re.IGNORECASE)


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    home: str
    why: Annotated[str, msgspec.Meta(min_length=1)]
    of: list[str]


class _Decisions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Annotated[int, msgspec.Meta(ge=1, le=1)]
    decisions: dict[Protocol, list[Decision]]


class Home(NamedTuple):
    name: str
    inherited: bool = False
    """It needs no decision: it is inside something that is kept as written, or is a word of an open set."""


@cache
def decisions() -> dict[Protocol, list[Decision]]:
    try:
        table = tomllib.loads(files.read(DECISIONS).decode("utf-8-sig"))
        return msgspec.convert(table, _Decisions).decisions
    except (ValueError, msgspec.ValidationError) as error:
        raise SetupError(f"{DECISIONS}: {error}") from None


def subject(difference: Difference) -> tuple[str, ...]:
    """The whole path of what changed."""
    last = difference.name if difference.what == "field" else f"[{difference.name}]"
    return difference.place.kind, *difference.place.steps, last


def home_of(protocol: Protocol, difference: Difference) -> Home | None:
    homes = [*_from_table(protocol, difference), *_from_decisions(protocol, subject(difference))]
    if homes:
        return min(homes, key=lambda home: home.inherited)
    path = subject(difference)
    if path[:2] == ("request", "tools") and len(path) > 2 and path[2] not in _OWN_TOOLS:
        return Home("ext.server_tools" if protocol == ANTHROPIC else "ext.builtin_tools", inherited=len(path) > 3)
    if difference.what == "value" and not _is_stop_reason(difference) and path[-2] not in ("type", "role"):
        return Home("its field", inherited=True)
    return None


def _from_table(protocol: Protocol, difference: Difference) -> Iterator[Home]:
    table, place = homing.table(protocol), difference.place
    if _is_stop_reason(difference):
        if difference.name in table.stop_reasons:
            yield Home(f"StopReason.{table.stop_reasons[difference.name].upper()}")
        return
    keys = place.keys + ((difference.name,) if difference.what == "field" else ())
    for position, key in enumerate(keys):
        if key in _USAGE_KEYS and (count := table.usage.get("/".join(keys[position + 1 :]))):
            yield Home(f"usage.{count}")
        elif key in _USAGE_KEYS and any(path.startswith(f"{keys[-1]}/") for path in table.usage):
            yield Home("usage")
    if place.kind == "error" or (place.steps and place.steps[0].startswith("[")):
        # Only the untagged events of Chat and Gemini have the fields of an answer.
        return
    rows = table.request if place.kind == "request" else table.response
    for length in range(1, len(keys) + 1):
        if row := rows.get("/".join(keys[:length])):
            if length == len(keys) and difference.what == "field":
                yield Home(row.home)
            elif row.type in ("any", "object", "array"):
                yield Home(row.home, inherited=True)


def _from_decisions(protocol: Protocol, path: tuple[str, ...]) -> Iterator[Home]:
    """The outermost first, since what holds a thing decides for all within it."""
    for end in range(1, len(path) + 1):
        for decision in decisions().get(protocol, ()):
            if any(path[:end][-len(steps) :] == steps for steps in map(steps_of, decision.of)):
                yield Home(decision.home, inherited=end < len(path))
                return


@cache
def steps_of(text: str) -> tuple[str, ...]:
    return tuple(_STEP.findall(text))


def _is_stop_reason(difference: Difference) -> bool:
    keys = difference.place.keys
    return difference.what == "value" and any(keys[-len(ending) :] == ending for ending in _STOP_KEYS)


def suggestion(protocol: Protocol, difference: Difference) -> str:
    """The first of the homing rules R1 to R6 that the name and the place speak for. It knows nothing of meaning."""
    place, name = difference.place, difference.name
    if difference.what == "field" and _SDK_ONLY.match(name):
        return "R5 drop: it looks like the SDK's own"
    if difference.deprecated:
        return "R6 bag: it is deprecated"
    if _is_stop_reason(difference):
        return "R1 StopReason: retries depend on it"
    if set(_USAGE_KEYS) & set(place.keys) and re.search(r"_tokens$|TokenCount$", name):
        return "R1 usage: quotas may count it; if not, R4"
    if difference.what != "field":
        return _for_variant(difference)
    if place.kind == "request" and place.keys in ((), ("generationConfig",), ("reasoning",), ("text",)):
        return _for_setting(protocol, name)
    if place.kind == "request" and place.steps == ("tools",):
        return "R3 ext"
    return "R4 bag" if place.kind == "response" and not place.keys else "R4 extra"


def _for_variant(difference: Difference) -> str:
    keys = difference.place.keys
    if not keys:
        return "R3 delta: replayed to its own protocol"
    if keys[-1] in _BLOCK_LISTS:
        return "R3 block: R2 if another family has one like it"
    return "R3 ext" if keys[-1] in ("tools", "tool_choice") else "R3 codec: it has to be read"


def _for_setting(protocol: Protocol, name: str) -> str:
    for other in Protocol:
        for path, row in homing.table(other).request.items():
            is_core = row.home.partition(".")[0] not in ("bag", "ext", "ingress", "drop")
            if is_core and not same_vendor(other, protocol) and _bare(path) == _bare(name):
                return f"R2 core: {other} has it, as {row.home}"
    if _STATE.search(name):
        return "R3 ext: it may name state kept at the vendor"
    return "R4 bag"


def _bare(path: str) -> str:
    return fold_key(path.rpartition("/")[2])
