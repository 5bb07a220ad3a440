"""The carry table's data, `golden/carry.toml`."""

import tomllib
from functools import cache
from typing import Any

from nyro_conformance.location import GOLDEN


@cache
def carry_table() -> dict[str, Any]:
    return tomllib.loads((GOLDEN / "carry.toml").read_text("utf-8"))


def golden_column(protocol: str) -> dict[str, str]:
    return {feature: row[protocol] for feature, row in carry_table()["features"].items()}
