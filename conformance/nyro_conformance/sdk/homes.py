"""Where the IR keeps what an SDK declares, and where the homing rules would put something new."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Annotated, NamedTuple

import msgspec

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.protocols.facts.sdk import SdkSource
from nyro_conformance.schemas.store import SCHEMAS
from nyro_conformance.sdk.comparison import Difference
from nyro_conformance.sdk.sources import sources
from nyro_ir import homing
from nyro_ir.codecs import same_vendor
from nyro_ir.jsonio import fold_key
from nyro_ir.protocol import Protocol

DECISIONS = SCHEMAS / "homes.toml"
_STEP = re.compile(r"\[[^\]]+\]|[^.\[]+")
_TOKEN_COUNT = re.compile(r"_tokens$|Token(Count|s)$")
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


@cache
def steps_of(text: str) -> tuple[str, ...]:
    return tuple(_STEP.findall(text))


class Homes:
    """For the differences in the schemas of one protocol."""

    def __init__(self, protocol: Protocol, source: SdkSource) -> None:
        self.protocol = protocol
        self._source = source
        self._table = homing.table(protocol)

    def home_of(self, difference: Difference) -> Home | None:
        path = subject(difference)
        homes = [*self._from_table(difference), *self._from_decisions(path)]
        if homes:
            return min(homes, key=lambda home: home.inherited)
        is_in_tool = len(path) > 2 and path[:2] == ("request", self._source.tools_key)
        if is_in_tool and path[2] not in self._source.client_tools:
            return Home(self._source.hosted_tools_home, inherited=len(path) > 3)
        if difference.what == "value" and not self._is_stop_reason(difference) and path[-2] not in ("type", "role"):
            return Home("its field", inherited=True)
        return None

    def suggestion(self, difference: Difference) -> str:
        """The first of the homing rules R1 to R6 that the name and the place speak for. It knows nothing of meaning."""
        if difference.what == "field" and _SDK_ONLY.match(difference.name):
            return "R5 drop: it looks like the SDK's own"
        if difference.deprecated:
            return "R6 bag: it is deprecated"
        if self._is_stop_reason(difference):
            return "R1 StopReason: retries depend on it"
        if self._source.usage_key in difference.place.keys and _TOKEN_COUNT.search(difference.name):
            return "R1 usage: quotas may count it; if not, R4"
        if difference.what == "field":
            return self._suggestion_for_field(difference)
        return self._suggestion_for_variant(difference)

    def _from_table(self, difference: Difference) -> Iterator[Home]:
        place = difference.place
        if self._is_stop_reason(difference):
            if reason := self._table.stop_reasons.get(difference.name):
                yield Home(f"StopReason.{reason.upper()}")
            return
        keys = (*place.keys, difference.name) if difference.what == "field" else place.keys
        yield from self._from_usage_rows(keys)
        # Only an event with no tag has the fields of a response.
        is_in_tagged_event = bool(place.steps) and place.steps[0].startswith("[")
        if place.kind != "error" and not is_in_tagged_event:
            yield from self._from_field_rows(difference, keys)

    def _from_usage_rows(self, keys: tuple[str, ...]) -> Iterator[Home]:
        for position, key in enumerate(keys):
            if key != self._source.usage_key:
                continue
            if count := self._table.usage.get("/".join(keys[position + 1 :])):
                yield Home(f"usage.{count}")
            elif any(path.startswith(f"{keys[-1]}/") for path in self._table.usage):
                yield Home("usage")

    def _from_field_rows(self, difference: Difference, keys: tuple[str, ...]) -> Iterator[Home]:
        rows = self._table.request if difference.place.kind == "request" else self._table.response
        for length in range(1, len(keys) + 1):
            if row := rows.get("/".join(keys[:length])):
                if length == len(keys) and difference.what == "field":
                    yield Home(row.home)
                elif row.type in ("any", "object", "array"):
                    yield Home(row.home, inherited=True)

    def _from_decisions(self, path: tuple[str, ...]) -> Iterator[Home]:
        """The outermost first, since what holds a thing decides for all within it."""
        for end in range(1, len(path) + 1):
            for decision in decisions().get(self.protocol, ()):
                if any(path[:end][-len(steps) :] == steps for steps in map(steps_of, decision.of)):
                    yield Home(decision.home, inherited=end < len(path))
                    return

    def _is_stop_reason(self, difference: Difference) -> bool:
        ending = self._source.stop_reason_keys
        return difference.what == "value" and difference.place.keys[-len(ending) :] == ending

    def _suggestion_for_field(self, difference: Difference) -> str:
        place = difference.place
        is_setting = not place.keys or "/".join(place.keys) in self._source.setting_holders
        if place.kind == "request" and is_setting:
            return self._suggestion_for_setting(difference.name)
        if place.kind == "request" and place.steps == (self._source.tools_key,):
            return "R3 ext"
        return "R4 bag" if place.kind == "response" and not place.keys else "R4 extra"

    def _suggestion_for_variant(self, difference: Difference) -> str:
        keys = difference.place.keys
        if not keys:
            return "R3 delta: replayed to its own protocol"
        if keys[-1] in self._source.block_keys:
            return "R3 block: R2 if another family has one like it"
        if keys[-1] in (self._source.tools_key, self._source.tool_choice_key):
            return "R3 ext"
        return "R3 codec: it has to be read"

    def _suggestion_for_setting(self, name: str) -> str:
        for other in sources():
            for path, row in homing.table(other).request.items():
                is_core = row.home.partition(".")[0] not in ("bag", "ext", "ingress", "drop")
                if is_core and not same_vendor(other, self.protocol) and _bare(path) == _bare(name):
                    return f"R2 core: {other} has it, as {row.home}"
        if _STATE.search(name):
            return "R3 ext: it may name state kept at the vendor"
        return "R4 bag"


def _bare(path: str) -> str:
    return fold_key(path.rpartition("/")[2])
