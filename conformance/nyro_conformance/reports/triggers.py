"""How ordinary the traffic of a case is, from `golden/triggers.toml`."""

import tomllib
from enum import IntEnum
from functools import cache

from nyro_conformance.location import GOLDEN
from nyro_conformance.routes import matches


class Trigger(IntEnum):
    EVERYDAY = 0
    COMMON = 1
    RARE = 2


@cache
def trigger_of(case: str) -> Trigger:
    if matches(case, listed_cases()["everyday"]):
        return Trigger.EVERYDAY
    return Trigger.RARE if matches(case, listed_cases()["rare"]) else Trigger.COMMON


@cache
def listed_cases() -> dict[str, list[str]]:
    return tomllib.loads((GOLDEN / "triggers.toml").read_text("utf-8"))
